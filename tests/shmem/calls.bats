#!/usr/bin/env bats
# OpenSHMEM's calls give the right results. Each case runs on one node, and on all that the sandbox has.
load common

setup_file() {
    sandbox_start
}

teardown_file() {
    sandbox_stop
}

expect_notice() {
    expect_message "$1"
    ((status == 0))
}

@test "random puts and gets agree with a model, on the heap and on variables" {
    both_ways expect_lines '' -- 4 "$SCENE" transfers
}

@test "every atomic works, and none is lost when all PEs meet on one word" {
    both_ways expect_lines '' -- 4 "$SCENE" atomics
}

@test "waits and tests compare by type, and find all, any or some" {
    both_ways expect_lines '' -- 3 "$SCENE" waits
}

@test "a lock has one holder, and completes its puts" {
    both_ways expect_lines '' -- 4 "$SCENE" locks
}

@test "collectives and contexts follow their team's numbering" {
    both_ways expect_lines '' -- 4 "$SCENE" collectives
}

@test "every active set works, also when there are more than are kept" {
    both_ways expect_lines '' -- 14 "$SCENE" active_sets
}

@test "the heap grows, aligns, clears and reallocates" {
    both_ways expect_lines '' -- 3 "$SCENE" heap
}

@test "an allocation that is too large gives NULL, says why, and spoils nothing" {
    both_ways expect_notice 'shmem_malloc of * bytes returns NULL, because the nodes have *' \
        -- 3 "$SCENE" too_large
    for call in calloc realloc; do
        run ranks 3 "$SCENE" too_large $call
        expect_notice "shmem_$call of * bytes returns NULL, because the nodes have *"
    done
}

@test "threads transfer, wait and reduce at once" {
    both_ways expect_lines '' -- 3 "$SCENE" threads
}

@test "a transfer needs no further call, at its target or at its sender" {
    both_ways expect_lines '' -- 3 "$SCENE" busy
}

@test "a child of fork has variables of its own" {
    both_ways expect_lines '' -- 3 "$SCENE" forks
}
