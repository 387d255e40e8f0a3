#include "libgcomm/collective/wire.h"

#include "libgcomm/transport/attach.h"
#include "libgcomm/transport/window.h"

#include <stdlib.h>

enum {
    PAGE_BYTES = 4096,
};

struct offer {
    const char *address; /* the receiver's, if the flags are set; NULL for the wire's depot */
    struct attachment attachment;
};

enum answer {
    ANSWER_TAKEN,
    ANSWER_NOT_NOW,
    ANSWER_CANNOT_ATTACH,
};

static gcomm_status_t allocate(struct lane *lane, const struct transfer *transfer, bool is_in,
                               struct wire **wire)
{
    struct wire ***wires = &lane->wires[transfer->route][is_in];
    if (!*wires)
        *wires = calloc(lane->layout->size, sizeof(struct wire *));
    if (*wires && !(*wires)[transfer->peer])
        (*wires)[transfer->peer] = calloc(1, sizeof **wire);
    *wire = *wires ? (*wires)[transfer->peer] : NULL;
    return *wire ? GCOMM_OK : FAIL_SYSTEM("allocate a connection");
}

static gcomm_status_t open_pipe(const struct layout *layout, const struct channel *channel,
                                const struct transfer *transfer, struct wire *wire)
{
    bool is_shared = transfer->route == ROUTE_NODE;
    int fd, peer = transfer->peer, readers = is_shared ? layout->local_size : 1;
    uint32_t ring_bytes = select_ring_bytes(layout, is_shared);
    if (transfer->way == TRANSFER_OUT) {
        TRY(pipe_open_writer(&wire->pipe, channel, is_shared ? layout_neighbours(layout) : &peer, readers,
                             ring_bytes));
    } else {
        TRY(channel_take(channel, peer, &fd));
        if (fd < 0)
            return GCOMM_OK;
        TRY(pipe_open_reader(&wire->pipe, channel, peer, fd, is_shared ? layout->local_rank : 0, readers,
                             ring_bytes));
    }
    wire->is_open = true;
    return GCOMM_OK;
}

/* Collectives use one link both ways, so that acknowledgements travel with data. */
static gcomm_status_t open_link(struct lane *lane, const struct channel *channel,
                                const struct transfer *transfer, struct wire *wire)
{
    struct wire *holder = wire;
    bool dials = transfer->way == TRANSFER_OUT;
    if (transfer->route == ROUTE_COLLECTIVE) {
        TRY(allocate(lane, transfer, false, &holder));
        dials = channel->rank < transfer->peer;
    }
    wire->link = &holder->own_link;
    if (!wire->link->is_open)
        TRY(net_open(channel, transfer->peer, dials, wire->link));
    wire->is_open = wire->link->is_open;
    return GCOMM_OK;
}

gcomm_status_t wire_open(struct lane *lane, const struct transfer *transfer, struct wire **opened)
{
    TRY(allocate(lane, transfer, transfer->way != TRANSFER_OUT, opened));
    struct channel channel = lane_channel(lane, transfer->route);
    (*opened)->is_local = channel_is_local(&channel, transfer->peer);
    return (*opened)->is_local ? open_pipe(lane->layout, &channel, transfer, *opened)
                               : open_link(lane, &channel, transfer, *opened);
}

static void post(struct wire *wire, const struct transfer *transfer, struct offer offer)
{
    memcpy(pipe_data(&wire->pipe, sizeof offer), &offer, sizeof offer);
    pipe_post(&wire->pipe, transfer->call, sizeof offer, true);
    wire->is_begun = true;
}

/* Returns false if the last offer has no answer yet, or the next has no room. */
static bool may_offer(struct wire *wire, uint32_t *answer)
{
    return wire->is_begun ? pipe_is_answered(&wire->pipe, answer)
                          : pipe_has_room(&wire->pipe, sizeof(struct offer));
}

bool wire_offer(const struct lane *lane, struct wire *wire, struct transfer *transfer, bool *has_moved)
{
    uint32_t answer = ANSWER_NOT_NOW;
    if (!may_offer(wire, &answer))
        return true;
    if (!wire->is_begun && transfer->route != ROUTE_NODE) {
        const char *mapped = window_translate(
            transfer->from, transfer->bytes, channel_process(&lane->channel, transfer->peer), WINDOW_ON_HOST);
        if (mapped || !wire->cannot_attach) {
            post(wire, transfer,
                 (struct offer){mapped ? mapped : transfer->from, attach_offer(mapped != NULL)});
            return *has_moved = true;
        }
    }
    *has_moved = true;
    wire->is_begun = false;
    wire->cannot_attach |= answer == ANSWER_CANNOT_ATTACH;
    transfer->keeps_to_itself = true;
    transfer->is_done = answer == ANSWER_TAKEN;
    transfer->done = transfer->is_done ? transfer->bytes : 0;
    return transfer->is_done;
}

static size_t next_load_bytes(const struct transfer *transfer)
{
    return MIN(transfer->bytes - transfer->done, DEPOT_BYTES);
}

static void count_load(struct transfer *transfer, bool is_taken)
{
    transfer->done += is_taken ? next_load_bytes(transfer) : 0;
    transfer->is_done = transfer->done == transfer->bytes;
}

gcomm_status_t wire_offer_in_depot(const struct lane *lane, struct wire *wire, struct transfer *transfer,
                                   bool *has_moved)
{
    uint32_t answer = ANSWER_NOT_NOW;
    if (!may_offer(wire, &answer))
        return GCOMM_OK;
    bool goes_on = answer == ANSWER_TAKEN;
    *has_moved = true;
    if (wire->is_begun) {
        wire->is_begun = false;
        count_load(transfer, goes_on);
    } else {
        struct channel channel = lane_channel(lane, LANE_DEPOTS);
        TRY(depot_fill(&wire->depot, &channel, transfer->peer, transfer->from + transfer->done,
                       next_load_bytes(transfer), &goes_on));
        if (goes_on)
            post(wire, transfer, (struct offer){0});
    }
    transfer->keeps_to_itself = !goes_on;
    return GCOMM_OK;
}

