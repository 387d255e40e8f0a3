#include "libgcomm/onesided/gpu_faults.h"

#include "libgcomm/onesided/gpu_pe.h"

#include <inttypes.h>

#define NAME_ROW(kind, name) name,

static const char *name_of(uint64_t stamp)
{
    static const char *const names[1 << GCOMM_GPU_KIND_BITS] = {
        GCOMM_GPU_COLLECTIVES(NAME_ROW) "something else"};
    return names[stamp % (1 << GCOMM_GPU_KIND_BITS)];
}

static gcomm_status_t describe_mismatch(uint64_t own, uint64_t other)
{
    int peer = (int)(other >> GCOMM_GPU_CALL_BITS);
    if (name_of(own) == name_of(other))
        return FAIL(GCOMM_ERR_MISMATCH, "PEs %d and %d disagree on the count, type, operation or root of %s",
                    gpu_pe.state.pe, peer, name_of(own));
    return FAIL(GCOMM_ERR_MISMATCH,
                "PE %d called %s, but PE %d called %s; make a team's calls in the same order",
                gpu_pe.state.pe, name_of(own), peer, name_of(other));
}

#define WRONG(...) FAIL(GCOMM_ERR_ARGUMENT, __VA_ARGS__)

gcomm_status_t gpu_fault_describe(enum gcomm_gpu_fault_kind kind, uint64_t first, uint64_t second)
{
    void *address = cuda_pointer(first);
    int number = (int)first;
    switch (kind) {
    case GCOMM_GPU_NOT_A_PE:
        return WRONG("%d is not a PE; pass 0 to %d", number, gpu_pe.state.pe_count - 1);
    case GCOMM_GPU_NOT_SYMMETRIC:
        if (gpu_pe_resolve(first - cuda_address(gpu_pe.state.heap), 1))
            return WRONG("the %" PRIu64 " bytes at %p run past the end of symmetric memory; check the count",
                         second, address);
        return WRONG("%p is not symmetric; pass memory from nvshmem_malloc", address);
    case GCOMM_GPU_MISALIGNED:
        return WRONG("%p is not a multiple of %" PRIu64 "; the call needs an aligned object", address,
                     second);
    case GCOMM_GPU_TOO_MANY:
        return WRONG("the count, %" PRId64 ", is negative or too large", (int64_t)first);
    case GCOMM_GPU_NOT_A_STRIDE:
        return WRONG("the stride, %" PRId64 ", is less than 1 or too large", (int64_t)first);
    case GCOMM_GPU_NOT_A_SIGNAL_OP:
        return WRONG("%d is neither NVSHMEM_SIGNAL_SET nor NVSHMEM_SIGNAL_ADD", number);
    case GCOMM_GPU_NOT_A_COMPARISON:
        return WRONG("%d is not a comparison; pass NVSHMEM_CMP_EQ, NE, GT, LE, LT or GE", number);
    case GCOMM_GPU_NOT_A_TEAM:
        return WRONG("%d is not a team of this PE; let only a team's members use it, until it is destroyed",
                     number);
    case GCOMM_GPU_NOT_A_ROOT:
        return WRONG("the root, %d, is not a PE of the team; pass 0 to %d", number, (int)second - 1);
    case GCOMM_GPU_OVERLAP:
        return WRONG("`dest`, %p, overlaps `source`, %p, and the call is not in place; keep them apart",
                     address, cuda_pointer(second));
    case GCOMM_GPU_MISMATCH:
        return describe_mismatch(first, second);
    default:
        return WRONG("the memory that kernels report in has been overwritten");
    }
}
