/* What a node's ranks and its gcommd show one another, in shared memory. A rank writes what it is doing, at
 * the cost of a few stores; gcommd looks now and then, and trusts none of it. */
#pragma once

#include "common/call.h"

#include <stdatomic.h>
#include <stddef.h>

enum {
    BOARD_LINE_BYTES = 128,
    BOARD_RING_CALLS = 2048, /* more than CUDA queues before it blocks the host */
    BOARD_MAX_TEAMS = 256,   /* that a process holds at once */
    BOARD_TEAM_NAME_SIZE = 40,
    BOARD_MAX_FAULTS = 1024, /* a step that has more is ended */
    BOARD_FAULT_TEXT_SIZE = 488,
};

/* A team's id is the same at all its members, and at no others. A shrunk team keeps it, and its slot. */
#define BOARD_WORLD_ID 0ULL
#define BOARD_NODE_ID(node) (1ULL + (node)) /* an index into the step table */
#define BOARD_SPLIT_ID(digest) ((digest) | 1ULL << 63)
#define BOARD_IS_SPLIT(id) ((id) >> 63)

/* Marks the numbers of sends and receives, which each rank counts by itself. */
#define BOARD_MESSAGE (1ULL << 63)

struct board_call {
    _Atomic uint64_t word;
    _Atomic uint32_t detail;
};

static inline struct call board_read_call(const struct board_call *shown)
{
    return (struct call){shown->word, .detail = shown->detail};
}

static inline void board_write_call(struct board_call *shown, struct call call)
{
    atomic_store_explicit(&shown->word, call.word, memory_order_relaxed);
    atomic_store_explicit(&shown->detail, call.detail, memory_order_relaxed);
}

enum board_side {
    BOARD_HOST,
    BOARD_STREAM,
    BOARD_SIDE_COUNT,
};

struct board_wait {
    /* The call that this side is in, or 0. A stream shows it only while it waits for other ranks, and up to
     * 100 ms late; a graph shows the number that the call had when it was captured. */
    _Atomic uint64_t number;
    struct board_call call; /* unless it is a collective on the host, which is in the ring */
    /* Of the last wait that lasted: a rank of the step, since when nothing has moved, and the last look. */
    _Atomic int32_t peer;
    _Atomic int64_t since_ns, looked_ns;
};

/* Collectives are numbered from 1 in each epoch, on streams or not. A shrink is call 1 of the epoch that it
 * opens. */
struct board_team {
    _Alignas(BOARD_LINE_BYTES) _Atomic uint64_t begun; /* the last one's number; stored after the call */
    struct board_wait sides[BOARD_SIDE_COUNT];
    _Atomic uint64_t id;
    _Atomic uint32_t is_taken;
    _Atomic uint32_t epoch;        /* how many faults have struck it: see board_fault */
    _Atomic uint32_t faults_clear; /* how many of the log's it has read, and found that they do not */
    _Atomic uint32_t returns_errors;
    _Atomic uint32_t has_failed;
    char name[BOARD_TEAM_NAME_SIZE];
    struct board_call ring[BOARD_RING_CALLS]; /* call n is at n % BOARD_RING_CALLS */
};

/* gcommd clears it before each grant. Only the pages that are used cost memory. */
struct board_seat {
    _Atomic uint32_t team_count; /* no later slot has been taken */
    struct board_team teams[BOARD_MAX_TEAMS];
};

/* A fault ends the step, unless the rank that died or reported it had asked for status codes. Then the hub
 * adds it to a log that every node gets in the same order, so that all ranks agree on who is left. A fault
 * strikes a team, and begins its next epoch, if it names a member that is still in it, or the team in its
 * present epoch. */
struct board_fault {
    uint32_t generation;
    int32_t lost_rank; /* or -1, and then the next two name a team */
    uint64_t team_id;
    uint32_t epoch;
    uint32_t status; /* a gcomm_status_t */
    char text[BOARD_FAULT_TEXT_SIZE];
};

/* All but the seats is written by gcommd alone. */
struct board {
    _Atomic uint32_t fault_count; /* stored after the fault itself */
    struct board_fault faults[BOARD_MAX_FAULTS];
    struct board_seat seats[]; /* one for each rank of the node, in rank order */
};

#define BOARD_TASK_ENDED UINT32_MAX

/* After the seats, for each rank of the step: the last generation that is gone, or BOARD_TASK_ENDED. News
 * from other nodes comes only once some wait has lasted. */
static inline _Atomic uint32_t *board_departures(struct board *board, uint32_t seat_count)
{
    return (_Atomic uint32_t *)&board->seats[seat_count];
}

static inline size_t board_size(uint32_t seat_count, uint32_t rank_count)
{
    return sizeof(struct board) + seat_count * sizeof(struct board_seat) + rank_count * sizeof(uint32_t);
}
