#include "libgcomm/mpi/election.h"

#include "libgcomm/base/thinning.h"
#include "libgcomm/mpi/direct.h"
#include "libgcomm/mpi/runtime.h"
#include "libgcomm/mpi/teams.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    /* Up to here a vote would slow calls on host buffers too much. */
    SMALL_BYTES = 8 << 10,
};

enum ballot {
    BALLOT_USES_GPU = 1, /* now, or since the last vote */
    BALLOT_IS_LARGE = 2,
    BALLOT_OBJECTS = 4,
};

/* An attribute of each communicator. */
struct electorate {
    int size;
    bool is_in_world;
    bool has_used_gpu; /* since the last vote */
    struct thinning votes;
    int ranks[]; /* in MPI_COMM_WORLD */
};

static int key;
static atomic_bool has_key;

static bool has_blocks(const struct routine *routine)
{
    return routine->pattern != PATTERN_BROADCAST && routine->pattern != PATTERN_REDUCE &&
           routine->pattern != PATTERN_ALLREDUCE;
}

static bool is_given(const struct places *at, const word *arguments)
{
    return at->buffer >= 0 && arguments[at->buffer] != mpi.in_place;
}

/* Up to just past SMALL_BYTES elements. It is -1 for a derived datatype. */
static int64_t glance_at_block(const struct routine *routine, const word *arguments, const struct places *at)
{
    uint64_t count = routine->is_large ? (uint64_t)arguments[at->count] : (uint32_t)arguments[at->count];
    int64_t bytes = (int64_t)MIN(count, SMALL_BYTES + 1) * abi_basic_bytes(abi_handle(arguments[at->type]));
    return count && !bytes ? -1 : bytes;
}

/* Only the root of an intercommunicator knows which buffers count, so all must be small. */
static bool is_surely_small(const struct routine *routine, const word *arguments)
{
    int64_t most_blocks = has_blocks(routine) ? abi_world_size() : 1;
    for (const struct places *at = routine->places; at < routine->places + SIDE_COUNT; at++) {
        int64_t bytes = is_given(at, arguments) ? glance_at_block(routine, arguments, at) : 0;
        if (bytes < 0 || bytes * most_blocks > SMALL_BYTES)
            return false;
    }
    return true;
}

/* Within one group, by a buffer that counts at every rank. */
static bool is_surely_large(const struct routine *routine, const word *arguments, int size)
{
    enum side side = routine->pattern == PATTERN_SCATTER ? RECV : SEND;
    const struct places *at = &routine->places[is_given(&routine->places[side], arguments) ? side : !side];
    return glance_at_block(routine, arguments, at) * (has_blocks(routine) ? size : 1) > SMALL_BYTES;
}

/* As glance_at_block, for all blocks. */
static int64_t glance_at_allgatherv(const struct routine *routine, const word *arguments, handle comm)
{
    struct places at = routine->places[RECV];
    const void *counts = (void *)arguments[at.count];
    int64_t bytes = abi_basic_bytes(abi_handle(arguments[at.type])), total = 0;
    int is_inter = false, size = 0;
    if (!counts || !bytes || mpi.Comm_test_inter(comm, &is_inter) || is_inter || mpi.Comm_size(comm, &size))
        return -1;
    for (int rank = 0; rank < size; rank++) {
        uint64_t count =
            routine->is_large ? ((const uint64_t *)counts)[rank] : ((const uint32_t *)counts)[rank];
        total += (int64_t)MIN(count, SMALL_BYTES + 1);
    }
    return total * bytes;
}

/* Each call that could have a vote takes one skip, on the quick way or the slow, so the ranks stay in step.
 */
static bool take_skip(struct electorate *electorate)
{
    return thinning_skips(&electorate->votes) || !electorate->is_in_world;
}

bool election_pass_over(const struct routine *routine, const word *arguments)
{
    bool is_even = routine->places[RECV].displacements < 0;
    if (is_even && is_surely_small(routine, arguments))
        return true;
    handle comm = abi_handle(arguments[strlen(routine->signature) - 1]);
    if (!comm || comm == mpi.no_comm)
        return false;
    if (!is_even && routine->pattern == PATTERN_ALLGATHER) {
        int64_t bytes = glance_at_allgatherv(routine, arguments, comm);
        if (bytes <= SMALL_BYTES)
            return bytes >= 0;
    }
    /* An alltoallv of any size could have a vote. */
    struct electorate *electorate = NULL;
    int is_known = false;
    return has_key && mpi.Comm_get_attr(comm, key, &electorate, &is_known) == 0 && is_known &&
           (!is_even || is_surely_large(routine, arguments, electorate->size)) && take_skip(electorate);
}

