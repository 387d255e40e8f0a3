/* Puts and gets. */
#include "libgcomm/onesided/outbox.h" /* only for the sizes at which the protocol changes */
#include "tests/shmem/scene.h"

#include <sched.h>

enum {
    LANE_BYTES = 192 << 10,
    WIDEST = 16,
    GUARD = 0xa5,
    MANY = 3 * OUTBOX_MOST_REPLIES,
};

/* At every PE, each PE has a lane that it alone writes, so it knows what must be there. */
typedef unsigned char lane_t[LANE_BYTES];

static _Alignas(WIDEST) lane_t static_lanes[MOST_PES];
static uint64_t signals[MOST_PES], signals_sent[MOST_PES];
static uint64_t state;

/* The transfers of a round take disjoint slices, so none needs a fence. */
struct round {
    _Alignas(WIDEST) lane_t source, got, wanted;
    unsigned char *lane;
    lane_t *models; /* by PE */
    size_t at;
};

static size_t draw(size_t bound)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % bound;
}

static size_t draw_size(void)
{
    static const size_t edges[] = {FRAME_LEAST_BYTES, FRAME_SMALL_BYTES, FRAME_BYTES};
    size_t kind = draw(32);
    if (kind == 0)
        return draw(LANE_BYTES / 2);
    if (kind < 8)
        return edges[draw(COUNT(edges))] + draw(3) - 1;
    return draw(kind < 14 ? FRAME_SMALL_BYTES : 20);
}

static const unsigned char *fill_source(struct round *round, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        round->source[round->at + i] = draw(256);
    return round->source + round->at;
}

static void put_block(struct round *round, size_t bytes, int pe)
{
    unsigned char *dest = round->lane + round->at;
    const unsigned char *source = fill_source(round, bytes);
    size_t kind = draw(4);
    memcpy(round->models[pe] + round->at, source, bytes);
    if (kind < 2) {
        (kind ? shmem_putmem_nbi : shmem_putmem)(dest, source, bytes, pe);
    } else {
        (kind % 2 ? shmem_putmem_signal_nbi : shmem_putmem_signal)(dest, source, bytes, &signals[me], 3,
                                                                   SHMEM_SIGNAL_ADD, pe);
        signals_sent[pe] += 3;
    }
    /* A blocking put has let go of its source. */
    if (kind % 2 == 0)
        memset(round->source + round->at, GUARD, bytes);
}

static void get_block(struct round *round, size_t bytes, int pe)
{
    size_t at = round->at;
    memcpy(round->wanted + at, round->models[pe] + at, bytes);
    if (draw(4)) {
        shmem_getmem_nbi(round->got + at, round->lane + at, bytes, pe);
    } else {
        shmem_getmem(round->got + at, round->lane + at, bytes, pe);
        EXPECT(memcmp(round->got + at, round->wanted + at, bytes) == 0);
    }
}

static void move_strided(struct round *round, size_t bytes, int pe)
{
    static const struct {
        size_t bytes;
        __typeof__(shmem_iput8) *put, *get;
    } widths[] = {{1, shmem_iput8, shmem_iget8},
                  {2, shmem_iput16, shmem_iget16},
                  {4, shmem_iput32, shmem_iget32},
                  {8, shmem_iput64, shmem_iget64},
                  {16, shmem_iput128, shmem_iget128}};
    size_t kind = draw(COUNT(widths)), width = widths[kind].bytes, at = round->at;
    ptrdiff_t to = 1 + (ptrdiff_t)draw(3), from = 1 + (ptrdiff_t)draw(3);
    size_t count = bytes / width / MAX(to, from);
    bool puts = draw(2);
    unsigned char *dest = (puts ? round->models[pe] : round->wanted) + at;
    const unsigned char *source = puts ? fill_source(round, bytes) : round->models[pe] + at;
    for (size_t i = 0; i < count; i++)
        memcpy(dest + i * to * width, source + i * from * width, width);
    if (puts)
        widths[kind].put(round->lane + at, source, to, from, count, pe);
    else
        widths[kind].get(round->got + at, round->lane + at, to, from, count, pe);
}

static void play_round(struct round *round)
{
    memset(round->got, GUARD, LANE_BYTES);
    memset(round->wanted, GUARD, LANE_BYTES);
    round->at = draw(WIDEST);
    for (size_t bytes; bytes = draw_size(), round->at + bytes + WIDEST < LANE_BYTES;
         round->at += bytes + draw(3)) {
        int pe = (int)draw(pes);
        size_t kind = draw(8);
        if (kind == 0) {
            round->at = roundup(round->at, WIDEST);
            move_strided(round, bytes, pe);
        } else {
            (kind < 5 ? put_block : get_block)(round, bytes, pe);
        }
    }
    shmem_quiet();
    EXPECT(memcmp(round->got, round->wanted, LANE_BYTES) == 0);
}

static uint64_t digest(const unsigned char *lane)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < LANE_BYTES; i++)
        sum = sum * 1099511628211U + lane[i];
    return sum;
}

