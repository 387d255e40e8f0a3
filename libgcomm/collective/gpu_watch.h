/* A thread that looks in on a team's streams. While one waits, it shows that on the board, finds ranks that
 * are gone or in another call, and lets the stream go once the team has failed. */
#pragma once

#include "libgcomm/collective/team.h"
#include "libgcomm/transport/bulletins.h"

#include <pthread.h>
#include <semaphore.h>

struct gpu_watch {
    struct team *team;
    struct gpu_signals *signals;
    struct bulletins *bulletins;
    bool is_running;
    pthread_t thread;
    sem_t stop;
};

/* With the first three fields set. */
gcomm_status_t gpu_watch_start(struct gpu_watch *watch);

/* Lets the streams go too. Takes one that is not running. */
void gpu_watch_stop(struct gpu_watch *watch);
