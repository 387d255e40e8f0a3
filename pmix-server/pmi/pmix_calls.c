#include "pmix-server/pmi/pmix_calls.h"

#include "pmix-server/net/texts.h"
#include "pmix-server/node/step.h"
#include "pmix-server/pmi/clients.h"
#include "pmix-server/pmi/fence.h"
#include "pmix-server/pmi/pmix_fetch.h"
#include "pmix-server/pmi/pmix_host.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

struct upcall {
    uint32_t rank;
    uint32_t *ranks;
    uint32_t rank_count;
    int exit_status;
    char *data;
    size_t size;
    pmix_modex_cbfunc_t done;
    pmix_op_cbfunc_t logged;
    void *context;
};

static pmix_status_t hand_over(event_callback_fn run, struct upcall call)
{
    support_call_soon(run, support_copy(&call, sizeof call));
    return PMIX_SUCCESS;
}

static void free_call(struct upcall *call)
{
    free(call->ranks);
    free(call->data);
    free(call);
}

static bool is_own_namespace(const pmix_proc_t *process)
{
    return strcmp(process->nspace, step.name) == 0;
}

static pmix_status_t on_connected(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done,
                                  void *context)
{
    pmix_host_describe_once();
    clients_connected(step_local_rank(process->rank));
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done,
                                  void *context)
{
    clients_finalized(step_local_rank(process->rank));
    return PMIX_OPERATION_SUCCEEDED;
}

static void run_abort(evutil_socket_t fd, short what, void *context)
{
    struct upcall *call = context;
    clients_abort(call->rank, call->exit_status, call->data);
    free_call(call);
}

/* Whichever ranks it names, the step ends; the caller is never answered, and ends with it. */
static pmix_status_t on_abort(const pmix_proc_t *process, void *object, int exit_status, const char reason[],
                              pmix_proc_t processes[], size_t count, pmix_op_cbfunc_t done, void *context)
{
    return hand_over(run_abort, (struct upcall){.rank = process->rank,
                                                .exit_status = exit_status,
                                                .data = support_format("%s", reason ? reason : "")});
}

static void on_fence_done(const char *data, size_t size, void *context)
{
    struct upcall *call = context;
    pmix_fetch_deliver(call->done, call->context, data, size);
    free_call(call);
}

static void run_fence(evutil_socket_t fd, short what, void *context)
{
    struct upcall *call = context;
    fence_join(FENCE_PMIX, call->ranks, call->rank_count, call->data, call->size, on_fence_done, call);
}

/* Every node must spell a set of ranks alike: ascending, each once, and the whole step as none. */
static bool list_ranks(const pmix_proc_t processes[], size_t count, struct upcall *call)
{
    uint32_t size = step.table->rank_count;
    bool is_whole = false;
    call->ranks = support_alloc(size, sizeof *call->ranks);
    for (size_t i = 0; i < count; i++) {
        pmix_rank_t rank = processes[i].rank;
        if (!is_own_namespace(&processes[i]) || (rank >= size && rank != PMIX_RANK_WILDCARD))
            return false;
        if (rank == PMIX_RANK_WILDCARD)
            is_whole = true;
        else
            call->ranks[rank] = true;
    }
    for (uint32_t rank = 0; !is_whole && rank < size; rank++)
        if (call->ranks[rank])
            call->ranks[call->rank_count++] = rank;
    if (call->rank_count == size)
        call->rank_count = 0;
    return true;
}

/* The data is the host's to free. */
static pmix_status_t on_fence(const pmix_proc_t processes[], size_t count, const pmix_info_t info[],
                              size_t info_count, char *data, size_t size, pmix_modex_cbfunc_t done,
                              void *context)
{
    struct upcall call = {.data = data, .size = size, .done = done, .context = context};
    if (list_ranks(processes, count, &call))
        return hand_over(run_fence, call);
    free(call.ranks);
    free(data);
    done(PMIX_ERR_BAD_PARAM, NULL, 0, context, NULL, NULL);
    return PMIX_SUCCESS;
}

static void run_fetch(evutil_socket_t fd, short what, void *context)
{
    struct upcall *call = context;
    pmix_fetch_start(call->rank, call->done, call->context);
    free_call(call);
}

static pmix_status_t on_direct_modex(const pmix_proc_t *process, const pmix_info_t info[], size_t info_count,
                                     pmix_modex_cbfunc_t done, void *context)
{
    if (!is_own_namespace(process) || process->rank >= step.table->rank_count ||
        step_local_rank(process->rank) >= 0)
        return PMIX_ERR_NOT_FOUND;
    return hand_over(run_fetch, (struct upcall){.rank = process->rank, .done = done, .context = context});
}

/* The ranks of a node tend to say the same, and count on their launcher to show it once. */
static void run_log(evutil_socket_t fd, short what, void *context)
{
    static struct texts shown;
    struct upcall *call = context;
    int local_rank = step_local_rank(call->rank);
    if (local_rank >= 0 && step.tasks[local_rank]->error_stream >= 0 &&
        (texts_add(&shown, call->data, strlen(call->data)) || shown.count == TEXTS_MAX_COUNT))
        dprintf(step.tasks[local_rank]->error_stream, "%s", call->data);
    call->logged(PMIX_SUCCESS, call->context);
    free_call(call);
}

/* Open MPI 5 sends its help texts this way. */
static void on_log(const pmix_proc_t *process, const pmix_info_t data[], size_t count,
                   const pmix_info_t directives[], size_t directive_count, pmix_op_cbfunc_t done,
                   void *context)
{
    struct evbuffer *text = support_buffer();
    for (size_t i = 0; i < count; i++)
        if (data[i].value.type == PMIX_STRING && data[i].value.data.string)
            evbuffer_add_printf(text, "%s", data[i].value.data.string);
    hand_over(run_log, (struct upcall){.rank = process->rank,
                                       .data = support_take_text(text),
                                       .logged = done,
                                       .context = context});
}

/* libpmix itself serves requests to remove files at the end, but only for a host that has this entry. */
static pmix_status_t on_job_control(const pmix_proc_t *process, const pmix_proc_t targets[], size_t count,
                                    const pmix_info_t directives[], size_t directive_count,
                                    pmix_info_cbfunc_t done, void *context)
{
    return PMIX_ERR_NOT_SUPPORTED;
}

pmix_server_module_t pmix_calls_module = {
    .client_connected = on_connected,
    .client_finalized = on_finalized,
    .abort = on_abort,
    .fence_nb = on_fence,
    .direct_modex = on_direct_modex,
    .log = on_log,
    .job_control = on_job_control,
};
