#!/usr/bin/env bats
# GPU memory, with all ranks on one card. scripts/gpu-suite runs it.
load common

# expect_survived PATTERN: the last `run` succeeded, with one message.
expect_survived() {
    expect_message "$1"
    ((status == 0))
}

setup_file() {
    ! has_gpu || sandbox_start
}

teardown_file() {
    sandbox_stop
}

setup() {
    has_gpu || skip "there is no GPU, or no CUDA in this build"
    cd "$SANDBOX_HOME" || return
    CUDA_VISIBLE_DEVICES=0
    export CUDA_VISIBLE_DEVICES SWEEP_MOST_KIB=6000
}

@test "the example prints the right sums from GPU buffers on one node" {
    run in_sandbox srun -N1 -n4 --gpus-per-node=1 --gcomm-mps "$GCOMM_BUILD/examples/allreduce_gpu"
    expect_sums 4
}

@test "and on two" {
    needs_nodes 2
    run in_sandbox srun -N2 -n4 --gpus-per-node=1 --gcomm "$GCOMM_BUILD/examples/allreduce_gpu"
    expect_sums 4
}

@test "under MPS, streams give the reference's bits" {
    for count in 1 2 3 8 9; do
        SWEEP_MOST_KIB=20000 run ranks $count --gcomm-mps "$SWEEP" $count 400 stream
        expect_lines "$count ranks are right"
    done
}

@test "blocking calls take every kind of memory, mixed between ranks" {
    for count in 1 2 5; do
        SWEEP_MOST_KIB=20000 run ranks $count --gcomm-mps "$SWEEP" $count 300 mixed
        expect_lines "$count ranks are right"
    done
}

@test "under MPS: graphs, chains, two streams, two teams, and no wait on the host" {
    for count in 2 7; do
        run ranks $count --gcomm-mps "$GPU_SCENE" "${GPU_SCENES[@]}" two_teams
        expect_lines ''
    done
}

@test "messages go on side by side, and set up only their own ranks" {
    run ranks 4 --gcomm-mps "$GPU_SCENE" pipeline
    expect_lines ''
}

@test "several ranks in a process, in threads or in one" {
    for memory in stream mixed; do
        run timeout 120 "$SWEEP" 4 150 $memory 3
        expect_lines '3 ranks are right'
    done
    run ranks 2 --gcomm-mps "$GPU_SCENE" one_thread
    expect_lines ''
}

@test "counts past 2^32, and teams that give their memory back" {
    for count in 2 3; do
        run ranks $count --gcomm-mps "$GPU_SCENE" counts_past_four_billion teams_come_and_go frees_and_resets
        expect_lines ''
    done
}

@test "without MPS the same works, and one line names the faster way" {
    notice='gcomm: ranks take turns on a shared GPU, which is slow; add --gcomm-mps'
    SWEEP_MOST_KIB=2000 run ranks 3 "$SWEEP" 3 100 stream
    expect_lines '3 ranks are right' "$notice"
    run ranks 2 "$GPU_SCENE" "${GPU_SCENES[@]}" two_teams
    expect_lines "$notice"
    SWEEP_MOST_KIB=200 run ranks 2 "$SWEEP" 2 20 stream 2
    expect_lines '4 ranks are right' "$notice"
}

@test "across uneven nodes the same works" {
    needs_nodes 2
    for memory in stream mixed; do
        SWEEP_MOST_KIB=1200 run in_sandbox srun -N2 -n3 --gpus-per-node=1 --gcomm "$SWEEP" 3 60 $memory
        ignore_turns
        expect_lines '3 ranks are right'
    done
    run in_sandbox srun -N2 -n3 --gpus-per-node=1 --gcomm "$GPU_SCENE" pipeline "${GPU_SCENES[@]}"
    ignore_turns
    expect_lines ''
}

@test "streams that disagree or lose a rank are let go, and the survivors go on" {
    for mps in on off; do
        run ranks 3 --gcomm-mps=$mps "$GPU_SCENE" asks_for_codes disagrees_and_goes_on moves_and_disagrees loses_the_last_rank chain
        ignore_turns
        expect_survived 'rank 2 on *'
    done
}

@test "so they are across nodes" {
    needs_nodes 2
    run in_sandbox srun -N2 -n3 --gpus-per-node=1 --gcomm "$GPU_SCENE" asks_for_codes disagrees_and_goes_on moves_and_disagrees \
        loses_the_last_rank chain
    ignore_turns
    expect_survived 'rank 2 on n2 *'
}

@test "by default a stream that disagrees ends the step, in a graph or against a blocking call" {
    run ranks 2 --gcomm-mps "$GPU_SCENE" replays_another_graph
    expect_failure '*called allreduce_on_stream(*, but rank ? called allreduce_on_stream(*'
    [[ $output == *'(3 x'* && $output == *'(4 x'* && $output != *returned* ]]
    run ranks 2 --gcomm-mps "$GPU_SCENE" blocks_instead
    expect_failure '*called allreduce*, but rank ? called allreduce*'
    [[ $output == *'allreduce(4 x'* && $output == *'on_stream(4 x'* && $output != *returned* ]]
}

@test "a stream whose sender has left names it" {
    run ranks 3 --gcomm-mps "$GPU_SCENE" the_sender_leaves
    expect_failure 'rank 2 on * exited with status 0 while rank 0 waits for it in recv_on_stream(4 x GCOMM_U32, from 2)'
}

@test "a stream that waits for a late rank names it" {
    run ranks 3 --gcomm-mps --gcomm-timeout=1 "$GPU_SCENE" comes_late
    expect_failure '*rank 2 *'
}

@test "past 32 ranks on a node, data goes through the host, and one line says so" {
    run ranks 33 --gcomm-mps "$GCOMM_BUILD/examples/allreduce_gpu"
    expect_message 'GPU data goes through host memory, because a node has more than 32 ranks'
    output=$(grep -v ^gcomm: <<<"$output")
    expect_sums 33
}

@test "a rank needs less than 8 MiB of host and 64 MiB of GPU memory" {
    for count in 2 8; do
        run ranks $count --gcomm-mps "$GPU_SCENE" footprint
        read -r host gpu <<<"$output"
        echo "# $count ranks: $host KiB on the host, $gpu KiB on the GPU" >&3
        ((status == 0 && host < 8192 && gpu > 0 && gpu < 65536))
    done
}

@test "no CUDA call fails, and no access is out of bounds" {
    command -v compute-sanitizer >/dev/null || skip "there is no compute-sanitizer"
    run ranks 2 compute-sanitizer --error-exitcode 9 "$GPU_SCENE" chain runs_ahead teams_come_and_go
    ((status == 0))
    [[ $(grep -c 'ERROR SUMMARY: 0 errors' <<<"$output") == 2 ]]
}
