#pragma once

#include "common/call.h"

struct bench_options {
    uint32_t operations; /* a bit for each kind of call that was named */
    bool takes_all;
    bool in_graphs;
    bool is_symmetric;
    bool has_odd_sizes;
    bool on_gpu;
    bool on_stream;
    bool in_place;
    bool json;
    gcomm_type_t type, odd_type;
    size_t min_bytes;
    size_t max_bytes;
    size_t factor;
    size_t trial_ms;
};

const char *bench_operation_name(enum call_kind kind);

/* Returns -1 to go on, or else the exit status. Only the rank that `speaks` prints. */
int bench_parse_options(int argc, char **argv, bool speaks, struct bench_options *options);
