#include "libgcomm/collective/layout.h"

#include <stdlib.h>
#include <sys/param.h>

struct places {
    const struct roster *roster;
    const struct member *members;
};

static int node_of(const struct places *places, int rank)
{
    return (int)roster_node_of(places->roster, places->members[rank].process);
}

static int compare_by_node(const void *left, const void *right, void *places)
{
    int a = *(const int *)left, b = *(const int *)right, nodes = node_of(places, a) - node_of(places, b);
    return nodes ? nodes : a - b;
}

static int compare_ranks(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

int layout_search_node(const struct layout *layout, int rank)
{
    const int *found =
        bsearch(&rank, layout_neighbours(layout), layout->local_size, sizeof rank, compare_ranks);
    return found ? (int)(found - layout_neighbours(layout)) : -1;
}

int layout_node_of(const struct layout *layout, int rank)
{
    int node = 0;
    while (!bsearch(&rank, layout_node_members(layout, node), layout_node_size(layout, node), sizeof rank,
                    compare_ranks))
        node++;
    return node;
}

static bool is_one_or_came_of_the_other(uint64_t a, uint64_t b)
{
    uint64_t later = MAX(a, b);
    while (later > MIN(a, b))
        later /= MEMBER_SIBLING_BASE;
    return later == MIN(a, b);
}

int layout_rank_of(const struct layout *layout, struct member member)
{
    /* As in the world. */
    if (member.process < layout->size && layout->members[member.process].process == member.process &&
        !layout->members[member.process].sibling)
        return member.process;
    for (int rank = 0; rank < layout->size; rank++) {
        struct member other = layout->members[rank];
        if (other.process == member.process && is_one_or_came_of_the_other(other.sibling, member.sibling))
            return rank;
    }
    return -1;
}

static void group_by_node(struct layout *layout, struct places places)
{
    int *by_node = layout->by_node;
    for (int rank = 0; rank < layout->size; rank++)
        by_node[rank] = rank;
    qsort_r(by_node, layout->size, sizeof *by_node, compare_by_node, &places);
    for (int i = 0; i < layout->size; i++) {
        if (i == 0 || node_of(&places, by_node[i]) != node_of(&places, by_node[i - 1]))
            layout->node_start[layout->node_count++] = i;
        if (by_node[i] == layout->rank) {
            layout->node = layout->node_count - 1;
            layout->local_rank = i - layout->node_start[layout->node];
        }
    }
    layout->node_start[layout->node_count] = layout->fewest_per_node = layout->size;
    for (int node = 0; node < layout->node_count; node++) {
        int count = layout_node_size(layout, node);
        layout->fewest_per_node = MIN(layout->fewest_per_node, count);
        layout->most_per_node = MAX(layout->most_per_node, count);
        if (node == layout->node)
            layout->local_size = count;
    }
}

gcomm_status_t layout_create(const struct standing *standing, struct member self, struct layout *layout)
{
    if (standing_has_lost(standing, self.process))
        return FAIL(GCOMM_ERR_PEER, "the step has given this rank up; leave gcomm's descriptors open");
    size_t most = standing->founder_count;
    struct member *members = malloc(most * sizeof *members + (2 * most + 1) * sizeof(int));
    if (!members)
        return FAIL_SYSTEM("allocate a team");
    int *by_node = (int *)(members + most);
    *layout = (struct layout){.members = members, .by_node = by_node, .node_start = by_node + most};
    for (size_t i = 0; i < most; i++)
        if (!standing_has_lost(standing, standing->founders[i].process))
            members[layout->size++] = standing->founders[i];
    layout->rank = layout_rank_of(layout, self);
    group_by_node(layout, (struct places){standing->roster, members});
    return GCOMM_OK;
}

void layout_release(struct layout *layout)
{
    free(layout->members);
}
