/* The benchmark on an OpenSHMEM, gcomm's too. It keeps to the calls of version 1.4, which is all that Open
 * MPI has. scripts/compare builds it with each oshcc. */
#include "tools/bench/peers/shmem_access.h"
#include "tools/bench/subject.h"

#include <shmem.h>

enum {
    /* So many that a root which runs ahead finds none in use. */
    SYNC_COUNT = 4096,
};

static int pe, pe_count;
static long (*syncs)[SHMEM_SYNC_SIZE];
static float *work;

static long *next_sync(void)
{
    static unsigned turn;
    return syncs[turn++ % SYNC_COUNT];
}

static double largest(double value)
{
    static double own, most, room[SHMEM_REDUCE_MIN_WRKDATA_SIZE + 1];
    own = value;
    shmem_barrier_all();
    shmem_double_max_to_all(&most, &own, 1, 0, 0, pe_count, room, next_sync());
    shmem_barrier_all();
    return most;
}

static bool has(enum call_kind kind, bool on_stream, bool in_place)
{
    return !on_stream && !in_place &&
           (kind <= CALL_ALLREDUCE || kind == CALL_BROADCAST || kind == CALL_ALLGATHER ||
            kind == CALL_ALLTOALL);
}

static char *allocate(size_t bytes, bool on_gpu)
{
    char *memory = on_gpu ? NULL : shmem_malloc(bytes);
    if (!memory ||
        (!work && !(work = shmem_malloc(bytes / 2 + sizeof(float[SHMEM_REDUCE_MIN_WRKDATA_SIZE])))))
        bench_die("cannot allocate %zu bytes on the host; lower --max", bytes);
    return memory;
}

static void make_call(const struct bench_call *call)
{
    if (call->type != GCOMM_F32)
        bench_die("OpenSHMEM is compared on f32");
    if (call->kind == CALL_BARRIER)
        shmem_barrier_all();
    else if (call->kind == CALL_ALLREDUCE)
        shmem_float_sum_to_all(call->recv, call->send, (int)call->count, 0, 0, pe_count, work, next_sync());
    else if (call->kind == CALL_BROADCAST)
        shmem_broadcast32(call->recv, call->send, call->count, 0, 0, 0, pe_count, next_sync());
    else if (call->kind == CALL_ALLGATHER)
        shmem_fcollect32(call->recv, call->send, call->count, 0, 0, pe_count, next_sync());
    else
        shmem_alltoall32(call->recv, call->send, call->count, 0, 0, pe_count, next_sync());
}

int main(int argc, char **argv)
{
    shmem_init();
    pe = shmem_my_pe();
    pe_count = shmem_n_pes();
    syncs = shmem_malloc(SYNC_COUNT * sizeof *syncs);
    for (size_t i = 0; i < SYNC_COUNT * (size_t)SHMEM_SYNC_SIZE; i++)
        syncs[i / SHMEM_SYNC_SIZE][i % SHMEM_SYNC_SIZE] = SHMEM_SYNC_VALUE;
    struct bench_subject subject = {"OpenSHMEM",        pe,         pe_count,
                                    .largest = largest, .has = has, .allocate_symmetric = allocate,
                                    .call = make_call};
    int status = bench_run(&subject, argc, argv);
    if (status == 0 && pe_count > 1)
        access_measure_all(&subject);
    shmem_finalize();
    return status;
}
