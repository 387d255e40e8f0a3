#!/usr/bin/env bats
# NVSHMEM programs, with all PEs on one card. scripts/gpu-suite runs it.
load ../runtime/common

SCENE=$GCOMM_BUILD/tests/nvshmem/scene
RING=$GCOMM_BUILD/examples/nvshmem_ring
JACOBI=$GCOMM_BUILD/examples/nvshmem_jacobi
SCENES=(elements flood atomics watches teams graph heap transfers moves reductions again)

setup() {
    has_gpu || skip "there is no GPU, or no CUDA in this build"
    export CUDA_VISIBLE_DEVICES=0 SANDBOX_TIMEOUT=60 GCOMM_TIMEOUT=${GCOMM_TIMEOUT:-30}
}

teardown() {
    sandbox_stop
}

# start_nodes COUNT [OPTION...]
start_nodes() {
    needs_nodes "$1"
    sandbox_start --nodes "$@"
    cd "$SANDBOX_HOME" || return
}

# spread NODES PES COMMAND...
spread() {
    in_sandbox env CUDA_MPS_ACTIVE_THREAD_PERCENTAGE=$((100 / $2)) srun -N"$1" -n"$2" --gpus-per-node=1 --gcomm "${@:3}"
}

expect_right() {
    expect_lines "${@/%/ is right}"
}

expect_ring() {
    ignore_turns
    expect_lines 'PE 0 of 4 received 3' 'PE 1 of 4 received 0' 'PE 2 of 4 received 1' 'PE 3 of 4 received 2'
}

expect_stop() {
    ignore_turns
    expect_failure "$1"
}

@test "the ring is right under plain srun, on one node and on two" {
    start_nodes 2
    run in_sandbox srun -N1 -n4 --gcomm "$RING"
    expect_ring
    run in_sandbox srun -N2 -n4 --gcomm "$RING"
    expect_ring
}

@test "a kernel that fills its GPU still gets data from another node" {
    start_nodes 2
    run in_sandbox srun -N2 -n2 --gpus-per-node=1 --gcomm "$SCENE" crowded launch
    expect_right crowded launch
}

@test "a PE that exits without finalizing still serves the others" {
    start_nodes 2
    run in_sandbox srun -N2 -n2 --gpus-per-node=1 --gcomm "$SCENE" leaves
    expect_lines '0 is left'
}

@test "a kernel from a file works once the library is told of it" {
    [[ $(nvcc --version) != *'release 12.'[4-7],* ]] || skip "the test needs CUDA 12.8"
    export SCENE_CUBIN=$BATS_TEST_TMPDIR/ring.cubin
    read -ra includes <<<"$(pkg-config --cflags gcomm-nvshmem)"
    nvcc -cubin -arch=native -o "$SCENE_CUBIN" "${includes[@]}" "$SOURCE/examples/nvshmem_ring.cu"
    run ranks 2 --gcomm-mps "$SCENE" module
    expect_right module
}

@test "every family of calls is right on one node" {
    for count in 2 5; do
        run ranks $count --gcomm-mps env SCENE_SEED=$count "$SCENE" "${SCENES[@]}" launch
        expect_right "${SCENES[@]}" launch
    done
}

@test "and across nodes, and Jacobi's result is that of one PE" {
    run "$JACOBI"
    alone=$output
    [[ $alone == 'after 200 steps the digest is '*[1-9]* ]]
    run ranks 3 --gcomm-mps "$JACOBI"
    expect_lines "$alone"
    start_nodes 3 --mps
    run spread 2 4 "$JACOBI"
    expect_lines "$alone"
    run spread 2 4 env SCENE_CASES=120 "$SCENE" "${SCENES[@]}"
    expect_right "${SCENES[@]}"
    run spread 3 9 --distribution=cyclic env SCENE_SEED=9 SCENE_CASES=40 "$SCENE" atomics teams moves reductions
    expect_right atomics teams moves reductions
}

@test "a mistake ends the step with one message" {
    run ranks 2 "$SCENE" bad_pe
    expect_stop 'a kernel on PE 1: 2 is not a PE; pass 0 to 1'
    run ranks 2 "$SCENE" bad_address
    expect_stop 'a kernel on PE 1: 0x* is not symmetric; pass memory from nvshmem_malloc'
    run ranks 2 "$SCENE" bad_address_on_host
    expect_stop 'nvshmem_int_p on PE 1: 0x* is not symmetric; pass memory from nvshmem_malloc'
    run ranks 2 "$SCENE" disagrees
    expect_stop 'a kernel on PE ?: PE ? called b*, but PE ? called b*'
}

@test "a kernel's wait for a PE that is dead or late is named, and a kernel can end the job" {
    run ranks 2 "$SCENE" dies
    expect_stop 'rank 1 * was killed by SIGKILL*'
    run ranks 2 --gcomm-timeout=2 "$SCENE" is_late
    expect_stop "a kernel's barrier or collective has waited 2 s for rank 1 *"
    run ranks 2 "$SCENE" exits
    ((status == 7))
}

@test "no CUDA call fails, and no access is out of bounds" {
    command -v compute-sanitizer >/dev/null || skip "there is no compute-sanitizer"
    run ranks 2 env SCENE_CASES=20 compute-sanitizer --error-exitcode 9 "$SCENE" elements transfers moves reductions
    ((status == 0))
    [[ $(grep -c 'ERROR SUMMARY: 0 errors' <<<"$output") == 2 ]]
}
