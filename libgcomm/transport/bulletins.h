/* Host memory in which the ranks of a team on one node show one another where their streams stand. */
#pragma once

#include "kernels/gpu_kernels.h"
#include "libgcomm/base/cuda.h"
#include "libgcomm/transport/segment.h"

enum {
    BULLETIN_GATE_COUNT = 2,
};

/* A stream waits on the two together, as 64 bits, but closes only the first. */
struct gate {
    uint32_t is_open;
    _Atomic uint32_t is_jammed_open;
};

struct bulletin {
    /* The last collective in which the rank's stream was seen to wait: */
    _Atomic uint64_t sequence;
    struct board_call call;
    struct gate gates[BULLETIN_GATE_COUNT][GPU_MAX_RANKS]; /* for barriers made of stream operations */
};

struct bulletins {
    int rank, size;
    struct segment segment;
    struct bulletin *_Atomic all;
    /* If the gates are used: */
    char *registered;
    struct bulletin *on_device;
};

/* Every rank calls it, in the team's context. */
gcomm_status_t bulletins_share(struct bulletins *bulletins, const struct channel *channel, const int *members,
                               int size, bool uses_gates);

/* Queues a barrier that keeps no kernel waiting, and sets `is_held` meanwhile. Successive barriers must
 * alternate between gates 0 and 1: a gate is closed again behind each rank, so that a graph can replay it. */
gcomm_status_t bulletins_queue_barrier(const struct bulletins *bulletins, int gate, uint32_t *is_held,
                                       CUstream stream);

/* Lets this rank's streams through every barrier from now on. */
void bulletins_jam_gates(struct bulletins *bulletins);

void bulletins_release(struct bulletins *bulletins);
