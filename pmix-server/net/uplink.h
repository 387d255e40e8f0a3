/* A node's way to the hub: the link to its parent. Slurm ends a daemon with its node's last task, so after
 * start-up a node whose parent leaves, is lost or does not answer turns to the hub itself. */
#pragma once

#include "pmix-server/net/link.h"

struct uplink_events {
    bool (*on_message)(struct message *message);
    /* The parent has gone without a goodbye, or during start-up. `name` is NULL for the hub. */
    void (*on_lost)(const char *name, int error, const struct race *failed_dial);
};

/* `hub` is the hub's owner of links, if it runs in this process. Returns this node's address. */
struct in6_addr uplink_start(const char *own_name, const struct link_owner *hub,
                             const struct in6_addr *hub_address, uint32_t hub_port,
                             const struct uplink_events *events);

/* Leaves the hub for the parent that it has named. */
void uplink_move(const struct contact *parent, uint32_t port, const char name[STEP_NAME_SIZE]);

void uplink_end_startup(void);

bool uplink_is_hub_lost(void);

/* This is lost if the parent is. */
void uplink_send(enum message_type type, const void *head, size_t head_size, const void *tail,
                 size_t tail_size);

/* This is not: see backlog.h. */
void uplink_send_news(const struct message *news);

/* Says goodbye. Unless `will` is NULL, the hub gets the backlog and then that, from this node itself. */
void uplink_leave(const struct message *will);
