#include "libgcomm/mpi/staging.h"

#include "libgcomm/mpi/device.h"
#include "libgcomm/mpi/runtime.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    ALIGNMENT = 64,
};

static gcomm_status_t open_shadow(struct shadow *shadow, const struct buffers *buffers,
                                  const struct buffer *buffer)
{
    struct patches *patches = &shadow->patches;
    for (int index = 0; index < buffer->block_count; index++) {
        struct block block = buffers_block(buffer, index);
        TRY(datatype_cover(&block.datatype, buffers->comm, block.offset, block.count, patches));
    }
    for (const struct patch *patch = patches->list; patch < patches->list + patches->count; patch++)
        if (!memory_is_on_gpu(patches_at(buffer->base, patch->offset)) ||
            !memory_is_on_gpu(patches_at(buffer->base, patches_end_of(patch) - 1)))
            return FAIL(GCOMM_ERR_ARGUMENT, BUFFERS_MIXED_TEXT);
    TRY(device_find_context(buffer->memory, &shadow->context));
    size_t skew = (uintptr_t)patches_at(buffer->base, patches->low) % ALIGNMENT;
    TRY(IN_CONTEXT(shadow->context,
                   pool_take(skew + (patches->high - patches->low), patches->bytes, &shadow->lease)));
    shadow->gpu = buffer->base;
    shadow->host = patches_at(shadow->lease.memory + skew, -patches->low);
    shadow->is_written = buffer->is_written;
    /* A message may be short. What it has filled is known only for a basic datatype. */
    bool is_message = buffer->is_written && buffers->routine->pattern == PATTERN_MESSAGE;
    shadow->ends_with_message = is_message && abi_family_of(buffer->datatype.type) != FAMILY_DERIVED;
    shadow->is_read = buffer->is_read || (is_message && !shadow->ends_with_message);
    return GCOMM_OK;
}

static void check(const struct staging *staging, gcomm_status_t status)
{
    runtime_check(routine_name(staging->routine), status);
}

void staging_open(struct staging *staging, const struct buffers *buffers)
{
    *staging = (struct staging){.routine = buffers->routine};
    for (int side = 0; side < SIDE_COUNT; side++) {
        /* The CPU can touch managed memory, but the kernel's copies and network cards cannot. */
        if (buffers->sides[side].memory.kind < MEMORY_MANAGED)
            continue;
        check(staging, open_shadow(&staging->shadows[side], buffers, &buffers->sides[side]));
        buffers->arguments[buffers->routine->places[side].buffer] = (word)staging->shadows[side].host;
    }
}

void staging_fetch(const struct staging *staging)
{
    for (const struct shadow *shadow = staging->shadows; shadow < staging->shadows + SIDE_COUNT; shadow++)
        if (shadow->is_read)
            check(staging, IN_CONTEXT(shadow->context, device_copy_patches(shadow->host, shadow->gpu,
                                                                           &shadow->patches, false)));
}

static int64_t count_received(const void *status)
{
    int is_cancelled = false;
    int64_t bytes = 0;
    mpi.Test_cancelled(status, &is_cancelled);
    if (!is_cancelled)
        mpi.Get_elements_x(status, mpi.byte, &bytes);
    return bytes;
}

void staging_deliver(const struct staging *staging, const void *status)
{
    const struct shadow *shadow = &staging->shadows[RECV];
    if (!shadow->is_written)
        return;
    int64_t bytes = shadow->patches.bytes;
    if (staging->routine->pattern == PATTERN_MESSAGE) {
        int64_t received = count_received(status);
        bytes = MIN(bytes, received);
    }
    if (bytes > 0)
        check(staging, IN_CONTEXT(shadow->context, shadow->ends_with_message
                                                       ? device_copy(shadow->gpu, shadow->host, bytes)
                                                       : device_copy_patches(shadow->gpu, shadow->host,
                                                                             &shadow->patches, true)));
}

void staging_close(struct staging *staging)
{
    for (struct shadow *shadow = staging->shadows; shadow < staging->shadows + SIDE_COUNT; shadow++) {
        if (shadow->lease.memory)
            check(staging, IN_CONTEXT(shadow->context, pool_give_back(shadow->lease)));
        free(shadow->patches.list);
    }
}

int staging_call(const struct buffers *buffers)
{
    struct staging staging;
    abi_status own;
    word *status = routine_find(buffers->routine, buffers->arguments, 'S');
    if (status && *status == mpi.status_ignore)
        *status = (word)&own;
    staging_open(&staging, buffers);
    staging_fetch(&staging);
    int error = routine_invoke(buffers->routine->function, buffers->arguments);
    if (!error)
        staging_deliver(&staging, status ? (void *)*status : NULL);
    staging_close(&staging);
    return error;
}
