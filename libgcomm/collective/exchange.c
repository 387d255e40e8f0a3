#include "libgcomm/collective/exchange.h"

#include "libgcomm/base/backoff.h"
#include "libgcomm/collective/select.h"
#include "libgcomm/collective/wire.h"

enum {
    COPY_BYTES = 64 << 10, /* between two looks at the wires */
    GPU_COPY_BYTES = 64 << 20,
    PEER_LOOK_NS = 50 * 1000 * 1000,
};

struct idleness {
    int spins;
    int64_t since_ns, looked_ns;
    int gone; /* at the last look, or -1 */
};

static gcomm_status_t advance_copy(struct transfer *transfer, const struct mover *mover, bool streaming)
{
    size_t done = transfer->done, bytes = MIN(transfer->bytes - done, mover ? GPU_COPY_BYTES : COPY_BYTES);
    transfer->done += bytes;
    transfer->is_done = transfer->done == transfer->bytes;
    return mover_copy(mover, MOVE_WITHIN_USER, transfer->to + done, transfer->from + done, bytes, streaming);
}

static inline gcomm_status_t advance(struct lane *lane, struct transfer *transfer, const struct mover *mover,
                                     bool *has_moved)
{
    if (transfer->way == TRANSFER_COPY) {
        *has_moved = true;
        return advance_copy(transfer, mover, select_streaming(lane->layout, transfer->bytes));
    }
    struct wire *wire = wire_of(lane, transfer);
    if (wire && wire->taken_in_pass == lane->pass)
        return GCOMM_OK;
    if (!wire || !wire->is_open)
        TRY(wire_open(lane, transfer, &wire));
    if (wire->is_open)
        TRY(wire->is_local ? wire_advance_in_pipe(lane, wire, transfer, mover, has_moved)
                           : wire_advance_on_link(wire, transfer, mover, has_moved));
    if (!transfer->is_done)
        wire->taken_in_pass = lane->pass;
    return GCOMM_OK;
}

static int awaited_by(const struct lane *lane, const struct transfer *transfer)
{
    if (transfer->route != ROUTE_NODE || transfer->way != TRANSFER_OUT)
        return transfer->peer;
    return layout_neighbours(lane->layout)[pipe_find_laggard(&wire_of(lane, transfer)->pipe)];
}

/* It has nothing to pass on yet. */
static bool is_held_up(const struct transfer *transfer)
{
    return transfer->way == TRANSFER_OUT && transfer->follows && !transfer[-transfer->follows].is_done;
}

/* A rank that is merely slow must not hide one that is gone. That takes two looks, as it may have done its
 * part just before it left. A link shows its end by itself. */
static gcomm_status_t look_at_peers(const struct lane *lane, const struct transfer *next,
                                    const struct transfer *end, struct idleness *idleness)
{
    int gone = -1;
    for (; next < end && gone < 0; next++) {
        const struct wire *wire = next->is_done || is_held_up(next) ? NULL : wire_of(lane, next);
        int peer = wire ? awaited_by(lane, next) : -1;
        bool is_linked = wire && wire->is_open && !wire->is_local;
        if (is_linked)
            TRY(net_check_path(wire->link));
        if (wire && (is_linked ? channel_peer_has_quit : channel_peer_is_gone)(&lane->channel, peer))
            gone = peer;
    }
    if (gone >= 0 && gone == idleness->gone)
        return channel_fail_missing(&lane->channel, gone);
    idleness->gone = gone;
    idleness->looked_ns = clock_now_ns();
    return GCOMM_OK;
}

/* `first` is not done. */
__attribute__((noinline)) static gcomm_status_t wait_slowly(const struct lane *lane,
                                                            const struct transfer *first,
                                                            const struct transfer *end,
                                                            struct idleness *idleness)
{
    if (!idleness->since_ns)
        idleness->since_ns = idleness->looked_ns = clock_now_ns();
    long nap_ns = backoff_yield_or_nap(idleness->since_ns);
    if (!nap_ns)
        return GCOMM_OK;
    if (first->route == ROUTE_MESSAGE && lane->channel.waiter.side == BOARD_HOST)
        standing_show_message(lane->channel.waiter.standing, transfer_own_message(first));
    TRY(channel_check_wait(&lane->channel, awaited_by(lane, first), idleness->since_ns));
    if (idleness->gone >= 0 || clock_now_ns() - idleness->looked_ns >= PEER_LOOK_NS)
        TRY(look_at_peers(lane, first, end, idleness));
    backoff_nap(nap_ns);
    return GCOMM_OK;
}

static inline gcomm_status_t advance_all(struct lane *lane, struct transfer *transfers, int count,
                                         const struct mover *mover)
{
    static const struct idleness fresh = {BACKOFF_SPINS, .gone = -1};
    struct idleness idleness = fresh;
    for (struct transfer *first = transfers, *end = transfers + count;;) {
        bool has_moved = false;
        lane->pass++;
        for (struct transfer *transfer = first; transfer < end; transfer++)
            if (!transfer->is_done)
                TRY(advance(lane, transfer, mover, &has_moved));
        while (first < end && first->is_done)
            first++;
        if (first == end)
            return GCOMM_OK;
        if (has_moved && idleness.since_ns)
            standing_forget_wait(lane->channel.waiter);
        if (has_moved)
            idleness = fresh;
        else if (idleness.spins-- > 0)
            backoff_pause();
        else
            TRY(wait_slowly(lane, first, end, &idleness));
    }
}

gcomm_status_t exchange(struct lane *lane, struct transfer *transfers, int count, const struct mover *mover)
{
    gcomm_status_t status = advance_all(lane, transfers, count, mover);
    for (int i = 0; status != GCOMM_OK && i < count; i++) {
        const struct wire *wire = transfers[i].is_done ? NULL : wire_of(lane, &transfers[i]);
        if (wire && wire->is_open && !wire->is_local)
            net_abandon(wire->link);
    }
    return status;
}

void exchange_release(struct lane *lane, const struct transfer *transfer)
{
    pipe_release(&wire_of(lane, transfer)->pipe, transfer->bytes);
}
