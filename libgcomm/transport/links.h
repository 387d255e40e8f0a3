/* Sockets between ranks, made on first use: local ones inside a node, TCP between nodes.
 * Peers are ranks of the team. The caller gives each descriptor that it gets to descriptor_close. */
#pragma once

#include "libgcomm/boot/standing.h"
#include "libgcomm/transport/progress.h"

/* Keeps one sequence of a team's links apart from all others. Its waits end when the team fails. */
struct channel {
    struct progress *progress;
    struct waiter waiter;
    const struct member *members;
    int rank;
    uint32_t purpose;
};

/* Waits only until the peer's program has started. */
gcomm_status_t channel_dial(const struct channel *channel, int peer, int *fd);

/* Takes the next link that the peer has dialled, or sets its `fd` to -1 if there is none yet. */
gcomm_status_t channel_take_end(const struct channel *channel, int peer, struct link_end *end);

/* The same for a peer on this node, whose link is only a descriptor. */
gcomm_status_t channel_take(const struct channel *channel, int peer, int *fd);

/* The same, but it waits. */
gcomm_status_t channel_await(const struct channel *channel, int peer, int *fd);

/* Sends a rank on this node one message and a descriptor, on a link that the peer takes or awaits. */
gcomm_status_t channel_post(const struct channel *channel, int peer, const void *message, size_t size,
                            int passed);

/* Reads what was posted, and closes `link`. */
gcomm_status_t channel_read_post(const struct channel *channel, int peer, int link, void *message,
                                 size_t size, int *passed);

static inline gcomm_status_t channel_await_post(const struct channel *channel, int peer, void *message,
                                                size_t size, int *passed)
{
    int link;
    TRY(channel_await(channel, peer, &link));
    return channel_read_post(channel, peer, link, message, size, passed);
}

/* For a wait that has lasted. Since a peer may do its part and then leave, look once more after a true. */
bool channel_peer_is_gone(const struct channel *channel, int peer);

/* The same for a peer whose link is open, and so would show any other end. */
static inline bool channel_peer_has_quit(const struct channel *channel, int peer)
{
    return channel->waiter.standing->quitter == peer + 1;
}

static inline const struct roster *channel_roster(const struct channel *channel)
{
    return channel->waiter.standing->roster;
}

static inline int channel_process(const struct channel *channel, int peer)
{
    return channel->members[peer].process;
}

static inline bool channel_is_local(const struct channel *channel, int peer)
{
    return roster_is_on_this_node(channel_roster(channel), channel_process(channel, peer));
}

/* For a wait that has lasted. In a loose team, asks the peer whether it has left, and fails if it has failed.
 */
gcomm_status_t channel_inquire(const struct channel *channel, int peer);

/* As standing_check_wait. It inquires now and then. */
gcomm_status_t channel_check_wait(const struct channel *channel, int peer, int64_t since_ns);

gcomm_status_t channel_fail_missing(const struct channel *channel, int peer);

__attribute__((cold)) gcomm_status_t channel_fail_mismatch(const struct channel *channel, struct call call,
                                                           int peer, struct call peers_call);
