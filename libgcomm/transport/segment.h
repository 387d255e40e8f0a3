/* Host memory that ranks of a node map together. It has no name, so it ends with them. It starts as zeros,
 * and each page lands near the rank that touches it first. */
#pragma once

#include "libgcomm/transport/links.h"

struct segment {
    char *base;
    size_t bytes;
};

/* Only its descriptor, which the caller closes, also after an error. */
gcomm_status_t segment_create(size_t bytes, int *memory);

/* Makes one, and posts it to each of `peers` but the caller. */
gcomm_status_t segment_offer(const struct channel *channel, const int *peers, int peer_count, size_t bytes,
                             struct segment *segment);

/* Maps the one that was posted on `link`, which it closes. */
gcomm_status_t segment_accept(const struct channel *channel, int peer, int link, size_t bytes,
                              struct segment *segment);

/* Every member calls it. */
gcomm_status_t segment_share(const struct channel *channel, const int *members, int member_count,
                             size_t bytes, struct segment *segment);

/* Takes it from the RDMA cards, which pin its pages, and leaves it mapped. */
void segment_withdraw(const struct segment *segment);

/* Takes one that was never shared too. */
void segment_release(struct segment *segment);
