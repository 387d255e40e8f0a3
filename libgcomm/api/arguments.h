/* Checks the arguments of a collective or a message. It is inline, so that each API function keeps only the
 * checks of its own kind. Every failure is GCOMM_ERR_ARGUMENT. */
#pragma once

#include "libgcomm/collective/team.h"

#define ARGUMENTS_INLINE static inline __attribute__((always_inline))

struct counts {
    const size_t *counts, *offsets;
};

struct arguments {
    enum call_kind kind;
    const void *send;
    void *recv;
    size_t count;
    gcomm_type_t type;
    gcomm_op_t op;
    int root; /* or the peer */
    struct counts send_counts, recv_counts;
};

/* For an allgatherv or an alltoallv. The blocks are the team's, until its next such call. */
gcomm_status_t arguments_take_blocks(struct team *team, const struct arguments *given, struct work *work);

gcomm_status_t arguments_check_scale(const struct work *work);

ARGUMENTS_INLINE gcomm_status_t arguments_check_scalars(const struct team *team,
                                                        const struct arguments *given)
{
    int size = team->layout.size;
    if ((unsigned)given->type >= TYPE_COUNT)
        return FAIL(GCOMM_ERR_ARGUMENT, "%d is not a type; pass one of gcomm_type_t, such as GCOMM_F32",
                    given->type);
    if ((unsigned)given->op >= OPERATION_COUNT)
        return FAIL(GCOMM_ERR_ARGUMENT, "%d is not an operation; pass one of gcomm_op_t, such as GCOMM_SUM",
                    given->op);
    if (given->op >= GCOMM_AND && given->op <= GCOMM_XOR && !type_is_integer(given->type))
        return FAIL(GCOMM_ERR_ARGUMENT, "GCOMM_%s is for integers, not GCOMM_%s", operation_name(given->op),
                    type_name(given->type));
    ssize_t most_bytes;
    if (given->count >> CALL_COUNT_BITS ||
        __builtin_mul_overflow(given->count * sizeof(double), size, &most_bytes))
        return FAIL(GCOMM_ERR_ARGUMENT, "the count, %zd, is negative or past the limit of 2^%d",
                    (ssize_t)given->count, CALL_COUNT_BITS);
    if ((unsigned)given->root >= (unsigned)size)
        return FAIL(GCOMM_ERR_ARGUMENT, "the %s, %d, is not a rank of the team; pass 0 to %d",
                    call_is_message(given->kind) ? "peer" : "root", given->root, size - 1);
    return GCOMM_OK;
}

ARGUMENTS_INLINE gcomm_status_t arguments_take_buffers(int rank, const struct arguments *given,
                                                       struct work *work)
{
    work->send = work->send_bytes ? given->send : WORK_NO_BUFFER;
    work->recv = work->recv_bytes ? given->recv : WORK_NO_BUFFER;
    if (!work->send || !work->recv)
        return FAIL(GCOMM_ERR_ARGUMENT, "`%s` is NULL; %s", work->send ? "recv" : "send",
                    work_combines(work) && !work_sends_blocks(work)
                        ? "to reduce in place, pass the same buffer twice"
                        : "only a buffer that this rank does not use may be");
    uintptr_t send = (uintptr_t)work->send, recv = (uintptr_t)work->recv;
    if (!work->send_bytes || !work->recv_bytes ||
        (send - recv >= work->recv_bytes && recv - send >= work->send_bytes))
        return GCOMM_OK;
    if (call_is_alltoall(work->kind)
            ? send == recv
            : send + work_span_to(work, rank).offset == recv + work_span_from(work, rank).offset)
        return GCOMM_OK;
    return FAIL(GCOMM_ERR_ARGUMENT, "`send` and `recv` overlap; pass %s, or two that are apart",
                work_sends_blocks(work) == work_receives_blocks(work) ? "the same buffer twice"
                : work_sends_blocks(work) ? "the caller's block of `send` as `recv`"
                                          : "the caller's block of `recv` as `send`");
}

ARGUMENTS_INLINE gcomm_status_t arguments_check(struct team *team, const struct arguments *given,
                                                struct work *work)
{
    int rank = team->layout.rank, size = team->layout.size;
    enum call_kind kind = given->kind;
    TRY(arguments_check_scalars(team, given));
    work->call = call_make(kind, given->count, given->type, given->op);
    work->call.detail = given->root;
    work->kind = kind;
    work->type = given->type;
    work->op = given->op;
    work->root = given->root;
    work->bytes = given->count * type_size(given->type);
    work->send_blocks = work->recv_blocks = NULL;
    work->scale = team->scale;
    work->gap = 0;
    work->send_bytes =
        kind == CALL_RECV || !work_gives(work, rank) ? 0 : work->bytes * (work_sends_blocks(work) ? size : 1);
    work->recv_bytes = kind == CALL_SEND || !work_gets(work, rank)
                           ? 0
                           : work->bytes * (work_receives_blocks(work) ? size : 1);
    if (kind == CALL_ALLGATHERV || kind == CALL_ALLTOALLV)
        TRY(arguments_take_blocks(team, given, work));
    if (given->op == GCOMM_SCALED_SUM)
        TRY(arguments_check_scale(work));
    return arguments_take_buffers(rank, given, work);
}
