#!/usr/bin/env bats
# Host memory across the nodes of a real Slurm, as an ordinary user.
load common

setup_file() {
    sandbox_start --nodes 7
}

teardown_file() {
    sandbox_stop
}

setup() {
    needs_nodes 7
    export SWEEP_MOST_KIB=2500
    cd "$SANDBOX_HOME" || return
}

@test "the example prints the right sums on two nodes" {
    run in_sandbox srun -N2 -n4 --gcomm "$EXAMPLE"
    expect_sums 4
}

@test "GCOMM_NODE follows a cyclic layout" {
    run in_sandbox srun -N2 -n3 --distribution=cyclic --gcomm "$SCENE" identity
    expect_lines 'rank 0 of 3, 0 of 2 on its node, device -1' 'rank 1 of 3, 0 of 1 on its node, device -1' \
        'rank 2 of 3, 1 of 2 on its node, device -1'
}

@test "every call is right, and sums follow the tree, on 2 to 7 nodes" {
    for nodes in 2 3 4 5 6 7; do
        run in_sandbox srun -N$nodes -n$nodes --gcomm "$SWEEP" $nodes 60 host
        expect_lines "$nodes ranks are right"
    done
}

@test "uneven nodes, with ranks in any order" {
    for layout in n1,n1,n1,n2 n2,n1,n2,n1,n2 n1,n2,n3,n3,n2,n1,n1,n3,n1 n1,n2,n3,n4,n5,n1,n2,n3,n4,n5,n5; do
        tr , '\n' <<<$layout >hosts
        count=$(wc -l <hosts)
        run in_sandbox env SLURM_HOSTFILE=hosts srun -n"$count" --distribution=arbitrary --gcomm "$SWEEP" "$count" 60 host
        expect_lines "$count ranks are right"
    done
}

received_by() {
    on_host "$1" ip -json -statistics link show eth0 | jq '.[0].stats64.rx.bytes'
}

@test "data crosses the wire once for each node, however many ranks that has" {
    for expected in allreduce:12 reduce_scatter:6 allgather:6 broadcast:8; do
        before=$(received_by n2)
        run in_sandbox srun -w 'n[1-4]' --ntasks-per-node=4 --gcomm "$SCENE" moves_8_mib "${expected%:*}"
        expect_lines ''
        (((($(received_by n2) - before) >> 20) == ${expected#*:}))
    done
}

@test "several ranks in each process" {
    run in_sandbox srun -N2 -n3 --gcomm "$SWEEP" 1 60 host 2
    expect_lines '6 ranks are right'
}

@test "nobody leaves a barrier before the last rank comes" {
    run in_sandbox srun -N3 -n5 --gcomm "$SCENE" barrier arrivals
    expect_lines ''
}

@test "waits across nodes sleep" {
    run in_sandbox srun -N2 -n3 --gcomm "$SCENE" sleeps
    expect_lines ''
}

@test "a rank needs less than 8 MiB, whatever the message" {
    needs_no_sanitizer "a sanitizer has memory of its own"
    run in_sandbox srun -Q -N2 -n8 --ntasks-per-node=4 --gcomm "$SCENE" footprint
    ((status == 0 && output < 8192))
}

@test "programs run one after another, however far apart their ranks are" {
    # shellcheck disable=SC2016 # the tasks' shells expand them
    run in_sandbox srun -N2 -n3 --gcomm bash -c '
        for turn in 0 1 2; do
            ((turn != GCOMM_RANK)) || sleep 0.2
            "$0" identity >/dev/null && result=$("$1") || exit
        done
        echo "$result"' "$SCENE" "$EXAMPLE"
    expect_sums 3
}

@test "a rank that leaves another node is named" {
    for when in first later; do
        run in_sandbox srun -N2 -n2 --gcomm "$SCENE" leaves $when
        expect_failure 'rank 1 on n2 exited with status 0 while rank 0 waits for it in *'
    done
}

@test "calls that disagree across nodes are an error" {
    for difference in call count; do
        run in_sandbox srun -N2 -n2 --gcomm "$SCENE" disagrees $difference
        expect_failure '*called*, but rank ? called*'
        [[ $output != *returned* ]]
    done
}

@test "garbage and silence on a rank's port leave the job alone" {
    # shellcheck disable=SC2016 # the tasks' shells expand them
    run in_sandbox srun -N2 -n2 --gcomm bash -c '
        for port in $(ss -Hltnp | awk "/gcommd/ { sub(/.*:/, \"\", \$4); print \$4 }"); do
            exec {silent}<>"/dev/tcp/127.0.0.1/$port" {noisy}<>"/dev/tcp/127.0.0.1/$port" && opened=yes
            head -c 100 /dev/zero >&"$noisy"
        done
        [[ $opened ]] && exec "$0"' "$EXAMPLE"
    expect_sums 2
}

@test "a rank hangs up on a silent caller, and goes on" {
    in_sandbox srun -w n1,n2 -n2 --job-name=called --gcomm "$SCENE" goes_on running >out 2>&1 3>&- &
    eventually test -e running
    port=$(on_host n1 ss -Hltnp | awk '/"scene"/ { sub(/.*:/, "", $4); print $4 }')
    run on_host head timeout 20 bash -c "wc -c </dev/tcp/n1/$port"
    state=$(on_host head squeue --noheader --name=called --format=%T)
    on_host head scancel --name=called
    wait $! || true
    expect_lines 16 # the challenge
    [[ $state == RUNNING ]]
}

@test "two nodes that lose sight of each other are named, without gcommd too" {
    local address interface
    address=$(on_host n6 getent hosts n7 | cut -d ' ' -f 1)
    interface=$(on_host n6 ip -o route get "$address" | grep -oP 'dev \K\S+')
    { eventually test -e connected && on_host n6 ip neighbour replace "$address" lladdr 02:00:00:00:00:01 dev "$interface"; } &
    run in_sandbox env GCOMM_NODE_TIMEOUT=2 srun -w n6,n7 -n2 --mpi=pmix "$SCENE" goes_on connected
    wait $!
    on_host n6 ip neighbour delete "$address" dev "$interface"
    ((status != 0 && status != 124))
    [[ $output == *n[67]' has had no answer from '*n[67]', the node of rank '?', for 7 s;'* ]]
}
