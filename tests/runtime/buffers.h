/* Test buffers in each kind of memory, and streams. All but the first two kinds need CUDA and a GPU. */
#pragma once

#include <gcomm.h>
#include <stdbool.h>

enum buffer_kind {
    BUFFER_PAGEABLE,
    BUFFER_SYMMETRIC_HOST,
    BUFFER_PINNED,
    BUFFER_MANAGED,
    BUFFER_DEVICE,
    BUFFER_SYMMETRIC_GPU,
    BUFFER_KINDS,
};

/* Every rank of the team calls it. */
char *buffer_allocate(enum buffer_kind kind, size_t bytes, gcomm_team_t team);

/* Between `kind` and pageable memory, either way, after the stream's work. */
void buffer_copy(enum buffer_kind kind, char *to, const char *from, size_t bytes, gcomm_stream_t stream);

gcomm_stream_t buffer_stream(void);

void buffer_begin_capture(gcomm_stream_t stream);

/* Ends the capture, and runs it so often. */
void buffer_replay(gcomm_stream_t stream, int times);
