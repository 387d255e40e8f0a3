/* shmem.h: waits and tests. */
#include "libgcomm/shmem/watch.h"

#define WATCH(T, waits, comparison, variables, values, count, has_a_value_each, excluded)            \
    (&(struct watch){FUNCTION, waits, comparison, variables, values, count, sizeof(T), (T)-1 < (T)1, \
                     has_a_value_each, excluded})
#define ONE(T, waits, comparison) WATCH(T, waits, comparison, ivar, &cmp_value, 1, false, NULL)
#define MANY(T, waits) WATCH(T, waits, cmp, ivars, &cmp_value, nelems, false, status)
#define VECTOR(T, waits) WATCH(T, waits, cmp, ivars, cmp_values, nelems, true, status)

#define DO_wait(T) watch_one(ONE(T, true, SHMEM_CMP_NE))
#define DO_wait_until(T) watch_one(ONE(T, true, cmp))
#define DO_wait_all(T) watch_all(MANY(T, true))
#define DO_wait_any(T) return watch_any(MANY(T, true))
#define DO_wait_some(T) return watch_some(MANY(T, true), indices)
#define DO_wait_all_vector(T) watch_all(VECTOR(T, true))
#define DO_wait_any_vector(T) return watch_any(VECTOR(T, true))
#define DO_wait_some_vector(T) return watch_some(VECTOR(T, true), indices)

#define DO_test(T) return watch_all(ONE(T, false, cmp))
#define DO_test_all(T) return watch_all(MANY(T, false))
#define DO_test_any(T) return watch_any(MANY(T, false))
#define DO_test_some(T) return watch_some(MANY(T, false), indices)
#define DO_test_all_vector(T) return watch_all(VECTOR(T, false))
#define DO_test_any_vector(T) return watch_any(VECTOR(T, false))
#define DO_test_some_vector(T) return watch_some(VECTOR(T, false), indices)

GCOMM_SHMEM_WATCHES(GCOMM_SHMEM_EVERY, DEFINE_ROW)

/* For C before C11. */
DEFINE(void, shmem_wait, (long *ivar, long cmp_value))
{
    DO_wait(long);
}

DEFINE(void, shmem_wait_until, (long *ivar, int cmp, long cmp_value))
{
    DO_wait_until(long);
}

DEFINE(uint64_t, shmem_signal_wait_until, (uint64_t * sig_addr, int cmp, uint64_t cmp_value))
{
    return watch_one(WATCH(uint64_t, true, cmp, sig_addr, &cmp_value, 1, false, NULL));
}

DEFINE(uint64_t, shmem_signal_fetch, (const uint64_t *sig_addr))
{
    face_check_address(FUNCTION, "sig_addr", sig_addr, sizeof *sig_addr, true);
    gcommi_note_idle();
    return word_load(sig_addr, sizeof *sig_addr);
}
