#include "libgcomm/onesided/gpu_proxy.h"

#include "libgcomm/base/backoff.h"
#include "libgcomm/base/thread.h"
#include "libgcomm/onesided/gpu_faults.h"
#include "libgcomm/onesided/gpu_inbox.h"
#include "libgcomm/onesided/gpu_pe.h"
#include "libgcomm/onesided/remote.h"
#include "libgcomm/onesided/wait.h"

enum {
    LONGEST_NAP_NS = 200 * 1000,
    BATCH = GCOMM_GPU_REQUESTS / 4,
};

#define IS_SAME(op) ((int)WORD_##op == GCOMM_GPU_##op)
_Static_assert(IS_SAME(FETCH) && IS_SAME(SET) && IS_SAME(SWAP) && IS_SAME(COMPARE_SWAP) && IS_SAME(ADD) &&
                   IS_SAME(AND) && IS_SAME(OR) && IS_SAME(XOR),
               "they travel as they are");

static atomic_bool is_stopping;
static pthread_t thread;

static gcomm_status_t ask_word(int pe, struct gcomm_gpu_request *request, bool fetches)
{
    struct frame_request asked = {fetches ? FRAME_FETCHING_ATOMIC : FRAME_ATOMIC,
                                  (uint8_t)(request->head >> 8), FRAME_GPU_REGION, .offset = request->offset,
                                  request->bytes};
    if (request->bytes < sizeof(uint32_t))
        asked.kind = fetches ? FRAME_GET : FRAME_PUT;
    request->fetched = 0;
    return remote_ask(pe, &asked, &(struct frame_operands){request->operand, request->expected},
                      fetches ? &request->fetched : NULL, false);
}

static gcomm_status_t move(int pe, const struct gcomm_gpu_request *request, bool is_get)
{
    static char staging[FRAME_GPU_BYTES];
    for (size_t done = 0; done < request->bytes; done += sizeof staging) {
        char *here = cuda_pointer(request->operand + done);
        struct frame_request asked = {is_get ? FRAME_GET : FRAME_PUT, .region = FRAME_GPU_REGION,
                                      .offset = request->offset + done,
                                      MIN(request->bytes - done, sizeof staging)};
        if (!is_get)
            gpu_inbox.get(staging, here, asked.bytes);
        TRY(remote_ask(pe, &asked, staging, is_get ? staging : NULL, is_get));
        if (is_get)
            gpu_inbox.put(here, staging, asked.bytes);
    }
    return GCOMM_OK;
}

static gcomm_status_t pass_on(struct gcomm_gpu_request *request, bool *needs_replies)
{
    enum gcomm_gpu_request_kind kind = (uint8_t)request->head;
    int pe = (int)(request->head >> 16);
    *needs_replies |= kind == GCOMM_GPU_ASK_FETCH || kind == GCOMM_GPU_ASK_QUIET;
    if (kind == GCOMM_GPU_ASK_QUIET)
        return GCOMM_OK;
    if (!gpu_pe_resolve(request->offset, request->bytes))
        return gpu_fault_describe(GCOMM_GPU_NOT_SYMMETRIC, cuda_address(gpu_pe.state.heap) + request->offset,
                                  request->bytes);
    return kind == GCOMM_GPU_ASK_PUT || kind == GCOMM_GPU_ASK_GET
               ? move(pe, request, kind == GCOMM_GPU_ASK_GET)
               : ask_word(pe, request, kind == GCOMM_GPU_ASK_FETCH);
}

/* Those that are there share their frames, and one wait for the replies. */
static gcomm_status_t pass_batch_on(uint64_t *done)
{
    struct gcomm_gpu_mail *mail = gpu_pe.state.mail;
    uint64_t first = *done;
    bool needs_replies = false, has_got = false;
    for (; *done - first < BATCH; ++*done) {
        struct gcomm_gpu_request *request = &mail->requests[(*done + 1) % GCOMM_GPU_REQUESTS];
        if (gpu_pe_read(&request->number) != *done + 1)
            break;
        has_got |= (uint8_t)request->head == GCOMM_GPU_ASK_GET;
        TRY(pass_on(request, &needs_replies));
    }
    if (*done == first)
        return GCOMM_OK;
    if (needs_replies)
        TRY(remote_quiet());
    remote_flush();
    if (has_got)
        gpu_inbox.settle();
    gpu_pe_write(&mail->requests_done, *done);
    return GCOMM_OK;
}

static void *serve(void *unused)
{
    int64_t since_ns = 0;
    for (uint64_t done = 0, before = 0; !is_stopping; before = done) {
        wait_settle("a kernel's call", pass_batch_on(&done));
        if (done != before)
            since_ns = clock_now_ns();
        long nap_ns = backoff_yield_or_nap(since_ns);
        backoff_nap(MIN(nap_ns, LONGEST_NAP_NS));
    }
    return unused;
}

gcomm_status_t gpu_proxy_start(void)
{
    is_stopping = false;
    return thread_start("gcomm-proxy", serve, NULL, &thread);
}

void gpu_proxy_stop(void)
{
    is_stopping = true;
    pthread_join(thread, NULL);
}
