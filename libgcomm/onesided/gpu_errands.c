#include "libgcomm/onesided/gpu_errands.h"

#include <sys/param.h>

enum {
    WARP = 32,
    THREAD_BYTES = 16,
    BLOCK_BYTES = 32 << 10,
    /* Beyond that the copy engines are worth their start, and leave the multiprocessors alone. */
    MOST_BLOCKS = 32,
};

static gcomm_status_t launch(struct gpu_errand *errand, unsigned blocks, unsigned threads, CUstream stream)
{
    return cuda_launch(gpu_pe.runner, blocks, threads, errand, stream, gpu_pe.can_start_early);
}

gcomm_status_t gpu_errands_queue(struct gpu_errand errand, CUstream stream)
{
    return launch(&errand, 1, errand.deed == GPU_DEED_BARRIER ? WARP : 1, stream);
}

/* The end of the copy is its fence. */
static gcomm_status_t signal_afterwards(const struct gcomm_gpu_transfer *call, CUstream stream)
{
    return call->signal_op == GCOMM_GPU_NO_SIGNAL
               ? GCOMM_OK
               : gpu_errands_queue((struct gpu_errand){GPU_DEED_WORD, .word = gcomm_gpu_signal_of(call)},
                                   stream);
}

gcomm_status_t gpu_errands_transfer(const struct gcomm_gpu_transfer *call, char *near_view, CUstream stream)
{
    const void *own = call->is_get ? call->dest : call->source;
    size_t bytes = call->count * call->element_bytes, blocks = howmany(bytes, BLOCK_BYTES);
    bool is_whole = call->dest_stride == 1 && call->source_stride == 1;
    bool is_in_heap = !bytes || gpu_pe_resolve(cuda_address(own) - cuda_address(gpu_pe.state.heap), bytes);
    if (near_view && is_whole && (blocks > MOST_BLOCKS || !is_in_heap)) {
        TRY(cuda_copy(call->is_get ? call->dest : near_view, call->is_get ? near_view : call->source, bytes,
                      stream));
        return signal_afterwards(call, stream);
    }
    if (!is_in_heap && memory_inspect(own).kind == MEMORY_PAGEABLE)
        return FAIL(
            GCOMM_ERR_ARGUMENT,
            "`%s` is ordinary host memory, which serves only for a PE on the node, and without strides; pass "
            "GPU or pinned memory, or call nvshmemx_buffer_register",
            call->is_get ? "dest" : "source");
    struct gpu_errand errand = {GPU_DEED_TRANSFER, .transfer = *call};
    size_t threads = is_whole ? howmany(bytes, THREAD_BYTES) : call->count;
    if (!near_view || blocks <= 1)
        return launch(&errand, 1, MIN(roundup(MAX(threads, 1), WARP), GPU_ERRAND_THREADS), stream);
    errand.transfer.signal_op = GCOMM_GPU_NO_SIGNAL;
    TRY(launch(&errand, MIN(blocks, MOST_BLOCKS), GPU_ERRAND_THREADS, stream));
    return signal_afterwards(call, stream);
}
