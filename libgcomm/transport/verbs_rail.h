/* A reliable connection from one port to one port of a peer, and the one-sided operations on it. */
#pragma once

#include "libgcomm/transport/verbs_region.h"

enum {
    /* The most requests that may be under way on it, each way. */
    VERBS_RAIL_DEPTH = 24,
};

struct verbs_rail {
    const struct verbs_card *card;
    struct ibv_cq *completions; /* of both ways */
    struct ibv_qp *pair;
    uint32_t inline_bytes, first_packet;
    bool has_atomics; /* at both ends */
    char peers_card[VERBS_NAME_SIZE];
};

/* One end, as the other needs to know it. */
struct verbs_rail_end {
    const struct verbs_port *port;
    const struct verbs_address *address;
    uint32_t pair_number, first_packet;
};

/* Leaves it closed if it fails. */
gcomm_status_t verbs_rail_open(const struct verbs_card *card, const struct verbs_port *port,
                               struct verbs_rail *rail);

/* Takes one that is closed too. Once it returns, the card does nothing more for it. */
void verbs_rail_close(struct verbs_rail *rail);

/* Returns 0 or an errno. On RoCE it waits for the peer's Ethernet address, up to a second. */
int verbs_rail_connect(struct verbs_rail *rail, const struct verbs_rail_end *own,
                       const struct verbs_rail_end *peers);

enum verbs_verb {
    VERBS_SEND = IBV_WR_SEND,
    VERBS_WRITE = IBV_WR_RDMA_WRITE,
    VERBS_WRITE_AND_TELL = IBV_WR_RDMA_WRITE_WITH_IMM, /* the peer gets `operand` in a receive's completion */
    VERBS_READ = IBV_WR_RDMA_READ,
    /* These two work on 8 aligned bytes, and put what was there into `local`. */
    VERBS_FETCH_ADD = IBV_WR_ATOMIC_FETCH_AND_ADD,
    VERBS_COMPARE_SWAP = IBV_WR_ATOMIC_CMP_AND_SWP,
};

struct verbs_request {
    enum verbs_verb verb;
    uint64_t id; /* of its completion */
    struct verbs_local local;
    uint32_t bytes;
    struct verbs_remote remote;
    uint64_t operand, expected;
};

/* These two return 0 or an errno. Every request gets a completion, and until then its memory is the card's.
 */
int verbs_rail_post(const struct verbs_rail *rail, const struct verbs_request *request);
int verbs_rail_post_receive(const struct verbs_rail *rail, uint64_t id, struct verbs_local local,
                            uint32_t bytes);

/* Returns how many there were, or less than 0 if the card has failed. */
static inline int verbs_rail_poll(const struct verbs_rail *rail, struct ibv_wc *completions, int most)
{
    return ibv_poll_cq(rail->completions, most, completions);
}
