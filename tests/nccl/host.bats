#!/usr/bin/env bats
# The NCCL face without a GPU, where its calls take host memory.
load common

setup_file() {
    sandbox_start --nodes 2
}

teardown_file() {
    sandbox_stop
}

setup() {
    export CUDA_VISIBLE_DEVICES=
}

@test "every call, type and operation is right without a launcher, and in a step" {
    plays calls 3 by_hand
    plays calls 4 ranks
}

@test "and across nodes, with and without --gcomm" {
    plays calls 3 on_nodes
    plays calls 3 on_nodes --gcomm
}

@test "non-blocking and scalable init work, and leave no descriptor or thread" {
    plays init_forms 3 by_hand
    plays init_forms 3 ranks
}

@test "one thread drives several ranks" {
    plays one_thread 1 by_hand
    plays two_each 3 by_hand
    plays two_each 2 ranks
}

@test "communicators are split, shrunk and revoked" {
    for scene in split shrink revoke; do
        plays $scene 4 by_hand
        plays $scene 3 ranks
    done
}

@test "a task's children, and torchrun's, join as ranks of their own" {
    export -f by_hand
    # shellcheck disable=SC2016 # the inner shell expands it
    play split ranks 1 bash -c 'by_hand 3 "$@"' bash
    expect_lines 'split is right'{,,}
    plays split 3 by_hand env TORCHELASTIC_RUN_ID=none
}

@test "tasks do without gcommd if one of them cannot claim its rank" {
    # shellcheck disable=SC2016 # the ranks' shells expand it
    plays split 3 ranks bash -c '((RANK)) || export GCOMM_SERVER=gcomm-gone; exec "$@"' bash
}

@test "in a step, gcommd names a killed rank, and the others shrink" {
    play killed ranks 3
    expect_message 'rank 1 on * was killed by SIGKILL *'
    expect_told 2 'rank 1 on .* was killed by SIGKILL'
}

@test "without gcommd, all the others name it, on every node" {
    play killed on_nodes 4
    expect_told 3 'rank 1 on .* ended, or left, while rank . was waiting for it'
}

@test "calls that disagree fail at every rank, and are printed" {
    play disagree ranks 3
    expect_right disagree 3
    expect_message '*called allreduce(? x GCOMM_I32, GCOMM_SUM), but rank ? called allreduce(*'
    play disagree on_nodes 4
    expect_right disagree 4
}

@test "a rank that has destroyed, aborted or revoked its communicator is named by those that wait for it" {
    play leaves by_hand 3
    expect_right leaves 3
    play leaves on_nodes 2 --gcomm
    expect_right leaves 2
}

@test "an abort ends a call in another thread, and a non-blocking init" {
    plays aborts 3 by_hand
}

@test "empty calls and queries wait for nobody, and a shrink that aborts leaves its parent revoked" {
    plays local_calls 1 by_hand
}

@test "an abort, a revoke and a shrink get past a split that waits, and another thread's group" {
    plays stuck_split 1 by_hand
    plays open_group 1 by_hand
}

@test "an abort and GCOMM_TIMEOUT end the wait for a maker that is stopped" {
    GCOMM_TIMEOUT=1 plays stopped_maker 1 by_hand
}

@test "a join that fails calls off the others of its group" {
    plays failed_join 1 by_hand
}

@test "hosts that share a name are different nodes" {
    needs_no_sanitizer "the sanitizer's runtime must come before a preloaded library"
    cc -shared -o "$SANDBOX_HOME/twin.so" -x c - <<<'int gethostname(char *name) { *name = 0; return 0; }'
    plays split 2 on_nodes env LD_PRELOAD="$SANDBOX_HOME/twin.so"
}

@test "--gcomm-provide=nccl exports the settings for the id's listener, and an inner step drops them" {
    needs_no_sanitizer "the sanitizer's runtime must come before a preloaded library"
    echo 'ports = 61000-61999' >"$BATS_TEST_TMPDIR/conf"
    # shellcheck disable=SC2016 # the ranks' shells expand them
    local show='echo "$GCOMM_PORTS,$GCOMM_TIMEOUT,$GCOMM_SLOW_NOTICE"' nest='gcomm run -n 1 sh -c "$0"'
    GCOMM_CONF=$BATS_TEST_TMPDIR/conf GCOMM_SLOW_NOTICE=7 run gcomm run -n 1 --gcomm-provide=nccl \
        --gcomm-timeout=9 sh -c "$show; $nest" "$show"
    expect_lines 61000-61999,9,7 ,,7
}

@test "ranks that are late to join are named, and GCOMM_TIMEOUT ends the wait" {
    GCOMM_SLOW_NOTICE=1 GCOMM_TIMEOUT=2 play late by_hand 1
    expect_right late 1
    expect_message "a unique id's 4 ranks have waited 1 s for ranks 0, 2, 3 to join; they go on waiting"
}

@test "without gcommd, and within a process, a slow rank is named and the timeout ends the wait" {
    expect_overdue 2 'rank 1 on .*' by_hand
    expect_overdue 1 'another rank of its own process' ranks --gcomm-provide=nccl
}

@test "the time for which a rank is stopped counts for those that wait for it, and not for itself" {
    GCOMM_TIMEOUT=3 play suspended on_nodes 2
    expect_right suspended 2
}

@test "a wrong size, rank, id or key is refused" {
    GCOMM_NODE_TIMEOUT=2 plays bad_joins 1 by_hand
}

@test "bad arguments are errors with a cause, which NCCL_DEBUG=WARN prints" {
    plays arguments 1 by_hand
    NCCL_DEBUG=WARN play arguments by_hand 1
    grep -Fx 'gcomm: ncclGroupEnd: no group is open in this thread; call ncclGroupStart first' <<<"$output"
}
