#include "pmix-server/net/children.h"

#include "pmix-server/net/heartbeat.h"
#include "pmix-server/support.h"

#include <stdlib.h>

void children_add(struct children *children, struct link *link, const char name[STEP_NAME_SIZE])
{
    struct child child = {0};
    children_remove(children, link, &child);
    child.link = link;
    memcpy(child.name, name, STEP_NAME_SIZE - 1);
    children->all = support_must(reallocarray(children->all, children->count + 1, sizeof child));
    children->all[children->count++] = child;
}

bool children_remove(struct children *children, const struct link *link, struct child *removed)
{
    for (size_t i = 0; i < children->count; i++) {
        if (children->all[i].link == link) {
            *removed = children->all[i];
            children->all[i] = children->all[--children->count];
            return true;
        }
    }
    return false;
}

void children_send(const struct children *children, enum message_type type, const void *data, size_t size)
{
    for (size_t i = 0; i < children->count; i++)
        link_send(children->all[i].link, type, NULL, 0, data, size);
}

char *children_describe_loss(const char *node, const char *observer, int error, long node_timeout)
{
    if (heartbeat_is_cut(error))
        return support_format(
            "node %s has not answered %s for %ld s: it is down, or the network between them is", node,
            observer, node_timeout);
    return support_format("gcommd on %s was killed, or crashed", node);
}
