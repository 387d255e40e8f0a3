/* The calls without a type in their names: selections in C11, and overloads in C++. Programs include shmem.h.
 */
#ifndef GCOMM_SHMEM_GENERIC_H
#define GCOMM_SHMEM_GENERIC_H

// clang-format off
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#ifdef __cplusplus

#define GCOMM_SHMEM_PASS_CTX(...) (ctx, __VA_ARGS__)
#define GCOMM_SHMEM_OVERLOAD(N, T, result, call, deed, parameters, arguments) \
    inline result shmem##call parameters { return shmem##N##call arguments; }
#define GCOMM_SHMEM_OVERLOAD_TWINS(N, T, result, call, deed, parameters, arguments) \
    GCOMM_SHMEM_OVERLOAD(N, T, result, call, deed, parameters, arguments)           \
    inline result shmem##call GCOMM_SHMEM_WITH_CTX parameters                       \
    { return shmem_ctx##N##call GCOMM_SHMEM_PASS_CTX arguments; }

/* A program may have included shmem.h within extern "C". */
extern "C++" {
GCOMM_SHMEM_TRANSFERS(GCOMM_SHMEM_DISTINCT, GCOMM_SHMEM_OVERLOAD_TWINS)
GCOMM_SHMEM_ATOMICS(GCOMM_SHMEM_DISTINCT, GCOMM_SHMEM_OVERLOAD_TWINS)
GCOMM_SHMEM_OLD_ATOMICS(GCOMM_SHMEM_DISTINCT, GCOMM_SHMEM_OVERLOAD)
GCOMM_SHMEM_WATCHES(GCOMM_SHMEM_DISTINCT, GCOMM_SHMEM_OVERLOAD)
GCOMM_SHMEM_COLLECTIVES(GCOMM_SHMEM_DISTINCT, GCOMM_SHMEM_OVERLOAD)
inline int shmem_sync(shmem_team_t team) { return shmem_team_sync(team); }
}

#elif defined(__STDC_VERSION__) && __STDC_VERSION__ >= 201112L

#define GCOMM_SHMEM_CASE(call, N, T) , T: shmem##N##call
#define GCOMM_SHMEM_CTX_CASE(call, N, T) , T: shmem_ctx##N##call
#define GCOMM_SHMEM_HEAD(first, ...) (first)

#define GCOMM_SHMEM_BY_FIRST(types, call, first, ...) \
    _Generic(*(first) types(GCOMM_SHMEM_CASE, call))(first, __VA_ARGS__)
#define GCOMM_SHMEM_BY_SECOND(types, call, team, second, ...) \
    _Generic(*(second) types(GCOMM_SHMEM_CASE, call))(team, second, __VA_ARGS__)

/* By the first argument, or by the second if the first is a context. */
#define GCOMM_SHMEM_OBJECT(first, ...) \
    *_Generic((first), shmem_ctx_t: GCOMM_SHMEM_HEAD(__VA_ARGS__, 0), default: (first))
#define GCOMM_SHMEM_BY_EITHER(types, call, first, ...)                                                    \
    _Generic((first),                                                                                     \
        shmem_ctx_t: _Generic(GCOMM_SHMEM_OBJECT(first, __VA_ARGS__) types(GCOMM_SHMEM_CTX_CASE, call)),  \
        default: _Generic(GCOMM_SHMEM_OBJECT(first, __VA_ARGS__) types(GCOMM_SHMEM_CASE, call)))(first, __VA_ARGS__)

#define shmem_sync(...) \
    _Generic(GCOMM_SHMEM_HEAD(__VA_ARGS__, 0), shmem_team_t: shmem_team_sync, default: shmem_sync)(__VA_ARGS__)

#define shmem_put(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _put, __VA_ARGS__)
#define shmem_get(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _get, __VA_ARGS__)
#define shmem_put_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _put_nbi, __VA_ARGS__)
#define shmem_get_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _get_nbi, __VA_ARGS__)
#define shmem_put_signal(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _put_signal, __VA_ARGS__)
#define shmem_put_signal_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _put_signal_nbi, __VA_ARGS__)
#define shmem_iput(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _iput, __VA_ARGS__)
#define shmem_iget(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _iget, __VA_ARGS__)
#define shmem_p(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _p, __VA_ARGS__)
#define shmem_g(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_RMA, _g, __VA_ARGS__)

#define shmem_atomic_add(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_AMO, _atomic_add, __VA_ARGS__)
#define shmem_atomic_fetch_add(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_AMO, _atomic_fetch_add, __VA_ARGS__)
#define shmem_atomic_fetch_add_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_AMO, _atomic_fetch_add_nbi, __VA_ARGS__)
#define shmem_atomic_inc(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_AMO, _atomic_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_AMO, _atomic_fetch_inc, __VA_ARGS__)
#define shmem_atomic_fetch_inc_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_AMO, _atomic_fetch_inc_nbi, __VA_ARGS__)
#define shmem_atomic_compare_swap(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_AMO, _atomic_compare_swap, __VA_ARGS__)
#define shmem_atomic_compare_swap_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_AMO, _atomic_compare_swap_nbi, __VA_ARGS__)

#define shmem_atomic_fetch(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_EXTENDED_AMO, _atomic_fetch, __VA_ARGS__)
#define shmem_atomic_fetch_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_EXTENDED_AMO, _atomic_fetch_nbi, __VA_ARGS__)
#define shmem_atomic_set(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_EXTENDED_AMO, _atomic_set, __VA_ARGS__)
#define shmem_atomic_swap(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_EXTENDED_AMO, _atomic_swap, __VA_ARGS__)
#define shmem_atomic_swap_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_EXTENDED_AMO, _atomic_swap_nbi, __VA_ARGS__)

#define shmem_atomic_and(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_BITWISE_AMO, _atomic_and, __VA_ARGS__)
#define shmem_atomic_fetch_and(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_BITWISE_AMO, _atomic_fetch_and, __VA_ARGS__)
#define shmem_atomic_fetch_and_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_BITWISE_AMO, _atomic_fetch_and_nbi, __VA_ARGS__)
#define shmem_atomic_or(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_BITWISE_AMO, _atomic_or, __VA_ARGS__)
#define shmem_atomic_fetch_or(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_BITWISE_AMO, _atomic_fetch_or, __VA_ARGS__)
#define shmem_atomic_fetch_or_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_BITWISE_AMO, _atomic_fetch_or_nbi, __VA_ARGS__)
#define shmem_atomic_xor(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_BITWISE_AMO, _atomic_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_BITWISE_AMO, _atomic_fetch_xor, __VA_ARGS__)
#define shmem_atomic_fetch_xor_nbi(...) GCOMM_SHMEM_BY_EITHER(GCOMM_SHMEM_BITWISE_AMO, _atomic_fetch_xor_nbi, __VA_ARGS__)

#define shmem_add(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_AMO, _add, __VA_ARGS__)
#define shmem_fadd(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_AMO, _fadd, __VA_ARGS__)
#define shmem_inc(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_AMO, _inc, __VA_ARGS__)
#define shmem_finc(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_AMO, _finc, __VA_ARGS__)
#define shmem_cswap(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_AMO, _cswap, __VA_ARGS__)
#define shmem_fetch(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_EXTENDED_AMO, _fetch, __VA_ARGS__)
#define shmem_set(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_EXTENDED_AMO, _set, __VA_ARGS__)
#define shmem_swap(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_EXTENDED_AMO, _swap, __VA_ARGS__)
#define shmem_wait(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_OLD_INTEGERS, _wait, __VA_ARGS__)

#define shmem_wait_until(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _wait_until, __VA_ARGS__)
#define shmem_wait_until_all(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _wait_until_all, __VA_ARGS__)
#define shmem_wait_until_any(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _wait_until_any, __VA_ARGS__)
#define shmem_wait_until_some(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _wait_until_some, __VA_ARGS__)
#define shmem_wait_until_all_vector(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _wait_until_all_vector, __VA_ARGS__)
#define shmem_wait_until_any_vector(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _wait_until_any_vector, __VA_ARGS__)
#define shmem_wait_until_some_vector(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _wait_until_some_vector, __VA_ARGS__)
#define shmem_test(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _test, __VA_ARGS__)
#define shmem_test_all(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _test_all, __VA_ARGS__)
#define shmem_test_any(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _test_any, __VA_ARGS__)
#define shmem_test_some(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _test_some, __VA_ARGS__)
#define shmem_test_all_vector(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _test_all_vector, __VA_ARGS__)
#define shmem_test_any_vector(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _test_any_vector, __VA_ARGS__)
#define shmem_test_some_vector(...) GCOMM_SHMEM_BY_FIRST(GCOMM_SHMEM_WATCHED, _test_some_vector, __VA_ARGS__)

#define shmem_broadcast(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_RMA, _broadcast, __VA_ARGS__)
#define shmem_collect(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_RMA, _collect, __VA_ARGS__)
#define shmem_fcollect(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_RMA, _fcollect, __VA_ARGS__)
#define shmem_alltoall(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_RMA, _alltoall, __VA_ARGS__)
#define shmem_alltoalls(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_RMA, _alltoalls, __VA_ARGS__)
#define shmem_max_reduce(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_RMA, _max_reduce, __VA_ARGS__)
#define shmem_min_reduce(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_RMA, _min_reduce, __VA_ARGS__)
#define shmem_sum_reduce(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_NUMBERS, _sum_reduce, __VA_ARGS__)
#define shmem_prod_reduce(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_NUMBERS, _prod_reduce, __VA_ARGS__)
#define shmem_and_reduce(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_BITS, _and_reduce, __VA_ARGS__)
#define shmem_or_reduce(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_BITS, _or_reduce, __VA_ARGS__)
#define shmem_xor_reduce(...) GCOMM_SHMEM_BY_SECOND(GCOMM_SHMEM_BITS, _xor_reduce, __VA_ARGS__)

#endif
/* NOLINTEND(bugprone-macro-parentheses) */
// clang-format on

#endif
