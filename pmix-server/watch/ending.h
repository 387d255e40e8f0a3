/* How a rank's last program ended, and its task. */
#pragma once

#include "pmix-server/net/message.h"

enum ending_manner {
    ENDING_UNKNOWN,
    ENDING_BY_ITSELF, /* `status` is the program's */
    ENDING_WITH_TASK, /* `status` is that of the wrapper around it */
    ENDING_LET_GO,    /* the process lives on */
};

struct ending {
    uint32_t rank;
    uint32_t generation; /* of the program; 0 if the task has had none */
    uint32_t manner;
    int32_t status; /* as from waitpid, like the task's */
    uint32_t has_task_exited;
    int32_t task_status;
    uint64_t was_in_call;
    struct named_call call;             /* or else its last */
    uint64_t world_epoch, world_number; /* of the last collective that it began in GCOMM_WORLD */
};

/* Whether that generation's program is gone, or can no longer come. */
static inline bool ending_covers(const struct ending *ending, uint32_t generation)
{
    return ending->generation >= generation || ending->has_task_exited;
}

/* No fault by itself, since the task held no rank when it failed. */
static inline bool ending_is_failed_task(const struct ending *ending)
{
    return ending->has_task_exited && ending->task_status && !ending->status;
}

/* Whether the rank, which the ending covers, has certainly never begun that call of GCOMM_WORLD. */
bool ending_precedes(const struct ending *ending, const struct message_missing *missing);

/* The status, as from waitpid, that ending_describe shows; 0 if it shows none. */
int ending_status(const struct ending *ending, uint32_t generation);

/* A sentence on why the rank is not there in that generation, which the ending covers. `missing` is NULL if
 * nobody is known to wait. The caller frees it. */
char *ending_describe(const struct ending *ending, const char *node, uint32_t generation,
                      const struct message_missing *missing);

enum message_blame ending_blame(int wait_status);
