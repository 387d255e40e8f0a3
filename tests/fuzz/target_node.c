/* All that a node's daemon takes in: messages from its parent, its children and other nodes, a task's
 * environment, claims, reports, and what ranks write on the board. */
#include "pmix-server/node/step.h"
#include "pmix-server/pmi/fence.h"
#include "pmix-server/watch/ending.h"
#include "tests/fuzz/node_rig.h"
#include "tests/fuzz/pmix_stand_in.h"
#include "tests/fuzz/sample_step.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/world.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum kind {
    SEND, /* detail: the type */
    HANG_UP,
    WAIT,
    JOIN,
    EXIT, /* detail: the wait status */
    LOSE_LAUNCHER,
    TELL, /* a program's claim or report */
    END_PROGRAM,
    WRITE_BOARD, /* who: the seat and the team; detail: the offset, in words */
    WRITE_PMI,
    HANG_UP_PMI,
    FENCE,
    FETCH, /* detail: the rank */
    ASK_STATUS,
    FAIL_DIALS,
    KIND_COUNT,
};

/* In a fence over all, this node has a parent and a child. */
enum {
    NODE_COUNT = 4,
    OWN_NODE = 1,
    CHILD_NODE = 3,
    FIRST_RANK = OWN_NODE * SAMPLE_LOCAL_RANKS,
    PROGRAM_COUNT = 4,
    CHILD = RIG_FIRST_CALLER,
    STRANGER = RIG_FIRST_CALLER + 1,
};

static int programs[PROGRAM_COUNT];
static struct board *board;

static void tell(const struct action *action)
{
    int *fd = &programs[action->head.who % PROGRAM_COUNT], fds[CLAIM_FD_COUNT];
    struct claim_grant grant;
    bool is_claim = *fd < 0;
    if (is_claim && (*fd = local_socket_connect(step.server)) < 0)
        return;
    send(*fd, action->data, action->head.size, MSG_DONTWAIT);
    world_settle();
    if (!is_claim || world_has_daemon_exited())
        return;
    ssize_t size = local_socket_receive(*fd, &grant, sizeof grant, fds, CLAIM_FD_COUNT);
    if (size <= 0 || !grant.generation) {
        CHECK(fds[CLAIM_FD_TABLE] < 0);
        support_close(fd);
        return;
    }
    struct claim_request request;
    script_fill(action, &request, sizeof request);
    CHECK(action->head.size == sizeof request && request.rank / SAMPLE_LOCAL_RANKS == OWN_NODE);
    if (!board)
        board = mmap(NULL, board_size(SAMPLE_LOCAL_RANKS, 0), PROT_READ | PROT_WRITE, MAP_SHARED,
                     fds[CLAIM_FD_BOARD], 0);
    for (int i = 0; i < CLAIM_FD_COUNT; i++)
        close(fds[i]);
}

static void write_board(const struct action *action)
{
    unsigned seat = action->head.who % SAMPLE_LOCAL_RANKS, team = action->head.who / 2 % 4;
    size_t offset = action->head.detail * sizeof(uint64_t) % sizeof(struct board_team);
    if (!board)
        return;
    board->seats[seat].team_count = team + 1;
    memcpy((char *)&board->seats[seat].teams[team] + offset, action->data,
           MIN(action->head.size, sizeof(struct board_team) - offset));
}

static void act(const struct action *action)
{
    switch ((enum kind)action->head.kind) {
    case SEND:
        rig_send(action);
        break;
    case HANG_UP:
        rig_hang_up(action);
        break;
    case WAIT:
        world_wait(action->head.detail);
        break;
    case JOIN:
        rig_join(action->data, action->head.size);
        break;
    case EXIT:
        rig_report_exit(action->head.who, action->head.detail);
        break;
    case LOSE_LAUNCHER:
        rig_lose_launcher();
        break;
    case TELL:
        tell(action);
        break;
    case END_PROGRAM:
        support_close(&programs[action->head.who % PROGRAM_COUNT]);
        break;
    case WRITE_BOARD:
        write_board(action);
        break;
    case WRITE_PMI:
        rig_write_pmi(action);
        break;
    case HANG_UP_PMI:
        rig_hang_up_pmi(action);
        break;
    case FENCE:
        pmix_stand_in_fence(action);
        break;
    case FETCH:
        pmix_stand_in_fetch(action->head.detail);
        break;
    case ASK_STATUS:
        world_ask_status();
        break;
    default:
        world_fail_dials(action->head.detail, action->head.who % 2);
    }
}

