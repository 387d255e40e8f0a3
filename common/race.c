#include "common/race.h"

#include "common/address.h"
#include "common/clock.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define MS 1000000L

enum {
    HEAD_START_MS = 20, /* of each address, which mostly spares the next a call */
    BRIEF_HEAD_START_MS = 2,
    FIRST_HOLD_MS = 1000,
    HOLD_DOUBLINGS = 5,
    GRACE_MS = 200, /* for better addresses, once a worse one is proven */
    BRIEF_GRACE_MS = 5,
    CONNECT_MS = 10000,
    FIRST_PAUSE_MS = 10,
    MOST_DOUBLINGS = 7,
    /* A listener hangs up on callers that are slow, or too many. */
    TOLERATED_HANG_UPS = 3,
    LOOK_MS = 250,
};

/* What swallowed the last race's best call is likely to swallow the next one's. */
static atomic_bool has_met_black_hole;
/* Likewise, how many strangers held the calls before its winner. */
static atomic_int strangers_met;

static void fail(const struct race *race, struct race_lane *lane, int error)
{
    if (lane->fd >= 0)
        race->rules->close(lane->fd);
    int64_t pause_ms = FIRST_PAUSE_MS << MIN(lane->failures, MOST_DOUBLINGS);
    *lane = (struct race_lane){
        .fd = -1, .error = error, .failures = lane->failures + 1, .due_ns = race->looked_ns + pause_ms * MS};
}

static bool has_failed(const struct race_lane *lane)
{
    return lane->failures > (lane->error == ECONNRESET ? TOLERATED_HANG_UPS : 0);
}

static void call(const struct race *race, struct race_lane *lane, const struct in6_addr *address)
{
    lane->fd = race->rules->open(race->context, address_family(address));
    lane->due_ns = race->looked_ns + CONNECT_MS * MS;
    if (lane->fd < 0 || (contact_connect(lane->fd, race->own, address, race->port) && errno != EINPROGRESS))
        fail(race, lane, errno);
}

static void hear(const struct race *race, struct race_lane *lane)
{
    const struct race_rules *rules = race->rules;
    const size_t challenge_size = sizeof lane->heard.challenge;
    bool has_greeted = lane->heard_size >= challenge_size;
    size_t wanted = challenge_size + (has_greeted ? rules->answer_size : 0);
    ssize_t length = recv(lane->fd, (char *)&lane->heard + lane->heard_size, wanted - lane->heard_size, 0);
    if (length == 0 || (length < 0 && errno != EAGAIN)) {
        fail(race, lane, length ? errno : ECONNRESET);
        return;
    }
    union address_socket peer;
    lane->is_connected |= length > 0 || getpeername(lane->fd, &peer.any, &(socklen_t){sizeof peer}) == 0;
    lane->heard_size += MAX(length, 0);
    if (!lane->is_connected && race->looked_ns >= lane->due_ns)
        fail(race, lane, ETIMEDOUT);
    else if (lane->heard_size < wanted)
        return;
    else if (!has_greeted)
        rules->greet(race->context, lane->fd, &lane->heard.challenge, &lane->own_challenge);
    else if (rules->verify(race->context, &lane->heard.challenge, &lane->own_challenge, lane->heard.answer))
        lane->is_proven = true;
    else
        fail(race, lane, EKEYREJECTED);
}

static void begin(struct race *race, int64_t now_ns)
{
    race->begun_ns = race->looked_ns = now_ns;
    for (uint32_t i = 0; i < race->other.count; i++)
        race->lanes[i] = (struct race_lane){.fd = -1};
}

/* A call that is held most likely waits in a late listener's backlog. Another would take a second place
 * there, which hanging up does not free. So the more calls are held, the longer the next address waits. */
static int64_t plan_first_call(const struct race *race, int held_calls)
{
    int unexplained = held_calls - strangers_met;
    int64_t hold_ms = unexplained > 0 ? (int64_t)FIRST_HOLD_MS << HOLD_DOUBLINGS * (unexplained - 1) : 0;
    return MAX(race->widened_ns + (has_met_black_hole ? BRIEF_HEAD_START_MS : HEAD_START_MS) * MS,
               race->begun_ns + hold_ms * MS);
}

static int decide(struct race *race, int proven, bool is_best_left, int held_calls)
{
    if (!race->decision_ns)
        race->decision_ns = race->looked_ns + (has_met_black_hole ? BRIEF_GRACE_MS : GRACE_MS) * MS;
    if (!is_best_left && race->looked_ns < race->decision_ns)
        return -1;
    if (race->other.count > 1) {
        has_met_black_hole = !is_best_left;
        strangers_met = held_calls;
    }
    return proven;
}

