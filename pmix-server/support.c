#include "pmix-server/support.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct event_base *support_loop;

void *support_must(void *allocated)
{
    if (!allocated) {
        fputs("gcomm: gcommd ran out of memory\n", stderr);
        _exit(EXIT_FAILURE);
    }
    return allocated;
}

void *support_alloc(size_t count, size_t size)
{
    return support_must(calloc(count ? count : 1, size));
}

void *support_copy(const void *data, size_t size)
{
    void *copy = support_alloc(size, 1);
    return size ? memcpy(copy, data, size) : copy;
}

char *support_vformat(const char *format, va_list arguments)
{
    char *text;
    return support_must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *support_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = support_vformat(format, arguments);
    va_end(arguments);
    return text;
}

struct support_name support_name_from(const uint8_t *bytes)
{
    struct support_name name;
    sodium_bin2hex(name.text, sizeof name.text, bytes, sizeof name.text / 2);
    return name;
}

struct support_name support_random_name(void)
{
    uint8_t bytes[sizeof(struct support_name) / 2];
    randombytes_buf(bytes, sizeof bytes);
    return support_name_from(bytes);
}

struct evbuffer *support_buffer(void)
{
    return support_must(evbuffer_new());
}

void support_append(struct evbuffer *buffer, const void *data, size_t size)
{
    if (size && evbuffer_add(buffer, data, size))
        support_must(NULL);
}

void *support_bytes(struct evbuffer *buffer)
{
    return evbuffer_get_length(buffer) ? support_must(evbuffer_pullup(buffer, -1)) : "";
}

char *support_take_text(struct evbuffer *buffer)
{
    size_t size = evbuffer_get_length(buffer);
    char *text = support_alloc(size + 1, 1);
    evbuffer_remove(buffer, text, size);
    evbuffer_free(buffer);
    return text;
}

static int most_descriptors;

int support_most_descriptors(void)
{
    return most_descriptors;
}

void support_note_descriptor(int fd)
{
    if (fd >= most_descriptors)
        most_descriptors = fd + 1;
}

struct event *support_watch(int fd, event_callback_fn callback, void *context)
{
    support_note_descriptor(fd);
    struct event *watch = support_must(event_new(support_loop, fd, EV_READ | EV_PERSIST, callback, context));
    event_add(watch, NULL);
    return watch;
}

void support_unwatch(struct event **watch)
{
    if (*watch) {
        int fd = event_get_fd(*watch);
        support_cancel(watch);
        close(fd);
    }
}

struct event *support_timer(int64_t milliseconds, event_callback_fn callback, void *context)
{
    struct event *timer = support_must(evtimer_new(support_loop, callback, context));
    evtimer_add(timer, (&(struct timeval){milliseconds / 1000, milliseconds % 1000 * 1000}));
    return timer;
}

void support_call_soon(event_callback_fn callback, void *context)
{
    if (event_base_once(support_loop, -1, EV_TIMEOUT, callback, context, NULL))
        support_must(NULL);
}

void support_cancel(struct event **timer)
{
    if (*timer)
        event_free(*timer);
    *timer = NULL;
}

void support_close(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}
