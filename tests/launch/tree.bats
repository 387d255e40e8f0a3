#!/usr/bin/env bats
# The tree between nodes, three levels deep, and what it does about strangers and absent nodes.
# shellcheck disable=SC2016 # the tasks' shells expand them
load common

setup_file() {
    sandbox_start --nodes 8 --gpus 0 --conf SrunPortRange=40000-40099
    export GCOMM_FANOUT=2
}

DAEMON=$GCOMM_PREFIX/libexec/gcomm/gcommd
OWN=$(gcomm --version | cut -d" " -f2)
OTHER=9${OWN:1}
RENUMBER="s/${OWN//./\\.}/$OTHER/g"

# replace NODE FILE OTHER: that node sees the other file there, until the test ends.
replace() {
    replaced=("$1" "$(readlink -f "$2")")
    on_host "$1" mount --bind "$3" "${replaced[1]}"
}

# alter NODE FILE SED_SCRIPT
alter() {
    LC_ALL=C sed "$3" "$2" >"altered$BATS_TEST_NUMBER"
    chmod 755 "altered$BATS_TEST_NUMBER"
    replace "$1" "$2" "$PWD/altered$BATS_TEST_NUMBER"
}

teardown() {
    [[ -z ${replaced:-} ]] || on_host "${replaced[0]}" umount --lazy "${replaced[1]}"
}

expect_no_drained_node() {
    [[ -z $(on_host head sinfo --noheader --list-reasons) ]]
}

# expect_refusal PATTERN: of a step on three nodes. One that waited for a node would outlast the test.
expect_refusal() {
    GCOMM_START_TIMEOUT=1000 run -1 in_sandbox salloc --quiet -w 'n[1-3]' --ntasks-per-node=2 --gcomm srun sleep 1000
    expect_message "$1"
    expect_no_drained_node
}

@test "random layouts boot, and every rank finds its neighbour" {
    needs_nodes 8
    RANDOM=7
    for _ in {1..6}; do
        local nodes=() expected=() size=$((2 + RANDOM % 18)) rank
        for ((rank = 0; rank < size; rank++)); do
            nodes+=("n$((1 + RANDOM % 8))")
            expected+=("$rank of $size on ${nodes[rank]}")
        done
        printf '%s\n' "${nodes[@]}" >hosts
        run in_sandbox env SLURM_HOSTFILE=hosts srun -n$size -m arbitrary --gcomm "$CLAIMANT" ring
        expect_lines "${expected[@]}"
    done
}

@test "fences over random subsets of the ranks deliver their data" {
    needs_nodes 8
    run in_sandbox srun -N8 -n12 -m cyclic --gcomm "$PMIX_CLIENT" subsets 11
    expect_ranks 12 '{}: passed 30 rounds'
}

@test "the last nodes can meet after the others have finished" {
    needs_nodes 8
    run in_sandbox srun -N8 -n8 --gcomm "$PMIX_CLIENT" without 5
    expect_lines {5..7}': met'
}

@test "a failure reaches the nodes that remain, whichever have finished" {
    needs_nodes 8
    for pair in '0 7' '7 1' '3 4'; do
        run -1 in_sandbox srun -N8 -n8 --gcomm bash -c '
            ((RANK == $1)) && sleep 0.5 && exec "$0" notice=late fatal=broken wait
            ((RANK != $2)) || exec sleep 60' "$CLAIMANT" "${pair% *}" "${pair#* }"
        [[ $(grep ^gcomm: <<<"$output" | xargs) == 'gcomm: late gcomm: broken' && $output != *'forcing job'* ]]
    done
}

