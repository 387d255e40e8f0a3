/* Finds the best of a node's addresses at which the wanted listener answers. A wrong one may refuse, stay
 * silent, or lead to a stranger, and a listener that is only late is silent too. So the calls run side by
 * side, and nothing but a proof of the key decides. No function here blocks. */
#pragma once

#include "common/auth.h"
#include "common/contact.h"

#define RACE_FIX \
    "name a network that joins the nodes in GCOMM_INTERFACES, or a firewall's open ports in GCOMM_PORTS"

enum {
    RACE_MAX_ANSWER_SIZE = 48,
    RACE_TEXT_SIZE = 400,
};

/* The caller's part in a handshake: the listener's challenge, a greeting, the listener's answer. */
struct race_rules {
    int (*open)(const void *context, int family); /* a non-blocking socket */
    void (*close)(int fd);
    /* Sends the greeting, with a new challenge that it leaves in `own`. */
    void (*greet)(const void *context, int fd, const struct auth_nonce *challenge, struct auth_nonce *own);
    bool (*verify)(const void *context, const struct auth_nonce *challenge, const struct auth_nonce *own,
                   const void *answer);
    size_t answer_size;
};

struct race_lane {
    int fd; /* -1 between calls */
    bool is_connected, is_proven;
    int error; /* of its last call */
    unsigned failures;
    int64_t due_ns; /* when it calls next, or gives up connecting */
    struct auth_nonce own_challenge;
    size_t heard_size;
    struct {
        struct auth_nonce challenge;
        char answer[RACE_MAX_ANSWER_SIZE];
    } heard;
};

/* The caller sets the first five fields, and zeroes the rest. */
struct race {
    const struct race_rules *rules;
    const void *context;
    const struct contact *own; /* may be NULL */
    struct contact other;
    uint32_t port;

    struct race_lane lanes[CONTACT_MAX_ADDRESSES];
    int64_t begun_ns, looked_ns, decision_ns;
    int64_t widened_ns;    /* when an address last got its first call */
    int64_t unanswered_ns; /* for which no address has held a call, suspensions aside */
};

/* Returns the winning lane, or -1. Call it again once a lane's race_awaited_fd is readable, or after
 * race_patience_ms. Lanes that fail call again, for as long as the race is kept up. */
int race_advance(struct race *race);

int race_awaited_fd(const struct race *race, uint32_t lane);

int race_patience_ms(const struct race *race);

/* Whether something holds a call, and may yet answer it. */
bool race_is_connected(const struct race *race);

/* Whether every address has failed. */
bool race_is_lost(const struct race *race);

/* The failure that tells most: a lack of descriptors, then what a host has answered, then a network's error.
 */
int race_error(const struct race *race);

/* "port P of ADDRESS (CAUSE), ADDRESS (CAUSE)" */
void race_describe(const struct race *race, char text[RACE_TEXT_SIZE]);

/* Closes all lanes but `kept`, which may be -1, and returns that one's descriptor. */
int race_end(struct race *race, int kept);
