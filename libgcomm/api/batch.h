/* Makes a group's calls, so that neither their order nor that of their teams can deadlock. */
#pragma once

#include "libgcomm/api/request.h"

#include <pthread.h>

/* Those of one team. */
struct batch {
    struct request *requests;
    int count;
    struct transfer *transfers; /* with room for as many */

    int transfer_count;
    struct request *first_message;
    bool has_collectives, is_forked, has_thread;
    pthread_t thread;
    struct batch_outcome {
        gcomm_status_t status;
        char *error;
    } outcome;
};

/* With the first three fields set. All of them are tried; the first error is returned. */
gcomm_status_t batches_run(struct batch *batches, int count);
