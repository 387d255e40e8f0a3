#include "libgcomm/transport/usher.h"

#include "common/clock.h"
#include "common/keepalive.h"
#include "libgcomm/base/backoff.h"
#include "libgcomm/base/thread.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/transport/meeting.h"
#include "libgcomm/transport/progress.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MOST_NAMED = 8,
};

struct usher {
    struct roster roster;
    struct settings settings;
    struct progress *progress;
    /* As the first guest said: */
    uint32_t size;
    struct pollfd *guests; /* by rank; -1 until it has come */
    bool *has_spoken;      /* in this round */
    uint32_t arrivals;
    /* Of this round: */
    uint32_t record_bytes, spoken_count;
    char *records;
    int64_t looked_ns, waited_ns;
    bool has_noticed;
};

/* A guest has proved the key, and sends each request whole. */
static bool receive(int fd, void *message, size_t size)
{
    return !size || recv(fd, message, size, MSG_WAITALL) == (ssize_t)size;
}

static gcomm_status_t fail_without(uint32_t rank)
{
    return FAIL(GCOMM_ERR_PEER, "rank %u ended, or gave up, before every rank had joined", rank);
}

static gcomm_status_t take_record(struct usher *usher, uint32_t rank, uint32_t bytes)
{
    if (bytes > MEETING_MOST_RECORD_BYTES || (usher->spoken_count && bytes != usher->record_bytes))
        return FAIL(GCOMM_ERR_BOOT, "rank %u runs another version of libgcomm; give all ranks the same",
                    rank);
    if (!usher->records && !(usher->records = calloc(usher->size, bytes + 1)))
        return FAIL_SYSTEM("allocate the ranks' records");
    usher->record_bytes = bytes;
    usher->has_spoken[rank] = true;
    usher->spoken_count++;
    return receive(usher->guests[rank].fd, usher->records + (size_t)rank * bytes, bytes) ? GCOMM_OK
                                                                                         : fail_without(rank);
}

static gcomm_status_t make_room(struct usher *usher, uint32_t size)
{
    usher->guests = calloc(size, sizeof *usher->guests);
    usher->has_spoken = calloc(size, sizeof *usher->has_spoken);
    if (!usher->guests || !usher->has_spoken)
        return FAIL_SYSTEM("allocate a list of ranks");
    usher->size = size;
    for (uint32_t rank = 0; rank < size; rank++)
        usher->guests[rank] = (struct pollfd){.fd = -1, .events = POLLIN};
    usher->looked_ns = clock_now_ns();
    return GCOMM_OK;
}

static gcomm_status_t find_place(struct usher *usher, struct meeting_request request)
{
    if (request.size > UNIQUE_ID_MOST_RANKS || request.rank >= request.size)
        return FAIL(GCOMM_ERR_BOOT, "a caller joined as rank %u of %u", request.rank, request.size);
    if (!usher->size)
        TRY(make_room(usher, request.size));
    if (request.size != usher->size)
        return FAIL(GCOMM_ERR_MISMATCH,
                    "rank %u joined as one of %u ranks, but another as one of %u; give all the same number",
                    request.rank, request.size, usher->size);
    if (usher->guests[request.rank].fd >= 0)
        return FAIL(GCOMM_ERR_MISMATCH, "two callers joined as rank %u; give each a rank of its own",
                    request.rank);
    return GCOMM_OK;
}

/* Leaves `fd` at -1 if nobody comes in time, and in a guest's place if it gets one. */
static gcomm_status_t admit(struct usher *usher, int timeout_ms, int *fd)
{
    struct link_end end;
    struct meeting_request request;
    TRY(parking_take_link(progress_parking(usher->progress), (struct link_key){0}, timeout_ms, &end));
    if ((*fd = end.fd) < 0)
        return GCOMM_OK;
    usher->arrivals++;
    tcp_prepare(*fd);
    keepalive_limit(*fd, (int)usher->roster.node_timeout);
    if (!receive(*fd, &request, sizeof request))
        return FAIL(GCOMM_ERR_PEER, "a rank ended as it joined");
    TRY(find_place(usher, request));
    usher->guests[request.rank].fd = *fd;
    return take_record(usher, request.rank, request.record_bytes);
}

static gcomm_status_t hear_guests(struct usher *usher, int timeout_ms)
{
    if (poll(usher->guests, usher->size, timeout_ms) < 0 && errno == EINVAL) {
        errno = EMFILE;
        return descriptor_raise_limit() ? GCOMM_OK : FAIL_SYSTEM("hold a link to every rank");
    }
    for (uint32_t rank = 0; rank < usher->size; rank++) {
        struct meeting_request request;
        if (!usher->guests[rank].revents)
            continue;
        if (usher->has_spoken[rank] || !receive(usher->guests[rank].fd, &request, sizeof request))
            return fail_without(rank);
        TRY(take_record(usher, rank, request.record_bytes));
    }
    return GCOMM_OK;
}

static void describe_lateness(const struct usher *usher, const char *outcome)
{
    char late[MOST_NAMED * sizeof ", 65535" + sizeof " and 65535 more"] = "";
    uint32_t named = 0, missing = usher->size - usher->spoken_count;
    for (uint32_t rank = 0; rank < usher->size && named < MOST_NAMED; rank++)
        if (!usher->has_spoken[rank])
            snprintf(strchr(late, '\0'), sizeof late - strlen(late), "%s%u", named++ ? ", " : "", rank);
    if (missing > named)
        snprintf(strchr(late, '\0'), sizeof late - strlen(late), " and %u more", missing - named);
    error_describe("a unique id's %u ranks have waited %d s for rank%s %s to join; %s", usher->size,
                   (int)(usher->waited_ns / 1000000000), missing > 1 ? "s" : "", late, outcome);
}

