/* A collective, a send or a receive whose arguments have been checked. */
#pragma once

#include "common/call.h"
#include "common/reduction_table.h"

#include <sys/param.h>

/* In bytes. */
struct span {
    size_t offset, bytes;
};

struct work {
    struct call call;
    enum call_kind kind;
    gcomm_type_t type;
    gcomm_op_t op;
    int root;         /* or the peer */
    const char *send; /* never NULL, nor is recv */
    char *recv;
    size_t bytes;                                 /* of a block; of the largest, where they differ */
    size_t send_bytes, recv_bytes;                /* how far this rank uses each buffer */
    const struct span *send_blocks, *recv_blocks; /* by rank, where they differ */
    double scale;
    size_t gap; /* between the blocks, in a part of a call */
};

/* Stands in for a buffer that is not used. */
#define WORK_NO_BUFFER ((char *)"")

static inline struct work work_without_data(enum call_kind kind)
{
    return (struct work){
        .call = call_make(kind, 0, 0, 0), .kind = kind, .send = WORK_NO_BUFFER, .recv = WORK_NO_BUFFER};
}

/* A barrier counts as a reduction of nothing. */
static inline bool work_combines(const struct work *work)
{
    return call_traits(work->kind)->arguments != ARGUMENTS_DATA;
}

static inline bool work_sends_blocks(const struct work *work)
{
    return call_traits(work->kind)->getters == PARTY_OWNER || call_is_alltoall(work->kind);
}

static inline bool work_receives_blocks(const struct work *work)
{
    return call_traits(work->kind)->givers == PARTY_OWNER || call_is_alltoall(work->kind);
}

static inline bool work_gives(const struct work *work, int rank)
{
    return call_traits(work->kind)->givers != PARTY_ROOT || rank == work->root;
}

static inline bool work_gets(const struct work *work, int rank)
{
    return call_traits(work->kind)->getters != PARTY_ROOT || rank == work->root;
}

static inline size_t work_stride(const struct work *work)
{
    return work->bytes + work->gap;
}

/* Where in `recv` the data from `peer` lands. */
static inline struct span work_span_from(const struct work *work, int peer)
{
    if (work->recv_blocks)
        return work->recv_blocks[peer];
    return (struct span){work_receives_blocks(work) ? peer * work_stride(work) : 0, work->bytes};
}

/* Where in `send` the data for `peer` is. */
static inline struct span work_span_to(const struct work *work, int peer)
{
    if (work->send_blocks)
        return work->send_blocks[peer];
    return work_sends_blocks(work) ? (struct span){peer * work_stride(work), work->bytes}
                                   : (struct span){0, work->send_bytes};
}

/* Past the end, the part is empty. */
static inline struct span span_part(struct span span, size_t offset, size_t most)
{
    offset = MIN(offset, span.bytes);
    return (struct span){span.offset + offset, MIN(most, span.bytes - offset)};
}

/* One of `count` parts, which start on cache lines. */
static inline struct span span_slice(size_t bytes, int index, int count)
{
    size_t most = roundup(howmany(bytes, count), 64);
    return span_part((struct span){0, bytes}, index * most, most);
}

/* That span of each block, where they are all alike. */
static inline struct work work_part(const struct work *work, struct span span)
{
    struct work part = *work;
    part.send += work->send_bytes ? span.offset : 0;
    part.recv += work->recv_bytes ? span.offset : 0;
    part.bytes = span.bytes;
    part.gap = work_stride(work) - span.bytes;
    part.send_bytes -= MIN(work->send_bytes, work->bytes - span.bytes);
    part.recv_bytes -= MIN(work->recv_bytes, work->bytes - span.bytes);
    return part;
}

/* An in-place alltoall overwrites each block that it sends. */
static inline bool work_swaps_in_place(const struct work *work)
{
    return call_is_alltoall(work->kind) && work->send == work->recv;
}

/* The operand of a reduction over `size` ranks: see HAS_OPERAND. */
static inline double work_operand(const struct work *work, int size)
{
    return work->op == GCOMM_AVG ? size : work->scale;
}
