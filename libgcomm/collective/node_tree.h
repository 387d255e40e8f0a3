/* The tree of a team's nodes down which a broadcast goes. Places count the nodes from the root's. */
#pragma once

#include "libgcomm/collective/layout.h"

#include <sys/param.h>

struct node_tree {
    int root_node, node_count, arity;
    int place; /* the caller's */
};

static inline struct node_tree node_tree_from(const struct layout *layout, int root, int arity)
{
    int root_node = layout_node_of(layout, root), nodes = layout->node_count;
    return (struct node_tree){root_node, nodes, arity, (layout->node - root_node + nodes) % nodes};
}

static inline int node_tree_node(struct node_tree tree, int place)
{
    return (tree.root_node + place) % tree.node_count;
}

static inline int node_tree_parent(struct node_tree tree)
{
    return (tree.place - 1) / tree.arity;
}

static inline int node_tree_first_child(struct node_tree tree)
{
    return tree.place * tree.arity + 1;
}

static inline int node_tree_children_end(struct node_tree tree)
{
    return MIN(node_tree_first_child(tree) + tree.arity, tree.node_count);
}
