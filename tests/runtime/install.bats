#!/usr/bin/env bats
# Building against an installed gcomm that has been moved, as a user does.
load common

setup_file() {
    move_installation
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export PKG_CONFIG_PATH=$MOVED/lib/pkgconfig
    cp "$(pkg-config --variable=examplesdir gcomm)"/* .
    unset LD_LIBRARY_PATH
}

@test "pkg-config builds the example, as C and as C++, and it runs with no library path" {
    read -ra flags <<<"$(pkg-config --cflags --libs gcomm)"
    for language in c c++; do
        cc -Wall -Wextra -pedantic -Werror -x $language allreduce.c -x none "${flags[@]}"
        ldd a.out | grep -F "$MOVED/lib"
        run ranks 2 ./a.out
        expect_sums 2
    done
}

@test "the command finds the library beside it" {
    ldd "$MOVED/bin/gcomm" | grep -F "libgcomm.so.0 => $MOVED/"
}

@test "nvcc takes the same flags" {
    command -v nvcc >/dev/null || skip "there is no nvcc"
    read -ra flags <<<"$(pkg-config --cflags --libs gcomm)"
    nvcc allreduce_gpu.c "${flags[@]}"
    ldd a.out | grep -F "$MOVED/lib"
}

@test "CMake finds it, and builds the examples" {
    cmake -B build -DCMAKE_PREFIX_PATH="$MOVED" && cmake --build build --target allreduce shmem_ring
    run ranks 2 build/allreduce
    expect_sums 2
}

@test "the library exports what the header declares, with versions, and otherwise only to its own faces" {
    diff <(grep -oP '^\w[\w ]* \*?\Kgcomm_\w+(?=\()' "$MOVED/include/gcomm.h" | sort) \
        <(nm -D --defined-only "$MOVED/lib/libgcomm.so" | awk '$2 != "A" && $3 !~ /^gcommi_.*@@GCOMM_INTERNAL/ { print $3 }' |
            sed 's/@@GCOMM_.*/ versioned/' |
            sed -n 's/ versioned$//p; t; s/^/unversioned /p' | sort)
}

@test "a program needs no CUDA, PMIx, Slurm or hwloc to load it" {
    run ldd "$MOVED/lib/libgcomm.so"
    ((status == 0))
    [[ ! $output =~ cuda|pmix|slurm|munge|hwloc ]]
}
