#include "libgcomm/transport/shm.h"

#include "libgcomm/base/backoff.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    /* Keeps neighbours out of each other's prefetches, and out of the same cache sets. */
    PADDING_BYTES = 6 * SHM_LINE_BYTES,
};

gcomm_status_t shm_connect(struct shm *shm)
{
    shm->note_stride = roundup(sizeof(struct shm_note) + shm->note_bytes, 2 * SHM_LINE_BYTES) + PADDING_BYTES;
    shm->box_stride = shm->box_bytes + PADDING_BYTES;
    size_t size = shm->size, notes_bytes = 2 * size * shm->note_stride;
    TRY(segment_share(shm->channel, shm->members, shm->size,
                      PADDING_BYTES + notes_bytes + size * size * shm->box_stride, &shm->segment));
    shm->sleep_word = (_Atomic uint32_t *)shm->segment.base;
    shm->notes = shm->segment.base + PADDING_BYTES;
    shm->boxes = shm->notes + notes_bytes;
    return GCOMM_OK;
}

static bool is_posted(const struct shm *shm, const struct shm_note *note)
{
    return atomic_load_explicit(&note->round, memory_order_acquire) == shm->round;
}

/* No fence orders this after the post. A sleeper that is missed wakes by itself: see backoff_yield. */
static void wake_sleepers(struct shm *shm)
{
    uint32_t word = atomic_load_explicit(shm->sleep_word, memory_order_relaxed);
    if (word % 2 && atomic_compare_exchange_strong(shm->sleep_word, &word, word + 1))
        syscall(SYS_futex, shm->sleep_word, FUTEX_WAKE, INT_MAX);
}

/* A rank that is merely slow must not hide a later one that is gone. */
static gcomm_status_t check_late_peers(const struct shm *shm)
{
    for (int peer = 0; peer < shm->size; peer++) {
        const struct shm_note *note = shm_note(shm, peer, shm->round);
        if (peer != shm->rank && !is_posted(shm, note) &&
            channel_peer_is_gone(shm->channel, shm->members[peer]) && !is_posted(shm, note))
            return channel_fail_missing(shm->channel, shm->members[peer]);
    }
    return GCOMM_OK;
}

__attribute__((noinline)) static gcomm_status_t await_slowly(struct shm *shm, int peer,
                                                             const struct shm_note *note)
{
    wake_sleepers(shm);
    int64_t since = clock_now_ns();
    while (!is_posted(shm, note)) {
        int sleep_ms = backoff_yield(since);
        if (!sleep_ms)
            continue;
        TRY(channel_check_wait(shm->channel, shm->members[peer], since));
        if (sleep_ms == BACKOFF_LONGEST_SLEEP_MS)
            TRY(check_late_peers(shm));
        uint32_t word = atomic_fetch_or(shm->sleep_word, 1) | 1;
        if (is_posted(shm, note))
            break;
        syscall(SYS_futex, shm->sleep_word, FUTEX_WAIT, word,
                &(struct timespec){.tv_nsec = sleep_ms * 1000000L});
    }
    return GCOMM_OK;
}

gcomm_status_t shm_round(struct shm *shm, struct call call)
{
    uint32_t round = ++shm->round;
    struct shm_note *own = shm_note(shm, shm->rank, round);
    own->call = call;
    atomic_store_explicit(&own->round, round, memory_order_release);

    for (int peer = 0; shm->size > 2 && peer < shm->size; peer++)
        __builtin_prefetch(shm_note(shm, peer, round));
    int spins = BACKOFF_SPINS;
    for (int peer = 0; peer < shm->size; peer++) {
        if (peer == shm->rank)
            continue;
        const struct shm_note *note = shm_note(shm, peer, round);
        while (!is_posted(shm, note)) {
            if (spins-- > 0)
                backoff_pause();
            else
                TRY(await_slowly(shm, peer, note));
        }
        if (!call_equals(note->call, call))
            return channel_fail_mismatch(shm->channel, call, shm->members[peer], note->call);
    }
    wake_sleepers(shm);
    return GCOMM_OK;
}
