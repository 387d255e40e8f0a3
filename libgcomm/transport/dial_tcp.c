#include "libgcomm/transport/dial_tcp.h"

#include "common/address.h"
#include "common/clock.h"
#include "common/keepalive.h"
#include "common/race.h"
#include "libgcomm/base/backoff.h"
#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/dial_greeting.h"
#include "libgcomm/transport/tcp.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>

enum {
    CONNECT_RETRIES = 3, /* 15 s, not the kernel's two minutes */
    MARGIN_SECONDS = 1,  /* gcommd speaks first of a node that is lost */
    LOOK_MS = 1500,      /* the longest look at a rank, in which a lost call is sent once more */
};

struct callee {
    const struct roster *roster;
    int rank;
};

static const struct contact *contact_of(const struct roster *roster, int rank)
{
    return &step_table_nodes(roster->table)[roster_node_of(roster, rank)].contact;
}

static uint32_t port_of(const struct roster *roster, int rank)
{
    return step_table_ranks(roster->table)[rank].port;
}

/* NULL if no address of the rank's node is proven, or another node has taken its place in the cache. */
static const struct in6_addr *recall(const struct roster *roster, int rank)
{
    uint32_t node = roster_node_of(roster, rank), entry = roster->proven[node % ROSTER_PROVEN_COUNT];
    if (entry / CONTACT_MAX_ADDRESSES != node + 1)
        return NULL;
    return &contact_of(roster, rank)->addresses[entry % CONTACT_MAX_ADDRESSES];
}

static const struct in6_addr *remember(const struct roster *roster, int rank, int index)
{
    uint32_t node = roster_node_of(roster, rank);
    roster->proven[node % ROSTER_PROVEN_COUNT] = (node + 1) * CONTACT_MAX_ADDRESSES + index;
    return &contact_of(roster, rank)->addresses[index];
}

