/* The one table of NVSHMEM's typed calls. Programs include nvshmem.h.
 *
 * A family gives F(_name, result, _call, parameters, deed) for each call. F is one of its forms: plain, for a
 * warp, for a block or on a stream. A deed is the untyped call, and how its result is taken. */
#ifndef GCOMM_NVSHMEM_TABLE_H
#define GCOMM_NVSHMEM_TABLE_H

#include "../shmem/gcomm_shmem_table.h"

// clang-format off
/* NOLINTBEGIN(bugprone-macro-parentheses) */

#ifdef __cplusplus
#define GCOMM_NV_SHORT_FLOATS(X, A) X(A, _half, __half) X(A, _bfloat16, __nv_bfloat16)
#else
#define GCOMM_NV_SHORT_FLOATS(X, A)
#endif
#define GCOMM_NV_INTEGERS(X, A)                                                                              \
    GCOMM_SHMEM_WATCHED(X, A) GCOMM_SHMEM_RMA_ALIASES(X, A)                                                  \
    X(A, _char, char) X(A, _schar, signed char) X(A, _uchar, unsigned char)
#define GCOMM_NV_NUMBERS(X, A) GCOMM_NV_INTEGERS(X, A) GCOMM_SHMEM_FLOATS(X, A) GCOMM_NV_SHORT_FLOATS(X, A)

/* ---- Deeds: (kind, arguments, what follows) ---- */

#define GCOMM_NV_RETURN(T) T result; memcpy((void *)&result, &answer, sizeof result); return result;
#define GCOMM_NV_WORD(T, at, op, operand, expected, fetches, then)                                           \
    (word, ({at, gcomm_nv_bits(operand, sizeof(T)), gcomm_nv_bits(expected, sizeof(T)), pe, GCOMM_GPU_##op,  \
             sizeof(T), fetches, false}), then)
#define GCOMM_NV_UPDATE(T, op, operand) GCOMM_NV_WORD(T, dest, op, operand, NULL, false, )
#define GCOMM_NV_FETCH(T, at, op, operand, expected) GCOMM_NV_WORD(T, at, op, operand, expected, true, GCOMM_NV_RETURN(T))
#define GCOMM_NV_INC(T, fetches, then) (word, ({dest, 1, 0, pe, GCOMM_GPU_ADD, sizeof(T), fetches, false}), then)
#define GCOMM_NV_COPY(T, dst, sst, is_get, is_nbi)                                                           \
    (transfer, ({dest, source, nelems, sizeof(T), dst, sst, pe, is_get, is_nbi, NULL, 0, GCOMM_GPU_NO_SIGNAL}), )
#define GCOMM_NV_SIGNAL(T, is_nbi)                                                                           \
    (transfer, ({dest, source, nelems, sizeof(T), 1, 1, pe, false, is_nbi, sig_addr, signal, sig_op}), )
#define GCOMM_NV_WATCH(T, ivars, nelems, indices, status, values, value, quorum, waits, then)                \
    (watch, ({ivars, nelems, indices, status, values, (uint64_t)value, cmp, GCOMM_GPU_##quorum, sizeof(T),   \
              (T)-1 < (T)1, waits}), then)
