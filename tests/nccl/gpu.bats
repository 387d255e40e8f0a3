#!/usr/bin/env bats
# The NCCL face on streams, with all ranks on one card. scripts/gpu-suite runs it.
load common

setup_file() {
    ! has_gpu || sandbox_start --nodes 2
}

teardown_file() {
    sandbox_stop
}

setup() {
    has_gpu || skip "there is no GPU, or no CUDA in this build"
    export CUDA_VISIBLE_DEVICES=0 SCENE_ON_GPU=1
}

@test "every call, type and operation is right under MPS, and without a launcher" {
    plays calls 4 ranks --gcomm-mps
    plays calls 2 by_hand
}

@test "and across nodes, with and without --gcomm" {
    plays calls 3 on_nodes --gpus-per-node=1
    plays calls 3 on_nodes --gpus-per-node=1 --gcomm
}

@test "a communicator's first calls can be captured in a graph" {
    plays graph 3 ranks --gcomm-mps
}

@test "communicators are made without blocking, split, shrunk and revoked" {
    for scene in init_forms split shrink revoke; do
        plays $scene 3 ranks --gcomm-mps
    done
}

@test "one thread drives several ranks" {
    plays one_thread 1 by_hand
    plays two_each 2 ranks --gcomm-mps
}

@test "compute-sanitizer finds no error in four ranks from ncclCommInitAll" {
    command -v compute-sanitizer >/dev/null || skip "compute-sanitizer is not installed"
    play one_thread by_hand 1 compute-sanitizer
    expect_right one_thread 1
    [[ $output == *'ERROR SUMMARY: 0 errors'* ]]
}

@test "a killed rank is named, the streams are let go, and the others shrink" {
    play killed ranks 3
    expect_told 2 'rank 1 on .* was killed by SIGKILL'
    play killed by_hand 3
    expect_told 2 'rank 1 on .* ended, or left, while rank . was waiting for it'
}

@test "calls that disagree, and a rank that leaves, are asynchronous errors" {
    for scene in disagree leaves; do
        play $scene ranks 3 --gcomm-mps
        expect_right $scene 3
        play $scene on_nodes 3 --gpus-per-node=1
        expect_right $scene 3
    done
}

@test "an abort lets a waiting stream go" {
    plays aborts 2 ranks --gcomm-mps
}

@test "without gcommd, and within a process, a slow rank is named and the timeout lets the stream go" {
    expect_overdue 2 'rank 1 on .*' by_hand
    expect_overdue 1 'another rank of its own process' ranks --gcomm-provide=nccl
}

@test "bad arguments are errors with a cause" {
    plays arguments 1 by_hand
}

@test "PyTorch trains alike with DDP and with FSDP" {
    python3 -c 'import torch.distributed.fsdp' || skip "PyTorch is not installed"
    run in_sandbox srun -Q -N1 -n4 --gpus-per-node=1 --gcomm-mps --gcomm-provide=nccl \
        "$(command -v python3)" "$BATS_TEST_DIRNAME/train.py"
    ((status == 0))
    awk '/ losses / { first[$1] = $3; last[$1] = $NF }
         END { exit !(last["ddp"] < 0.95 * first["ddp"] && (last["ddp"] - last["fsdp"]) ^ 2 < 1e-6) }' <<<"$output"
}
