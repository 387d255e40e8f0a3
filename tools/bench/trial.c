#include "tools/bench/trial.h"

#include "common/reduction_table.h"

#include <string.h>
#include <sys/param.h>

enum {
    POISON = 0x5a,
};

static struct pattern pattern;

static bool sends_blocks(enum call_kind kind)
{
    return call_traits(kind)->getters == PARTY_OWNER || call_is_alltoall(kind);
}

static bool receives_blocks(enum call_kind kind)
{
    return call_traits(kind)->givers == PARTY_OWNER || call_is_alltoall(kind);
}

size_t trial_blocks(enum call_kind kind, int size)
{
    return sends_blocks(kind) || receives_blocks(kind) ? size : 1;
}

static void fill(const struct bench_memory *memory, char *buffer, size_t bytes)
{
    memory->copy(buffer, pattern.data, MIN(bytes, pattern.bytes));
    for (size_t done = pattern.bytes; done < bytes; done *= 2)
        memory->copy(buffer + done, buffer, MIN(done, bytes - done));
}

/* Where counts may differ, every second one is about half. */
static void set_counts(const struct bench *bench, enum call_kind kind, size_t count)
{
    for (int peer = 0; peer < bench->subject->size; peer++) {
        int pair = kind == CALL_ALLGATHERV  ? peer
                   : kind == CALL_ALLTOALLV ? peer + bench->subject->rank + 1
                                            : 0;
        bench->counts[peer] = count - (pair % 2 ? count / 2 : 0);
        bench->offsets[peer] = peer * count;
    }
}

struct trial trial_prepare(struct bench *bench, enum call_kind kind, gcomm_type_t type, size_t count)
{
    int rank = bench->subject->rank, size = bench->subject->size;
    size_t bytes = count * type_size(type), recv_bytes = bytes * (receives_blocks(kind) ? size : 1);
    /* MPI has no other broadcast. */
    bool is_in_place = bench->options.in_place || (kind == CALL_BROADCAST && !bench->options.on_stream);
    char *send = bench->buffers[0], *recv = bench->buffers[!is_in_place];
    if (is_in_place && sends_blocks(kind) != receives_blocks(kind))
        *(sends_blocks(kind) ? &recv : &send) += rank * bytes;
    bool gets = call_traits(kind)->getters != PARTY_ROOT || rank == 0;
    struct trial trial = {
        bench,
        {kind, send, recv, count, type, bench->counts, bench->offsets, bench->memory.stream,
         gets ? recv_bytes : 0},
        {type, size, bench->seed++, call_traits(kind)->arguments == ARGUMENTS_REDUCTION},
        bytes,
        bytes * (sends_blocks(kind) ? size : 1),
        is_in_place,
    };
    set_counts(bench, kind, count);
    pattern.bytes = sizeof pattern.data;
    memset(pattern.data, POISON, pattern.bytes);
    fill(&bench->memory, recv, trial.call.recv_bytes);
    pattern_make(&pattern, trial.source, rank);
    fill(&bench->memory, send, trial.send_bytes);
    return trial;
}

size_t trial_count_wrong(const struct trial *trial)
{
    const struct bench_subject *subject = trial->bench->subject;
    const struct bench_call *call = &trial->call;
    size_t wrong = 0, offset = sends_blocks(call->kind) ? subject->rank * trial->block_bytes : 0;
    if (!call->recv_bytes || subject->is_unchecked)
        return 0;
    const char *results = trial->bench->memory.read(call->recv, call->recv_bytes);
    for (int block = 0; block < (receives_blocks(call->kind) ? subject->size : 1); block++) {
        int giver = trial->source.is_summed   ? PATTERN_SUM
                    : call->kind == CALL_SEND ? (subject->rank + subject->size - 1) % subject->size
                                              : block;
        pattern_make(&pattern, trial->source, giver);
        wrong += pattern_count_wrong(&pattern, offset, results + block * trial->block_bytes,
                                     call->counts[block] * pattern.element_bytes);
    }
    return wrong;
}
