/* A stock MPI program. Most of its scenes make the same calls on host memory and on a GPU, and compare. */
#pragma once

#include "gpu.h"

#include <mpi.h>
#include <stdbool.h>

#define CHECK(condition) ((condition) ? (void)0 : scene_fail(#condition, __FILE__, __LINE__))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

enum {
    MOST_RANKS = 8,
    ROOM = 4, /* a buffer has so many times `count` ints for each rank */
};

struct trial {
    int *send, *recv;
    int count;
    MPI_Comm comm;
    int rank, size, next, previous;
};

struct deed {
    const char *name;
    void (*run)(const struct trial *t);
    bool is_direct; /* it goes through libgcomm if it is large, and all buffers are on GPUs */
};

// clang-format off
#define DIRECT(name) {#name, name, true}
#define STAGED(name) {#name, name, false}
// clang-format on

_Noreturn void scene_fail(const char *condition, const char *file, int line);

/* With every buffer on the GPU, and with mixtures. Nothing else in either buffer may change. */
void scene_compare(const struct deed *deeds, int deed_count, int count, MPI_Comm comm);

/* Of this rank's calls that libgcomm has served so far; the real driver does not count them. */
extern int scene_direct_calls;

void scene_collectives(void);
void scene_groups(void);
void scene_messages(void);
void scene_datatypes(void);
void scene_interface(void);
void scene_refusals(void);
void scene_votes(void);
void scene_progress(void);
void scene_threads(void);
void scene_pack(void);
void scene_large_counts(void);
void scene_many_requests(void);
void scene_managed_bottom(void);
void scene_uneven_votes(void);
void scene_quick_and_slow_votes(void);
void scene_changed_gpu(void);
