/* sweep SEED CASES host|stream|mixed [RANKS]
 *
 * As every rank: random calls of every kind, type, operation, size and alignment, on several teams, bit for
 * bit against the reference; and then each kind on both sides of each threshold. `stream` uses GPU memory on
 * streams and in graphs; `mixed` makes blocking calls on every kind of memory. Memory and its alignment
 * differ between ranks. SWEEP_MOST_KIB bounds a buffer. With RANKS, each process is that many, in threads. */
#include "libgcomm/collective/gpu.h"
#include "tests/runtime/buffers.h"
#include "tests/runtime/reference.h"
#include "tests/runtime/sweep_case.h"
#include "tests/runtime/thresholds.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    TEAM_COUNT = 4,
    MOST_SIBLINGS = 8,
};

struct sweeper {
    gcomm_team_t teams[TEAM_COUNT]; /* the first has all ranks */
    uint64_t shared_state, own_state;
    char *spaces[BUFFER_KINDS][2], *expected, *found;
    gcomm_stream_t streams[2];
    pthread_t thread;
};

struct buffer {
    enum buffer_kind kind;
    char *data;
    size_t bytes;
};

static bool on_streams, uses_gpu;
static uint64_t seed;
static long case_count, sibling_count;
static size_t most_bytes;

/* Half the cases have one kind at all ranks, since only they take the direct paths. */
static enum buffer_kind random_kind(struct sweeper *sweeper, uint64_t shared_choice)
{
    unsigned first = on_streams ? BUFFER_PINNED : 0,
             end = uses_gpu || on_streams ? BUFFER_KINDS : BUFFER_PINNED;
    if (shared_choice % 2)
        return shared_choice / 2 % 3 && uses_gpu ? BUFFER_DEVICE + shared_choice / 6 % 2
                                                 : first + shared_choice / 6 % (end - first);
    return first + random_next(&sweeper->own_state) % (end - first);
}

static struct buffer random_buffer(struct sweeper *sweeper, uint64_t shared_choice, int which, size_t bytes)
{
    static const unsigned steps[] = {CASE_MARGIN, 16, 4, 1};
    enum buffer_kind kind = random_kind(sweeper, shared_choice);
    unsigned step = steps[random_next(&sweeper->own_state) % (shared_choice >> 32 & 1 ? 2 : 4)];
    size_t shift = random_next(&sweeper->own_state) * step % CASE_MARGIN;
    return (struct buffer){kind, sweeper->spaces[kind][which] + CASE_MARGIN + shift, bytes};
}

/* What the buffer holds before the call, with its margins. */
static char *draw_image(const struct sweeper *sweeper, const struct test_case *test,
                        const struct own_part *own, struct buffer buffer, bool is_send)
{
    char *data = sweeper->expected + CASE_MARGIN;
    memset(sweeper->expected, CASE_GUARD, buffer.bytes + 2 * CASE_MARGIN);
    if (is_send)
        case_draw_inputs(test, own, data + own->send.start * reference_size(test->type));
    return data;
}

static void compare(const struct sweeper *sweeper, const struct test_case *test, struct buffer buffer,
                    gcomm_stream_t stream, const char *name)
{
    size_t size = reference_size(test->type), bytes = buffer.bytes + 2 * CASE_MARGIN;
    buffer_copy(buffer.kind, sweeper->found, buffer.data - CASE_MARGIN, bytes, stream);
    for (size_t start = 0; start < bytes; start += CASE_MARGIN) {
        size_t end = MIN(start + CASE_MARGIN, bytes);
        bool differs = memcmp(sweeper->found + start, sweeper->expected + start, end - start) != 0;
        for (size_t i = start; differs && i < end; i += size) {
            uint64_t found = 0, expected = 0;
            memcpy(&found, sweeper->found + i, size);
            memcpy(&expected, sweeper->expected + i, size);
            if (found != expected &&
                (test->kind > CALL_REDUCE_SCATTER || !reference_same(test->type, found, expected)))
                errx(EXIT_FAILURE,
                     "rank %d of %d, %s(%zu x %s, %s, root %d) on memory %d: %s[%zd] is %llx, not %llx",
                     gcomm_rank(test->team), gcomm_size(test->team), call_traits(test->kind)->name,
                     test->count, type_name(test->type), operation_name(test->op), test->root, buffer.kind,
                     name, (ssize_t)(i - CASE_MARGIN) / (ssize_t)size, (unsigned long long)found,
                     (unsigned long long)expected);
        }
    }
}

