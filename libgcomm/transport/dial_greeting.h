/* The caller's half of greeting.h. */
#pragma once

#include "libgcomm/boot/roster.h"
#include "libgcomm/transport/greeting.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

/* Fills in the claims' own challenge. Returns false if the listener has hung up. */
static inline bool dial_send_greeting(const struct roster *roster, int fd, const struct auth_nonce *challenge,
                                      struct greeting_claims *claims)
{
    auth_new_nonce(&claims->challenge);
    struct greeting greeting = {.claims = *claims};
    auth_prove(&roster->table->key, AUTH_CALLER, challenge, &greeting.claims, sizeof *claims,
               &greeting.proof);
    return TEMP_FAILURE_RETRY(send(fd, &greeting, sizeof greeting, MSG_NOSIGNAL)) >= 0;
}

static inline bool dial_is_genuine(const struct roster *roster, const struct auth_nonce *own_challenge,
                                   const struct greeting_answer *answer)
{
    return auth_verify(&roster->table->key, AUTH_LISTENER, own_challenge, &answer->generation,
                       sizeof answer->generation, &answer->proof);
}