static bool has_passed(const struct usher *usher, enum setting_id limit)
{
    long seconds = settings_number(&usher->settings, limit);
    return seconds && usher->waited_ns >= seconds * 1000000000LL;
}

static gcomm_status_t check_lateness(struct usher *usher)
{
    int64_t now_ns = clock_now_ns();
    usher->waited_ns += clock_awake_ns(usher->looked_ns, now_ns);
    usher->looked_ns = now_ns;
    if (has_passed(usher, SETTING_TIMEOUT)) {
        describe_lateness(usher, "GCOMM_TIMEOUT ends the wait");
        return GCOMM_ERR_TIMEOUT;
    }
    if (!usher->has_noticed && has_passed(usher, SETTING_SLOW_NOTICE)) {
        describe_lateness(usher, "they go on waiting");
        report_notice(&usher->roster, "%s", error_message());
        usher->has_noticed = true;
    }
    return GCOMM_OK;
}

/* `newcomer` is as from admit. */
static gcomm_status_t gather(struct usher *usher, int *newcomer)
{
    while (!usher->size || usher->spoken_count < usher->size) {
        bool are_all_in = usher->size && usher->arrivals == usher->size;
        *newcomer = -1;
        if (usher->size)
            TRY(check_lateness(usher));
        if (!are_all_in)
            TRY(admit(usher, usher->size ? BACKOFF_LONGEST_SLEEP_MS : INT_MAX, newcomer));
        if (usher->size && *newcomer < 0)
            TRY(hear_guests(usher, are_all_in ? BACKOFF_LONGEST_SLEEP_MS : 0));
    }
    *newcomer = -1;
    return GCOMM_OK;
}

/* A guest that is gone shows in the next round. */
static void tell(int fd, const struct meeting_answer *answer, const void *records, size_t bytes)
{
    struct iovec parts[] = {{(void *)answer, sizeof *answer}, {(void *)records, bytes}};
    if (fd >= 0)
        sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
}

static gcomm_status_t hold_rounds(struct usher *usher, int *newcomer)
{
    do {
        TRY(gather(usher, newcomer));
        for (uint32_t rank = 0; rank < usher->size; rank++) {
            tell(usher->guests[rank].fd, &(struct meeting_answer){0}, usher->records,
                 (size_t)usher->size * usher->record_bytes);
            usher->has_spoken[rank] = false;
        }
        free(usher->records);
        usher->records = NULL;
        usher->spoken_count = 0;
    } while (usher->record_bytes);
    return GCOMM_OK;
}

/* What is unread would make the close a reset, which can overtake the answer. */
static void see_off(int fd)
{
    char unread[sizeof(struct meeting_request) + MEETING_MOST_RECORD_BYTES];
    if (fd >= 0)
        recv(fd, unread, sizeof unread, MSG_DONTWAIT);
    descriptor_close(fd);
}

static void turn_latecomers_away(struct usher *usher, const struct meeting_answer *answer)
{
    struct link_end end;
    while (usher->arrivals < usher->size &&
           parking_take_link(progress_parking(usher->progress), (struct link_key){0}, INT_MAX, &end) ==
               GCOMM_OK) {
        if (end.fd < 0)
            continue;
        usher->arrivals++;
        receive(end.fd, &(struct meeting_request){0}, sizeof(struct meeting_request));
        tell(end.fd, answer, NULL, 0);
        see_off(end.fd);
    }
}

static void release(struct usher *usher)
{
    progress_stop(usher->progress);
    roster_release(&usher->roster);
    free(usher->guests);
    free(usher->has_spoken);
    free(usher->records);
    free(usher);
}

static void *serve(void *argument)
{
    struct usher *usher = argument;
    int newcomer = -1;
    struct meeting_answer last = {.status = hold_rounds(usher, &newcomer)};
    snprintf(last.text, sizeof last.text, "%s", error_message());
    for (uint32_t rank = 0; last.status != GCOMM_OK && rank < usher->size; rank++) {
        newcomer = newcomer == usher->guests[rank].fd ? -1 : newcomer;
        tell(usher->guests[rank].fd, &last, NULL, 0);
    }
    tell(newcomer, &last, NULL, 0);
    /* Before any guest goes on, so that one which uses the id again is refused. */
    if (usher->arrivals >= usher->size) {
        progress_stop(usher->progress);
        usher->progress = NULL;
    }
    see_off(newcomer);
    for (uint32_t rank = 0; rank < usher->size; rank++)
        see_off(usher->guests[rank].fd);
    turn_latecomers_away(usher, &last);
    release(usher);
    return NULL;
}

gcomm_status_t usher_start(struct unique_id *id)
{
    struct usher *usher = calloc(1, sizeof *usher);
    if (!usher)
        return FAIL_SYSTEM("allocate a unique id's state");
    pthread_t thread;
    gcomm_status_t status = unique_id_make(id, &usher->roster, &usher->settings);
    if (status == GCOMM_OK)
        status = progress_start(&usher->roster, &usher->progress);
    if (status == GCOMM_OK)
        status = thread_start("gcomm-usher", serve, usher, &thread);
    if (status == GCOMM_OK)
        pthread_detach(thread);
    else
        release(usher);
    return status;
}
