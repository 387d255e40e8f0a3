/* A rail's proof, on a stand-in for a card whose own timer never sends a lost packet again in time. */
#include "libgcomm/transport/verbs_proof.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum {
    REGION_BYTES = 16 << 10,
};

struct verbs_library ibv;
static _Alignas(uint64_t) char own_memory[REGION_BYTES], peers_memory[REGION_BYTES];
static struct verbs_request requests[VERBS_RAIL_DEPTH];
static int posted, arrived, polled;
static int64_t now_ns, outage_ns;

/* These two stand in for the C library's, so that seconds take no time. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    (void)clock_id;
    now_ns += 1000;
    *tp = (struct timespec){now_ns / 1000000000, now_ns % 1000000000};
    return 0;
}

int nanosleep(const struct timespec *requested_time, struct timespec *remaining)
{
    (void)remaining;
    now_ns += requested_time->tv_nsec;
    return 0;
}

gcomm_status_t verbs_region_allocate(const struct verbs_card *card, size_t bytes, int access,
                                     struct ibv_mr **region)
{
    static struct ibv_mr own = {.addr = own_memory};
    (void)card, (void)access;
    assert_true(bytes <= REGION_BYTES);
    *region = &own;
    return GCOMM_OK;
}

/* A packet that arrives out of turn makes the peer ask for those before it. */
int verbs_rail_post(const struct verbs_rail *rail, const struct verbs_request *request)
{
    (void)rail;
    assert_true(posted < VERBS_RAIL_DEPTH);
    requests[posted++] = *request;
    for (; now_ns >= outage_ns && arrived < posted; arrived++) {
        const struct verbs_request *next = &requests[arrived];
        if (next->verb == VERBS_WRITE)
            memcpy(peers_memory + next->remote.address, next->local.address, next->bytes);
        else
            memcpy(next->local.address, peers_memory + next->remote.address, next->bytes);
    }
    return 0;
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *completions)
{
    (void)cq, (void)most;
    if (polled == arrived)
        return 0;
    polled++;
    *completions = (struct ibv_wc){.status = IBV_WC_SUCCESS};
    return 1;
}

/* Returns the failure. */
static const char *prove_after_outage(int64_t outage_ms)
{
    struct ibv_context context = {.ops.poll_cq = poll_cq};
    struct verbs_rail rail = {.completions = &(struct ibv_cq){.context = &context}};
    struct verbs_proof proof;
    posted = arrived = polled = 0;
    outage_ns = now_ns + outage_ms * 1000000;
    memset(peers_memory, 0, sizeof peers_memory);
    assert_int_equal(verbs_proof_prepare(&rail, false, &proof), GCOMM_OK);
    verbs_proof_run(&proof, 1);
    return proof.failure;
}

static void a_healthy_rail_gets_one_write_and_one_read(void **state)
{
    (void)state;
    assert_null(prove_after_outage(0));
    assert_int_equal(posted, 2);
}

static void a_rail_that_loses_its_first_packets_passes_and_keeps_no_completion(void **state)
{
    (void)state;
    for (int outage_ms = 1; outage_ms < 2600; outage_ms += 500) {
        assert_null(prove_after_outage(outage_ms));
        assert_int_equal(polled, posted);
    }
}

static void a_dead_rail_fails_within_seconds(void **state)
{
    (void)state;
    int64_t since_ns = now_ns;
    assert_string_equal(prove_after_outage(60000), "no answer");
    assert_in_range((now_ns - since_ns) / 1000000, 2000, 4000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_rail_gets_one_write_and_one_read),
        cmocka_unit_test(a_rail_that_loses_its_first_packets_passes_and_keeps_no_completion),
        cmocka_unit_test(a_dead_rail_fails_within_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
