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
    batch->has_collectives = batch->is_forked = false;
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

static bool frees(const struct request *request)
{
    return request->work.kind == CALL_FREE || request->work.kind == CALL_FREE_TEAM;
}

static struct request as_queued(const struct batch *batch, const struct request *request)
{
    struct request moved = *request;
    moved.stream = batch->is_forked ? gpu_own_stream(request->team) : request->stream;
    return moved;
}

static gcomm_status_t run_if_collective(const struct batch *batch, const struct request *request)
{
    if (call_is_message(request->work.kind) || frees(request))
        return GCOMM_OK;
    struct request queued = as_queued(batch, request);
    return request_run(&queued);
}

static gcomm_status_t run_messages(const struct batch *batch)
{
    if (!batch->first_message)
        return GCOMM_OK;
    if (!batch->is_forked)
        return request_run_messages(batch->first_message, batch->transfers, batch->transfer_count);
    struct request queued = as_queued(batch, batch->first_message);
    return request_run_messages(&queued, batch->transfers, batch->transfer_count);
}

/* Returns `status`, or if that is no error, the first of these calls'. */
static gcomm_status_t run_frees(const struct batch *batch, enum call_kind kind, gcomm_status_t status)
{
    for (struct request *request = batch->requests; request < batch->requests + batch->count; request++) {
        if (request->work.kind != kind)
            continue;
        gcomm_status_t freed = request_run(request);
        status = status == GCOMM_OK ? freed : status;
        if (kind == CALL_FREE_TEAM)
            break;
    }
    return status;
}

/* Memory and then the team are freed last, and whatever has happened. */
static gcomm_status_t run_blocking_calls(const struct batch *batch)
{
    if (!batch->has_collectives)
        return run_messages(batch);
    gcomm_status_t status = GCOMM_OK;
    for (int i = 0; i < batch->count && status == GCOMM_OK; i++)
        status = run_if_collective(batch, &batch->requests[i]);
    if (status == GCOMM_OK)
        status = run_messages(batch);
    return run_frees(batch, CALL_FREE_TEAM, run_frees(batch, CALL_FREE, status));
}

static struct gpu_needs needs_of(const struct batch *batch)
{
    return (struct gpu_needs){batch->has_collectives, batch->transfers, batch->transfer_count};
}

/* The part of a batch that waits for other ranks. */
static gcomm_status_t run_waiting_part(struct batch *batch)
{
    return is_on_streams(batch)
               ? request_prepare_gpu(team_of(batch), GROUP_END, batch->requests->context, needs_of(batch))
               : run_blocking_calls(batch);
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

static bool are_ordered(const struct request *a, const struct request *b)
{
    return a->context == b->context &&
           (a->stream == b->stream || gpu_is_legacy_stream(a->stream) || gpu_is_legacy_stream(b->stream));
}

/* Kernels on one stream would wait for one another, and one kernel does all of a team's messages. */
static bool needs_own_stream(const struct batch *batches, const struct batch *batch)
{
    for (const struct request *request = batch->requests; request < batch->requests + batch->count;
         request++) {
        if (call_is_message(request->work.kind) && !share_a_stream(request, batch->first_message))
            return true;
        for (const struct request *earlier = batches->requests; earlier < batch->requests; earlier++)
            if (are_ordered(request, earlier))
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
    /* In turns: the driver blocks once one stream has too many kernels, which may be waiting for another's.
     */
    for (int index = 0, most = 0; index <= most; index++) {
        for (struct batch *batch = batches; batch < batches + count; batch++) {
            most = MAX(most, batch->count);
            if (index <= batch->count && batch->outcome.status == GCOMM_OK)
                note_outcome(batch, index < batch->count ? run_if_collective(batch, &batch->requests[index])
                                                         : run_messages(batch));
        }
    }
    for (struct batch *batch = batches; batch < batches + count; batch++)
        tie_streams(batch, gpu_join);
}

gcomm_status_t batches_run(struct batch *batches, int count)
{
    for (struct batch *batch = batches; batch < batches + count; batch++)
        if (list_messages(batch) != GCOMM_OK)
            return request_refuse(team_of(batch), GROUP_END);
    if (count == 1 && !is_on_streams(batches))
        return run_blocking_calls(batches);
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
