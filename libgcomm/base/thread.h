#pragma once

#include "libgcomm/base/error.h"

#include <pthread.h>
#include <semaphore.h>

/* Starts a thread that takes none of the program's signals. Its name starts with "gcomm-". */
gcomm_status_t thread_start(const char *name, void *(*run)(void *), void *argument, pthread_t *thread);

/* sem_wait, but it stays awake for a while, since a wake-up takes as long as a call. */
void thread_await(sem_t *semaphore);

/* Whether the semaphore was posted in time. */
bool thread_await_within(sem_t *semaphore, int64_t nanoseconds);
