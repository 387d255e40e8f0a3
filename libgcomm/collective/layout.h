/* Which ranks a team has, and how they lie on nodes. */
#pragma once

#include "libgcomm/boot/standing.h"

#include <sys/param.h>

struct layout {
    int rank;
    int size;
    int node; /* nodes are counted within the team, in the step's order */
    int node_count;
    int local_rank;
    int local_size;
    int fewest_per_node;
    int most_per_node;
    struct member *members; /* by rank */
    int *by_node;           /* the ranks, node by node, and ascending within each */
    int *node_start;        /* where each node begins in by_node, and then its end */
};

/* Of the founders that are left. */
gcomm_status_t layout_create(const struct standing *standing, struct member self, struct layout *layout);

void layout_release(struct layout *layout);

/* The member's rank, or -1. One that was expanded stands for the first that came of it, and each of those for
 * it. */
int layout_rank_of(const struct layout *layout, struct member member);

int layout_node_of(const struct layout *layout, int rank);

int layout_search_node(const struct layout *layout, int rank);

/* Whether `count` ranks from `start`, `stride` apart, are different ranks of a team of `size`. */
static inline bool layout_has_stride(int size, int start, int stride, int count)
{
    int64_t last = start + (int64_t)stride * (count - 1LL);
    return count >= 1 && (count == 1 || stride) && MIN(start, last) >= 0 && MAX(start, last) < size;
}

/* -1 for a rank on another node. */
static inline int layout_local_rank_of(const struct layout *layout, int rank)
{
    return layout->node_count == 1 ? rank : layout_search_node(layout, rank);
}

static inline const int *layout_node_members(const struct layout *layout, int node)
{
    return layout->by_node + layout->node_start[node];
}

static inline int layout_node_size(const struct layout *layout, int node)
{
    return layout->node_start[node + 1] - layout->node_start[node];
}

static inline const int *layout_neighbours(const struct layout *layout)
{
    return layout_node_members(layout, layout->node);
}
