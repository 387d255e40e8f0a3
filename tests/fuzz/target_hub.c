/* Every message that the hub takes from a node that has proved the key. */
#include "common/tcp_port.h"
#include "pmix-server/hub/hub.h"
#include "pmix-server/watch/ending.h"
#include "pmix-server/watch/sighting.h"
#include "tests/fuzz/peer.h"
#include "tests/fuzz/sample_step.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/world.h"

#include <signal.h>
#include <stdio.h>

enum kind {
    SEND, /* detail: the type */
    HANG_UP,
    WAIT,
    ASK_STATUS,
    KIND_COUNT,
};

enum {
    PEER_COUNT = 4,
    NODE_COUNT = 3,
    RANK_COUNT = NODE_COUNT * SAMPLE_LOCAL_RANKS,
    LATE_RANK = 3,
};

static struct peer peers[PEER_COUNT];

static bool serve(void)
{
    return peer_serve_all(peers, PEER_COUNT);
}

static void play(const struct script *script)
{
    static const struct world_events events = {serve, NULL};
    static struct launch_step launch;
    uint32_t port;
    memset(peers, 0, sizeof peers);
    sample_step_describe(NODE_COUNT, LAUNCH_HUB, &launch);
    world_begin(&events);
    hub_start(&launch, NULL);
    link_listen(tcp_port_listen((struct port_range){0}, &port), &hub_owner);
    for (const struct action *action = script->actions; action < script->actions + script->count; action++) {
        struct peer *peer = &peers[action->head.who % PEER_COUNT];
        if (action->head.kind == SEND)
            peer_send(peer, port, action);
        else if (action->head.kind == HANG_UP)
            peer_close(peer);
        else if (action->head.kind == WAIT)
            world_wait(action->head.detail);
        else
            world_ask_status();
        world_settle();
    }
    int exit_status = hub_finish(true);
    CHECK(exit_status >= 0 && exit_status < 256);
    world_end();
}

static void add_registration(uint32_t node)
{
    struct message_register hello = {.port = 1, .node_count = NODE_COUNT, .rank_count = RANK_COUNT};
    snprintf(hello.name, sizeof hello.name, "n%u", node);
    script_add(SEND, node, MESSAGE_REGISTER, &hello, sizeof hello);
    if (node == 0)
        script_add(SEND, node, MESSAGE_NODES, "n[0-1],n2", strlen("n[0-1],n2"));
}

static void append_row(uint32_t rank)
{
    char row[64];
    script_append(row, snprintf(row, sizeof row, "%u\tn\t0-1\t0\t-\t-\n", rank));
}

static void add_start(void)
{
    for (uint32_t node = 0; node < NODE_COUNT; node++)
        add_registration(node);
    script_add(SEND, 0, MESSAGE_REPORT, &(struct message_report){{1, 2}}, sizeof(struct message_report));
    append_row(1);
    append_row(0);
    script_add(SEND, 0, MESSAGE_RECORDS, NULL, 0);
    sample_step_append_records(0, 2);
    script_add(SEND, 1, MESSAGE_RECORDS, NULL, 0);
    sample_step_append_records(2, 1);
}

static struct numbered_call make_call(uint64_t count)
{
    return (struct numbered_call){2, call_make(CALL_ALLREDUCE, count, GCOMM_F32, GCOMM_SUM), false};
}

static struct team_sighting wait_in(uint64_t team_id, struct numbered_call call, int awaited,
                                    uint64_t seconds)
{
    return (struct team_sighting){
        {"team"},     team_id,     .awaited = awaited, .is_idle = true, .waited_ms = seconds * 1000,
        .last = call, .host = call};
}

static void append_sighting(const struct sighting *seen)
{
    script_append(seen, SIGHTING_HEAD_SIZE);
    script_append(seen->teams, seen->team_count * sizeof *seen->teams);
}

/* All ranks wait in one call of the world, but for LATE_RANK, which does as `late` says. */
static void add_surveys(const struct sighting *late, bool returns_errors)
{
    script_add(SEND, 0, MESSAGE_STALL, NULL, 0);
    for (uint32_t sequence = 1; sequence <= 2; sequence++) {
        for (uint32_t node = 0; node < NODE_COUNT; node++) {
            struct message_sightings head = {sequence, node, SAMPLE_LOCAL_RANKS};
            script_add(SEND, node % 2, MESSAGE_SIGHTINGS, &head, sizeof head);
            for (uint32_t rank = node * head.count; rank < (node + 1) * head.count; rank++) {
                struct team_sighting side = wait_in(BOARD_WORLD_ID, make_call(4), LATE_RANK, 4ULL * sequence);
                side.returns_errors = returns_errors;
                append_sighting(rank == LATE_RANK ? late
                                                  : &(struct sighting){rank, 1, SIGHTING_PROGRAM, 1,
                                                                       .team_count = 1, .teams = &side});
            }
            append_row(node);
        }
        script_add(sequence == 1 ? ASK_STATUS : SEND, 3, MESSAGE_STATUS, NULL, 0);
        script_add(WAIT, 0, 300, NULL, 0);
    }
    script_add(WAIT, 0, 2000, NULL, 0);
}

