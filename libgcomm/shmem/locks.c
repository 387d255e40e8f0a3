/* shmem.h: locks. Those who want one form a queue, and each waits on its own memory for the one before it. */
#include "libgcomm/shmem/access.h"

/* PEs are counted from 1 here. */
struct lock {
    uint32_t last; /* in the queue; used only at the lock's home */
    uint32_t own;  /* the next in the queue, and IS_GRANTED */
};

#define IS_GRANTED (1U << 31)

_Static_assert(sizeof(struct lock) <= sizeof(long), "a lock is a long");

struct use {
    const char *function;
    struct lock *lock;
    int home;
    uint32_t self;
};

static struct use begin(const char *function, long *lock)
{
    face_check_address(function, "lock", lock, sizeof *lock, true);
    size_t index = ((char *)lock - space_find(lock, sizeof *lock)->base) / sizeof *lock;
    return (struct use){function, (struct lock *)lock, (int)(index % gcommi_space.pe_count),
                        pshmem_my_pe() + 1};
}

static uint32_t change_last(const struct use *use, enum word_op op, uint32_t expected, uint32_t last)
{
    uint32_t before;
    access_atomic(use->function, &use->lock->last, (struct word_atomic){last, expected, op, sizeof last},
                  use->home, &before, true);
    return before;
}

static void tell(const struct use *use, uint32_t whom, uint32_t bits)
{
    access_atomic(use->function, &use->lock->own, (struct word_atomic){bits, 0, WORD_OR, sizeof bits},
                  (int)whom - 1, NULL, false);
}

static uint32_t await_bits(const struct use *use, uint32_t mask)
{
    struct wait wait = {CALL_LOCK, .peer = -1};
    uint32_t bits;
    while (!(bits = word_load(&use->lock->own, sizeof bits) & mask))
        gcommi_wait_pause(use->function, &wait);
    gcommi_wait_end(&wait);
    return bits;
}

static void change_own(const struct use *use, enum word_op op, uint32_t bits)
{
    word_apply(&use->lock->own, (struct word_atomic){bits, 0, op, sizeof bits});
}

static bool is_held(const struct use *use)
{
    return word_load(&use->lock->own, sizeof use->lock->own) & IS_GRANTED;
}

DEFINE(void, shmem_set_lock, (long *lock))
{
    struct use use = begin(FUNCTION, lock);
    if (is_held(&use))
        gcommi_refuse(FUNCTION, "it holds the lock already, or the lock did not start as 0");
    uint32_t before = change_last(&use, WORD_SWAP, 0, use.self);
    if (!before) {
        change_own(&use, WORD_OR, IS_GRANTED);
        return;
    }
    tell(&use, before, use.self);
    await_bits(&use, IS_GRANTED);
}

DEFINE(int, shmem_test_lock, (long *lock))
{
    struct use use = begin(FUNCTION, lock);
    if (change_last(&use, WORD_COMPARE_SWAP, 0, use.self)) {
        gcommi_note_idle();
        return 1;
    }
    change_own(&use, WORD_OR, IS_GRANTED);
    return 0;
}

DEFINE(void, shmem_clear_lock, (long *lock))
{
    struct use use = begin(FUNCTION, lock);
    if (!is_held(&use))
        gcommi_refuse(FUNCTION, "it does not hold the lock; call shmem_set_lock first");
    pshmem_quiet();
    bool is_awaited = word_load(&use.lock->own, sizeof use.lock->own) & ~IS_GRANTED ||
                      change_last(&use, WORD_COMPARE_SWAP, use.self, 0) != use.self;
    uint32_t next = is_awaited ? await_bits(&use, ~IS_GRANTED) : 0;
    change_own(&use, WORD_SET, 0);
    if (next)
        tell(&use, next, IS_GRANTED);
}
