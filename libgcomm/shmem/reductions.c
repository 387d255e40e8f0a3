#include "libgcomm/shmem/reductions.h"

#include "common/reduction_table.h"

#include <stdlib.h>

enum {
    GATHERED_BYTES = 1 << 20,
};

#define SELECT(condition, then, otherwise) ((condition) ? (then) : (otherwise))

static void fold(enum number_kind kind, size_t bytes, gcomm_op_t op, void *result, const void *next)
{
    long double *a = result;
    const long double *b = next;
    if (kind == NUMBER_LONG_REAL)
        *a = op == GCOMM_SUM    ? *a + *b
             : op == GCOMM_PROD ? *a * *b
             : op == GCOMM_MIN  ? COMBINE_MIN(*a, *b)
                                : COMBINE_MAX(*a, *b);
    else if (bytes == sizeof(float _Complex))
        *(float _Complex *)result *= *(const float _Complex *)next;
    else
        *(double _Complex *)result *= *(const double _Complex *)next;
}

/* For long doubles and complex products: every PE gets all operands, and combines them in order. */
static void gather_and_fold(const struct collective *call, enum number_kind kind, gcomm_op_t op, size_t bytes)
{
    size_t size = call->team->size, element = call->element_bytes;
    size_t most = MIN(MAX(GATHERED_BYTES / size / element, 1) * element, bytes);
    char *all = face_allocate(call->function, most * size, 1);
    for (size_t offset = 0; offset < bytes; offset += most) {
        size_t part = MIN(most, bytes - offset);
        gcommi_settle(call->function, gcomm_allgather((const char *)call->source + offset, all, part,
                                                      GCOMM_U8, call->team->team));
        for (size_t rank = 1; rank < size; rank++)
            for (size_t at = 0; at < part; at += element)
                fold(kind, element, op, all + at, all + rank * part + at);
        memcpy((char *)call->dest + offset, all, part);
    }
    free(all);
}

static gcomm_type_t type_of(enum number_kind kind, size_t bytes)
{
    static const gcomm_type_t integers[][sizeof(int64_t) + 1] = {
        [NUMBER_UNSIGNED] = {[1] = GCOMM_U8, [2] = GCOMM_U16, [4] = GCOMM_U32, [8] = GCOMM_U64},
        [NUMBER_SIGNED] = {[1] = GCOMM_I8, [2] = GCOMM_I16, [4] = GCOMM_I32, [8] = GCOMM_I64},
    };
    return kind <= NUMBER_SIGNED ? integers[kind][bytes] : bytes == sizeof(float) ? GCOMM_F32 : GCOMM_F64;
}

void reductions_run(const struct collective *call, enum number_kind kind, gcomm_op_t op)
{
    size_t bytes = collective_check(call, 1, 1), parts = kind == NUMBER_COMPLEX ? 2 : 1;
    if (kind == NUMBER_LONG_REAL || (kind == NUMBER_COMPLEX && op == GCOMM_PROD))
        gather_and_fold(call, kind, op, bytes);
    else
        gcommi_settle(call->function, gcomm_allreduce(call->source, call->dest, call->count * parts,
                                                      type_of(kind, call->element_bytes >> (parts - 1)), op,
                                                      call->team->team));
}
