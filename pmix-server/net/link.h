/* A connection between two daemons. It carries messages only once both ends have proved the step's key. */
#pragma once

#include "common/alarm.h"
#include "common/race.h"
#include "pmix-server/net/message.h"

struct link;

struct link_owner {
    /* Returning false drops the link, as if it were lost. */
    bool (*on_message)(struct link *link, struct message *message);
    /* The link is freed afterwards. `error` is an error number, or 0 if the other end closed it. */
    void (*on_lost)(struct link *link, int error);
};

void link_set_key(const struct auth_key *step_key);

/* A caller that sends this in place of its hello is dropped, after a call of `heard`. */
void link_heed_alarm(const struct alarm *alarm, void (*heard)(void));

/* From now on, every link is lost once the other host has not answered for that long: see heartbeat.h. */
void link_start_heartbeat(int seconds);

/* Accepts connections for ever. The owner hears of one only from its first message on. */
void link_listen(int listener, const struct link_owner *owner);

/* A failure is reported through the owner, never during this call. */
struct link *link_dial(const struct contact *listener, uint32_t port, const struct link_owner *owner);

/* During on_lost: what was tried, if the link never came about; otherwise NULL. */
const struct race *link_failed_dial(const struct link *link);

/* Connects two owners in this process, and returns the caller's end. */
struct link *link_pair(const struct link_owner *caller, const struct link_owner *listener);

void link_send(struct link *link, enum message_type type, const void *head, size_t head_size,
               const void *tail, size_t tail_size);

/* Delivers what was sent, then frees the link. Its owner hears no more of it. */
void link_close(struct link *link);

/* Closes every link, stops listening, and calls `done` when all is delivered or after a second. */
void link_close_all(void (*done)(void));

/* The address by which the other end knows this host, or will. Loopback for a pair. */
struct in6_addr link_own_address(const struct link *link);
