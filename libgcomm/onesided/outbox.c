#include "libgcomm/onesided/outbox.h"

static struct outbox_reply *reply_at(struct outbox *outbox, uint64_t number)
{
    return &outbox->replies[number % OUTBOX_MOST_REPLIES];
}

static void seal(struct outbox *outbox)
{
    outbox->outgoing =
        (struct net_message){.data = (char *)&outbox->frame, .data_left = frame_size(&outbox->frame)};
    outbox->sealed = outbox->asked;
    outbox->is_sending = true;
}

bool outbox_add(struct outbox *outbox, const struct frame_request *request, const void *payload, void *reply)
{
    struct frame *frame = &outbox->frame;
    bool has_reply = frame_has_reply(request);
    size_t reply_bytes = outbox->reply_bytes + (has_reply && !frame_is_large(request) ? request->bytes : 0);
    if (outbox->is_sending || frame->bytes + frame_request_size(request) > sizeof frame->requests ||
        reply_bytes > FRAME_BYTES || (has_reply && outbox->asked - outbox->answered == OUTBOX_MOST_REPLIES))
        return false;
    memcpy(frame->requests + frame->bytes, request, sizeof *request);
    if (frame_payload_bytes(request))
        word_copy(frame->requests + frame->bytes + sizeof *request, payload, frame_payload_bytes(request));
    frame->bytes += frame_request_size(request);
    outbox->reply_bytes = reply_bytes;
    /* Any reply confirms all that went before. */
    outbox->has_unconfirmed = !has_reply;
    if (has_reply)
        *reply_at(outbox, outbox->asked++) = (struct outbox_reply){reply, request->bytes};
    else if (frame_is_large(request))
        outbox->large_put = (struct net_message){.data = (char *)payload, .data_left = request->bytes};
    if (frame_is_large(request))
        seal(outbox);
    return true;
}

static gcomm_status_t send_some(struct outbox *outbox, struct link_end end, bool *has_moved)
{
    if (!outbox->is_sending)
        seal(outbox);
    if (!net_is_done(&outbox->outgoing))
        TRY(link_end_send_some(end, &outbox->outgoing, has_moved));
    if (net_is_done(&outbox->outgoing) && !net_is_done(&outbox->large_put))
        TRY(link_end_send_some(end, &outbox->large_put, has_moved));
    if (net_is_done(&outbox->outgoing) && net_is_done(&outbox->large_put)) {
        outbox->is_sending = false;
        outbox->frame.bytes = outbox->reply_bytes = 0;
        outbox->frames_sent++;
    }
    return GCOMM_OK;
}

static bool is_large(const struct outbox_reply *reply)
{
    return reply->bytes > FRAME_SMALL_BYTES;
}

/* A large reply goes straight to its place. Small ones are read together. */
static void begin_receiving(struct outbox *outbox)
{
    const struct outbox_reply *reply = reply_at(outbox, outbox->receiving++);
    struct net_message *incoming = &outbox->incoming;
    *incoming = (struct net_message){.data = is_large(reply) ? reply->to : outbox->arrivals,
                                     .data_left = reply->bytes};
    if (is_large(reply))
        return;
    for (; outbox->receiving != outbox->sealed; outbox->receiving++) {
        reply = reply_at(outbox, outbox->receiving);
        if (is_large(reply) || incoming->data_left + reply->bytes > sizeof outbox->arrivals)
            return;
        incoming->data_left += reply->bytes;
    }
}

static gcomm_status_t receive_some(struct outbox *outbox, struct link_end end, bool *has_moved)
{
    if (outbox->receiving == outbox->answered)
        begin_receiving(outbox);
    TRY(link_end_receive_some(end, &outbox->incoming, has_moved));
    for (size_t at = 0; net_is_done(&outbox->incoming) && outbox->answered != outbox->receiving;) {
        const struct outbox_reply *reply = reply_at(outbox, outbox->answered++);
        if (reply->to && !is_large(reply))
            word_copy(reply->to, outbox->arrivals + at, reply->bytes);
        at += reply->bytes;
    }
    return GCOMM_OK;
}

gcomm_status_t outbox_advance(struct outbox *outbox, struct link_end end, bool *has_moved)
{
    if (outbox->frame.bytes)
        TRY(send_some(outbox, end, has_moved));
    return outbox->answered == outbox->sealed ? GCOMM_OK : receive_some(outbox, end, has_moved);
}
