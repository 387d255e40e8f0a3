#include "tools/plan.h"

#include "common/wait_status.h"
#include "pmix-server/plan/machine.h"
#include "tools/plan_print.h"

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_CPU = 65535,
};

struct options {
    const char *topology;
    const char *cpus;
    const char *gpus;
    int rank_count;
    int cpus_per_rank;
    plan_printer *print;
};

static const char help[] =
    "usage: gcomm plan [OPTION...]\n\n"
    "Shows the cores, memory, GPUs and NICs that the ranks on one node would get.\n\n"
    "  -n, --ranks=N          Default: one for each GPU, or else for each NUMA node.\n"
    "  --topology=FILE.xml    Another machine, as `lstopo FILE.xml` saves it. Default: this one.\n"
    "  --cpus=LIST            The allocation, such as 0-7,16-23. Default: all that may be used.\n"
    "  --gpus=LIST            The GPUs, as CUDA_VISIBLE_DEVICES names them, or `none`. Default: all "
    "visible.\n"
    "  -c, --cpus-per-task=N  Hardware threads for each rank, even far from its GPU, while they last.\n"
    "  --json                 JSON in place of the table.\n"
    "  --svg                  A picture of the node, coloured by rank, in place of the table.\n";

static int parse_count(const char *flag, const char *text, int most)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > most)
        errx(EXIT_USAGE, "%s: '%s' is not valid; use a whole number from 1 to %d", flag, text, most);
    return (int)count;
}

static void choose_printer(struct options *options, plan_printer *print)
{
    if (options->print != plan_print_table && options->print != print)
        errx(EXIT_USAGE, "--json and --svg exclude each other; give one of them");
    options->print = print;
}

static struct options parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"ranks", required_argument, NULL, 'n'},
        {"topology", required_argument, NULL, 't'},
        {"cpus", required_argument, NULL, 'C'},
        {"cpus-per-task", required_argument, NULL, 'c'},
        {"gpus", required_argument, NULL, 'g'},
        {"json", no_argument, NULL, 'j'},
        {"svg", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct options options = {.print = plan_print_table};
    for (int code, at = optind; (code = getopt_long(argc, argv, "+:n:c:h", known, NULL)) != -1; at = optind) {
        switch (code) {
        case 'n':
            options.rank_count = parse_count("--ranks", optarg, PLAN_MAX_RANKS);
            break;
        case 'c':
            options.cpus_per_rank = parse_count("--cpus-per-task", optarg, MAX_CPU);
            break;
        case 't':
            options.topology = optarg;
            break;
        case 'C':
            options.cpus = optarg;
            break;
        case 'g':
            options.gpus = optarg;
            break;
        case 'j':
        case 's':
            choose_printer(&options, code == 'j' ? plan_print_json : plan_print_svg);
            break;
        case 'h':
            fputs(help, stdout);
            exit(EXIT_SUCCESS);
        default:
            errx(EXIT_USAGE, "'%s' %s; see `gcomm plan --help`", argv[at],
                 code == ':' ? "needs a value" : "is not an option");
        }
    }
    if (optind < argc)
        errx(EXIT_USAGE, "'%s' is not an option; see `gcomm plan --help`", argv[optind]);
    return options;
}

static hwloc_topology_t load_topology(const char *path)
{
    hwloc_topology_t topology;
    if (path && access(path, R_OK))
        err(EXIT_FAILURE, "--topology: cannot read '%s'", path);
    if (machine_load_topology(path, &topology) == 0)
        return topology;
    if (path)
        errx(EXIT_FAILURE,
             "--topology: '%s' is not a topology that this hwloc reads; save one with "
             "`lstopo FILE.xml`",
             path);
    err(EXIT_FAILURE, "cannot read this machine's topology");
}

/* hwloc's own parser takes typing errors and open-ended ranges without a word. */
static bool parse_cpu_list(const char *text, hwloc_cpuset_t cpus)
{
    if (text[strspn(text, "0123456789,-")])
        return false;
    for (char *end;; text = end + 1) {
        long first = strtol(text, &end, 10), last = first;
        if (end != text && *end == '-')
            last = strtol(text = end + 1, &end, 10);
        if (end == text || first < 0 || last < first || last > MAX_CPU)
            return false;
        hwloc_bitmap_set_range(cpus, first, (int)last);
        if (*end != ',')
            return !*end;
    }
}