static void play(const struct script *script)
{
    memset(programs, -1, sizeof programs);
    board = NULL;
    rig_begin(NODE_COUNT, OWN_NODE, NULL);
    for (size_t i = 0; i < script->count && !world_has_daemon_exited(); i++) {
        act(&script->actions[i]);
        world_settle();
    }
    world_end();
}

static void add_start(enum rig_peer parent)
{
    struct message_place place = {contact_at(in6addr_loopback), parent == RIG_PARENT ? RIG_PARENT_PORT : 0, 1,
                                  "n0", parent == RIG_HUB};
    for (int task = 0; task < SAMPLE_LOCAL_RANKS; task++)
        script_add_text(JOIN, 0, "CUDA_VISIBLE_DEVICES=0,1");
    script_add(SEND, RIG_HUB, MESSAGE_PLACE, &place, sizeof place);
    script_add(SEND, CHILD, MESSAGE_ADOPT, &(struct message_adopt){"n3"}, sizeof(struct message_adopt));
    script_add(SEND, CHILD, MESSAGE_RECORDS, NULL, 0);
    sample_step_append_records(CHILD_NODE, 1);
    script_add(SEND, parent, MESSAGE_TABLE, NULL, 0);
    sample_step_append_records(0, NODE_COUNT);
}

/* Both programs claim their ranks, and wait in their first call. */
static void add_programs(bool returns_errors)
{
    for (uint32_t task = 0; task < SAMPLE_LOCAL_RANKS; task++) {
        struct board_team team = {
            .returns_errors = returns_errors, .begun = 1, .sides[BOARD_HOST].number = 1, .is_taken = true};
        team.ring[1].word = call_make(CALL_ALLREDUCE, 4, GCOMM_F32, GCOMM_SUM).word;
        script_add(TELL, task, 0, &(struct claim_request){RELEASE_OWN, FIRST_RANK + task},
                   sizeof(struct claim_request));
        script_add(WRITE_BOARD, task, 0, &team, offsetof(struct board_team, ring[2]));
    }
}

static void add_report(enum claim_report_kind kind)
{
    struct claim_report report = {kind, 0, 0, GCOMM_ERR_SYSTEM, "text", CLAIM_TOPIC_VERBS, 0};
    script_add(TELL, 0, 0, &report, sizeof report);
}

static void add_fence_message(enum message_type type, struct message_fence head, const void *tail,
                              size_t size)
{
    script_add(SEND, STRANGER, type, &head, sizeof head);
    script_append(tail, size);
}

static void sow_fences(void)
{
    static const char entries[] = "key\0value";
    static const uint32_t ranks[] = {FIRST_RANK, CHILD_NODE * SAMPLE_LOCAL_RANKS};
    add_start(RIG_HUB);
    for (int task = 0; task < SAMPLE_LOCAL_RANKS; task++)
        script_add_text(WRITE_PMI, task, "cmd=init pmi_version=1\ncmd=put key=a value=b\ncmd=barrier_in\n");
    add_fence_message(MESSAGE_FENCE_UP, (struct message_fence){CHILD_NODE, .face = FENCE_PMI}, entries,
                      sizeof entries);
    add_fence_message(MESSAGE_FENCE_DOWN, (struct message_fence){.face = FENCE_PMI}, entries, sizeof entries);
    script_add_text(WRITE_PMI, 0, "cmd=get key=key\n");
    script_end_seed("pmi-barrier");
    add_start(RIG_HUB);
    struct message_fence head = {CHILD_NODE, FENCE_PMIX, .rank_count = 2};
    add_fence_message(MESSAGE_FENCE_PROBE, head, ranks, sizeof ranks);
    script_add(FENCE, 0, 1 << ranks[0] | 1 << ranks[1], "own", 3);
    script_add(WAIT, 0, 1500, NULL, 0);
    add_fence_message(MESSAGE_FENCE_UP, head, ranks, sizeof ranks);
    script_add(FETCH, 0, 0, NULL, 0);
    script_add(SEND, STRANGER, MESSAGE_FETCHED, &(struct message_fetch){.found = true},
               sizeof(struct message_fetch));
    script_append("data", 4);
    for (uint32_t rank = FIRST_RANK; rank < FIRST_RANK + SAMPLE_LOCAL_RANKS; rank++)
        script_add(SEND, STRANGER, MESSAGE_FETCH, &(struct message_fetch){.rank = rank},
                   sizeof(struct message_fetch));
    script_add(HANG_UP, RIG_DIALLED, 0, NULL, 0);
    script_add(WAIT, 0, 3000, NULL, 0);
    script_end_seed("pmix-fence-and-fetch");
}

