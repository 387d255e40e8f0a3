/* Both ends take the same steps, and after each they swap how it went. So they come to the same end. */
#include "libgcomm/transport/verbs_handshake.h"

#include "common/clock.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/transport/tcp.h"
#include "libgcomm/transport/verbs_choice.h"
#include "libgcomm/transport/verbs_link.h"
#include "libgcomm/transport/verbs_proof.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    CALLER,
    LISTENER,
};

enum {
    LOOK_MS = 50,
    ROUTE_CAUSE_SIZE = 80,
};

struct handshake {
    const struct roster *roster;
    struct waiter waiter; /* only the caller has a standing */
    int fd, side;
    bool is_cut_short; /* the peer has hung up, or makes no sense */
    struct verbs_offer offers[2];
    struct verbs_routes routes;
    struct verbs_link *link;
    char obstacle[CLAIM_TEXT_SIZE]; /* the first that was not in a route */
    struct route_failure {
        int route;
        char cause[ROUTE_CAUSE_SIZE];
    } failures[VERBS_MAX_ROUNDS * VERBS_MAX_RAILS];
    int failure_count;
};

/* The routes that are tried side by side. */
struct round {
    int count, picked[VERBS_MAX_RAILS];
    uint32_t alive; /* a bit for each */
    struct verbs_rail rails[VERBS_MAX_RAILS];
    struct verbs_proof proofs[VERBS_MAX_RAILS];
};

static gcomm_status_t cut_short(struct handshake *handshake)
{
    handshake->is_cut_short = true;
    return GCOMM_ERR_PEER;
}

/* The listener may spend seconds on a route, while its rank waits for this one. */
static gcomm_status_t await(const struct handshake *handshake, short events, int64_t since_ns)
{
    bool is_caller = handshake->side == CALLER;
    if (poll(&(struct pollfd){.fd = handshake->fd, .events = events}, 1, is_caller ? LOOK_MS : -1) > 0 ||
        !is_caller)
        return GCOMM_OK;
    TRY(tcp_check_path(handshake->fd, handshake->roster, handshake->link->peer));
    standing_note_data_in_flight();
    return standing_check_wait(handshake->waiter, handshake->link->peer, since_ns);
}

static gcomm_status_t move_whole(struct handshake *handshake, char *bytes, size_t size, short way)
{
    for (int64_t since_ns = clock_now_ns(); size;) {
        ssize_t moved = way == POLLIN ? recv(handshake->fd, bytes, size, MSG_DONTWAIT)
                                      : send(handshake->fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved < 0 && (errno == EAGAIN || errno == EINTR)) {
            TRY(await(handshake, way, since_ns));
            continue;
        }
        if (moved <= 0)
            return cut_short(handshake);
        bytes += moved;
        size -= moved;
    }
    return GCOMM_OK;
}

/* `both` has one for each side. They fit any socket's buffers, so both sides may send first. */
static gcomm_status_t swap(struct handshake *handshake, void *both, size_t size)
{
    TRY(move_whole(handshake, (char *)both + handshake->side * size, size, POLLOUT));
    return move_whole(handshake, (char *)both + !handshake->side * size, size, POLLIN);
}

static const char *node_of(const struct handshake *handshake, int side)
{
    return roster_node_name(handshake->roster,
                            side == handshake->side ? handshake->roster->rank : handshake->link->peer);
}

static void note_obstacle(struct handshake *handshake, int side, const char cause[VERBS_CAUSE_SIZE])
{
    if (*cause && !*handshake->obstacle)
        snprintf(handshake->obstacle, sizeof handshake->obstacle, "%s %.*s", node_of(handshake, side),
                 VERBS_CAUSE_SIZE, cause);
}

