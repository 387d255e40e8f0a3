#include "libgcomm/transport/verbs_budget.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BUDGET_VARIABLE "GCOMM_REGISTERED_MIB"
#define LOCK_FIX "set `ulimit -l unlimited`, for slurmd too (LimitMEMLOCK=infinity)"

enum {
    DEFAULT_MIB = 4096,
    MOST_MIB = 1 << 24,
    LEAST_BYTES = 1 << 20,
};

static size_t budget, lockable;
static _Atomic size_t taken;

static bool may_lock_any_amount(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    syscall(SYS_capget, &header, sets);
    return sets[CAP_TO_INDEX(CAP_IPC_LOCK)].effective & CAP_TO_MASK(CAP_IPC_LOCK);
}

gcomm_status_t verbs_budget_read(void)
{
    const char *text = getenv(BUDGET_VARIABLE);
    char *end = "";
    long mib = text && *text ? strtol(text, &end, 10) : DEFAULT_MIB;
    if (*end || mib < 1 || mib > MOST_MIB)
        return FAIL(GCOMM_ERR_SYSTEM, "has " BUDGET_VARIABLE "='%s', which is not a number from 1 to %d",
                    text, MOST_MIB);
    struct rlimit limit;
    lockable = may_lock_any_amount() || getrlimit(RLIMIT_MEMLOCK, &limit) ? SIZE_MAX : limit.rlim_cur;
    budget = MIN((size_t)mib << 20, lockable);
    return GCOMM_OK;
}

static gcomm_status_t fail_spent(void)
{
    if (budget == lockable)
        return FAIL(GCOMM_ERR_SYSTEM, "lets a rank lock only %zu KiB of memory; " LOCK_FIX, lockable >> 10);
    return FAIL(GCOMM_ERR_SYSTEM, "lets a rank register only %zu MiB of memory; raise " BUDGET_VARIABLE,
                budget >> 20);
}

gcomm_status_t verbs_budget_check_least(void)
{
    return budget < LEAST_BYTES ? fail_spent() : GCOMM_OK;
}

gcomm_status_t verbs_budget_take(size_t bytes, bool is_optional)
{
    size_t before = taken;
    do {
        if (before + bytes > (is_optional ? budget / 2 : budget))
            return fail_spent();
    } while (!atomic_compare_exchange_weak(&taken, &before, before + bytes));
    return GCOMM_OK;
}

void verbs_budget_give_back(size_t bytes)
{
    taken -= bytes;
}

/* Queues, and other libraries, count against the kernel's limit as well. */
gcomm_status_t verbs_budget_explain(const char *action, const char *card)
{
    bool is_limit = lockable != SIZE_MAX && (errno == ENOMEM || errno == EPERM || errno == EAGAIN);
    return FAIL(GCOMM_ERR_SYSTEM, "cannot %s on %s: %m; %s", action, card,
                is_limit ? LOCK_FIX : "check `dmesg` and `rdma resource` there");
}
