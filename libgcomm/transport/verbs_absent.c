/* In place of verbs_*.c, in a build without libibverbs' header. No link is ever made. */
#include "libgcomm/transport/verbs.h"
#include "libgcomm/transport/verbs_choice.h"

#include <stdio.h>
#include <stdlib.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define ABSENCE                                                                                          \
    "has a gcomm that was built without verbs; install libibverbs-dev or rdma-core-devel, and build it " \
    "again"

gcomm_status_t verbs_name_ports(char *names, size_t size)
{
    static const struct roster alone;
    *names = '\0';
    return verbs_node_has_card(&alone) ? FAIL(GCOMM_ERR_UNSUPPORTED, ABSENCE) : GCOMM_OK;
}

bool verbs_needs_handshake(const struct roster *roster)
{
    return false;
}

gcomm_status_t verbs_dial(struct waiter waiter, int peer, int fd, struct verbs_link **link)
{
    const struct roster *roster = waiter.standing->roster;
    char cause[CLAIM_TEXT_SIZE];
    if (roster->transport == TRANSPORT_TCP)
        return GCOMM_OK;
    snprintf(cause, sizeof cause, "%s " ABSENCE, roster_node_name(roster, roster->rank));
    return verbs_fall_back(roster, cause, verbs_node_has_card(roster));
}

bool verbs_answer(const struct roster *roster, int fd, struct verbs_link **link)
{
    abort();
}

gcomm_status_t verbs_send_some(struct verbs_link *link, struct net_message *message, bool *has_moved)
{
    abort();
}

gcomm_status_t verbs_receive_some(struct verbs_link *link, struct net_message *message, bool *has_moved)
{
    abort();
}

bool verbs_has_sent_all(const struct verbs_link *link)
{
    abort();
}

gcomm_status_t verbs_check_path(struct verbs_link *link, bool peer_has_left)
{
    abort();
}

void verbs_arm(struct verbs_link *link, void *owner)
{
    abort();
}

int verbs_event_descriptor(const struct verbs_link *link, int rail)
{
    abort();
}

void *verbs_take_event(int descriptor)
{
    abort();
}

void verbs_halt(struct verbs_link *link)
{
    abort();
}

void verbs_close(struct verbs_link *link)
{
    abort();
}

gcomm_status_t verbs_lend_memory(char *base, size_t bytes)
{
    return GCOMM_OK;
}

void verbs_reclaim_memory(const char *base)
{
}
