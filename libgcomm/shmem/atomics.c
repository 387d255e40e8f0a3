/* shmem.h: atomics. */
#include "libgcomm/shmem/access.h"
#include "libgcomm/shmem/teams.h"

#define WORD(T, value) word_from_value(&(T){value}, sizeof(T))
#define ATOMIC(T, at, op, operand, expected, fetched, waits)                                \
    access_atomic(FUNCTION, (void *)(at),                                                   \
                  (struct word_atomic){WORD(T, operand), WORD(T, expected), op, sizeof(T)}, \
                  teams_world_pe(FUNCTION, ctx, pe), fetched, waits)

#define UPDATE(T, op, operand) ATOMIC(T, dest, op, operand, 0, NULL, false)
#define FETCH_NBI(T, at, op, operand, expected) ATOMIC(T, at, op, operand, expected, fetch, false)
#define FETCH(T, at, op, operand, expected)              \
    T before;                                            \
    ATOMIC(T, at, op, operand, expected, &before, true); \
    return before

#define DO_set(T) UPDATE(T, WORD_SET, value)
#define DO_inc(T) UPDATE(T, WORD_ADD, 1)
#define DO_add(T) UPDATE(T, WORD_ADD, value)
#define DO_bit_and(T) UPDATE(T, WORD_AND, value)
#define DO_bit_or(T) UPDATE(T, WORD_OR, value)
#define DO_bit_xor(T) UPDATE(T, WORD_XOR, value)

#define DO_fetch(T) FETCH(T, source, WORD_FETCH, 0, 0)
#define DO_swap(T) FETCH(T, dest, WORD_SWAP, value, 0)
#define DO_compare_swap(T) FETCH(T, dest, WORD_COMPARE_SWAP, value, cond)
#define DO_fetch_inc(T) FETCH(T, dest, WORD_ADD, 1, 0)
#define DO_fetch_add(T) FETCH(T, dest, WORD_ADD, value, 0)
#define DO_fetch_bit_and(T) FETCH(T, dest, WORD_AND, value, 0)
#define DO_fetch_bit_or(T) FETCH(T, dest, WORD_OR, value, 0)
#define DO_fetch_bit_xor(T) FETCH(T, dest, WORD_XOR, value, 0)

#define DO_fetch_nbi(T) FETCH_NBI(T, source, WORD_FETCH, 0, 0)
#define DO_swap_nbi(T) FETCH_NBI(T, dest, WORD_SWAP, value, 0)
#define DO_compare_swap_nbi(T) FETCH_NBI(T, dest, WORD_COMPARE_SWAP, value, cond)
#define DO_fetch_inc_nbi(T) FETCH_NBI(T, dest, WORD_ADD, 1, 0)
#define DO_fetch_add_nbi(T) FETCH_NBI(T, dest, WORD_ADD, value, 0)
#define DO_fetch_bit_and_nbi(T) FETCH_NBI(T, dest, WORD_AND, value, 0)
#define DO_fetch_bit_or_nbi(T) FETCH_NBI(T, dest, WORD_OR, value, 0)
#define DO_fetch_bit_xor_nbi(T) FETCH_NBI(T, dest, WORD_XOR, value, 0)

GCOMM_SHMEM_ATOMICS(GCOMM_SHMEM_EVERY, DEFINE_TWINS)
GCOMM_SHMEM_OLD_ATOMICS(GCOMM_SHMEM_EVERY, DEFINE_ROW)
