#include "pmix-server/node.h"

#include "common/clock.h"
#include "pmix-server/keeper.h"
#include "pmix-server/net/tree.h"
#include "pmix-server/node/claims.h"
#include "pmix-server/node/departures.h"
#include "pmix-server/node/exchange.h"
#include "pmix-server/node/leftovers.h"
#include "pmix-server/node/lone_failures.h"
#include "pmix-server/node/mps.h"
#include "pmix-server/node/peers.h"
#include "pmix-server/node/placement.h"
#include "pmix-server/node/preload.h"
#include "pmix-server/node/shared_board.h"
#include "pmix-server/node/stalls.h"
#include "pmix-server/node/status_relay.h"
#include "pmix-server/node/tasks.h"
#include "pmix-server/plan/machine.h"
#include "pmix-server/pmi/services.h"

#include <stdlib.h>

static struct message_report report;
static int64_t phase_start_ns;
static bool are_tasks_gone, has_step_ended, has_left_in_failure;

static bool is_on(enum setting_id id)
{
    return settings_is(&step.launch.settings, id, "on");
}

static void end_phase(enum message_phase phase)
{
    int64_t now = clock_now_ns();
    report.microseconds[phase] = (now - phase_start_ns) / 1000 + 1;
    phase_start_ns = now;
}

static bool load_topology(void)
{
    const char *file = settings_text(&step.launch.settings, SETTING_TOPOLOGY);
    if (machine_load_topology(*file == '/' ? file : NULL, &step.topology) == 0)
        return true;
    char *what = support_format("read its topology (topology = %s)", file);
    step_cannot(what);
    free(what);
    return false;
}

/* What needs no task, done while the launcher is still forking them. */
static void prepare(void)
{
    phase_start_ns = clock_now_ns();
    if (!preload_find() || !load_topology())
        return;
    end_phase(MESSAGE_PHASE_TOPOLOGY);
    if (is_on(SETTING_MPS)) {
        if (!mps_start())
            return;
        end_phase(MESSAGE_PHASE_MPS);
    }
    if (services_prepare() && services_has_pmix())
        end_phase(MESSAGE_PHASE_PMIX);
}

static void on_all_joined(void)
{
    end_phase(MESSAGE_PHASE_TASKS);
    if (!placement_make() || !claims_open())
        return;
    end_phase(MESSAGE_PHASE_PLAN);
    if (is_on(SETTING_REPORT)) {
        char *rows = placement_describe();
        tree_send_report(&report, rows);
        free(rows);
    }
    exchange_send_record();
}

static void on_table(const char *records, size_t size)
{
    if (tree_has_failed() || !exchange_take_table(records, size) || !services_start())
        return;
    for (uint32_t i = 0; i < step.task_count; i++) {
        mps_export(step.tasks[i]);
        preload_export(step.tasks[i]);
    }
    tasks_release();
    if (step.launch.role == LAUNCH_NODE)
        status_relay_start();
}

static bool on_order(struct message *message)
{
    switch (message->type) {
    case MESSAGE_LOGGED:
        return shared_board_post_fault(message);
    case MESSAGE_INQUIRY:
        return departures_take_inquiry(message);
    case MESSAGE_DEPARTURES:
        return shared_board_take_departures(message);
    case MESSAGE_SURVEY:
        return stalls_take_survey(message);
    default:
        return false;
    }
}

static void on_task_exit(uint32_t local_rank, int wait_status)
{
    /* First, or the hub would take a PMI client for a task that never called. */
    services_take_exit(local_rank, wait_status);
    departures_take_exit(local_rank, wait_status);
    lone_failures_take_exit(local_rank, wait_status);
}

/* Last, because MPS may take seconds to end, and the other nodes need this one's news at once. */
static void clean_up(void)
{
    /* The end of MPS waits for all children. */
    if (is_on(SETTING_MPS))
        keeper_dismiss();
    mps_stop();
    /* Without cgroups Slurm loses sight of a killed wrapper's children, and waits for their output. */
    if (has_left_in_failure)
        leftovers_kill();
    step_remove_folder();
    keeper_dismiss();
    services_stop();
    tasks_confirm_end();
    event_base_loopbreak(support_loop);
}

static void leave(void)
{
    struct evbuffer *will = departures_write_will();
    lone_failures_finish();
    has_left_in_failure = tree_has_failed();
    stalls_stop();
    peers_stop();
    claims_kill_all();
    tree_leave(support_bytes(will), evbuffer_get_length(will), clean_up);
    evbuffer_free(will);
}

static void on_all_gone(void)
{
    are_tasks_gone = true;
    /* A failure during start-up must reach the hub first; a later one goes there with the will. */
    if (has_step_ended || !tree_has_failed() || tree_has_table())
        leave();
}

static void clean_up_after_daemon(void)
{
    leftovers_kill();
    step_remove_folder();
}

static void on_step_end(const char *untold)
{
    has_step_ended = true;
    tasks_kill_all(untold);
    claims_kill_all();
    if (are_tasks_gone)
        leave();
}

void node_start(const struct launch_step *launch, const struct link_owner *hub)
{
    static const struct tree_events tree_events = {on_table, on_step_end, on_order, services_take_message};
    static const struct tasks_events tasks_events = {on_all_joined, claims_end_task, on_task_exit,
                                                     on_all_gone};
    step_begin(launch);
    keeper_start(clean_up_after_daemon);
    tree_start(&step.launch, hub, &tree_events);
    tasks_start(&tasks_events);
    prepare();
}
