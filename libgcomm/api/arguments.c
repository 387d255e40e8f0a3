#include "libgcomm/api/arguments.h"

#include "libgcomm/api/request.h"

#include <stdlib.h>

static gcomm_status_t take_counts(struct counts given, const char *name, int size, struct span *blocks,
                                  struct work *work, size_t *extent)
{
    size_t element_bytes = type_size(work->type), next = 0;
    if (!given.counts)
        return FAIL(GCOMM_ERR_ARGUMENT, "`%scounts` is NULL; pass an array with one for each rank", name);
    for (int rank = 0; rank < size; rank++) {
        size_t count = given.counts[rank], offset = given.offsets ? given.offsets[rank] : next;
        if ((count | offset) >> CALL_COUNT_BITS)
            return FAIL(GCOMM_ERR_ARGUMENT, "%s%s[%d], %zd, is negative or past the limit of 2^%d", name,
                        count > offset ? "counts" : "offsets", rank, (ssize_t)MAX(count, offset),
                        CALL_COUNT_BITS);
        next = offset + count;
        blocks[rank] = (struct span){count ? offset * element_bytes : 0, count * element_bytes};
        work->bytes = MAX(work->bytes, blocks[rank].bytes);
        *extent = MAX(*extent, blocks[rank].offset + blocks[rank].bytes);
    }
    return GCOMM_OK;
}

static void describe_allgatherv(const struct layout *layout, const size_t *counts, struct work *work)
{
    uint64_t total = 0, digest = 0;
    for (int rank = 0; rank < layout->size; rank++) {
        total += counts[rank];
        digest = call_mix(digest, counts[rank]);
    }
    work->call = call_with_count(work->call, total & ((1ULL << CALL_COUNT_BITS) - 1));
    work->call.detail = digest;
    work->send_bytes = work->recv_blocks[layout->rank].bytes;
}

gcomm_status_t arguments_take_blocks(struct team *team, const struct arguments *given, struct work *work)
{
    int rank = team->layout.rank, size = team->layout.size;
    bool is_alltoall = work->kind == CALL_ALLTOALLV;
    if (standing_is_in_call(&team->standing))
        return FAIL(GCOMM_ERR_ARGUMENT, REQUEST_BUSY_TEXT);
    if (!team->blocks && !(team->blocks = calloc(2 * (size_t)size, sizeof *team->blocks)))
        return FAIL_SYSTEM("allocate a list of blocks");
    struct span *received = team->blocks, *sent = received + size;
    work->recv_blocks = received;
    TRY(take_counts(given->recv_counts, is_alltoall ? "recv_" : "", size, received, work, &work->recv_bytes));
    if (!is_alltoall) {
        describe_allgatherv(&team->layout, given->recv_counts.counts, work);
        return GCOMM_OK;
    }
    work->send_blocks = sent;
    TRY(take_counts(given->send_counts, "send_", size, sent, work, &work->send_bytes));
    if (sent[rank].bytes != received[rank].bytes)
        return FAIL(GCOMM_ERR_ARGUMENT,
                    "send_counts[%d] is %zu, but recv_counts[%d] is %zu; the caller's own must be equal",
                    rank, given->send_counts.counts[rank], rank, given->recv_counts.counts[rank]);
    if (given->send == given->recv && work->send_bytes && work->recv_bytes &&
        memcmp(sent, received, size * sizeof *sent) != 0)
        return FAIL(GCOMM_ERR_ARGUMENT, "`send` and `recv` are one buffer, but their blocks differ; pass the "
                                        "same counts and offsets for both, or two buffers that are apart");
    return GCOMM_OK;
}

gcomm_status_t arguments_check_scale(const struct work *work)
{
    double scale = work->scale;
    if (!type_is_integer(work->type) ||
        (scale >= -0x1p63 && scale < 0x1p63 && scale == (double)(int64_t)scale))
        return GCOMM_OK;
    return FAIL(GCOMM_ERR_ARGUMENT,
                "the scale, %g, does not suit GCOMM_%s; give gcomm_team_set_scale a whole number", scale,
                type_name(work->type));
}
