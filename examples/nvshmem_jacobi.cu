/* Jacobi iteration for the heat in a plate, whose rows are shared among the PEs. Each step's kernel puts its
 * edge rows into the neighbours' halos. The result is the same, bit for bit, for any number of PEs. */
#include <cstdio>
#include <cstdlib>
#include <nvshmem.h>
#include <nvshmemx.h>

constexpr int WIDTH = 512, HEIGHT = 509, STEPS = 200, THREADS = 256;

/* One block for each row. Row 0 and row `rows + 1` are the halos. */
__global__ void relax(float *next, const float *now, int rows, int rows_above)
{
    int row = (int)blockIdx.x + 1, pe = nvshmem_my_pe();
    float *result = next + (size_t)row * WIDTH;
    for (int x = 1 + (int)threadIdx.x; x < WIDTH - 1; x += THREADS) {
        const float *at = now + (size_t)row * WIDTH + x;
        result[x] = (at[-1] + at[1] + at[-WIDTH] + at[WIDTH]) / 4;
    }
    if (row == 1 && pe > 0)
        nvshmemx_float_put_nbi_block(next + (size_t)(rows_above + 1) * WIDTH, result, WIDTH, pe - 1);
    if (row == rows && pe < nvshmem_n_pes() - 1)
        nvshmemx_float_put_nbi_block(next, result, WIDTH, pe + 1);
}

/* The left edge is hot, more so in some rows. */
__global__ void heat(float *plate, int first_row)
{
    plate[(size_t)blockIdx.x * WIDTH] = (float)((first_row + blockIdx.x) % 17);
}

/* A sum of integers, which no order changes. */
__global__ void digest(uint64_t *sum, const float *plate, int first_row)
{
    for (int x = (int)threadIdx.x; x < WIDTH; x += THREADS)
        atomicAdd((unsigned long long *)sum,
                  __float_as_uint(plate[(blockIdx.x + 1) * WIDTH + x]) * (1ULL + first_row + blockIdx.x));
}

static int first_row_of(int pe)
{
    return HEIGHT * pe / nvshmem_n_pes();
}

int main()
{
    int devices = 0;
    cudaStream_t stream;
    nvshmem_init();
    if (cudaGetDeviceCount(&devices) != cudaSuccess)
        return EXIT_FAILURE;
    cudaSetDevice(nvshmem_team_my_pe(NVSHMEMX_TEAM_NODE) % devices);
    cudaStreamCreate(&stream);

    int pe = nvshmem_my_pe(), first_row = first_row_of(pe), rows = first_row_of(pe + 1) - first_row;
    size_t cells = (size_t)(HEIGHT / nvshmem_n_pes() + 3) * WIDTH;
    auto *plates = (float *)nvshmem_calloc(2 * cells, sizeof(float));
    auto *sums = (uint64_t *)nvshmem_calloc(2, sizeof(uint64_t));
    for (int i = 0; i < 2; i++)
        heat<<<rows, 1, 0, stream>>>(plates + i * cells + WIDTH, first_row);
    for (int step = 0; step < STEPS; step++) {
        relax<<<rows, THREADS, 0, stream>>>(plates + (step + 1) % 2 * cells, plates + step % 2 * cells, rows,
                                            first_row - first_row_of(pe - 1));
        nvshmemx_barrier_all_on_stream(stream);
    }

    uint64_t sum = 0;
    digest<<<rows, THREADS, 0, stream>>>(sums, plates + STEPS % 2 * cells, first_row);
    nvshmemx_uint64_sum_reduce_on_stream(NVSHMEM_TEAM_WORLD, sums + 1, sums, 1, stream);
    cudaMemcpyAsync(&sum, sums + 1, sizeof sum, cudaMemcpyDeviceToHost, stream);
    if (cudaStreamSynchronize(stream) != cudaSuccess)
        return EXIT_FAILURE;
    if (pe == 0)
        printf("after %d steps the digest is %016llx\n", STEPS, (unsigned long long)sum);
    nvshmem_free(sums);
    nvshmem_free(plates);
    nvshmem_finalize();
    return EXIT_SUCCESS;
}
