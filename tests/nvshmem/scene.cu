/* usage: scene NAME...   SCENE_SEED and SCENE_CASES set the random cases. */
#include "tests/nvshmem/scene.cuh"

#include <cstring>

int pe, pe_count;
cudaStream_t stream;
int *failure;
char scene_case[200];

static long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : otherwise;
}

void scene_fail(const char *file, int line, const char *condition)
{
    fprintf(stderr, "PE %d: %s:%d: %s, in %s\n", pe, file, line, condition, scene_case);
    nvshmem_global_exit(EXIT_FAILURE);
    abort();
}

void scene_finish()
{
    cudaError_t error = cudaStreamSynchronize(stream);
    if (error != cudaSuccess)
        scene_fail("a stream", error, cudaGetErrorString(error));
    if (*failure)
        scene_fail("a kernel", *failure, "a check failed");
}

size_t scene_draw(size_t below)
{
    static std::mt19937_64 generator(setting("SCENE_SEED", 1));
    return generator() % below;
}

size_t scene_draw_size(size_t most)
{
    return scene_draw((most >> scene_draw(64 - __builtin_clzll(most))) + 1);
}

int scene_case_count()
{
    return (int)setting("SCENE_CASES", 200);
}

int main(int argc, char **argv)
{
    nvshmem_init();
    CHECK(nvshmemx_init_status() == NVSHMEM_STATUS_IS_BOOTSTRAPPED);
    pe = nvshmem_my_pe();
    pe_count = nvshmem_n_pes();
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA(cudaMallocHost(&failure, sizeof *failure));
    *failure = 0;
    for (int i = 1; i < argc; i++) {
        void (*scene)() = nullptr;
#define FIND_SCENE(name) scene = strcmp(argv[i], #name) == 0 ? scene_##name : scene;
        SCENES(FIND_SCENE)
        snprintf(scene_case, sizeof scene_case, "%s", argv[i]);
        CHECK(scene);
        nvshmem_barrier_all();
        scene();
        scene_finish();
        nvshmem_barrier_all();
        if (pe == 0)
            printf("%s is right\n", argv[i]);
        fflush(stdout);
    }
    nvshmem_finalize();
    return EXIT_SUCCESS;
}
