#include "common/reduction_table.h"

const char *type_name(gcomm_type_t type)
{
#define TYPE_ROW(name, ...) [GCOMM_##name] = #name,
    static const char *const names[] = {ELEMENT_TYPES(TYPE_ROW)};
    return names[type];
}

const char *operation_name(gcomm_op_t op)
{
#define OPERATION_ROW(name) [GCOMM_##name] = #name,
    static const char *const names[] = {OPERATIONS(OPERATION_ROW)};
    return names[op];
}

enum reduction reduction_find(gcomm_type_t type, gcomm_op_t op)
{
    /* Stored from 1, so that the gaps read as absent. */
#define REDUCTION_ROW(type, op) [GCOMM_##type][GCOMM_##op] = REDUCTION_##type##_##op + 1,
    static const uint8_t rows[TYPE_COUNT][OPERATION_COUNT] = {REDUCTIONS(REDUCTION_ROW)};

    /* Wrapping arithmetic ignores the sign, and bitwise operations the width too. */
    if (type_is_integer(type) && op >= GCOMM_AND && op <= GCOMM_XOR)
        type = GCOMM_U8;
    else if (type_is_integer(type) && (op == GCOMM_SUM || op == GCOMM_PROD || op == GCOMM_SCALED_SUM))
        type |= GCOMM_U8 - GCOMM_I8;
    return rows[type][op] ? rows[type][op] - 1 : REDUCTION_COUNT;
}
