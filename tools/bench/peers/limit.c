/* What the host allows: each rank swaps one cache line with one other, and fills its result by plain copies
 * within its own memory. It runs under gcomm's launcher. scripts/compare builds it. */
#include "common/reduction_table.h"
#include "tools/bench/subject.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct line {
    _Alignas(128) atomic_ulong turn;
};

static struct line *lines;
static int rank, size;

static bool has(enum call_kind kind, bool on_stream, bool in_place)
{
    (void)kind;
    return !on_stream && !in_place;
}

/* A broadcast is in place, and so needs another source. */
static const char *source_of(const struct bench_call *call)
{
    static char *spare;
    static size_t spare_bytes;
    if (call->send != call->recv)
        return call->send;
    if (spare_bytes < call->recv_bytes) {
        free(spare);
        if (!(spare = malloc(spare_bytes = call->recv_bytes)))
            bench_die("cannot allocate %zu bytes; lower --max", spare_bytes);
        memset(spare, 1, spare_bytes);
    }
    return spare;
}

static void make_call(const struct bench_call *call)
{
    static unsigned long turn;
    size_t element_bytes = type_size(call->type), block_bytes = call->count * element_bytes;
    const char *source = source_of(call);
    atomic_store_explicit(&lines[rank].turn, ++turn, memory_order_release);
    for (size_t offset = 0, block = 0; offset < call->recv_bytes; offset += block_bytes, block++)
        memcpy((char *)call->recv + offset, source + (call_is_alltoall(call->kind) ? offset : 0),
               call->counts[block] * element_bytes);
    while ((rank ^ 1) < size && atomic_load_explicit(&lines[rank ^ 1].turn, memory_order_acquire) < turn) {
    }
}

int main(int argc, char **argv)
{
    rank = gcomm_rank(GCOMM_WORLD);
    size = gcomm_size(GCOMM_WORLD);
    const char *path = getenv("LIMIT_FILE");
    int file = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    size_t bytes = size * sizeof *lines;
    if (file < 0 || ftruncate(file, (off_t)bytes) ||
        (lines = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)) == MAP_FAILED)
        bench_die("cannot share the file that LIMIT_FILE names: %m");
    lines[rank].turn = 0;
    return bench_run(&(struct bench_subject){"limit", rank, size, .is_unchecked = true,
                                             .largest = bench_largest_in_world, .has = has,
                                             .call = make_call},
                     argc, argv);
}
