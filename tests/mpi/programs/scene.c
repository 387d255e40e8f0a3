/* usage: scene NAME... */
#include "scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum placing {
    ALL_ON_GPU,
    ODD_RANKS_ON_GPU,
    ONE_BUFFER_ON_GPU,
    ALL_MANAGED,
    PLACING_COUNT,
};

int scene_direct_calls;
static char circumstances[200];

void scene_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: %s does not hold %s\n", file, line, condition, circumstances);
    _Exit(EXIT_FAILURE);
}

static void count_direct_call(void)
{
    scene_direct_calls++;
}

/* Read as floats or doubles they are normal numbers, with few enough bits for sums to be exact. */
static void fill(int *values, size_t count, unsigned seed)
{
    for (size_t i = 0; i < count; i++)
        values[i] = (int)(0x40000000 | (((unsigned)i + seed) * 2654435761U >> 24) << 12);
}

void scene_compare(const struct deed *deeds, int deed_count, int count, MPI_Comm comm)
{
    struct trial t = {.count = count, .comm = comm};
    int world_rank, world_size, is_inter;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    MPI_Comm_rank(comm, &t.rank);
    MPI_Comm_size(comm, &t.size);
    MPI_Comm_test_inter(comm, &is_inter);
    t.next = (t.rank + 1) % t.size;
    t.previous = (t.rank + t.size - 1) % t.size;
    size_t half = (size_t)ROOM * count * world_size + 64, bytes = 2 * half * sizeof(int);
    bool is_mock = gpu_mock_hook();
    int *start = malloc(bytes), *expected = malloc(bytes), *host = malloc(bytes), *gpu = gpu_allocate(bytes);
    int *managed = is_mock ? NULL : gpu_allocate_managed(bytes);
    CHECK(start && expected && host && world_size <= MOST_RANKS);
    fill(start, 2 * half, 1000003 * world_rank);
    for (const struct deed *deed = deeds; deed < deeds + deed_count; deed++) {
        memcpy(expected, start, bytes);
        t.send = expected + 2;
        t.recv = expected + half + 2;
        deed->run(&t);
        for (int placing = 0; placing < (is_mock ? ALL_MANAGED : PLACING_COUNT); placing++) {
            snprintf(circumstances, sizeof circumstances, "in %s of %d, placing %d, at rank %d of %d",
                     deed->name, count, placing, t.rank, t.size);
            int *even = placing == ALL_MANAGED ? managed : placing == ALL_ON_GPU ? gpu : host;
            int *odd = placing == ALL_MANAGED ? managed : gpu;
            int *send = world_rank % 2 ? odd : even;
            int *recv = placing != ONE_BUFFER_ON_GPU ? send : world_rank % 2 ? even : odd;
            gpu_copy(send, start, bytes / 2);
            gpu_copy(recv + half, start + half, bytes / 2);
            t.send = send + 2;
            t.recv = recv + half + 2;
            int calls_before = scene_direct_calls;
            deed->run(&t);
            if (is_mock && placing == ALL_ON_GPU && !getenv("SCENE_ANY_WAY"))
                CHECK(scene_direct_calls - calls_before ==
                      (deed->is_direct && count > 1000 && t.size > 1 && !is_inter));
            if (send != host)
                gpu_copy(host, send, bytes / 2);
            if (recv != host)
                gpu_copy(host + half, recv + half, bytes / 2);
            CHECK(memcmp(host, expected, bytes) == 0);
        }
    }
    circumstances[0] = '\0';
    free(start);
    free(expected);
    free(host);
}

int main(int argc, char **argv)
{
#define SCENE(name)         \
    {                       \
#name, scene_##name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {SCENE(collectives),    SCENE(groups),       SCENE(messages),
                  SCENE(datatypes),      SCENE(interface),    SCENE(refusals),
                  SCENE(votes),          SCENE(progress),     SCENE(threads),
                  SCENE(pack),           SCENE(large_counts), SCENE(many_requests),
                  SCENE(managed_bottom), SCENE(uneven_votes), SCENE(quick_and_slow_votes),
                  SCENE(changed_gpu)};
    int rank, level;
    MPI_Init_thread(&argc, &argv, getenv("SCENE_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    gpu_start();
    if (gpu_mock_hook())
        *gpu_mock_hook() = count_direct_call;
    for (int i = 1; i < argc; i++) {
        int found = 0;
        while (found < COUNT_OF(scenes) && strcmp(scenes[found].name, argv[i]) != 0)
            found++;
        CHECK(found < COUNT_OF(scenes));
        scenes[found].run();
    }
    MPI_Finalize();
    printf("rank %d is right\n", rank);
    return 0;
}
