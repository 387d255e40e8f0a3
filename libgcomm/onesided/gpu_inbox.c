#include "libgcomm/onesided/gpu_inbox.h"

#include "kernels/gpu_errands.h"
#include "libgcomm/base/backoff.h"
#include "libgcomm/base/thread.h"
#include "libgcomm/onesided/gpu_pe.h"
#include "libgcomm/onesided/wait.h"

enum {
    HIGHEST_PRIORITY = -100, /* the driver takes the nearest that it has */
};

_Static_assert((int)FRAME_GPU_BYTES == GCOMM_GPU_ORDER_BYTES, "a request is one order");

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t posted;
static atomic_bool is_stopping;
static sem_t has_work;
static pthread_t launcher;
static CUstream stream;

static bool is_done(uint64_t number)
{
    return gpu_pe_read(&gpu_pe.state.mail->orders_done) >= number;
}

static gcomm_status_t keep_agent_going(void)
{
    TRY_CUDA(cuCtxSetCurrent, gpu_pe.context);
    for (uint64_t launched = 0; !is_stopping; thread_await(&has_work)) {
        for (int64_t since_ns = clock_now_ns(); !is_done(posted) && !is_stopping;) {
            if (gpu_pe_read(&gpu_pe.state.mail->agents_ended) == launched) {
                TRY(cuda_launch(gpu_pe.agent, 1, GPU_AGENT_THREADS, NULL, stream, false));
                launched++;
                since_ns = clock_now_ns();
            }
            backoff_nap(backoff_yield_or_nap(since_ns));
        }
    }
    return GCOMM_OK;
}

static void *launch(void *unused)
{
    wait_settle("a request from another PE", keep_agent_going());
    return unused;
}

gcomm_status_t gpu_inbox_start(void)
{
    posted = 0;
    is_stopping = false;
    sem_init(&has_work, false, 0);
    TRY_CUDA(cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING, HIGHEST_PRIORITY);
    return thread_start("gcomm-launcher", launch, NULL, &launcher);
}

void gpu_inbox_stop(void)
{
    is_stopping = true;
    sem_post(&has_work);
    pthread_join(launcher, NULL);
    cuda.cuStreamSynchronize(stream);
    cuda.cuStreamDestroy(stream);
}

static void await(uint64_t number)
{
    struct wait wait = {CALL_GPU_ROOM, .peer = -1};
    while (!is_done(number))
        wait_settle("a request from another PE", wait_pause(&wait, &(bool){false}));
    wait_end(&wait);
}

/* Takes the lock, and gives the next order's parcel. */
static char *begin(void)
{
    pthread_mutex_lock(&lock);
    if (posted >= GCOMM_GPU_ORDERS)
        await(posted + 1 - GCOMM_GPU_ORDERS);
    return gpu_pe.state.mail->parcels[(posted + 1) % GCOMM_GPU_ORDERS];
}

static const struct gcomm_gpu_order *post(uint64_t op, const void *to, uint64_t operand, uint64_t expected,
                                          size_t bytes)
{
    struct gcomm_gpu_order *order = &gpu_pe.state.mail->orders[(posted + 1) % GCOMM_GPU_ORDERS];
    order->op = op;
    order->bytes = bytes;
    order->to = (uintptr_t)to;
    order->operand = operand;
    order->expected = expected;
    gpu_pe_write(&order->number, ++posted);
    sem_post(&has_work);
    return order;
}

static void put(char *to, const char *from, size_t bytes) /* NOLINT(readability-non-const-parameter) */
{
    post(GCOMM_GPU_COPY, to, (uintptr_t)memcpy(begin(), from, bytes), 0, bytes);
    pthread_mutex_unlock(&lock);
}

static void get(char *to, const char *from, size_t bytes)
{
    const char *parcel = begin();
    await(post(GCOMM_GPU_COPY, parcel, (uintptr_t)from, 0, bytes)->number);
    memcpy(to, parcel, bytes);
    pthread_mutex_unlock(&lock);
}

static uint64_t apply(char *at, struct word_atomic atomic,
                      bool fetches) /* NOLINT(readability-non-const-parameter) */
{
    begin();
    const struct gcomm_gpu_order *order = post(atomic.op, at, atomic.operand, atomic.expected, atomic.bytes);
    if (fetches)
        await(order->number);
    uint64_t fetched = fetches ? order->fetched : 0;
    pthread_mutex_unlock(&lock);
    return fetched;
}

static void settle(void)
{
    await(posted);
}

const struct frame_gpu gpu_inbox = {gpu_pe_resolve, put, get, apply, settle};
