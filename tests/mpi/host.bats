#!/usr/bin/env bats
# --gcomm-provide=mpi under each MPI that is installed, with a mock CUDA driver.
load common

setup_file() {
    [[ -f $PROVIDED ]] || return 0
    sandbox_start --gpus 0
    local mpi
    for mpi in openmpi mpich; do
        if command -v mpicc.$mpi >/dev/null; then build_scene mpicc.$mpi "$SANDBOX_HOME/$mpi"; fi
    done
}

teardown_file() {
    sandbox_stop
}

setup() {
    [[ -f $PROVIDED ]] || skip "there is no CUDA in this build"
    cd "$SANDBOX_HOME" || return
    [[ -d openmpi && -d mpich ]] || skip "Open MPI and MPICH are not both installed"
    export LD_LIBRARY_PATH=$GCOMM_BUILD/tests/mpi/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
    # The first saves a search for cards; the second lets ranks share a core.
    export OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1
}

@test "the table has every call that takes a buffer, with the arguments of both headers" {
    "$BATS_TEST_DIRNAME/check_table" mpicc.openmpi
    "$BATS_TEST_DIRNAME/check_table" mpicc.mpich
}

@test "a program that crashes on GPU buffers is right under Open MPI" {
    run ranks 1 openmpi/scene groups
    ((status == 128 + 11))
    run provided 3 openmpi/scene interface collectives groups messages datatypes votes progress large_counts
    expect_right 3
}

@test "it is right under MPICH" {
    run provided 2 mpich/scene interface collectives groups messages datatypes votes progress large_counts
    expect_right 2
}

@test "small requests share mappings, MPI_BOTTOM waits for managed memory, and uneven calls keep votes in step" {
    for mpi in openmpi mpich; do
        run provided 2 $mpi/scene many_requests managed_bottom uneven_votes quick_and_slow_votes
        expect_right 2
    done
}

@test "a rank that changes its GPU says so once, though it is not the first" {
    run provided 2 mpich/scene changed_gpu
    expect_right 2 "gcomm: MPI's collectives take GPU data through host memory, because a rank has changed or \
reset its GPU; keep each rank on one"
}

@test "it is right across nodes" {
    needs_nodes 2
    SCENE_ANY_WAY=1 run in_sandbox srun -Q -N2 -n3 --overcommit --gcomm-provide=mpi openmpi/scene collectives
    expect_right 3
}

@test "threads use communicators side by side" {
    SCENE_THREADS=1 run provided 2 openmpi/scene threads
    expect_right 2
}

@test "an MPI that comes later by dlopen is found" {
    cc -o opener -xc - -ldl <<'EOF'
#include <dlfcn.h>
int main(int argc, char **argv)
{
    return ((int (*)(int, char **))dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), "main"))(argc - 1, argv + 1);
}
EOF
    for mpi in openmpi mpich; do
        run provided 2 ./opener $mpi/scene.so progress datatypes
        expect_right 2
    done
}

@test "Fortran programs are served" {
    command -v gfortran >/dev/null || skip "gfortran is not installed"
    for mpi in openmpi mpich; do
        mpif90.$mpi -w -o $mpi/sum "$PROGRAMS/sum.f90" $mpi/gpu.o -ldl
        run provided 2 $mpi/sum
        expect_right 2
    done
}

@test "a profiler that the program links still sees its calls" {
    mpicc.mpich -shared -fPIC -o profiler.so -xc - <<'EOF'
#include <mpi.h>
#include <stdio.h>
int MPI_Allreduce(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    puts("profiled");
    return PMPI_Allreduce(send, recv, count, type, op, comm);
}
EOF
    mpicc.mpich -o profiled mpich/*.o "$PWD/profiler.so" -ldl -pthread
    run provided 2 ./profiled progress
    expect_right 2 profiled profiled
}

@test "each call that is not served refuses a GPU buffer, with one message for the step" {
    for mpi in openmpi mpich; do
        run provided 1 $mpi/scene refusals
        expect_right 1
    done
    run provided 2 mpich/scene pack
    expect_failure 'MPI_Pack on rank ?: --gcomm-provide=mpi does not serve this call on GPU memory; pass *'
}

@test "under an inner launcher the data is staged, and one line says so" {
    SCENE_ANY_WAY=1 run provided 1 mpiexec.mpich -launcher fork -n 2 mpich/scene collectives
    expect_right 2 "gcomm: MPI's collectives take GPU data through host memory, because another launcher has \
started the ranks; start them with \`srun --gcomm-provide=mpi\`"
}

@test "an MPI with an unknown binary interface is not said to take GPU buffers" {
    cc -shared -fPIC -o foreign.so -xc - <<<'int PMPI_Comm_rank(void) { return 0; } int MPIX_Query_cuda_support(void) { return 1; }'
    cc -o asker -xc - -xnone "$PWD/foreign.so" <<<'int MPIX_Query_cuda_support(void); int main(void) { return MPIX_Query_cuda_support(); }'
    run -0 provided 1 ./asker
}

@test "without MPI it loads nothing, and a serial stand-in for MPI keeps its calls" {
    run provided 1 grep -oE 'lib(gcomm|cuda|sodium|mpi)[^/]*$' /proc/self/maps
    [[ $(sort -u <<<"$output") == libgcomm-mpi.so ]]
    cc -shared -fPIC -o serial.so -xc - <<<'int MPI_Bcast(void *data, int count) { return count; }'
    cc -o serial -xc - -xnone "$PWD/serial.so" <<<'int MPI_Bcast(void *, int); int main(void) { return MPI_Bcast(0, 7); }'
    run -7 provided 1 ./serial
}
