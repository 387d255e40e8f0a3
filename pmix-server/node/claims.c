#include "pmix-server/node/claims.h"

#include "common/await.h"
#include "common/install.h"
#include "common/pidfd.h"
#include "common/tcp_port.h"
#include "pmix-server/net/door.h"
#include "pmix-server/net/tree.h"
#include "pmix-server/node/departures.h"
#include "pmix-server/node/reports.h"
#include "pmix-server/node/shared_board.h"
#include "pmix-server/node/stalls.h"
#include "pmix-server/node/step.h"

#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    /* More than a socket holds, yet a program that never stops talking cannot keep the daemon to itself. */
    MOST_REPORTS_AT_ONCE = 1000,
};

struct seat {
    int local_listener, tcp_listener; /* -1 once the task has ended */
    struct claimant *holder;
};

struct claimant {
    struct stranger stranger;
    struct event *watch;
    struct event *end_watch; /* a child that it forked may keep its connection open */
    struct seat *seat;       /* NULL until its claim is granted */
    pid_t pid;
    int pidfd;
};

static struct seat *seats;
static struct door door;
static int board_fd;
static bool are_killed;

static void dismiss(void *context)
{
    struct claimant *claimant = context;
    struct seat *seat = claimant->seat;
    support_cancel(&claimant->end_watch);
    if (seat) {
        uint32_t local_rank = seat - seats;
        seat->holder = NULL;
        step.tasks[local_rank]->program = 0;
        departures_take_program(local_rank, claimant->pid, claimant->pidfd);
        shared_board_mark_departed(local_rank, step.tasks[local_rank]->generation);
    } else {
        support_close(&claimant->pidfd);
    }
    door_forget(&claimant->stranger);
    support_unwatch(&claimant->watch);
    free(claimant);
}

/* Takes what the seat's holder has sent, and dismisses it if it has ended. */
static void hear_holder(struct seat *seat)
{
    if (!seat->holder)
        return;
    bool has_ended = await_readable(seat->holder->pidfd, 0);
    for (int i = 0; i < MOST_REPORTS_AT_ONCE; i++) {
        struct claim_report report;
        ssize_t size =
            recv(event_get_fd(seat->holder->watch), &report, sizeof report, MSG_DONTWAIT | MSG_TRUNC);
        has_ended |= size == 0 || (size < 0 && errno != EAGAIN);
        if (size <= 0)
            break;
        if (size == sizeof report)
            reports_take(seat - seats, &report);
    }
    if (has_ended) {
        dismiss(seat->holder);
        seat->holder = NULL;
    }
}

/* The former program's end may still be unread. */
static bool is_held(struct seat *seat)
{
    hear_holder(seat);
    return seat->holder;
}

static void refuse_release(const struct release *release, char *refusal)
{
    struct install install;
    install_locate("/proc/self/exe", INSTALL_LIBEXEC, &install);
    snprintf(refusal, CLAIM_TEXT_SIZE,
             "the program's libgcomm is of gcomm %.*s, but node %s runs " PACKAGE_VERSION
             "; link it again, or set LD_LIBRARY_PATH=%.700s",
             RELEASE_SIZE, release->text, step.launch.node_name, dirname(install.libraries));
}

/* Returns NULL with the cause in `refusal`. */
static struct seat *find_free_seat(const struct claim_request *request, char *refusal)
{
    int local_rank = step_local_rank(request->rank);
    if (!release_is_own(&request->release))
        refuse_release(&request->release, refusal);
    else if (local_rank < 0)
        snprintf(refusal, CLAIM_TEXT_SIZE,
                 "rank %u is not on node %s; leave GCOMM_RANK as the launcher set it", request->rank,
                 step.launch.node_name);
    else if (seats[local_rank].local_listener < 0)
        snprintf(refusal, CLAIM_TEXT_SIZE,
                 "the task of rank %u has ended; make its script wait for the programs that it starts",
                 request->rank);
    else if (is_held(&seats[local_rank]))
        snprintf(
            refusal, CLAIM_TEXT_SIZE,
            "rank %u is in use by process %d; run a task's gcomm programs one after another, or start one "
            "task for each",
            request->rank, seats[local_rank].holder->pid);
    else
        return &seats[local_rank];
    return NULL;
}

static void on_holder_end(evutil_socket_t fd, short what, void *seat)
{
    hear_holder(seat);
}

