#include "libgcomm/base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    /* A descriptor that another process passes is lost if there is no room for it. */
    RESERVE = 16,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int *adopted;
static size_t adopted_count;

static void hold(void)
{
    pthread_mutex_lock(&lock);
}

static void release(void)
{
    pthread_mutex_unlock(&lock);
}

static void close_all_in_child(void)
{
    while (adopted_count > 0)
        close(adopted[--adopted_count]);
    release();
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(hold, release, close_all_in_child);
}

static void close_keeping_errno(int fd)
{
    int error = errno;
    close(fd);
    errno = error;
}

/* The kernel hands out the lowest free number, so a high one means that few are left. */
static bool raise_limit_if_near(rlim_t number)
{
    struct rlimit limit;
    int error = errno;
    bool is_raised = getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur <= number &&
                     limit.rlim_cur < limit.rlim_max &&
                     setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0;
    errno = error;
    return is_raised;
}

bool descriptor_raise_limit(void)
{
    return raise_limit_if_near(RLIM_INFINITY);
}

int descriptor_adopt(int fd)
{
    if (fd >= 0 && fd <= STDERR_FILENO) {
        int low = fd;
        fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close_keeping_errno(low);
    }
    if (fd < 0)
        return -1;
    raise_limit_if_near((rlim_t)fd + RESERVE);
    hold();
    int *grown = reallocarray(adopted, adopted_count + 1, sizeof *adopted);
    if (grown) {
        adopted = grown;
        adopted[adopted_count++] = fd;
    }
    release();
    if (!grown)
        close_keeping_errno(fd);
    return grown ? fd : -1;
}

void descriptor_close(int fd)
{
    hold();
    for (size_t i = 0; i < adopted_count; i++) {
        if (adopted[i] == fd) {
            adopted[i] = adopted[--adopted_count];
            close_keeping_errno(fd);
            break;
        }
    }
    release();
}

bool descriptor_any(bool (*test)(int fd))
{
    bool passes = false;
    hold();
    for (size_t i = 0; i < adopted_count && !passes; i++)
        passes = test(adopted[i]);
    release();
    return passes;
}
