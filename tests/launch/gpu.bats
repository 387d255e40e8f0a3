#!/usr/bin/env bats
# What needs a real GPU: --gcomm-mps, and NVIDIA's own NVSHMEM. NVSHMEM_HOME names it, or else its pip wheel does.
# shellcheck disable=SC2016 # the tasks' shells expand them
load common

has_gpu() {
    nvidia-smi -L 2>/dev/null | grep -q '^GPU'
}

find_nvshmem() {
    echo "${NVSHMEM_HOME:-$(python3 -c 'import nvidia.nvshmem as n; print(list(n.__path__)[0])' 2>/dev/null)}"
}

# The libraries are copied, since the sandbox's user may not be able to read the wheel's folder.
build_ring() {
    local home
    home=$(find_nvshmem)
    [[ -f $home/include/nvshmem.h ]] && command -v nvcc >/dev/null || return 0
    mkdir lib
    cp "$home"/lib/*.so* lib
    chmod -R a+rX lib
    nvcc -rdc=true -arch=native -I"$home/include" -o ring "$BATS_TEST_DIRNAME/../../examples/nvshmem_ring.cu" \
        -L"$home/lib" -lnvshmem_device -Xlinker -l:libnvshmem_host.so.3 \
        -Xlinker --disable-new-dtags -Xlinker -rpath -Xlinker "$PWD/lib"
}

setup_file() {
    has_gpu || return 0
    sandbox_start --nodes 1
    cd "$SANDBOX_HOME" || return
    nvcc -arch=native -o context "$STOCK/cuda_context.cu"
    build_ring
}

setup() {
    has_gpu || skip "there is no GPU"
    cd "$SANDBOX_HOME" || return
    export SANDBOX_TIMEOUT=120
}

expect_ring() {
    output=$(grep ^PE <<<"$output")
    expect_lines 'PE 0 of 4 received 3' 'PE 1 of 4 received 0' 'PE 2 of 4 received 1' 'PE 3 of 4 received 2'
}

@test "each rank can use the GPU that it was given" {
    run in_sandbox srun -n2 --gpus=1 --gcomm ./context
    expect_ranks 2 'ran without MPS'
}

@test "gcomm doctor finds the GPU in order" {
    run in_sandbox srun --gpus=1 gcomm doctor
    [[ $output == *'ok      GPUs      1, with a driver'* ]]
    ((status == 0))
}

@test "--gcomm-mps gives the ranks a private server, and ends it" {
    run in_sandbox srun -n2 --gpus=1 --gcomm-mps bash -c '
        ./context || exit
        ((RANK)) || echo "$CUDA_MPS_PIPE_DIRECTORY" $(cat "$CUDA_MPS_PIPE_DIRECTORY"/*.pid) $(nvidia-cuda-mps-control <<<get_server_list) >mps'
    expect_ranks 2 'ran under MPS'
    read -r folder pids <mps
    [[ $folder == /tmp/gcomm-* && ! -e $folder && $pids ]]
    for pid in $pids; do eventually has_ended "$pid"; done
}

@test "--gcomm-mps works under gcomm run, and the GPU is free afterwards" {
    run in_sandbox gcomm run -n 2 --gcomm-mps ./context
    expect_ranks 2 'ran under MPS'
    run in_sandbox ./context
    expect_lines 'ran without MPS'
}

@test "NVIDIA's NVSHMEM runs a ring of four, with no variable set" {
    [[ -x ring ]] || skip "NVSHMEM or nvcc is not installed"
    run in_sandbox srun --mpi=none -n4 --gpus=1 --gcomm-mps ./ring
    expect_ring
}

@test "it does so without MPS too" {
    [[ -x ring ]] || skip "NVSHMEM or nvcc is not installed"
    run in_sandbox srun --mpi=none -n4 --gpus=1 --gcomm ./ring
    expect_ring
}
