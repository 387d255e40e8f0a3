/* Shared memory among a node's ranks, used in rounds: each rank writes, posts, waits for all, and reads.
 *
 * A rank's note is read by all the others. A box is for one pair of ranks, and the two boxes of a pair change
 * hands after each use: a rank then writes into lines that it has just read, so each line crosses between
 * the cores once, instead of once to be written and once more to be read. */
#pragma once

#include "kernels/cpu_reduce.h"
#include "libgcomm/transport/segment.h"

#include <stdatomic.h>

enum {
    SHM_LINE_BYTES = 64,
    SHM_INLINE_BYTES = 40,
    SHM_CLAIM_BYTES = 2048,
};

struct shm_note {
    _Atomic uint32_t round;
    struct call call;
    char inline_data[SHM_INLINE_BYTES]; /* arrives with the flag, in one cache line */
    char data[];
};

struct shm {
    const struct channel *channel;
    const int *members; /* as ranks of the team */
    int rank;
    int size;
    size_t note_bytes;
    size_t box_bytes;

    struct segment segment;
    _Atomic uint32_t *sleep_word; /* odd while someone sleeps on it */
    char *notes;
    char *boxes;
    size_t note_stride;
    size_t box_stride;
    uint32_t round; /* the last that this rank posted */
    bool swapped;
};

/* Every member calls it, with the first six fields set. */
gcomm_status_t shm_connect(struct shm *shm);

/* A rank is at most one round ahead of the others, so it needs two notes. Two ranks swap theirs like boxes.
 */
static inline struct shm_note *shm_note(const struct shm *shm, int rank, uint32_t round)
{
    size_t index = shm->size == 2 ? (rank + round) % 2 : rank * 2 + round % 2;
    return (struct shm_note *)(shm->notes + index * shm->note_stride);
}

static inline char *shm_note_data(const struct shm *shm, int rank, uint32_t round, size_t bytes)
{
    struct shm_note *note = shm_note(shm, rank, round);
    return bytes <= SHM_INLINE_BYTES ? note->inline_data : note->data;
}

/* Asks for the lines that this rank will likely write next, while it has other things to wait for. */
static inline void shm_claim_next_note(const struct shm *shm, size_t bytes)
{
    const char *data = shm_note(shm, shm->rank, shm->round + 1)->data;
    for (size_t i = 0; bytes > SHM_INLINE_BYTES && i < bytes && i < SHM_CLAIM_BYTES; i += SHM_LINE_BYTES)
        cpu_prefetch_for_writing(data + i);
}

/* The rank that many after the caller, in a ring. */
static inline int shm_after(const struct shm *shm, int turn)
{
    return shm->rank + turn - (shm->rank + turn >= shm->size ? shm->size : 0);
}

/* The box for `peer` that this rank holds. */
static inline char *shm_box(const struct shm *shm, int peer)
{
    size_t index = shm->swapped ? peer * shm->size + shm->rank : shm->rank * shm->size + peer;
    return shm->boxes + index * shm->box_stride;
}

/* Posts this rank's next note, and waits for everyone's. */
gcomm_status_t shm_round(struct shm *shm, struct call call);

/* A round after which each rank holds the boxes that its peers held. */
static inline gcomm_status_t shm_swap_boxes(struct shm *shm, struct call call)
{
    shm->swapped = !shm->swapped;
    return shm_round(shm, call);
}
