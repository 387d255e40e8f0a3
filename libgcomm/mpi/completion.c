#include "libgcomm/mpi/completion.h"

#include "libgcomm/mpi/runtime.h"

#include <stdlib.h>
#include <string.h>

/* The requests of one call. */
struct batch {
    const struct routine *routine;
    word *arguments;
    const void *handles;
    int count;
    struct staged **staged; /* NULL for each without shadows */
};

static bool is_persistent(const struct staged *staged)
{
    return staged->staging.routine->mode == MODE_PERSISTENT;
}

static void deliver(struct staged *staged, const void *status)
{
    if (staged && staged->is_active) {
        staging_deliver(&staged->staging, status);
        staged->is_active = false;
    }
}

static void deliver_if_complete(struct staged *staged)
{
    abi_status status;
    int is_complete = false;
    if (staged->is_active && mpi.Request_get_status(staged->request, &is_complete, &status) == 0 &&
        is_complete)
        deliver(staged, &status);
}

int completion_post(const struct buffers *buffers, int **arrays)
{
    const struct routine *routine = buffers->routine;
    requests_reap();
    struct staged *staged = runtime_allocate(routine_name(routine), 1, sizeof *staged);
    staged->arrays = *arrays;
    *arrays = NULL;
    staging_open(&staged->staging, buffers);
    staged->is_active = !is_persistent(staged);
    /* Also for a persistent one: MPICH 4.0 reads a gather's buffer as it makes the request. */
    staging_fetch(&staged->staging);
    int error = routine_invoke(routine->function, buffers->arguments);
    if (!error) {
        staged->request = abi_handle_at((void *)*routine_find(routine, buffers->arguments, 'q'), 0);
        /* Requests that are complete from the start may all have one handle. */
        deliver_if_complete(staged);
    }
    if (!error && (staged->is_active || is_persistent(staged)))
        requests_put(staged);
    else
        requests_destroy(staged);
    return error;
}

static int *output(const struct batch *batch, char letter)
{
    const word *argument = routine_find(batch->routine, batch->arguments, letter);
    return argument ? (int *)*argument : NULL;
}

static void deliver_at(const struct batch *batch, int index, const char *status)
{
    if (index >= 0 && index < batch->count)
        deliver(batch->staged[index], status);
}

/* After an error in some of them, a call for all says which have completed only by freeing them. */
static bool has_completed(const struct batch *batch, int index)
{
    const struct staged *staged = batch->staged[index];
    int is_complete = staged && abi_handle_at(batch->handles, index) != staged->request;
    if (staged && is_persistent(staged))
        mpi.Request_get_status(staged->request, &is_complete, &(abi_status){0});
    return is_complete;
}

static int complete(const struct batch *batch)
{
    word *many = routine_find(batch->routine, batch->arguments, 'Z');
    word *given = many ? many : routine_find(batch->routine, batch->arguments, 'S');
    abi_status *own = NULL;
    if (*given == (many ? mpi.statuses_ignore : mpi.status_ignore))
        *given = (word)(own = runtime_allocate(routine_name(batch->routine), many ? batch->count : 1,
                                               sizeof *own));
    const char *statuses = (char *)*given;
    int *flag = output(batch, 'f'), *index = output(batch, 'i'), *done_count = output(batch, 'k');
    if (done_count)
        *done_count = 0;
    int error = routine_invoke(batch->routine->function, batch->arguments);
    if (done_count) {
        for (int i = 0; i < *done_count; i++)
            deliver_at(batch, output(batch, 'I')[i], statuses + i * mpi.status_bytes);
    } else if (many) {
        for (int i = 0; i < batch->count; i++)
            if (error ? has_completed(batch, i) : !flag || *flag)
                deliver_at(batch, i, statuses + i * mpi.status_bytes);
    } else if (!error && (!flag || *flag)) {
        deliver_at(batch, index ? *index : 0, statuses);
    }
    free(own);
    return error;
}

static int start(const struct batch *batch)
{
    for (int i = 0; i < batch->count; i++) {
        if (batch->staged[i]) {
            staging_fetch(&batch->staged[i]->staging);
            batch->staged[i]->is_active = true;
        }
    }
    return routine_invoke(batch->routine->function, batch->arguments);
}

static int release(const struct batch *batch)
{
    struct staged *staged = batch->staged[0];
    deliver_if_complete(staged);
    if (!staged->is_active)
        return routine_invoke(batch->routine->function, batch->arguments);
    if (staged->staging.shadows[RECV].is_written)
        runtime_fail(routine_name(batch->routine),
                     "the request of an %s into GPU memory has not completed, and its data would never get "
                     "there; wait for it instead",
                     routine_name(staged->staging.routine));
    batch->staged[0] = NULL;
    requests_adopt(staged);
    memcpy((void *)batch->handles, &mpi.no_request, mpi.handle_bytes);
    return 0;
}

static bool take_batch(struct batch *batch)
{
    for (int i = 0; batch->handles && i < batch->count; i++) {
        struct staged *staged = requests_take(abi_handle_at(batch->handles, i));
        if (staged && !batch->staged)
            batch->staged =
                runtime_allocate(routine_name(batch->routine), batch->count, sizeof(struct staged *));
        if (staged)
            batch->staged[i] = staged;
    }
    return batch->staged;
}

/* Starting a request may change its handle. */
static void return_batch(const struct batch *batch)
{
    for (int i = 0; i < batch->count; i++) {
        struct staged *staged = batch->staged[i];
        if (staged && (staged->request = abi_handle_at(batch->handles, i)) == mpi.no_request)
            requests_destroy(staged);
        else if (staged)
            requests_put(staged);
    }
    free(batch->staged);
}

int completion_serve(const struct routine *routine, word *arguments)
{
    const word *count = routine_find(routine, arguments, 'n'), *array = routine_find(routine, arguments, 'Q');
    struct batch batch = {routine, arguments, array ? (void *)*array : routine_find(routine, arguments, 'h'),
                          .count = count ? (int)*count : 1};
    if (!take_batch(&batch))
        return routine_invoke(routine->function, arguments);
    int error = routine->mode == MODE_STARTING  ? start(&batch)
                : routine->mode == MODE_FREEING ? release(&batch)
                                                : complete(&batch);
    return_batch(&batch);
    return error;
}
