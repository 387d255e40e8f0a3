#include "libgcomm/base/thread.h"

#include "libgcomm/base/backoff.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

gcomm_status_t thread_start(const char *name, void *(*run)(void *), void *argument, pthread_t *thread)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return FAIL(GCOMM_ERR_SYSTEM, "cannot start a thread: %s; raise `ulimit -u` or `ulimit -v`",
                    strerror(error));
    pthread_setname_np(*thread, name);
    return GCOMM_OK;
}

void thread_await(sem_t *semaphore)
{
    for (int64_t since = clock_now_ns(); sem_trywait(semaphore);) {
        if (backoff_yield(since)) {
            TEMP_FAILURE_RETRY(sem_wait(semaphore));
            return;
        }
    }
}

bool thread_await_within(sem_t *semaphore, int64_t nanoseconds)
{
    struct timespec deadline = clock_deadline(nanoseconds);
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) == 0;
}
