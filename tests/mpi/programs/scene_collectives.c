#include "scene.h"

#include <stdlib.h>

#define DEED(name, call)                    \
    static void name(const struct trial *t) \
    {                                       \
        call;                               \
    }

/* The same with MPI_IN_PLACE too, where `may` holds. */
#define DEEDS(name, may, call)                                       \
    static void name##_from(const struct trial *t, const void *send) \
    {                                                                \
        call;                                                        \
    }                                                                \
    DEED(name, name##_from(t, t->send))                              \
    DEED(name##_in_place, name##_from(t, (may) ? MPI_IN_PLACE : t->send))

#define ROOT (t->size - 1)
#define BLOCKS t->count, MPI_INT, t->recv, t->count, MPI_INT
#define REDUCTION(type, op) t->recv, t->count *(int)sizeof(int) / width(type), type, op

static int width(MPI_Datatype type)
{
    int bytes;
    MPI_Type_size(type, &bytes);
    return bytes;
}

/* Of different sizes, in reverse order, with gaps. Each pair of ranks trades equal amounts. */
struct uneven {
    int counts[MOST_RANKS], displacements[MOST_RANKS], bytes[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
};

static struct uneven uneven(const struct trial *t, int skew)
{
    struct uneven u;
    for (int rank = 0; rank < MOST_RANKS; rank++) {
        u.counts[rank] = (rank + skew) % 3 == 2 ? 0 : t->count + (rank + skew) % 3;
        /* Open MPI 4.1 and MPICH 4.0 each misplace some block of a rank that is alone. */
        u.displacements[rank] = (t->size - 1 - rank) * (t->count + 2) + (t->size > 1);
        u.bytes[rank] = u.displacements[rank] * (int)sizeof(int);
        u.types[rank] = (rank + skew) % 2 ? MPI_INT : MPI_SHORT;
    }
    return u;
}

#define UNEVEN(skew, call)             \
    struct uneven u = uneven(t, skew); \
    call

static void add(void *in, void *sum, int *count, MPI_Datatype *type)
{
    for (int i = 0; i < *count; i++)
        ((unsigned *)sum)[i] += ((unsigned *)in)[i];
}

static void own_operation(const struct trial *t)
{
    MPI_Op op;
    MPI_Op_create(add, true, &op);
    MPI_Allreduce(t->send, REDUCTION(MPI_INT, op), t->comm);
    MPI_Op_free(&op);
}

/* One rank's datatype keeps all from libgcomm. */
static void one_derived_type(const struct trial *t)
{
    MPI_Datatype block;
    MPI_Type_vector(t->count, 1, 2, MPI_INT, &block);
    MPI_Type_commit(&block);
    MPI_Allgather(t->send, t->count, MPI_INT, t->recv, t->rank ? t->count : 1, t->rank ? MPI_INT : block,
                  t->comm);
    MPI_Type_free(&block);
}

static void two_at_once(const struct trial *t)
{
    MPI_Request requests[2];
    MPI_Iallreduce(t->send, REDUCTION(MPI_INT, MPI_MAX), t->comm, &requests[0]);
    MPI_Ialltoall(t->send, t->count, MPI_INT, t->recv + t->count, t->count, MPI_INT, t->comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* The ends of the line have no neighbour. */
static void neighbours(const struct trial *t)
{
    MPI_Comm line;
    MPI_Cart_create(t->comm, 1, &t->size, (int[]){false}, false, &line);
    MPI_Neighbor_alltoall(t->send, BLOCKS, line);
    MPI_Neighbor_allgather(t->send, t->count, MPI_INT, t->recv + 2 * t->count, t->count, MPI_INT, line);
    MPI_Comm_free(&line);
}

static void graph_neighbours(const struct trial *t)
{
    MPI_Comm ring;
    MPI_Datatype type = MPI_INT;
    MPI_Dist_graph_create_adjacent(t->comm, 1, &t->previous, (int[]){1}, 1, &t->next, (int[]){1},
                                   MPI_INFO_NULL, false, &ring);
    MPI_Neighbor_alltoallw(t->send, &t->count, (MPI_Aint[]){4}, &type, t->recv, &t->count, (MPI_Aint[]){8},
                           &type, ring);
    MPI_Comm_free(&ring);
}

#ifdef MPICH
/* Open MPI takes no MPI_PROC_NULL in a graph. */
static void graph_with_ends(const struct trial *t)
{
    MPI_Comm line;
    int both[] = {t->rank ? t->previous : MPI_PROC_NULL, t->next ? t->next : MPI_PROC_NULL},
        weights[] = {1, 1};
    MPI_Dist_graph_create_adjacent(t->comm, 2, both, weights, 2, both, weights, MPI_INFO_NULL, false, &line);
    MPI_Neighbor_alltoall(t->send, BLOCKS, line);
    MPI_Comm_free(&line);
}
#endif

#if MPI_VERSION >= 4
static void persistent(const struct trial *t)
{
    MPI_Request request;
    MPI_Allreduce_init(MPI_IN_PLACE, REDUCTION(MPI_UNSIGNED, MPI_SUM), t->comm, MPI_INFO_NULL, &request);
    for (int i = 0; i < 2; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

static void large_counts(const struct trial *t)
{
    MPI_Count counts[MOST_RANKS];
    MPI_Aint displacements[MOST_RANKS];
    for (int rank = 0; rank < t->size; rank++) {
        counts[rank] = t->count;
        displacements[rank] = rank * (t->count + 1);
    }
    MPI_Allgatherv_c(t->send, t->count, MPI_INT, t->recv, counts, displacements, MPI_INT, t->comm);
}
#endif

/* In place, the rest of the buffer is undefined. */
static void tidy(const struct trial *t, const void *send, int count)
{
    if (send == MPI_IN_PLACE)
        gpu_copy(t->recv + count, t->send, sizeof(int) * (t->count + 1) * t->size);
}

// clang-format off
DEED(bcast, MPI_Bcast(t->recv, t->count, MPI_INT, ROOT, t->comm))
DEEDS(reduce, t->rank == 0, MPI_Reduce(send, REDUCTION(MPI_INT, MPI_MIN), 0, t->comm))
DEEDS(allreduce, true, MPI_Allreduce(send, REDUCTION(MPI_FLOAT, MPI_SUM), t->comm))
DEED(bitwise, MPI_Allreduce(t->send, REDUCTION(MPI_UINT8_T, MPI_BXOR), t->comm))
DEED(product, MPI_Allreduce(t->send, REDUCTION(MPI_LONG, MPI_PROD), t->comm))
DEED(complex_sum, MPI_Allreduce(t->send, REDUCTION(MPI_C_FLOAT_COMPLEX, MPI_SUM), t->comm))
DEED(offsets, MPI_Allreduce(t->send, REDUCTION(MPI_OFFSET, MPI_BXOR), t->comm))
DEED(long_doubles, MPI_Bcast(t->recv, t->count / 2, MPI_LONG_DOUBLE, ROOT, t->comm))
DEED(logical, MPI_Allreduce(t->send, REDUCTION(MPI_INT, MPI_LAND), t->comm))
DEED(located, MPI_Allreduce(t->send, REDUCTION(MPI_2INT, MPI_MAXLOC), t->comm))
DEEDS(scan, true, MPI_Scan(send, REDUCTION(MPI_INT, MPI_MAX), t->comm))
DEED(exscan, MPI_Exscan(t->send, REDUCTION(MPI_INT, MPI_MAX), t->comm))
DEEDS(reduce_blocks, true, MPI_Reduce_scatter_block(send, REDUCTION(MPI_INT, MPI_MAX), t->comm); tidy(t, send, t->count))
/* In place, MPICH 4.0 aborts on a large block that is longer than all before it. */
DEEDS(reduce_scatter, true, UNEVEN(send == MPI_IN_PLACE, MPI_Reduce_scatter(send, t->recv, u.counts, MPI_INT, MPI_MAX, t->comm)); tidy(t, send, u.counts[t->rank]))
DEEDS(gather, t->rank == ROOT, MPI_Gather(send, BLOCKS, ROOT, t->comm))
DEED(gatherv, UNEVEN(0, MPI_Gatherv(t->send, u.counts[t->rank], MPI_INT, t->recv, u.counts, u.displacements, MPI_INT, 0, t->comm)))
DEED(scatter, MPI_Scatter(t->send, BLOCKS, ROOT, t->comm))
DEED(scatter_in_place, MPI_Scatter(t->send, t->count, MPI_INT, t->rank == ROOT ? MPI_IN_PLACE : t->recv, t->count, MPI_INT, ROOT, t->comm))
DEED(scatterv, UNEVEN(0, MPI_Scatterv(t->send, u.counts, u.displacements, MPI_INT, t->recv, u.counts[t->rank], MPI_INT, 0, t->comm)))
DEEDS(allgather, true, MPI_Allgather(send, BLOCKS, t->comm))
DEEDS(allgatherv, true, UNEVEN(0, MPI_Allgatherv(send, u.counts[t->rank], MPI_INT, t->recv, u.counts, u.displacements, MPI_INT, t->comm)))
DEEDS(alltoall, true, MPI_Alltoall(send, BLOCKS, t->comm))
DEEDS(alltoallv, true, UNEVEN(t->rank, MPI_Alltoallv(send, u.counts, u.displacements, MPI_INT, t->recv, u.counts, u.displacements, MPI_INT, t->comm)))
DEED(alltoallw, UNEVEN(t->rank, MPI_Alltoallw(t->send, u.counts, u.bytes, u.types, t->recv, u.counts, u.bytes, u.types, t->comm)))
DEED(local, MPI_Reduce_local(t->send, REDUCTION(MPI_INT, MPI_MAX)))

static const struct deed deeds[] = {
    DIRECT(bcast), DIRECT(reduce), DIRECT(reduce_in_place), DIRECT(allreduce), DIRECT(allreduce_in_place),
    DIRECT(bitwise), DIRECT(product), DIRECT(complex_sum), DIRECT(reduce_blocks), DIRECT(reduce_blocks_in_place),
    DIRECT(gather), DIRECT(gather_in_place), DIRECT(scatter), DIRECT(scatter_in_place), DIRECT(allgather),
    DIRECT(allgather_in_place), DIRECT(allgatherv), DIRECT(allgatherv_in_place), DIRECT(alltoall),
    DIRECT(alltoall_in_place), STAGED(logical), STAGED(located), STAGED(own_operation), STAGED(one_derived_type),
    STAGED(scan), STAGED(scan_in_place), STAGED(exscan), STAGED(reduce_scatter), STAGED(reduce_scatter_in_place),
    STAGED(gatherv), STAGED(scatterv), STAGED(alltoallw), STAGED(local), STAGED(two_at_once), STAGED(neighbours),
    STAGED(graph_neighbours), DIRECT(offsets), DIRECT(long_doubles),
#ifdef MPICH
    STAGED(graph_with_ends),
#endif
#if MPI_VERSION >= 4
    STAGED(persistent), DIRECT(large_counts),
#endif
};
static const struct deed on_streams[] = {DIRECT(alltoallv), DIRECT(alltoallv_in_place)};
// clang-format on

enum {
    LARGE = 40003,
};

void scene_collectives(void)
{
    /* libgcomm has thresholds of its own, which only kernels reach. */
    static const int counts[] = {0, 3, LARGE, 1024, 2048, 2049, 300001};
    for (int i = 0; i < (gpu_mock_hook() ? 3 : COUNT_OF(counts)); i++) {
        scene_compare(deeds, COUNT_OF(deeds), counts[i], MPI_COMM_WORLD);
        if (counts[i] < LARGE || !gpu_mock_hook())
            scene_compare(on_streams, COUNT_OF(on_streams), counts[i], MPI_COMM_WORLD);
    }
}

/* Rank 0 of the world is alone in its group, and the root. */
static void between_groups(const struct trial *t)
{
    int world_rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    MPI_Gather(t->send, BLOCKS, world_rank ? 0 : MPI_ROOT, t->comm);
    MPI_Bcast(t->send, t->count, MPI_INT, !world_rank ? 0 : t->rank ? MPI_PROC_NULL : MPI_ROOT, t->comm);
}

void scene_groups(void)
{
    static const struct deed few[] = {DIRECT(bcast), DIRECT(allgather), DIRECT(reduce_blocks_in_place)};
    static const struct deed bridged[] = {STAGED(between_groups), STAGED(allgather), STAGED(alltoall)};
    int rank, size;
    MPI_Comm reversed, part, bridge;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    scene_compare(deeds, COUNT_OF(deeds), 3, MPI_COMM_SELF);
    scene_compare(on_streams, COUNT_OF(on_streams), 3, MPI_COMM_SELF);
    /* The second gets the team of the first. */
    for (int i = 0; i < 2; i++) {
        MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
        scene_compare(few, COUNT_OF(few), LARGE, reversed);
        MPI_Comm_free(&reversed);
    }
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &part);
    scene_compare(few, COUNT_OF(few), LARGE, part);
    if (size > 1) {
        MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, !rank, 0, &bridge);
        scene_compare(bridged, COUNT_OF(bridged), LARGE, bridge);
    }
}
