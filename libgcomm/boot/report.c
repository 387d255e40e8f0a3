#include "libgcomm/boot/report.h"

#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_bool is_withdrawn;

static bool sent_to_daemon(const struct roster *roster, const struct claim_report *report)
{
    return roster->daemon >= 0 && local_socket_send(roster->daemon, report, sizeof *report, NULL, 0) == 0;
}

static void print(const char *text)
{
    dprintf(STDERR_FILENO, "gcomm: %s\n", text);
}

static void notify(const struct roster *roster, enum claim_topic topic, const char *format, va_list arguments)
{
    struct claim_report report = {.kind = CLAIM_REPORT_NOTICE, .topic = topic};
    vsnprintf(report.text, sizeof report.text, format, arguments);
    if (!sent_to_daemon(roster, &report))
        print(report.text);
}

void report_notice(const struct roster *roster, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    notify(roster, CLAIM_TOPIC_NONE, format, arguments);
    va_end(arguments);
}

void report_notice_about(const struct roster *roster, enum claim_topic topic, const char *format, ...)
{
    static atomic_bool was_told[CLAIM_TOPIC_COUNT];
    va_list arguments;
    va_start(arguments, format);
    if (!atomic_exchange(&was_told[topic], true))
        notify(roster, topic, format, arguments);
    va_end(arguments);
}

void report_withdraw(void)
{
    is_withdrawn = true;
}

bool report_error(const struct roster *roster, struct claim_report report)
{
    while (is_withdrawn)
        pause();
    snprintf(report.text, sizeof report.text, "%s", error_message());
    return sent_to_daemon(roster, &report);
}

static void flush_unless_locked(FILE *stream)
{
    if (ftrylockfile(stream) == 0) {
        fflush(stream);
        funlockfile(stream);
    }
}

/* The rest of the step then says what happened, and this rank's error is only an echo. */
static bool has_lost_daemon(const struct roster *roster)
{
    struct pollfd daemon = {.fd = roster->daemon};
    return roster->seat && roster_size(roster) > 1 && poll(&daemon, 1, 0) > 0 && daemon.revents & POLLHUP;
}

void report_fatal_error(const struct roster *roster)
{
    /* A thread that is blocked in stdio would keep fflush(NULL) waiting. */
    flush_unless_locked(stdout);
    flush_unless_locked(stderr);
    /* Staying until gcommd ends the step keeps the peers from reporting this rank's exit instead. */
    if (report_error(roster, (struct claim_report){.kind = CLAIM_REPORT_FATAL}))
        local_socket_receive(roster->daemon, &(char){0}, 1, NULL, 0);
    else if (!has_lost_daemon(roster))
        print(error_message());
    /* Exit handlers could wait for a GPU or for another rank. */
    _exit(EXIT_FAILURE);
}
