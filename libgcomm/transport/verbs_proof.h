/* Shows with data that a rail works: it writes to the peer, reads that back, and adds to a word there. That
 * needs only the peer's card, so a peer that is stopped meanwhile does not fail it. */
#pragma once

#include "libgcomm/transport/verbs_rail.h"

struct verbs_proof {
    struct verbs_rail *rail;
    struct ibv_mr *region;      /* the peer's proof works in it too, so it stays until that has ended */
    struct verbs_remote remote; /* the start of the peer's */
    int awaited;
    const char *failure; /* NULL if it has passed */
};

gcomm_status_t verbs_proof_prepare(struct verbs_rail *rail, bool has_atomics, struct verbs_proof *proof);

/* Runs those that have no failure yet, side by side, once both ends are connected. It takes some seconds if
 * one gets no answer. */
void verbs_proof_run(struct verbs_proof *proofs, int count);
