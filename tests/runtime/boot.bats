#!/usr/bin/env bats
# How libgcomm finds the other ranks under each launcher, or says that it cannot.
load common

setup_file() {
    sandbox_start
    cd "$SANDBOX_HOME" || return
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs gcomm)"
    for mpi in openmpi mpich; do
        ! command -v mpicc.$mpi >/dev/null || mpicc.$mpi -o with_$mpi "$BATS_TEST_DIRNAME/with_mpi.c" "${flags[@]}"
    done
}

teardown_file() {
    sandbox_stop
}

setup() {
    cd "$SANDBOX_HOME" || return
}

needs_mpi() {
    [[ -x with_$1 ]] || skip "mpicc.$1 is not installed"
}

expect_both() {
    expect_lines 'ranks 0 and 0: sums 3 and 3' 'ranks 1 and 1: sums 3 and 3' 'ranks 2 and 2: sums 3 and 3'
}

@test "alone, a program is a world of one" {
    run "$EXAMPLE"
    expect_sums 1
}

@test "gcomm run needs no Slurm" {
    run ranks 4 "$EXAMPLE"
    expect_sums 4
}

@test "one task, or a batch script, is a world of one without the flag" {
    run in_sandbox srun -n1 "$EXAMPLE"
    expect_sums 1
    in_sandbox sbatch --wait -n2 -o batch.out --wrap "$EXAMPLE"
    run cat batch.out
    expect_sums 1
}

@test "one of several tasks without the flag fails and names it" {
    run in_sandbox srun -n2 "$EXAMPLE"
    ((status != 0))
    [[ $output == *'gcomm: this is one of 2 tasks started by srun without --gcomm'* && $output != *'of 1:'* ]]
}

@test "so does a worker of torchrun, also inside a step" {
    run ranks 1 env TORCHELASTIC_RUN_ID=none RANK=1 WORLD_SIZE=4 "$EXAMPLE"
    expect_failure 'this is one of 4 tasks started by torchrun*gcomm run -n 4*'
}

@test "so does a rank of MPICH's mpiexec" {
    needs_mpi mpich
    run timeout 60 mpiexec.mpich -n 2 "$EXAMPLE"
    ((status != 0))
    [[ $output == *"gcomm: this is one of 2 tasks started by MPICH's mpiexec"* && $output != *'of 1:'* ]]
}

@test "a program that has outlived its step says so" {
    run env GCOMM_SERVER=gcomm-test-ended GCOMM_RANK=0 "$EXAMPLE"
    expect_failure 'cannot reach gcommd*its step has ended*'
}

@test "under srun --mpi=pmix it needs no flag" {
    run in_sandbox srun -N"$SANDBOX_NODES" -n5 --mpi=pmix "$SWEEP" 5 30 host
    expect_lines '5 ranks are right'
}

@test "there too, a rank that leaves is named" {
    run in_sandbox srun -N1 -n2 --mpi=pmix "$SCENE" leaves later
    expect_failure '*rank 1 on n1 ended while*'
}

@test "under mpirun it needs no launcher of gcomm's" {
    needs_mpi openmpi
    run in_sandbox mpirun.openmpi --oversubscribe -n 3 "$EXAMPLE"
    expect_sums 3
}

@test "an mpirun inside a step outranks the step" {
    needs_mpi openmpi
    run in_sandbox gcomm run -n 1 mpirun.openmpi --oversubscribe -n 3 "$EXAMPLE"
    expect_sums 3
    run in_sandbox salloc -Q -N"$SANDBOX_NODES" -n3 --gcomm mpirun.openmpi --bind-to none "$EXAMPLE"
    expect_sums 3
}

@test "the innermost launcher counts, whichever it is" {
    needs_mpi openmpi && needs_mpi mpich
    local twice=('rank 0 of 2: 1' 'rank 1 of 2: 1' 'rank 0 of 2: 1' 'rank 1 of 2: 1')
    run in_sandbox mpirun.openmpi --oversubscribe -n 2 gcomm run -n 2 "$EXAMPLE"
    expect_lines "${twice[@]}"
    run in_sandbox mpiexec.mpich -launcher fork -n 2 gcomm run -n 2 "$EXAMPLE"
    expect_lines "${twice[@]}"
    # mpiexec dies of SIGPIPE if its program ends before it has passed on the end of its input.
    # shellcheck disable=SC2016 # that shell expands it
    run in_sandbox gcomm run -n 2 mpiexec.mpich -launcher fork -hosts localhost -n 1 sh -c 'cat; exec "$0"' "$EXAMPLE"
    expect_lines 'rank 0 of 1: 0' 'rank 0 of 1: 0'
}

@test "under another launcher, ranks keep to GCOMM_PORTS" {
    needs_nodes 2
    needs_mpi openmpi
    run in_sandbox env GCOMM_PORTS=61000-61000 srun -N2 -n2 --mpi=pmix "$EXAMPLE"
    expect_sums 2
    run in_sandbox env GCOMM_PORTS=61000-61000 mpirun.openmpi --oversubscribe -n 2 "$EXAMPLE"
    ((status != 0))
    [[ $output == *"gcomm: cannot open this rank's endpoint: "* ]]
}

@test "one program uses Open MPI and libgcomm, under each launcher" {
    needs_mpi openmpi
    for order in before after; do
        for launcher in "srun -N$SANDBOX_NODES --gcomm" "srun -N$SANDBOX_NODES --mpi=pmix" 'mpirun.openmpi --oversubscribe'; do
            read -ra words <<<"$launcher"
            run in_sandbox "${words[@]}" -n 3 ./with_openmpi $order
            expect_both
        done
    done
}

@test "one program uses MPICH and libgcomm" {
    needs_mpi mpich
    run in_sandbox srun -N"$SANDBOX_NODES" -n3 --gcomm ./with_mpich before
    expect_both
}
