#!/usr/bin/env bats
# Nodes with several networks, some of which mislead. srun is on eth0's; eth1's joins the nodes alone.
# shellcheck disable=SC2016,SC2030,SC2031 # the inner shells expand them, and setup sets each test's launchers
load common

export SANDBOX_TIMEOUT=30

setup_file() {
    sandbox_start --nodes 4 --gpus 0 --conf SrunPortRange=40000-40099
    # Two of the four daemons then call a third.
    export GCOMM_FANOUT=2
}

teardown_file() {
    sandbox_stop
}

setup() {
    needs_nodes 4
    launchers=(with_gcommd)
    ! command -v mpirun.openmpi >/dev/null || launchers+=(with_mpirun)
    cd "$SANDBOX_HOME" || return
}

teardown() {
    ((SANDBOX_NODES > 1)) || return 0
    [[ -z ${stranger:-} ]] || kill "$stranger"
    isolate_eth0 off
    local host
    for host in head n{1..4}; do on_host "$host" ip link delete group 7 2>/dev/null || true; done
}

with_gcommd() { in_sandbox srun -N4 -n4 --gcomm "$@"; }

# Its daemons talk to mpirun alone, whereas Slurm's PMIx needs eth0 to join the nodes.
with_mpirun() {
    in_sandbox salloc -Q -N4 -n4 mpirun.openmpi --bind-to none --mca oob_tcp_if_include 10.77.0.0/24 \
        --mca routed direct --mca odls_base_sigkill_timeout 0 "$@"
}

# configure HOST LINE...: for `ip`, with @ as the node's number. teardown removes the links of group 7.
configure() {
    local lines=("${@:2}")
    printf '%s\n' "${lines[@]//@/${1#n}}" | on_host "$1" ip -batch -
}

configure_nodes() {
    local node
    for node in n{1..4}; do configure "$node" "$@"; done
}

# add_network NAME ADDRESS
add_network() {
    local node holder lines=("link add br-$1 group 7 up type bridge")
    for node in n{1..4}; do
        read -r holder _ <"$SANDBOX/hosts/$node"
        lines+=("link add $node-$1 group 7 up master br-$1 type veth peer name $1 netns $holder")
    done
    configure head "${lines[@]}"
    configure_nodes "address add $2 dev $1" "link set $1 up"
    await_link "$1"
}

await_link() {
    local node
    for node in n{1..4}; do eventually is_running "$node" "$1"; done
}

is_running() { [[ $(on_host "$1" ip -brief link show "$2") =~ \ UP\  ]]; }

# The nodes then reach srun's host on eth0, but not one another.
isolate_eth0() { configure head 'link set v'{1..4}" type bridge_slave isolated $1"; }

# swallow INTERFACE PREFIX: what the nodes send one another there gets no answer, not even an error.
swallow() {
    configure_nodes "neighbour replace $2"{1..4}" lladdr 02:00:00:00:00:01 dev $1"
}

# start_stranger MANNER: on srun's host, at n2's address. It writes to the file `calls`.
start_stranger() {
    rm -f calls
    "$SANDBOX_SCRIPT" --in "$SANDBOX" -- "$GCOMM_BUILD/tests/launch/stranger" 10.78.0.2 45000 45002 "$1" >calls 3>&- &
    stranger=$!
    eventually grep -qs listening calls
}

received_kib() { on_host n2 awk -v name="$1:" '$1 == name { print int($2 / 1024) }' /proc/net/dev; }

# expect_right_sums [WRAPPER...]: under each launcher.
expect_right_sums() {
    local launcher
    for launcher in "${launchers[@]}"; do
        run $launcher "$@" "$EXAMPLE"
        expect_sums 4
    done
}

# expect_traffic BUSY IDLE: under each launcher, megabytes cross the first interface and not the second.
expect_traffic() {
    local launcher busy idle
    for launcher in "${launchers[@]}"; do
        busy=$(received_kib "$1") idle=$(received_kib "$2")
        run $launcher "$SCENE" sum_much
        expect_lines ''
        (($(received_kib "$1") - busy > 2000 && $(received_kib "$2") - idle < 100))
    done
}

@test "nodes that reach srun on a network that does not join them use another, among bridges that all have" {
    local i
    for i in {0..5}; do
        configure_nodes "link add docker$i group 7 up type bridge" "address add 172.2$i.0.1/16 dev docker$i" \
            "link add port$i group 7 up master docker$i type veth peer name guest$i" "link set guest$i up"
    done
    configure_nodes 'address add 172.30.0.1/16 dev guest0'
    add_network eth1 10.78.0.@/24
    isolate_eth0 on
    expect_right_sums
    run with_gcommd "$GCOMM_BUILD/tests/launch/pmix_client" fence 100
    expect_lines {0..3}': read 4 cards'
}

@test "named interfaces carry the traffic, in their order" {
    add_network enP1s0 10.78.0.@/24
    GCOMM_INTERFACES='enP*,eth0' expect_traffic enP1s0 eth0
    launchers=(with_gcommd)
    GCOMM_INTERFACES='eth0, enP1s0' expect_traffic eth0 enP1s0
    run in_sandbox srun -N4 --gcomm-interfaces=enP1s0 printenv MASTER_ADDR
    expect_lines 10.78.0.1{,,,}
}

