/* Carries out the orders of the PE's host, which come mostly of far PEs' requests. That is the job of a small
 * kernel, the agent. Where it finds no room on the GPU, a thread that waits steps in. Programs include
 * nvshmem.h. */
#ifndef GCOMM_GPU_INBOX_CUH
#define GCOMM_GPU_INBOX_CUH

#include "gcomm_gpu_memory.cuh"

GCOMM_GPU_INLINE gcomm_gpu_order *gcomm_gpu_order_at(uint64_t number)
{
    return &gcomm_gpu.mail->orders[number % GCOMM_GPU_ORDERS];
}

GCOMM_GPU_INLINE bool gcomm_gpu_has_order(uint64_t number)
{
    return gcomm_gpu_acquire(&gcomm_gpu_order_at(number)->number) == number;
}

GCOMM_GPU_INLINE bool gcomm_gpu_try_to_lock_inbox()
{
    if (gcomm_gpu_apply(&gcomm_gpu_own_books()->inbox_lock, GCOMM_GPU_SWAP, 1))
        return false;
    gcomm_gpu_order_memory();
    return true;
}

GCOMM_GPU_INLINE uint64_t gcomm_gpu_next_order()
{
    return gcomm_gpu_load(&gcomm_gpu_own_books()->orders_done) + 1;
}

GCOMM_GPU_INLINE void gcomm_gpu_apply_order(uint64_t number, const gcomm_gpu_order &order)
{
    gcomm_gpu_order_at(number)->fetched = gcomm_gpu_apply((void *)order.to, (int)order.op, order.operand,
                                                          order.expected, (unsigned)order.bytes);
}

GCOMM_GPU_INLINE void gcomm_gpu_finish_order(uint64_t number)
{
    gcomm_gpu_release(&gcomm_gpu.mail->orders_done, number);
    gcomm_gpu_store(&gcomm_gpu_own_books()->orders_done, number);
}

/* Its registers count for every kernel that waits, so it takes few. */
GCOMM_GPU_INLINE void gcomm_gpu_copy_alone(const gcomm_gpu_order &order)
{
    char *to = (char *)order.to;
    const char *from = (const char *)order.operand;
#pragma unroll 1
    for (unsigned left = (unsigned)order.bytes, piece = 0; left; to += piece, from += piece, left -= piece) {
        piece = gcomm_gpu_piece_bytes((uintptr_t)to | (uintptr_t)from, left);
        gcomm_gpu_store(to, gcomm_gpu_load(from, piece), piece);
    }
}

/* One thread is slow at this, so it takes only an order that an earlier look has found waiting. */
GCOMM_GPU_RARE void gcomm_gpu_help()
{
    const uint64_t interval_ns = 250000;
    gcomm_gpu_books *books = gcomm_gpu_own_books();
    uint64_t helped_ns = gcomm_gpu_load(&books->helped_ns), now = gcomm_gpu_now_ns();
    if (now - helped_ns < interval_ns ||
        gcomm_gpu_apply(&books->helped_ns, GCOMM_GPU_COMPARE_SWAP, now, helped_ns) != helped_ns ||
        !gcomm_gpu_has_order(gcomm_gpu_next_order()) || !gcomm_gpu_try_to_lock_inbox())
        return;
    if (gcomm_gpu_apply(&books->overdue_order, GCOMM_GPU_SWAP, gcomm_gpu_next_order()) ==
        gcomm_gpu_next_order()) {
#pragma unroll 1
        while (!gcomm_gpu_load(&books->has_agent) && gcomm_gpu_has_order(gcomm_gpu_next_order())) {
            const gcomm_gpu_order &order = *gcomm_gpu_order_at(gcomm_gpu_next_order());
            if (order.op == GCOMM_GPU_COPY)
                gcomm_gpu_copy_alone(order);
            else
                gcomm_gpu_apply_order(gcomm_gpu_next_order(), order);
            gcomm_gpu_finish_order(gcomm_gpu_next_order());
        }
    }
    gcomm_gpu_release(&books->inbox_lock, 0);
}

#endif
