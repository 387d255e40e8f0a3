#include "pmix-server/plan/sketch.h"

#include "common/short_file.h"

#include <hwloc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CPU_FOLDER "sys/devices/system/cpu/"
#define NODE_FOLDER "sys/devices/system/node/"

enum {
    MAX_CPUS = 8192,
    MAX_NODES = 1024,
    TEXT_SIZE = 8192,
};

/* Machines nest these in any order. Of two that hold the same CPUs, the earlier is the outer. */
enum level {
    LEVEL_PACKAGE,
    LEVEL_NODE,
    LEVEL_CACHE,
    LEVEL_CORE,
    LEVEL_COUNT,
};

static const struct {
    const char *attributes;
    const char *siblings_file;
} levels[LEVEL_COUNT] = {
    [LEVEL_PACKAGE] = {"type=\"Package\"", "topology/core_siblings_list"},
    [LEVEL_NODE] = {"type=\"Group\"", NULL},
    [LEVEL_CACHE] = {"type=\"L3Cache\" depth=\"3\" cache_type=\"0\"", "cache/index3/shared_cpu_list"},
    [LEVEL_CORE] = {"type=\"Core\"", "topology/thread_siblings_list"},
};

struct sketch {
    int root;
    FILE *xml;
    hwloc_nodeset_t nodes;
    hwloc_nodeset_t unwritten_nodes;
    hwloc_bitmap_t scratch;
    hwloc_cpuset_t last_read[LEVEL_COUNT];
    short node_of_cpu[MAX_CPUS]; /* plus one */
};

/* An empty or malformed list gives an empty set. */
static void parse_list(hwloc_bitmap_t set, const char *text, int limit)
{
    hwloc_bitmap_list_sscanf(set, text);
    if (hwloc_bitmap_weight(set) < 0 || hwloc_bitmap_last(set) >= limit)
        hwloc_bitmap_zero(set);
}

static void read_node_cpus(const struct sketch *sketch, int node, hwloc_cpuset_t cpus)
{
    char text[TEXT_SIZE];
    short_file_read(sketch->root, text, sizeof text, NODE_FOLDER "node%d/cpulist", node);
    parse_list(cpus, text, MAX_CPUS);
}

/* Empty if the machine has no such level. */
static hwloc_const_cpuset_t siblings_of(struct sketch *sketch, enum level level, int cpu)
{
    hwloc_cpuset_t siblings = sketch->last_read[level];
    if (hwloc_bitmap_isset(siblings, cpu))
        return siblings;
    if (level == LEVEL_NODE) {
        read_node_cpus(sketch, sketch->node_of_cpu[cpu] - 1, siblings);
    } else {
        char text[TEXT_SIZE];
        short_file_read(sketch->root, text, sizeof text, CPU_FOLDER "cpu%d/%s", cpu,
                        levels[level].siblings_file);
        parse_list(siblings, text, MAX_CPUS);
    }
    if (!hwloc_bitmap_isset(siblings, cpu))
        hwloc_bitmap_zero(siblings);
    return siblings;
}

/* Leaves the tag open. hwloc works out the NUMA nodes of all objects but the root and the nodes themselves.
 */
static void start_object(struct sketch *sketch, const char *attributes, hwloc_const_cpuset_t cpus,
                         hwloc_const_nodeset_t nodes)
{
    char cpu_mask[TEXT_SIZE], node_mask[TEXT_SIZE];
    hwloc_bitmap_snprintf(cpu_mask, sizeof cpu_mask, cpus);
    if (nodes)
        hwloc_bitmap_snprintf(node_mask, sizeof node_mask, nodes);
    const char *known_nodes = nodes ? node_mask : "0x0";
    fprintf(sketch->xml,
            "<object %s cpuset=\"%s\" complete_cpuset=\"%s\" nodeset=\"%s\" complete_nodeset=\"%s\"",
            attributes, cpu_mask, cpu_mask, known_nodes, known_nodes);
}

static void write_node(struct sketch *sketch, int node, hwloc_const_cpuset_t cpus)
{
    if (!hwloc_bitmap_isset(sketch->unwritten_nodes, node))
        return;
    hwloc_bitmap_clr(sketch->unwritten_nodes, node);
    char text[256];
    short_file_read(sketch->root, text, sizeof text, NODE_FOLDER "node%d/meminfo", node);
    const char *total = strstr(text, "MemTotal:");
    unsigned long long bytes = total ? strtoull(total + strlen("MemTotal:"), NULL, 10) * 1024 : 0;
    hwloc_bitmap_only(sketch->scratch, node);
    start_object(sketch, "type=\"NUMANode\"", cpus, sketch->scratch);
    fprintf(sketch->xml, " os_index=\"%d\" local_memory=\"%llu\"/>\n", node, bytes);
}

/* Of the levels in `unused`, finds the one at which `cpu` has most siblings among `left`. */
static enum level find_widest(struct sketch *sketch, unsigned unused, int cpu, hwloc_const_cpuset_t left,
                              hwloc_cpuset_t widest)
{
    enum level found = LEVEL_COUNT;
    hwloc_bitmap_zero(widest);
    for (enum level level = 0; level < LEVEL_COUNT; level++) {
        if (!(unused & 1U << level))
            continue;
        hwloc_bitmap_and(sketch->scratch, siblings_of(sketch, level, cpu), left);
        if (hwloc_bitmap_weight(sketch->scratch) > hwloc_bitmap_weight(widest)) {
            hwloc_bitmap_copy(widest, sketch->scratch);
            found = level;
        }
    }
    return found;
}

