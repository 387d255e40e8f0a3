#include "tests/runtime/reference.h"

#include <math.h>

static const struct format {
    int bits;
    int fraction_bits; /* 0 for integers */
    bool is_signed;
} formats[] = {
    [GCOMM_I8] = {8, 0, true},      [GCOMM_U8] = {8, 0, false},     [GCOMM_I16] = {16, 0, true},
    [GCOMM_U16] = {16, 0, false},   [GCOMM_I32] = {32, 0, true},    [GCOMM_U32] = {32, 0, false},
    [GCOMM_I64] = {64, 0, true},    [GCOMM_U64] = {64, 0, false},   [GCOMM_F16] = {16, 10, true},
    [GCOMM_BF16] = {16, 7, true},   [GCOMM_F32] = {32, 23, true},   [GCOMM_F64] = {64, 52, true},
    [GCOMM_F8_E4M3] = {8, 3, true}, [GCOMM_F8_E5M2] = {8, 2, true},
};

size_t reference_size(gcomm_type_t type)
{
    return formats[type].bits / 8;
}

uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 31) * 0xd6e8feb86659fd93;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return mixed ^ mixed >> 32;
}

static uint64_t low_bits(int count)
{
    return UINT64_MAX >> (64 - count);
}

static int top_exponent(struct format format)
{
    return (1 << (format.bits - 1 - format.fraction_bits)) - 1;
}

/* It uses its top exponent for numbers too, and has one NaN. */
static bool has_no_infinity(struct format format)
{
    return format.fraction_bits == 3;
}

static double decode(struct format format, uint64_t bits)
{
    int exponent = (int)(bits >> format.fraction_bits) & top_exponent(format);
    int scale = top_exponent(format) / 2 + format.fraction_bits;
    uint64_t fraction = bits & low_bits(format.fraction_bits);
    double value = exponent == 0 ? ldexp((double)fraction, 1 - scale)
                   : exponent < top_exponent(format) || (has_no_infinity(format) && fraction < 7)
                       ? ldexp((double)(fraction + low_bits(format.fraction_bits) + 1), exponent - scale)
                   : fraction ? NAN
                              : INFINITY;
    return bits >> (format.bits - 1) ? -value : value;
}

static uint64_t encode(struct format format, double value)
{
    uint64_t infinity = (uint64_t)top_exponent(format) << format.fraction_bits;
    uint64_t largest = has_no_infinity(format) ? infinity + 6 : infinity - (format.bits == 8);
    uint64_t bits = isnan(value) ? low_bits(format.bits - 1) : largest;
    if (isfinite(value)) {
        int bias = top_exponent(format) / 2;
        int exponent = value == 0 || ilogb(value) < 1 - bias ? 1 - bias : ilogb(value);
        bits = (uint64_t)nearbyint(ldexp(fabs(value), format.fraction_bits - exponent));
        bits += (uint64_t)(exponent + bias - 1) << format.fraction_bits;
    }
    return (isnan(value) || bits < largest ? bits : largest) | (uint64_t) !!signbit(value)
                                                                   << (format.bits - 1);
}

uint64_t reference_random_element(gcomm_type_t type, uint64_t *state)
{
    static const double specials[] = {0.0,     -0.0,     INFINITY,  -INFINITY, NAN,
                                      0x1p-20, 0x1p-130, 0x1p-1030, 65504};
    struct format format = formats[type];
    uint64_t bits = random_next(state) & low_bits(format.bits), choice = random_next(state);
    if (!format.fraction_bits || choice % 50 == 0)
        return bits;
    if (choice % 200 == 1)
        return encode(format, specials[choice / 200 % (sizeof specials / sizeof *specials)]);
    return encode(format, ldexp((double)(int64_t)random_next(state), (int)(choice / 200 % 8) - 66));
}

void reference_random_reduction(uint64_t *state, gcomm_type_t *type, gcomm_op_t *op)
{
    *type = random_next(state) % (sizeof formats / sizeof *formats);
    *op = random_next(state) % (1 + GCOMM_SCALED_SUM);
    if (formats[*type].fraction_bits && *op >= GCOMM_AND && *op <= GCOMM_XOR)
        *op = GCOMM_SUM;
}

static uint64_t combine_integers(struct format format, gcomm_op_t op, uint64_t a, uint64_t b)
{
    uint64_t sign = (uint64_t)format.is_signed << (format.bits - 1);
    bool less = (a ^ sign) < (b ^ sign);
    uint64_t results[] = {
        [GCOMM_SUM] = a + b, [GCOMM_PROD] = a * b, [GCOMM_MIN] = less ? a : b, [GCOMM_MAX] = less ? b : a,
        [GCOMM_AND] = a & b, [GCOMM_OR] = a | b,   [GCOMM_XOR] = a ^ b};
    return results[op] & low_bits(format.bits);
}

static double combine_floats(struct format format, gcomm_op_t op, double a, double b)
{
    if (isnan(a) || isnan(b))
        return NAN;
    if (op == GCOMM_MIN || op == GCOMM_MAX)
        return (op == GCOMM_MIN ? b < a : b > a) ? b : a;
    double result = op == GCOMM_SUM ? a + b : a * b;
    return format.bits == 64 ? result : (float)result;
}

uint64_t reference_prepare(gcomm_type_t type, gcomm_op_t op, uint64_t element, double scale)
{
    struct format format = formats[type];
    if (op != GCOMM_SCALED_SUM)
        return element;
    if (!format.fraction_bits)
        return combine_integers(format, GCOMM_PROD, element, (int64_t)scale);
    return encode(format, combine_floats(format, GCOMM_PROD, decode(format, element),
                                         format.bits == 64 ? scale : (float)scale));
}

uint64_t reference_reduce_node(gcomm_type_t type, gcomm_op_t op, const uint64_t *elements, int count,
                               int size)
{
    struct format format = formats[type];
    int divisor = op == GCOMM_AVG ? size : 1;
    op = op >= GCOMM_AVG ? GCOMM_SUM : op;
    if (!format.fraction_bits) {
        uint64_t result = elements[0];
        for (int i = 1; i < count; i++)
            result = combine_integers(format, op, result, elements[i]);
        return result;
    }
    double result = decode(format, elements[0]);
    for (int i = 1; i < count; i++)
        result = combine_floats(format, op, result, decode(format, elements[i]));
    return encode(format, format.bits == 64 ? result / divisor : (float)(result / divisor));
}

uint64_t reference_reduce_nodes(gcomm_type_t type, gcomm_op_t op, uint64_t *elements, int count, int size)
{
    struct format format = formats[type];
    while (count > 1) {
        int next = 1;
        while (2 * next < count)
            next *= 2;
        int pairs = count - next;
        for (int i = 0; i < next; i++)
            elements[i] =
                i < pairs ? reference_reduce_node(type, op, elements + 2 * i, 2, 1) : elements[i + pairs];
        count = next;
    }
    if (op != GCOMM_AVG || format.fraction_bits)
        return elements[0];
    bool is_negative = format.is_signed && elements[0] >> (format.bits - 1);
    uint64_t quotient = ((is_negative ? -elements[0] : elements[0]) & low_bits(format.bits)) / size;
    return (is_negative ? -quotient : quotient) & low_bits(format.bits);
}

bool reference_same(gcomm_type_t type, uint64_t a, uint64_t b)
{
    struct format format = formats[type];
    return a == b || (format.fraction_bits && isnan(decode(format, a)) && isnan(decode(format, b)));
}
