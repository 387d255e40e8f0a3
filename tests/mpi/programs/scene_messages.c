#include "scene.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define OUT(index) t->send + (index)*t->count, t->count, MPI_INT, t->next, index, t->comm
#define IN(index) t->recv + (index)*t->count, t->count, MPI_INT, t->previous, index, t->comm

/* clang-tidy knows only MPI_Wait and MPI_Waitall. NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker) */

static void blocking(const struct trial *t)
{
    MPI_Request request;
    MPI_Irecv(IN(0), &request);
    MPI_Ssend(OUT(0));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Isend(OUT(1), &request);
    MPI_Recv(IN(1), MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void short_message(const struct trial *t)
{
    MPI_Status status;
    int count;
    MPI_Sendrecv(t->send, t->count, MPI_INT, t->next, 0, t->recv, 2 * t->count, MPI_INT, MPI_ANY_SOURCE, 0,
                 t->comm, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == t->count && status.MPI_SOURCE == t->previous);
}

static void replacing(const struct trial *t)
{
    MPI_Sendrecv_replace(t->recv, t->count, MPI_INT, t->next, 0, t->previous, 0, t->comm, MPI_STATUS_IGNORE);
}

static void nobody(const struct trial *t)
{
    MPI_Request requests[3];
    MPI_Irecv(t->recv, t->count, MPI_INT, MPI_PROC_NULL, 0, t->comm, &requests[0]);
    MPI_Isend(t->send, t->count, MPI_INT, MPI_PROC_NULL, 0, t->comm, &requests[1]);
    MPI_Irecv(IN(1), &requests[2]);
    MPI_Cancel(&requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Barrier(t->comm);
}

static void matched(const struct trial *t)
{
    MPI_Request requests[3];
    MPI_Message message;
    MPI_Isend(OUT(0), &requests[0]);
    MPI_Isend(OUT(1), &requests[1]);
    MPI_Mprobe(t->previous, 0, t->comm, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(t->recv, t->count, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Mprobe(t->previous, 1, t->comm, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(t->recv + t->count, t->count, MPI_INT, &message, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
}

/* The receives differ in size, so that a status that is taken for another's shows. None is complete at once.
 */
#define COMPLETED_BY(name, step)                                               \
    static void name(const struct trial *t)                                    \
    {                                                                          \
        MPI_Request r[5] = {MPI_REQUEST_NULL};                                 \
        MPI_Status statuses[5];                                                \
        int flag = 0, indices[5] = {0};                                        \
        MPI_Irecv(IN(0), &r[1]);                                               \
        MPI_Irecv(IN(1), &r[3]);                                               \
        MPI_Barrier(t->comm);                                                  \
        MPI_Isend(t->send, t->count / 2, MPI_INT, t->next, 1, t->comm, &r[2]); \
        MPI_Issend(OUT(0), &r[4]);                                             \
        for (int i = 1; i < 5; i++)                                            \
            while (r[i] != MPI_REQUEST_NULL)                                   \
                (step);                                                        \
        (void)flag, (void)indices, (void)statuses;                             \
    }

COMPLETED_BY(waitall, MPI_Waitall(5, r, statuses))
COMPLETED_BY(waitany, MPI_Waitany(5, r, indices, MPI_STATUS_IGNORE))
COMPLETED_BY(waitsome, MPI_Waitsome(5, r, &flag, indices, MPI_STATUSES_IGNORE))
COMPLETED_BY(test, MPI_Test(&r[i], &flag, statuses))
COMPLETED_BY(testall, MPI_Testall(5, r, &flag, MPI_STATUSES_IGNORE))
COMPLETED_BY(testany, MPI_Testany(5, r, indices, &flag, statuses))
COMPLETED_BY(testsome, MPI_Testsome(5, r, &flag, indices, statuses))

/* The data is there before the wait, which must not bring it again. */
static void peeking(const struct trial *t)
{
    MPI_Request request;
    MPI_Irecv(IN(0), &request);
    MPI_Barrier(t->comm);
    MPI_Send(OUT(0));
    for (int is_complete = false; !is_complete;)
        MPI_Request_get_status(request, &is_complete, MPI_STATUS_IGNORE);
    gpu_copy(t->recv + t->count, t->recv, t->count * sizeof(int));
    gpu_copy(t->recv, t->send + t->count, t->count * sizeof(int));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void persistent(const struct trial *t)
{
    MPI_Request requests[2];
    MPI_Recv_init(IN(0), &requests[0]);
    MPI_Send_init(OUT(0), &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    gpu_copy(t->send, t->recv, t->count * sizeof(int));
    MPI_Start(&requests[0]);
    MPI_Start(&requests[1]);
    for (int i = 0; i < 2; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        MPI_Request_free(&requests[i]);
    }
}

/* The second must not get the first one's shadow. */
static void freed_sends(const struct trial *t)
{
    for (int i = 0; i < 2; i++) {
        MPI_Request request;
        MPI_Issend(OUT(i), &request);
        MPI_Request_free(&request);
        CHECK(request == MPI_REQUEST_NULL);
    }
    MPI_Barrier(t->comm);
    MPI_Recv(IN(0), MPI_STATUS_IGNORE);
    MPI_Recv(IN(1), MPI_STATUS_IGNORE);
    MPI_Barrier(t->comm);
}

static void bad_rank(const struct trial *t)
{
    MPI_Request request;
    MPI_Comm_set_errhandler(t->comm, MPI_ERRORS_RETURN);
    CHECK(MPI_Recv(t->recv, t->count, MPI_INT, t->size, 0, t->comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    CHECK(MPI_Isend(t->send, t->count, MPI_INT, t->size, 0, t->comm, &request) != MPI_SUCCESS);
    CHECK(MPI_Send(t->send, 1, MPI_DATATYPE_NULL, 0, 0, t->comm) != MPI_SUCCESS);
    CHECK(MPI_Bcast(t->recv, t->count, MPI_INT, t->size, t->comm) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(t->comm, MPI_ERRORS_ARE_FATAL);
}

/* The read stops short, at the end of the file. */
static void file(const struct trial *t)
{
    char name[64];
    MPI_File handle;
    snprintf(name, sizeof name, "scene-%d-%d", t->rank, getpid());
    CHECK(MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE,
                        MPI_INFO_NULL, &handle) == MPI_SUCCESS);
    CHECK(MPI_File_write(handle, t->send, t->count, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    CHECK(MPI_File_read_at(handle, 0, t->recv, 2 * t->count, MPI_INT, MPI_STATUS_IGNORE) == MPI_SUCCESS);
    MPI_File_close(&handle);
}

void scene_messages(void)
{
    static const struct deed deeds[] = {
        STAGED(blocking), STAGED(short_message), STAGED(replacing), STAGED(nobody),     STAGED(matched),
        STAGED(waitall),  STAGED(waitany),       STAGED(waitsome),  STAGED(test),       STAGED(testall),
        STAGED(testany),  STAGED(testsome),      STAGED(peeking),   STAGED(persistent), STAGED(freed_sends),
        STAGED(bad_rank), STAGED(file)};
    scene_compare(deeds, COUNT_OF(deeds), 5, MPI_COMM_WORLD);
    scene_compare(deeds, COUNT_OF(deeds), 30001, MPI_COMM_WORLD);
}

/* The datatype is freed while its requests are pending. The last element of the receive stays empty. */
static void trade(const struct trial *t, MPI_Datatype type, int offset, int count)
{
    MPI_Request requests[2];
    MPI_Type_commit(&type);
    MPI_Irecv(t->recv + offset, count + 1, type, t->previous, 0, t->comm, &requests[0]);
    MPI_Barrier(t->comm);
    MPI_Isend(t->send + offset, count, type, t->next, 0, t->comm, &requests[1]);
    MPI_Type_free(&type);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

#define TRADE(name, offset, count, ...)     \
    static void name(const struct trial *t) \
    {                                       \
        MPI_Datatype type;                  \
        __VA_ARGS__;                        \
        trade(t, type, offset, count);      \
    }

// clang-format off
TRADE(vector, 0, 3, MPI_Type_vector(50, 2, 5, MPI_INT, &type))
TRADE(backwards, 500, 2, MPI_Type_vector(50, 2, -5, MPI_INT, &type))
TRADE(permuted, 0, 9, MPI_Type_indexed(2, (int[]){1, 2}, (int[]){2, 0}, MPI_INT, &type))
TRADE(irregular, 0, 40, MPI_Type_indexed(4, (int[]){1, 3, 2, 2}, (int[]){1, 4, 9, 13}, MPI_INT, &type))
TRADE(columns, 0, 30, MPI_Datatype part; MPI_Type_vector(20, 1, 40, MPI_INT, &part); MPI_Type_create_resized(part, 0, 4, &type); MPI_Type_free(&part))
TRADE(face, 0, 1, MPI_Type_create_subarray(3, (int[]){8, 9, 10}, (int[]){6, 7, 2}, (int[]){1, 1, 8}, MPI_ORDER_C, MPI_INT, &type))
TRADE(padded, 0, 100, MPI_Type_dup(MPI_SHORT_INT, &type))
TRADE(sparse, 0, 1, MPI_Type_vector(3, 2, 90000, MPI_INT, &type))
TRADE(far_from_base, -(1L << 28), 2, MPI_Type_create_hindexed(1, (int[]){7}, (MPI_Aint[]){1L << 30}, MPI_INT, &type))
// clang-format on

/* Each fills the other's gaps, while both are pending. */
static void interleaved(const struct trial *t)
{
    MPI_Datatype every_other;
    MPI_Request requests[2];
    MPI_Type_vector(t->count, 1, 2, MPI_INT, &every_other);
    MPI_Type_commit(&every_other);
    for (int i = 0; i < 2; i++)
        MPI_Irecv(t->recv + i, 1, every_other, t->previous, i, t->comm, &requests[i]);
    MPI_Barrier(t->comm);
    MPI_Send(OUT(0));
    MPI_Send(OUT(1));
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Type_free(&every_other);
}

static void bottom(const struct trial *t)
{
    MPI_Datatype out, in;
    MPI_Type_create_hindexed(2, (int[]){1, 2}, (MPI_Aint[]){(MPI_Aint)(t->send + 9), (MPI_Aint)t->send},
                             MPI_INT, &out);
    MPI_Type_create_hindexed(1, (int[]){3}, (MPI_Aint[]){(MPI_Aint)t->recv}, MPI_INT, &in);
    MPI_Type_commit(&out);
    MPI_Type_commit(&in);
    MPI_Sendrecv(MPI_BOTTOM, 1, out, t->next, 0, MPI_BOTTOM, 1, in, t->previous, 0, t->comm,
                 MPI_STATUS_IGNORE);
    MPI_Type_free(&out);
    MPI_Type_free(&in);
}

static int count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int count = 0;
    CHECK(maps);
    for (int letter; (letter = getc(maps)) != EOF;)
        count += letter == '\n';
    fclose(maps);
    return count;
}

void scene_many_requests(void)
{
    static int values[5000];
    static MPI_Request requests[COUNT_OF(values)];
    int *gpu = gpu_allocate(sizeof values), before = count_mappings();
    for (int i = 0; i < COUNT_OF(values); i++)
        MPI_Irecv(gpu + i, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
    CHECK(count_mappings() < before + 100);
    for (int i = 0; i < COUNT_OF(values); i++)
        MPI_Send(&i, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Waitall(COUNT_OF(values), requests, MPI_STATUSES_IGNORE);
    gpu_copy(values, gpu, sizeof values);
    for (int i = 0; i < COUNT_OF(values); i++)
        CHECK(values[i] == i);
}

/* Only with the mock driver, which counts the waits for a stream. */
void scene_managed_bottom(void)
{
    int *managed = gpu_mock_variable("mock_managed"), *waits = gpu_mock_variable("mock_waits");
    int before = *waits, echo = 0;
    MPI_Datatype type;
    MPI_Type_create_hindexed(1, (int[]){1}, (MPI_Aint[]){(MPI_Aint)managed}, MPI_INT, &type);
    MPI_Type_commit(&type);
    *managed = 7;
    MPI_Sendrecv(MPI_BOTTOM, 1, type, 0, 0, &echo, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK(echo == 7 && *waits > before);
    MPI_Type_free(&type);
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

void scene_datatypes(void)
{
    static const struct deed deeds[] = {
        STAGED(vector), STAGED(backwards), STAGED(permuted),      STAGED(irregular),   STAGED(columns),
        STAGED(face),   STAGED(padded),    STAGED(far_from_base), STAGED(interleaved), STAGED(bottom)};
    scene_compare(deeds, COUNT_OF(deeds), 1000, MPI_COMM_WORLD);
    /* So sparse that its shadow is not pinned. */
    scene_compare((struct deed[]){STAGED(sparse)}, 1, 100000, MPI_COMM_WORLD);
}