@test "an interface that is known to be fast comes before a tunnel" {
    configure_nodes 'link add slow group 7 up type vxlan id 1 dstport 4789' 'address add 10.79.0.@/24 dev slow' ||
        skip "the kernel has no VXLAN"
    add_network eth1 10.78.0.@/24
    for node in n{1..4}; do
        printf 'fdb append 00:00:00:00:00:00 dev slow dst 10.78.0.%s\n' {1..4} | on_host "$node" bridge -batch -
    done
    isolate_eth0 on
    launchers=(with_gcommd)
    expect_traffic eth1 slow
    GCOMM_INTERFACES=slow run in_sandbox srun -N4 --gcomm "$EXAMPLE"
    expect_sums 4
}

@test "IPv6 alone is enough" {
    [[ -e /proc/net/if_inet6 ]] || skip "the kernel has no IPv6"
    add_network eth1 'fd77::@/64 nodad'
    isolate_eth0 on
    expect_traffic eth1 eth0
    GCOMM_INTERFACES=eth1 run with_gcommd "$EXAMPLE"
    expect_sums 4
}

@test "a black hole on the best network does not hold the step up" {
    add_network eth1 10.78.0.@/24
    swallow eth1 10.78.0.
    # A connection's attempts would last 10 s.
    GCOMM_INTERFACES=eth1,eth0 SANDBOX_TIMEOUT=8 expect_right_sums
}

@test "a refusal, a stranger or another rank at a node's address does not mislead" {
    add_network eth1 10.78.0.@/24
    # Whoever calls n2 on eth1 gets srun's host, and whoever calls n4 gets n3.
    configure head 'link set n'{2,4}'-eth1 nomaster' 'address add 10.78.0.2/24 dev br-eth1'
    configure n3 'address add 10.78.0.4/24 dev eth1'
    export GCOMM_INTERFACES=eth1,eth0 GCOMM_PORTS=45000-45002
    expect_right_sums
    for manner in silent talkative; do
        start_stranger $manner
        # A rank that is late is as silent as the stranger.
        expect_right_sums bash -c '[[ $GCOMM_RANK != 1 ]] || sleep 0.3; exec "$0"'
        grep -q called calls
        kill $stranger
        wait $stranger || stranger=''
        launchers=(with_gcommd)
    done
}

@test "a rank that is gone is still named, although one of its addresses says nothing" {
    add_network eth1 10.78.0.@/24
    swallow eth1 10.78.0.
    for gone in 0 1; do
        run in_sandbox srun -N2 -n2 --gcomm-interfaces=eth1,eth0 bash -c '((RANK == $1)) || { sleep 0.1; "$0"; }' "$EXAMPLE" $gone
        expect_failure "rank $gone on n? exited with status 0 *"
    done
}

@test "under another launcher too, and no look at it lasts as long as a connection's attempts" {
    add_network eth1 10.78.0.@/24
    swallow eth1 10.78.0.
    SANDBOX_TIMEOUT=9 GCOMM_INTERFACES=eth1,eth0 run in_sandbox srun -N2 -n2 --mpi=pmix "$SCENE" the_peer_leaves sender
    expect_failure '*rank 1 on n? ended while rank 0 was waiting for it'
}

@test "a call that is held in silence is given up when its network goes dark" {
    add_network eth1 10.78.0.@/24
    configure head 'link set n2-eth1 nomaster' 'address add 10.78.0.2/24 dev br-eth1'
    start_stranger silent
    export GCOMM_INTERFACES=eth1 GCOMM_PORTS=45000-45002 GCOMM_NODE_TIMEOUT=2 SANDBOX_TIMEOUT=15
    { eventually grep -q called calls && swallow eth1 10.78.0.; } &
    # Where there are daemons, they see it first.
    run in_sandbox srun -w n1,n2 -n2 --mpi=pmix --kill-on-bad-exit "$SCENE" the_peer_leaves receiver
    wait $!
    expect_failure '*rank 0 cannot reach rank 1 on n2 at port * of 10.78.0.2 (no answer); *'
}

@test "if no address works, one line has those that were tried, and the fix" {
    add_network eth1 10.78.0.@/24
    swallow eth1 10.78.0.
    add_network eth2 10.79.0.@/24
    configure_nodes 'route add prohibit 10.79.0.0/25'
    GCOMM_NODE_TIMEOUT=2 run in_sandbox srun -w n1,n2 -n2 --gcomm-interfaces='eth[12]' "$EXAMPLE"
    configure_nodes 'route delete 10.79.0.0/25'
    expect_failure '*n[12] at port * of 10.78.0.[12] (no answer), 10.79.0.[12] (Permission denied); name a network * GCOMM_INTERFACES*'
}

@test "so it is where a daemon cannot reach its parent" {
    configure_nodes 'link add docker0 group 7 up type veth peer name guest' 'link set guest up' \
        'address add 10.80.@.1/24 dev docker0'
    await_link docker0
    run in_sandbox srun -N4 --gcomm-interfaces=docker0 true
    expect_failure 'node n? cannot reach node n? at port * of 10.80.?.1 (Network is unreachable); name a network *'
}

@test "a name that matches no interface is an error that lists those present" {
    run in_sandbox srun -N4 --gcomm-interfaces='eth0,ib*' true
    expect_failure "node n? has no interface that matches 'ib\*'; it has eth0 (10.77.0.?); name one in --gcomm-interfaces*"
    run in_sandbox srun -N2 --gcomm-interfaces=lo true
    expect_failure "node n? has no interface that is up, with an address, among 'lo'; it has eth0 *"
    GCOMM_INTERFACES=ib0 run "${launchers[-1]}" "$EXAMPLE"
    [[ $status != 0 && $output == *"has no interface that matches 'ib0'; it has eth0 (10.77.0."* ]]
    # One node needs no network.
    run in_sandbox srun -N1 -n2 --gcomm-interfaces=ib0 "$EXAMPLE"
    expect_sums 2
}
