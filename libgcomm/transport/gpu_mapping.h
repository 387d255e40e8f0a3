/* GPU memory of a node's ranks, side by side in one range of addresses. Each part lives until its last
 * mapping has gone, whatever becomes of the rank that made it. */
#pragma once

#include "libgcomm/base/cuda.h"

struct gpu_mapping {
    CUcontext context;
    int device;
    char *base;
    size_t part_bytes;
    const struct gpu_mapping *outer; /* in whose parts its own lie, or NULL */
    int part_count;
    CUmemGenericAllocationHandle own;
    bool is_mapped[]; /* for each part */
};

/* On the current context's device. It allocates and maps part `own`. */
gcomm_status_t gpu_mapping_create(size_t bytes, int part_count, int own, struct gpu_mapping **created);

/* Only the addresses. */
gcomm_status_t gpu_mapping_reserve(size_t bytes, int part_count, struct gpu_mapping **created);

/* The same as gpu_mapping_create, `offset` bytes into each part of a reserved one. */
gcomm_status_t gpu_mapping_create_within(const struct gpu_mapping *outer, size_t offset, size_t bytes,
                                         int own, struct gpu_mapping **created);

/* Gives a descriptor for the own part, which the caller gives to descriptor_close. */
gcomm_status_t gpu_mapping_export(const struct gpu_mapping *mapping, int *fd);

gcomm_status_t gpu_mapping_import(struct gpu_mapping *mapping, int part, int fd);

/* It goes on past errors, and takes NULL. */
void gpu_mapping_release(struct gpu_mapping *mapping);
