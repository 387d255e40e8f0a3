/* The one table of OpenSHMEM's typed calls, from which their declarations, their generic forms and their
 * definitions come. Programs include shmem.h.
 *
 * A list of types calls X(A, _name, type). A family of calls gives F(_name, type, result, _call, deed,
 * parameters, arguments) for each, where calls with one deed are done alike. */
#ifndef GCOMM_SHMEM_TABLE_H
#define GCOMM_SHMEM_TABLE_H

// clang-format off
/* NOLINTBEGIN(bugprone-macro-parentheses) */

/* ---- Types that differ from one another, and those that are only other names for them ---- */

#define GCOMM_SHMEM_WIDE_SIGNED(X, A) X(A, _int, int) X(A, _long, long) X(A, _longlong, long long)
#define GCOMM_SHMEM_WIDE_UNSIGNED(X, A) \
    X(A, _uint, unsigned) X(A, _ulong, unsigned long) X(A, _ulonglong, unsigned long long)
#define GCOMM_SHMEM_NARROW_UNSIGNED(X, A) X(A, _uchar, unsigned char) X(A, _ushort, unsigned short)
#define GCOMM_SHMEM_FLOATS(X, A) X(A, _float, float) X(A, _double, double)
#define GCOMM_SHMEM_COMPLEX(X, A) X(A, _complexf, float _Complex) X(A, _complexd, double _Complex)
#define GCOMM_SHMEM_WIDE_INTN(X, A) X(A, _int32, int32_t) X(A, _int64, int64_t)
#define GCOMM_SHMEM_WIDE_UINTN(X, A) X(A, _uint32, uint32_t) X(A, _uint64, uint64_t)
#define GCOMM_SHMEM_NARROW_INTN(X, A) X(A, _int8, int8_t) X(A, _int16, int16_t)
#define GCOMM_SHMEM_NARROW_UINTN(X, A) X(A, _uint8, uint8_t) X(A, _uint16, uint16_t)
#define GCOMM_SHMEM_NONE(X, A)

#define GCOMM_SHMEM_AMO(X, A) GCOMM_SHMEM_WIDE_SIGNED(X, A) GCOMM_SHMEM_WIDE_UNSIGNED(X, A)
#define GCOMM_SHMEM_AMO_ALIASES(X, A) \
    GCOMM_SHMEM_WIDE_INTN(X, A) GCOMM_SHMEM_WIDE_UINTN(X, A) X(A, _size, size_t) X(A, _ptrdiff, ptrdiff_t)
#define GCOMM_SHMEM_EXTENDED_AMO(X, A) GCOMM_SHMEM_AMO(X, A) GCOMM_SHMEM_FLOATS(X, A)
#define GCOMM_SHMEM_BITWISE_AMO(X, A) GCOMM_SHMEM_WIDE_UNSIGNED(X, A) GCOMM_SHMEM_WIDE_INTN(X, A)
#define GCOMM_SHMEM_WATCHED(X, A) GCOMM_SHMEM_AMO(X, A) X(A, _short, short) X(A, _ushort, unsigned short)
#define GCOMM_SHMEM_OLD_INTEGERS(X, A) GCOMM_SHMEM_WIDE_SIGNED(X, A) X(A, _short, short)
#define GCOMM_SHMEM_OLD_REALS(X, A) \
    GCOMM_SHMEM_OLD_INTEGERS(X, A) GCOMM_SHMEM_FLOATS(X, A) X(A, _longdouble, long double)
#define GCOMM_SHMEM_OLD_NUMBERS(X, A) GCOMM_SHMEM_OLD_REALS(X, A) GCOMM_SHMEM_COMPLEX(X, A)
#define GCOMM_SHMEM_RMA(X, A)                                                                     \
    GCOMM_SHMEM_OLD_REALS(X, A) GCOMM_SHMEM_WIDE_UNSIGNED(X, A) GCOMM_SHMEM_NARROW_UNSIGNED(X, A) \
    X(A, _char, char) X(A, _schar, signed char)
