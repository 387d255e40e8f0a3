/* The three messages that open a link: the listener's challenge, the caller's greeting, the listener's
 * answer. */
#pragma once

#include "common/auth.h"

/* Tells apart the links between two processes. `from` and `to` are ranks of the team. */
struct link_key {
    uint64_t team_id;
    uint32_t epoch, purpose, from, to;
};

/* The purpose of a call that makes no link. The answer is followed by the struct farewell of rank `to`. */
#define GREETING_INQUIRY UINT32_MAX

struct greeting {
    struct greeting_claims {
        struct link_key key;
        uint32_t to; /* a rank of the roster */
        uint32_t generation;
        struct auth_nonce challenge;
    } claims;
    struct auth_proof proof;
};

/* The listener keeps the link only if the generations are equal. */
struct greeting_answer {
    uint32_t generation;
    struct auth_proof proof;
};
