/* Puts, gets, atomics and waits. */
#include "tests/nvshmem/scene.cuh"

#include <algorithm>
#include <numeric>

constexpr size_t AREA_BYTES = 3 << 20, SHARED_BYTES = 600;

enum deed {
    PUT,
    PUT_NBI,
    PUT_SIGNAL,
    IPUT,
    GET,
    GET_NBI,
    IGET,
    DEED_COUNT
};

/* Strided ones are of 16-bit elements. */
struct transfer {
    form how;
    deed what;
    char *dest, *source;
    size_t count;
    ptrdiff_t dest_stride, source_stride;
    int peer;
    uint64_t *signal;
    bool is_through_shared;
};

#define MAKE(VIA)                                                                                         \
    (call.what == PUT          ? VIA(call.how, putmem, call.dest, call.source, call.count, call.peer)     \
     : call.what == PUT_NBI    ? VIA(call.how, putmem_nbi, call.dest, call.source, call.count, call.peer) \
     : call.what == PUT_SIGNAL ? VIA(call.how, putmem_signal, call.dest, call.source, call.count,         \
                                     call.signal, 1, NVSHMEM_SIGNAL_ADD, call.peer)                       \
     : call.what == GET        ? VIA(call.how, getmem, call.dest, call.source, call.count, call.peer)     \
     : call.what == GET_NBI    ? VIA(call.how, getmem_nbi, call.dest, call.source, call.count, call.peer) \
     : call.what == IPUT       ? VIA(call.how, iput16, call.dest, call.source, call.dest_stride,          \
                                     call.source_stride, call.count, call.peer)                           \
                               : VIA(call.how, iget16, call.dest, call.source, call.dest_stride,          \
                                     call.source_stride, call.count, call.peer))

static __global__ void make_transfer(transfer call)
{
    __shared__ char staged[SHARED_BYTES];
    char *own = call.what == GET ? call.dest : call.source;
    bool leads = !threadIdx.x && !threadIdx.y && !threadIdx.z;
    if (call.is_through_shared && leads && call.what != GET)
        memcpy(staged, own, call.count);
    if (call.is_through_shared)
        (call.what == GET ? call.dest : call.source) = staged;
    MAKE(IN_FORM);
    if (call.is_through_shared && leads && call.what == GET)
        memcpy(own, staged, call.count);
    if (call.what == GET_NBI && leads)
        nvshmem_quiet();
}

static std::vector<char> pattern(int giver, int number, size_t bytes)
{
    std::vector<char> values(bytes);
    for (size_t i = 0; i < bytes; i++)
        values[i] = (char)(i % 251 + (size_t)giver * 37 + number);
    return values;
}

void scene_transfers()
{
    char *dests = (char *)nvshmem_malloc(AREA_BYTES), *sources = (char *)nvshmem_malloc(AREA_BYTES), *plain;
    auto *signal = (uint64_t *)nvshmem_calloc(1, sizeof(uint64_t));
    uint64_t signals = 0;
    CUDA(cudaMalloc(&plain, AREA_BYTES));
    for (int number = 0; number < scene_case_count(); number++) {
        transfer call = {(form)scene_draw(FORM_COUNT),
                         (deed)scene_draw(DEED_COUNT),
                         nullptr,
                         nullptr,
                         0,
                         1,
                         1,
                         0,
                         signal,
                         false};
        bool is_strided = call.what == IPUT || call.what == IGET, is_get = call.what >= GET;
        size_t element = is_strided ? 2 : 1, alignment = element << scene_draw(5);
        size_t dest_at = scene_draw(9) * alignment, source_at = scene_draw(9) * alignment;
        int distance = (int)scene_draw(pe_count),
            giver = (pe + (is_get ? distance : pe_count - distance)) % pe_count;
        call.count = scene_draw_size(is_strided ? 300 : call.how == THREAD ? 20000 : AREA_BYTES - 1000);
        call.dest_stride += is_strided ? (ptrdiff_t)scene_draw(3) : 0;
        call.source_stride += is_strided ? (ptrdiff_t)scene_draw(3) : 0;
        call.peer = (pe + distance) % pe_count;
        bool is_plain = scene_draw(2);
        char *dest = is_plain && is_get ? plain : dests, *source = is_plain && !is_get ? plain : sources;
        call.dest = dest + dest_at;
        call.source = source + source_at;
        call.is_through_shared = scene_draw(2) && call.how < HOST && call.count <= SHARED_BYTES &&
                                 (call.what == PUT || call.what == GET);
        snprintf(scene_case, sizeof scene_case, "transfer %d: form %d, deed %d, %zu elements", number,
                 call.how, call.what, call.count);

        size_t bytes = call.count * element * (is_strided ? 3 : 1) + 500;
        std::vector<char> expected(bytes, -1), given = pattern(giver, number, bytes);
        upload(dest, expected);
        upload(source, pattern(pe, number, bytes));
        nvshmem_barrier_all();
        if (call.how < HOST)
            make_transfer<<<1, threads_of(call.how), 0, stream>>>(call);
        else
            MAKE(FROM_HOST);
        if (call.what == PUT_SIGNAL)
            nvshmemx_signal_wait_until_on_stream(signal, NVSHMEM_CMP_EQ, ++signals, stream);
        else if (call.what != GET && call.what != IGET)
            nvshmemx_barrier_all_on_stream(stream);
        for (size_t i = 0; i < call.count; i++)
            memcpy(&expected[dest_at + i * call.dest_stride * element],
                   &given[source_at + i * call.source_stride * element], element);
        CHECK(download(dest, bytes) == expected);
        nvshmem_barrier_all();
    }
    CUDA(cudaFree(plain));
    nvshmem_free(signal);
    nvshmem_free(sources);
    nvshmem_free(dests);
}

