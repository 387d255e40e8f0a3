/* gcomm.h: symmetric memory. */
#include "libgcomm/api/group.h"
#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/symmetric.h"

static gcomm_status_t allocate(const struct request *request)
{
    const struct work *work = &request->work;
    TRY(request_begin(request->team, request->function, work->call));
    return request_end(
        request->team, request->function,
        symmetric_allocate(request->team, work->call, work->bytes, request->context, request->out));
}

gcomm_status_t gcomm_alloc(size_t bytes, gcomm_memory_t memory, gcomm_team_t team, void **pointer)
{
    FIND_TEAM(found, team);
    if (!pointer)
        return REFUSE(found, "`pointer` is NULL; pass the address of a pointer");
    if (memory != GCOMM_MEMORY_HOST && memory != GCOMM_MEMORY_GPU)
        return REFUSE(found, "%d is neither GCOMM_MEMORY_HOST nor GCOMM_MEMORY_GPU", memory);
    if (bytes >> CALL_COUNT_BITS)
        return REFUSE(found, "the size, %zd, is negative or past the limit of 2^%d", (ssize_t)bytes,
                      CALL_COUNT_BITS);
    struct request request = {found, __func__, work_without_data(CALL_ALLOC), .act = allocate,
                              .out = pointer};
    request.work.bytes = bytes;
    request.work.call = call_with_count(request.work.call, bytes);
    request.work.call.detail = memory;
    gcomm_status_t status =
        memory == GCOMM_MEMORY_GPU ? gpu_find_own_context(found, &request.context) : GCOMM_OK;
    return status == GCOMM_OK ? group_add_or_run(&request)
                              : standing_fail(&found->standing, __func__, status);
}

static gcomm_status_t refuse_unknown(struct team *team, const char *function, const void *pointer)
{
    error_describe(
        "%p did not come from gcomm_alloc on this team, or has been freed; pass that team, or its survivors",
        pointer);
    return request_refuse(team, function);
}

static gcomm_status_t release(const struct request *request)
{
    struct team *team = request->team;
    struct window *window = symmetric_find(team, request->out);
    struct call call = request->work.call;
    if (!window)
        return refuse_unknown(team, request->function, request->out);
    TRY(request_refuse_if_busy(team, request->function));
    call.detail = window->serial;
    standing_begin_collective(&team->standing, call);
    return request_end(team, request->function, symmetric_free(team, call, window));
}

gcomm_status_t gcomm_free(void *pointer, gcomm_team_t team)
{
    FIND_TEAM(found, team);
    if (!pointer)
        return GCOMM_OK;
    return group_add_or_run(
        &(struct request){found, __func__, work_without_data(CALL_FREE), .act = release, .out = pointer});
}
