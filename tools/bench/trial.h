/* One operation at one size: its buffers, its inputs and its check. */
#pragma once

#include "tools/bench/memory.h"
#include "tools/bench/options.h"
#include "tools/bench/pattern.h"
#include "tools/bench/subject.h"

struct bench {
    const struct bench_subject *subject;
    struct bench_options options;
    struct bench_memory memory;
    char *buffers[2];
    size_t *counts, *offsets;
    unsigned seed;
};

struct trial {
    const struct bench *bench;
    struct bench_call call;
    struct pattern_source source;
    size_t block_bytes, send_bytes;
    bool is_in_place;
};

/* How many blocks the larger buffer has. */
size_t trial_blocks(enum call_kind kind, int size);

/* Gives it fresh inputs. */
struct trial trial_prepare(struct bench *bench, enum call_kind kind, gcomm_type_t type, size_t count);

/* At this rank, after the stream's work. */
size_t trial_count_wrong(const struct trial *trial);
