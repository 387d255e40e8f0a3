#include "tools/bench/options.h"

#include "common/reduction_table.h"
#include "common/wait_status.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    LARGEST_SIZE_BITS = 40,
};

static const char usage[] =
    "usage: srun --gcomm gcomm bench [OPERATION...] [OPTION...]\n"
    "       gcomm run -n N gcomm bench [OPERATION...] [OPTION...]\n"
    "\n"
    "Times operations over a range of sizes. It fails if any result is wrong. A size is that of one rank's\n"
    "block. Reductions are sums, and the root is rank 0.\n"
    "\n"
    "  OPERATION          allreduce (the default), reduce, reduce_scatter, broadcast, scatter, gather,\n"
    "                     allgather, allgatherv, alltoall, alltoallv, sendrecv (round a ring), barrier, or "
    "all\n"
    "  --memory host|gpu  where the buffers are (host)\n"
    "  --symmetric        take them from gcomm_alloc\n"
    "  --blocking         on a GPU, use the blocking call instead of a stream\n"
    "  --graph            on a GPU, replay graphs of calls\n"
    "  --in-place         use one buffer for both arguments, as a blocking broadcast always does\n"
    "  --type TYPE        i8, u8, i16, u16, i32, u32, i64, u64, f8_e4m3, f8_e5m2, f16, bf16, f32 or f64 "
    "(f32)\n"
    "  --odd TYPE         make every second size an odd count of that type, about an eighth smaller\n"
    "  --min SIZE         the first size, in bytes or with K, M or G (8)\n"
    "  --max SIZE         that of the largest buffer (64M; 256M on a GPU)\n"
    "  --factor N         from one size to the next (2)\n"
    "  --trial-ms N       how long each of a size's five trials lasts (10)\n"
    "  --json             print JSON instead of a table\n";

static bool parse_size(const char *text, size_t least, size_t *size)
{
    static const char units[] = "KMG";
    char *end;
    *size = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (!isdigit((unsigned char)*text) || end[unit != NULL] || *size >> (LARGEST_SIZE_BITS - shift))
        return false;
    *size <<= shift;
    return *size >= least;
}

static bool parse_type(const char *text, gcomm_type_t *type)
{
    for (*type = 0; (int)*type < TYPE_COUNT; ++*type)
        if (strcasecmp(text, type_name(*type)) == 0)
            return true;
    return false;
}

const char *bench_operation_name(enum call_kind kind)
{
    return kind == CALL_SEND ? "sendrecv" : call_traits(kind)->name;
}

static bool parse_operation(const char *text, struct bench_options *options)
{
    uint32_t named = 0;
    for (enum call_kind kind = CALL_BARRIER; kind <= CALL_SEND; kind++)
        named |= (uint32_t)(strcasecmp(text, bench_operation_name(kind)) == 0) << kind;
    options->operations |= named;
    return named || (strcasecmp(text, "all") == 0 && (options->takes_all = true));
}

static bool take_option(int option, const char *value, struct bench_options *options, bool *blocking)
{
    switch (option) {
    case 1:
        return parse_operation(value, options);
    case 'g':
        return options->in_graphs = true;
    case 's':
        return options->is_symmetric = true;
    case 'o':
        options->has_odd_sizes = true;
        return parse_type(value, &options->odd_type);
    case 'm':
        options->on_gpu = strcasecmp(value, "gpu") == 0;
        return options->on_gpu || strcasecmp(value, "host") == 0;
    case 'b':
        return *blocking = true;
    case 'i':
        return options->in_place = true;
    case 'j':
        return options->json = true;
    case 't':
        return parse_type(value, &options->type);
    case '<':
        return parse_size(value, 1, &options->min_bytes);
    case '>':
        return parse_size(value, 1, &options->max_bytes);
    case 'f':
        return parse_size(value, 2, &options->factor);
    case 'l':
        return parse_size(value, 1, &options->trial_ms);
    default:
        return false;
    }
}

int bench_parse_options(int argc, char **argv, bool speaks, struct bench_options *options)
{
    static const struct option known[] = {
        {"memory", required_argument, NULL, 'm'},   {"blocking", no_argument, NULL, 'b'},
        {"graph", no_argument, NULL, 'g'},          {"symmetric", no_argument, NULL, 's'},
        {"odd", required_argument, NULL, 'o'},      {"in-place", no_argument, NULL, 'i'},
        {"type", required_argument, NULL, 't'},     {"min", required_argument, NULL, '<'},
        {"max", required_argument, NULL, '>'},      {"factor", required_argument, NULL, 'f'},
        {"trial-ms", required_argument, NULL, 'l'}, {"json", no_argument, NULL, 'j'},
        {"help", no_argument, NULL, 'h'},           {0},
    };
    *options = (struct bench_options){.type = GCOMM_F32, .min_bytes = 8, .factor = 2, .trial_ms = 10};
    bool blocking = false;
    opterr = 0;
    for (int option, word = 1; (option = getopt_long(argc, argv, "-h", known, NULL)) != -1; word = optind) {
        if (option == 'h')
            return speaks && fputs(usage, stdout) < 0;
        if (take_option(option, optarg, options, &blocking))
            continue;
        if (speaks)
            fprintf(stderr, "gcomm: bench cannot use '%s%s%s'\n\n%s", argv[word],
                    optind > word + 1 ? " " : "", optind > word + 1 ? optarg : "", usage);
        return EXIT_USAGE;
    }
    options->on_stream = options->on_gpu && !blocking;
    options->min_bytes = roundup(options->min_bytes, type_size(options->type));
    if (!options->max_bytes)
        options->max_bytes = MAX(options->min_bytes, (size_t)(options->on_gpu ? 256 : 64) << 20);
    if (!options->operations && !options->takes_all)
        options->operations = 1 << CALL_ALLREDUCE;
    if (options->min_bytes <= options->max_bytes && (options->on_stream || !options->in_graphs))
        return -1;
    if (speaks && options->min_bytes > options->max_bytes)
        fprintf(stderr, "gcomm: bench: --max is below the first size, %zu bytes\n", options->min_bytes);
    else if (speaks)
        fputs("gcomm: bench: --graph needs a stream; add --memory gpu, and leave out --blocking\n", stderr);
    return EXIT_USAGE;
}
