#include "pmix-server/hub/printer.h"

#include "common/claim.h"
#include "pmix-server/support.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    RETRY_MS = 100,
};

static struct evbuffer *unwritten;
static struct event *retry;

static void write_while_there_is_room(int patience_ms)
{
    struct pollfd stream = {.fd = STDERR_FILENO, .events = POLLOUT};
    while (unwritten && evbuffer_get_length(unwritten) && poll(&stream, 1, patience_ms) > 0)
        if (evbuffer_write_atmost(unwritten, STDERR_FILENO, PIPE_BUF) <= 0)
            evbuffer_drain(unwritten, SIZE_MAX);
}

static void try_to_write(evutil_socket_t fd, short what, void *context)
{
    support_cancel(&retry);
    write_while_there_is_room(0);
    if (evbuffer_get_length(unwritten))
        retry = support_timer(RETRY_MS, try_to_write, NULL);
}

void printer_print_lines(const char *lines)
{
    if (!unwritten)
        unwritten = support_buffer();
    evbuffer_add_printf(unwritten, "%s", lines);
    try_to_write(-1, 0, NULL);
}

void printer_print(const char *text)
{
    char *line = support_format("gcomm: %.*s\n", CLAIM_TEXT_SIZE, text);
    printer_print_lines(line);
    free(line);
}

void printer_finish(void)
{
    write_while_there_is_room(-1);
}
