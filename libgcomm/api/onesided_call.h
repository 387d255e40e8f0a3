/* What the files behind onesided.h and onesided_gpu.h share. Every error ends the step. */
#pragma once

#include "libgcomm/api/onesided.h"
#include "libgcomm/api/request.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/onesided/core.h"

/* These two go round a call that all make. */
static inline struct team *onesided_begin(const char *function, struct call call)
{
    struct team *world = world_find_team(GCOMM_WORLD);
    if (request_begin(world, function, call) != GCOMM_OK)
        report_fatal_error(world_roster());
    return world;
}

static inline void onesided_end(struct team *world, const char *function, gcomm_status_t status)
{
    if (request_end(world, function, status) != GCOMM_OK)
        report_fatal_error(world_roster());
}

static inline void *onesided_allocate(const char *function, struct heap_wish wish,
                                      __typeof__(heap_allocate) *allocate)
{
    struct call call = call_make(CALL_ALLOC, MIN(wish.bytes, (1ULL << CALL_COUNT_BITS) - 1), 0, 0);
    call.detail = call_mix(wish.alignment, wish.is_zeroed);
    void *block;
    if (!wish.alignment || !powerof2(wish.alignment))
        gcommi_refuse(function, "the alignment, %zu, is not a power of two", wish.alignment);
    if (!wish.bytes)
        return NULL;
    struct team *world = onesided_begin(function, call);
    onesided_end(world, function, allocate(world, call, wish, &block));
    if (!block && world->layout.rank == 0)
        report_notice(world_roster(), "%s of %zu bytes returns NULL, because %s", function, wish.bytes,
                      error_message());
    return block;
}

static inline _Noreturn void onesided_refuse_block(const char *function, const void *block)
{
    gcommi_refuse(function, "%p did not come from the symmetric heap, or has been freed", block);
}
