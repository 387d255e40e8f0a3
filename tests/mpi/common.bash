# shellcheck shell=bash
bats_require_minimum_version 1.5.0
load ../runtime/common

export PROGRAMS=$BATS_TEST_DIRNAME/programs
export PROVIDED=$GCOMM_PREFIX/lib/gcomm/mpi/libgcomm-mpi.so

# build_scene MPICC FOLDER: the program is FOLDER/scene, and the same as a library FOLDER/scene.so.
build_scene() {
    mkdir -p "$2"
    (cd "$2" && "$1" -c -w -fPIC -D_GNU_SOURCE -I"$SOURCE" "$PROGRAMS"/{gpu,scene*}.c &&
        "$1" -o scene ./*.o -ldl -pthread && "$1" -shared -o scene.so ./*.o)
}

# provided RANKS [OPTION...] COMMAND...
provided() {
    ranks "$1" --gcomm-provide=mpi "${@:2}"
}

# expect_right RANKS [LINE...]
expect_right() {
    local rank lines=("${@:2}")
    for ((rank = 0; rank < $1; rank++)); do lines+=("rank $rank is right"); done
    expect_lines "${lines[@]}"
}
