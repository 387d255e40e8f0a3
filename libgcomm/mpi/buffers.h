/* What a call does with its buffers at this rank. */
#pragma once

#include "libgcomm/base/memory.h"
#include "libgcomm/mpi/datatype.h"
#include "libgcomm/mpi/routine.h"

#define BUFFERS_MIXED_TEXT "a buffer lies only partly in GPU memory; check its count and its datatype"

struct numbers {
    const void *array; /* NULL if the call has none */
    bool is_wide;
};

struct buffer {
    char *base;
    int block_count;        /* 0 if the rank does not use it */
    uint64_t absent_blocks; /* a bit for each neighbour that is MPI_PROC_NULL */
    bool is_read, is_written;
    int64_t count; /* of each block, unless there are counts */
    struct numbers counts, displacements;
    struct datatype datatype; /* of each block, unless there are types */
    const void *types;
    struct memory_facts memory; /* from buffers_locate */
};

struct buffers {
    const struct routine *routine;
    word *arguments;
    struct buffer sides[SIDE_COUNT];
    handle comm;
    /* Of a collective. */
    int rank, size, root;
    bool is_between_groups, is_in_place;
};

struct block {
    int64_t offset, count;
    struct datatype datatype;
};

/* It reads no argument that the MPI would ignore. What is not valid is left out, for the MPI to refuse. */
void buffers_describe(const struct routine *routine, word *arguments, struct buffers *buffers);

/* Returns the kind that is farthest from the CPU. */
enum memory_kind buffers_locate(struct buffers *buffers);

/* The count is 0 for one without data. */
struct block buffers_block(const struct buffer *buffer, int index);
