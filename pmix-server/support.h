/* What every part of gcommd stands on: its one event loop, timers, and memory that is there or ends it. */
#pragma once

#include <event2/buffer.h>
#include <event2/event.h>
#include <stdarg.h>
#include <stdint.h>

#define FORMAT(index) __attribute__((format(printf, index, (index) + 1)))

extern struct event_base *support_loop;

void *support_must(void *allocated) __attribute__((returns_nonnull));

/* Zeroed. */
void *support_alloc(size_t count, size_t size) __attribute__((returns_nonnull));

void *support_copy(const void *data, size_t size) __attribute__((returns_nonnull));

char *support_format(const char *format, ...) FORMAT(1) __attribute__((returns_nonnull));

char *support_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));

struct support_name {
    char text[21];
};

/* In hexadecimal, from the first 80 bits. */
struct support_name support_name_from(const uint8_t *bytes);

struct support_name support_random_name(void);

struct evbuffer *support_buffer(void);

void support_append(struct evbuffer *buffer, const void *data, size_t size);

/* The contents in one piece, valid until the buffer changes. */
void *support_bytes(struct evbuffer *buffer);

/* Frees the buffer. */
char *support_take_text(struct evbuffer *buffer);

/* The most that were open at once, as far as the loop has seen: the kernel hands out the lowest free number.
 */
int support_most_descriptors(void);

void support_note_descriptor(int fd);

/* Calls back whenever `fd` is readable. */
struct event *support_watch(int fd, event_callback_fn callback, void *context);

/* Frees a watch, if there is one, and closes its descriptor. */
void support_unwatch(struct event **watch);

struct event *support_timer(int64_t milliseconds, event_callback_fn callback, void *context);

/* Has the loop call back soon. Any thread may ask. */
void support_call_soon(event_callback_fn callback, void *context);

void support_cancel(struct event **timer);

/* Closes a descriptor, if it is open. */
void support_close(int *fd);
