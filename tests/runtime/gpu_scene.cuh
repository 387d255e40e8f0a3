/* What the files of gpu_scene share. */
#pragma once

#include <cuda_runtime.h>
#include <err.h>
#include <gcomm.h>
#include <initializer_list>
#include <stdlib.h>

#define CHECK(call) check(#call, call)
#define SCENE(name) (Scene{#name, name})

constexpr size_t most = 700001;
extern int rank, size;
extern gcomm_team_t world;

struct Scene {
    const char *name;
    void (*play)();
};

/* Each ends with one that has no name. */
extern const Scene scenes_of_calls[], scenes_of_errors[];

/* Up to `most` elements, with a stream of their own. */
struct Vector {
    unsigned *data, *seed;
    cudaStream_t stream;

    Vector();
    void set_seed(unsigned value);
    void fill(size_t count);
    void sum(size_t count, gcomm_team_t team = world);
    void expect(size_t count, unsigned value, int sums);
};

void check(const char *call, cudaError_t error);

/* It waits for the GPU, and for all ranks. */
size_t free_on_gpu();
