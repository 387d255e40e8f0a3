#include "pmix-server/pmi/fence.h"

#include "pmix-server/net/tree.h"
#include "pmix-server/node/peers.h"
#include "pmix-server/node/step.h"

#include <stdlib.h>
#include <sys/queue.h>

/* A set of ranks, as one face uses it. Its nodes ascend, and position p has the children p * fanout + 1 on.
 */
struct group {
    LIST_ENTRY(group) entry;
    LIST_HEAD(, fence) fences;
    uint32_t face, rank_count;
    uint32_t *ranks;
    uint32_t next_sequence; /* of this node's next contribution */
    bool is_root;
    uint32_t parent, child_count;
    uint32_t *children;
};

struct fence {
    LIST_ENTRY(fence) entry;
    struct group *group;
    uint32_t sequence;
    struct evbuffer *data;
    struct event *check;
    fence_done *done; /* set once this node has contributed */
    void *context;
    uint32_t heard_count;
    bool has_heard[]; /* from each child */
};

static LIST_HEAD(, group) groups;

static uint32_t count_ranks(const struct group *group)
{
    return group->rank_count ? group->rank_count : step.table->rank_count;
}

static uint32_t rank_at(const struct group *group, uint32_t index)
{
    return group->rank_count ? group->ranks[index] : index;
}

/* Returns false if this node has no rank in the group. */
static bool lay_out(struct group *group)
{
    uint32_t *nodes = support_alloc(step.table->node_count, sizeof *nodes), count = 0, position = 0;
    for (uint32_t i = 0; i < count_ranks(group); i++)
        nodes[peers_node_of(rank_at(group, i))] = true;
    bool is_member = nodes[step.node];
    for (uint32_t node = 0; node < step.table->node_count; node++) {
        if (node == step.node)
            position = count;
        if (nodes[node])
            nodes[count++] = node;
    }
    uint32_t fanout = settings_number(&step.launch.settings, SETTING_FANOUT);
    group->is_root = position == 0;
    group->parent = nodes[position ? (position - 1) / fanout : 0];
    group->children = support_alloc(fanout, sizeof *group->children);
    for (uint32_t child = position * fanout + 1; child < count && group->child_count < fanout; child++)
        group->children[group->child_count++] = nodes[child];
    free(nodes);
    return is_member;
}

/* Returns NULL for ranks that are not the step's, or of which none is here. */
static struct group *find_group(uint32_t face, const void *ranks, uint32_t rank_count)
{
    size_t size = rank_count * sizeof(uint32_t);
    struct group *group;
    for (group = LIST_FIRST(&groups); group; group = LIST_NEXT(group, entry))
        if (group->face == face && group->rank_count == rank_count &&
            (!size || memcmp(group->ranks, ranks, size) == 0))
            return group;

    group = support_alloc(1, sizeof *group);
    *group = (struct group){.face = face, .rank_count = rank_count, .ranks = support_alloc(size, 1)};
    if (size)
        memcpy(group->ranks, ranks, size);
    bool is_valid = true;
    for (uint32_t i = 0; i < rank_count; i++)
        is_valid &= group->ranks[i] < step.table->rank_count;
    if (is_valid && lay_out(group)) {
        LIST_INSERT_HEAD(&groups, group, entry);
        return group;
    }
    free(group->children);
    free(group->ranks);
    free(group);
    return NULL;
}

static void send_to(uint32_t node, enum message_type type, const struct fence *fence, const void *data,
                    size_t size)
{
    const struct group *group = fence->group;
    struct message_fence header = {step.node, group->face, fence->sequence, group->rank_count};
    struct evbuffer *head = support_buffer();
    support_append(head, &header, sizeof header);
    support_append(head, group->ranks, group->rank_count * sizeof *group->ranks);
    if (evbuffer_get_length(head) + size > MESSAGE_MAX_SIZE)
        tree_fail(EXIT_FAILURE,
                  "a fence gathers more than %d MiB; share that much by other means than the launcher",
                  MESSAGE_MAX_SIZE >> 20);
    else
        peers_send(node, type, support_bytes(head), evbuffer_get_length(head), data, size);
    evbuffer_free(head);
}

void fence_blame(uint32_t rank)
{
    tree_fail(EXIT_FAILURE, "rank %u on %s ended while other ranks wait for it in a PMI fence", rank,
              step.launch.node_name);
}

