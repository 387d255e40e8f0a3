/* gpu_scene NAME...: as every rank, situations on CUDA streams, through the public header alone. */
#include "tests/runtime/gpu_scene.cuh"

#include <string.h>
#include <vector>

int rank, size;
gcomm_team_t world = GCOMM_WORLD;

void check(const char *call, cudaError_t error)
{
    if (error != cudaSuccess)
        errx(EXIT_FAILURE, "%s: %s", call, cudaGetErrorString(error));
}

/* Lets the next kernel start at once and writes late, as a kernel may. */
static __global__ void fill_late(unsigned *data, size_t count, const unsigned *seed, int rank)
{
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    __nanosleep(20000);
    for (size_t i = threadIdx.x; i < count; i += blockDim.x)
        data[i] = *seed + i + rank;
}

Vector::Vector()
{
    CHECK(cudaMalloc(&data, most * sizeof *data));
    CHECK(cudaMalloc(&seed, sizeof *seed));
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
}

void Vector::set_seed(unsigned value)
{
    CHECK(cudaMemcpyAsync(seed, &value, sizeof value, cudaMemcpyHostToDevice, stream));
}

void Vector::fill(size_t count)
{
    fill_late<<<1, 256, 0, stream>>>(data, count, seed, rank);
    CHECK(cudaGetLastError());
}

void Vector::sum(size_t count, gcomm_team_t team)
{
    gcomm_allreduce_on_stream(data, data, count, GCOMM_U32, GCOMM_SUM, team, stream);
}

void Vector::expect(size_t count, unsigned value, int sums)
{
    std::vector<unsigned> found(count);
    CHECK(cudaMemcpyAsync(found.data(), data, count * sizeof *data, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    unsigned scale = 1;
    for (int i = 1; i < sums; i++)
        scale *= size;
    for (size_t i = 0; i < count; i++)
        if (found[i] != scale * unsigned((value + i) * size + size * (size - 1) / 2))
            errx(EXIT_FAILURE, "rank %d: element %zu of %zu is wrong after %d sums", rank, i, count, sums);
}

size_t free_on_gpu()
{
    size_t free_bytes, total;
    CHECK(cudaDeviceSynchronize());
    gcomm_barrier(world);
    CHECK(cudaMemGetInfo(&free_bytes, &total));
    gcomm_barrier(world);
    return free_bytes;
}

int main(int argc, char **argv)
{
    rank = gcomm_rank(GCOMM_WORLD);
    size = gcomm_size(GCOMM_WORLD);
    int played = 0;
    for (int i = 1; i < argc; i++)
        for (const Scene *scene : {scenes_of_calls, scenes_of_errors})
            for (; scene->name; scene++)
                if (strcmp(argv[i], scene->name) == 0)
                    scene->play(), played++;
    if (played == 0 || played != argc - 1)
        errx(EXIT_FAILURE, "no such scene");
}
