/* A call whose arguments have been checked. It is shown on the board while it runs, and its error is settled
 * once. */
#pragma once

#include "libgcomm/api/world.h"
#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/split.h"

#define REQUEST_BUSY_TEXT "another thread is in a call on this team; let one thread at a time use it"

struct request {
    struct team *team;
    const char *function;
    struct work work;
    gcomm_stream_t stream;
    struct CUctx_st *context; /* of the stream, or of memory that is to be on a GPU */
    /* For a call that makes or frees something. It begins and ends the call itself. */
    gcomm_status_t (*act)(const struct request *request);
    struct wish wish;
    void *out;
};

/* For an error that has been described, and has done nothing. With no team, GCOMM_WORLD says what errors do.
 */
gcomm_status_t request_refuse(struct team *team, const char *function);

/* For an API function: declares `name`, or returns. */
#define FIND_TEAM(name, handle)                                                           \
    struct team *name = world_find_team(handle); /* NOLINT(bugprone-macro-parentheses) */ \
    if (!(name))                                                                          \
    return request_refuse(NULL, __func__)

#define REFUSE(team, ...) (error_describe(__VA_ARGS__), request_refuse(team, __func__))

gcomm_status_t request_check_team(struct team *team, const char *function);

gcomm_status_t request_refuse_if_busy(struct team *team, const char *function);

static inline gcomm_status_t request_admit(struct team *team, const char *function)
{
    if (standing_is_clear(&team->standing))
        return GCOMM_OK;
    TRY(request_check_team(team, function));
    return request_refuse_if_busy(team, function);
}

static inline gcomm_status_t request_begin(struct team *team, const char *function, struct call call)
{
    TRY(request_admit(team, function));
    standing_begin_collective(&team->standing, call);
    return GCOMM_OK;
}

static inline gcomm_status_t request_end(struct team *team, const char *function, gcomm_status_t status)
{
    if (status != GCOMM_OK)
        status = standing_fail(&team->standing, function, status);
    standing_end_call(&team->standing);
    return status;
}

/* Does the waiting that such calls on streams would do. */
gcomm_status_t request_prepare_gpu(struct team *team, const char *function, gpu_context_t context,
                                   struct gpu_needs needs);

/* Any but a send or a receive. */
gcomm_status_t request_run(struct request *request);

/* Messages of one team. `first` names them, and has their stream. */
gcomm_status_t request_run_messages(const struct request *first, struct transfer *transfers, int count);