static gcomm_status_t swap_offers(struct handshake *handshake)
{
    struct verbs_offer *own = &handshake->offers[handshake->side],
                       *peers = &handshake->offers[!handshake->side];
    own->rank = handshake->roster->rank;
    if ((own->verdict = verbs_cards_list(handshake->roster, &own->ports)) != VERBS_USABLE)
        snprintf(own->cause, sizeof own->cause, "%s", error_message());
    TRY(swap(handshake, handshake->offers, sizeof *own));
    if (peers->rank >= (uint32_t)roster_size(handshake->roster) || peers->verdict > VERBS_MISCONFIGURED ||
        !verbs_ports_admit(&peers->ports) || (peers->verdict == VERBS_USABLE && !peers->ports.count))
        return cut_short(handshake);
    if (handshake->side == LISTENER)
        handshake->link->peer = (int)peers->rank;
    return GCOMM_OK;
}

/* Drops the routes that have failed at either end. If `is_routes_fault`, they are not tried again. */
static gcomm_status_t swap_reports(struct handshake *handshake, struct round *round,
                                   struct verbs_report reports[2], bool is_routes_fault)
{
    TRY(swap(handshake, reports, sizeof *reports));
    for (int side = CALLER; side <= LISTENER; side++) {
        for (int i = 0; i < round->count; i++) {
            if (!((round->alive & reports[side].failed) >> i & 1))
                continue;
            round->alive &= ~(1U << i);
            if (!is_routes_fault) {
                note_obstacle(handshake, side, reports[side].cause);
                continue;
            }
            verbs_routes_remember_failure(&handshake->routes, round->picked[i]);
            struct route_failure *failure = &handshake->failures[handshake->failure_count++];
            failure->route = round->picked[i];
            snprintf(failure->cause, sizeof failure->cause, "%.*s", ROUTE_CAUSE_SIZE - 1,
                     reports[side].cause);
        }
    }
    return GCOMM_OK;
}

static void report_failure(struct verbs_report *report, int index, const char *cause)
{
    report->failed |= 1U << index;
    if (!*report->cause)
        snprintf(report->cause, sizeof report->cause, "%s", cause);
}

static gcomm_status_t open_rail(const struct handshake *handshake, struct round *round, int index,
                                struct verbs_report *report)
{
    int route = round->picked[index];
    const struct verbs_port *port = verbs_route_port(&handshake->routes, route, handshake->side);
    const struct verbs_card *card = verbs_card_of_port(handshake->routes.all[route].ports[handshake->side]);
    struct verbs_rail *rail = &round->rails[index];
    TRY(verbs_pool_prepare(card));
    TRY(verbs_rail_open(card, port, rail));
    TRY(verbs_proof_prepare(rail, port->has_atomics, &round->proofs[index]));
    struct verbs_remote area = verbs_remote_at(round->proofs[index].region, 0);
    report->rails[index] = (struct verbs_rail_report){area.address, area.key, rail->pair->qp_num,
                                                      .first_packet = rail->first_packet};
    return GCOMM_OK;
}

static int connect_rail(const struct handshake *handshake, struct round *round, int index,
                        const struct verbs_report opened[2])
{
    struct verbs_rail_end ends[2];
    const struct verbs_rail_report *peers = &opened[!handshake->side].rails[index];
    for (int side = CALLER; side <= LISTENER; side++)
        ends[side] = (struct verbs_rail_end){
            verbs_route_port(&handshake->routes, round->picked[index], side),
            verbs_route_address(&handshake->routes, round->picked[index], side),
            opened[side].rails[index].pair_number, opened[side].rails[index].first_packet};
    round->proofs[index].remote = (struct verbs_remote){peers->proof_address, peers->proof_key};
    return verbs_rail_connect(&round->rails[index], &ends[handshake->side], &ends[!handshake->side]);
}

