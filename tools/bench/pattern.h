/* Inputs whose sum is exact in every type and in any order, so that every library must give the same bytes.
 */
#pragma once

#include <gcomm.h>
#include <stdbool.h>

enum {
    PATTERN_PERIOD = 4093, /* elements; a prime, so that no chunk boundary lines up with it */
    PATTERN_SUM = -1,
};

struct pattern_source {
    gcomm_type_t type;
    int size; /* of the team */
    unsigned seed;
    bool is_summed; /* otherwise any bits will do */
};

/* One period of a buffer. */
struct pattern {
    size_t element_bytes, bytes;
    char data[2 * PATTERN_PERIOD * sizeof(double)]; /* twice, so that it can be read from any element */
};

/* That of a rank, or PATTERN_SUM. */
void pattern_make(struct pattern *pattern, struct pattern_source source, int rank);

/* `buffer` should hold the pattern's bytes from `offset` on. */
size_t pattern_count_wrong(const struct pattern *pattern, size_t offset, const char *buffer, size_t bytes);