struct elements {
    double wide;
    __half half;
    signed char narrow;
    int count;
};

static __global__ void pass_elements(elements *own, int *failure)
{
    int self = nvshmem_my_pe(), next = (self + 1) % nvshmem_n_pes();
    nvshmem_double_p(&own->wide, self + 0.5, next);
    nvshmem_half_p(&own->half, __int2half_rn(self), next);
    nvshmem_schar_p(&own->narrow, (signed char)(-1 - self), next);
    nvshmem_barrier_all();
    KERNEL_CHECK(failure, nvshmem_double_g(&own->wide, next) == self + 0.5);
    KERNEL_CHECK(failure, __half2int_rn(nvshmem_half_g(&own->half, next)) == self);
    KERNEL_CHECK(failure, nvshmem_schar_g(&own->narrow, next) == -1 - self);
    auto *direct = (elements *)nvshmem_ptr(own, next);
    KERNEL_CHECK(failure,
                 !direct == (nvshmem_team_translate_pe(NVSHMEM_TEAM_WORLD, next, NVSHMEM_TEAM_SHARED) < 0));
    KERNEL_CHECK(failure, !direct || direct->wide == self + 0.5);
}

void scene_elements()
{
    auto *own = (elements *)nvshmem_calloc(1, sizeof(elements));
    int next = (pe + 1) % pe_count;
    pass_elements<<<1, 1, 0, stream>>>(own, failure);
    scene_finish();
    CHECK(nvshmem_schar_g(&own->narrow, next) == -1 - pe);
    nvshmem_int_p(&own->count, -pe, next);
    nvshmem_quiet();
    CHECK(nvshmemx_int_g_on_stream(&own->count, next, stream) == -pe);

    std::vector<int> ordinary(1024, pe + 7);
    CHECK(nvshmemx_buffer_register(ordinary.data(), ordinary.size() * sizeof(int)) == 0);
    nvshmem_int_put(&own->count, ordinary.data(), 1, next);
    nvshmem_fence();
    nvshmem_int_get(&ordinary[1], &own->count, 1, next);
    CHECK(nvshmem_int_g(&own->count, next) == pe + 7);
    CHECK(nvshmemx_buffer_unregister(ordinary.data()) == 0);
    CHECK(!nvshmem_ptr(ordinary.data(), pe) && nvshmem_ptr(own, pe) == own);
    nvshmem_free(own);
}

static __global__ void put_each(int *values)
{
    int index = (int)(blockIdx.x * blockDim.x + threadIdx.x);
    nvshmem_int_p(values + index, index, (nvshmem_my_pe() + 1) % nvshmem_n_pes());
}

/* More requests at once than their ring holds. */
void scene_flood()
{
    std::vector<int> expected(20 * 256UL);
    auto *values = (int *)nvshmem_calloc(expected.size(), sizeof(int));
    put_each<<<20, 256, 0, stream>>>(values);
    nvshmemx_barrier_all_on_stream(stream);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(download(values, expected.size()) == expected);
    nvshmem_free(values);
}

struct counters {
    long tickets;
    unsigned bits, lock;
    int guarded, hits;
    float last;
};

constexpr int CONTENDERS = 40;

static __global__ void contend(counters *shared, long *tickets, int *failure)
{
    int self = nvshmem_my_pe(), last = nvshmem_n_pes() - 1;
    tickets[threadIdx.x] = nvshmem_long_atomic_fetch_inc(&shared->tickets, last);
    nvshmem_int_atomic_add(&shared->hits, -3, last);
    if (threadIdx.x)
        return;
    KERNEL_CHECK(failure,
                 !(nvshmem_uint_atomic_fetch_or(&shared->bits, 3U << 2 * self, last) >> 2 * self & 3));
    nvshmem_uint_atomic_xor(&shared->bits, 1U << 2 * self, last);
    while (nvshmem_uint_atomic_compare_swap(&shared->lock, 0, self + 1, last))
        continue;
    nvshmem_int_p(&shared->guarded, nvshmem_int_g(&shared->guarded, last) + 1, last);
    nvshmem_fence();
    KERNEL_CHECK(failure, nvshmem_uint_atomic_swap(&shared->lock, 0, last) == (unsigned)self + 1);
}

