#!/usr/bin/env bats
# The vector code of each instruction set.
load common

@test "every instruction set that this CPU has gives the reference's bits" {
    run "$GCOMM_BUILD/tests/runtime/cpu_cases"
    expected=('portable is right')
    ! grep -qw avx2 /proc/cpuinfo || expected+=('avx2 is right')
    ! grep -qw avx512vl /proc/cpuinfo || expected+=('avx512 is right')
    expect_lines "${expected[@]}"
}

@test "on Arm the portable code uses vectors, and gives the same bits" {
    command -v aarch64-linux-gnu-gcc >/dev/null && command -v qemu-aarch64 >/dev/null ||
        skip "there is no Arm compiler or emulator"
    cd "$BATS_TEST_TMPDIR"
    aarch64-linux-gnu-gcc -O2 -Wall -Wextra -Werror -static -I"$SOURCE" -I"$SOURCE/libgcomm/include" -o cases \
        "$SOURCE"/kernels/{cpu_reduce,cpu_reduce_loops}.c "$SOURCE"/common/reduction_table.c \
        "$BATS_TEST_DIRNAME"/{cpu_cases,reference}.c -lm
    aarch64-linux-gnu-objdump --disassemble=reduce_F32_SUM cases | grep -E 'fadd\s+v[0-9]+\.4s'
    run qemu-aarch64 ./cases
    expect_lines 'portable is right'
}
