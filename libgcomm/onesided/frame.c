#include "libgcomm/onesided/frame.h"

#include <stdlib.h>

static const struct frame_gpu *_Atomic gpu_way;

void frame_use_gpu(const struct frame_gpu *way)
{
    gpu_way = way;
}

static bool serve_atomic(const struct frame_request *request, const char *payload,
                         const struct frame_gpu *gpu, char *target, char *reply)
{
    struct frame_operands operands;
    if ((request->bytes != sizeof(uint32_t) && request->bytes != sizeof(uint64_t)) ||
        (uintptr_t)target % request->bytes || request->op >= WORD_OP_COUNT)
        return false;
    memcpy(&operands, payload, sizeof operands);
    struct word_atomic atomic = {operands.operand, operands.expected, request->op, request->bytes};
    bool fetches = request->kind == FRAME_FETCHING_ATOMIC;
    uint64_t before = gpu ? gpu->apply(target, atomic, fetches) : word_apply(target, atomic);
    if (fetches)
        word_to_value(before, reply, request->bytes);
    return true;
}

static bool serve_on_gpu(const struct frame_request *request, const char *payload,
                         const struct frame_gpu *gpu, char *reply, char **staging,
                         struct frame_outcome *outcome)
{
    char *target = gpu ? gpu->resolve(request->offset, request->bytes) : NULL;
    if (!target || request->bytes > FRAME_GPU_BYTES ||
        (frame_is_large(request) && !*staging && !(*staging = malloc(FRAME_GPU_BYTES))))
        return false;
    struct net_message staged = {.data = *staging, .data_left = request->bytes};
    if (request->kind == FRAME_GET) {
        gpu->get(frame_is_large(request) ? *staging : reply, target, request->bytes);
        if (frame_is_large(request))
            outcome->large_get = staged;
    } else if (request->kind != FRAME_PUT) {
        return serve_atomic(request, payload, gpu, target, reply);
    } else if (frame_is_large(request)) {
        outcome->large_put = staged;
        outcome->gpu_target = target;
        outcome->gpu_bytes = request->bytes;
    } else {
        gpu->put(target, payload, request->bytes);
    }
    return true;
}

static bool serve(const struct frame_request *request, const char *payload, char **staging,
                  struct frame_outcome *outcome)
{
    const struct frame_gpu *gpu = gpu_way;
    char *reply = outcome->replies.data + outcome->replies.data_left;
    if (frame_has_reply(request) && !frame_is_large(request) &&
        (outcome->replies.data_left += request->bytes) > FRAME_BYTES)
        return false;
    if (request->region == FRAME_GPU_REGION && request->kind < FRAME_CONFIRM)
        return serve_on_gpu(request, payload, gpu, reply, staging, outcome);
    /* Any reply confirms all that went before. */
    if (gpu && frame_has_reply(request))
        gpu->settle();
    if (request->kind == FRAME_CONFIRM) {
        word_fence(__ATOMIC_SEQ_CST);
        return request->bytes == 1 && !(*reply = 0);
    }
    char *target = space_resolve((struct place){request->region, request->offset}, request->bytes);
    if (!target || request->kind > FRAME_CONFIRM)
        return false;
    /* The link's order is all that a fence needs. */
    word_fence(__ATOMIC_RELEASE);
    if (request->kind == FRAME_ATOMIC || request->kind == FRAME_FETCHING_ATOMIC)
        return serve_atomic(request, payload, NULL, target, reply);
    if (frame_is_large(request))
        *(request->kind == FRAME_PUT ? &outcome->large_put : &outcome->large_get) =
            (struct net_message){.data = target, .data_left = request->bytes};
    else if (request->kind == FRAME_PUT)
        word_copy(target, payload, request->bytes);
    else
        word_copy(reply, target, request->bytes);
    return true;
}

bool frame_serve(const struct frame *frame, struct frame_buffers *buffers, struct frame_outcome *outcome)
{
    *outcome = (struct frame_outcome){.replies.data = buffers->replies};
    for (size_t at = 0; at < frame->bytes;) {
        struct frame_request request;
        if (frame->bytes - at < sizeof request)
            return false;
        memcpy(&request, frame->requests + at, sizeof request);
        const char *payload = frame->requests + at + sizeof request;
        at += frame_request_size(&request);
        if (at > frame->bytes || (frame_is_large(&request) && at < frame->bytes) ||
            !serve(&request, payload, &buffers->staging, outcome))
            return false;
    }
    return true;
}

void frame_finish(const struct frame_buffers *buffers, struct frame_outcome *outcome)
{
    const struct frame_gpu *gpu = gpu_way;
    if (outcome->gpu_target && gpu)
        gpu->put(outcome->gpu_target, buffers->staging, outcome->gpu_bytes);
    outcome->gpu_target = NULL;
}
