/* Picks each kernel and its shape. Every choice rests only on facts that the ranks concerned share. */
#pragma once

#include "kernels/gpu_kernels.h"
#include "libgcomm/collective/work.h"

struct gpu_sharing {
    int multiprocessors; /* that the process sees */
    int percentage;      /* of the GPU's, to which MPS holds it */
    int processes;       /* whose kernels may run beside its own */
    int siblings;
    int servers;
};

int gpu_select_blocks(struct gpu_sharing sharing);

struct gpu_capacity {
    int ranks;
    int blocks;    /* that each rank may keep waiting on its GPU */
    bool may_spin; /* false where ranks take turns on a GPU */
};

enum gpu_kernel {
    GPU_DIRECT,
    GPU_SLICED,
    GPU_EXCHANGE, /* its shape follows from its transfers */
};

/* As in the kernels' arguments. */
struct gpu_shape {
    enum gpu_kernel kernel;
    bool is_light;
    uint32_t blocks, threads;
    uint32_t capacity;
    size_t bytes, slice_bytes;
    uint32_t part_bytes, direct_part_bytes, steps;
};

/* For a team whose ranks all map one another. */
struct gpu_shape gpu_select_shape(struct gpu_capacity team, const struct work *work);

/* Between two ranks. */
struct gpu_pipe {
    int lanes;
    uint32_t area_bytes;
};

uint32_t gpu_select_pipe_bytes(int ranks);
struct gpu_pipe gpu_select_pipe(int ranks, int blocks);

/* Among how many peers a block's staging is shared. */
int gpu_select_fan(enum call_kind kind, int ranks);

/* Sets how `bytes` is cut into chunks. */
void gpu_select_chunks(struct gpu_pipe pipe, int fan, struct gpu_transfer *transfer);

/* The same for a copy within the rank. */
void gpu_select_copy_chunks(int blocks, int fan, struct gpu_transfer *transfer);

static inline bool gpu_select_is_light(int team_blocks, uint32_t blocks)
{
    return 2 * (int)blocks <= team_blocks;
}
