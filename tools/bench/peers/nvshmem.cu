/* The benchmark on an NVSHMEM, gcomm's too. scripts/compare builds it against each. Every result is checked.
 */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <nvshmem.h>
#include <nvshmemx.h>
#include <vector>

constexpr int THREADS = 512, TRIALS = 5, MOST_CALLS = 500;
constexpr size_t MOST_BYTES = 4 << 20;
constexpr double TRIAL_US = 2000;

enum kind {
    BARRIER,
    PUT_SIGNAL,
    SUM,
    BROADCAST,
    GATHER_ALL,
    ALL_TO_ALL
};
enum form {
    THREAD,
    BLOCK,
    STREAM
};

/* A put with a signal goes to the other PE of a pair, which answers in kind. An odd PE out does nothing. */
struct job {
    float *dest, *source;
    uint64_t *signal, signals_so_far;
    size_t count;
    int calls, pe;
    bool is_paired;
};

static int pe_count;
static cudaStream_t stream;
static double *times;

template <kind what, form how> __global__ void __launch_bounds__(THREADS) repeat(job job)
{
    for (uint64_t turn = job.signals_so_far + 1; turn <= job.signals_so_far + job.calls; turn++) {
        for (int giver = 0; what == PUT_SIGNAL && job.is_paired && giver < 2; giver++) {
            if (job.pe % 2 == giver && how == THREAD)
                nvshmem_float_put_signal(job.dest, job.source, job.count, job.signal, turn,
                                         NVSHMEM_SIGNAL_SET, job.pe ^ 1);
            else if (job.pe % 2 == giver)
                nvshmemx_float_put_signal_block(job.dest, job.source, job.count, job.signal, turn,
                                                NVSHMEM_SIGNAL_SET, job.pe ^ 1);
            else if (threadIdx.x == 0)
                nvshmem_signal_wait_until(job.signal, NVSHMEM_CMP_GE, turn);
            __syncthreads();
        }
        if (what == BARRIER && how == THREAD)
            nvshmem_barrier_all();
        if (what == BARRIER && how == BLOCK)
            nvshmemx_barrier_all_block();
        if (what == SUM)
            nvshmemx_float_sum_reduce_block(NVSHMEM_TEAM_WORLD, job.dest, job.source, job.count);
        if (what == BROADCAST)
            nvshmemx_float_broadcast_block(NVSHMEM_TEAM_WORLD, job.dest, job.source, job.count, 0);
        if (what == GATHER_ALL)
            nvshmemx_float_fcollect_block(NVSHMEM_TEAM_WORLD, job.dest, job.source, job.count);
        if (what == ALL_TO_ALL)
            nvshmemx_float_alltoall_block(NVSHMEM_TEAM_WORLD, job.dest, job.source, job.count);
    }
}

static void queue(kind what, const job &job, uint64_t turn)
{
    for (int giver = 0; what == PUT_SIGNAL && job.is_paired && giver < 2; giver++)
        if (job.pe % 2 == giver)
            nvshmemx_float_put_signal_on_stream(job.dest, job.source, job.count, job.signal, turn,
                                                NVSHMEM_SIGNAL_SET, job.pe ^ 1, stream);
        else
            nvshmemx_signal_wait_until_on_stream(job.signal, NVSHMEM_CMP_GE, turn, stream);
    if (what == BARRIER)
        nvshmemx_barrier_all_on_stream(stream);
    if (what == SUM)
        nvshmemx_float_sum_reduce_on_stream(NVSHMEM_TEAM_WORLD, job.dest, job.source, job.count, stream);
    if (what == BROADCAST)
        nvshmemx_float_broadcast_on_stream(NVSHMEM_TEAM_WORLD, job.dest, job.source, job.count, 0, stream);
    if (what == GATHER_ALL)
        nvshmemx_float_fcollect_on_stream(NVSHMEM_TEAM_WORLD, job.dest, job.source, job.count, stream);
    if (what == ALL_TO_ALL)
        nvshmemx_float_alltoall_on_stream(NVSHMEM_TEAM_WORLD, job.dest, job.source, job.count, stream);
}

static void check(bool is_right, const char *what)
{
    if (is_right)
        return;
    fprintf(stderr, "gcomm: bench: %s failed\n", what);
    exit(EXIT_FAILURE);
}

static double now_us()
{
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch())
        .count();
}

static double largest(double value)
{
    cudaMemcpyAsync(times, &value, sizeof value, cudaMemcpyDefault, stream);
    nvshmemx_double_max_reduce_on_stream(NVSHMEM_TEAM_WORLD, times + 1, times, 1, stream);
    cudaMemcpyAsync(&value, times + 1, sizeof value, cudaMemcpyDefault, stream);
    check(cudaStreamSynchronize(stream) == cudaSuccess, "a stream");
    return value;
}

template <kind what, form how> static double time_calls(job &job, int calls)
{
    job.calls = calls;
    nvshmem_barrier_all();
    double start = now_us();
    if constexpr (how != STREAM)
        repeat<what, how><<<1, how == THREAD ? 1 : THREADS, 0, stream>>>(job);
    for (int i = 1; how == STREAM && i <= calls; i++)
        queue(what, job, job.signals_so_far + i);
    check(cudaStreamSynchronize(stream) == cudaSuccess, "a stream");
    job.signals_so_far += calls;
    return largest(now_us() - start) / calls;
}

