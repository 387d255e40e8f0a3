/* The one table of element types and operations, from which the CPU code and the kernels are generated. */
#pragma once

#include <gcomm.h>
#include <stdbool.h>
#include <stdint.h>

/* X(NAME, as stored, as accumulated, format). Each back end has a FORMAT_widen and a FORMAT_narrow. */
#define ELEMENT_TYPES(X)               \
    X(I8, int8_t, int8_t, native)      \
    X(U8, uint8_t, uint8_t, native)    \
    X(I16, int16_t, int16_t, native)   \
    X(U16, uint16_t, uint16_t, native) \
    X(I32, int32_t, int32_t, native)   \
    X(U32, uint32_t, uint32_t, native) \
    X(I64, int64_t, int64_t, native)   \
    X(U64, uint64_t, uint64_t, native) \
    X(F16, uint16_t, float, f16)       \
    X(BF16, uint16_t, float, bf16)     \
    X(F32, float, float, native)       \
    X(F64, double, double, native)     \
    X(F8_E4M3, uint8_t, float, e4m3)   \
    X(F8_E5M2, uint8_t, float, e5m2)

#define OPERATIONS(X) X(SUM) X(PROD) X(MIN) X(MAX) X(AND) X(OR) X(XOR) X(AVG) X(SCALED_SUM)

/* Each back end has its own SELECT(condition, then, otherwise), for scalars or for vectors. */
#define COMBINE_SUM(a, b) ((a) + (b))
#define COMBINE_PROD(a, b) (1U * (a) * (b)) /* short integers would be promoted to int, and overflow */
#define COMBINE_MIN(a, b) SELECT(((b) < (a)) | ((b) != (b)), b, a)
#define COMBINE_MAX(a, b) SELECT(((b) > (a)) | ((b) != (b)), b, a)
#define COMBINE_AND(a, b) ((a) & (b))
#define COMBINE_OR(a, b) ((a) | (b))
#define COMBINE_XOR(a, b) ((a) ^ (b))
#define COMBINE_AVG COMBINE_SUM
#define COMBINE_SCALED_SUM COMBINE_SUM

/* Two operations also apply an operand, a double, to each accumulated element. AVG does that to the sum.
 * SCALED_SUM does it to a rank's own input alone, which is then rounded, and summed as by SUM. */
#define HAS_OPERAND(op) ((op) == GCOMM_AVG || (op) == GCOMM_SCALED_SUM)
#define IS_FLOAT(wide) ((wide)0.5 != 0)
#define APPLY_OPERAND(op, wide, a, operand)               \
    ((op) == GCOMM_AVG ? (wide)((a) / (int64_t)(operand)) \
     : IS_FLOAT(wide)  ? (wide)((a) * (wide)(operand))    \
                       : (wide)COMBINE_PROD(a, (wide)(int64_t)(operand)))

#define SIGNED_REDUCTIONS(X, type) X(type, MIN) X(type, MAX) X(type, AVG)
#define NUMBER_REDUCTIONS(X, type) X(type, SUM) X(type, PROD) X(type, SCALED_SUM) SIGNED_REDUCTIONS(X, type)
#define BIT_REDUCTIONS(X, type) X(type, AND) X(type, OR) X(type, XOR)

/* X(TYPE, OP): the pairs that have code of their own. reduction_find maps the others onto them. */
// clang-format off
#define REDUCTIONS(X)                                                                                    \
    SIGNED_REDUCTIONS(X, I8) SIGNED_REDUCTIONS(X, I16) SIGNED_REDUCTIONS(X, I32) SIGNED_REDUCTIONS(X, I64)     \
    NUMBER_REDUCTIONS(X, U8) NUMBER_REDUCTIONS(X, U16) NUMBER_REDUCTIONS(X, U32) NUMBER_REDUCTIONS(X, U64) \
    NUMBER_REDUCTIONS(X, F16) NUMBER_REDUCTIONS(X, BF16) NUMBER_REDUCTIONS(X, F32) NUMBER_REDUCTIONS(X, F64) \
    NUMBER_REDUCTIONS(X, F8_E4M3) NUMBER_REDUCTIONS(X, F8_E5M2) BIT_REDUCTIONS(X, U8)

#define TABLE_COUNT_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
enum {
    TYPE_COUNT = 0 ELEMENT_TYPES(TABLE_COUNT_ONE),
    OPERATION_COUNT = 0 OPERATIONS(TABLE_COUNT_ONE),
};

#define REDUCTION_ENUMERATOR(type, op) REDUCTION_##type##_##op,
enum reduction { REDUCTIONS(REDUCTION_ENUMERATOR) REDUCTION_COUNT };
// clang-format on

static inline size_t type_size(gcomm_type_t type)
{
#define TYPE_SIZE_ROW(name, stored, ...) sizeof(stored),
    static const uint8_t sizes[] = {ELEMENT_TYPES(TYPE_SIZE_ROW)};
    return sizes[type];
}

static inline bool type_is_integer(gcomm_type_t type)
{
    return type <= GCOMM_U64;
}

const char *type_name(gcomm_type_t type);
const char *operation_name(gcomm_op_t op);

/* Returns REDUCTION_COUNT if `op` is not defined on `type`. */
enum reduction reduction_find(gcomm_type_t type, gcomm_op_t op);
