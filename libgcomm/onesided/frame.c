#include "libgcomm/onesided/frame.h"

static bool serve_atomic(const struct frame_request *request, const char *payload, char *target, char *reply)
{
    struct frame_operands operands;
    if ((request->bytes != sizeof(uint32_t) && request->bytes != sizeof(uint64_t)) ||
        (uintptr_t)target % request->bytes || request->op >= WORD_OP_COUNT)
        return false;
    memcpy(&operands, payload, sizeof operands);
    uint64_t before = word_apply(
        target, (struct word_atomic){operands.operand, operands.expected, request->op, request->bytes});
    if (request->kind == FRAME_FETCHING_ATOMIC)
        word_to_value(before, reply, request->bytes);
    return true;
}

static bool serve(const struct frame_request *request, const char *payload, struct frame_outcome *outcome)
{
    char *reply = outcome->replies.data + outcome->replies.data_left;
    if (frame_has_reply(request) && !frame_is_large(request) &&
        (outcome->replies.data_left += request->bytes) > FRAME_BYTES)
        return false;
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
        return serve_atomic(request, payload, target, reply);
    if (frame_is_large(request))
        *(request->kind == FRAME_PUT ? &outcome->large_put : &outcome->large_get) =
            (struct net_message){.data = target, .data_left = request->bytes};
    else if (request->kind == FRAME_PUT)
        word_copy(target, payload, request->bytes);
    else
        word_copy(reply, target, request->bytes);
    return true;
}

bool frame_serve(const struct frame *frame, char *replies, struct frame_outcome *outcome)
{
    *outcome = (struct frame_outcome){.replies.data = replies};
    for (size_t at = 0; at < frame->bytes;) {
        struct frame_request request;
        if (frame->bytes - at < sizeof request)
            return false;
        memcpy(&request, frame->requests + at, sizeof request);
        const char *payload = frame->requests + at + sizeof request;
        at += frame_request_size(&request);
        if (at > frame->bytes || (frame_is_large(&request) && at < frame->bytes) ||
            !serve(&request, payload, outcome))
            return false;
    }
    return true;
}