static void run_case(struct sweeper *sweeper, struct test_case test)
{
    uint64_t choice = random_next(&sweeper->shared_state);
    struct own_part own = case_own_part(&test, random_next(&sweeper->own_state) % 3 == 0 && choice >> 40 & 1);
    size_t size = reference_size(test.type), larger = MAX(own.send.extent, own.recv.extent);
    struct buffer send =
        random_buffer(sweeper, choice, 0, size * (own.is_in_place ? larger : own.send.extent));
    struct buffer recv = own.is_in_place ? send : random_buffer(sweeper, choice, 1, size * own.recv.extent);
    bool in_graph = on_streams && (choice >> 48) % 4 == 0;
    gcomm_stream_t stream = sweeper->streams[in_graph || random_next(&sweeper->own_state) % 2];
    for (int is_send = 0; is_send < 2; is_send++) {
        struct buffer buffer = is_send ? send : recv;
        buffer_copy(buffer.kind, buffer.data - CASE_MARGIN,
                    draw_image(sweeper, &test, &own, buffer, is_send) - CASE_MARGIN,
                    buffer.bytes + 2 * CASE_MARGIN, stream);
    }

    if (in_graph)
        buffer_begin_capture(stream);
    case_call(&test, &own, own.send.extent ? send.data + own.send.start * size : NULL,
              own.recv.extent ? recv.data + own.recv.start * size : NULL, on_streams ? &stream : NULL,
              &sweeper->own_state);
    if (in_graph)
        buffer_replay(stream, choice >> 40 & 1 ? 1 : 3);

    if (!own.is_in_place) {
        compare(sweeper, &test, send, stream, "send");
        draw_image(sweeper, &test, &own, recv, false);
    }
    case_draw_results(&test, &own, sweeper->expected + CASE_MARGIN + own.recv.start * size);
    compare(sweeper, &test, recv, stream, "recv");
}

static struct test_case random_case(struct sweeper *sweeper, gcomm_team_t team, enum call_kind kind)
{
    uint64_t *state = &sweeper->shared_state;
    struct test_case test = {kind, team, .root = (int)(random_next(state) % gcomm_size(team))};
    reference_random_reduction(state, &test.type, &test.op);
    size_t limit = (size_t)2 << random_next(state) % 22;
    limit = MIN(limit, most_bytes / case_blocks(kind, gcomm_size(team)));
    test.count = random_next(state) % limit / reference_size(test.type);
    test.seed = random_next(state);
    return test;
}

static void cross_thresholds(struct sweeper *sweeper, enum call_kind kind)
{
    gcomm_team_t team = sweeper->teams[0];
    size_t thresholds[THRESHOLDS_MOST];
    int count = thresholds_find(team, kind, on_streams, most_bytes / case_blocks(kind, gcomm_size(team)) - 8,
                                thresholds);
    if (count < 1 && gcomm_size(team) > 1)
        errx(EXIT_FAILURE, "no threshold was found for %s", call_traits(kind)->name);
    for (int i = 0; i < 2 * count; i++) {
        struct test_case test = random_case(sweeper, team, kind);
        test.count = (thresholds[i / 2] - 1) / reference_size(test.type) + i % 2;
        run_case(sweeper, test);
    }
}

/* A team of the node or a copy, halves in a shuffled order, and all but the last rank backwards. */
static void make_teams(struct sweeper *sweeper)
{
    gcomm_team_t *teams = sweeper->teams;
    int size = gcomm_size(teams[0]);
    teams[1] = GCOMM_NODE;
    if (sibling_count)
        gcomm_team_dup(teams[0], &teams[1]);
    gcomm_team_split(teams[0], (int)(random_next(&sweeper->own_state) % 2),
                     (int)(random_next(&sweeper->own_state) % 5), &teams[2]);
    gcomm_team_split_strided(teams[0], MAX(size - 2, 0), -1, MAX(size - 1, 1), &teams[3]);
}