/* Writes the objects that `left` is made of, and empties it. */
static bool write_children(struct sketch *sketch, unsigned unused, hwloc_cpuset_t left)
{
    hwloc_cpuset_t child = hwloc_bitmap_alloc();
    bool written = child;
    for (int cpu; written && (cpu = hwloc_bitmap_first(left)) >= 0;) {
        enum level level = find_widest(sketch, unused, cpu, left, child);
        hwloc_bitmap_set(child, cpu);
        hwloc_bitmap_andnot(left, left, child);
        if (level == LEVEL_COUNT) {
            start_object(sketch, "type=\"PU\"", child, NULL);
            fprintf(sketch->xml, " os_index=\"%d\"/>\n", cpu);
            continue;
        }
        start_object(sketch, levels[level].attributes, child, NULL);
        fputs(">\n", sketch->xml);
        if (level == LEVEL_NODE)
            write_node(sketch, sketch->node_of_cpu[cpu] - 1, child);
        written = write_children(sketch, level == LEVEL_CORE ? 0 : unused & ~(1U << level), child);
        fputs("</object>\n", sketch->xml);
    }
    hwloc_bitmap_free(child);
    return written;
}

static void write_list(struct sketch *sketch, const char *tag, const char *list)
{
    fprintf(sketch->xml, "<%s length=\"%zu\">%s </%s>\n", tag, strlen(list) + 1, list, tag);
}

static void write_latencies(struct sketch *sketch)
{
    int count = hwloc_bitmap_weight(sketch->nodes);
    char text[TEXT_SIZE];
    if (count < 2)
        return;
    fprintf(sketch->xml, "<distances2 type=\"NUMANode\" nbobjs=\"%d\" kind=\"%d\" indexing=\"os\">\n", count,
            HWLOC_DISTANCES_KIND_FROM_OS | HWLOC_DISTANCES_KIND_MEANS_LATENCY);
    for (int node = -1; (node = hwloc_bitmap_next(sketch->nodes, node)) >= 0;) {
        snprintf(text, sizeof text, "%d", node);
        write_list(sketch, "indexes", text);
        short_file_read(sketch->root, text, sizeof text, NODE_FOLDER "node%d/distance", node);
        write_list(sketch, "u64values", text);
    }
    fputs("</distances2>\n", sketch->xml);
}

static bool write_machine(struct sketch *sketch, hwloc_cpuset_t cpus)
{
    char text[TEXT_SIZE];
    short_file_read(sketch->root, text, sizeof text, CPU_FOLDER "online");
    parse_list(cpus, text, MAX_CPUS);
    short_file_read(sketch->root, text, sizeof text, NODE_FOLDER "online");
    parse_list(sketch->nodes, text, MAX_NODES);
    if (hwloc_bitmap_iszero(cpus) || hwloc_bitmap_iszero(sketch->nodes))
        return false;
    hwloc_bitmap_copy(sketch->unwritten_nodes, sketch->nodes);
    for (int node = -1; (node = hwloc_bitmap_next(sketch->nodes, node)) >= 0;) {
        read_node_cpus(sketch, node, sketch->scratch);
        for (int cpu = -1; (cpu = hwloc_bitmap_next(sketch->scratch, cpu)) >= 0;)
            sketch->node_of_cpu[cpu] = (short)(node + 1);
    }

    fputs("<topology version=\"2.0\">\n", sketch->xml);
    start_object(sketch, "type=\"Machine\"", cpus, sketch->nodes);
    fputs(">\n", sketch->xml);
    if (!write_children(sketch, (1U << LEVEL_COUNT) - 1, cpus))
        return false;
    for (int node; (node = hwloc_bitmap_first(sketch->unwritten_nodes)) >= 0;) {
        start_object(sketch, levels[LEVEL_NODE].attributes, cpus, NULL);
        fputs(">\n", sketch->xml);
        write_node(sketch, node, cpus);
        fputs("</object>\n", sketch->xml);
    }
    fputs("</object>\n", sketch->xml);
    write_latencies(sketch);
    fputs("</topology>\n", sketch->xml);
    return true;
}

char *sketch_machine(int root)
{
    char *xml = NULL;
    size_t size;
    struct sketch sketch = {
        .root = root,
        .xml = open_memstream(&xml, &size),
        .nodes = hwloc_bitmap_alloc(),
        .unwritten_nodes = hwloc_bitmap_alloc(),
        .scratch = hwloc_bitmap_alloc(),
    };
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    bool written = sketch.xml && sketch.nodes && sketch.unwritten_nodes && sketch.scratch && cpus;
    for (int level = 0; level < LEVEL_COUNT; level++)
        written &= (sketch.last_read[level] = hwloc_bitmap_alloc()) != NULL;
    written = written && write_machine(&sketch, cpus);
    for (int level = 0; level < LEVEL_COUNT; level++)
        hwloc_bitmap_free(sketch.last_read[level]);
    hwloc_bitmap_free(cpus);
    hwloc_bitmap_free(sketch.scratch);
    hwloc_bitmap_free(sketch.unwritten_nodes);
    hwloc_bitmap_free(sketch.nodes);
    if ((sketch.xml && fclose(sketch.xml)) || !written) {
        free(xml);
        return NULL;
    }
    return xml;
}
