#include "libgcomm/shmem/watch.h"

FACE_INLINE void check(const struct watch *watch)
{
    if (watch->comparison < SHMEM_CMP_EQ || watch->comparison > SHMEM_CMP_LE)
        gcommi_refuse(watch->function, "%d is not a comparison; pass one such as SHMEM_CMP_EQ",
                      watch->comparison);
    face_check_address(watch->function, "ivar", watch->variables,
                       face_bytes(watch->function, watch->count, watch->bytes), true);
}

/* An unsigned number that compares as the value does. */
FACE_INLINE uint64_t rank_of(const struct watch *watch, uint64_t word)
{
    return word ^ (uint64_t)watch->is_signed << (8 * watch->bytes - 1);
}

FACE_INLINE bool look(const struct watch *watch, size_t index, uint64_t *word)
{
    enum {
        LESS = 1,
        EQUAL = 2,
        GREATER = 4,
    };
    static const uint8_t accepted[] = {
        [SHMEM_CMP_EQ] = EQUAL,           [SHMEM_CMP_NE] = LESS | GREATER, [SHMEM_CMP_GT] = GREATER,
        [SHMEM_CMP_GE] = GREATER | EQUAL, [SHMEM_CMP_LT] = LESS,           [SHMEM_CMP_LE] = LESS | EQUAL,
    };
    const char *value = (const char *)watch->values + (watch->has_a_value_each ? index * watch->bytes : 0);
    uint64_t wanted = rank_of(watch, word_load(value, watch->bytes));
    *word = word_load((const char *)watch->variables + index * watch->bytes, watch->bytes);
    uint64_t seen = rank_of(watch, *word);
    return accepted[watch->comparison] & (seen < wanted ? LESS : seen == wanted ? EQUAL : GREATER);
}

static bool is_watched(const struct watch *watch, size_t index)
{
    return !watch->excluded || !watch->excluded[index];
}

/* After a look that has failed. Returns whether to look again. */
FACE_INLINE bool goes_on(const struct watch *watch, struct wait *wait)
{
    if (watch->waits)
        gcommi_wait_pause(watch->function, wait);
    else
        gcommi_note_idle();
    return watch->waits;
}

FACE_INLINE void end(struct wait *wait)
{
    if (wait->is_shown)
        gcommi_wait_end(wait);
}

uint64_t watch_one(const struct watch *watch)
{
    struct wait wait = {CALL_WAIT, .peer = -1};
    uint64_t word;
    check(watch);
    while (!look(watch, 0, &word))
        gcommi_wait_pause(watch->function, &wait);
    end(&wait);
    return word;
}

bool watch_all(const struct watch *watch)
{
    struct wait wait = {CALL_WAIT, .peer = -1};
    check(watch);
    for (size_t index = 0; index < watch->count; index++)
        while (is_watched(watch, index) && !look(watch, index, &(uint64_t){0}))
            if (!goes_on(watch, &wait))
                return false;
    end(&wait);
    return true;
}

/* Finds up to `most`, from `first` on and round the end. */
static size_t find(const struct watch *watch, size_t first, size_t most, size_t *indices)
{
    struct wait wait = {CALL_WAIT, .peer = -1};
    size_t found = 0, watched = 0;
    check(watch);
    do {
        for (size_t i = first; i < first + watch->count && found < most; i++) {
            size_t index = i < watch->count ? i : i - watch->count;
            watched += is_watched(watch, index);
            if (is_watched(watch, index) && look(watch, index, &(uint64_t){0}))
                indices[found++] = index;
        }
    } while (!found && watched && goes_on(watch, &wait));
    end(&wait);
    return found;
}

/* A series of calls must come to every index. A counter could fall into step with calls on other arrays. */
size_t watch_any(const struct watch *watch)
{
    static _Thread_local uint64_t calls;
    size_t index = SIZE_MAX;
    find(watch, call_mix(call_mix(0, calls++), 0) % MAX(watch->count, 1), 1, &index);
    return index;
}

size_t watch_some(const struct watch *watch, size_t *indices)
{
    return find(watch, 0, watch->count, indices);
}
