#include "tests/runtime/sweep_case.h"

#include "libgcomm/api/world.h"
#include "tests/runtime/reference.h"

#include <string.h>

enum {
    PERIOD = 509, /* elements after which the inputs repeat; a prime */
    EVERYONE = -1,
};

static uint64_t draw(const struct test_case *test, uint64_t a, uint64_t b)
{
    return random_next(&(uint64_t){test->seed + (a * CASE_MOST_RANKS + b) * 0x51ed270b});
}

static bool is_pairwise(enum call_kind kind)
{
    return kind == CALL_ALLTOALL || kind == CALL_ALLTOALLV || kind == CALL_SEND;
}

static bool sends_blocks(enum call_kind kind)
{
    return is_pairwise(kind) || kind == CALL_REDUCE_SCATTER || kind == CALL_SCATTER;
}

static bool receives_blocks(enum call_kind kind)
{
    return is_pairwise(kind) || kind == CALL_GATHER || kind == CALL_ALLGATHER || kind == CALL_ALLGATHERV;
}

static bool has_counts(enum call_kind kind)
{
    return kind == CALL_ALLGATHERV || kind == CALL_ALLTOALLV || kind == CALL_SEND;
}

int case_blocks(enum call_kind kind, int size)
{
    return sends_blocks(kind) || receives_blocks(kind) ? size : 1;
}

static bool is_symmetric(const struct test_case *test)
{
    return test->seed % 2;
}

static size_t count_between(const struct test_case *test, int from, int to)
{
    if (!has_counts(test->kind) || from + to == 1)
        return test->count;
    uint64_t choice = test->kind == CALL_ALLGATHERV ? draw(test, from, 0) + (from == 0)
                      : is_symmetric(test)          ? draw(test, MIN(from, to), MAX(from, to))
                                                    : draw(test, from, to);
    return choice % 4 == 0 ? 0 : choice % 4 == 1 ? test->count : (choice >> 8) % (test->count + 1);
}

static size_t count_of(const struct test_case *test, int from, int to)
{
    return count_between(test, from, test->kind == CALL_ALLGATHERV ? 1 : to);
}

/* With offsets of its own, a rank has the blocks backwards, and gaps between them. */
static bool has_offsets(const struct test_case *test, int rank)
{
    return has_counts(test->kind) && draw(test, rank, 1) >> 20 & 1;
}

static struct blocks lay_out(const struct test_case *test, int rank, bool is_send)
{
    int size = gcomm_size(test->team);
    bool has_many = is_send ? sends_blocks(test->kind) : receives_blocks(test->kind);
    struct blocks blocks = {0};
    size_t next = 0;
    for (int peer = 0; peer < size; peer++) {
        blocks.counts[peer] = is_send ? count_of(test, rank, peer) : count_of(test, peer, rank);
        blocks.offsets[peer] = !has_many                 ? 0
                               : has_offsets(test, rank) ? (size - 1 - peer) * test->count
                                                         : next;
        next += blocks.counts[peer];
        if (blocks.counts[peer])
            blocks.extent = MAX(blocks.extent, blocks.offsets[peer] + blocks.counts[peer]);
    }
    bool is_only_for_root = is_send ? test->kind == CALL_BROADCAST || test->kind == CALL_SCATTER
                                    : test->kind == CALL_REDUCE || test->kind == CALL_GATHER;
    if (is_only_for_root && rank != test->root)
        blocks.extent = 0;
    return blocks;
}

struct own_part case_own_part(const struct test_case *test, bool in_place)
{
    int rank = gcomm_rank(test->team);
    struct own_part own = {lay_out(test, rank, true), lay_out(test, rank, false),
                           .has_offsets = has_offsets(test, rank)};
    own.is_in_place = in_place && own.send.extent && own.recv.extent && test->kind != CALL_SEND &&
                      (test->kind != CALL_ALLTOALLV || is_symmetric(test));
    if (own.is_in_place && !is_pairwise(test->kind)) {
        own.send.start = own.recv.offsets[rank];
        own.recv.start = own.send.offsets[rank];
    }
    return own;
}

double case_scale(const struct test_case *test, int rank)
{
    return ((int)(draw(test, rank, 2) % 15) - 7) / (test->type <= GCOMM_U64 ? 1 : 3.0);
}

static uint64_t input_of(const struct test_case *test, size_t index, int rank)
{
    return reference_random_element(test->type, &(uint64_t){draw(test, index % PERIOD, rank)});
}

