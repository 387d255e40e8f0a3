#include "tools/bench/bench.h"
#include "tools/bench/subject.h"

static int next, previous;

static bool has(enum call_kind kind, bool on_stream, bool in_place)
{
    (void)on_stream;
    return kind != CALL_SEND || !in_place;
}

static char *allocate_symmetric(size_t bytes, bool on_gpu)
{
    void *memory;
    gcomm_alloc(bytes, on_gpu ? GCOMM_MEMORY_GPU : GCOMM_MEMORY_HOST, GCOMM_WORLD, &memory);
    return memory;
}

#define DATA call->send, call->recv, call->count, call->type

/* The rest are the last arguments. */
#define DEFINE_CALL(name, suffix, ...)                                                                    \
    static void name(const struct bench_call *call)                                                       \
    {                                                                                                     \
        const size_t *counts = call->counts, *offsets = call->offsets;                                    \
        switch (call->kind) {                                                                             \
        case CALL_ALLREDUCE:                                                                              \
            gcomm_allreduce##suffix(DATA, GCOMM_SUM, __VA_ARGS__);                                        \
            break;                                                                                        \
        case CALL_REDUCE:                                                                                 \
            gcomm_reduce##suffix(DATA, GCOMM_SUM, 0, __VA_ARGS__);                                        \
            break;                                                                                        \
        case CALL_REDUCE_SCATTER:                                                                         \
            gcomm_reduce_scatter##suffix(DATA, GCOMM_SUM, __VA_ARGS__);                                   \
            break;                                                                                        \
        case CALL_BROADCAST:                                                                              \
            gcomm_broadcast##suffix(DATA, 0, __VA_ARGS__);                                                \
            break;                                                                                        \
        case CALL_SCATTER:                                                                                \
            gcomm_scatter##suffix(DATA, 0, __VA_ARGS__);                                                  \
            break;                                                                                        \
        case CALL_GATHER:                                                                                 \
            gcomm_gather##suffix(DATA, 0, __VA_ARGS__);                                                   \
            break;                                                                                        \
        case CALL_ALLGATHER:                                                                              \
            gcomm_allgather##suffix(DATA, __VA_ARGS__);                                                   \
            break;                                                                                        \
        case CALL_ALLGATHERV:                                                                             \
            gcomm_allgatherv##suffix(call->send, call->recv, counts, offsets, call->type, __VA_ARGS__);   \
            break;                                                                                        \
        case CALL_ALLTOALL:                                                                               \
            gcomm_alltoall##suffix(DATA, __VA_ARGS__);                                                    \
            break;                                                                                        \
        case CALL_ALLTOALLV:                                                                              \
            gcomm_alltoallv##suffix(call->send, counts, offsets, call->recv, counts, offsets, call->type, \
                                    __VA_ARGS__);                                                         \
            break;                                                                                        \
        case CALL_SEND:                                                                                   \
            gcomm_group_begin();                                                                          \
            gcomm_send##suffix(call->send, call->count, call->type, next, __VA_ARGS__);                   \
            gcomm_recv##suffix(call->recv, call->count, call->type, previous, __VA_ARGS__);               \
            gcomm_group_end();                                                                            \
            break;                                                                                        \
        default:                                                                                          \
            gcomm_barrier##suffix(__VA_ARGS__);                                                           \
        }                                                                                                 \
    }

DEFINE_CALL(call_blocking, , GCOMM_WORLD)
DEFINE_CALL(call_on_stream, _on_stream, GCOMM_WORLD, call->stream)

int bench_command(int argc, char **argv)
{
    struct bench_subject subject = {
        .name = PACKAGE_STRING,
        .rank = gcomm_rank(GCOMM_WORLD),
        .size = gcomm_size(GCOMM_WORLD),
        .device = gcomm_device() < 0 ? 0 : gcomm_device(),
        .largest = bench_largest_in_world,
        .has = has,
        .allocate_symmetric = allocate_symmetric,
        .call = call_blocking,
        .call_on_stream = call_on_stream,
    };
    next = (subject.rank + 1) % subject.size;
    previous = (subject.rank + subject.size - 1) % subject.size;
    return bench_run(&subject, argc, argv);
}
