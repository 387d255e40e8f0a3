/* one_sided CARD CARD: joins two cards of this machine by a rail, and checks each one-sided operation. */
#include "libgcomm/transport/verbs_proof.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)  \
    ((condition) ? (void)0 \
                 : errx(EXIT_FAILURE, "line %d: expected %s (%s)", __LINE__, #condition, error_message()))

enum {
    REGION_BYTES = 100000,
};

static struct verbs_ports ports;
static struct verbs_rail rails[2];
static struct ibv_mr *own;

static void join(char **names)
{
    struct verbs_rail_end ends[2];
    for (int side = 0; side < 2; side++) {
        int index = 0;
        while (strcmp(ports.ports[index].card, names[side]) != 0)
            EXPECT(++index < (int)ports.count);
        const struct verbs_port *port = &ports.ports[index];
        EXPECT(verbs_rail_open(verbs_card_of_port(index), port, &rails[side]) == GCOMM_OK);
        ends[side] = (struct verbs_rail_end){port, port->addresses, rails[side].pair->qp_num,
                                             rails[side].first_packet};
    }
    for (int side = 0; side < 2; side++)
        EXPECT(verbs_rail_connect(&rails[side], &ends[side], &ends[!side]) == 0);
}

static void prove(void)
{
    struct verbs_proof proofs[2];
    for (int side = 0; side < 2; side++)
        EXPECT(verbs_proof_prepare(&rails[side], true, &proofs[side]) == GCOMM_OK);
    for (int side = 0; side < 2; side++)
        proofs[side].remote = verbs_remote_at(proofs[!side].region, 0);
    verbs_proof_run(proofs, 2);
    for (int side = 0; side < 2; side++) {
        EXPECT(!proofs[side].failure && rails[side].has_atomics);
        verbs_region_free(&proofs[side].region);
    }
}

static bool works(enum verbs_verb verb, struct verbs_remote remote, uint32_t bytes, uint64_t operand,
                  uint64_t expected)
{
    struct ibv_wc completion;
    EXPECT(verbs_rail_post(rails, &(struct verbs_request){verb, 7, verbs_local_at(own, 0), bytes, remote,
                                                          operand, expected}) == 0);
    while (!verbs_rail_poll(rails, &completion, 1))
        ;
    EXPECT(completion.wr_id == 7);
    return completion.status == IBV_WC_SUCCESS;
}

static struct ibv_mr *allocate(int side, int access)
{
    struct ibv_mr *region;
    EXPECT(verbs_region_allocate(rails[side].card, REGION_BYTES, access, &region) == GCOMM_OK);
    return region;
}

static void move_data(const struct ibv_mr *far)
{
    char *here = own->addr, *there = far->addr;
    for (uint32_t bytes = 1; bytes < REGION_BYTES; bytes *= 16) {
        memset(here, 5, REGION_BYTES);
        memset(there, 0, REGION_BYTES);
        EXPECT(works(VERBS_WRITE, verbs_remote_at(far, 3), bytes, 0, 0));
        EXPECT(!there[2] && memcmp(there + 3, here, bytes) == 0 && !there[3 + bytes]);
        memset(there + 3, 6, bytes + 1);
        EXPECT(works(VERBS_READ, verbs_remote_at(far, 3), bytes, 0, 0));
        EXPECT(memcmp(there + 3, here, bytes) == 0 && here[bytes] == 5);
    }
}

static void change_word(const struct ibv_mr *far)
{
    uint64_t *fetched = own->addr, *word = (uint64_t *)far->addr + 1;
    struct verbs_remote remote = verbs_remote_at(far, sizeof *word);
    *word = 40;
    EXPECT(works(VERBS_FETCH_ADD, remote, sizeof *word, 1ULL << 40, 0) && *fetched == 40 &&
           *word == 40 + (1ULL << 40));
    *word = 41;
    EXPECT(works(VERBS_COMPARE_SWAP, remote, sizeof *word, 9, 40) && *fetched == 41 && *word == 41);
    EXPECT(works(VERBS_COMPARE_SWAP, remote, sizeof *word, 9, 41) && *fetched == 41 && *word == 9);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3 && verbs_cards_list(&(struct roster){0}, &ports) == VERBS_USABLE);
    join(argv + 1);
    prove();
    own = allocate(0, 0);
    struct ibv_mr *open =
        allocate(1, IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);
    struct ibv_mr *readable = allocate(1, IBV_ACCESS_REMOTE_READ);
    move_data(open);
    change_word(open);
    EXPECT(!works(VERBS_WRITE, verbs_remote_at(readable, 0), 8, 0, 0) && !*(uint64_t *)readable->addr);
    for (int side = 0; side < 2; side++)
        verbs_rail_close(&rails[side]);
    verbs_region_free(&own);
    verbs_region_free(&open);
    verbs_region_free(&readable);
}