static gcomm_status_t take_from_depot(const struct lane *lane, struct wire *wire, struct transfer *transfer,
                                      const struct mover *mover)
{
    struct channel channel = lane_channel(lane, LANE_DEPOTS);
    bool is_taken = false;
    if (mover && mover->may_use_depots)
        TRY(depot_fetch(&wire->depot, &channel, transfer->peer, transfer->to + transfer->done,
                        next_load_bytes(transfer), &is_taken));
    pipe_answer(&wire->pipe, sizeof(struct offer), is_taken ? ANSWER_TAKEN : ANSWER_NOT_NOW);
    count_load(transfer, is_taken);
    return GCOMM_OK;
}

static enum answer read_offered(const struct lane *lane, struct wire *wire, const struct offer *offer,
                                const struct transfer *transfer)
{
    if (offer->attachment.flags) {
        cpu_copy(transfer->to, offer->address, transfer->bytes,
                 select_streaming(lane->layout, transfer->bytes), NULL);
        return ANSWER_TAKEN;
    }
    /* The kernel's string instructions crawl where the target is just ahead of the source within a page. */
    if (((uintptr_t)transfer->to - (uintptr_t)offer->address - 1) % PAGE_BYTES < SHM_LINE_BYTES)
        return ANSWER_NOT_NOW;
    wire->has_attached = attach_is_safe() && (wire->has_attached || attach_is_genuine(&offer->attachment)) &&
                         attach_read(&offer->attachment, transfer->to, offer->address, transfer->bytes);
    return wire->has_attached ? ANSWER_TAKEN : ANSWER_CANNOT_ATTACH;
}

gcomm_status_t wire_take_offer(const struct lane *lane, struct wire *wire, struct transfer *transfer,
                               const struct mover *mover)
{
    struct offer offer;
    memcpy(&offer, pipe_data(&wire->pipe, sizeof offer), sizeof offer);
    if (!offer.address)
        return take_from_depot(lane, wire, transfer, mover);
    enum answer answer =
        mover || transfer->follows ? ANSWER_NOT_NOW : read_offered(lane, wire, &offer, transfer);
    pipe_answer(&wire->pipe, sizeof offer, answer);
    transfer->is_done = answer == ANSWER_TAKEN;
    /* A sender whose call has failed may have reused its buffer meanwhile. */
    return standing_check(lane->channel.waiter.standing);
}

static size_t next_window_bytes(const struct transfer *transfer, const struct mover *mover)
{
    return MIN(transfer->bytes - transfer->done, mover || transfer->follows ? SELECT_WINDOW_BYTES : SIZE_MAX);
}

/* In place, a window is received before its own has gone: two ranks would otherwise fill their sockets. */
static gcomm_status_t begin_window(struct wire *wire, const struct transfer *transfer,
                                   const struct mover *mover)
{
    struct net_message *message = &wire->message;
    bool is_out = transfer->way == TRANSFER_OUT;
    wire->window_bytes = message->data_left = next_window_bytes(transfer, mover);
    message->data = (is_out ? (char *)transfer->from : transfer->to) + transfer->done;
    if (!mover && (is_out || !transfer->follows))
        return GCOMM_OK;
    if (!wire->bounce && !(wire->bounce = malloc(SELECT_WINDOW_BYTES)))
        return FAIL_SYSTEM("allocate a network buffer");
    if (is_out)
        TRY(mover_copy(mover, MOVE_FROM_USER, wire->bounce, message->data, message->data_left, false));
    message->data = wire->bounce;
    return GCOMM_OK;
}

gcomm_status_t wire_advance_on_link(struct wire *wire, struct transfer *transfer, const struct mover *mover,
                                    bool *has_moved)
{
    struct net_message *message = &wire->message;
    if (!wire->is_begun) {
        if (transfer->way == TRANSFER_OUT && !wire_may_go_on(transfer, next_window_bytes(transfer, mover)))
            return GCOMM_OK;
        *message =
            (struct net_message){transfer->call, .call_left = transfer->done ? 0 : sizeof transfer->call};
        TRY(begin_window(wire, transfer, mover));
        wire->is_begun = true;
    }
    TRY(transfer->way == TRANSFER_OUT ? net_send_some(wire->link, message, has_moved)
                                      : net_receive_some(wire->link, transfer->call, message, has_moved));
    if (!wire->bounce && !message->call_left) {
        transfer->done += wire->window_bytes - message->data_left;
        wire->window_bytes = message->data_left;
    }
    if (!net_is_done(message) || !wire_may_go_on(transfer, wire->window_bytes))
        return GCOMM_OK;
    if (transfer->way == TRANSFER_OUT && transfer->done + wire->window_bytes == transfer->bytes &&
        !net_has_sent_all(wire->link))
        return GCOMM_OK;
    if (transfer->way == TRANSFER_IN && wire->bounce)
        TRY(mover_copy(mover, MOVE_TO_USER, transfer->to + transfer->done, wire->bounce, wire->window_bytes,
                       false));
    *has_moved = true;
    transfer->done += wire->window_bytes;
    transfer->is_done = transfer->done == transfer->bytes;
    wire->is_begun = false;
    if (transfer->is_done) {
        free(wire->bounce);
        wire->bounce = NULL;
    }
    return GCOMM_OK;
}
