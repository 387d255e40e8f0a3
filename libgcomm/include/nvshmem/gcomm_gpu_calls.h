/* The one-sided calls on GPU memory, without their types, and what can be wrong with them. Kernels and the
 * host take the same arguments. Programs include nvshmem.h. */
#ifndef GCOMM_GPU_CALLS_H
#define GCOMM_GPU_CALLS_H

#include <gcomm.h>
#include <stdbool.h>
#include <stdint.h>

enum gcomm_gpu_word_op {
    GCOMM_GPU_FETCH,
    GCOMM_GPU_SET,
    GCOMM_GPU_SWAP,
    GCOMM_GPU_COMPARE_SWAP,
    GCOMM_GPU_ADD,
    GCOMM_GPU_AND,
    GCOMM_GPU_OR,
    GCOMM_GPU_XOR,
    GCOMM_GPU_COPY, /* only in the inbox */
    GCOMM_GPU_NO_SIGNAL = -0x5167,
};

/* Of 4 or 8 bytes; to fetch or set, also 1 or 2. */
struct gcomm_gpu_word {
    const void *at;
    uint64_t operand, expected;
    int pe, op;
    uint8_t bytes;
    bool fetches, is_signal;
};

struct gcomm_gpu_transfer {
    void *dest;
    const void *source;
    size_t count, element_bytes;
    ptrdiff_t dest_stride, source_stride; /* in elements */
    int pe;
    bool is_get, is_nbi;
    uint64_t *signal_at;
    uint64_t signal;
    int signal_op;
};

enum gcomm_gpu_comparison {
    GCOMM_GPU_EQ,
    GCOMM_GPU_NE,
    GCOMM_GPU_GT,
    GCOMM_GPU_LE,
    GCOMM_GPU_LT,
    GCOMM_GPU_GE,
};

/* What a watch gives. */
enum gcomm_gpu_quorum {
    GCOMM_GPU_VALUE, /* that of its one variable */
    GCOMM_GPU_ALL,   /* 1 or 0 */
    GCOMM_GPU_ANY,   /* an index, or SIZE_MAX */
    GCOMM_GPU_SOME,  /* how many indexes */
};

struct gcomm_gpu_watch {
    const void *variables;
    size_t count;
    size_t *indexes;
    const int *exclusions;
    const void *values; /* one for each, in place of the next */
    uint64_t value;
    int comparison;
    uint8_t quorum, bytes;
    bool is_signed, waits;
};

/* X(KIND, name) */
#define GCOMM_GPU_COLLECTIVES(X) \
    X(BARRIER, "barrier")        \
    X(SYNC, "sync")              \
    X(BROADCAST, "broadcast")    \
    X(FCOLLECT, "fcollect")      \
    X(ALLTOALL, "alltoall")      \
    X(REDUCE, "reduce")          \
    X(REDUCESCATTER, "reducescatter")

#define GCOMM_GPU_ENUMERATOR(kind, name) GCOMM_GPU_##kind,
enum gcomm_gpu_collective_kind {
    GCOMM_GPU_COLLECTIVES(GCOMM_GPU_ENUMERATOR)
};

struct gcomm_gpu_collective {
    void *dest;
    const void *source;
    size_t count, element_bytes;
    int team, kind, root;
    gcomm_type_t type; /* of a reduction */
    gcomm_op_t op;
};

/* From the lowest bits up, in the stamp that travels with a kernel's collective. The rest counts them. */
enum {
    GCOMM_GPU_KIND_BITS = 3,
    GCOMM_GPU_CALL_BITS = 24,
};

/* Each with the numbers that go with it. */
enum gcomm_gpu_fault_kind {
    GCOMM_GPU_NOT_A_PE = 1,     /* pe */
    GCOMM_GPU_NOT_SYMMETRIC,    /* address, bytes */
    GCOMM_GPU_MISALIGNED,       /* address, bytes */
    GCOMM_GPU_TOO_MANY,         /* count */
    GCOMM_GPU_NOT_A_STRIDE,     /* stride */
    GCOMM_GPU_NOT_A_SIGNAL_OP,  /* op */
    GCOMM_GPU_NOT_A_COMPARISON, /* comparison */
    GCOMM_GPU_NOT_A_TEAM,       /* team */
    GCOMM_GPU_NOT_A_ROOT,       /* root, size */
    GCOMM_GPU_OVERLAP,          /* dest, source */
    GCOMM_GPU_MISMATCH,         /* own stamp, the peer's call and the peer above it */
    GCOMM_GPU_EXIT,             /* status */
};

#endif
