/* Memory that is registered with one card, within the budget. */
#pragma once

#include "libgcomm/transport/verbs_cards.h"

/* Where a peer's card finds some bytes. */
struct verbs_remote {
    uint64_t address;
    uint32_t key;
};

/* The same for the rank's own card. */
struct verbs_local {
    char *address;
    uint32_t key;
};

/* For whole pages of a shared mapping. See verbs_budget_take for `is_optional`. */
gcomm_status_t verbs_region_register(const struct verbs_card *card, char *base, size_t bytes, int access,
                                     bool is_optional, struct ibv_mr **region);

/* Takes NULL too, and leaves it. */
void verbs_region_deregister(struct ibv_mr **region);

/* The same two, with new memory that is all zeros. */
gcomm_status_t verbs_region_allocate(const struct verbs_card *card, size_t bytes, int access,
                                     struct ibv_mr **region);
void verbs_region_free(struct ibv_mr **region);

static inline struct verbs_local verbs_local_at(const struct ibv_mr *region, size_t offset)
{
    return (struct verbs_local){(char *)region->addr + offset, region->lkey};
}

static inline struct verbs_remote verbs_remote_at(const struct ibv_mr *region, size_t offset)
{
    return (struct verbs_remote){(uintptr_t)region->addr + offset, region->rkey};
}
