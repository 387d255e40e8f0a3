# shellcheck shell=bash
load ../helpers

export SOURCE=$BATS_TEST_DIRNAME/../..
export EXAMPLE=$GCOMM_BUILD/examples/allreduce
export SCENE=$GCOMM_BUILD/tests/runtime/scene
export SWEEP=$GCOMM_BUILD/tests/runtime/sweep
export GPU_SCENE=$GCOMM_BUILD/tests/runtime/gpu_scene
export PKG_CONFIG_PATH=$GCOMM_PREFIX/lib/pkgconfig
# shellcheck disable=SC2034 # for the files that load this one
GPU_SCENES=(graph chain two_streams never_blocks runs_ahead)

has_gpu() {
    [[ -x $GPU_SCENE ]] && nvidia-smi -L 2>/dev/null | grep -q '^GPU'
}

# shellcheck disable=SC2154 # bats sets it
ignore_turns() {
    output=$(sed '/take turns/d' <<<"$output")
}

# ranks N [OPTION...] COMMAND...
ranks() {
    timeout --kill-after=5 120 gcomm run -n "$@"
}

# expect_sums N: the example's output on N ranks.
expect_sums() {
    local rank expected=()
    for ((rank = 0; rank < $1; rank++)); do expected+=("rank $rank of $1: $(($1 * ($1 - 1) / 2))"); done
    expect_lines "${expected[@]}"
}

# expect_failure PATTERN: the last `run` failed by itself, with one message.
# shellcheck disable=SC2154 # bats sets it
expect_failure() {
    expect_message "$1"
    ((status != 0 && status != 124))
}

# both_ways CHECK... -- RANKS COMMAND...: runs the command on one node, then over the sandbox's, and checks each.
both_ways() {
    local check=()
    while [[ $1 != -- ]]; do check+=("$1") && shift; done
    shift
    run ranks "$@"
    "${check[@]}"
    run in_sandbox srun -Q -N"$SANDBOX_NODES" --overcommit --gcomm -n "$@"
    "${check[@]}"
}

# In setup_file: $MOVED is a copy of the installed tree.
move_installation() {
    export MOVED=$BATS_FILE_TMPDIR/moved
    cp -a "$GCOMM_PREFIX" "$MOVED"
}

# cmake_build SOURCE TARGET: makes build/app of a C file, with that target of the moved tree's.
cmake_build() {
    cat >CMakeLists.txt <<CMAKE
cmake_minimum_required(VERSION 3.16)
project(example C)
find_package(gcomm 0.1 REQUIRED)
add_executable(app $1)
target_link_libraries(app $2)
CMAKE
    cmake -B build -DCMAKE_PREFIX_PATH="$MOVED" && cmake --build build
}
