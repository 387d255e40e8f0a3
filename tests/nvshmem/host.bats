#!/usr/bin/env bats
# What can be tested of NVSHMEM without a GPU.
load ../runtime/common

setup_file() {
    sandbox_start
    cd "$SANDBOX_HOME" || return
    pkg-config --exists gcomm-nvshmem || return 0
    read -ra building <<<"$(pkg-config --cflags --libs gcomm-nvshmem gcomm-shmem)"
    cc -std=c11 -Wall -Wextra -Werror -isystem "$(toolkit)/include" -o host "$BATS_TEST_DIRNAME/host.c" "${building[@]}"
}

toolkit() {
    dirname "$(dirname "$(PATH=$PATH:/usr/local/cuda/bin command -v nvcc)")"
}

teardown_file() {
    sandbox_stop
}

setup() {
    cd "$SANDBOX_HOME" || return
}

needs_cuda() {
    [[ -x host ]] || skip "there is no CUDA in this build"
}

@test "requests reach a GPU's heap, on the node and beyond it" {
    both_ways expect_lines '4 PEs are right' -- 4 "$GCOMM_BUILD/tests/nvshmem/requests"
}

@test "a C program knows its PE and its teams before it has a GPU, and may use OpenSHMEM too" {
    needs_cuda
    needs_nodes 2
    run in_sandbox srun -N2 -n3 --overcommit --gcomm ./host
    expect_lines 'PE 0 of 3 is 0 of 2 on its node, and 0 among the nodes, after 2' \
        'PE 1 of 3 is 1 of 2 on its node, and 0 among the nodes, after 0' \
        'PE 2 of 3 is 0 of 1 on its node, and 1 among the nodes, after 1'
}

@test "a call before init, attributes that differ from the step, and no GPU are each named" {
    needs_cuda
    run ranks 1 ./host early
    expect_failure 'nvshmem_barrier_all on PE 0: the library is not initialized; *'
    run ranks 1 ./host misplaced
    expect_failure 'nvshmemx_init_attr on PE 0: * makes this rank 1 of 1, but PEs are the 1 ranks of the step, *'
    run ranks 2 env CUDA_VISIBLE_DEVICES= ./host allocates
    expect_failure '*nvshmem_malloc*@(CUDA|cuInit)*'
}

@test "CMake builds the ring with gcomm::nvshmem, with relocatable device code as NVIDIA's needs" {
    needs_cuda
    cd "$BATS_TEST_TMPDIR"
    cat >CMakeLists.txt <<'CMAKE'
cmake_minimum_required(VERSION 3.18)
project(example CUDA)
find_package(gcomm 0.1 REQUIRED)
add_executable(ring ${gcomm_DIR}/../../../share/doc/gcomm/examples/nvshmem_ring.cu)
set_target_properties(ring PROPERTIES CUDA_SEPARABLE_COMPILATION ON)
target_link_libraries(ring gcomm::nvshmem)
CMAKE
    cmake -B build -DCMAKE_PREFIX_PATH="$GCOMM_PREFIX" -DCMAKE_CUDA_COMPILER="$(toolkit)/bin/nvcc" \
        -DCMAKE_CUDA_ARCHITECTURES=80-real
    cmake --build build
    ldd build/ring | grep -F "libgcomm-nvshmem.so.0 => $GCOMM_PREFIX/"
}
