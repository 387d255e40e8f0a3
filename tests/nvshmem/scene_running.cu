/* The heap, graphs, launches, and the ways in which a job ends. */
#include "tests/nvshmem/scene.cuh"

#include <csignal>
#include <unistd.h>

static int next_pe()
{
    return (pe + 1) % pe_count;
}

void scene_heap()
{
    std::vector<char *> blocks;
    for (size_t bytes = 1; bytes <= 1 << 30; bytes *= 8) {
        size_t alignment = std::min(bytes, (size_t)2 << 20);
        blocks.push_back((char *)nvshmem_align(alignment, bytes));
        CHECK(blocks.back() && (uintptr_t)blocks.back() % alignment == 0);
        nvshmem_char_p(blocks.back() + bytes - 1, (char)(pe + 1), next_pe());
        nvshmem_barrier_all();
        CHECK(download(blocks.back() + bytes - 1, 1)[0] == (pe + pe_count - 1) % pe_count + 1);
    }
    for (char *block : blocks)
        nvshmem_free(block);
    char *zeros = (char *)nvshmem_calloc(5000, 1);
    CHECK(zeros == blocks[0] && download(zeros, 5000) == std::vector<char>(5000));
    nvshmem_free(zeros);
    CHECK(!nvshmem_malloc(0));
}

void scene_graph()
{
    auto *words = (uint64_t *)nvshmem_calloc(3, sizeof(uint64_t));
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    nvshmemx_uint64_put_signal_on_stream(words + 2, words + 1, 1, words, 1, NVSHMEM_SIGNAL_ADD, next_pe(),
                                         stream);
    nvshmemx_barrier_all_on_stream(stream);
    nvshmemx_uint64_sum_reduce_on_stream(NVSHMEM_TEAM_WORLD, words + 1, words, 1, stream);
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphInstantiate(&replay, graph));
    for (int i = 0; i < 10; i++)
        CUDA(cudaGraphLaunch(replay, stream));
    CHECK((download(words, 3) == std::vector<uint64_t>{10, 10UL * pe_count, 9UL * pe_count}));
    CUDA(cudaGraphExecDestroy(replay));
    CUDA(cudaGraphDestroy(graph));
    nvshmem_free(words);
}

/* No block leaves before the PE's last neighbour has sent it data. */
static __global__ void pass_round(int *data, uint64_t *signal, int *failure)
{
    int next = (nvshmem_my_pe() + 1) % nvshmem_n_pes();
    if (blockIdx.x == gridDim.x - 1) {
        data[threadIdx.x] = next;
        nvshmemx_int_put_signal_block(data + blockDim.x, data, blockDim.x, signal, 1, NVSHMEM_SIGNAL_ADD,
                                      next);
    }
    if (threadIdx.x == 0)
        nvshmem_signal_wait_until(signal, NVSHMEM_CMP_EQ, 1);
    __syncthreads();
    KERNEL_CHECK(failure, data[blockDim.x + threadIdx.x] == nvshmem_my_pe());
}

static void fill_gpu(bool leaves_no_room)
{
    int blocks = 0, threads = 256, multiprocessors = 0;
    auto *data = (int *)nvshmem_calloc(2UL * threads, sizeof(int));
    auto *signal = (uint64_t *)nvshmem_calloc(1, sizeof(uint64_t));
    void *arguments[] = {&data, &signal, &failure};
    CHECK(!nvshmemx_collective_launch_query_gridsize((void *)pass_round, threads, arguments, 0, &blocks) &&
          blocks);
    if (leaves_no_room) {
        CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, pass_round, threads, 0));
        CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
        blocks *= multiprocessors;
    }
    CHECK(!nvshmemx_collective_launch((void *)pass_round, blocks, threads, arguments, 0, stream));
    scene_finish();
    nvshmem_free(signal);
    nvshmem_free(data);
}

void scene_launch()
{
    fill_gpu(false);
}

/* For PEs that each have the whole GPU in turn. */
void scene_crowded()
{
    fill_gpu(true);
}

