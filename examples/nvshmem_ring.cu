/* A kernel on each PE writes its number to the next. It builds against gcomm and against NVIDIA's NVSHMEM. */
#include <cstdio>
#include <nvshmem.h>
#include <nvshmemx.h>

__global__ void pass_on(int *received)
{
    nvshmem_int_p(received, nvshmem_my_pe(), (nvshmem_my_pe() + 1) % nvshmem_n_pes());
}

int main()
{
    int devices = 0, value = -1;
    cudaStream_t stream;
    nvshmem_init();
    if (cudaGetDeviceCount(&devices) != cudaSuccess)
        return 1;
    cudaSetDevice(nvshmem_team_my_pe(NVSHMEMX_TEAM_NODE) % devices);
    cudaStreamCreate(&stream);
    int *received = static_cast<int *>(nvshmem_malloc(sizeof *received));
    pass_on<<<1, 1, 0, stream>>>(received);
    nvshmemx_barrier_all_on_stream(stream);
    cudaMemcpyAsync(&value, received, sizeof value, cudaMemcpyDeviceToHost, stream);
    if (cudaStreamSynchronize(stream) != cudaSuccess)
        return 1;
    printf("PE %d of %d received %d\n", nvshmem_my_pe(), nvshmem_n_pes(), value);
    nvshmem_free(received);
    nvshmem_finalize();
    return 0;
}
