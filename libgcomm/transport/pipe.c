#include "libgcomm/transport/pipe.h"

static size_t segment_bytes(int reader_count, uint32_t ring_bytes)
{
    return PIPE_SLOTS * sizeof(struct pipe_slot) + ring_bytes + reader_count * sizeof(struct pipe_mark);
}

static void lay_out(struct pipe *pipe, int own_mark, int reader_count, uint32_t ring_bytes)
{
    pipe->slots = (struct pipe_slot *)pipe->segment.base;
    pipe->ring = (char *)(pipe->slots + PIPE_SLOTS);
    pipe->marks = (struct pipe_mark *)(pipe->ring + ring_bytes);
    pipe->ring_bytes = ring_bytes;
    pipe->reader_count = reader_count;
    pipe->own_mark = own_mark;
}

gcomm_status_t pipe_open_writer(struct pipe *pipe, const struct channel *channel, const int *readers,
                                int reader_count, uint32_t ring_bytes)
{
    int own_mark = reader_count - 1;
    while (own_mark >= 0 && readers[own_mark] != channel->rank)
        own_mark--;
    TRY(segment_offer(channel, readers, reader_count, segment_bytes(reader_count, ring_bytes),
                      &pipe->segment));
    lay_out(pipe, own_mark, reader_count, ring_bytes);
    return GCOMM_OK;
}

gcomm_status_t pipe_open_reader(struct pipe *pipe, const struct channel *channel, int writer, int link,
                                int index, int reader_count, uint32_t ring_bytes)
{
    TRY(segment_accept(channel, writer, link, segment_bytes(reader_count, ring_bytes), &pipe->segment));
    lay_out(pipe, index, reader_count, ring_bytes);
    return GCOMM_OK;
}

int pipe_find_laggard(struct pipe *pipe)
{
    int laggard = -1;
    for (int reader = 0; reader < pipe->reader_count; reader++) {
        if (reader == pipe->own_mark)
            continue;
        struct pipe_place place = atomic_load_explicit(&pipe->marks[reader].place, memory_order_acquire);
        if (laggard < 0 || pipe->place.count - place.count > pipe->place.count - pipe->shown.count) {
            laggard = reader;
            pipe->shown = place;
        }
    }
    return laggard;
}