static void *sweep(void *argument)
{
    struct sweeper *sweeper = argument;
    gcomm_team_t all = sweeper->teams[0];
    size_t bytes = most_bytes + 3 * CASE_MARGIN;
    sweeper->shared_state = seed;
    sweeper->own_state = seed + (1 + gcomm_rank(all)) * 1000003ULL;
    make_teams(sweeper);
    sweeper->expected = buffer_allocate(BUFFER_PAGEABLE, bytes, all);
    sweeper->found = buffer_allocate(BUFFER_PAGEABLE, bytes, all);
    for (int kind = 0; kind < (uses_gpu ? BUFFER_KINDS : BUFFER_PINNED); kind++)
        for (int which = 0; which < 2; which++)
            sweeper->spaces[kind][which] = buffer_allocate(kind, bytes, all);
    /* Siblings would wait for one another on the default stream. */
    for (int which = !sibling_count; uses_gpu && which < 2; which++)
        sweeper->streams[which] = buffer_stream();
    gcomm_barrier(all);

    for (long left = case_count; left > 0; left--) {
        uint64_t choice = random_next(&sweeper->shared_state), resumed = sweeper->shared_state;
        gcomm_team_t team = sweeper->teams[choice % 2 ? 0 : choice / 2 % TEAM_COUNT];
        enum call_kind kind = CALL_ALLREDUCE + (choice >> 8) % (CALL_SEND - CALL_ALLREDUCE + 1);
        sweeper->shared_state = choice;
        if (team)
            run_case(sweeper, random_case(sweeper, team, kind));
        sweeper->shared_state = resumed;
    }
    for (enum call_kind kind = CALL_ALLREDUCE; kind <= CALL_SEND; kind++)
        cross_thresholds(sweeper, kind);
    for (int team = sibling_count ? 1 : 2; team < TEAM_COUNT; team++)
        gcomm_team_free(sweeper->teams[team]);
    gcomm_barrier(all);
    return NULL;
}

int main(int argc, char **argv)
{
    static struct sweeper sweepers[MOST_SIBLINGS];
    gcomm_team_t handles[MOST_SIBLINGS] = {GCOMM_WORLD};
    sibling_count = argc == 5 ? strtol(argv[4], NULL, 10) : 0;
    if (argc < 4 || sibling_count > MOST_SIBLINGS ||
        gcomm_size(GCOMM_WORLD) * MAX(sibling_count, 1) > CASE_MOST_RANKS)
        errx(EXIT_FAILURE, "usage: sweep SEED CASES host|stream|mixed [RANKS], on %d ranks at most",
             CASE_MOST_RANKS);
    seed = strtoull(argv[1], NULL, 10);
    case_count = strtol(argv[2], NULL, 10);
    on_streams = strcmp(argv[3], "stream") == 0;
    uses_gpu = on_streams || strcmp(argv[3], "mixed") == 0;
    /* With one GPU the library never has to, so this is the only way to try it. */
    if (uses_gpu && !on_streams && gpu_adopt_device(MAX(gcomm_device(), 0)) != GCOMM_OK)
        errx(EXIT_FAILURE, "%s", error_message());
    if (sibling_count)
        gcomm_team_expand(GCOMM_WORLD, (int)sibling_count, handles);
    const char *most = getenv("SWEEP_MOST_KIB");
    most_bytes = (most ? strtoull(most, NULL, 10) : 20 << 10) << 10;

    for (long i = 0; i < MAX(sibling_count, 1); i++)
        sweepers[i].teams[0] = handles[i];
    for (long i = 1; i < sibling_count; i++)
        pthread_create(&sweepers[i].thread, NULL, sweep, &sweepers[i]);
    sweep(sweepers);
    for (long i = 1; i < sibling_count; i++)
        pthread_join(sweepers[i].thread, NULL);
    if (gcomm_rank(handles[0]) == 0)
        printf("%d ranks are right\n", gcomm_size(handles[0]));
}