#define GCOMM_SHMEM_RMA_ALIASES(X, A) \
    GCOMM_SHMEM_AMO_ALIASES(X, A) GCOMM_SHMEM_NARROW_INTN(X, A) GCOMM_SHMEM_NARROW_UINTN(X, A)
#define GCOMM_SHMEM_NUMBERS(X, A) GCOMM_SHMEM_RMA(X, A) GCOMM_SHMEM_COMPLEX(X, A)
#define GCOMM_SHMEM_BITS(X, A) \
    GCOMM_SHMEM_BITWISE_AMO(X, A) GCOMM_SHMEM_NARROW_UNSIGNED(X, A) GCOMM_SHMEM_NARROW_INTN(X, A)
#define GCOMM_SHMEM_BITS_ALIASES(X, A) \
    GCOMM_SHMEM_WIDE_UINTN(X, A) GCOMM_SHMEM_NARROW_UINTN(X, A) X(A, _size, size_t)

/* ---- Calls that have a twin with a context ---- */

/* S is a size in the name, and P is what the pointers point to. */
#define GCOMM_SHMEM_BLOCK_CALLS(F, N, T, S, P)                                                               \
    F(N, T, void, _put##S, put, (P *dest, const P *source, size_t nelems, int pe), (dest, source, nelems, pe)) \
    F(N, T, void, _get##S, get, (P *dest, const P *source, size_t nelems, int pe), (dest, source, nelems, pe)) \
    F(N, T, void, _put##S##_nbi, put, (P *dest, const P *source, size_t nelems, int pe),                     \
      (dest, source, nelems, pe))                                                                            \
    F(N, T, void, _get##S##_nbi, get_nbi, (P *dest, const P *source, size_t nelems, int pe),                 \
      (dest, source, nelems, pe))                                                                            \
    GCOMM_SHMEM_SIGNAL_CALL(F, N, T, _put##S##_signal, P)                                                    \
    GCOMM_SHMEM_SIGNAL_CALL(F, N, T, _put##S##_signal_nbi, P)
#define GCOMM_SHMEM_SIGNAL_CALL(F, N, T, call, P)                                                            \
    F(N, T, void, call, put_signal,                                                                          \
      (P *dest, const P *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe),    \
      (dest, source, nelems, sig_addr, signal, sig_op, pe))
#define GCOMM_SHMEM_STRIDED_CALL(F, N, T, call, deed, P)                                                     \
    F(N, T, void, call, deed, (P *dest, const P *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, int pe), \
      (dest, source, dst, sst, nelems, pe))
#define GCOMM_SHMEM_ARRAY_CALLS(F, N, T, S, P)                                                               \
    GCOMM_SHMEM_BLOCK_CALLS(F, N, T, S, P)                                                                   \
    GCOMM_SHMEM_STRIDED_CALL(F, N, T, _iput##S, iput, P) GCOMM_SHMEM_STRIDED_CALL(F, N, T, _iget##S, iget, P)
#define GCOMM_SHMEM_RMA_CALLS(F, N, T)                                                                       \
    GCOMM_SHMEM_ARRAY_CALLS(F, N, T, , T)                                                                    \
    F(N, T, void, _p, p, (T *dest, T value, int pe), (dest, value, pe))                                      \
    F(N, T, T, _g, g, (const T *source, int pe), (source, pe))
#define GCOMM_SHMEM_SIZED_RMA_CALLS(F)                                                                       \
    GCOMM_SHMEM_BLOCK_CALLS(F, , char, mem, void)                                                            \
    GCOMM_SHMEM_ARRAY_CALLS(F, , char, 8, void) GCOMM_SHMEM_ARRAY_CALLS(F, , char[2], 16, void)              \
    GCOMM_SHMEM_ARRAY_CALLS(F, , char[4], 32, void) GCOMM_SHMEM_ARRAY_CALLS(F, , char[8], 64, void)          \
    GCOMM_SHMEM_ARRAY_CALLS(F, , char[16], 128, void)

#define GCOMM_SHMEM_UPDATE_CALLS(F, N, T, op, deed)                                                          \
    F(N, T, void, _atomic##op, deed, (T *dest, T value, int pe), (dest, value, pe))                          \
    F(N, T, T, _atomic_fetch##op, fetch_##deed, (T *dest, T value, int pe), (dest, value, pe))               \
    F(N, T, void, _atomic_fetch##op##_nbi, fetch_##deed##_nbi, (T *fetch, T *dest, T value, int pe),         \
      (fetch, dest, value, pe))
#define GCOMM_SHMEM_AMO_CALLS(F, N, T)                                                                       \
    GCOMM_SHMEM_UPDATE_CALLS(F, N, T, _add, add)                                                             \
    F(N, T, void, _atomic_inc, inc, (T *dest, int pe), (dest, pe))                                           \
    F(N, T, T, _atomic_fetch_inc, fetch_inc, (T *dest, int pe), (dest, pe))                                  \
    F(N, T, void, _atomic_fetch_inc_nbi, fetch_inc_nbi, (T *fetch, T *dest, int pe), (fetch, dest, pe))      \
    F(N, T, T, _atomic_compare_swap, compare_swap, (T *dest, T cond, T value, int pe), (dest, cond, value, pe)) \
    F(N, T, void, _atomic_compare_swap_nbi, compare_swap_nbi, (T *fetch, T *dest, T cond, T value, int pe),  \
      (fetch, dest, cond, value, pe))
#define GCOMM_SHMEM_EXTENDED_AMO_CALLS(F, N, T)                                                              \
    F(N, T, T, _atomic_fetch, fetch, (const T *source, int pe), (source, pe))                                \
    F(N, T, void, _atomic_fetch_nbi, fetch_nbi, (T *fetch, const T *source, int pe), (fetch, source, pe))    \
    F(N, T, void, _atomic_set, set, (T *dest, T value, int pe), (dest, value, pe))                           \
    F(N, T, T, _atomic_swap, swap, (T *dest, T value, int pe), (dest, value, pe))                            \
    F(N, T, void, _atomic_swap_nbi, swap_nbi, (T *fetch, T *dest, T value, int pe), (fetch, dest, value, pe))
#define GCOMM_SHMEM_BITWISE_AMO_CALLS(F, N, T)                                                               \
    GCOMM_SHMEM_UPDATE_CALLS(F, N, T, _and, bit_and) GCOMM_SHMEM_UPDATE_CALLS(F, N, T, _or, bit_or)          \
    GCOMM_SHMEM_UPDATE_CALLS(F, N, T, _xor, bit_xor)

/* ---- The others ---- */

#define GCOMM_SHMEM_OLD_AMO_CALLS(F, N, T)                                                                   \
    F(N, T, void, _add, add, (T *dest, T value, int pe), (dest, value, pe))                                  \
    F(N, T, T, _fadd, fetch_add, (T *dest, T value, int pe), (dest, value, pe))                              \
    F(N, T, void, _inc, inc, (T *dest, int pe), (dest, pe))                                                  \
    F(N, T, T, _finc, fetch_inc, (T *dest, int pe), (dest, pe))                                              \
    F(N, T, T, _cswap, compare_swap, (T *dest, T cond, T value, int pe), (dest, cond, value, pe))
#define GCOMM_SHMEM_OLD_EXTENDED_AMO_CALLS(F, N, T)                                                          \
    F(N, T, T, _fetch, fetch, (const T *source, int pe), (source, pe))                                       \
    F(N, T, void, _set, set, (T *dest, T value, int pe), (dest, value, pe))                                  \
    F(N, T, T, _swap, swap, (T *dest, T value, int pe), (dest, value, pe))

#define GCOMM_SHMEM_WATCH_CALLS(F, N, T)                                                                     \
    F(N, T, void, _wait_until, wait_until, (T *ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value))          \
    F(N, T, int, _test, test, (T *ivar, int cmp, T cmp_value), (ivar, cmp, cmp_value))
#define GCOMM_SHMEM_OLD_WATCH_CALLS(F, N, T) F(N, T, void, _wait, wait, (T *ivar, T cmp_value), (ivar, cmp_value))
/* S is `_vector` or nothing, and V and `v` are the last parameter. */
#define GCOMM_SHMEM_WATCH_SET_CALLS(F, N, T, all_result, call, deed, S, V, v)                                \
    F(N, T, all_result, call##_all##S, deed##_all##S, (T *ivars, size_t nelems, const int *status, int cmp, V v), \
      (ivars, nelems, status, cmp, v))                                                                       \
    F(N, T, size_t, call##_any##S, deed##_any##S, (T *ivars, size_t nelems, const int *status, int cmp, V v), \
      (ivars, nelems, status, cmp, v))                                                                       \
    F(N, T, size_t, call##_some##S, deed##_some##S,                                                          \
      (T *ivars, size_t nelems, size_t *indices, const int *status, int cmp, V v),                           \
      (ivars, nelems, indices, status, cmp, v))
#define GCOMM_SHMEM_WATCH_MANY_CALLS(F, N, T)                                                                \
    GCOMM_SHMEM_WATCH_SET_CALLS(F, N, T, void, _wait_until, wait, , T, cmp_value)                            \
    GCOMM_SHMEM_WATCH_SET_CALLS(F, N, T, void, _wait_until, wait, _vector, T *, cmp_values)                  \
    GCOMM_SHMEM_WATCH_SET_CALLS(F, N, T, int, _test, test, , T, cmp_value)                                   \
    GCOMM_SHMEM_WATCH_SET_CALLS(F, N, T, int, _test, test, _vector, T *, cmp_values)

#define GCOMM_SHMEM_TEAM_CALL(F, N, T, call, deed, P)                                                        \
    F(N, T, int, call, deed, (shmem_team_t team, P *dest, const P *source, size_t nelems),                   \
      (team, dest, source, nelems))
#define GCOMM_SHMEM_ANY_MOVE_CALLS(F, N, T, S, P)                                                            \
    GCOMM_SHMEM_TEAM_CALL(F, N, T, _collect##S, collect, P)                                                  \
    GCOMM_SHMEM_TEAM_CALL(F, N, T, _fcollect##S, fcollect, P)                                                \
    GCOMM_SHMEM_TEAM_CALL(F, N, T, _alltoall##S, alltoall, P)                                                \
    F(N, T, int, _alltoalls##S, alltoalls,                                                                   \
      (shmem_team_t team, P *dest, const P *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems),            \
      (team, dest, source, dst, sst, nelems))                                                                \
    F(N, T, int, _broadcast##S, broadcast,                                                                   \
      (shmem_team_t team, P *dest, const P *source, size_t nelems, int PE_root),                             \
      (team, dest, source, nelems, PE_root))
#define GCOMM_SHMEM_MOVE_CALLS(F, N, T) GCOMM_SHMEM_ANY_MOVE_CALLS(F, N, T, , T)
#define GCOMM_SHMEM_BITS_CALLS(F, N, T)                                                                      \
    GCOMM_SHMEM_TEAM_CALL(F, N, T, _and_reduce, bit_and, T) GCOMM_SHMEM_TEAM_CALL(F, N, T, _or_reduce, bit_or, T) \
    GCOMM_SHMEM_TEAM_CALL(F, N, T, _xor_reduce, bit_xor, T)
#define GCOMM_SHMEM_EXTREME_CALLS(F, N, T)                                                                   \
    GCOMM_SHMEM_TEAM_CALL(F, N, T, _max_reduce, largest, T) GCOMM_SHMEM_TEAM_CALL(F, N, T, _min_reduce, least, T)
#define GCOMM_SHMEM_ARITHMETIC_CALLS(F, N, T)                                                                \
    GCOMM_SHMEM_TEAM_CALL(F, N, T, _sum_reduce, sum, T) GCOMM_SHMEM_TEAM_CALL(F, N, T, _prod_reduce, prod, T)

#define GCOMM_SHMEM_SET int PE_start, int logPE_stride, int PE_size
#define GCOMM_SHMEM_SET_CALL(F, T, call, deed)                                                               \
    F(, T, void, call, deed, (void *dest, const void *source, size_t nelems, GCOMM_SHMEM_SET, long *pSync), ())
#define GCOMM_SHMEM_SET_MOVE_CALLS(F, T, S)                                                                  \
    GCOMM_SHMEM_SET_CALL(F, T, _collect##S, collect) GCOMM_SHMEM_SET_CALL(F, T, _fcollect##S, fcollect)      \
    GCOMM_SHMEM_SET_CALL(F, T, _alltoall##S, alltoall)                                                       \
    F(, T, void, _alltoalls##S, alltoalls,                                                                   \
      (void *dest, const void *source, ptrdiff_t dst, ptrdiff_t sst, size_t nelems, GCOMM_SHMEM_SET, long *pSync), \
      ())                                                                                                    \
    F(, T, void, _broadcast##S, old_broadcast,                                                               \
      (void *dest, const void *source, size_t nelems, int PE_root, GCOMM_SHMEM_SET, long *pSync), ())
#define GCOMM_SHMEM_TO_ALL_CALL(F, N, T, call, deed)                                                         \
    F(N, T, void, call, deed, (T *dest, const T *source, int nelems, GCOMM_SHMEM_SET, T *pWrk, long *pSync), ())
#define GCOMM_SHMEM_SET_BITS_CALLS(F, N, T)                                                                  \
    GCOMM_SHMEM_TO_ALL_CALL(F, N, T, _and_to_all, bit_and) GCOMM_SHMEM_TO_ALL_CALL(F, N, T, _or_to_all, bit_or) \
    GCOMM_SHMEM_TO_ALL_CALL(F, N, T, _xor_to_all, bit_xor)
#define GCOMM_SHMEM_SET_EXTREME_CALLS(F, N, T)                                                               \
    GCOMM_SHMEM_TO_ALL_CALL(F, N, T, _max_to_all, largest) GCOMM_SHMEM_TO_ALL_CALL(F, N, T, _min_to_all, least)
#define GCOMM_SHMEM_SET_ARITHMETIC_CALLS(F, N, T)                                                            \
    GCOMM_SHMEM_TO_ALL_CALL(F, N, T, _sum_to_all, sum) GCOMM_SHMEM_TO_ALL_CALL(F, N, T, _prod_to_all, prod)

/* ---- Which types have which calls: G(F, calls, types, aliases) ---- */

#define GCOMM_SHMEM_DISTINCT(F, calls, types, aliases) types(calls, F)
#define GCOMM_SHMEM_EVERY(F, calls, types, aliases) types(calls, F) aliases(calls, F)

#define GCOMM_SHMEM_TRANSFERS(G, F) G(F, GCOMM_SHMEM_RMA_CALLS, GCOMM_SHMEM_RMA, GCOMM_SHMEM_RMA_ALIASES)
#define GCOMM_SHMEM_ATOMICS(G, F)                                                                            \
    G(F, GCOMM_SHMEM_AMO_CALLS, GCOMM_SHMEM_AMO, GCOMM_SHMEM_AMO_ALIASES)                                    \
    G(F, GCOMM_SHMEM_EXTENDED_AMO_CALLS, GCOMM_SHMEM_EXTENDED_AMO, GCOMM_SHMEM_AMO_ALIASES)                  \
    G(F, GCOMM_SHMEM_BITWISE_AMO_CALLS, GCOMM_SHMEM_BITWISE_AMO, GCOMM_SHMEM_WIDE_UINTN)
#define GCOMM_SHMEM_OLD_ATOMICS(G, F)                                                                        \
    G(F, GCOMM_SHMEM_OLD_AMO_CALLS, GCOMM_SHMEM_AMO, GCOMM_SHMEM_AMO_ALIASES)                                \
    G(F, GCOMM_SHMEM_OLD_EXTENDED_AMO_CALLS, GCOMM_SHMEM_EXTENDED_AMO, GCOMM_SHMEM_AMO_ALIASES)
#define GCOMM_SHMEM_WATCHES(G, F)                                                                            \
    G(F, GCOMM_SHMEM_WATCH_CALLS, GCOMM_SHMEM_WATCHED, GCOMM_SHMEM_AMO_ALIASES)                              \
    G(F, GCOMM_SHMEM_WATCH_MANY_CALLS, GCOMM_SHMEM_WATCHED, GCOMM_SHMEM_AMO_ALIASES)                         \
    G(F, GCOMM_SHMEM_OLD_WATCH_CALLS, GCOMM_SHMEM_OLD_INTEGERS, GCOMM_SHMEM_NONE)
#define GCOMM_SHMEM_COLLECTIVES(G, F)                                                                        \
    G(F, GCOMM_SHMEM_MOVE_CALLS, GCOMM_SHMEM_RMA, GCOMM_SHMEM_RMA_ALIASES)                                   \
    G(F, GCOMM_SHMEM_BITS_CALLS, GCOMM_SHMEM_BITS, GCOMM_SHMEM_BITS_ALIASES)                                 \
    G(F, GCOMM_SHMEM_EXTREME_CALLS, GCOMM_SHMEM_RMA, GCOMM_SHMEM_RMA_ALIASES)                                \
    G(F, GCOMM_SHMEM_ARITHMETIC_CALLS, GCOMM_SHMEM_NUMBERS, GCOMM_SHMEM_RMA_ALIASES)

/* These have no generic forms. */
#define GCOMM_SHMEM_SIZED_COLLECTIVES(F) GCOMM_SHMEM_ANY_MOVE_CALLS(F, , char, mem, void)
#define GCOMM_SHMEM_SET_MOVES(F) GCOMM_SHMEM_SET_MOVE_CALLS(F, char[4], 32) GCOMM_SHMEM_SET_MOVE_CALLS(F, char[8], 64)
#define GCOMM_SHMEM_SET_REDUCTIONS(F)                                                                        \
    GCOMM_SHMEM_OLD_INTEGERS(GCOMM_SHMEM_SET_BITS_CALLS, F) GCOMM_SHMEM_OLD_REALS(GCOMM_SHMEM_SET_EXTREME_CALLS, F) \
    GCOMM_SHMEM_OLD_NUMBERS(GCOMM_SHMEM_SET_ARITHMETIC_CALLS, F)

/* All of them, with F for those that have a twin with a context, and G for the rest. */
#define GCOMM_SHMEM_TYPED_CALLS(F, G)                                                                        \
    GCOMM_SHMEM_TRANSFERS(GCOMM_SHMEM_EVERY, F) GCOMM_SHMEM_SIZED_RMA_CALLS(F)                               \
    GCOMM_SHMEM_ATOMICS(GCOMM_SHMEM_EVERY, F) GCOMM_SHMEM_OLD_ATOMICS(GCOMM_SHMEM_EVERY, G)                  \
    GCOMM_SHMEM_WATCHES(GCOMM_SHMEM_EVERY, G) GCOMM_SHMEM_COLLECTIVES(GCOMM_SHMEM_EVERY, G)                  \
    GCOMM_SHMEM_SIZED_COLLECTIVES(G) GCOMM_SHMEM_SET_MOVES(G) GCOMM_SHMEM_SET_REDUCTIONS(G)

#define GCOMM_SHMEM_WITH_CTX(...) (shmem_ctx_t ctx, __VA_ARGS__)

/* NOLINTEND(bugprone-macro-parentheses) */
// clang-format on

#endif
