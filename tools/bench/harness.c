#include "common/clock.h"
#include "common/reduction_table.h"
#include "tools/bench/output.h"
#include "tools/bench/trial.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    TRIALS = 5,
    CALLS_IN_A_GRAPH = 20,
    LARGE_BYTES = 8 << 20, /* from which a graph has a tenth of them */
};

void bench_die(const char *format, ...)
{
    char message[1000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "gcomm: bench: %s\n", message);
    exit(EXIT_FAILURE);
}

static void make_calls(const struct trial *trial, long calls)
{
    const struct bench_subject *subject = trial->bench->subject;
    void (*make)(const struct bench_call *) =
        trial->bench->options.on_stream ? subject->call_on_stream : subject->call;
    for (long i = 0; i < calls; i++)
        make(&trial->call);
}

/* Returns the slowest rank's microseconds for one call. With `in_graph`, it replays one of so many. */
static double time_calls(const struct trial *trial, long calls, long in_graph)
{
    const struct bench *bench = trial->bench;
    calls = roundup(calls, MAX(in_graph, 1));
    bench->subject->largest(0);
    int64_t start = clock_now_ns();
    for (long i = 0; in_graph && i < calls; i += in_graph)
        bench->memory.replay();
    if (!in_graph)
        make_calls(trial, calls);
    bench->memory.finish_stream();
    return bench->subject->largest((double)(clock_now_ns() - start)) / 1e3 / (double)calls;
}

static int compare_times(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static struct bench_row measure(struct bench *bench, enum call_kind kind, gcomm_type_t type, size_t count)
{
    struct trial trial = trial_prepare(bench, kind, type, count);
    /* In place, each call works on the last one's results. Otherwise the timed calls are those checked. */
    size_t wrong = 0;
    time_calls(&trial, 1, 0);
    if (trial.is_in_place)
        wrong = trial_count_wrong(&trial);
    else
        trial = trial_prepare(bench, kind, type, count);

    long calls = 1, in_graph = 0;
    if (bench->options.in_graphs) {
        in_graph = trial.block_bytes < LARGE_BYTES ? CALLS_IN_A_GRAPH : CALLS_IN_A_GRAPH / 10;
        bench->memory.begin_capture();
        make_calls(&trial, in_graph);
        bench->memory.end_capture();
    }
    double estimate = time_calls(&trial, 1, in_graph), length = (double)bench->options.trial_ms * 1e3;
    while (estimate * (double)calls < length / 4) {
        calls *= 4;
        estimate = time_calls(&trial, calls, in_graph);
    }
    double times[TRIALS];
    for (int i = 0; i < TRIALS; i++)
        times[i] = time_calls(&trial, MAX(2, (long)(length / estimate)), in_graph);
    if (!trial.is_in_place)
        wrong = trial_count_wrong(&trial);
    qsort(times, TRIALS, sizeof *times, compare_times);
    return (struct bench_row){kind, type, count, times[TRIALS / 2],
                              (size_t)bench->subject->largest((double)wrong)};
}

static size_t measure_sizes(struct bench *bench, enum call_kind kind)
{
    const struct bench_options *options = &bench->options;
    bool speaks = bench->subject->rank == 0, has_data = kind != CALL_BARRIER;
    size_t most = MAX(options->max_bytes / trial_blocks(kind, bench->subject->size), options->min_bytes),
           wrong = 0;
    struct trial first = trial_prepare(bench, kind, options->type, has_data);
    double first_call_ms = time_calls(&first, 1, 0) / 1e3;
    if (speaks)
        output_begin(bench->subject, options, kind, first_call_ms);
    for (size_t bytes = options->min_bytes, index = 0;; bytes *= options->factor, index++) {
        bool is_odd = options->has_odd_sizes && index % 2;
        gcomm_type_t type = is_odd ? options->odd_type : options->type;
        size_t count = MAX(bytes / type_size(type), 1);
        struct bench_row row = measure(bench, kind, type,
                                       !has_data ? 0
                                       : is_odd  ? (count - count / 8 - 1) | 1
                                                 : count);
        wrong += row.wrong;
        if (speaks)
            output_row(bench->subject, options, row, index == 0);
        if (!has_data || bytes > most / options->factor)
            break;
    }
    if (speaks)
        output_end(options, wrong);
    return wrong;
}

static void allocate(struct bench *bench)
{
    const struct bench_subject *subject = bench->subject;
    const struct bench_options *options = &bench->options;
    size_t bytes = MAX(options->max_bytes, subject->size * MAX(options->min_bytes, sizeof(double)));
    if (options->is_symmetric && !subject->allocate_symmetric)
        bench_die("%s has no symmetric memory", subject->name);
    bench->memory = options->on_gpu ? bench_gpu_memory(subject->device, bytes) : bench_host_memory();
    for (int i = 0; i < 2; i++)
        bench->buffers[i] = options->is_symmetric ? subject->allocate_symmetric(bytes, options->on_gpu)
                                                  : bench->memory.allocate(bytes);
    bench->counts = (size_t *)bench_host_memory().allocate(2 * sizeof(size_t) * subject->size);
    bench->offsets = bench->counts + subject->size;
}

static size_t measure_operations(struct bench *bench)
{
    const struct bench_options *options = &bench->options;
    size_t wrong = 0;
    allocate(bench);
    for (enum call_kind kind = CALL_BARRIER; kind <= CALL_SEND; kind++) {
        bool is_named = options->operations >> kind & 1;
        if ((is_named || options->takes_all) &&
            bench->subject->has(kind, options->on_stream, options->in_place))
            wrong += measure_sizes(bench, kind);
        else if (is_named)
            bench_die("%s has no such %s", bench->subject->name, bench_operation_name(kind));
    }
    return wrong;
}

int bench_run(const struct bench_subject *subject, int argc, char **argv)
{
    static struct bench bench;
    bench.subject = subject;
    int status = bench_parse_options(argc, argv, subject->rank == 0, &bench.options);
    if (status < 0)
        status = measure_operations(&bench) ? EXIT_FAILURE : EXIT_SUCCESS;
    /* A launcher may end the other ranks as soon as one fails, so rank 0 gets to finish its output. */
    fflush(NULL);
    subject->largest(0);
    return status;
}