/* The owner reads its lanes itself, so a get cannot hide a put's mistake. */
static void follow_a_model(lane_t *lanes, int rounds)
{
    static uint64_t digests[MOST_PES], sums[MOST_PES];
    static struct round round;
    round.lane = lanes[me];
    round.models = calloc(pes, sizeof(lane_t));
    for (int i = 0; i < rounds; i++)
        play_round(&round);
    for (int pe = 0; pe < pes; pe++) {
        shmem_p(&digests[me], digest(round.models[pe]), pe);
        shmem_p(&sums[me], signals_sent[pe], pe);
    }
    shmem_barrier_all();
    for (int pe = 0; pe < pes; pe++)
        EXPECT(digest(lanes[pe]) == digests[pe] && shmem_signal_fetch(&signals[pe]) == sums[pe]);
    shmem_barrier_all();
    free(round.models);
}

static void many_gets_are_outstanding(void)
{
    static int numbers[MANY], got[MANY];
    for (int i = 0; i < MANY; i++)
        numbers[i] = i * pes + me;
    shmem_barrier_all();
    for (int pe = 0; pe < pes; pe++) {
        for (int i = 0; i < MANY; i++)
            shmem_get_nbi(&got[MANY - 1 - i], &numbers[i], 1, pe);
        shmem_quiet();
        for (int i = 0; i < MANY; i++)
            EXPECT(got[MANY - 1 - i] == i * pes + pe);
    }
}

static void flags_follow_data(unsigned char *data)
{
    static const size_t sizes[] = {1, FRAME_SMALL_BYTES, FRAME_SMALL_BYTES + 1, FRAME_BYTES + 1, LANE_BYTES};
    static uint64_t flag;
    static lane_t source;
    for (int i = 1; i <= 2 * (int)COUNT(sizes); i++) {
        size_t bytes = sizes[i % COUNT(sizes)];
        memset(source, i, bytes);
        if (i % 2) {
            shmem_put_signal(data, source, bytes, &flag, i, SHMEM_SIGNAL_SET, next);
        } else {
            shmem_put(data, source, bytes, next);
            shmem_fence();
            shmem_atomic_set(&flag, i, next);
        }
        EXPECT(shmem_signal_wait_until(&flag, SHMEM_CMP_GE, i) == (uint64_t)i);
        EXPECT(data[bytes - 1] == i && is_filled(data, i, bytes));
        shmem_barrier_all();
    }
}

#define MOVE_ELEMENTS(type)                                                  \
    do {                                                                     \
        static type cells[3] = {1, 2, 3};                                    \
        shmem_p(&cells[1], 10 + me, next);                                   \
        shmem_barrier_all();                                                 \
        EXPECT(cells[0] == 1 && cells[1] == 10 + previous && cells[2] == 3); \
        EXPECT(shmem_g(&cells[1], next) == 10 + me);                         \
    } while (0)

static void transfers(void)
{
    static const long constant = 77;
    int rounds = count_rounds(20);
    lane_t *heap_lanes = shmem_calloc(pes, sizeof(lane_t));
    state = me;
    follow_a_model(heap_lanes, rounds);
    follow_a_model(static_lanes, rounds);
    many_gets_are_outstanding();
    flags_follow_data(heap_lanes[0]);
    MOVE_ELEMENTS(char);
    MOVE_ELEMENTS(short);
    MOVE_ELEMENTS(float);
    MOVE_ELEMENTS(long double);
    EXPECT(shmem_g(&constant, next) == 77);
    shmem_free(heap_lanes);
}

/* With no call of the library's. It yields, since PEs may outnumber cores. */
static void compute_until(const long *flag, long value)
{
    while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) != value)
        sched_yield();
}

static void work_on_a_busy_pe(int pe, long round)
{
    static lane_t source, got;
    static long counter;
    memset(source, (int)(round % 256), LANE_BYTES);
    shmem_putmem(static_lanes, source, LANE_BYTES, pe);
    shmem_quiet();
    shmem_getmem(got, static_lanes, LANE_BYTES, pe);
    EXPECT(memcmp(got, source, LANE_BYTES) == 0);
    EXPECT(shmem_atomic_fetch_inc(&counter, pe) == round - 1);
}

/* It hangs if a transfer needs a further call at either end. */
static void busy(void)
{
    static long released, token, burst[8];
    long rounds = count_rounds(10);
    for (long round = 1; round <= rounds; round++) {
        for (int pe = 1; me == 0 && pe < pes; pe++) {
            work_on_a_busy_pe(pe, round);
            shmem_p(&released, round, pe);
        }
        if (me != 0) {
            compute_until(&released, round);
            compute_until(&token, round);
        }
        /* A put that closely follows others is held back for a shared frame. */
        for (size_t i = 0; round % 2 && i < COUNT(burst); i++)
            shmem_p(&burst[i], round, next);
        shmem_p(&token, round, next);
        if (me == 0)
            compute_until(&token, round);
    }
    /* Finalizing would send the last token. */
    if (me != 0)
        compute_until(&released, -1);
    for (int pe = 1; me == 0 && pe < pes; pe++)
        shmem_p(&released, -1, pe);
}

const struct scene transfer_scenes[] = {SCENE(transfers), SCENE(busy), {0}};
