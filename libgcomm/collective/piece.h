/* A part of a reduction, in host memory. */
#pragma once

#include "libgcomm/collective/work.h"

struct piece {
    struct call call;
    enum reduction reduction;
    bool streaming; /* see select_streaming */
    const char *send;
    char *recv;
    size_t bytes;
    const struct work *whole;
};

/* Past the end, the part is empty. */
static inline struct piece piece_part(const struct piece *piece, size_t offset, size_t most)
{
    offset = MIN(offset, piece->bytes);
    return (struct piece){piece->call,          piece->reduction,     piece->streaming,
                          piece->send + offset, piece->recv + offset, MIN(most, piece->bytes - offset),
                          piece->whole};
}

static inline struct piece piece_slice(const struct piece *piece, int index, int count)
{
    struct span slice = span_slice(piece->bytes, index, count);
    return piece_part(piece, slice.offset, slice.bytes);
}