static gcomm_status_t try_routes(struct handshake *handshake, struct round *round)
{
    struct verbs_report opened[2] = {0}, connected[2] = {0}, proven[2] = {0};
    int side = handshake->side;
    for (int i = 0; i < round->count; i++)
        if (open_rail(handshake, round, i, &opened[side]) != GCOMM_OK)
            report_failure(&opened[side], i, error_message());
    TRY(swap_reports(handshake, round, opened, false));

    for (int i = 0, error; i < round->count; i++)
        if (round->alive >> i & 1 && (error = connect_rail(handshake, round, i, opened)))
            report_failure(&connected[side], i, strerror(error));
    TRY(swap_reports(handshake, round, connected, true));

    for (int i = 0; i < round->count; i++)
        round->proofs[i].failure = round->alive >> i & 1 ? NULL : "";
    verbs_proof_run(round->proofs, round->count);
    for (int i = 0; i < round->count; i++)
        if (round->alive >> i & 1 && round->proofs[i].failure)
            report_failure(&proven[side], i, round->proofs[i].failure);
    return swap_reports(handshake, round, proven, true);
}

static gcomm_status_t play_round(struct handshake *handshake, struct round *round)
{
    struct verbs_link *link = handshake->link;
    round->alive = (1U << round->count) - 1;
    gcomm_status_t status = try_routes(handshake, round);
    for (int i = 0; i < round->count; i++) {
        if (status == GCOMM_OK && round->alive >> i & 1) {
            verbs_routes_keep(&handshake->routes, round->picked[i]);
            link->rails[link->rail_count++] = round->rails[i];
        } else {
            verbs_rail_close(&round->rails[i]);
        }
        verbs_region_free(&round->proofs[i].region);
    }
    return status;
}

static gcomm_status_t find_rails(struct handshake *handshake)
{
    struct verbs_routes *routes = &handshake->routes;
    struct verbs_route_set failed[2];
    verbs_routes_list(&handshake->offers[CALLER].ports, &handshake->offers[LISTENER].ports, routes);
    verbs_routes_recall_failures(routes, &failed[handshake->side]);
    TRY(swap(handshake, failed, sizeof *failed));
    verbs_routes_rule_out(routes, &failed[CALLER]);
    verbs_routes_rule_out(routes, &failed[LISTENER]);
    for (;;) {
        struct round round = {0};
        if (!(round.count = verbs_routes_pick(routes, round.picked)))
            return GCOMM_OK;
        TRY(play_round(handshake, &round));
    }
}

static const char *explain_route(const struct handshake *handshake, int route)
{
    if (route < 0)
        return "they are on different fabrics";
    for (int i = 0; i < handshake->failure_count; i++)
        if (handshake->failures[i].route == route)
            return handshake->failures[i].cause;
    return verbs_routes_is_ruled_out(&handshake->routes, route) ? "as an earlier link found"
                                                                : "too many others failed first";
}

static void note_no_route(struct handshake *handshake, const uint8_t ports[2])
{
    char cause[VERBS_CAUSE_SIZE];
    snprintf(cause, sizeof cause,
             "has no RDMA route to %s (%s to %s: %s); check the cards' addresses, MTUs and cables, or name "
             "others in GCOMM_NICS",
             node_of(handshake, LISTENER), handshake->offers[CALLER].ports.ports[ports[CALLER]].card,
             handshake->offers[LISTENER].ports.ports[ports[LISTENER]].card,
             explain_route(handshake, verbs_routes_find(&handshake->routes, ports)));
    note_obstacle(handshake, CALLER, cause);
}

/* `verdict` is the two ends' together. Unless verbs is usable, `obstacle` says why. */
static gcomm_status_t negotiate(struct handshake *handshake, enum verbs_verdict *verdict)
{
    static const enum verbs_verdict gravest_first[] = {VERBS_MISCONFIGURED, VERBS_NO_CARD, VERBS_UNUSABLE};
    TRY(swap_offers(handshake));
    for (size_t i = 0; i < sizeof gravest_first / sizeof *gravest_first; i++) {
        for (int side = CALLER; side <= LISTENER; side++) {
            if (handshake->offers[side].verdict == (*verdict = gravest_first[i])) {
                note_obstacle(handshake, side, handshake->offers[side].cause);
                return GCOMM_OK;
            }
        }
    }
    *verdict = VERBS_UNUSABLE;
    TRY(find_rails(handshake));
    /* Unless a rail is lost, the best route stands for all. Without any, the first ports do. */
    uint8_t ports[] = {handshake->routes.all->ports[CALLER], handshake->routes.all->ports[LISTENER]};
    if (verbs_routes_find_lost_rail(&handshake->routes, ports) || !handshake->link->rail_count)
        note_no_route(handshake, ports);
    if (!handshake->link->rail_count)
        return GCOMM_OK;
    struct verbs_report started[2] = {0};
    struct round whole = {.count = 1, .alive = 1};
    if (verbs_link_start(handshake->link) != GCOMM_OK)
        report_failure(&started[handshake->side], 0, error_message());
    TRY(swap_reports(handshake, &whole, started, false));
    *verdict = whole.alive ? VERBS_USABLE : VERBS_UNUSABLE;
    return GCOMM_OK;
}

