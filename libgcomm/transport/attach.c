#include "libgcomm/transport/attach.h"

#include "common/auth.h"

#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

static struct attachment own;

static void introduce(void)
{
    struct auth_nonce nonce;
    auth_new_nonce(&nonce);
    own = (struct attachment){getpid(), .token_address = &own.token};
    memcpy(&own.token, &nonce, sizeof own.token);
}

struct attachment attach_offer(uint32_t flags)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, introduce);
    return (struct attachment){own.pid, flags, own.token_address, own.token};
}

/* The kernel moves 2 GiB at most in one call. */
static bool move(__typeof__(process_vm_readv) *call, pid_t pid, const char *local, const char *remote,
                 size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t moved = call(pid, &(struct iovec){(char *)local + done, bytes - done}, 1,
                             &(struct iovec){(char *)remote + done, bytes - done}, 1, 0);
        if (moved <= 0)
            return false;
        done += moved;
    }
    return true;
}

bool attach_read(const struct attachment *attachment, void *to, const void *from, size_t bytes)
{
    return move(process_vm_readv, attachment->pid, to, from, bytes);
}

bool attach_write(const struct attachment *attachment, void *to, const void *from, size_t bytes)
{
    return move(process_vm_writev, attachment->pid, from, to, bytes);
}

bool attach_is_safe(void)
{
    return prctl(PR_GET_SECCOMP) <= 0;
}

bool attach_is_genuine(const struct attachment *attachment)
{
    uint64_t token = 0;
    return attach_read(attachment, &token, attachment->token_address, sizeof token) &&
           token == attachment->token;
}
