/* Each PE's requests to the next one's GPU heap, which here is an array. That PE may be on the same node, as
 * where GPUs are hidden from one another. Puts stay pending until something must see them. */
#include "libgcomm/api/onesided_call.h"
#include "libgcomm/onesided/remote.h"

#include <stdio.h>
#include <stdlib.h>

#define CHECK(condition) ((condition) ? (void)0 : gcommi_refuse("the test", "line %d", __LINE__))

static _Alignas(uint64_t) char pending[2 * FRAME_GPU_BYTES], heap[sizeof pending];

static char *resolve(uint64_t offset, size_t bytes)
{
    return offset < sizeof pending && bytes <= sizeof pending - offset ? pending + offset : NULL;
}

static void settle(void)
{
    memcpy(heap, pending, sizeof heap);
}

static void put(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
}

static void get(char *to, const char *from, size_t bytes)
{
    settle();
    put(to, from, bytes);
}

static uint64_t apply(char *at, struct word_atomic atomic, bool fetches)
{
    uint64_t before = word_apply(at, atomic);
    if (fetches)
        settle();
    return before;
}

static void ask(int pe, enum frame_kind kind, size_t offset, size_t bytes, const void *payload, void *reply)
{
    struct frame_request request = {kind, WORD_ADD, FRAME_GPU_REGION, .offset = offset, bytes};
    CHECK(remote_ask(pe, &request, payload, reply, reply != NULL) == GCOMM_OK);
}

int main(void)
{
    static const struct frame_gpu way = {resolve, put, get, apply, settle};
    static const size_t sizes[] = {1, FRAME_SMALL_BYTES, FRAME_SMALL_BYTES + 1, FRAME_GPU_BYTES};
    static char sent[FRAME_GPU_BYTES], got[sizeof sent];
    gcommi_open("main", false);
    CHECK(core_serve(world_find_team(GCOMM_WORLD)) == GCOMM_OK);
    frame_use_gpu(&way);
    int pe = gcomm_rank(GCOMM_WORLD), count = gcomm_size(GCOMM_WORLD), next = (pe + 1) % count;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        gcomm_barrier(GCOMM_WORLD);
        memset(sent, (int)(next + i + 1), sizes[i]);
        ask(next, FRAME_PUT, 11, sizes[i], sent, NULL);
        gcommi_quiet("main");
        gcomm_barrier(GCOMM_WORLD);
        CHECK(heap[11] == (char)(pe + i + 1) && heap[10 + sizes[i]] == heap[11] && !heap[11 + sizes[i]]);
        gcomm_barrier(GCOMM_WORLD);
        ask(next, FRAME_GET, 11, sizes[i], NULL, got);
        CHECK(memcmp(got, sent, sizes[i]) == 0);
    }
    uint64_t fetched = 0;
    ask(next, FRAME_ATOMIC, 0, sizeof fetched, &(struct frame_operands){.operand = 5}, NULL);
    ask(next, FRAME_FETCHING_ATOMIC, 0, sizeof fetched, &(struct frame_operands){.operand = 1}, &fetched);
    CHECK(fetched == 5);
    gcommi_close("main");
    if (pe == 0)
        printf("%d PEs are right\n", count);
    return EXIT_SUCCESS;
}
