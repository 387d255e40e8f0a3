/* How two daemons prove a key: the listener sends a nonce, the caller a hello, and the listener its own
 * proof. Each proof answers the other end's nonce and covers its own. */
#pragma once

#include "common/auth.h"

struct handshake_hello {
    struct auth_nonce nonce;
    struct auth_proof proof;
};
