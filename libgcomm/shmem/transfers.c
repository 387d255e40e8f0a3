/* shmem.h: puts and gets, and what orders them. */
#include "libgcomm/shmem/access.h"
#include "libgcomm/shmem/teams.h"

/* The functions that are not inline keep the hundreds of typed calls small. */
#define SHARED __attribute__((noinline)) static

struct block {
    void *dest;
    const void *source;
    size_t count, element_bytes;
};

SHARED void put(const char *function, void *dest, const void *source, size_t bytes, int pe)
{
    access_put(function, dest, source, bytes, pe);
}

SHARED void get(const char *function, void *dest, const void *source, size_t bytes, int pe, bool waits)
{
    access_get(function, dest, source, bytes, pe, waits);
}

SHARED void signal_pe(const char *function, uint64_t *address, uint64_t value, int op, int pe)
{
    if (op != SHMEM_SIGNAL_SET && op != SHMEM_SIGNAL_ADD)
        gcommi_refuse(function, "%d is neither SHMEM_SIGNAL_SET nor SHMEM_SIGNAL_ADD", op);
    face_check_address(function, "sig_addr", address, sizeof *address, true);
    access_atomic(function, address,
                  (struct word_atomic){value, 0, op == SHMEM_SIGNAL_SET ? WORD_SET : WORD_ADD, sizeof value},
                  pe, NULL, false);
}

SHARED void move_strided(const char *function, struct block block, ptrdiff_t dest_stride,
                         ptrdiff_t source_stride, int pe, bool puts)
{
    ptrdiff_t bytes = (ptrdiff_t)block.element_bytes;
    size_t all_bytes = face_bytes(function, block.count, block.element_bytes);
    if (!block.count || (dest_stride == 1 && source_stride == 1)) {
        puts ? put(function, block.dest, block.source, all_bytes, pe)
             : get(function, block.dest, block.source, all_bytes, pe, true);
        return;
    }
    for (ptrdiff_t i = 0, last = (ptrdiff_t)block.count - 1; i <= last; i++) {
        char *dest = (char *)block.dest + i * dest_stride * bytes;
        const char *source = (const char *)block.source + i * source_stride * bytes;
        /* Replies come in order, so only the last is waited for. */
        puts ? access_put(function, dest, source, bytes, pe)
             : access_get(function, dest, source, bytes, pe, i == last);
    }
}

#define PE teams_world_pe(FUNCTION, ctx, pe)
#define BYTES(T) face_bytes(FUNCTION, nelems, sizeof(T))
#define STRIDED(T, puts) \
    move_strided(FUNCTION, (struct block){dest, source, nelems, sizeof(T)}, dst, sst, PE, puts)

#define DO_put(T) put(FUNCTION, dest, source, BYTES(T), PE)
#define DO_get(T) get(FUNCTION, dest, source, BYTES(T), PE, true)
#define DO_get_nbi(T) get(FUNCTION, dest, source, BYTES(T), PE, false)
#define DO_put_signal(T) DO_put(T), signal_pe(FUNCTION, sig_addr, signal, sig_op, PE)
#define DO_iput(T) STRIDED(T, true)
#define DO_iget(T) STRIDED(T, false)
#define DO_p(T) access_put(FUNCTION, dest, &value, sizeof value, PE)
#define DO_g(T)                                                   \
    T value;                                                      \
    access_get(FUNCTION, &value, source, sizeof value, PE, true); \
    return value

GCOMM_SHMEM_TRANSFERS(GCOMM_SHMEM_EVERY, DEFINE_TWINS)
GCOMM_SHMEM_SIZED_RMA_CALLS(DEFINE_TWINS)

/* Requests to a PE of another node are in order anyway. */
DEFINE(void, shmem_fence, (void))
{
    word_fence(__ATOMIC_RELEASE);
}

DEFINE(void, shmem_ctx_fence, (shmem_ctx_t ctx))
{
    (void)ctx;
    pshmem_fence();
}

DEFINE(void, shmem_quiet, (void))
{
    gcommi_quiet(FUNCTION);
    word_fence(__ATOMIC_SEQ_CST);
}

DEFINE(void, shmem_ctx_quiet, (shmem_ctx_t ctx))
{
    if (ctx)
        pshmem_quiet();
}
