/* What the two ends of a new link swap on its socket, after the greeting:
 *
 *   an offer; if both are usable, the set of routes that have failed before;
 *   for each round of routes, three reports: on opening them, connecting them and proving them;
 *   if any works, a report on starting the link. */
#pragma once

#include "libgcomm/transport/verbs_routes.h"

enum {
    VERBS_CAUSE_SIZE = 400,
};

struct verbs_offer {
    uint32_t rank;
    uint32_t verdict; /* an enum verbs_verdict */
    char cause[VERBS_CAUSE_SIZE];
    struct verbs_ports ports;
};

struct verbs_report {
    uint64_t failed;              /* a bit for each of the round's routes */
    char cause[VERBS_CAUSE_SIZE]; /* of the first */
    struct verbs_rail_report {
        uint64_t proof_address;
        uint32_t proof_key, pair_number, first_packet, unused;
    } rails[VERBS_MAX_RAILS]; /* once they are opened */
};