static uint64_t reduced(const struct test_case *test, size_t index)
{
    const struct roster *roster = world_roster();
    const struct member *members = world_find_team(test->team)->layout.members;
    uint64_t of_nodes[CASE_MOST_RANKS], of_ranks[CASE_MOST_RANKS];
    int nodes = 0, size = gcomm_size(test->team);
    for (uint32_t node = 0; node < roster->table->node_count; node++) {
        int ranks = 0;
        for (int rank = 0; rank < size; rank++)
            if (roster_node_of(roster, members[rank].process) == node)
                of_ranks[ranks++] = reference_prepare(test->type, test->op, input_of(test, index, rank),
                                                      case_scale(test, rank));
        if (ranks)
            of_nodes[nodes++] = reference_reduce_node(test->type, test->op, of_ranks, ranks, size);
    }
    return reference_reduce_nodes(test->type, test->op, of_nodes, nodes, size);
}

static void draw_block(const struct test_case *test, char *block, size_t count, int giver, size_t first)
{
    size_t size = reference_size(test->type), bytes = count * size;
    for (size_t i = 0; i < MIN(count, PERIOD); i++)
        memcpy(block + i * size,
               &(uint64_t){giver == EVERYONE ? reduced(test, first + i) : input_of(test, first + i, giver)},
               size);
    for (size_t done = PERIOD * size; done < bytes; done *= 2)
        memcpy(block + done, block, MIN(done, bytes - done));
}

void case_draw_inputs(const struct test_case *test, const struct own_part *own, char *send)
{
    draw_block(test, send, own->send.extent, gcomm_rank(test->team), 0);
}

void case_draw_results(const struct test_case *test, const struct own_part *own, char *recv)
{
    int rank = gcomm_rank(test->team), blocks = receives_blocks(test->kind) ? gcomm_size(test->team) : 1;
    bool combines = test->kind <= CALL_REDUCE_SCATTER;
    for (int block = 0; own->recv.extent && block < blocks; block++) {
        int giver = receives_blocks(test->kind) ? block : test->root;
        draw_block(test, recv + own->recv.offsets[block] * reference_size(test->type),
                   own->recv.counts[block], combines ? EVERYONE : giver,
                   lay_out(test, giver, true).offsets[rank]);
    }
}

#define CALL(name, ...)                                                  \
    (stream ? gcomm_##name##_on_stream(__VA_ARGS__, test->team, *stream) \
            : gcomm_##name(__VA_ARGS__, test->team))

/* Each block goes as two messages, unless it is empty. */
static void call_in_messages(const struct test_case *test, const struct own_part *own, const char *send,
                             char *recv, const gcomm_stream_t *stream, uint64_t *state)
{
    int size = gcomm_size(test->team), made[2 * CASE_MOST_RANKS] = {0};
    gcomm_group_begin();
    for (int left = 4 * size; left > 0; left--) {
        int which = (int)(random_next(state) % size * 2 + random_next(state) % 2);
        while (made[which] == 2)
            which = (which + 1) % (2 * size);
        const struct blocks *blocks = which % 2 ? &own->send : &own->recv;
        int peer = which / 2, is_second = made[which]++;
        size_t whole = blocks->counts[peer], first = whole < 16 ? whole / 2 : 8;
        size_t count = is_second ? whole - first : first;
        size_t offset = (blocks->offsets[peer] + is_second * first) * reference_size(test->type);
        if (whole && which % 2)
            CALL(send, send + offset, count, test->type, peer);
        else if (whole)
            CALL(recv, recv + offset, count, test->type, peer);
    }
    gcomm_group_end();
}

void case_call(const struct test_case *test, const struct own_part *own, const char *send, char *recv,
               const gcomm_stream_t *stream, uint64_t *state)
{
#define DATA send, recv, test->count, test->type
#define BLOCKS(side) own->side.counts, own->has_offsets ? own->side.offsets : NULL
    gcomm_team_set_scale(test->team, case_scale(test, gcomm_rank(test->team)));
    if (test->kind == CALL_ALLREDUCE)
        CALL(allreduce, DATA, test->op);
    else if (test->kind == CALL_REDUCE)
        CALL(reduce, DATA, test->op, test->root);
    else if (test->kind == CALL_REDUCE_SCATTER)
        CALL(reduce_scatter, DATA, test->op);
    else if (test->kind == CALL_BROADCAST)
        CALL(broadcast, DATA, test->root);
    else if (test->kind == CALL_SCATTER)
        CALL(scatter, DATA, test->root);
    else if (test->kind == CALL_GATHER)
        CALL(gather, DATA, test->root);
    else if (test->kind == CALL_ALLGATHER)
        CALL(allgather, DATA);
    else if (test->kind == CALL_ALLGATHERV)
        CALL(allgatherv, send, recv, BLOCKS(recv), test->type);
    else if (test->kind == CALL_ALLTOALL)
        CALL(alltoall, DATA);
    else if (test->kind == CALL_ALLTOALLV)
        CALL(alltoallv, send, BLOCKS(send), recv, BLOCKS(recv), test->type);
    else
        call_in_messages(test, own, send, recv, stream, state);
}
