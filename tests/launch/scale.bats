#!/usr/bin/env bats
# How start-up and a rank's state grow with the number of nodes, and what they do about limits on open files.
load common

CENSUS=$GCOMM_BUILD/tests/launch/census

# row LABEL: sets its three values, for 4, 16 and 64 nodes.
row() {
    read -r small medium large < <(sed -n "s/^$1  *//p" <<<"$output")
}

@test "256 ranks on 64 nodes sum correctly, and only registration and the table grow with the nodes" {
    needs_nodes 64
    needs_no_sanitizer "a sanitizer has memory of its own, and takes too long on 64 nodes"
    local fanout=3 small medium large
    GCOMM_FANOUT=$fanout run -0 "$BATS_TEST_DIRNAME/../../scripts/bench-scale" 4 4 16 64
    row 'Ranks with the right sum'
    ((small == 16 && medium == 64 && large == 256))
    row 'Hub, messages'
    ((large > 2 * 64 && large <= 3 * 64 + 2 * fanout + 1))
    row 'Busiest node, messages'
    ((large == medium))
    # A table of 232 bytes a node comes in and goes to each child; a subtree's share comes in and goes up.
    row 'Busiest node, bytes'
    ((large <= (fanout + 3) * 232 * 64))
    row 'Hub, bytes'
    ((large <= (fanout + 1) * 232 * 64 + 400 * 64))
    # A node that waits for long calls one other for each doubling, and is called by as many.
    row 'Busiest node, descriptors'
    ((large <= medium + 2 * 6))
    row 'Rank, descriptors'
    ((large - medium <= medium - small + 2))
    row 'Rank, private KiB'
    ((large <= small + 64))
}

@test "a hub with few descriptors takes in more nodes than it has room for, though they are slow to answer" {
    needs_nodes 12
    sandbox_start --nodes 12 --gpus 0
    # Each daemon has called the hub by the time it reads its topology, and stays there until this is written.
    load ../plan/topology
    cd "$SANDBOX_HOME"
    topology_write real.xml '' ''
    touch topology.xml
    for node in n{1..12}; do
        mkfifo -m 644 "$node.xml"
        on_host "$node" mount --bind "$node.xml" topology.xml
        (sleep 1 && timeout 10 cp real.xml "$node.xml") 3>&- &
    done
    GCOMM_TOPOLOGY=$PWD/topology.xml run in_sandbox prlimit --nofile=60 srun -N12 --gcomm-bind=none "$CLAIMANT" generation
    sandbox_stop
    expect_ranks 12 1
}

@test "the soft limit on open files is raised for the daemon, and for a rank only when it runs short" {
    # Twelve ranks need more of the daemon than this, and less of each rank.
    run -0 prlimit --nofile=64:512 gcomm run -n 12 "$CENSUS"
    [[ $(cut -d' ' -f5,8 <<<"$output" | uniq -c | xargs) == '12 right 64' ]]
    # One is left, for the loader.
    run -0 gcomm run -n 2 bash -c "exec $(printf '%d</dev/null ' {3..62}) prlimit --nofile=64:512 '$CENSUS'"
    [[ $(cut -d' ' -f5,8 <<<"$output" | uniq -c | xargs) == '2 right 512' ]]
}
