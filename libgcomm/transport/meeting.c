#include "libgcomm/transport/meeting.h"

#include "common/await.h"
#include "common/keepalive.h"
#include "libgcomm/base/backoff.h"
#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/dial.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

enum {
    SECOND_NS = 1000 * 1000 * 1000,
    MARGIN_NS = SECOND_NS, /* an usher that runs speaks first, and names the late ranks */
    GRACE_NS = SECOND_NS,  /* only a rank that reaches the usher can tell the others that it gives up */
};

static gcomm_status_t fail_without_usher(void)
{
    return FAIL(GCOMM_ERR_PEER,
                "the process that made the unique id has ended, or cannot be reached; it must "
                "live until every rank has joined");
}

static gcomm_status_t check_wait(struct meeting *meeting, int64_t grace_ns)
{
    int64_t now_ns = clock_now_ns();
    meeting->waited_ns += clock_awake_ns(meeting->looked_ns, now_ns);
    meeting->looked_ns = now_ns;
    if (*meeting->is_called_off && meeting->waited_ns >= grace_ns)
        return FAIL(GCOMM_ERR_PEER, "rank %d gave up before every rank had joined", meeting->rank);
    if (meeting->timeout && meeting->waited_ns >= (int64_t)meeting->timeout * SECOND_NS + MARGIN_NS)
        return FAIL(GCOMM_ERR_TIMEOUT,
                    "rank %d has waited %d s for an answer from the process that made the unique id; "
                    "GCOMM_TIMEOUT ends the wait",
                    meeting->rank, (int)(meeting->waited_ns / SECOND_NS));
    return GCOMM_OK;
}

struct dialing {
    struct meeting *meeting;
    struct standing *standing;
};

/* A verdict ends the dial's waits. */
static void watch_dial(const void *argument)
{
    const struct dialing *dialing = argument;
    gcomm_status_t status = check_wait(dialing->meeting, GRACE_NS);
    if (status == GCOMM_OK)
        return;
    snprintf(dialing->standing->verdict_text, sizeof dialing->standing->verdict_text, "%s", error_message());
    dialing->standing->verdict = status;
}

static gcomm_status_t dial_usher(struct meeting *meeting, const struct roster *roster)
{
    struct standing standing = {.roster = roster};
    struct dialing dialing = {meeting, &standing};
    struct chore earlier = standing_chore;
    TRY(standing_open(&standing, "a meeting"));
    meeting->looked_ns = clock_now_ns();
    standing_chore = (struct chore){watch_dial, &dialing};
    gcomm_status_t status = dial_rank((struct waiter){&standing, BOARD_HOST}, UNIQUE_ID_MAKER,
                                      (struct link_key){0}, &meeting->fd);
    standing_chore = earlier;
    TRY(status);
    if (meeting->fd < 0)
        return fail_without_usher();
    keepalive_limit(meeting->fd, (int)roster->node_timeout);
    /* The usher may begin to count only now. */
    meeting->looked_ns = clock_now_ns();
    meeting->waited_ns = 0;
    return GCOMM_OK;
}

gcomm_status_t meeting_enter(struct meeting *meeting, const struct unique_id *id)
{
    struct roster roster;
    struct settings settings = {0};
    char error[SETTINGS_ERROR_SIZE];
    meeting->fd = -1;
    if (!settings_read_variables(&settings, error))
        return FAIL(GCOMM_ERR_BOOT, "%s", error);
    meeting->timeout = settings_number(&settings, SETTING_TIMEOUT);
    gcomm_status_t status = unique_id_read(id, &roster);
    if (status == GCOMM_OK)
        status = dial_usher(meeting, &roster);
    roster_release(&roster);
    return status;
}

/* The usher names the ranks that are late. */
static gcomm_status_t receive(struct meeting *meeting, void *message, size_t size)
{
    for (size_t received = 0; received < size;) {
        TRY(check_wait(meeting, 0));
        if (!await_readable(meeting->fd, BACKOFF_LONGEST_SLEEP_MS))
            continue;
        ssize_t length =
            TEMP_FAILURE_RETRY(recv(meeting->fd, (char *)message + received, size - received, 0));
        if (length <= 0)
            return fail_without_usher();
        received += length;
    }
    return GCOMM_OK;
}

/* The usher hangs up once it has answered everyone. If this process is its own, it may exit only then. */
static void await_end(struct meeting *meeting)
{
    receive(meeting, &(char){0}, 1);
}

gcomm_status_t meeting_swap(struct meeting *meeting, const void *own, size_t bytes, void *all)
{
    struct {
        struct meeting_request head;
        char record[MEETING_MOST_RECORD_BYTES];
    } request = {.head = {meeting->size, meeting->rank, bytes}};
    struct meeting_answer answer;
    memcpy(request.record, own, bytes);
    /* If this fails, the usher may have said why. */
    TEMP_FAILURE_RETRY(send(meeting->fd, &request, sizeof request.head + bytes, MSG_NOSIGNAL));
    TRY(receive(meeting, &answer, sizeof answer));
    if (answer.status == GCOMM_OK)
        return receive(meeting, all, bytes * meeting->size);
    await_end(meeting);
    return FAIL(MIN(answer.status, GCOMM_ERR_TIMEOUT), "%.*s", (int)sizeof answer.text, answer.text);
}

gcomm_status_t meeting_conclude(struct meeting *meeting)
{
    TRY(meeting_swap(meeting, "", 0, NULL));
    await_end(meeting);
    return GCOMM_OK;
}

void meeting_leave(struct meeting *meeting)
{
    descriptor_close(meeting->fd);
    meeting->fd = -1;
}
