#!/usr/bin/env bats
# The short part of scripts/verbs-suite: Soft-RoCE under Slurm, in an emulated guest.
load common

setup_file() {
    guest_start 570
}

teardown_file() {
    guest_stop
}

@test "a rail reads, writes, adds and swaps, where the region allows it" {
    run in_guest "$GCOMM_BUILD/tests/verbs/one_sided" rxe0 rxe1
    expect_lines ''
}

@test "messages of every size and kind of memory cross both rails, and outlast a stop, a fork and a free" {
    carries 500 on_rails 2 "$TRAFFIC" sizes in_place stops forks reallocates exits_at_once
    expect_lines ''
}

@test "gcomm doctor finds the ports, and a limit on locked memory that is too low for them" {
    run in_guest step gcomm doctor
    [[ $output == *'n1: ok      RDMA      rxe'?:1* ]]
    run in_guest step prlimit --memlock=65536 gcomm doctor --quiet
    [[ $output == *'PROBLEM RDMA      the node lets a rank lock only 64 KiB of memory; set '* ]]
}

@test "collectives are right" {
    run on_rails 3 env SWEEP_MOST_KIB=100 "$SWEEP" 1 10 host
    expect_lines '3 ranks are right'
}

@test "puts, gets and atomics are right, and complete while their target computes" {
    for scene in transfers atomics busy; do
        run on_rails 2 "$GCOMM_BUILD/tests/shmem/scene" $scene 10
        expect_lines ''
    done
}

@test "a rank that dies in a message is named, and the rest go on" {
    run on_rails 3 "$TRAFFIC" survives
    expect_error 'rank 2 on n2 was killed by SIGKILL*'
    [[ $output == *'the survivors are right'* ]]
}

@test "a low limit on locked memory gets one line, and TCP" {
    falls_back 'n[12] lets a rank lock only 16 KiB of memory; set *ulimit -l unlimited*' prlimit --memlock=16384
}

@test "cards on different rails are an error where verbs is required" {
    refuses 'n1 has no RDMA route to n2 (rxe0 to rxe3: *); check *' env N1_NICS=rxe0 N2_NICS=rxe3 "$ON_RAILS"
}
