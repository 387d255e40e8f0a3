/* Collectives and teams. */
#include "tests/nvshmem/scene.cuh"

#include <algorithm>

constexpr size_t MOST_BYTES = 600 << 10, GUARD = 64;

struct collective {
    form how;
    int kind;
    nvshmem_team_t team;
    void *dest, *source;
    size_t count;
    int root;
};

#define MOVE(VIA)                                                                                             \
    (call.kind == 0   ? VIA(call.how, broadcastmem, call.team, call.dest, call.source, call.count, call.root) \
     : call.kind == 1 ? VIA(call.how, fcollectmem, call.team, call.dest, call.source, call.count)             \
                      : VIA(call.how, alltoallmem, call.team, call.dest, call.source, call.count))

/* X(kind, type, name, whether it scatters, result of a and b) */
#define REDUCTIONS(X)                                     \
    X(0, float, float_sum_reduce, false, a + b)           \
    X(1, __half, half_sum_reducescatter, true, a + b)     \
    X(2, int8_t, int8_xor_reduce, false, (int)a ^ (int)b) \
    X(3, long, long_min_reduce, false, std::min(a, b))
#define REDUCE_WITH(VIA, kind_, T, name) \
    if (call.kind == (kind_))            \
        VIA(call.how, name, call.team, (T *)call.dest, (T *)call.source, call.count);
#define REDUCE_IN_KERNEL(kind, T, name, ...) REDUCE_WITH(IN_FORM, kind, T, name)
#define REDUCE_FROM_HOST(kind, T, name, ...) REDUCE_WITH(FROM_HOST, kind, T, name)

static __global__ void make_move(collective call)
{
    MOVE(IN_FORM);
}

static __global__ void make_reduction(collective call)
{
    REDUCTIONS(REDUCE_IN_KERNEL)
}

/* What every PE draws alike, and the teams that it draws from. */
struct stage {
    nvshmem_team_t teams[5] = {NVSHMEM_TEAM_WORLD, NVSHMEMX_TEAM_NODE};
    size_t bytes = MOST_BYTES * pe_count + 4 * GUARD;
    char *dests = (char *)nvshmem_malloc(bytes), *sources = (char *)nvshmem_malloc(bytes);

    stage()
    {
        CHECK(!nvshmem_team_split_strided(NVSHMEM_TEAM_WORLD, pe_count - 1, -1, pe_count, nullptr, 0,
                                          &teams[2]));
        CHECK(!nvshmem_team_split_2d(NVSHMEM_TEAM_WORLD, 2, nullptr, 0, &teams[3], nullptr, 0, &teams[4]));
    }

    ~stage()
    {
        for (int i = 2; i < 5; i++)
            nvshmem_team_destroy(teams[i]);
        nvshmem_free(sources);
        nvshmem_free(dests);
    }

    collective draw(int number, int kinds, size_t element_bytes[]) const
    {
        collective call = {(form)scene_draw(FORM_COUNT),
                           (int)scene_draw(kinds),
                           teams[scene_draw(5)],
                           nullptr,
                           nullptr,
                           0,
                           0};
        size_t element = element_bytes[call.kind], alignment = std::max(element, (size_t)1 << scene_draw(5));
        call.count = scene_draw_size(call.how == THREAD ? 9000 : MOST_BYTES) / element;
        call.dest = dests + scene_draw(4) * alignment;
        call.source = sources + scene_draw(4) * alignment;
        call.root = (int)scene_draw(1000) % nvshmem_team_n_pes(call.team);
        snprintf(scene_case, sizeof scene_case, "collective %d: form %d, kind %d, team %d, %zu elements",
                 number, call.how, call.kind, call.team, call.count);
        return call;
    }
};

static int input(nvshmem_team_t team, int rank, size_t index)
{
    return (int)((index * 7 + (size_t)rank * 13 + team) % 101) - 50;
}

template <typename T> static void fill(const collective &call, size_t dest_count, size_t source_count)
{
    std::vector<T> inputs(source_count + GUARD / sizeof(T), T(77.0F));
    upload((T *)call.dest, std::vector<T>(dest_count + GUARD / sizeof(T), T(77.0F)));
    for (size_t i = 0, rank = nvshmem_team_my_pe(call.team); i < source_count; i++)
        inputs[i] = T((float)input(call.team, (int)rank, i));
    upload((T *)call.source, inputs);
}

template <typename T, typename Expected>
static void verify(const collective &call, size_t count, Expected expected)
{
    std::vector<T> results = download((T *)call.dest, count + GUARD / sizeof(T));
    for (size_t i = 0; i < results.size(); i++)
        CHECK((float)results[i] == (i < count ? (float)expected(i) : 77.0F));
}

