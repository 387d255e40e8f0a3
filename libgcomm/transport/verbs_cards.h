/* The RDMA cards that this process may use. They are opened for its first link, and stay open. */
#pragma once

#include "libgcomm/boot/roster.h"
#include "libgcomm/transport/verbs_library.h"
#include "libgcomm/transport/verbs_routes.h"

struct verbs_card {
    int index; /* below VERBS_MAX_PORTS */
    struct ibv_context *context;
    struct ibv_pd *domain;
    struct ibv_comp_channel *events; /* of the rails that are armed */
};

enum verbs_verdict {
    VERBS_USABLE,
    VERBS_NO_CARD, /* which is not worth a notice */
    VERBS_UNUSABLE,
    VERBS_MISCONFIGURED, /* which is an error, even where TCP would do */
};

/* Unless they are usable, it describes why. */
enum verbs_verdict verbs_cards_list(const struct roster *roster, struct verbs_ports *ports);

/* Takes an index in that list. */
const struct verbs_card *verbs_card_of_port(int port);

static inline const char *verbs_card_name(const struct verbs_card *card)
{
    return card->context->device->name;
}
