/* The scenes of gpu.bats, which are programs for NVSHMEM. */
#pragma once

#include <nvshmem.h>
#include <nvshmemx.h>
#include <random>
#include <vector>

#define CHECK(condition) ((condition) ? (void)0 : scene_fail(__FILE__, __LINE__, #condition))
#define CUDA(call) CHECK((call) == cudaSuccess)

/* Kernels leave the line of their first failure, which scene_finish reports. */
#define KERNEL_CHECK(failure, condition) ((condition) ? (void)0 : (void)atomicCAS(failure, 0, __LINE__))

enum form {
    THREAD,
    WARP,
    BLOCK,
    HOST,
    STREAM,
    FORM_COUNT
};

/* Makes a call from the form's threads, where nvshmem_NAME is the plain one. */
#define IN_FORM(form, name, ...)                                  \
    ((form) == THREAD ? (void)nvshmem_##name(__VA_ARGS__)         \
     : (form) == WARP ? (void)nvshmemx_##name##_warp(__VA_ARGS__) \
                      : (void)nvshmemx_##name##_block(__VA_ARGS__))
#define FROM_HOST(form, name, ...)                      \
    ((form) == HOST ? (void)nvshmem_##name(__VA_ARGS__) \
                    : (void)nvshmemx_##name##_on_stream(__VA_ARGS__, stream))

extern int pe, pe_count;
extern cudaStream_t stream;
extern int *failure;
extern char scene_case[200];

[[noreturn]] void scene_fail(const char *file, int line, const char *condition);

/* Waits for the stream. */
void scene_finish();

/* The same at every PE. */
size_t scene_draw(size_t below);

/* Up to `most`, with as many small ones as large ones. */
size_t scene_draw_size(size_t most);

int scene_case_count();

inline dim3 threads_of(form form)
{
    return form == THREAD ? dim3(1) : form == WARP ? dim3(32) : dim3(8, 5, 3);
}

template <typename T> std::vector<T> download(const T *from, size_t count)
{
    std::vector<T> values(count);
    CUDA(cudaMemcpyAsync(values.data(), from, count * sizeof(T), cudaMemcpyDefault, stream));
    scene_finish();
    return values;
}

template <typename T> void upload(T *to, const std::vector<T> &values)
{
    CUDA(cudaMemcpyAsync(to, values.data(), values.size() * sizeof(T), cudaMemcpyDefault, stream));
    scene_finish();
}

// clang-format off
#define SCENES(X)                                                                                            \
    X(transfers) X(elements) X(flood) X(atomics) X(watches) X(moves) X(reductions) X(teams) X(heap)          \
    X(graph) X(launch) X(crowded) X(again) X(module)                                                         \
    X(bad_pe) X(bad_address) X(bad_address_on_host) X(disagrees) X(exits) X(dies) X(is_late)  \
    X(leaves)
// clang-format on

#define DECLARE_SCENE(name) void scene_##name();
SCENES(DECLARE_SCENE)
