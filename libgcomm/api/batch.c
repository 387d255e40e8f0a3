#include "libgcomm/api/batch.h"

#include "libgcomm/base/thread.h"
#include "libgcomm/collective/gpu.h"

#include <stdlib.h>

#define GROUP_END "gcomm_group_end"

static struct team *team_of(const struct batch *batch)
{
    return batch->requests->team;
}

static bool is_on_streams(const struct batch *batch)
{
    return call_is_on_stream(batch->requests->work.call);
}

static gcomm_status_t list_messages(struct batch *batch)
{
    batch->transfer_count = 0;
    batch->first_message = NULL;
    batch->has_collectives = false;
    bool has_own = false;
    for (struct request *request = batch->requests; request < batch->requests + batch->count; request++) {
        batch->has_collectives |= !call_is_message(request->work.kind);
        if (!call_is_message(request->work.kind))
            continue;
        if (!batch->transfer_count)
            batch->first_message = request;
        has_own |= request->work.root == request->team->layout.rank;
        transfer_of_message(&request->work, &batch->transfers[batch->transfer_count++]);
    }
    if (has_own)
        TRY(transfer_pair_own_messages(team_of(batch)->layout.rank, batch->transfers,
                                       &batch->transfer_count));
    if (is_on_streams(batch) && batch->transfer_count > GPU_MAX_TRANSFERS)
        return FAIL(GCOMM_ERR_ARGUMENT,
                    "the group has %d messages on one team, and streams take %d; make several groups",
                    batch->transfer_count, GPU_MAX_TRANSFERS);
    return GCOMM_OK;
}

/* A team is freed last, and whatever has happened. `stream` stands in for the calls' own, if it is set. */
static gcomm_status_t run_calls(struct batch *batch, gcomm_stream_t stream)
{
    struct request *freeing = NULL;
    gcomm_status_t status = GCOMM_OK;
    for (int i = 0; batch->has_collectives && i < batch->count; i++) {
        struct request *request = &batch->requests[i];
        if (request->work.kind == CALL_FREE_TEAM) {
            freeing = request;
        } else if (status == GCOMM_OK && !call_is_message(request->work.kind)) {
            struct request moved = *request;
            moved.stream = stream ? stream : request->stream;
            status = request_run(&moved);
        }
    }
    if (status == GCOMM_OK && batch->first_message) {
        gcomm_stream_t own = batch->first_message->stream;
        batch->first_message->stream = stream ? stream : own;
        status = request_run_messages(batch->first_message, batch->transfers, batch->transfer_count);
        batch->first_message->stream = own;
    }
    if (freeing)
        request_run(freeing);
    return status;
}

static struct gpu_needs needs_of(const struct batch *batch)
{
    return (struct gpu_needs){batch->has_collectives, batch->transfers, batch->transfer_count};
}

/* The part of a batch that waits for other ranks. */
static gcomm_status_t run_waiting_part(struct batch *batch)
{
    struct team *team = team_of(batch);
    if (!is_on_streams(batch))
        return run_calls(batch, NULL);
    TRY(request_admit(team, GROUP_END));
    standing_begin_messages(&team->standing, call_make(CALL_GPU_SETUP, 0, 0, 0));
    return request_end(team, GROUP_END, gpu_prepare(team, batch->requests->context, needs_of(batch)));
}

static void note_outcome(struct batch *batch, gcomm_status_t status)
{
    if (status == GCOMM_OK || batch->outcome.status != GCOMM_OK)
        return;
    batch->outcome.status = status;
    batch->outcome.error = strdup(error_message());
}

static void *run_apart(void *batch)
{
    note_outcome(batch, run_waiting_part(batch));
    return NULL;
}

static void run_waiting_parts(struct batch *batches, int count)
{
    struct batch *own = NULL;
    for (struct batch *batch = batches; batch < batches + count; batch++) {
        batch->has_thread = false;
        if (is_on_streams(batch) && gpu_is_prepared(team_of(batch), needs_of(batch)))
            continue;
        gcomm_status_t status =
            own ? thread_start("gcomm-group", run_apart, batch, &batch->thread) : GCOMM_OK;
        batch->has_thread = own && status == GCOMM_OK;
        if (status != GCOMM_OK)
            note_outcome(batch, standing_fail(&team_of(batch)->standing, GROUP_END, status));
        own = own ? own : batch;
    }
    if (own)
        run_apart(own);
    for (struct batch *batch = batches; batch < batches + count; batch++)
        if (batch->has_thread)
            pthread_join(batch->thread, NULL);
}

static bool share_a_stream(const struct request *a, const struct request *b)
{
    return a->stream == b->stream && a->context == b->context;
}

/* Kernels on one stream would wait for one another, and one kernel does all of a team's messages. */
static bool needs_own_stream(const struct batch *batches, const struct batch *batch)
{
    for (const struct request *request = batch->requests; request < batch->requests + batch->count;
         request++) {
        if (call_is_message(request->work.kind) && !share_a_stream(request, batch->first_message))
            return true;
        for (const struct request *earlier = batches->requests; earlier < batch->requests; earlier++)
            if (share_a_stream(request, earlier))
                return true;
    }
    return false;
}

typedef gcomm_status_t tie_function(struct team *team, gcomm_stream_t stream, struct CUctx_st *context);

static void tie_streams(struct batch *batch, tie_function *tie)
{
    for (int i = 0; batch->is_forked && i < batch->count; i++) {
        const struct request *request = &batch->requests[i];
        gcomm_status_t status = i && share_a_stream(request, request - 1)
                                    ? GCOMM_OK
                                    : tie(request->team, request->stream, request->context);
        if (status != GCOMM_OK)
            note_outcome(batch, standing_fail(&request->team->standing, GROUP_END, status));
    }
}

static void queue_on_streams(struct batch *batches, int count)
{
    for (struct batch *batch = batches; batch < batches + count; batch++) {
        batch->is_forked = batch->outcome.status == GCOMM_OK && needs_own_stream(batches, batch);
        tie_streams(batch, gpu_fork);
    }
    for (struct batch *batch = batches; batch < batches + count; batch++)
        if (batch->outcome.status == GCOMM_OK)
            note_outcome(batch, run_calls(batch, batch->is_forked ? gpu_own_stream(team_of(batch)) : NULL));
    for (struct batch *batch = batches; batch < batches + count; batch++)
        tie_streams(batch, gpu_join);
}

gcomm_status_t batches_run(struct batch *batches, int count)
{
    for (struct batch *batch = batches; batch < batches + count; batch++)
        if (list_messages(batch) != GCOMM_OK)
            return request_refuse(team_of(batch), GROUP_END);
    if (count == 1 && !is_on_streams(batches))
        return run_calls(batches, NULL);
    for (struct batch *batch = batches; batch < batches + count; batch++)
        batch->outcome = (struct batch_outcome){GCOMM_OK, NULL};
    if (count > 1)
        run_waiting_parts(batches, count);
    if (is_on_streams(batches))
        queue_on_streams(batches, count);
    gcomm_status_t status = GCOMM_OK;
    for (struct batch *batch = batches + count; batch-- > batches;) {
        if (batch->outcome.status != GCOMM_OK)
            status = FAIL(batch->outcome.status, "%s",
                          batch->outcome.error ? batch->outcome.error : "a call of the group failed");
        free(batch->outcome.error);
    }
    return status;
}
