/* The initiator's end of a link to a PE on another node: the frame that is being filled or sent, and the
 * replies that are due. Nothing here waits, or describes an error. One thread at a time uses it. */
#pragma once

#include "libgcomm/onesided/frame.h"
#include "libgcomm/transport/link_end.h"

enum {
    OUTBOX_MOST_REPLIES = 1024,
};

/* Frames and replies are counted from the link's beginning. */
struct outbox {
    bool is_sending, has_unconfirmed;
    struct net_message outgoing, large_put, incoming;
    uint64_t frames_sent;
    uint64_t asked, sealed, receiving, answered;
    size_t reply_bytes; /* the frame's small ones */
    struct outbox_reply {
        char *to; /* or NULL */
        size_t bytes;
    } replies[OUTBOX_MOST_REPLIES];
    struct frame frame;
    char arrivals[FRAME_BYTES];
};

/* Returns false if there is no room yet. `payload` must last until a large put's frame has been sent, and
 * `reply` until it is answered. */
bool outbox_add(struct outbox *outbox, const struct frame_request *request, const void *payload, void *reply);

/* Sends the frame, however little it has, and takes replies. */
gcomm_status_t outbox_advance(struct outbox *outbox, struct link_end end, bool *has_moved);

static inline bool outbox_has_work(const struct outbox *outbox)
{
    return outbox->frame.bytes || outbox->answered != outbox->asked;
}