/* A late rank's kernel answers for it, so only a call whose path has gone dark ends. */
static int open_probe(const void *context, int family)
{
    const struct callee *callee = context;
    int fd = DESCRIPTOR_OPEN(socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    if (fd >= 0)
        keepalive_limit(fd, (int)callee->roster->node_timeout);
    return fd;
}

/* No program has the generation 0, so the listener answers but keeps no link. */
static void greet(const void *context, int fd, const struct auth_nonce *challenge, struct auth_nonce *own)
{
    const struct callee *callee = context;
    struct greeting_claims claims = {.to = callee->rank};
    dial_send_greeting(callee->roster, fd, challenge, &claims);
    *own = claims.challenge;
}

static bool verify(const void *context, const struct auth_nonce *challenge, const struct auth_nonce *own,
                   const void *bytes)
{
    (void)challenge;
    struct greeting_answer answer;
    memcpy(&answer, bytes, sizeof answer);
    return dial_is_genuine(((const struct callee *)context)->roster, own, &answer);
}

static struct race race_to(const struct callee *callee)
{
    static const struct race_rules rules = {open_probe, descriptor_close, greet, verify,
                                            sizeof(struct greeting_answer)};
    const struct roster *roster = callee->roster;
    return (struct race){&rules, callee, contact_of(roster, roster->rank), *contact_of(roster, callee->rank),
                         .port = port_of(roster, callee->rank)};
}

static void await_news(const struct race *race)
{
    struct pollfd polled[CONTACT_MAX_ADDRESSES];
    for (uint32_t i = 0; i < CONTACT_MAX_ADDRESSES; i++)
        polled[i] = (struct pollfd){.fd = race_awaited_fd(race, i), .events = POLLIN};
    int patience_ms = race_patience_ms(race);
    poll(polled, race->other.count, MIN(patience_ms, BACKOFF_LONGEST_SLEEP_MS));
}

static gcomm_status_t fail_to_connect(const struct roster *roster, int peer, int error, const char *tried)
{
    errno = error;
    if (error == EMFILE)
        return FAIL_SYSTEM("connect to another node");
    if (roster->is_for_meeting)
        return FAIL(GCOMM_ERR_BOOT,
                    "cannot reach the process that made the unique id at %s; unless it has ended, or the id "
                    "has been used already, " RACE_FIX,
                    tried);
    bool may_have_ended = roster->daemon < 0 && error == ECONNREFUSED;
    return FAIL(may_have_ended ? GCOMM_ERR_PEER : GCOMM_ERR_SYSTEM,
                "rank %d cannot reach rank %d on %s at %s; %s" RACE_FIX, roster->rank, peer,
                roster_node_name(roster, peer), tried, may_have_ended ? "unless that rank has ended, " : "");
}

/* Under gcommd a refusal proves nothing, since the daemons soon tell of a rank that is gone. */
static bool is_hopeless(const struct roster *roster, const struct race *race)
{
    int error = race_error(race);
    if (race_is_lost(race) &&
        (!race->other.count || error == EMFILE || (roster->daemon < 0 && error == ECONNREFUSED)))
        return true;
    return !race_is_connected(race) &&
           race->unanswered_ns >= (roster->node_timeout + MARGIN_SECONDS) * 1000000000LL;
}

/* Leaves `winner` at -1 if the rank is gone. */
static gcomm_status_t run(struct race *race, struct waiter waiter, int peer, int *winner)
{
    const struct roster *roster = waiter.standing->roster;
    for (int64_t since = clock_now_ns(); (*winner = race_advance(race)) < 0; await_news(race)) {
        if (roster_has_departed(roster, peer))
            break;
        if (is_hopeless(roster, race)) {
            char tried[RACE_TEXT_SIZE];
            race_describe(race, tried);
            return fail_to_connect(roster, peer, race_error(race), tried);
        }
        /* A wait for the network is no part of a deadlock. */
        if (!race_is_connected(race))
            since = clock_now_ns();
        TRY(standing_check_wait(waiter, peer, since));
    }
    return GCOMM_OK;
}

/* `limit_ms` may be 0, for none but that of the retries. */
static gcomm_status_t connect_at(const struct roster *roster, int peer, const struct in6_addr *address,
                                 int limit_ms, int *fd)
{
    *fd = DESCRIPTOR_OPEN(socket(address_family(address), SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (*fd >= 0) {
        tcp_prepare(*fd);
        setsockopt(*fd, IPPROTO_TCP, TCP_SYNCNT, &(int){CONNECT_RETRIES}, sizeof(int));
        setsockopt(*fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){limit_ms / 1000, limit_ms % 1000 * 1000L},
                   sizeof(struct timeval));
        if (contact_connect(*fd, contact_of(roster, roster->rank), address, port_of(roster, peer)) == 0)
            return GCOMM_OK;
    }
    int error = errno;
    descriptor_close(*fd);
    *fd = -1;
    if (error == ECONNREFUSED || error == ECONNRESET)
        return GCOMM_OK;
    char tried[RACE_TEXT_SIZE];
    race_describe(&(struct race){.other = contact_at(*address),
                                 .port = port_of(roster, peer),
                                 .lanes = {{.error = error}}},
                  tried);
    return fail_to_connect(roster, peer, error, tried);
}

gcomm_status_t dial_tcp(struct waiter waiter, int peer, int *fd)
{
    const struct roster *roster = waiter.standing->roster;
    const struct in6_addr *address = recall(roster, peer);
    *fd = -1;
    if (!address) {
        struct callee callee = {roster, peer};
        struct race race = race_to(&callee);
        int winner;
        gcomm_status_t status = run(&race, waiter, peer, &winner);
        race_end(&race, -1);
        if (winner < 0)
            return status;
        address = remember(roster, peer, winner);
    }
    return connect_at(roster, peer, address, 0, fd);
}

/* If no address leads to the rank, and one refuses, it is as good as gone. */
static bool is_refused_everywhere(const struct roster *roster, int peer)
{
    struct callee callee = {roster, peer};
    struct race race = race_to(&callee);
    int winner;
    /* Suspensions must not count as silence. */
    while ((winner = race_advance(&race)) < 0 && !race_is_lost(&race) &&
           (race_is_connected(&race) ? race.looked_ns - race.begun_ns : race.unanswered_ns) <
               LOOK_MS * 1000000L)
        await_news(&race);
    race_end(&race, -1);
    if (winner >= 0)
        remember(roster, peer, winner);
    return !race_is_connected(&race) && race_error(&race) == ECONNREFUSED;
}

static bool glance(const struct roster *roster, int peer, int *fd)
{
    *fd = -1;
    if (!recall(roster, peer) && is_refused_everywhere(roster, peer))
        return true;
    const struct in6_addr *address = recall(roster, peer);
    return address && connect_at(roster, peer, address, LOOK_MS, fd) == GCOMM_OK && *fd < 0;
}

bool dial_tcp_glance(const struct roster *roster, int peer, int *fd)
{
    int64_t begun_ns = clock_now_ns();
    bool is_refused = glance(roster, peer, fd);
    standing_note_time_awake(MIN(clock_now_ns() - begun_ns, LOOK_MS * 1000000L));
    return is_refused;
}
