/* A thread's requests to far PEs, which its host takes in order. Programs include nvshmem.h.
 *
 * The registers of this path count for every kernel that might take it. So it keeps its values in local
 * memory, which is what `volatile` is for here, and waits in one place. */
#ifndef GCOMM_GPU_FAR_CUH
#define GCOMM_GPU_FAR_CUH

#include "gcomm_gpu_wait.cuh"

/* As in gcomm_gpu_request. */
struct gcomm_gpu_question {
    uint32_t head, waits;
    uint64_t offset, bytes, operand, expected, number, fetched;
};

GCOMM_GPU_INLINE uint32_t gcomm_gpu_head_of(gcomm_gpu_request_kind kind, int pe, int op = 0)
{
    return (uint32_t)pe << 16 | op << 8 | kind;
}

GCOMM_GPU_INLINE bool gcomm_gpu_is_done(uint64_t number)
{
    uint64_t *seen_done = &gcomm_gpu_own_books()->requests_seen_done;
    if (gcomm_gpu_acquire(seen_done) >= number)
        return true;
    uint64_t done = gcomm_gpu_acquire(&gcomm_gpu.mail->requests_done);
    if (done < number)
        return false;
    __threadfence();
    atomicMax((unsigned long long *)seen_done, done);
    return true;
}

/* Both the host and the asker must have done with the request that had the place before. */
GCOMM_GPU_INLINE bool gcomm_gpu_has_place(uint64_t number)
{
    return number <= GCOMM_GPU_REQUESTS ||
           (gcomm_gpu_acquire(&gcomm_gpu_own_books()->requests_left[number % GCOMM_GPU_REQUESTS]) ==
                number - GCOMM_GPU_REQUESTS &&
            gcomm_gpu_is_done(number - GCOMM_GPU_REQUESTS));
}

GCOMM_GPU_INLINE gcomm_gpu_request *gcomm_gpu_request_at(uint64_t number)
{
    return &gcomm_gpu.mail->requests[number % GCOMM_GPU_REQUESTS];
}

GCOMM_GPU_RARE void gcomm_gpu_ask(volatile gcomm_gpu_question &question)
{
    question.number = gcomm_gpu_apply(&gcomm_gpu_own_books()->requests_begun, GCOMM_GPU_ADD, 1) + 1;
    while (!gcomm_gpu_has_place(question.number))
        gcomm_gpu_help();
    volatile gcomm_gpu_request *request = gcomm_gpu_request_at(question.number);
    request->head = question.head;
    request->offset = question.offset;
    request->bytes = question.bytes;
    request->operand = question.operand;
    request->expected = question.expected;
    gcomm_gpu_release((uint64_t *)&request->number, question.number);
    while (question.waits && !gcomm_gpu_is_done(question.number))
        gcomm_gpu_help();
    if ((uint8_t)question.head == GCOMM_GPU_ASK_FETCH) {
        question.fetched = gcomm_gpu_load(&gcomm_gpu_request_at(question.number)->fetched);
        __threadfence();
    }
    gcomm_gpu_store(&gcomm_gpu_own_books()->requests_left[question.number % GCOMM_GPU_REQUESTS],
                    question.number);
}

GCOMM_GPU_INLINE void gcomm_gpu_pose(volatile gcomm_gpu_question &question, uint32_t head, const void *at,
                                     uint64_t bytes, uint64_t operand, bool waits)
{
    question.head = head;
    question.offset = gcomm_gpu_offset_of(at);
    question.bytes = bytes;
    question.operand = operand;
    question.waits = waits;
    question.expected = 0;
    question.fetched = 0;
}

GCOMM_GPU_INLINE uint64_t gcomm_gpu_far_word(const gcomm_gpu_word &call)
{
    volatile gcomm_gpu_question question;
    gcomm_gpu_request_kind kind = call.fetches ? GCOMM_GPU_ASK_FETCH : GCOMM_GPU_ASK_UPDATE;
    gcomm_gpu_pose(question, gcomm_gpu_head_of(kind, call.pe, call.op), call.at, call.bytes, call.operand,
                   call.fetches);
    question.expected = call.expected;
    gcomm_gpu_ask(question);
    return call.fetches ? question.fetched : 0;
}

/* Does a put or a get a word at a time. */
GCOMM_GPU_RARE void gcomm_gpu_ask_in_words(volatile gcomm_gpu_question &whole)
{
    volatile gcomm_gpu_question piece = {};
    for (; whole.bytes; whole.bytes = whole.bytes - piece.bytes) {
        piece.waits = (uint8_t)whole.head == GCOMM_GPU_ASK_GET;
        piece.head = piece.waits ? gcomm_gpu_head_of(GCOMM_GPU_ASK_FETCH, whole.head >> 16, GCOMM_GPU_FETCH)
                                 : gcomm_gpu_head_of(GCOMM_GPU_ASK_UPDATE, whole.head >> 16, GCOMM_GPU_SET);
        piece.offset = whole.offset;
        piece.bytes = gcomm_gpu_piece_bytes(whole.offset, whole.bytes);
#pragma unroll 1
        for (unsigned i = 0; !piece.waits && i < piece.bytes; i++)
            ((volatile char *)&piece.operand)[i] = ((const char *)whole.operand)[i];
        gcomm_gpu_ask(piece);
#pragma unroll 1
        for (unsigned i = 0; piece.waits && i < piece.bytes; i++)
            ((char *)whole.operand)[i] = ((volatile char *)&piece.fetched)[i];
        whole.offset = whole.offset + piece.bytes;
        whole.operand = whole.operand + piece.bytes;
    }
}

/* The agent reaches only global memory, and is not worth calling for a word. */
GCOMM_GPU_INLINE void gcomm_gpu_far_copy(const char *there, const char *here, size_t bytes, int pe,
                                         bool is_get, bool waits)
{
    volatile gcomm_gpu_question question;
    gcomm_gpu_pose(question, gcomm_gpu_head_of(is_get ? GCOMM_GPU_ASK_GET : GCOMM_GPU_ASK_PUT, pe), there,
                   bytes, (uintptr_t)here, waits);
    if (bytes > 8 && __isGlobal(here))
        gcomm_gpu_ask(question);
    else
        gcomm_gpu_ask_in_words(question);
}

GCOMM_GPU_INLINE void gcomm_gpu_far_quiet()
{
    volatile gcomm_gpu_question question;
    if (!gcomm_gpu.mail)
        return;
    gcomm_gpu_pose(question, GCOMM_GPU_ASK_QUIET, nullptr, 0, 0, true);
    gcomm_gpu_ask(question);
}

#endif
