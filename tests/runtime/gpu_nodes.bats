#!/usr/bin/env bats
# GPU memory across nodes whose ranks all run on one card at once, as if each had its own.
load common

setup_file() {
    ! has_gpu || (($(most_nodes) < 3)) || sandbox_start --nodes 3 --mps
}

teardown_file() {
    sandbox_stop
}

setup() {
    has_gpu || skip "there is no GPU, or no CUDA in this build"
    needs_nodes 3
    cd "$SANDBOX_HOME" || return
    export CUDA_VISIBLE_DEVICES=0 SWEEP_MOST_KIB=6000
}

# spread NODES RANKS COMMAND...
spread() {
    in_sandbox env CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=$((100 / $2)) \
        srun -N"$1" -n"$2" --distribution=cyclic --gpus-per-node=1 --gcomm "${@:3}"
}

@test "streams give the reference's bits on even and uneven nodes" {
    for layout in 2:2 2:4 3:9 3:4; do
        run spread "${layout%:*}" "${layout#*:}" "$SWEEP" "${layout#*:}" 250 stream
        expect_lines "${layout#*:} ranks are right"
    done
}

@test "graphs, chains, two streams, and no wait on the host" {
    for count in 2 4; do
        run spread 2 $count "$GPU_SCENE" "${GPU_SCENES[@]}"
        expect_lines ''
    done
}

@test "streams that disagree are let go" {
    run spread 2 4 "$GPU_SCENE" asks_for_codes disagrees_and_goes_on moves_and_disagrees chain
    expect_lines ''
}