@test "listeners keep to the site's ports" {
    needs_nodes 2
    GCOMM_PORTS=41000-41005 run -0 in_sandbox srun -N2 --ntasks-per-node=2 --gcomm bash -c '
        ss -Hltnp | awk "/gcommd/ && \$4 !~ /^127/ { sub(/.*:/, \"\", \$4); print \$4 }"; echo "$MASTER_PORT"'
    ((${#lines[@]} >= 12))
    for port in "${lines[@]}"; do ((port >= 41000 && port <= 41005)); done
}

@test "a range of too few ports is named" {
    needs_nodes 2
    GCOMM_PORTS=42000-42001 run -1 in_sandbox srun -N2 --ntasks-per-node=3 --gcomm true
    expect_message 'node n? cannot *: Address already in use; widen `ports` in gcomm.conf'
}

@test "garbage and silence on every port are dropped, and the step goes on" {
    needs_nodes 2
    in_sandbox srun -N2 --ntasks-per-node=1 --gcomm bash -c '
        touch "up$RANK"; until [[ -e go ]]; do sleep 0.05; done; "$0" fence 100' "$PMIX_CLIENT" >out 2>&1 3>&- &
    step=$!
    eventually test -e up0 -a -e up1
    hub=$(on_host head ss -Hltnp | awk '/gcommd/ { sub(/.*:/, "", $4); print $4 }')
    ((hub >= 40000 && hub <= 40099))
    mapfile -t ports < <(on_host n1 ss -Hltnp | awk '/gcommd/ && $4 !~ /^127/ { sub(/.*:/, "", $4); print "n1/" $4 }')
    on_host head bash -c '
        for port; do exec {silent}<>"/dev/tcp/$port"; head -c 5000 /dev/urandom >"/dev/tcp/$port"; done
        exec 5<>"/dev/tcp/$1"; head -c 48 /dev/zero >&5
        timeout 5 cat <&5 >answer && touch go' - "head/$hub" "${ports[@]}"
    (($(wc -c <answer) == 16)) # the challenge, and nothing after the wrong proof
    wait $step
    run cat out
    expect_ranks 2 '{}: read 2 cards'
}

@test "another user can neither claim a rank nor call PMI" {
    needs_nodes 2
    in_sandbox srun -w n1 --gcomm bash -c '
        export -p | grep -E " (GCOMM_(SERVER|RANK)|PMI_[A-Z]*)=" >part; mv part names
        until [[ -e tried ]]; do sleep 0.05; done; "$0" generation' "$CLAIMANT" >out 2>&1 3>&- &
    eventually test -e names
    run ! on_host n1 bash -c 'source names; "$0" generation' "$CLAIMANT"
    run ! on_host n1 bash -c 'source names; "$0" 1.1 cmd=get_maxes' "$PMI_CLIENT"
    [[ $output != *maxes* ]]
    touch tried
    wait $!
    [[ $(<out) == 1 ]]
}

@test "a node without the plugin is named, and its tasks are ended too" {
    needs_nodes 8
    replace n5 "$SANDBOX/plugstack.conf" /dev/null
    GCOMM_START_TIMEOUT=2 run -1 in_sandbox srun -N8 --gcomm sleep 60
    expect_message 'no word from n5 within 2 s; check that plugstack.conf there names spank_gcomm.so*'
    run -1 in_sandbox srun -w n5 --gcomm true
    expect_message 'the step ran without gcomm; check that plugstack.conf*'
    expect_no_drained_node
}

@test "a program on libgcomm names that node at once, also if it is the only one" {
    needs_nodes 8
    needs_no_sanitizer "the program leaves without freeing anything"
    replace n2 "$SANDBOX/plugstack.conf" /dev/null
    for nodes in 'n[1-3]' n2; do
        GCOMM_START_TIMEOUT=1000 run -1 in_sandbox srun -w "$nodes" -n3 --gcomm "$GCOMM_BUILD/tests/launch/census"
        [[ $output == *'Slurm has not loaded the plugin on node n2; `gcomm doctor` there gives the fix'* ]]
    done
    expect_no_drained_node
}

@test "a node without gcommd is named, and no other waits for it" {
    needs_nodes 8
    replace n2 "$DAEMON" /dev/null
    expect_refusal 'node n2: cannot start */gcommd: Permission denied; `gcomm doctor` there gives the fix'
}

@test "so is one whose gcommd lacks a library" {
    needs_nodes 8
    alter n2 "$DAEMON" 's/libpmix\.so/libXXXX.so/'
    expect_refusal 'node n2: gcommd did not start: * libXXXX.so.2: *; install what it lacks there'
}

@test "so is one whose plugin is of another release than srun's" {
    needs_nodes 8
    alter n2 "$SANDBOX/spank_gcomm.so" "$RENUMBER"
    expect_refusal "node n2: it has gcomm $OTHER, but srun's host has $OWN; name the same release in plugstack.conf on both"
}

@test "so is one whose gcommd is of another release than its plugin" {
    needs_nodes 8
    alter n2 "$DAEMON" "$RENUMBER"
    expect_refusal "node n2: gcommd on n2 is of gcomm $OTHER, but what started it is of $OWN; install gcomm again there"
}

@test "no node waits for a gcommd that does not start on srun's host" {
    needs_nodes 8
    alter head "$DAEMON" "$RENUMBER"
    GCOMM_START_TIMEOUT=1000 run -2 in_sandbox srun -N2 --gcomm sleep 1000
    [[ $output == *"gcommd on head is of gcomm $OTHER, but what started it is of $OWN; "* ]]
}

@test "a program with another release's library is told where the node's is" {
    needs_nodes 8
    needs_no_sanitizer "the program leaves without freeing anything"
    alter n2 "$GCOMM_PREFIX/lib/libgcomm.so" "$RENUMBER"
    run ! in_sandbox srun -w 'n[1-2]' -n2 --gcomm "$GCOMM_BUILD/tests/launch/census"
    [[ $output == *"libgcomm is of gcomm $OTHER, but node n2 runs $OWN; link it again, or set LD_LIBRARY_PATH=/"*/lib* ]]
    ((status != 124))
    expect_no_drained_node
}