static hwloc_cpuset_t choose_cpus(hwloc_topology_t topology, const struct options *options)
{
    hwloc_cpuset_t cpus =
        options->cpus ? hwloc_bitmap_alloc() : hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(topology));
    if (!cpus || (!options->cpus && hwloc_topology_is_thissystem(topology) &&
                  hwloc_get_cpubind(topology, cpus, HWLOC_CPUBIND_THREAD)))
        err(EXIT_FAILURE, "cannot list the CPUs");
    hwloc_const_cpuset_t present = hwloc_topology_get_topology_cpuset(topology);
    if (options->cpus && !(parse_cpu_list(options->cpus, cpus) && hwloc_bitmap_isincluded(cpus, present))) {
        char list[256];
        hwloc_bitmap_list_snprintf(list, sizeof list, present);
        errx(EXIT_USAGE, "--cpus: '%s' is not valid; use numbers and ranges within %s", options->cpus, list);
    }
    return cpus;
}

/* CUDA would end the list at a mistake in silence. */
static void check_gpu_list(const char *text, const struct plan_gpu *gpus, int count)
{
    size_t understood = 0;
    for (int i = 0; i < count; i++)
        understood += (i > 0) + strlen(gpus[i].name);
    if (understood != strlen(text) && strcmp(text, "none") != 0)
        errx(EXIT_USAGE,
             "--gpus: '%s' is not valid; use `none`, or indexes, UUIDs or MIG names between commas", text);
    for (int i = 0; i < count; i++)
        if (!*gpus[i].address)
            warnx("cannot tell where GPU %s is on this machine, so no cores count as nearer to it",
                  gpus[i].name);
}

static int choose_gpus(hwloc_topology_t topology, const struct options *options, struct plan_gpu **gpus)
{
    const char *visible = options->gpus || options->topology ? options->gpus : getenv("CUDA_VISIBLE_DEVICES");
    int count = machine_list_gpus(topology, visible, gpus);
    if (count < 0 && errno == E2BIG)
        errx(EXIT_USAGE, "a list may name at most %d GPUs, in at most %d characters each", PLAN_MAX_GPUS,
             PLAN_NAME_SIZE - 1);
    if (count < 0)
        err(EXIT_FAILURE, "cannot list the GPUs");
    if (options->gpus)
        check_gpu_list(options->gpus, *gpus, count);
    return count;
}

static int count_numa_nodes(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    int count = 0;
    hwloc_obj_t previous = NULL;
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_covering_cpuset_by_type(topology, cpus, HWLOC_OBJ_NUMANODE, node));) {
        /* Further kinds of memory beside the same cores are no reason for further ranks. */
        if (!previous || !hwloc_bitmap_intersects(node->cpuset, previous->cpuset))
            count++;
        previous = node;
    }
    return count > 0 ? count : 1;
}

int plan_command(int argc, char **argv)
{
    struct options options = parse_options(argc, argv);
    hwloc_topology_t topology = load_topology(options.topology);
    hwloc_cpuset_t cpus = choose_cpus(topology, &options);
    struct plan_gpu *gpus;
    int gpu_count = choose_gpus(topology, &options, &gpus);
    if (options.rank_count == 0)
        options.rank_count = gpu_count ? gpu_count : count_numa_nodes(topology, cpus);

    struct plan_request request = {options.rank_count, cpus, gpus, gpu_count, options.cpus_per_rank};
    struct plan *plan = plan_make(topology, &request);
    if (!plan)
        err(EXIT_FAILURE, "cannot place the ranks on these CPUs");
    if (options.print(topology, &request, plan) || fflush(stdout) || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the plan");

    plan_free(plan);
    free(gpus);
    hwloc_bitmap_free(cpus);
    hwloc_topology_destroy(topology);
    return EXIT_SUCCESS;
}