int race_advance(struct race *race)
{
    int64_t now_ns = clock_now_ns();
    if (!race->looked_ns)
        begin(race, now_ns);
    if (!race_is_connected(race))
        race->unanswered_ns += clock_awake_ns(race->looked_ns, now_ns);
    race->looked_ns = now_ns;
    bool is_best_left = true;
    int held_calls = 0;
    for (uint32_t i = 0; i < race->other.count; i++) {
        struct race_lane *lane = &race->lanes[i];
        bool is_untried = lane->fd < 0 && !lane->failures;
        if (is_untried)
            lane->due_ns = is_best_left ? now_ns : plan_first_call(race, held_calls);
        if (lane->fd < 0 && now_ns >= lane->due_ns) {
            call(race, lane, &race->other.addresses[i]);
            if (is_untried)
                race->widened_ns = now_ns;
        }
        if (lane->fd >= 0 && !lane->is_proven)
            hear(race, lane);
        if (lane->is_proven)
            return decide(race, (int)i, is_best_left, held_calls);
        is_best_left &= has_failed(lane);
        held_calls += lane->is_connected;
    }
    return -1;
}

/* Those behind a proven one are out of the race. */
static uint32_t count_open_lanes(const struct race *race)
{
    uint32_t count = 0;
    while (count < race->other.count && !race->lanes[count].is_proven)
        count++;
    return count;
}

int race_awaited_fd(const struct race *race, uint32_t lane)
{
    return lane < count_open_lanes(race) ? race->lanes[lane].fd : -1;
}

int race_patience_ms(const struct race *race)
{
    int64_t due_ns = race->decision_ns ? race->decision_ns : race->looked_ns + LOOK_MS * MS;
    for (uint32_t i = 0; i < count_open_lanes(race); i++)
        if (race->lanes[i].fd < 0)
            due_ns = MIN(due_ns, race->lanes[i].due_ns);
    return (int)howmany(MAX(due_ns - race->looked_ns, 0), MS);
}

bool race_is_connected(const struct race *race)
{
    for (uint32_t i = 0; i < race->other.count; i++)
        if (race->lanes[i].is_connected)
            return true;
    return false;
}

bool race_is_lost(const struct race *race)
{
    for (uint32_t i = 0; i < race->other.count; i++)
        if (!has_failed(&race->lanes[i]))
            return false;
    return !race_is_connected(race);
}

static int error_of(const struct race_lane *lane)
{
    return lane->error ? lane->error : ETIMEDOUT;
}

int race_error(const struct race *race)
{
    static const int telling[] = {EMFILE, ECONNREFUSED, ECONNRESET, EKEYREJECTED, ETIMEDOUT, EHOSTUNREACH};
    for (size_t kind = 0; kind < sizeof telling / sizeof *telling; kind++)
        for (uint32_t i = 0; i < race->other.count; i++)
            if (error_of(&race->lanes[i]) == telling[kind])
                return telling[kind];
    return race->other.count ? race->lanes[0].error : ENETUNREACH;
}

static const char *describe_error(int error)
{
    switch (error) {
    case ETIMEDOUT:
        return "no answer";
    case ECONNREFUSED:
        return "refused";
    case ECONNRESET:
        return "hung up";
    case EKEYREJECTED:
        return "a stranger answered";
    default:
        return strerror(error);
    }
}

void race_describe(const struct race *race, char text[RACE_TEXT_SIZE])
{
    int length =
        snprintf(text, RACE_TEXT_SIZE, "port %u%s", race->port,
                 race->other.count ? " of" : ", since it has no address that the caller does not have too");
    for (uint32_t i = 0; i < race->other.count && length < RACE_TEXT_SIZE; i++) {
        char address[INET6_ADDRSTRLEN];
        address_format(&race->other.addresses[i], address);
        length += snprintf(text + length, RACE_TEXT_SIZE - length, "%s %s (%s)", i ? "," : "", address,
                           describe_error(error_of(&race->lanes[i])));
    }
}

int race_end(struct race *race, int kept)
{
    for (int i = 0; i < (int)race->other.count; i++)
        if (i != kept && race->lanes[i].fd >= 0)
            race->rules->close(race->lanes[i].fd);
    return kept < 0 ? -1 : race->lanes[kept].fd;
}
