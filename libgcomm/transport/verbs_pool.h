/* Registered chunks, through which all of a process's links on a card copy memory that is not registered. */
#pragma once

#include "libgcomm/transport/verbs_region.h"

enum {
    VERBS_CHUNK_BYTES = 64 << 10,
    VERBS_POOL_CHUNKS = 16,
};

/* They are apart, or two processes could each grant all their chunks and have none to send from. */
enum verbs_pool_kind {
    VERBS_POOL_OWN,     /* for a rank's own writes and reads, which need only the cards to complete */
    VERBS_POOL_GRANTED, /* for a peer to write into */
    VERBS_POOL_KINDS,
};

struct verbs_chunk {
    struct verbs_pool *pool; /* NULL for none */
    const struct ibv_mr *region;
    size_t offset;
};

gcomm_status_t verbs_pool_prepare(const struct verbs_card *card);

/* Returns false if there is none now. The last few go only to links that have none, so that peers which are
 * stopped in the middle of a message cannot hold them all. */
bool verbs_pool_take(const struct verbs_card *card, enum verbs_pool_kind kind, bool has_others,
                     struct verbs_chunk *chunk);

/* Takes none too, and leaves that. */
void verbs_pool_give_back(struct verbs_chunk *chunk);

static inline struct verbs_local verbs_chunk_local(const struct verbs_chunk *chunk)
{
    return verbs_local_at(chunk->region, chunk->offset);
}
