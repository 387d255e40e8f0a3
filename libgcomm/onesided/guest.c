#include "libgcomm/onesided/guest.h"

static void expect_frame(struct guest *guest)
{
    guest->incoming = (struct net_message){.data = (char *)&guest->frame, .data_left = FRAME_LEAST_BYTES};
    guest->has_start = false;
}

void guest_begin(struct guest *guest, struct link_end end)
{
    guest->end = end;
    guest->buffers.staging = NULL;
    guest->outcome = (struct frame_outcome){0};
    expect_frame(guest);
}

static bool has_finished_frame(const struct guest *guest)
{
    return !guest_is_replying(guest) && net_is_done(&guest->outcome.large_put);
}

static bool send_some(struct guest *guest, struct net_message *message, bool *has_moved)
{
    return net_is_done(message) || link_end_send_some(guest->end, message, has_moved) == GCOMM_OK;
}

static bool receive_some(struct guest *guest, struct net_message *message, bool *has_moved)
{
    return net_is_done(message) || link_end_receive_some(guest->end, message, has_moved) == GCOMM_OK;
}

static bool take_frame(struct guest *guest, bool *has_moved)
{
    if (!receive_some(guest, &guest->incoming, has_moved))
        return false;
    if (!net_is_done(&guest->incoming))
        return true;
    if (!guest->has_start) {
        if (guest->frame.bytes > sizeof guest->frame.requests)
            return false;
        guest->has_start = true;
        guest->incoming.data_left = frame_size(&guest->frame) - FRAME_LEAST_BYTES;
        return take_frame(guest, has_moved);
    }
    expect_frame(guest);
    return frame_serve(&guest->frame, &guest->buffers, &guest->outcome);
}

bool guest_advance(struct guest *guest, bool *has_moved)
{
    struct frame_outcome *outcome = &guest->outcome;
    if ((has_finished_frame(guest) && !take_frame(guest, has_moved)) ||
        !send_some(guest, &outcome->replies, has_moved))
        return false;
    if (!net_is_done(&outcome->replies))
        return true;
    if (!send_some(guest, &outcome->large_get, has_moved) ||
        !receive_some(guest, &outcome->large_put, has_moved))
        return false;
    if (net_is_done(&outcome->large_put))
        frame_finish(&guest->buffers, outcome);
    return true;
}