void scene_atomics()
{
    size_t each = CONTENDERS + 1;
    int last = pe_count - 1;
    auto *shared = (counters *)nvshmem_calloc(1, sizeof(counters));
    auto *tickets = (long *)nvshmem_malloc((pe_count + 1) * each * sizeof(long));
    contend<<<1, CONTENDERS, 0, stream>>>(shared, tickets, failure);
    nvshmem_long_p(tickets + CONTENDERS, nvshmem_long_atomic_fetch_add(&shared->tickets, 1, last), pe);
    nvshmemx_barrier_all_on_stream(stream);
    nvshmemx_long_fcollect_on_stream(NVSHMEM_TEAM_WORLD, tickets + each, tickets, each, stream);
    std::vector<long> all = download(tickets + each, pe_count * each), expected(all.size());
    std::sort(all.begin(), all.end());
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(all == expected);
    CHECK(nvshmem_int_atomic_fetch(&shared->hits, last) == -3 * CONTENDERS * pe_count);
    CHECK(nvshmem_int_g(&shared->guarded, last) == pe_count);
    CHECK(nvshmem_uint_g(&shared->bits, last) == 0xaaaaaaaaU >> (32 - 2 * pe_count));
    nvshmem_float_atomic_set(&shared->last, 1.5F, (pe + 1) % pe_count);
    nvshmem_barrier_all();
    CHECK(nvshmem_float_atomic_swap(&shared->last, 2, (pe + 1) % pe_count) == 1.5F);
    nvshmem_free(tickets);
    nvshmem_free(shared);
}

static __global__ void watch(short *flags, uint64_t *signal, int *failure)
{
    int next = (nvshmem_my_pe() + 1) % nvshmem_n_pes(), all_but_one[] = {1, 1, 0, 1}, none[] = {1, 1, 1, 1};
    short wanted[] = {0, -5, 0, 9};
    size_t found[4];
    KERNEL_CHECK(failure, !nvshmem_short_test(flags + 1, NVSHMEM_CMP_LT, 0));
    KERNEL_CHECK(failure, nvshmem_short_test_any(flags, 4, nullptr, NVSHMEM_CMP_NE, 0) == SIZE_MAX);
    KERNEL_CHECK(failure, nvshmem_short_wait_until_any(flags, 4, none, NVSHMEM_CMP_NE, 0) == SIZE_MAX);
    nvshmem_sync_all();
    nvshmem_short_p(flags + 1, -5, next);
    KERNEL_CHECK(failure, nvshmem_short_wait_until_any(flags, 4, nullptr, NVSHMEM_CMP_LT, 0) == 1);
    nvshmem_short_p(flags + 3, 9, next);
    nvshmem_short_wait_until_all_vector(flags, 4, nullptr, NVSHMEM_CMP_EQ, wanted);
    KERNEL_CHECK(failure, nvshmem_short_wait_until_some(flags, 4, found, nullptr, NVSHMEM_CMP_NE, 0) == 2);
    KERNEL_CHECK(failure, found[0] == 1 && found[1] == 3);
    KERNEL_CHECK(failure, nvshmem_short_test_all(flags, 4, all_but_one, NVSHMEM_CMP_EQ, 0));
    KERNEL_CHECK(failure, !nvshmem_short_test_all(flags, 4, nullptr, NVSHMEM_CMP_GE, 0));
    KERNEL_CHECK(failure, nvshmem_ushort_test((unsigned short *)flags + 1, NVSHMEM_CMP_GT, 40000));
    nvshmemx_signal_op(signal, UINT64_MAX, NVSHMEM_SIGNAL_SET, next);
    KERNEL_CHECK(failure, nvshmem_signal_wait_until(signal, NVSHMEM_CMP_GT, 1) == UINT64_MAX);
}

void scene_watches()
{
    auto *flags = (short *)nvshmem_calloc(4, sizeof(short));
    auto *signal = (uint64_t *)nvshmem_calloc(1, sizeof(uint64_t));
    watch<<<1, 1, 0, stream>>>(flags, signal, failure);
    nvshmemx_barrier_all_on_stream(stream);
    nvshmemx_signal_op_on_stream(signal, 8, NVSHMEM_SIGNAL_ADD, (pe + 1) % pe_count, stream);
    nvshmemx_uint64_wait_until_on_stream(signal, NVSHMEM_CMP_LE, 7, stream);
    scene_finish();
    CHECK(nvshmem_signal_fetch(signal) == 7);
    nvshmem_free(signal);
    nvshmem_free(flags);
}
