/* Messages between nodes on a link's socket. */
#pragma once

#include "libgcomm/boot/roster.h"
#include "libgcomm/transport/net_message.h"

void tcp_prepare(int fd);

/* These two describe no error: it is GCOMM_ERR_PEER if the peer has left, or else one with errno set. */
gcomm_status_t tcp_send_some(int fd, struct net_message *message, bool *has_moved);
gcomm_status_t tcp_receive_some(int fd, struct net_message *message, bool *has_moved);

/* Whether nothing waits for room at the receiver. Linux would drop that some minutes after the sender's exit.
 */
bool tcp_has_sent_all(int fd);

bool tcp_peer_has_left(int fd);

/* Fails once the node of `peer`, a rank of the roster, has stopped answering. */
gcomm_status_t tcp_check_path(int fd, const struct roster *roster, int peer);
