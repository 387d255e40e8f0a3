#include "libgcomm/transport/meeting.h"

#include "common/await.h"
#include "common/keepalive.h"
#include "libgcomm/base/backoff.h"
#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/dial.h"

#include <string.h>
#include <sys/socket.h>

static gcomm_status_t fail_without_usher(void)
{
    return FAIL(GCOMM_ERR_PEER,
                "the process that made the unique id has ended, or cannot be reached; it must "
                "live until every rank has joined");
}

static gcomm_status_t dial_usher(const struct roster *roster, int *fd)
{
    struct standing standing = {.roster = roster};
    TRY(standing_open(&standing, "a meeting"));
    TRY(dial_rank((struct waiter){&standing, BOARD_HOST}, UNIQUE_ID_MAKER, (struct link_key){0}, fd));
    if (*fd < 0)
        return fail_without_usher();
    keepalive_limit(*fd, (int)roster->node_timeout);
    return GCOMM_OK;
}

gcomm_status_t meeting_enter(struct meeting *meeting, const struct unique_id *id)
{
    struct roster roster;
    meeting->fd = -1;
    gcomm_status_t status = unique_id_read(id, &roster);
    if (status == GCOMM_OK)
        status = dial_usher(&roster, &meeting->fd);
    roster_release(&roster);
    return status;
}

/* The usher names the ranks that are late. */
static gcomm_status_t receive(const struct meeting *meeting, void *message, size_t size)
{
    for (size_t received = 0; received < size;) {
        if (*meeting->is_called_off)
            return FAIL(GCOMM_ERR_PEER, "rank %d gave up before every rank had joined", meeting->rank);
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
static void await_end(const struct meeting *meeting)
{
    receive(meeting, &(char){0}, 1);
}

gcomm_status_t meeting_swap(const struct meeting *meeting, const void *own, size_t bytes, void *all)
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

gcomm_status_t meeting_conclude(const struct meeting *meeting)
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
