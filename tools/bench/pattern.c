#include "tools/bench/pattern.h"

#include "common/call.h"
#include "common/reduction_table.h"

#include <string.h>
#include <sys/param.h>

enum {
    LARGEST_INPUT = 3,
};

static uint64_t bits_of(struct pattern_source source, size_t index, int rank)
{
    return call_mix(call_mix(index * 65537 + rank, source.seed), 0);
}

/* The short floats count exactly only so far, so in larger teams the ranks take turns to contribute. */
static unsigned input_of(struct pattern_source source, size_t index, int rank)
{
    size_t contributors = (source.type >= GCOMM_F8_E4M3 ? 8 : 256) / LARGEST_INPUT;
    return (index + rank) % source.size < contributors ? bits_of(source, index, rank) % (LARGEST_INPUT + 1)
                                                       : 0;
}

static uint64_t encode(gcomm_type_t type, unsigned number)
{
    static const struct {
        int fraction_bits, bias;
    } floats[TYPE_COUNT] = {
        [GCOMM_F16] = {10, 15},   [GCOMM_BF16] = {7, 127},  [GCOMM_F32] = {23, 127},
        [GCOMM_F64] = {52, 1023}, [GCOMM_F8_E4M3] = {3, 7}, [GCOMM_F8_E5M2] = {2, 15},
    };
    if (type_is_integer(type) || !number)
        return number;
    int exponent = 31 - __builtin_clz(number), fraction_bits = floats[type].fraction_bits;
    /* The leading one of the fraction adds to the exponent. */
    return ((uint64_t)(exponent + floats[type].bias - 1) << fraction_bits) +
           ((uint64_t)number << fraction_bits >> exponent);
}

void pattern_make(struct pattern *pattern, struct pattern_source source, int rank)
{
    pattern->element_bytes = type_size(source.type);
    pattern->bytes = PATTERN_PERIOD * pattern->element_bytes;
    for (size_t i = 0; i < PATTERN_PERIOD; i++) {
        unsigned number = rank == PATTERN_SUM ? 0 : input_of(source, i, rank);
        for (int other = 0; rank == PATTERN_SUM && other < source.size; other++)
            number += input_of(source, i, other);
        uint64_t bits = source.is_summed ? encode(source.type, number) : bits_of(source, i, rank);
        memcpy(pattern->data + i * pattern->element_bytes, &bits, pattern->element_bytes);
    }
    memcpy(pattern->data + pattern->bytes, pattern->data, pattern->bytes);
}

size_t pattern_count_wrong(const struct pattern *pattern, size_t offset, const char *buffer, size_t bytes)
{
    const char *expected = pattern->data + offset % pattern->bytes;
    size_t wrong = 0;
    for (size_t done = 0; done < bytes; done += pattern->bytes) {
        size_t length = MIN(pattern->bytes, bytes - done);
        if (memcmp(buffer + done, expected, length) == 0)
            continue;
        for (size_t i = 0; i < length; i += pattern->element_bytes)
            wrong += memcmp(buffer + done + i, expected + i, pattern->element_bytes) != 0;
    }
    return wrong;
}