static void check_own_ranks(const struct group *group, uint32_t sequence)
{
    for (uint32_t i = 0; sequence >= group->next_sequence && i < count_ranks(group); i++) {
        uint32_t rank = rank_at(group, i);
        if (peers_node_of(rank) == step.node && !step.tasks[step_local_rank(rank)]->end_watch)
            fence_blame(rank);
    }
}

static void check_node(const struct fence *fence, uint32_t node)
{
    if (peers_is_gone(node))
        tree_fail(EXIT_FAILURE,
                  "the ranks on %s ended, or cannot be reached, while others wait for them in a PMI fence%s",
                  peers_name(node), peers_attempts(node));
    else
        send_to(node, MESSAGE_FENCE_PROBE, fence, NULL, 0);
}

/* Slow ranks are waited for without end; ranks that can no longer come are not. */
static void on_check(evutil_socket_t fd, short what, void *context)
{
    struct fence *fence = context;
    const struct group *group = fence->group;
    check_own_ranks(group, fence->sequence);
    for (uint32_t i = 0; i < group->child_count; i++)
        if (!fence->has_heard[i])
            check_node(fence, group->children[i]);
    if (!group->is_root)
        check_node(fence, group->parent);
    support_cancel(&fence->check);
    fence->check = support_timer(PEERS_CHECK_MS, on_check, fence);
}

static struct fence *find_fence(struct group *group, uint32_t sequence)
{
    struct fence *fence;
    for (fence = LIST_FIRST(&group->fences); fence; fence = LIST_NEXT(fence, entry))
        if (fence->sequence == sequence)
            return fence;
    fence = support_alloc(1, sizeof *fence + group->child_count * sizeof(bool));
    fence->group = group;
    fence->sequence = sequence;
    fence->data = support_buffer();
    fence->check = support_timer(PEERS_CHECK_MS, on_check, fence);
    LIST_INSERT_HEAD(&group->fences, fence, entry);
    return fence;
}

static void complete(struct fence *fence, const char *data, size_t size)
{
    for (uint32_t i = 0; i < fence->group->child_count; i++)
        send_to(fence->group->children[i], MESSAGE_FENCE_DOWN, fence, data, size);
    LIST_REMOVE(fence, entry);
    fence->done(data, size, fence->context);
    support_cancel(&fence->check);
    evbuffer_free(fence->data);
    free(fence);
}

static void advance(struct fence *fence)
{
    if (!fence->done || fence->heard_count < fence->group->child_count)
        return;
    size_t size = evbuffer_get_length(fence->data);
    if (fence->group->is_root)
        complete(fence, support_bytes(fence->data), size);
    else
        send_to(fence->group->parent, MESSAGE_FENCE_UP, fence, support_bytes(fence->data), size);
}

void fence_join(enum fence_face face, const uint32_t *ranks, uint32_t rank_count, const void *data,
                size_t size, fence_done *done, void *context)
{
    struct group *group = find_group(face, ranks, rank_count);
    if (!group) {
        tree_fail(EXIT_FAILURE, "a rank on %s asked for a fence over ranks that leave it out",
                  step.launch.node_name);
        return;
    }
    struct fence *fence = find_fence(group, group->next_sequence++);
    fence->done = done;
    fence->context = context;
    support_append(fence->data, data, size);
    advance(fence);
}

static bool take_contribution(struct fence *fence, uint32_t sender, const struct message *message)
{
    for (uint32_t i = 0; i < fence->group->child_count; i++) {
        if (fence->group->children[i] == sender && !fence->has_heard[i]) {
            fence->has_heard[i] = true;
            fence->heard_count++;
            support_append(fence->data, message->data, message->size);
            advance(fence);
            return true;
        }
    }
    return false;
}

bool fence_take_message(struct message *message)
{
    struct message_fence header;
    if (!message_take(message, &header, sizeof header) ||
        header.rank_count > message->size / sizeof(uint32_t))
        return false;
    struct group *group = find_group(header.face, message->data, header.rank_count);
    if (!group)
        return false;
    message->data += header.rank_count * sizeof(uint32_t);
    message->size -= header.rank_count * sizeof(uint32_t);
    if (message->type == MESSAGE_FENCE_PROBE) {
        check_own_ranks(group, header.sequence);
        return true;
    }
    struct fence *fence = find_fence(group, header.sequence);
    if (message->type == MESSAGE_FENCE_UP)
        return take_contribution(fence, header.sender, message);
    if (!fence->done)
        return false;
    complete(fence, message->data, message->size);
    return true;
}
