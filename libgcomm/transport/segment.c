#include "libgcomm/transport/segment.h"

#include "libgcomm/base/descriptor.h"
#include "libgcomm/base/mapping.h"
#include "libgcomm/transport/verbs.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

gcomm_status_t segment_create(size_t bytes, int *memory)
{
    /* The kernel would answer with SIGXFSZ. */
    struct rlimit file_size;
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < bytes)
        return FAIL(GCOMM_ERR_SYSTEM, "shared memory of %zu KiB counts as a file; raise `ulimit -f`",
                    bytes / 1024 + 1);
    *memory = DESCRIPTOR_OPEN(memfd_create("gcomm", MFD_CLOEXEC));
    return *memory < 0 || ftruncate(*memory, (off_t)bytes) ? FAIL_SYSTEM("create shared memory") : GCOMM_OK;
}

static gcomm_status_t map(int memory, size_t bytes, struct segment *segment)
{
    segment->bytes = bytes;
    TRY(mapping_take(memory, bytes, &segment->base));
    gcomm_status_t status = verbs_lend_memory(segment->base, bytes);
    if (status != GCOMM_OK) {
        mapping_give_back(segment->base);
        segment->base = NULL;
    }
    return status;
}

gcomm_status_t segment_offer(const struct channel *channel, const int *peers, int peer_count, size_t bytes,
                             struct segment *segment)
{
    int memory = -1;
    gcomm_status_t status = segment_create(bytes, &memory);
    /* One link at a time, so that it never holds a descriptor for each. */
    for (int i = 0; i < peer_count && status == GCOMM_OK; i++)
        if (peers[i] != channel->rank)
            status = channel_post(channel, peers[i], "", 1, memory);
    if (status == GCOMM_OK)
        status = map(memory, bytes, segment);
    descriptor_close(memory);
    return status;
}

gcomm_status_t segment_accept(const struct channel *channel, int peer, int link, size_t bytes,
                              struct segment *segment)
{
    int memory;
    TRY(channel_read_post(channel, peer, link, &(char){0}, 1, &memory));
    gcomm_status_t status = map(memory, bytes, segment);
    descriptor_close(memory);
    return status;
}

gcomm_status_t segment_share(const struct channel *channel, const int *members, int member_count,
                             size_t bytes, struct segment *segment)
{
    if (members[0] == channel->rank)
        return segment_offer(channel, members, member_count, bytes, segment);
    int link;
    TRY(channel_await(channel, members[0], &link));
    return segment_accept(channel, members[0], link, bytes, segment);
}

void segment_withdraw(const struct segment *segment)
{
    if (segment->base)
        verbs_reclaim_memory(segment->base);
}

void segment_release(struct segment *segment)
{
    segment_withdraw(segment);
    if (segment->base)
        mapping_give_back(segment->base);
    segment->base = NULL;
}