static void grant_seat(struct claimant *claimant, struct seat *seat, struct claim_grant *grant)
{
    uint32_t local_rank = seat - seats;
    struct task *task = step.tasks[local_rank];
    departures_settle(local_rank);
    shared_board_clear_seat(local_rank);
    door_forget(&claimant->stranger);
    claimant->seat = seat;
    if (claimant->pidfd >= 0)
        claimant->end_watch = support_watch(claimant->pidfd, on_holder_end, seat);
    seat->holder = claimant;
    task->program = claimant->pid;
    grant->generation = ++task->generation;
    grant->device = task->device;
    grant->node_timeout = settings_number(&step.launch.settings, SETTING_NODE_TIMEOUT);
    grant->seat = local_rank;
    grant->seat_count = step.task_count;
    grant->transport = step.transport;
    snprintf(grant->nics, sizeof grant->nics, "%s", task->nics);
    stalls_watch(local_rank);
    tree_note_use();
    int fds[CLAIM_FD_COUNT] = {step.table_fd, board_fd, seat->local_listener, seat->tcp_listener};
    if (local_socket_send(event_get_fd(claimant->watch), grant, sizeof *grant, fds,
                          CLAIM_FD_COUNT - (seat->tcp_listener < 0)))
        dismiss(claimant);
}

static void on_claimant(evutil_socket_t fd, short what, void *context)
{
    struct claimant *claimant = context;
    if (claimant->seat) {
        hear_holder(claimant->seat);
        return;
    }
    /* It was still loading when its wrapper was killed, and would add a message of its own. */
    if (are_killed)
        pidfd_signal(claimant->pidfd, SIGKILL);
    struct claim_request request = {0};
    struct claim_grant grant = {.device = -1};
    ssize_t size = recv(fd, &request, sizeof request, MSG_DONTWAIT | MSG_TRUNC);
    /* Another release's request may be of another size, and gets a refusal. */
    if (size <= 0 || (release_is_own(&request.release) && size != sizeof request) || step.table_fd < 0 ||
        are_killed) {
        dismiss(claimant);
        return;
    }
    struct seat *seat = find_free_seat(&request, grant.refusal);
    if (seat) {
        grant_seat(claimant, seat, &grant);
    } else {
        local_socket_send(fd, &grant, sizeof grant, NULL, 0);
        dismiss(claimant);
    }
}

static bool take_caller(int listener)
{
    int fd = local_socket_accept(listener);
    if (fd < 0 && errno == EMFILE && !door.stranger_count)
        step_cannot("take a program's claim");
    if (fd < 0)
        return false;
    struct ucred peer = {0};
    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    struct claimant *claimant = support_alloc(1, sizeof *claimant);
    *claimant = (struct claimant){
        .watch = support_watch(fd, on_claimant, claimant), .pid = peer.pid, .pidfd = pidfd_of(peer.pid)};
    door_admit(&door, &claimant->stranger, dismiss, claimant);
    return true;
}

static bool open_endpoints(struct seat *seat, struct task *task)
{
    char *name = support_format(CLAIM_ENDPOINT_FORMAT, step.server, (int)task->rank);
    seat->local_listener = local_socket_listen(name);
    free(name);
    if (seat->local_listener < 0 || step.launch.node_count == 1)
        return seat->local_listener >= 0;
    seat->tcp_listener = tcp_port_listen(settings_ports(&step.launch.settings), &task->port);
    return seat->tcp_listener >= 0;
}

bool claims_open(void)
{
    if ((board_fd = shared_board_open()) < 0)
        return step_cannot("make shared memory");
    departures_start();
    seats = support_alloc(step.task_count, sizeof *seats);
    for (uint32_t i = 0; i < step.task_count; i++)
        seats[i].local_listener = seats[i].tcp_listener = -1;
    for (uint32_t i = 0; i < step.task_count; i++)
        if (!open_endpoints(&seats[i], step.tasks[i]))
            return step_cannot("open a rank's endpoint");

    int listener = local_socket_listen(step.server);
    if (listener < 0)
        return step_cannot("listen for its ranks");
    door_open(&door, listener, take_caller);
    return true;
}

void claims_end_task(uint32_t local_rank)
{
    if (!seats)
        return;
    struct seat *seat = &seats[local_rank];
    if (is_held(seat))
        dismiss(seat->holder);
    shared_board_mark_departed(local_rank, BOARD_TASK_ENDED);
    support_close(&seat->local_listener);
    support_close(&seat->tcp_listener);
}

void claims_kill_all(void)
{
    are_killed = true;
    for (uint32_t i = 0; seats && i < step.task_count; i++)
        if (seats[i].holder)
            pidfd_signal(seats[i].holder->pidfd, SIGKILL);
}
