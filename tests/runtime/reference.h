/* The documented results, worked out slowly and with none of the library's code. Elements are held as bits.
 */
#pragma once

#include <gcomm.h>
#include <stdbool.h>
#include <stdint.h>

uint64_t random_next(uint64_t *state);

/* Floats have mixed magnitudes, so that the order of a sum shows, and now and then a special value. */
uint64_t reference_random_element(gcomm_type_t type, uint64_t *state);

void reference_random_reduction(uint64_t *state, gcomm_type_t *type, gcomm_op_t *op);

/* A rank's input, as it is combined. */
uint64_t reference_prepare(gcomm_type_t type, gcomm_op_t op, uint64_t element, double scale);

/* The first level, in a team of `size`: in order, with short floats rounded once. */
uint64_t reference_reduce_node(gcomm_type_t type, gcomm_op_t op, const uint64_t *elements, int count,
                               int size);

/* The tree over nodes. Overwrites `elements`. */
uint64_t reference_reduce_nodes(gcomm_type_t type, gcomm_op_t op, uint64_t *elements, int count, int size);

/* The same bits, or both NaN. */
bool reference_same(gcomm_type_t type, uint64_t a, uint64_t b);

size_t reference_size(gcomm_type_t type);
