#!/usr/bin/env bats
# Building OpenSHMEM programs against an installed gcomm that has been moved, as a user does.
load common

STRICT=(-Wall -Wextra -pedantic -Werror)

setup_file() {
    move_installation
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$MOVED/share/doc/gcomm/examples/shmem_ring.c" .
    PATH=$MOVED/lib/gcomm/shmem/bin:$PATH
    unset LD_LIBRARY_PATH PKG_CONFIG_PATH SLURM_JOB_ID
}

# expect_ring PROGRAM [LINE...]: it runs on the moved library, and also prints those lines.
expect_ring() {
    ldd "$1" | grep -F "libgcomm-shmem.so.0 => $MOVED/"
    run timeout --kill-after=5 120 oshrun -np 4 "$1"
    expect_lines 'PE 0 of 4 got 3' 'PE 1 of 4 got 0' 'PE 2 of 4 got 1' 'PE 3 of 4 got 2' "${@:2}"
}

@test "oshcc builds the example, position-independent or not, and oshrun runs it" {
    oshcc "${STRICT[@]}" -fPIE -pie shmem_ring.c
    expect_ring ./a.out
    oshcc "${STRICT[@]}" -std=c99 -fno-PIE -c shmem_ring.c
    oshcc -no-pie shmem_ring.o
    expect_ring ./a.out
}

@test "oshc++ builds it with overloads" {
    sed 's/shmem_int_p/shmem_p/' shmem_ring.c >ring.cpp
    oshc++ "${STRICT[@]}" ring.cpp
    expect_ring ./a.out
}

@test "the library finds libgcomm beside it" {
    ldd "$MOVED/lib/libgcomm-shmem.so" | grep -F "libgcomm.so.0 => $MOVED/"
}

@test "pkg-config builds it" {
    read -ra flags <<<"$(PKG_CONFIG_PATH=$MOVED/lib/pkgconfig pkg-config --cflags --libs gcomm-shmem)"
    cc shmem_ring.c "${flags[@]}"
    expect_ring ./a.out
}

@test "CMake finds gcomm::shmem" {
    cmake_build shmem_ring.c gcomm::shmem
    expect_ring build/app
}

@test "each way of building keeps the link to a prefix, which an upgrade moves" {
    ln -s "$MOVED" current
    read -ra flags <<<"$(PKG_CONFIG_PATH=$PWD/current/lib/pkgconfig pkg-config --cflags --libs gcomm-shmem)"
    cc shmem_ring.c "${flags[@]}" -o by_pkg_config
    "$PWD/current/lib/gcomm/shmem/bin/oshcc" shmem_ring.c -o by_oshcc
    MOVED=$PWD/current cmake_build shmem_ring.c gcomm::shmem
    for program in by_pkg_config by_oshcc build/app; do
        MOVED=$PWD/current expect_ring "./$program"
    done
}

@test "a pshmem wrapper sees the program's calls, and none of the library's own" {
    cat >wrapper.c <<'C'
#include <pshmem.h>
#include <stdio.h>

static int puts_seen, barriers, quiets;

void shmem_int_p(int *dest, int value, int pe) { puts_seen++, pshmem_int_p(dest, value, pe); }
void shmem_barrier_all(void) { barriers++, pshmem_barrier_all(); }
void shmem_quiet(void) { quiets++, pshmem_quiet(); }

void shmem_finalize(void)
{
    int pe = pshmem_my_pe();
    pshmem_finalize();
    if (pe == 0)
        printf("%d put, %d barrier, %d quiets\n", puts_seen, barriers, quiets);
}
C
    oshcc "${STRICT[@]}" shmem_ring.c wrapper.c
    expect_ring ./a.out '1 put, 1 barrier, 0 quiets'
}

@test "the library exports what pshmem.h declares, under both names, and nothing else" {
    diff <(oshcc -E -x c - <<<'#include <pshmem.h>' |
        grep -oP '\bp?(shmem\w+|sh(malloc|realloc|free)|start_pes|_my_pe|_num_pes)(?= ?\()' | sort -u) \
        <(nm -D --defined-only "$MOVED/lib/libgcomm-shmem.so" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort)
}