static void sow_stalls(void)
{
    struct team_sighting side = {.awaited = -1};
    struct sighting late = {LATE_RANK, 1, SIGHTING_PROGRAM, .pid = 1, .team_count = 1, .teams = &side};
    add_start();
    add_surveys(&late, true);
    script_end_seed("slow");
    side = wait_in(BOARD_SPLIT_ID(1), make_call(4), 0, 3);
    add_start();
    add_surveys(&late, false);
    script_end_seed("cycle");
    side.host = (struct numbered_call){BOARD_MESSAGE | 1, call_make(CALL_RECV, 4, GCOMM_F32, 0), false};
    add_start();
    add_surveys(&late, false);
    script_end_seed("message");
    side = wait_in(BOARD_WORLD_ID, make_call(5), 0, 3);
    add_start();
    add_surveys(&late, true);
    script_end_seed("mismatch");
    struct ending ending = {LATE_RANK, 1, ENDING_BY_ITSELF, .world_number = 1};
    late = (struct sighting){LATE_RANK, 1, SIGHTING_NO_PROGRAM, .pid = 1, .teams = &side};
    add_start();
    add_surveys(&late, true);
    script_add(SEND, 1, MESSAGE_ENDING, &ending, sizeof ending);
    script_add(WAIT, 0, 1000, NULL, 0);
    script_end_seed("ended-unnoticed");
}

static void sow_endings(void)
{
    struct message_missing missing = {{LATE_RANK, 1}, .returns_errors = true, .call.call = make_call(4)};
    struct ending ending = {LATE_RANK, 1, ENDING_BY_ITSELF, SIGKILL, .call = missing.call};
    struct message_fault news = {1, {1, -1, .status = GCOMM_ERR_SYSTEM, .text = "broken"}, true};
    add_start();
    script_add(SEND, 0, MESSAGE_IN_USE, NULL, 0);
    script_add(SEND, 0, MESSAGE_MISSING, &missing, sizeof missing);
    script_add(SEND, 3, MESSAGE_ADOPT, &(struct message_adopt){"n2"}, sizeof(struct message_adopt));
    script_add(SEND, 1, MESSAGE_ENDING, &ending, sizeof ending);
    script_add(SEND, 0, MESSAGE_FAULT, &news, sizeof news);
    script_add(SEND, 1, MESSAGE_LEAVE, &(struct message_node){1, {2, 3, 4}}, sizeof(struct message_node));
    script_append(&ending, sizeof ending);
    script_add(SEND, 1, MESSAGE_GOODBYE, NULL, 0);
    script_add(ASK_STATUS, 0, 0, NULL, 0);
    script_add(WAIT, 0, 6000, NULL, 0);
    script_end_seed("endings");
}

static void sow(void)
{
    add_registration(0);
    script_add(SEND, 0, MESSAGE_NOTICE, "notice", strlen("notice"));
    script_add(SEND, 0, MESSAGE_TOPIC, &(struct message_topic){CLAIM_TOPIC_VERBS},
               sizeof(struct message_topic));
    script_append("topic", strlen("topic"));
    script_add(WAIT, 0, 6000, NULL, 0);
    script_end_seed("absent-nodes");
    add_start();
    script_add(SEND, 0, MESSAGE_FATAL, &(struct message_fatal){BLAME_EXIT, 3}, sizeof(struct message_fatal));
    script_append("failed", strlen("failed"));
    script_add(HANG_UP, 1, 0, NULL, 0);
    script_end_seed("failure");
    add_registration(0);
    for (uint32_t node = 0; node < 2; node++)
        script_add(SEND, 0, MESSAGE_RECORDS, NULL, 0);
    script_end_seed("report-without-rows");
    sow_stalls();
    sow_endings();
}

const struct target target = {KIND_COUNT, SCRIPT_MAX_ACTIONS, NULL, sow, play};
