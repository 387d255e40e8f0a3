/* A call in 16 bytes, which travel with its data so that calls which disagree are caught. */
#pragma once

#include <gcomm.h>
#include <stdbool.h>
#include <stdint.h>

/* Most collectives see their data as one vector, with a slice for each rank: its owner. They differ in who
 * gives each slice, and who gets it. */
enum party {
    PARTY_ALL,
    PARTY_ROOT,
    PARTY_OWNER,
};

enum call_arguments {
    ARGUMENTS_NONE,
    ARGUMENTS_SIZE, /* the count is in bytes */
    ARGUMENTS_DATA,
    ARGUMENTS_REDUCTION,
};

/* X(KIND, name, arguments, givers, getters) */
#define CALL_KINDS(X)                                                     \
    X(NONE, "something unknown", NONE, ALL, ALL)                          \
    X(BARRIER, "barrier", NONE, ALL, ALL)                                 \
    X(ALLREDUCE, "allreduce", REDUCTION, ALL, ALL)                        \
    X(REDUCE, "reduce", REDUCTION, ALL, ROOT)                             \
    X(REDUCE_SCATTER, "reduce_scatter", REDUCTION, ALL, OWNER)            \
    X(BROADCAST, "broadcast", DATA, ROOT, ALL)                            \
    X(SCATTER, "scatter", DATA, ROOT, OWNER)                              \
    X(GATHER, "gather", DATA, OWNER, ROOT)                                \
    X(ALLGATHER, "allgather", DATA, OWNER, ALL)                           \
    X(ALLGATHERV, "allgatherv", DATA, OWNER, ALL)                         \
    X(ALLTOALL, "alltoall", DATA, ALL, ALL)                               \
    X(ALLTOALLV, "alltoallv", DATA, ALL, ALL)                             \
    X(SEND, "send", DATA, ALL, ALL)                                       \
    X(RECV, "recv", DATA, ALL, ALL)                                       \
    X(GPU_SETUP, "its first call on a GPU", NONE, ALL, ALL)               \
    X(SPLIT, "team_split", NONE, ALL, ALL)                                \
    X(SPLIT_STRIDED, "team_split_strided", NONE, ALL, ALL)                \
    X(DUP, "team_dup", NONE, ALL, ALL)                                    \
    X(EXPAND, "team_expand", NONE, ALL, ALL)                              \
    X(SHRINK, "team_shrink", NONE, ALL, ALL)                              \
    X(FREE_TEAM, "team_free", NONE, ALL, ALL)                             \
    X(ALLOC, "alloc", SIZE, ALL, ALL)                                     \
    X(FREE, "free", NONE, ALL, ALL)                                       \
    X(SHMEM_INIT, "shmem_init", NONE, ALL, ALL)                           \
    X(SHMEM_FINALIZE, "shmem_finalize", NONE, ALL, ALL)                   \
    X(SHMEM_EXIT, "shmem_global_exit", NONE, ALL, ALL)                    \
    X(WAIT, "shmem_wait_until", NONE, ALL, ALL)                           \
    X(LOCK, "shmem_set_lock", NONE, ALL, ALL)                             \
    X(KERNEL_WAIT, "a kernel's nvshmem_wait_until", NONE, ALL, ALL)       \
    X(KERNEL_MEETING, "a kernel's barrier or collective", NONE, ALL, ALL) \
    X(GPU_ROOM, "a wait for its GPU to serve other PEs", NONE, ALL, ALL)  \
    X(REMOTE, "a put, get or atomic", NONE, ALL, ALL)

#define CALL_KIND_ENUMERATOR(kind, ...) CALL_##kind,
enum call_kind {
    CALL_KINDS(CALL_KIND_ENUMERATOR) CALL_KIND_COUNT
};

/* From the lowest bits up. Bit-fields would be stored piece by piece, and the first load would stall. */
enum {
    CALL_COUNT_BITS = 48,
    CALL_KIND_BITS = 6,
    CALL_TYPE_BITS = 5,
    CALL_OP_BITS = 4,
};
#define CALL_ON_STREAM (1ULL << 63)

struct call {
    uint64_t word;
    uint32_t detail; /* the root, the peer of a send or a receive, or a digest of other arguments */
    uint32_t turn;   /* where it travels: counts the collectives that went the same way before it */
};

#ifndef __CUDACC__

struct call_traits {
    const char *name;
    enum call_arguments arguments;
    enum party givers, getters;
};

/* In the header, so that it folds into each API function. */
static inline const struct call_traits *call_traits(enum call_kind kind)
{
#define CALL_KIND_ROW(kind, name, arguments, givers, getters) \
    {name, ARGUMENTS_##arguments, PARTY_##givers, PARTY_##getters},
    static const struct call_traits table[] = {CALL_KINDS(CALL_KIND_ROW)};
    return &table[kind];
}

static inline bool call_has_root(enum call_kind kind)
{
    return call_traits(kind)->givers == PARTY_ROOT || call_traits(kind)->getters == PARTY_ROOT;
}

static inline bool call_is_message(enum call_kind kind)
{
    return kind == CALL_SEND || kind == CALL_RECV;
}

/* Whether any rank may end it. */
static inline bool call_awaits_anyone(enum call_kind kind)
{
    return kind == CALL_WAIT || kind == CALL_LOCK || kind == CALL_SHMEM_EXIT || kind == CALL_KERNEL_WAIT ||
           kind == CALL_GPU_ROOM;
}

static inline bool call_is_alltoall(enum call_kind kind)
{
    return kind == CALL_ALLTOALL || kind == CALL_ALLTOALLV;
}

static inline struct call call_make(enum call_kind kind, uint64_t count, gcomm_type_t type, gcomm_op_t op)
{
    return (struct call){.word = (((uint64_t)op << CALL_TYPE_BITS | type) << CALL_KIND_BITS | kind)
                                     << CALL_COUNT_BITS |
                                 count};
}

static inline struct call call_with_count(struct call call, uint64_t count)
{
    call.word = call.word >> CALL_COUNT_BITS << CALL_COUNT_BITS | count;
    return call;
}

static inline struct call call_with_kind(struct call call, enum call_kind kind)
{
    call.word &= ~(((1ULL << CALL_KIND_BITS) - 1) << CALL_COUNT_BITS);
    call.word |= (uint64_t)kind << CALL_COUNT_BITS;
    return call;
}

static inline bool call_equals(struct call a, struct call b)
{
    return a.word == b.word && a.detail == b.detail && a.turn == b.turn;
}

static inline bool call_is_on_stream(struct call call)
{
    return call.word & CALL_ON_STREAM;
}

/* Folds one more number into a digest. */
static inline uint64_t call_mix(uint64_t digest, uint64_t number)
{
    digest = (digest + number + 1) * 0x9e3779b97f4a7c15;
    return digest ^ digest >> 32;
}

struct call_fields {
    size_t count;
    enum call_kind kind;
    gcomm_type_t type;
    gcomm_op_t op;
};

/* Like those below, it takes any bits. */
struct call_fields call_fields(struct call call);

/* A message travels as a send to nobody. This gives one end's call. */
struct call call_at_end(struct call message, enum call_kind kind, uint32_t peer);

struct call_text {
    char text[112];
};

/* Such as "allreduce_on_stream". */
struct call_text call_name(struct call call);

/* The name with the arguments. */
struct call_text call_describe(struct call call);

struct call_mismatch_text {
    char text[400];
};

/* For a message, `rank` is the receiver. */
struct call_mismatch_text call_describe_mismatch(int rank, struct call call, int peer,
                                                 struct call peers_call);

#endif
