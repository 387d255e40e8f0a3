/* The memory that verbs_lend_memory has named. It is registered block by block, as messages use it, and peers
 * may only read it. */
#pragma once

#include "libgcomm/transport/verbs_region.h"

/* Returns the block that holds `address`, registered with that card; or NULL if the memory is the user's, or
 * cannot be registered. The latter gets a notice. */
const struct ibv_mr *verbs_owned_find(const struct roster *roster, const struct verbs_card *card,
                                      const char *address);
