/* Messages between nodes over InfiniBand or RoCE: all that the rest of the library sees of it. Peers here are
 * ranks of the roster. docs/network.md has the protocol. */
#pragma once

#include "libgcomm/boot/standing.h"
#include "libgcomm/transport/net_message.h"

enum {
    VERBS_LAST_WORD_BYTES = 1,
    VERBS_MAX_CARDS = 32,
};

struct verbs_link;

/* Names the ports that links would use; none if the node has no card. Errors are to follow its name. */
gcomm_status_t verbs_name_ports(char *names, size_t size);

/* Whether the greeting on a link between nodes is followed by a handshake. */
bool verbs_needs_handshake(const struct roster *roster);

/* The caller's side of it, if there is one. Leaves `link` NULL where the ends agree on TCP. */
gcomm_status_t verbs_dial(struct waiter waiter, int peer, int fd, struct verbs_link **link);

/* The listener's side, which leaves all reports to the caller's. Returns false if the link is of no use.
 * Otherwise the caller waits for VERBS_LAST_WORD_BYTES more. */
bool verbs_answer(const struct roster *roster, int fd, struct verbs_link **link);

/* These two fail only with GCOMM_ERR_PEER, undescribed, once they need a peer that has left, or are halted.
 */
gcomm_status_t verbs_send_some(struct verbs_link *link, struct net_message *message, bool *has_moved);
gcomm_status_t verbs_receive_some(struct verbs_link *link, struct net_message *message, bool *has_moved);

bool verbs_has_sent_all(const struct verbs_link *link);

/* For a wait that has lasted. A card's error comes up only here, since a peer's exit causes some too. */
gcomm_status_t verbs_check_path(struct verbs_link *link, bool peer_has_left);

/* For a thread that sleeps between messages. The link's next completion, once, makes the descriptor of its
 * rail's card readable, and that gives `owner`. There is no descriptor, but -1, past the last rail. */
void verbs_arm(struct verbs_link *link, void *owner);
int verbs_event_descriptor(const struct verbs_link *link, int rail);

/* Returns NULL once there are no more. */
void *verbs_take_event(int descriptor);

/* Ends whatever the cards are doing for the link, and gives its buffers back. */
void verbs_halt(struct verbs_link *link);

void verbs_close(struct verbs_link *link);

/* From now on, cards may register that host memory of the library's own and move messages in it without a
 * copy. */
gcomm_status_t verbs_lend_memory(char *base, size_t bytes);

/* Once for each time that it was lent: before it is unmapped, and when no message is in it. */
void verbs_reclaim_memory(const char *base);
