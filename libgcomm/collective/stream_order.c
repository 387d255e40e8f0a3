#include "libgcomm/collective/stream_order.h"

gcomm_status_t stream_order_init(struct stream_order *order, uint32_t *finished)
{
    *order = (struct stream_order){.finished = finished};
    return CUDA_STATUS(cuEventCreate, &order->captured, CU_EVENT_DISABLE_TIMING);
}

void stream_order_release(struct stream_order *order)
{
    if (order->captured)
        cuda.cuEventDestroy(order->captured);
}

gcomm_status_t stream_order_begin(struct stream_order *order, CUstream stream, struct stream_turn *turn)
{
    CUstreamCaptureStatus capture;
    cuuint64_t capture_id;
    TRY_CUDA(cuStreamGetCaptureInfo_v3, stream, &capture, &capture_id, NULL, NULL, NULL, NULL);
    *turn = (struct stream_turn){.stream = stream, .captured = capture != CU_STREAM_CAPTURE_STATUS_NONE};
    if (turn->captured) {
        if (order->captured_stream && capture_id == order->capture_id && stream != order->captured_stream)
            TRY_CUDA(cuStreamWaitEvent, stream, order->captured, 0);
        order->capture_id = capture_id;
        order->captured_stream = stream;
        return GCOMM_OK;
    }
    /* Handles are reused once a stream is destroyed; ids are not. */
    unsigned long long stream_id;
    TRY_CUDA(cuStreamGetId, stream, &stream_id);
    if (stream_id != order->stream_id) {
        CUstreamBatchMemOpParams wait = cuda_wait_operation(order->finished, order->queued);
        TRY_CUDA(cuStreamBatchMemOp, stream, 1, &wait, 0);
        order->stream_id = stream_id;
    }
    return GCOMM_OK;
}

gcomm_status_t stream_order_end(struct stream_order *order, const struct stream_turn *turn)
{
    if (turn->captured)
        return CUDA_STATUS(cuEventRecord, order->captured, turn->stream);
    order->queued += turn->self_counted;
    if (turn->self_counted)
        return GCOMM_OK;
    CUstreamBatchMemOpParams count = cuda_write_operation(order->finished, ++order->queued);
    return CUDA_STATUS(cuStreamBatchMemOp, turn->stream, 1, &count, 0);
}

gcomm_status_t stream_order_drain(struct stream_order *order, CUstream stream)
{
    struct stream_turn turn;
    if (order->captured_stream)
        return cuda_synchronize();
    TRY(stream_order_begin(order, stream, &turn));
    return CUDA_STATUS(cuStreamSynchronize, stream);
}
