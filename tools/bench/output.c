#include "tools/bench/output.h"

#include "common/reduction_table.h"
#include "tools/bench/trial.h"

#include <stdio.h>

void output_begin(const struct bench_subject *subject, const struct bench_options *options,
                  enum call_kind kind, double first_call_ms)
{
    const char *operation = bench_operation_name(kind);
    const char *memory = !options->is_symmetric ? (options->on_gpu ? "gpu" : "host")
                         : options->on_gpu      ? "symmetric gpu"
                                                : "symmetric host";
    const char *call = options->in_graphs ? "graph" : options->on_stream ? "stream" : "blocking";
    if (options->json) {
        printf("{\"library\": \"%s\", \"operation\": \"%s\", \"ranks\": %d, \"memory\": \"%s\", \"call\": "
               "\"%s\",\n"
               " \"type\": \"%s\", \"in_place\": %s, \"first_call_ms\": %.3f, \"results\": [",
               subject->name, operation, subject->size, memory, call, type_name(options->type),
               options->in_place ? "true" : "false", first_call_ms);
        return;
    }
    printf("# %s: %s, %d rank%s, %s memory, %s calls%s\n", subject->name, operation, subject->size,
           subject->size == 1 ? "" : "s", memory, call, options->in_place ? ", in place" : "");
    printf("# first call: %.1f ms\n#\n", first_call_ms);
    printf("# %10s %12s %7s %6s %11s %8s %8s %7s\n", "size", "count", "type", "redop", "time", "algbw",
           "busbw", "#wrong");
    printf("# %10s %12s %7s %6s %11s %8s %8s\n", "(B)", "(elements)", "", "", "(us)", "(GB/s)", "(GB/s)");
}

/* The share of the data that must cross a rank's link. */
static double bus_factor(enum call_kind kind, int size)
{
    return kind == CALL_ALLREDUCE         ? 2.0 * (size - 1) / size
           : trial_blocks(kind, size) > 1 ? (size - 1.0) / size
                                          : 1;
}

void output_row(const struct bench_subject *subject, const struct bench_options *options,
                struct bench_row row, bool is_first)
{
    size_t bytes = row.count * type_size(row.type);
    double algorithm_rate = (double)(bytes * trial_blocks(row.kind, subject->size)) / row.microseconds / 1e3;
    double bus_rate = algorithm_rate * bus_factor(row.kind, subject->size);
    enum call_arguments arguments = call_traits(row.kind)->arguments;
    if (options->json)
        printf("%s\n  {\"bytes\": %zu, \"count\": %zu, \"type\": \"%s\", \"time_us\": %.4f, \"algbw_gbps\": "
               "%.3f, "
               "\"busbw_gbps\": %.3f, \"wrong\": %zu}",
               is_first ? "" : ",", bytes, row.count, type_name(row.type), row.microseconds, algorithm_rate,
               bus_rate, row.wrong);
    else
        printf("%12zu %12zu %7s %6s %11.2f %8.2f %8.2f %7zu\n", bytes, row.count,
               arguments == ARGUMENTS_NONE ? "-" : type_name(row.type),
               arguments == ARGUMENTS_REDUCTION ? "SUM" : "-", row.microseconds, algorithm_rate, bus_rate,
               row.wrong);
    fflush(stdout);
}

void output_end(const struct bench_options *options, size_t wrong)
{
    if (options->json)
        printf("],\n \"wrong\": %zu}\n", wrong);
    else
        printf("# wrong values: %zu %s\n", wrong, wrong ? "FAILED" : "OK");
}
