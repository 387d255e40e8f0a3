#include "libgcomm/onesided/gpu_sentry.h"

#include "libgcomm/base/backoff.h"
#include "libgcomm/base/thread.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/onesided/dismissal.h"
#include "libgcomm/onesided/gpu_faults.h"
#include "libgcomm/onesided/gpu_pe.h"
#include "libgcomm/onesided/wait.h"

enum {
    MILLISECOND = 1000 * 1000,
    TICK_NS = 50 * MILLISECOND,
    /* A kernel that takes turns on its GPU is silent between them. */
    SILENCE_NS = 300 * MILLISECOND,
};

static const struct roster *roster;
static sem_t stop;
static pthread_t thread;

static void act_on_fault(const struct gcomm_gpu_news *news)
{
    uint64_t kind = gpu_pe_read(&news->fault);
    if (!kind)
        return;
    if (kind != GCOMM_GPU_EXIT)
        gpu_fault_describe(kind, news->fault_numbers[0], news->fault_numbers[1]);
    else if (dismissal_announce() == GCOMM_OK)
        dismissal_leave((int)news->fault_numbers[0]);
    error_describe_call("a kernel", "PE", roster->rank, error_message());
    report_fatal_error(roster);
}

/* Many threads may wait, and any of them tells of it. The wait that began last stands for all. */
static void note_wait(uint64_t told, int64_t now_ns, struct wait *wait)
{
    int64_t since_ns = now_ns - (int64_t)(told >> 16 << GCOMM_GPU_TICK_BITS);
    int awaited = (uint16_t)told;
    if (wait->since_ns && since_ns < wait->since_ns + SILENCE_NS)
        return;
    wait_end(wait);
    *wait = awaited == GCOMM_GPU_AWAITS_ANYONE ? (struct wait){CALL_KERNEL_WAIT, .peer = -1}
                                               : (struct wait){CALL_KERNEL_MEETING, .peer = awaited};
    wait->spins = BACKOFF_SPINS;
    wait->since_ns = wait->looked_ns = since_ns;
}

static void *keep_watch(void *unused)
{
    struct gcomm_gpu_news *news = gpu_pe.state.news;
    struct wait wait = {0};
    for (int64_t told_ns = 0; !thread_await_within(&stop, TICK_NS);) {
        act_on_fault(news);
        uint64_t told = __atomic_exchange_n(&news->wait, 0, __ATOMIC_ACQ_REL);
        if (told) {
            note_wait(told, told_ns = clock_now_ns(), &wait);
            /* The PE that it waits for changes as others arrive. */
            if (wait.peer >= 0 && (uint16_t)told != GCOMM_GPU_AWAITS_ANYONE)
                wait.peer = (uint16_t)told;
            wait_settle("a kernel's wait", wait_pause(&wait, &(bool){false}));
        } else if (clock_now_ns() - told_ns > SILENCE_NS) {
            wait_end(&wait);
        }
    }
    wait_end(&wait);
    return unused;
}

gcomm_status_t gpu_sentry_start(const struct roster *own)
{
    roster = own;
    sem_init(&stop, false, 0);
    return thread_start("gcomm-sentry", keep_watch, NULL, &thread);
}

void gpu_sentry_stop(void)
{
    sem_post(&stop);
    pthread_join(thread, NULL);
}
