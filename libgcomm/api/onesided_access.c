/* onesided.h: the calls that one PE makes by itself. */
#include "libgcomm/api/onesided.h"
#include "libgcomm/onesided/remote.h"

#include <sched.h>

enum {
    IDLE_LOOKS_TO_A_YIELD = 256,
};

/* Returns false for nothing at all, and for constants. */
static bool aim(const char *function, const void *address, int pe, struct frame_request *request)
{
    struct place place;
    gcommi_check_open(function);
    if ((unsigned)pe >= (unsigned)gcommi_space.pe_count)
        gcommi_refuse(function, "%d is not a PE; pass 0 to %d", pe, gcommi_space.pe_count - 1);
    if (request->bytes && space_place(address, request->bytes, &place)) {
        request->region = place.region;
        request->offset = place.offset;
        return true;
    }
    bool reads =
        request->kind == FRAME_GET || (request->kind == FRAME_FETCHING_ATOMIC && request->op == WORD_FETCH);
    gcommi_check_address(function, reads ? "source" : "dest", address, request->bytes, !reads);
    return false;
}

void gcommi_put(const char *function, void *dest, const void *source, size_t bytes, int pe)
{
    struct frame_request request = {FRAME_PUT, .bytes = bytes};
    if (aim(function, dest, pe, &request))
        wait_settle(function, remote_ask(pe, &request, source, NULL, false));
}

void gcommi_get(const char *function, void *dest, const void *source, size_t bytes, int pe, bool waits)
{
    struct frame_request request = {FRAME_GET, .bytes = bytes};
    if (aim(function, source, pe, &request))
        wait_settle(function, remote_ask(pe, &request, NULL, dest, waits));
    else if (bytes)
        memcpy(dest, source, bytes);
}

void gcommi_atomic(const char *function, void *dest, const struct word_atomic *atomic, int pe, void *fetched,
                   bool waits)
{
    struct frame_request request = {fetched ? FRAME_FETCHING_ATOMIC : FRAME_ATOMIC, atomic->op,
                                    .bytes = atomic->bytes};
    if (!aim(function, dest, pe, &request)) {
        if (fetched)
            memcpy(fetched, dest, atomic->bytes);
        return;
    }
    if ((uintptr_t)dest % atomic->bytes)
        gcommi_refuse(function, "%p is not a multiple of %u; an atomic needs an aligned object", dest,
                      atomic->bytes);
    wait_settle(function,
                remote_ask(pe, &request, &(struct frame_operands){atomic->operand, atomic->expected}, fetched,
                           fetched && waits));
}

void gcommi_quiet(const char *function)
{
    gcommi_check_open(function);
    wait_settle(function, remote_quiet());
}

void gcommi_wait_pause(const char *function, struct wait *wait)
{
    if (!wait->spins)
        remote_flush();
    wait_settle(function, wait_pause(wait, &(bool){false}));
}

void gcommi_wait_end(struct wait *wait)
{
    wait_end(wait);
}

/* The PE that it waits for may need this core. */
void gcommi_note_idle(void)
{
    static _Thread_local unsigned looks;
    remote_flush();
    if (++looks % IDLE_LOOKS_TO_A_YIELD == 0)
        sched_yield();
}
