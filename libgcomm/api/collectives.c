/* gcomm.h: the collectives and the messages, each blocking and on a stream. */
#include "libgcomm/api/arguments.h"
#include "libgcomm/api/group.h"
#include "libgcomm/collective/gpu.h"

static gcomm_status_t place_on_stream(struct request *request)
{
    request->work.call.word |= CALL_ON_STREAM;
    gcomm_status_t status =
        gpu_find_context(request->team, &request->work, request->stream, &request->context);
    if (status == GCOMM_ERR_ARGUMENT)
        return request_refuse(request->team, request->function);
    return status == GCOMM_OK ? status : standing_fail(&request->team->standing, request->function, status);
}

static gcomm_status_t run_message(const struct request *request)
{
    struct transfer transfer;
    transfer_of_message(&request->work, &transfer);
    int count = 1, rank = request->team->layout.rank;
    if (transfer.peer == rank && transfer_pair_own_messages(rank, &transfer, &count) != GCOMM_OK)
        return request_refuse(request->team, request->function);
    return request_run_messages(request, &transfer, count);
}

/* `stream` is NULL for a blocking call. */
ARGUMENTS_INLINE gcomm_status_t submit(const char *function, gcomm_team_t team, const gcomm_stream_t *stream,
                                       struct arguments given)
{
    /* A group's is built where it is kept, since a copy of it would stall. */
    struct request alone, *noted = group_next(), *request = noted ? noted : &alone;
    struct team *found = request->team = world_find_team(team);
    request->function = function;
    request->stream = stream ? *stream : NULL;
    request->act = NULL;
    if (!found || arguments_check(found, &given, &request->work) != GCOMM_OK)
        return request_refuse(found, function);
    if (stream)
        TRY(place_on_stream(request));
    if (noted)
        return group_add(request);
    return call_is_message(given.kind) ? run_message(request) : request_run(request);
}

#define UNPARENTHESIZED(...) __VA_ARGS__

/* The rest are fields of struct arguments. */
#define DEFINE_CALL(name, parameters, ...)                                                \
    gcomm_status_t gcomm_##name(UNPARENTHESIZED parameters gcomm_team_t team)             \
    {                                                                                     \
        return submit(__func__, team, NULL, (struct arguments){__VA_ARGS__});             \
    }                                                                                     \
    gcomm_status_t gcomm_##name##_on_stream(UNPARENTHESIZED parameters gcomm_team_t team, \
                                            gcomm_stream_t stream)                        \
    {                                                                                     \
        return submit(__func__, team, &stream, (struct arguments){__VA_ARGS__});          \
    }

#define BUFFERS const void *send, void *recv, size_t count, gcomm_type_t type
#define DATA .send = send, .recv = recv, .count = count, .type = type

// clang-format off
DEFINE_CALL(barrier, (), .kind = CALL_BARRIER)
DEFINE_CALL(allreduce, (BUFFERS, gcomm_op_t op,), .kind = CALL_ALLREDUCE, DATA, .op = op)
DEFINE_CALL(reduce, (BUFFERS, gcomm_op_t op, int root,), .kind = CALL_REDUCE, DATA, .op = op, .root = root)
DEFINE_CALL(reduce_scatter, (BUFFERS, gcomm_op_t op,), .kind = CALL_REDUCE_SCATTER, DATA, .op = op)
DEFINE_CALL(broadcast, (BUFFERS, int root,), .kind = CALL_BROADCAST, DATA, .root = root)
DEFINE_CALL(scatter, (BUFFERS, int root,), .kind = CALL_SCATTER, DATA, .root = root)
DEFINE_CALL(gather, (BUFFERS, int root,), .kind = CALL_GATHER, DATA, .root = root)
DEFINE_CALL(allgather, (BUFFERS,), .kind = CALL_ALLGATHER, DATA)
DEFINE_CALL(alltoall, (BUFFERS,), .kind = CALL_ALLTOALL, DATA)
DEFINE_CALL(allgatherv,
            (const void *send, void *recv, const size_t *counts, const size_t *offsets, gcomm_type_t type,),
            .kind = CALL_ALLGATHERV, .send = send, .recv = recv, .type = type, .recv_counts = {counts, offsets})
DEFINE_CALL(alltoallv,
            (const void *send, const size_t *send_counts, const size_t *send_offsets,
             void *recv, const size_t *recv_counts, const size_t *recv_offsets, gcomm_type_t type,),
            .kind = CALL_ALLTOALLV, .send = send, .recv = recv, .type = type,
            .send_counts = {send_counts, send_offsets}, .recv_counts = {recv_counts, recv_offsets})
DEFINE_CALL(send, (const void *send, size_t count, gcomm_type_t type, int peer,),
            .kind = CALL_SEND, .send = send, .count = count, .type = type, .root = peer)
DEFINE_CALL(recv, (void *recv, size_t count, gcomm_type_t type, int peer,),
            .kind = CALL_RECV, .recv = recv, .count = count, .type = type, .root = peer)
// clang-format on
