/* A node's place in the tree of daemons, whose root is the hub. The tree carries what concerns the whole
 * step. */
#pragma once

#include "common/launch.h"
#include "pmix-server/net/link.h"
#include "pmix-server/support.h"

struct tree_events {
    void (*on_table)(const char *records, size_t size);
    /* The step has failed. `untold` is the cause, if the hub could not be reached to print it. */
    void (*on_end)(const char *untold);
    /* For what comes down the tree, and from other nodes, and is not the tree's own. */
    bool (*on_order)(struct message *message);
    bool (*on_peer_message)(struct message *message);
};

/* `hub` is the hub's owner of links, if it runs in this process. */
void tree_start(const struct launch_step *step, const struct link_owner *hub,
                const struct tree_events *events);

/* This node and the hub, as programs that take one address alone are to know them. */
struct in6_addr tree_own_address(void);
uint32_t tree_own_port(void);
struct in6_addr tree_hub_address(void);

void tree_send_report(const struct message_report *report, const char *rows);

/* The table arrives once every node has done this. */
void tree_send_record(const void *record, size_t size);

bool tree_has_table(void);

void tree_send_news(enum message_type type, const void *data, size_t size);

/* Each distinct text is printed once per step. */
void tree_notice(const char *format, ...) FORMAT(1);

/* A program relies on the daemons. If that lasts, all nodes start their heartbeats. */
void tree_note_use(void);

/* Ends the step on all nodes. Only one failure is printed. on_end comes later, never during the call. */
void tree_blame(enum message_blame blame, int exit_status, const char *format, ...) FORMAT(3);

#define tree_fail(...) tree_blame(BLAME_ERROR, __VA_ARGS__)

/* Fails the step for a link to another node's daemon that ended with `error`. `attempts` ends the message. */
void tree_lose_node(const char *name, int error, const char *attempts);

/* True after tree_leave as well. */
bool tree_has_failed(void);

/* Delivers what was sent, and the payload of a MESSAGE_LEAVE if the step goes on. Then calls `done`. */
void tree_leave(const void *will, size_t size, void (*done)(void));
