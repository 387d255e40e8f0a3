/* One call of the sweep: what each rank passes, and what it should find afterwards. */
#pragma once

#include "common/call.h"

enum {
    CASE_MOST_RANKS = 80,
    CASE_MARGIN = 128, /* of guard bytes, before and after each buffer */
    CASE_GUARD = 0xa5,
};

/* The same at all ranks of the team. CALL_SEND is an alltoallv made of a group of messages. */
struct test_case {
    enum call_kind kind;
    gcomm_team_t team;
    gcomm_type_t type;
    gcomm_op_t op;
    int root;
    size_t count; /* the largest, where they differ */
    uint64_t seed;
};

/* In elements, by peer. */
struct blocks {
    size_t counts[CASE_MOST_RANKS], offsets[CASE_MOST_RANKS];
    size_t extent; /* 0 if the buffer is not used */
    size_t start;  /* where it begins in the one buffer of a call in place */
};

struct own_part {
    struct blocks send, recv;
    bool is_in_place;
    bool has_offsets;
};

/* How many blocks the larger buffer has. */
int case_blocks(enum call_kind kind, int size);

/* It grants `in_place` where the case allows it. */
struct own_part case_own_part(const struct test_case *test, bool in_place);

double case_scale(const struct test_case *test, int rank);

/* These two write over an image of the buffer. */
void case_draw_inputs(const struct test_case *test, const struct own_part *own, char *send);
void case_draw_results(const struct test_case *test, const struct own_part *own, char *recv);

/* `stream` is NULL for the blocking call. The messages of a group come in an order drawn from `state`. */
void case_call(const struct test_case *test, const struct own_part *own, const char *send, char *recv,
               const gcomm_stream_t *stream, uint64_t *state);
