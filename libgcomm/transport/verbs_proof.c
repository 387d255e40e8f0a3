#include "libgcomm/transport/verbs_proof.h"

#include "libgcomm/base/backoff.h"

#include <string.h>

enum {
    PATTERN_BYTES = 4096, /* a packet of the largest MTU, which a switch may be too narrow for */
    /* Only naps count, in case the process is stopped. */
    PATIENCE_MS = 3000,
    /* A card may take 9 s to send a lost packet again by itself. But a later packet makes the peer's card ask
     * for it, or acknowledges it too, so the write is repeated. */
    REPEAT_MS = 250,
    FIRST_REQUESTS = 4,
    ADDEND = 0x0102,
};

_Static_assert(FIRST_REQUESTS + PATIENCE_MS / REPEAT_MS <= VERBS_RAIL_DEPTH, "a rail takes all repeats");

struct area {
    uint8_t peers_pattern[PATTERN_BYTES], pattern[PATTERN_BYTES], echo[PATTERN_BYTES];
    uint64_t peers_sum, fetched[2];
};

gcomm_status_t verbs_proof_prepare(struct verbs_rail *rail, bool has_atomics, struct verbs_proof *proof)
{
    *proof = (struct verbs_proof){.rail = rail};
    return verbs_region_allocate(rail->card, sizeof(struct area),
                                 IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                                     (has_atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0),
                                 &proof->region);
}

static void post(struct verbs_proof *proof, enum verbs_verb verb, size_t local, size_t remote, uint32_t bytes)
{
    struct verbs_request request = {verb, .local = verbs_local_at(proof->region, local), .bytes = bytes,
                                    .remote = {proof->remote.address + remote, proof->remote.key},
                                    .operand = ADDEND};
    if (verbs_rail_post(proof->rail, &request))
        proof->failure = "the card refused a request";
    proof->awaited++;
}

static void write_pattern(struct verbs_proof *proof)
{
    post(proof, VERBS_WRITE, offsetof(struct area, pattern), offsetof(struct area, peers_pattern),
         PATTERN_BYTES);
}

/* A responder runs a read or an atomic operation only after the writes and atomic operations before it. */
static void begin(struct verbs_proof *proof)
{
    struct area *area = proof->region->addr;
    for (size_t i = 0; i < PATTERN_BYTES; i++)
        area->pattern[i] = 1 + (proof->rail->first_packet + i) % 251;
    write_pattern(proof);
    post(proof, VERBS_READ, offsetof(struct area, echo), offsetof(struct area, peers_pattern), PATTERN_BYTES);
    for (size_t i = 0; i < 2 && proof->rail->has_atomics; i++)
        post(proof, VERBS_FETCH_ADD, offsetof(struct area, fetched) + i * sizeof(uint64_t),
             offsetof(struct area, peers_sum), sizeof(uint64_t));
}

static bool is_running(struct verbs_proof *proof)
{
    struct ibv_wc completion;
    while (!proof->failure && proof->awaited && verbs_rail_poll(proof->rail, &completion, 1) > 0) {
        if (completion.status != IBV_WC_SUCCESS)
            proof->failure = ibv.wc_status_str(completion.status);
        proof->awaited--;
    }
    return !proof->failure && proof->awaited;
}

static void judge(struct verbs_proof *proof)
{
    const struct area *area = proof->region->addr;
    if (proof->awaited)
        proof->failure = "no answer";
    else if (memcmp(area->pattern, area->echo, PATTERN_BYTES) != 0)
        proof->failure = "data came back changed";
    /* Messages need no atomics, so a card that answers in another byte order only goes without them. */
    proof->rail->has_atomics &= !area->fetched[0] && area->fetched[1] == ADDEND;
}

void verbs_proof_run(struct verbs_proof *proofs, int count)
{
    for (int i = 0; i < count; i++)
        if (!proofs[i].failure)
            begin(&proofs[i]);
    for (int64_t since_ns = clock_now_ns(), napped_ns = 0, repeated_ns = 0;;) {
        bool any_is_running = false;
        for (int i = 0; i < count; i++)
            any_is_running |= is_running(&proofs[i]);
        if (!any_is_running || napped_ns >= PATIENCE_MS * 1000000LL)
            break;
        if (napped_ns - repeated_ns >= REPEAT_MS * 1000000LL) {
            repeated_ns = napped_ns;
            for (int i = 0; i < count; i++)
                if (is_running(&proofs[i]))
                    write_pattern(&proofs[i]);
        }
        long nap_ns = backoff_yield_or_nap(since_ns);
        if (nap_ns)
            backoff_nap(nap_ns);
        napped_ns += nap_ns;
    }
    for (int i = 0; i < count; i++)
        if (!proofs[i].failure)
            judge(&proofs[i]);
}
