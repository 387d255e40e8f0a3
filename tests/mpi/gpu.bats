#!/usr/bin/env bats
# --gcomm-provide=mpi on a real GPU, with all ranks on one card. MPICC names the MPI.
load common

setup_file() {
    has_gpu && command -v "${MPICC:=mpicc}" >/dev/null || return 0
    build_scene "$MPICC" "$BATS_FILE_TMPDIR"
    "$MPICC" -O2 -D_GNU_SOURCE -o "$BATS_FILE_TMPDIR/speed" "$PROGRAMS"/{speed,gpu}.c -ldl
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
    [[ -x scene ]] || skip "there is no GPU, no MPI, or no CUDA in this build"
    export CUDA_VISIBLE_DEVICES=0
}

teardown() {
    sandbox_stop
}

@test "MPI_Allgather is right from 1 B to 64 MiB on 1, 2 and 4 ranks" {
    for size in 1 2 4; do
        run -0 provided $size --gcomm-mps ./speed gpu
        ((${#lines[@]} == 27))
    done
}

@test "collectives, messages and datatypes are right on GPU, managed and mixed buffers" {
    run provided 3 --gcomm-mps ./scene collectives groups messages datatypes votes progress large_counts
    expect_right 3
}

@test "they are right under srun, across nodes" {
    sandbox_start --mps
    needs_nodes 2
    cp scene "$SANDBOX_HOME"
    cd "$SANDBOX_HOME"
    run in_sandbox srun -Q -N2 -n3 --overcommit --gpus-per-node=1 --gcomm-provide=mpi ./scene collectives
    expect_right 3
}

@test "threads use communicators side by side" {
    SCENE_THREADS=1 run provided 2 --gcomm-mps ./scene threads
    expect_right 2
}

@test "ranks that take turns on the GPU are right" {
    run provided 2 ./scene groups
    expect_right 2 'gcomm: ranks take turns on a shared GPU, which is slow; add --gcomm-mps'
}

@test "a call that is not served says so" {
    run provided 2 ./scene pack
    expect_failure 'MPI_Pack on rank ?: --gcomm-provide=mpi does not serve this call on GPU memory; pass *'
}

@test "no CUDA call fails" {
    command -v compute-sanitizer >/dev/null || skip "compute-sanitizer is not installed"
    run -0 provided 2 compute-sanitizer --error-exitcode=1 ./scene progress datatypes
    (($(grep -c 'is right' <<<"$output") == 2))
}

@test "mpi4py passes CuPy's arrays" {
    python3 -c 'import cupy, mpi4py' || skip "CuPy or mpi4py is not installed"
    run provided 2 --gcomm-mps python3 "$PROGRAMS/cupy_sum.py"
    expect_right 2
}
