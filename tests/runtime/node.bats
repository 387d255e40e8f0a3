#!/usr/bin/env bats
# Host memory on one node, under gcomm run.
load common

@test "every call gives the reference's bits on 1 to 9 ranks" {
    for count in 1 2 3 4 5 6 7 8 9; do
        run ranks $count "$SWEEP" $count 300 host
        expect_lines "$count ranks are right"
    done
}

@test "many more ranks than cores" {
    SWEEP_MOST_KIB=300 run ranks 70 "$SWEEP" 70 20 host
    expect_lines '70 ranks are right'
}

@test "so they do with several ranks in each process" {
    run "$SWEEP" 1 200 host 3
    expect_lines '3 ranks are right'
    SWEEP_MOST_KIB=3000 run ranks 2 "$SWEEP" 2 200 host 2
    expect_lines '4 ranks are right'
}

@test "counts past 2^31" {
    needs_no_sanitizer "a sanitizer would touch all the memory"
    # A busy virtual machine takes 20 s to hand out the pages.
    GCOMM_SLOW_NOTICE=120 run ranks 2 "$SCENE" counts_past_two_billion
    expect_lines ''
}

@test "nobody leaves a barrier before the last rank comes" {
    for count in 2 5; do
        run ranks $count "$SCENE" barrier "$BATS_TEST_TMPDIR/$count"
        expect_lines ''
    done
}

@test "a rank that waits for long sleeps" {
    run ranks 3 "$SCENE" sleeps
    expect_lines ''
}

@test "a rank needs less than 8 MiB, whatever the message" {
    needs_no_sanitizer "a sanitizer has memory of its own"
    for count in 2 16; do
        run ranks $count "$SCENE" footprint
        ((status == 0 && output < 8192))
    done
}

@test "a rank that leaves is named" {
    for when in first later; do
        run ranks 3 "$SCENE" leaves $when
        expect_failure 'rank 2 on * exited with status 0 while rank ? waits for it in *'
    done
}

@test "calls that disagree are an error that shows both" {
    for difference in call:barrier count:1048576 type:GCOMM_I32 op:GCOMM_MAX rooted:broadcast; do
        for count in 2 3; do
            run ranks $count "$SCENE" disagrees "${difference%:*}"
            expect_failure '*called*, but rank ? called*'
            [[ $output == *"${difference#*:}"* && $output == *'allreduce(4 x GCOMM_F32, GCOMM_SUM)'* && $output != *returned* ]]
        done
    done
}

@test "so are roots and blocks that disagree, although a sender runs ahead" {
    while IFS=: read -r difference words; do
        run ranks 3 "$SCENE" moves_and_disagrees "$difference" </dev/null
        expect_failure "*called*, but rank ? called*"
        [[ $output == *"$words"* && $output != *returned* ]]
    done <<'CASES'
root:broadcast(4 x GCOMM_I32, root 1)
gather:gather(5 x GCOMM_I32, root 0)
allgatherv:allgatherv(4 x GCOMM_I32) with other arguments
alltoallv:alltoallv(2 x GCOMM_I32); each rank must expect
turn:after other calls
CASES
}

@test "bad roots, blocks and scales are refused, and the team goes on" {
    run ranks 2 "$SCENE" refuses_bad_blocks
    expect_lines ''
}

@test "a bad argument gets its cause and its fix" {
    while IFS=: read -r mistake message; do
        run ranks 2 "$SCENE" misuses "$mistake" </dev/null
        expect_failure "gcomm_allreduce on rank ?: $message"
    done <<'CASES'
null:`send` is NULL; to reduce in place*
overlap:`send` and `recv` overlap; pass*
count:the count, -1, is negative or past the limit*
type:99 is not a type; pass*
op:99 is not an operation; pass*
bitwise:GCOMM_XOR is for integers, not GCOMM_F32
team:(nil) is not a team; pass*
CASES
}

@test "a call on a stream says what it lacks" {
    run ranks 2 "$SCENE" misuses stream
    expect_failure 'gcomm_allreduce_on_stream on rank ?: *@(ordinary host memory|install NVIDIA|--with-cuda)*'
}