void scene_moves()
{
    stage stage;
    size_t element_bytes[] = {1, 1, 1};
    for (int number = 0; number < scene_case_count(); number++) {
        collective call = stage.draw(number, 3, element_bytes);
        size_t size = nvshmem_team_n_pes(call.team), rank = nvshmem_team_my_pe(call.team), count = call.count;
        if (scene_draw(3) == 0 && call.kind < 2)
            call.source = (char *)call.dest + (call.kind == 1 ? rank * count : 0);
        fill<int8_t>(call, call.kind ? size * count : count, call.kind == 2 ? size * count : count);
        if (call.how < HOST)
            make_move<<<1, threads_of(call.how), 0, stream>>>(call);
        else
            MOVE(FROM_HOST);
        verify<int8_t>(call, call.kind ? size * count : count, [&](size_t i) {
            return input(call.team, call.kind ? (int)(i / count) : call.root,
                         i % count + (call.kind == 2) * rank * count);
        });
    }
}

template <typename T> static void reduce(collective call, bool scatters, float (*combine)(float, float))
{
    size_t size = nvshmem_team_n_pes(call.team),
           shift = scatters ? nvshmem_team_my_pe(call.team) * call.count : 0;
    if (scene_draw(3) == 0 && !scatters)
        call.dest = call.source;
    fill<T>(call, call.count, scatters ? size * call.count : call.count);
    if (call.how < HOST) {
        make_reduction<<<1, threads_of(call.how), 0, stream>>>(call);
    } else {
        REDUCTIONS(REDUCE_FROM_HOST)
    }
    verify<T>(call, call.count, [&](size_t i) {
        auto result = (float)input(call.team, 0, shift + i);
        for (size_t rank = 1; rank < size; rank++)
            result = combine(result, (float)input(call.team, (int)rank, shift + i));
        return result;
    });
}

void scene_reductions()
{
    stage stage;
#define ELEMENT_BYTES(kind, T, ...) sizeof(T),
    size_t element_bytes[] = {REDUCTIONS(ELEMENT_BYTES)};
    for (int number = 0; number < scene_case_count(); number++) {
        collective call = stage.draw(number, 4, element_bytes);
#define REDUCE(kind_, T, name, scatters, result) \
    if (call.kind == (kind_))                    \
        reduce<T>(call, scatters, [](float a, float b) { return (float)(result); });
        REDUCTIONS(REDUCE)
    }
}

static __global__ void ask_about(nvshmem_team_t odd, int *failure)
{
    int self = nvshmem_my_pe();
    KERNEL_CHECK(failure, nvshmem_team_my_pe(odd) == (self % 2 ? self / 2 : -1));
    KERNEL_CHECK(failure, nvshmem_team_n_pes(odd) == (self % 2 ? nvshmem_n_pes() / 2 : -1));
    KERNEL_CHECK(failure, nvshmem_team_translate_pe(odd, 0, NVSHMEM_TEAM_WORLD) == (self % 2 ? 1 : -1));
    KERNEL_CHECK(failure, nvshmem_team_translate_pe(NVSHMEM_TEAM_WORLD, 0, odd) == -1);
    for (int i = 0; i < 20 && self % 2; i++)
        nvshmem_barrier(odd);
    nvshmem_team_sync(NVSHMEMX_TEAM_SAME_MYPE_NODE);
}

void scene_teams()
{
    std::vector<nvshmem_team_t> teams;
    nvshmem_team_config_t config = {3};
    nvshmem_team_t team;
    CHECK(nvshmem_team_split_strided(NVSHMEM_TEAM_WORLD, 0, 1, pe_count + 1, nullptr, 0, &team));
    for (int turn = 0; turn < 2; turn++) {
        CHECK(!nvshmem_team_split_strided(NVSHMEM_TEAM_WORLD, 1, 2, pe_count / 2, &config,
                                          NVSHMEM_TEAM_CONFIG_MASK_NUM_CONTEXTS, &team));
        nvshmem_team_config_t told = {3 * (team == NVSHMEM_TEAM_INVALID)};
        nvshmem_team_get_config(team, &told);
        CHECK(told.num_contexts == 3 && nvshmem_team_my_pe(team) == (pe % 2 ? pe / 2 : -1));
        ask_about<<<1, 1, 0, stream>>>(team, failure);
        scene_finish();
        nvshmem_team_destroy(team);
    }
    while (!nvshmem_team_split_strided(NVSHMEM_TEAM_WORLD, 0, 1, 1, nullptr, 0, &team))
        teams.push_back(team);
    CHECK(teams.size() == 60 && team == NVSHMEM_TEAM_INVALID);
    for (nvshmem_team_t each : teams)
        nvshmem_team_destroy(each);
}
