/* The calls that a thread has made since gcomm_group_begin. */
#pragma once

#include "libgcomm/api/request.h"

/* NULL if no group is open. Otherwise a place for the next request, which group_add then need not copy. */
struct request *group_next(void);

static inline bool group_is_open(void)
{
    return group_next();
}

/* Keeps a copy. An error has been settled. */
gcomm_status_t group_add(const struct request *request);

static inline gcomm_status_t group_add_or_run(struct request *request)
{
    return group_is_open() ? group_add(request) : request_run(request);
}
