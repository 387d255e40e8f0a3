/* What a PE asks of one on another node, and how that is done there.
 *
 * A link carries frames of requests one way. The other way come the bytes that they ask for, in order and
 * with no heads. A frame's last request may be a large put, whose data follows the frame, or a large get. */
#pragma once

#include "libgcomm/onesided/space.h"
#include "libgcomm/onesided/word.h"
#include "libgcomm/transport/net_message.h"

enum {
    FRAME_LEAST_BYTES = 80, /* shorter ones are padded, so that one read takes a small one whole */
    FRAME_BYTES = 16 << 10, /* the most, for the small replies to one as well */
    FRAME_SMALL_BYTES = 4 << 10,
    FRAME_ALIGNMENT = 8,
    FRAME_GPU_REGION = SPACE_MAX_REGIONS,
    FRAME_GPU_BYTES = 128 << 10, /* the most for one request there */
};

enum frame_kind {
    FRAME_PUT,
    FRAME_GET,
    FRAME_ATOMIC,
    FRAME_FETCHING_ATOMIC,
    FRAME_CONFIRM, /* its reply is one byte */
};

struct frame_request {
    uint8_t kind, op;
    uint16_t region;
    uint32_t unused;
    uint64_t offset, bytes;
};

/* Follows an atomic's request, as a small put's data does. */
struct frame_operands {
    uint64_t operand, expected;
};

struct frame {
    uint64_t bytes; /* of the requests */
    char requests[FRAME_BYTES - sizeof(uint64_t)];
};

static inline size_t frame_size(const struct frame *frame)
{
    return MAX(offsetof(struct frame, requests) + frame->bytes, FRAME_LEAST_BYTES);
}

static inline bool frame_is_large(const struct frame_request *request)
{
    return request->bytes > FRAME_SMALL_BYTES;
}

static inline bool frame_has_reply(const struct frame_request *request)
{
    return request->kind != FRAME_PUT && request->kind != FRAME_ATOMIC;
}

/* What comes after the request, within the frame. */
static inline size_t frame_payload_bytes(const struct frame_request *request)
{
    if (request->kind == FRAME_ATOMIC || request->kind == FRAME_FETCHING_ATOMIC)
        return sizeof(struct frame_operands);
    return request->kind == FRAME_PUT && !frame_is_large(request) ? request->bytes : 0;
}

static inline size_t frame_request_size(const struct frame_request *request)
{
    return sizeof *request + roundup(frame_payload_bytes(request), FRAME_ALIGNMENT);
}

/* The way to the GPU's heap, which the CPU cannot touch. Puts and atomics there take effect in order, and
 * by the time of a later get, fetch or `settle`. */
struct frame_gpu {
    char *(*resolve)(uint64_t offset, size_t bytes);
    void (*put)(char *to, const char *from, size_t bytes);
    void (*get)(char *to, const char *from, size_t bytes);
    uint64_t (*apply)(char *at, struct word_atomic atomic, bool fetches);
    void (*settle)(void);
};

/* Takes NULL too. */
void frame_use_gpu(const struct frame_gpu *way);

/* What is left to do for a frame, in this order. */
struct frame_outcome {
    struct net_message replies, large_get, large_put;
    char *gpu_target; /* of that put */
    size_t gpu_bytes;
};

struct frame_buffers {
    char replies[FRAME_BYTES];
    char *staging; /* NULL, or from malloc once a large request has been for the GPU */
};

/* Carries the requests out. Returns false for what no gcomm would send. */
bool frame_serve(const struct frame *frame, struct frame_buffers *buffers, struct frame_outcome *outcome);

/* Once a large put's data has come. */
void frame_finish(const struct frame_buffers *buffers, struct frame_outcome *outcome);