#define GCOMM_NV_COLLECTIVE(kind, T, KIND, root, type, op)                                                   \
    (kind, ({dest, source, nelems, sizeof(T), team, GCOMM_GPU_##KIND, root, type, op}), return 0;)
#define GCOMM_NV_MOVE(T, KIND, root) GCOMM_NV_COLLECTIVE(move, T, KIND, root, GCOMM_U8, GCOMM_SUM)
#define GCOMM_NV_MEET(team, KIND, then) (barrier, ({NULL, NULL, 0, 0, team, GCOMM_GPU_##KIND, 0, GCOMM_U8, GCOMM_SUM}), then)

/* ---- Calls that have every form ---- */

/* S is a size in the name, and P is what the pointers point to. */
#define GCOMM_NV_SIGNAL_CALL(F, N, T, call, P, is_nbi)                                                       \
    F(N, void, call, (P *dest, const P *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, \
                      int pe), GCOMM_NV_SIGNAL(T, is_nbi))
#define GCOMM_NV_COPY_CALL(F, N, T, call, P, is_get, is_nbi)                                                 \
    F(N, void, call, (P *dest, const P *source, size_t nelems, int pe), GCOMM_NV_COPY(T, 1, 1, is_get, is_nbi))
#define GCOMM_NV_STRIDED_CALL(F, N, T, call, P, is_get)                                                      \
    F(N, void, call, (P *dest, const P *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe),        \
      GCOMM_NV_COPY(T, dst, sst, is_get, false))
#define GCOMM_NV_BLOCK_CALLS(F, N, T, S, P)                                                                  \
    GCOMM_NV_COPY_CALL(F, N, T, _put##S, P, false, false) GCOMM_NV_COPY_CALL(F, N, T, _put##S##_nbi, P, false, true) \
    GCOMM_NV_COPY_CALL(F, N, T, _get##S, P, true, false) GCOMM_NV_COPY_CALL(F, N, T, _get##S##_nbi, P, true, true) \
    GCOMM_NV_SIGNAL_CALL(F, N, T, _put##S##_signal, P, false)                                                \
    GCOMM_NV_SIGNAL_CALL(F, N, T, _put##S##_signal_nbi, P, true)
#define GCOMM_NV_ARRAY_CALLS(F, N, T, S, P)                                                                  \
    GCOMM_NV_BLOCK_CALLS(F, N, T, S, P)                                                                      \
    GCOMM_NV_STRIDED_CALL(F, N, T, _iput##S, P, false) GCOMM_NV_STRIDED_CALL(F, N, T, _iget##S, P, true)

#define GCOMM_NV_TEAM_CALL(F, N, call, P, deed)                                                              \
    F(N, int, call, (nvshmem_team_t team, P *dest, const P *source, size_t nelems), deed)
#define GCOMM_NV_MOVE_CALLS(F, N, T, S, P)                                                                   \
    GCOMM_NV_TEAM_CALL(F, N, _fcollect##S, P, GCOMM_NV_MOVE(T, FCOLLECT, 0))                                 \
    GCOMM_NV_TEAM_CALL(F, N, _alltoall##S, P, GCOMM_NV_MOVE(T, ALLTOALL, 0))                                 \
    F(N, int, _broadcast##S, (nvshmem_team_t team, P *dest, const P *source, size_t nelems, int PE_root),    \
      GCOMM_NV_MOVE(T, BROADCAST, PE_root))
#define GCOMM_NV_REDUCTION_CALLS(F, N, T, name, op)                                                          \
    GCOMM_NV_TEAM_CALL(F, N, name##_reduce, T, GCOMM_NV_COLLECTIVE(reduce, T, REDUCE, 0, gcomm_nv_type##N(), op)) \
    GCOMM_NV_TEAM_CALL(F, N, name##_reducescatter, T,                                                        \
                       GCOMM_NV_COLLECTIVE(reduce, T, REDUCESCATTER, 0, gcomm_nv_type##N(), op))
#define GCOMM_NV_NUMBER_CALLS(F, N, T)                                                                       \
    GCOMM_NV_ARRAY_CALLS(F, N, T, , T) GCOMM_NV_MOVE_CALLS(F, N, T, , T)                                     \
    GCOMM_NV_REDUCTION_CALLS(F, N, T, _sum, GCOMM_SUM) GCOMM_NV_REDUCTION_CALLS(F, N, T, _prod, GCOMM_PROD)  \
    GCOMM_NV_REDUCTION_CALLS(F, N, T, _min, GCOMM_MIN) GCOMM_NV_REDUCTION_CALLS(F, N, T, _max, GCOMM_MAX)
#define GCOMM_NV_BITS_CALLS(F, N, T)                                                                         \
    GCOMM_NV_REDUCTION_CALLS(F, N, T, _and, GCOMM_AND) GCOMM_NV_REDUCTION_CALLS(F, N, T, _or, GCOMM_OR)      \
    GCOMM_NV_REDUCTION_CALLS(F, N, T, _xor, GCOMM_XOR)

/* G is the form for calls without parameters. */
#define GCOMM_NV_GROUP_CALLS(F, G)                                                                           \
    GCOMM_NV_NUMBERS(GCOMM_NV_NUMBER_CALLS, F) GCOMM_SHMEM_BITS(GCOMM_NV_BITS_CALLS, F)                      \
    GCOMM_SHMEM_BITS_ALIASES(GCOMM_NV_BITS_CALLS, F)                                                         \
    GCOMM_NV_BLOCK_CALLS(F, , char, mem, void) GCOMM_NV_MOVE_CALLS(F, , char, mem, void)                     \
    GCOMM_NV_ARRAY_CALLS(F, , char, 8, void) GCOMM_NV_ARRAY_CALLS(F, , char[2], 16, void)                    \
    GCOMM_NV_ARRAY_CALLS(F, , char[4], 32, void) GCOMM_NV_ARRAY_CALLS(F, , char[8], 64, void)                \
    GCOMM_NV_ARRAY_CALLS(F, , char[16], 128, void)                                                           \
    F(, int, _barrier, (nvshmem_team_t team), GCOMM_NV_MEET(team, BARRIER, return 0;))                       \
    F(, int, _team_sync, (nvshmem_team_t team), GCOMM_NV_MEET(team, SYNC, return 0;))                        \
    G(, void, _barrier_all, (void), GCOMM_NV_MEET(NVSHMEM_TEAM_WORLD, BARRIER, ))                            \
    G(, void, _sync_all, (void), GCOMM_NV_MEET(NVSHMEM_TEAM_WORLD, SYNC, ))

/* ---- Calls that are plain or on a stream ---- */

#define GCOMM_NV_ELEMENT_CALLS(F, N, T)                                                                      \
    F(N, void, _p, (T *dest, T value, int pe), GCOMM_NV_UPDATE(T, SET, &value))                              \
    F(N, T, _g, (const T *source, int pe), GCOMM_NV_FETCH(T, source, FETCH, NULL, NULL))
/* S is `_vector` or nothing. V is the last parameter, which has `values` or a `value`. */
#define GCOMM_NV_WAIT_ALL_CALL(F, N, T, S, V, values, value)                                                 \
    F(N, void, _wait_until_all##S, (T *ivars, size_t nelems, const int *status, int cmp, V),                 \
      GCOMM_NV_WATCH(T, ivars, nelems, NULL, status, values, value, ALL, true, ))
#define GCOMM_NV_WAIT_CALLS(F, N, T)                                                                         \
    F(N, void, _wait_until, (T *ivar, int cmp, T cmp_value),                                                 \
      GCOMM_NV_WATCH(T, ivar, 1, NULL, NULL, NULL, cmp_value, VALUE, true, ))                                \
    GCOMM_NV_WAIT_ALL_CALL(F, N, T, , T cmp_value, NULL, cmp_value)                                          \
    GCOMM_NV_WAIT_ALL_CALL(F, N, T, _vector, T *cmp_values, cmp_values, 0)
#define GCOMM_NV_WATCHED(X, A) GCOMM_SHMEM_WATCHED(X, A) GCOMM_SHMEM_AMO_ALIASES(X, A)

#define GCOMM_NV_STREAM_CALLS(F) GCOMM_NV_NUMBERS(GCOMM_NV_ELEMENT_CALLS, F) GCOMM_NV_WATCHED(GCOMM_NV_WAIT_CALLS, F)
#define GCOMM_NV_SIGNAL_WAIT(then) GCOMM_NV_WATCH(uint64_t, sig_addr, 1, NULL, NULL, NULL, cmp_value, VALUE, true, then)
#define GCOMM_NV_SIGNAL_OP (word, ({sig_addr, signal, 0, pe, sig_op, 8, false, true}), )

/* ---- Calls that are only plain ---- */

#define GCOMM_NV_UPDATE_CALLS(F, N, T, name, op)                                                             \
    F(N, void, _atomic##name, (T *dest, T value, int pe), GCOMM_NV_UPDATE(T, op, &value))                    \
    F(N, T, _atomic_fetch##name, (T *dest, T value, int pe), GCOMM_NV_FETCH(T, dest, op, &value, NULL))
#define GCOMM_NV_AMO_CALLS(F, N, T)                                                                          \
    GCOMM_NV_UPDATE_CALLS(F, N, T, _add, ADD)                                                                \
    F(N, void, _atomic_inc, (T *dest, int pe), GCOMM_NV_INC(T, false, ))                                     \
    F(N, T, _atomic_fetch_inc, (T *dest, int pe), GCOMM_NV_INC(T, true, GCOMM_NV_RETURN(T)))                 \
    F(N, T, _atomic_compare_swap, (T *dest, T cond, T value, int pe),                                        \
      GCOMM_NV_FETCH(T, dest, COMPARE_SWAP, &value, &cond))                                                  \
    GCOMM_NV_EXTENDED_AMO_CALLS(F, N, T)
#define GCOMM_NV_EXTENDED_AMO_CALLS(F, N, T)                                                                 \
    F(N, T, _atomic_fetch, (const T *source, int pe), GCOMM_NV_FETCH(T, source, FETCH, NULL, NULL))          \
    F(N, void, _atomic_set, (T *dest, T value, int pe), GCOMM_NV_UPDATE(T, SET, &value))                     \
    F(N, T, _atomic_swap, (T *dest, T value, int pe), GCOMM_NV_FETCH(T, dest, SWAP, &value, NULL))
#define GCOMM_NV_BITWISE_AMO_CALLS(F, N, T)                                                                  \
    GCOMM_NV_UPDATE_CALLS(F, N, T, _and, AND) GCOMM_NV_UPDATE_CALLS(F, N, T, _or, OR)                        \
    GCOMM_NV_UPDATE_CALLS(F, N, T, _xor, XOR)

#define GCOMM_NV_CHOICE_CALLS(F, N, T, call, waits, S, V, values, value)                                     \
    F(N, size_t, call##_any##S, (T *ivars, size_t nelems, const int *status, int cmp, V),                    \
      GCOMM_NV_WATCH(T, ivars, nelems, NULL, status, values, value, ANY, waits, return answer;))             \
    F(N, size_t, call##_some##S, (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, V),  \
      GCOMM_NV_WATCH(T, ivars, nelems, indices, status, values, value, SOME, waits, return answer;))
#define GCOMM_NV_SET_CALLS(F, N, T, S, V, values, value)                                                     \
    GCOMM_NV_CHOICE_CALLS(F, N, T, _wait_until, true, S, V, values, value)                                   \
    GCOMM_NV_CHOICE_CALLS(F, N, T, _test, false, S, V, values, value)                                        \
    F(N, int, _test_all##S, (T *ivars, size_t nelems, const int *status, int cmp, V),                        \
      GCOMM_NV_WATCH(T, ivars, nelems, NULL, status, values, value, ALL, false, return (int)answer;))
#define GCOMM_NV_TEST_CALLS(F, N, T)                                                                         \
    F(N, int, _test, (T *ivar, int cmp, T cmp_value),                                                        \
      GCOMM_NV_WATCH(T, ivar, 1, NULL, NULL, NULL, cmp_value, ALL, false, return (int)answer;))              \
    GCOMM_NV_SET_CALLS(F, N, T, , T cmp_value, NULL, cmp_value)                                              \
    GCOMM_NV_SET_CALLS(F, N, T, _vector, T *cmp_values, cmp_values, 0)

#define GCOMM_NV_PLAIN_CALLS(F)                                                                              \
    GCOMM_SHMEM_AMO(GCOMM_NV_AMO_CALLS, F) GCOMM_SHMEM_AMO_ALIASES(GCOMM_NV_AMO_CALLS, F)                    \
    GCOMM_SHMEM_FLOATS(GCOMM_NV_EXTENDED_AMO_CALLS, F) GCOMM_SHMEM_BITWISE_AMO(GCOMM_NV_BITWISE_AMO_CALLS, F) \
    GCOMM_SHMEM_WIDE_UINTN(GCOMM_NV_BITWISE_AMO_CALLS, F) GCOMM_NV_WATCHED(GCOMM_NV_TEST_CALLS, F)           \
    F(, uint64_t, _signal_wait_until, (uint64_t *sig_addr, int cmp, uint64_t cmp_value),                     \
      GCOMM_NV_SIGNAL_WAIT(return answer;))                                                                  \
    F(, uint64_t, _signal_fetch, (uint64_t *sig_addr),                                                       \
      (watch, ({sig_addr, 1, NULL, NULL, NULL, 0, GCOMM_GPU_GE, GCOMM_GPU_VALUE, 8, false, false}), return answer;)) \
    F(x, void, _signal_op, (uint64_t *sig_addr, uint64_t signal, int sig_op, int pe), GCOMM_NV_SIGNAL_OP)

/* NOLINTEND(bugprone-macro-parentheses) */
// clang-format on

#endif
