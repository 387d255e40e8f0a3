/* The benchmark's table, or its JSON, a row at a time. */
#pragma once

#include "tools/bench/options.h"
#include "tools/bench/subject.h"

struct bench_row {
    enum call_kind kind;
    gcomm_type_t type;
    size_t count;
    double microseconds;
    size_t wrong;
};

void output_begin(const struct bench_subject *subject, const struct bench_options *options,
                  enum call_kind kind, double first_call_ms);
void output_row(const struct bench_subject *subject, const struct bench_options *options,
                struct bench_row row, bool is_first);
void output_end(const struct bench_options *options, size_t wrong);