static float input(int pe, size_t index)
{
    return (float)(pe * 64 + index % 61);
}

static float expected(kind what, const job &job, size_t index)
{
    int block = (int)(index / job.count), giver = what == PUT_SIGNAL ? job.pe ^ 1 : block;
    if (what == SUM)
        return (input(0, index) + input(pe_count - 1, index)) / 2 * (float)pe_count;
    return input(giver, index % job.count + (what == ALL_TO_ALL ? job.pe * job.count : 0));
}

static void report(int pe, const char *name, size_t bytes, double microseconds)
{
    if (pe == 0)
        printf("{\"library\": \"NVSHMEM\", \"operation\": \"%s\",\n"
               " \"results\": [{\"bytes\": %zu, \"time_us\": %.4f}], \"wrong\": 0}\n",
               name, bytes, microseconds);
    fflush(stdout);
}

/* Every second size is an odd count. */
template <kind what, form how> static void measure(job &job, const char *name, size_t most_bytes)
{
    size_t blocks = what >= GATHER_ALL ? pe_count : 1;
    for (size_t bytes = most_bytes ? 8 : 0, index = 0; bytes * blocks <= most_bytes * 2;
         bytes *= 8, index++) {
        job.count = std::min(bytes, most_bytes / blocks) / sizeof(float);
        job.count -= index % 2 ? job.count / 8 + 1 : 0;
        std::vector<float> results(job.count * blocks);
        cudaMemsetAsync(job.dest, 0, results.size() * sizeof(float), stream);
        cudaStreamSynchronize(stream);
        time_calls<what, how>(job, 1);
        int calls = std::clamp((int)(TRIAL_US / time_calls<what, how>(job, 8)) * 2, 2, MOST_CALLS);
        double trials[TRIALS];
        for (double &trial : trials)
            trial = time_calls<what, how>(job, calls);
        std::sort(trials, trials + TRIALS);
        cudaMemcpy(results.data(), job.dest, results.size() * sizeof(float), cudaMemcpyDefault);
        for (size_t i = 0; i < results.size() && (what != PUT_SIGNAL || job.is_paired); i++)
            check(results[i] == expected(what, job, i), name);
        report(job.pe, name, job.count * sizeof(float), trials[TRIALS / 2]);
        if (!bytes)
            break;
    }
}

int main()
{
    const char *device = getenv("GCOMM_DEVICE");
    check(cudaSetDevice(device ? (int)strtol(device, nullptr, 10) : 0) == cudaSuccess, "cudaSetDevice");
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

    /* The last PE to come has waited for no other's context. */
    double start = now_us();
    nvshmem_init();
    times = (double *)nvshmem_malloc(2 * sizeof *times);
    nvshmem_barrier_all();
    double start_up = -largest(start - now_us());

    job job = {(float *)nvshmem_malloc(MOST_BYTES),
               (float *)nvshmem_malloc(MOST_BYTES),
               (uint64_t *)nvshmem_calloc(1, sizeof(uint64_t)),
               0,
               0,
               0,
               nvshmem_my_pe(),
               false};
    pe_count = nvshmem_n_pes();
    job.is_paired = (job.pe ^ 1) < pe_count;
    std::vector<float> inputs(MOST_BYTES / sizeof(float));
    for (size_t i = 0; i < inputs.size(); i++)
        inputs[i] = input(job.pe, i);
    cudaMemcpyAsync(job.source, inputs.data(), MOST_BYTES, cudaMemcpyDefault, stream);

    report(job.pe, "start", 0, start_up);
    measure<BARRIER, THREAD>(job, "barrier thread", 0);
    measure<BARRIER, BLOCK>(job, "barrier block", 0);
    measure<BARRIER, STREAM>(job, "barrier stream", 0);
    measure<PUT_SIGNAL, THREAD>(job, "signal thread", 512);
    measure<PUT_SIGNAL, BLOCK>(job, "signal block", MOST_BYTES);
    measure<PUT_SIGNAL, STREAM>(job, "signal stream", MOST_BYTES);
    measure<SUM, BLOCK>(job, "sum block", MOST_BYTES);
    measure<SUM, STREAM>(job, "sum stream", MOST_BYTES);
    measure<BROADCAST, BLOCK>(job, "bcast block", MOST_BYTES);
    measure<BROADCAST, STREAM>(job, "bcast stream", MOST_BYTES);
    measure<GATHER_ALL, BLOCK>(job, "gather block", MOST_BYTES);
    measure<GATHER_ALL, STREAM>(job, "gather stream", MOST_BYTES);
    measure<ALL_TO_ALL, BLOCK>(job, "a2a block", MOST_BYTES);
    measure<ALL_TO_ALL, STREAM>(job, "a2a stream", MOST_BYTES);
    nvshmem_free(job.signal);
    nvshmem_free(job.source);
    nvshmem_free(job.dest);
    nvshmem_free(times);
    nvshmem_finalize();
    return EXIT_SUCCESS;
}