static struct handshake *begin(const struct roster *roster, int side, int fd)
{
    struct handshake *handshake = calloc(1, sizeof *handshake);
    if (!handshake || !(handshake->link = calloc(1, sizeof *handshake->link))) {
        free(handshake);
        return NULL;
    }
    handshake->roster = handshake->link->roster = roster;
    handshake->side = side;
    handshake->fd = fd;
    return handshake;
}

static struct verbs_link *end(struct handshake *handshake, bool keeps_link)
{
    struct verbs_link *link = handshake->link;
    free(handshake);
    if (keeps_link)
        return link;
    verbs_close(link);
    return NULL;
}

bool verbs_needs_handshake(const struct roster *roster)
{
    return roster->transport != TRANSPORT_TCP;
}

/* A link that the caller will fail and close is not parked: it would look like the caller's end. */
bool verbs_answer(const struct roster *roster, int fd, struct verbs_link **link)
{
    enum verbs_verdict verdict;
    struct handshake *handshake = begin(roster, LISTENER, fd);
    if (!handshake)
        return false;
    bool is_agreed = negotiate(handshake, &verdict) == GCOMM_OK;
    *link = end(handshake, is_agreed && verdict == VERBS_USABLE);
    return *link ||
           (is_agreed && verdict != VERBS_MISCONFIGURED && roster->transport != TRANSPORT_REQUIRE_VERBS);
}

static gcomm_status_t tell_user(struct handshake *handshake, enum verbs_verdict verdict)
{
    const struct roster *roster = handshake->roster;
    /* Part of it has come over the network. */
    for (char *letter = handshake->obstacle; *letter; letter++)
        *letter = iscntrl((unsigned char)*letter) ? '?' : *letter;
    if (verdict == VERBS_MISCONFIGURED)
        return FAIL(GCOMM_ERR_SYSTEM, "%s", handshake->obstacle);
    if (verdict != VERBS_USABLE)
        return verbs_fall_back(roster, handshake->obstacle, verdict != VERBS_NO_CARD);
    if (*handshake->obstacle)
        report_notice_about(roster, CLAIM_TOPIC_VERBS, "using fewer RDMA cards than planned, because %s",
                            handshake->obstacle);
    return GCOMM_OK;
}

gcomm_status_t verbs_dial(struct waiter waiter, int peer, int fd, struct verbs_link **link)
{
    const struct roster *roster = waiter.standing->roster;
    if (!verbs_needs_handshake(roster))
        return GCOMM_OK;
    struct handshake *handshake = begin(roster, CALLER, fd);
    if (!handshake)
        return FAIL_SYSTEM("allocate a connection");
    handshake->waiter = waiter;
    handshake->link->peer = peer;
    enum verbs_verdict verdict = VERBS_UNUSABLE;
    gcomm_status_t status = negotiate(handshake, &verdict);
    if (status == GCOMM_OK)
        status = tell_user(handshake, verdict);
    if (status == GCOMM_OK)
        status = move_whole(handshake, (char[VERBS_LAST_WORD_BYTES]){0}, VERBS_LAST_WORD_BYTES, POLLIN);
    bool is_cut_short = handshake->is_cut_short;
    *link = end(handshake, status == GCOMM_OK && verdict == VERBS_USABLE);
    return is_cut_short ? standing_fail_missing(waiter.standing, peer) : status;
}
