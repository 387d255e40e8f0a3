#include "libgcomm/nccl/operations.h"

#include "common/reduction_table.h"

#include <math.h>
#include <string.h>

static const gcomm_type_t types[ncclNumTypes] = {
    [ncclInt8] = GCOMM_I8,       [ncclUint8] = GCOMM_U8,           [ncclInt32] = GCOMM_I32,
    [ncclUint32] = GCOMM_U32,    [ncclInt64] = GCOMM_I64,          [ncclUint64] = GCOMM_U64,
    [ncclFloat16] = GCOMM_F16,   [ncclFloat32] = GCOMM_F32,        [ncclFloat64] = GCOMM_F64,
    [ncclBfloat16] = GCOMM_BF16, [ncclFloat8e4m3] = GCOMM_F8_E4M3, [ncclFloat8e5m2] = GCOMM_F8_E5M2,
};

static const gcomm_op_t operations[ncclNumOps] = {
    [ncclSum] = GCOMM_SUM, [ncclProd] = GCOMM_PROD, [ncclMax] = GCOMM_MAX,
    [ncclMin] = GCOMM_MIN, [ncclAvg] = GCOMM_AVG,
};

union scalar {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    int64_t i64;
    float f32;
    double f64;
};

ncclResult_t operations_find_type(const char *function, ncclDataType_t type, gcomm_type_t *found)
{
    if ((unsigned)type >= ncclNumTypes)
        return FACE_REFUSE(function, "%d is not a type; pass one of ncclDataType_t, such as ncclFloat32",
                           type);
    *found = types[type];
    return ncclSuccess;
}

/* One without infinities uses its highest exponent for numbers too, but for one NaN. */
static double widen(unsigned bits, int exponent_bits, int fraction_bits, bool has_infinities)
{
    unsigned one = 1U << fraction_bits, highest = (1U << exponent_bits) - 1;
    unsigned fraction = bits % one, exponent = bits / one & highest;
    double size =
        ldexp(exponent ? one + fraction : 2 * fraction, (int)(exponent - highest / 2) - fraction_bits);
    if (exponent == highest && (has_infinities || fraction == one - 1))
        size = fraction ? NAN : INFINITY;
    return bits >> (exponent_bits + fraction_bits) ? -size : size;
}

/* Integers wrap, so their sign does not matter. */
static double value_of(union scalar scalar, gcomm_type_t type)
{
    switch (type) {
    case GCOMM_F8_E4M3:
        return widen(scalar.u8, 4, 3, false);
    case GCOMM_F8_E5M2:
        return widen(scalar.u8, 5, 2, true);
    case GCOMM_F16:
        return widen(scalar.u16, 5, 10, true);
    case GCOMM_BF16:
        return widen(scalar.u16, 8, 7, true);
    case GCOMM_F32:
        return scalar.f32;
    case GCOMM_F64:
        return scalar.f64;
    default:
        return type_size(type) == 1 ? scalar.u8 : type_size(type) == 4 ? scalar.u32 : (double)scalar.i64;
    }
}

static ncclResult_t read_scale(const char *function, const void *address, gcomm_type_t type, double *scale)
{
    union scalar scalar = {.i64 = 0};
    memcpy(&scalar, address, type_size(type));
    *scale = value_of(scalar, type);
    if ((type == GCOMM_I64 || type == GCOMM_U64) && (*scale >= 0x1p63 || (int64_t)*scale != scalar.i64))
        return FACE_FAIL(ncclInvalidUsage, function,
                         "a scalar of more than 53 significant bits is not supported; multiply beforehand");
    return ncclSuccess;
}

static ncclResult_t refuse_operation(const char *function, ncclRedOp_t op)
{
    return FACE_REFUSE(
        function,
        "%d is not an operation; pass one such as ncclSum, or one that ncclRedOpCreatePreMulSum "
        "has made on this communicator",
        op);
}

static ncclResult_t set_scale(const char *function, ncclComm_t comm, ncclRedOp_t op, ncclDataType_t type,
                              cudaStream_t stream)
{
    struct belonging made = {.kind = BELONGING_OPERATION, .name = op};
    union scalar copy;
    if (!comm_find_belonging(comm, &made))
        return refuse_operation(function, op);
    if (made.type != type)
        return FACE_REFUSE(function, "the operation was made for type %d, not %d; make one for each type",
                           made.type, type);
    if (made.scalar && comm->device.context) {
        CHECK(face_settle(
            function, gcommi_device_read(comm->device, &copy, made.scalar, type_size(types[type]), stream)));
        made.scalar = &copy;
    }
    if (made.scalar)
        CHECK(read_scale(function, made.scalar, types[type], &made.scale));
    return face_settle(function, gcomm_team_set_scale(comm->team, made.scale));
}

ncclResult_t operations_find(const char *function, ncclComm_t comm, ncclRedOp_t op, ncclDataType_t type,
                             cudaStream_t stream, gcomm_op_t *found)
{
    bool is_built_in = (unsigned)op < ncclNumOps;
    *found = is_built_in ? operations[op] : GCOMM_SCALED_SUM;
    return is_built_in ? ncclSuccess : set_scale(function, comm, op, type, stream);
}

DEFINE(ncclRedOpCreatePreMulSum, ncclRedOp_t *op, void *scalar, ncclDataType_t type,
       ncclScalarResidence_t residence, ncclComm_t comm)
{
    struct belonging made = {.kind = BELONGING_OPERATION, .type = type};
    gcomm_type_t found;
    FACE_NEED(FUNCTION, op);
    FACE_NEED(FUNCTION, scalar);
    CHECK(operations_find_type(FUNCTION, type, &found));
    if (residence == ncclScalarDevice)
        made.scalar = scalar;
    else if (residence == ncclScalarHostImmediate)
        CHECK(read_scale(FUNCTION, scalar, found, &made.scale));
    else
        return FACE_REFUSE(FUNCTION, "%d is neither ncclScalarDevice nor ncclScalarHostImmediate", residence);
    CHECK(comm_add_belonging(FUNCTION, comm, made, ncclNumOps, &made.name));
    *op = (ncclRedOp_t)made.name;
    return ncclSuccess;
}

DEFINE(ncclRedOpDestroy, ncclRedOp_t op, ncclComm_t comm)
{
    CHECK(comm_hold(FUNCTION, comm));
    bool is_known = comm_remove_belonging(comm, (struct belonging){.kind = BELONGING_OPERATION, .name = op});
    comm_let_go(comm);
    return is_known
               ? ncclSuccess
               : FACE_REFUSE(FUNCTION,
                             "%d did not come from ncclRedOpCreatePreMulSum on this communicator, or has "
                             "been destroyed",
                             op);
}