/* Of all blocks together. */
static bool is_large(const struct buffers *buffers, enum side side)
{
    const struct buffer *buffer = &buffers->sides[side];
    int64_t count = buffer->count * (has_blocks(buffers->routine) ? buffers->size : 1);
    for (int rank = 0; buffer->counts.array && rank < buffer->block_count; rank++)
        count += buffers_block(buffer, rank).count;
    return count * buffer->datatype.bytes > SMALL_BYTES;
}

static int forget(handle comm, int own_key, void *electorate, void *state)
{
    free(electorate);
    return 0;
}

static void make_key(void)
{
    has_key = mpi.Comm_create_keyval(abi_copy_nothing, forget, &key, NULL) == 0;
}

/* A process that was spawned or connected may be running without gcomm. */
static bool find_world_ranks(const struct buffers *buffers, int *ranks)
{
    handle group = 0, world = 0;
    int *own = runtime_allocate(routine_name(buffers->routine), buffers->size, sizeof *own);
    for (int rank = 0; rank < buffers->size; rank++)
        own[rank] = rank;
    mpi.Comm_group(buffers->comm, &group);
    mpi.Comm_group(mpi.world, &world);
    bool are_all_there = mpi.Group_translate_ranks(group, buffers->size, own, world, ranks) == 0;
    for (int rank = 0; rank < buffers->size; rank++)
        are_all_there &= ranks[rank] != mpi.undefined;
    mpi.Group_free(&group);
    mpi.Group_free(&world);
    free(own);
    return are_all_there;
}

static struct electorate *find_electorate(const struct buffers *buffers)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct electorate *electorate = NULL;
    int is_known = false;
    pthread_once(&once, make_key);
    mpi.Comm_get_attr(buffers->comm, key, &electorate, &is_known);
    if (is_known)
        return electorate;
    electorate =
        runtime_allocate(routine_name(buffers->routine), 1, sizeof *electorate + buffers->size * sizeof(int));
    electorate->size = buffers->size;
    electorate->is_in_world = find_world_ranks(buffers, electorate->ranks);
    mpi.Comm_set_attr(buffers->comm, key, electorate);
    return electorate;
}

/* The ranks wait for one another here, inside the MPI, so its pending messages keep moving. */
static bool vote(const struct buffers *buffers, struct electorate *electorate, unsigned char ballot)
{
    unsigned char all;
    if (mpi.Allreduce(&ballot, &all, 1, mpi.byte, mpi.bitwise_or, buffers->comm))
        return false;
    electorate->has_used_gpu = false;
    thinning_count_vote(&electorate->votes, THINNING_SLOWLY, all & BALLOT_USES_GPU);
    return all & BALLOT_IS_LARGE && !(all & BALLOT_OBJECTS);
}

static bool serve_alone(const struct buffers *buffers)
{
    struct direct direct;
    bool is_possible = direct_prepare(buffers, &direct);
    if (is_possible)
        direct_run(&direct, NULL);
    direct_release(&direct);
    return is_possible;
}

static bool serve_by_vote(const struct buffers *buffers, bool uses_gpu, unsigned char ballot)
{
    const char *function = routine_name(buffers->routine);
    struct electorate *electorate = find_electorate(buffers);
    electorate->has_used_gpu |= uses_gpu;
    if (take_skip(electorate))
        return false;
    struct direct direct = {0};
    struct mpi_team *team =
        uses_gpu && direct_prepare(buffers, &direct)
            ? teams_acquire(function, electorate->ranks, buffers->size, buffers->rank, direct.context)
            : NULL;
    ballot |= (electorate->has_used_gpu ? BALLOT_USES_GPU : 0) | (team ? 0 : BALLOT_OBJECTS);
    bool is_carried = vote(buffers, electorate, ballot) && team;
    if (is_carried)
        direct_run(&direct, teams_open(function, team));
    if (team)
        teams_release();
    direct_release(&direct);
    return is_carried;
}

bool election_serve(const struct buffers *buffers, bool uses_gpu)
{
    if (buffers->size <= 1 || buffers->is_between_groups)
        return buffers->size == 1 && !buffers->is_between_groups && uses_gpu && serve_alone(buffers);
    bool is_alltoallv = buffers->routine->places[SEND].displacements >= 0;
    bool has_large_data = is_large(buffers, buffers->sides[RECV].block_count ? RECV : SEND) ||
                          (is_alltoallv && is_large(buffers, SEND));
    /* The ranks of an alltoallv know only their own sizes. */
    return (has_large_data || is_alltoallv) && abi_world_size() &&
           serve_by_vote(buffers, uses_gpu, has_large_data ? BALLOT_IS_LARGE : 0);
}
