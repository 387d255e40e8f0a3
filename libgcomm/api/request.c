#include "libgcomm/api/request.h"

#include "libgcomm/collective/blocking.h"
#include "libgcomm/collective/gpu.h"

gcomm_status_t request_refuse(struct team *team, const char *function)
{
    return standing_refuse(&(team ? team : world_find_team(GCOMM_WORLD))->standing, function,
                           GCOMM_ERR_ARGUMENT);
}

gcomm_status_t request_check_team(struct team *team, const char *function)
{
    gcomm_status_t status = standing_check(&team->standing);
    return status == GCOMM_OK ? GCOMM_OK : standing_fail(&team->standing, function, status);
}

gcomm_status_t request_refuse_if_busy(struct team *team, const char *function)
{
    if (!standing_is_in_call(&team->standing))
        return GCOMM_OK;
    error_describe(REQUEST_BUSY_TEXT);
    return request_refuse(team, function);
}

gcomm_status_t request_prepare_gpu(struct team *team, const char *function, gpu_context_t context,
                                   struct gpu_needs needs)
{
    TRY(request_admit(team, function));
    standing_begin_messages(&team->standing, call_make(CALL_GPU_SETUP, 0, 0, 0));
    return request_end(team, function, gpu_prepare(team, context, needs));
}

gcomm_status_t request_run(struct request *request)
{
    struct team *team = request->team;
    struct work *work = &request->work;
    if (request->act)
        return request->act(request);
    TRY(request_begin(team, request->function, work->call));
    return request_end(team, request->function,
                       call_is_on_stream(work->call)
                           ? gpu_collective_on_stream(team, work, request->stream, request->context)
                           : blocking_collective(team, work));
}

gcomm_status_t request_run_messages(const struct request *first, struct transfer *transfers, int count)
{
    struct team *team = first->team;
    TRY(request_admit(team, first->function));
    standing_begin_messages(&team->standing, first->work.call);
    return request_end(team, first->function,
                       call_is_on_stream(first->work.call)
                           ? gpu_messages_on_stream(team, transfers, count, first->stream, first->context)
                           : blocking_messages(team, transfers, count));
}
