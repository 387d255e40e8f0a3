/* A queue of chunks in shared memory, from one rank to one or several on its node. The writer may run ahead.
 *
 * A chunk takes a slot, and room in the ring unless it fits there. Both ends know its size, so both can tell
 * where it lies. Readers show what they have read only now and then, which keeps that line quiet. */
#pragma once

#include "libgcomm/transport/shm.h"

#include <sys/param.h>

enum {
    PIPE_SLOTS = 256,
    PIPE_QUARTERS = 4,
    PIPE_CHUNKS_AHEAD = 4,
};

struct pipe_slot {
    _Alignas(SHM_LINE_BYTES) _Atomic uint32_t count; /* of chunks, with this one */
    bool is_question;                                /* the one reader is to answer it at once */
    struct call call;
    char inline_data[SHM_INLINE_BYTES];
};

struct pipe_place {
    uint32_t count, offset; /* both wrap */
};

struct pipe_mark {
    _Alignas(2 * SHM_LINE_BYTES) _Atomic struct pipe_place place;
    uint32_t answer;
};

struct pipe {
    struct pipe_slot *slots;
    char *ring;
    struct pipe_mark *marks; /* one for each reader */
    uint32_t ring_bytes;     /* a power of two */
    int reader_count;
    int own_mark; /* that of a writer among the readers is ignored; otherwise a writer has -1 */
    struct pipe_place place;
    struct pipe_place shown; /* the writer's view of the slowest reader, or what a reader has marked */
    struct segment segment;
};

/* `readers` may include the caller. */
gcomm_status_t pipe_open_writer(struct pipe *pipe, const struct channel *channel, const int *readers,
                                int reader_count, uint32_t ring_bytes);

/* The caller is readers[index]. Takes and closes `link`. */
gcomm_status_t pipe_open_reader(struct pipe *pipe, const struct channel *channel, int writer, int link,
                                int index, int reader_count, uint32_t ring_bytes);

/* Reads the marks, and returns the index of the reader that is furthest behind. */
int pipe_find_laggard(struct pipe *pipe);

static inline uint32_t pipe_chunk_bytes(const struct pipe *pipe)
{
    return pipe->ring_bytes / PIPE_QUARTERS;
}

static inline struct pipe_slot *pipe_slot(const struct pipe *pipe)
{
    return &pipe->slots[pipe->place.count % PIPE_SLOTS];
}

/* Where the next chunk ends. It never wraps. */
static inline uint32_t pipe_end(const struct pipe *pipe, uint32_t bytes)
{
    uint32_t start = pipe->place.offset, left = pipe->ring_bytes - (start & (pipe->ring_bytes - 1));
    return bytes <= SHM_INLINE_BYTES ? start
                                     : start + (bytes > left ? left : 0) + roundup(bytes, SHM_LINE_BYTES);
}

static inline char *pipe_data(const struct pipe *pipe, uint32_t bytes)
{
    if (bytes <= SHM_INLINE_BYTES)
        return pipe_slot(pipe)->inline_data;
    return pipe->ring + ((pipe_end(pipe, bytes) - roundup(bytes, SHM_LINE_BYTES)) & (pipe->ring_bytes - 1));
}

static inline bool pipe_had_room(const struct pipe *pipe, uint32_t bytes)
{
    return pipe->place.count - pipe->shown.count < PIPE_SLOTS &&
           pipe_end(pipe, bytes) - pipe->shown.offset <= pipe->ring_bytes;
}

static inline bool pipe_has_room(struct pipe *pipe, uint32_t bytes)
{
    return pipe_had_room(pipe, bytes) || (pipe_find_laggard(pipe), pipe_had_room(pipe, bytes));
}

/* Asks for the lines that later chunks of this size would take, or each would wait for its own in turn. */
static inline void pipe_claim_ahead(const struct pipe *pipe, uint32_t bytes)
{
    uint32_t length = bytes > SHM_INLINE_BYTES ? roundup(bytes, SHM_LINE_BYTES) : 0;
    uint32_t start = pipe->place.offset + PIPE_CHUNKS_AHEAD * length;
    if (pipe->place.count + PIPE_CHUNKS_AHEAD - pipe->shown.count < PIPE_SLOTS)
        cpu_prefetch_for_writing(
            (const char *)&pipe->slots[(pipe->place.count + PIPE_CHUNKS_AHEAD) % PIPE_SLOTS]);
    if (length <= SHM_CLAIM_BYTES && start + length - pipe->shown.offset <= pipe->ring_bytes)
        for (uint32_t line = start; line != start + length; line += SHM_LINE_BYTES)
            cpu_prefetch_for_writing(pipe->ring + (line & (pipe->ring_bytes - 1)));
}

/* Once pipe_data is filled. */
static inline void pipe_post(struct pipe *pipe, struct call call, uint32_t bytes, bool is_question)
{
    struct pipe_slot *slot = pipe_slot(pipe);
    slot->call = call;
    slot->is_question = is_question;
    pipe->place = (struct pipe_place){pipe->place.count + 1, pipe_end(pipe, bytes)};
    atomic_store_explicit(&slot->count, pipe->place.count, memory_order_release);
    pipe_claim_ahead(pipe, bytes);
}

/* For the last chunk. */
static inline bool pipe_is_answered(struct pipe *pipe, uint32_t *answer)
{
    pipe_find_laggard(pipe);
    if (pipe->shown.count == pipe->place.count)
        *answer = pipe->marks->answer;
    return pipe->shown.count == pipe->place.count;
}

static inline bool pipe_has_chunk(const struct pipe *pipe)
{
    return atomic_load_explicit(&pipe_slot(pipe)->count, memory_order_acquire) == pipe->place.count + 1;
}

static inline void pipe_mark(struct pipe *pipe)
{
    pipe->shown = pipe->place;
    atomic_store_explicit(&pipe->marks[pipe->own_mark].place, pipe->place, memory_order_release);
}

/* Once pipe_data has been read. What is not marked, a chunk and the gap before it fit in the ring together.
 */
static inline void pipe_release(struct pipe *pipe, uint32_t bytes)
{
    pipe->place = (struct pipe_place){pipe->place.count + 1, pipe_end(pipe, bytes)};
    if (pipe->place.count - pipe->shown.count >= PIPE_SLOTS / PIPE_QUARTERS ||
        pipe->place.offset - pipe->shown.offset >= pipe_chunk_bytes(pipe))
        pipe_mark(pipe);
}

/* The same for a question. */
static inline void pipe_answer(struct pipe *pipe, uint32_t bytes, uint32_t answer)
{
    pipe->marks->answer = answer;
    pipe->place = (struct pipe_place){pipe->place.count + 1, pipe_end(pipe, bytes)};
    pipe_mark(pipe);
}
