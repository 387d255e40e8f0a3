/* Reductions, on gcomm_allreduce where that has the type. */
#pragma once

#include "libgcomm/shmem/moves.h"

enum number_kind {
    NUMBER_UNSIGNED,
    NUMBER_SIGNED,
    NUMBER_REAL,
    NUMBER_LONG_REAL,
    NUMBER_COMPLEX,
};

// clang-format off
#define NUMBER_KIND(T)                                                                                       \
    _Generic((T)0, float: NUMBER_REAL, double: NUMBER_REAL, long double: NUMBER_LONG_REAL,                   \
             float _Complex: NUMBER_COMPLEX, double _Complex: NUMBER_COMPLEX,                                \
             default: (double)(T)-1 < 0 ? NUMBER_SIGNED : NUMBER_UNSIGNED)
// clang-format on

void reductions_run(const struct collective *call, enum number_kind kind, gcomm_op_t op);