void scene_again()
{
    nvshmemx_uniqueid_t id = NVSHMEMX_UNIQUEID_INITIALIZER;
    nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
    nvshmem_finalize();
    CHECK(nvshmemx_init_status() == NVSHMEM_STATUS_NOT_INITIALIZED);
    CHECK(!nvshmemx_get_uniqueid(&id) && !nvshmemx_set_attr_uniqueid_args(pe, pe_count, &id, &attributes));
    CHECK(!nvshmemx_init_attr(NVSHMEMX_INIT_WITH_UNIQUEID, &attributes));
    CHECK(nvshmemx_init_status() == NVSHMEM_STATUS_IS_INITIALIZED);
    scene_elements();
}

/* SCENE_CUBIN is the ring example's. */
void scene_module()
{
#if CUDART_VERSION >= 12080
    cudaLibrary_t library;
    cudaKernel_t kernel;
    int *received = (int *)nvshmem_malloc(sizeof *received);
    void *arguments[] = {&received};
    CUDA(cudaLibraryLoadFromFile(&library, getenv("SCENE_CUBIN"), nullptr, nullptr, 0, nullptr, nullptr, 0));
    CUDA(cudaLibraryGetKernel(&kernel, library, "_Z7pass_onPi"));
    CHECK(!nvshmemx_culibrary_init(library));
    CUDA(cudaLaunchKernel((void *)kernel, 1, 1, arguments, 0, stream));
    nvshmemx_barrier_all_on_stream(stream);
    CHECK(download(received, 1)[0] == (pe + pe_count - 1) % pe_count);
    CHECK(!nvshmemx_culibrary_finalize(library));
    nvshmem_free(received);
#else
    scene_fail(__FILE__, __LINE__, "it needs CUDA 12.8");
#endif
}

/* PE 1 exits without finalizing, while PE 0 still needs its GPU. */
void scene_leaves()
{
    int *value = (int *)nvshmem_calloc(1, sizeof *value);
    if (pe == 0 && usleep(300 * 1000) == 0)
        printf("%d is left\n", nvshmem_int_g(value, 1));
    exit(EXIT_SUCCESS);
}

enum mistake {
    BAD_PE,
    BAD_ADDRESS,
    DISAGREEMENT,
    EXIT,
    NONE
};

/* PE 1 makes it, while the others wait. */
static __global__ void err(mistake what, int *symmetric, int *plain)
{
    if (nvshmem_my_pe() == 1 && what == BAD_PE)
        nvshmem_int_p(symmetric, 0, nvshmem_n_pes());
    if (nvshmem_my_pe() == 1 && what == BAD_ADDRESS)
        nvshmem_int_p(plain, 0, 0);
    if (nvshmem_my_pe() == 1 && what == DISAGREEMENT)
        nvshmem_int_broadcast(NVSHMEM_TEAM_WORLD, symmetric, symmetric, 1, 0);
    if (nvshmem_my_pe() == 1 && what == EXIT)
        nvshmem_global_exit(7);
    nvshmem_barrier_all();
}

static void make(mistake what)
{
    err<<<1, 1, 0, stream>>>(what, (int *)nvshmem_malloc(sizeof(int)), failure);
}

void scene_bad_pe()
{
    make(BAD_PE);
}

void scene_bad_address()
{
    make(BAD_ADDRESS);
}

void scene_bad_address_on_host()
{
    if (pe == 1)
        nvshmem_int_p(failure, 0, 0);
}

void scene_disagrees()
{
    make(DISAGREEMENT);
}

void scene_exits()
{
    make(EXIT);
}

void scene_dies()
{
    if (pe == 1 && usleep(300 * 1000) == 0)
        raise(SIGKILL);
    err<<<1, 1, 0, stream>>>(NONE, nullptr, nullptr);
}

void scene_is_late()
{
    if (pe == 1)
        sleep(30);
    err<<<1, 1, 0, stream>>>(NONE, nullptr, nullptr);
}