static void sow_faults(void)
{
    struct message_logged logged = {0, {1, 0, .status = GCOMM_ERR_PEER, .text = "lost"}};
    add_start(RIG_HUB);
    add_programs(true);
    script_add(WAIT, 0, 2400, NULL, 0);
    script_add(SEND, RIG_HUB, MESSAGE_IN_USE, NULL, 0);
    script_add(SEND, RIG_HUB, MESSAGE_SURVEY, &(struct message_survey){{{0, 1}}, 1, true},
               sizeof(struct message_survey));
    script_add(SEND, RIG_HUB, MESSAGE_DEPARTURES, (uint32_t[NODE_COUNT * SAMPLE_LOCAL_RANKS]){1},
               sizeof(uint32_t) * NODE_COUNT * SAMPLE_LOCAL_RANKS);
    add_report(CLAIM_REPORT_MISSING);
    add_report(CLAIM_REPORT_BROKEN);
    script_add(SEND, RIG_HUB, MESSAGE_LOGGED, &logged, sizeof logged);
    script_add(SEND, RIG_HUB, MESSAGE_INQUIRY, &(struct message_inquiry){FIRST_RANK, 1},
               sizeof(struct message_inquiry));
    script_add(END_PROGRAM, 0, 0, NULL, 0);
    script_add(EXIT, 0, SIGKILL, NULL, 0);
    script_add(EXIT, 1, 0, NULL, 0);
    script_add(WAIT, 0, 1200, NULL, 0);
    script_end_seed("survivors");
    add_start(RIG_HUB);
    add_programs(false);
    add_report(CLAIM_REPORT_NOTICE);
    add_report(CLAIM_REPORT_FATAL);
    script_add(SEND, RIG_HUB, MESSAGE_END, NULL, 0);
    script_add(LOSE_LAUNCHER, 0, 0, NULL, 0);
    script_end_seed("fatal-report");
}

static void sow_past_defects(void)
{
    script_add_text(JOIN, 0, "");
    script_add(SEND, RIG_HUB, MESSAGE_TABLE, NULL, 0);
    sample_step_append_records(0, NODE_COUNT);
    script_add_text(JOIN, 0, "");
    script_end_seed("table-before-own-record");
    /* One link is gone, and another keeps the daemon until the fence's next check. */
    add_start(RIG_HUB);
    script_add(FENCE, 0, 0, NULL, 0);
    script_add(WAIT, 0, 1500, NULL, 0);
    for (int task = 0; task < SAMPLE_LOCAL_RANKS; task++)
        script_add(EXIT, task, 0, NULL, 0);
    script_add(WAIT, 0, 800, NULL, 0);
    script_end_seed("fence-check-while-leaving");
}

static void sow(void)
{
    add_start(RIG_PARENT);
    script_add(SEND, CHILD, MESSAGE_NOTICE, "notice", strlen("notice"));
    script_add(SEND, RIG_PARENT, MESSAGE_HEARD, NULL, 0);
    script_add(ASK_STATUS, 0, 0, NULL, 0);
    script_add(SEND, RIG_HUB, MESSAGE_STATUS, "0\tn0\n", strlen("0\tn0\n"));
    script_add(SEND, RIG_PARENT, MESSAGE_GOODBYE, NULL, 0);
    script_add(WAIT, 0, 200, NULL, 0);
    script_add(SEND, CHILD, MESSAGE_FATAL, &(struct message_fatal){BLAME_EXIT, 1},
               sizeof(struct message_fatal));
    script_add(HANG_UP, CHILD, 0, NULL, 0);
    script_add(WAIT, 0, 4000, NULL, 0);
    script_end_seed("orphan");
    sow_fences();
    sow_faults();
    sow_past_defects();
}

const struct target target = {KIND_COUNT, SCRIPT_MAX_ACTIONS, rig_prepare, sow, play};
