/* libgcomm: collectives and messages on host and GPU memory, with no set-up code.
 *
 * The first call joins the job. Every rank of a team makes the same collective calls in the same order,
 * one thread at a time. An error prints one message and ends the job's step, unless the team has asked
 * for status codes. */
#ifndef GCOMM_H
#define GCOMM_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gcomm_team *gcomm_team_t;

#define GCOMM_WORLD ((gcomm_team_t)1) /* every rank of the step */
#define GCOMM_NODE ((gcomm_team_t)2)  /* the ranks on the caller's node */

/* The same type as cudaStream_t and CUstream. */
typedef struct CUstream_st *gcomm_stream_t;

typedef enum {
    GCOMM_OK,
    GCOMM_ERR_ARGUMENT,
    GCOMM_ERR_BOOT,        /* the other ranks cannot be found */
    GCOMM_ERR_SYSTEM,      /* a system call failed, or memory ran out */
    GCOMM_ERR_CUDA,        /* a CUDA call failed */
    GCOMM_ERR_PEER,        /* another rank is gone */
    GCOMM_ERR_MISMATCH,    /* the ranks' calls disagree */
    GCOMM_ERR_UNSUPPORTED, /* this build or this machine cannot do it */
    GCOMM_ERR_TIMEOUT,     /* another rank did not come within --gcomm-timeout */
} gcomm_status_t;

typedef enum {
    GCOMM_I8,
    GCOMM_U8,
    GCOMM_I16,
    GCOMM_U16,
    GCOMM_I32,
    GCOMM_U32,
    GCOMM_I64,
    GCOMM_U64,
    GCOMM_F16,
    GCOMM_BF16,
    GCOMM_F32,
    GCOMM_F64,
    GCOMM_F8_E4M3, /* the 8-bit floats saturate at their largest finite value */
    GCOMM_F8_E5M2,
} gcomm_type_t;

/* Integers wrap. MIN and MAX give NaN if any rank has one. AND, OR and XOR are bitwise, for integers. */
typedef enum {
    GCOMM_SUM,
    GCOMM_PROD,
    GCOMM_MIN,
    GCOMM_MAX,
    GCOMM_AND,
    GCOMM_OR,
    GCOMM_XOR,
    GCOMM_AVG,        /* the sum, divided by the number of ranks; integers round towards zero */
    GCOMM_SCALED_SUM, /* each rank's elements are first multiplied by its gcomm_team_set_scale */
} gcomm_op_t;

int gcomm_rank(gcomm_team_t team);
int gcomm_size(gcomm_team_t team);

/* What `rank` of one team is in another, or -1 if it is no member there. */
int gcomm_translate_rank(gcomm_team_t from, int rank, gcomm_team_t to);

/* The CUDA ordinal of this rank's GPU, or -1 if it was given none. */
int gcomm_device(void);

/* ---- Collectives ----
 *
 * Buffers are host or GPU memory of any alignment. They do not overlap, except as each call says under "in
 * place". One that a rank does not use may be NULL. On GPU memory a call follows earlier work on the default
 * stream, like cudaMemcpy. A block is `count` elements; a buffer of several has them in rank order.
 *
 * NAME_on_stream queues the same on `stream`, for device, managed or pinned memory, and can be captured in a
 * CUDA graph. It waits for another rank only if it is the first on a GPU that involves that rank. A
 * team's calls run in the order in which they were made, on whichever streams; the program orders each launch
 * of a graph against them. */

/* Ends once every rank of the team has begun it. */
gcomm_status_t gcomm_barrier(gcomm_team_t team);
gcomm_status_t gcomm_barrier_on_stream(gcomm_team_t team, gcomm_stream_t stream);

/* Combines all ranks' blocks, and gives every rank the result, bit for bit. In place: send == recv. */
gcomm_status_t gcomm_allreduce(const void *send, void *recv, size_t count, gcomm_type_t type, gcomm_op_t op,
                               gcomm_team_t team);
gcomm_status_t gcomm_allreduce_on_stream(const void *send, void *recv, size_t count, gcomm_type_t type,
                                         gcomm_op_t op, gcomm_team_t team, gcomm_stream_t stream);

/* The same, but only `root` gets the result. */
gcomm_status_t gcomm_reduce(const void *send, void *recv, size_t count, gcomm_type_t type, gcomm_op_t op,
                            int root, gcomm_team_t team);
gcomm_status_t gcomm_reduce_on_stream(const void *send, void *recv, size_t count, gcomm_type_t type,
                                      gcomm_op_t op, int root, gcomm_team_t team, gcomm_stream_t stream);

/* `send` has a block for each rank, which gets their combination. In place: recv is the caller's block. */
gcomm_status_t gcomm_reduce_scatter(const void *send, void *recv, size_t count, gcomm_type_t type,
                                    gcomm_op_t op, gcomm_team_t team);
gcomm_status_t gcomm_reduce_scatter_on_stream(const void *send, void *recv, size_t count, gcomm_type_t type,
                                              gcomm_op_t op, gcomm_team_t team, gcomm_stream_t stream);

/* Every rank gets the root's block. In place: send == recv. */
gcomm_status_t gcomm_broadcast(const void *send, void *recv, size_t count, gcomm_type_t type, int root,
                               gcomm_team_t team);
gcomm_status_t gcomm_broadcast_on_stream(const void *send, void *recv, size_t count, gcomm_type_t type,
                                         int root, gcomm_team_t team, gcomm_stream_t stream);

/* The root's `send` has a block for each rank. In place: the root's recv is its block there. */
gcomm_status_t gcomm_scatter(const void *send, void *recv, size_t count, gcomm_type_t type, int root,
                             gcomm_team_t team);
gcomm_status_t gcomm_scatter_on_stream(const void *send, void *recv, size_t count, gcomm_type_t type,
                                       int root, gcomm_team_t team, gcomm_stream_t stream);

/* The root's `recv` gets each rank's block. In place: the root's send is its block there. */
gcomm_status_t gcomm_gather(const void *send, void *recv, size_t count, gcomm_type_t type, int root,
                            gcomm_team_t team);
gcomm_status_t gcomm_gather_on_stream(const void *send, void *recv, size_t count, gcomm_type_t type, int root,
                                      gcomm_team_t team, gcomm_stream_t stream);

/* Every `recv` gets each rank's block. In place: send is the caller's block there. */
gcomm_status_t gcomm_allgather(const void *send, void *recv, size_t count, gcomm_type_t type,
                               gcomm_team_t team);
gcomm_status_t gcomm_allgather_on_stream(const void *send, void *recv, size_t count, gcomm_type_t type,
                                         gcomm_team_t team, gcomm_stream_t stream);

/* The same, where rank r's block has counts[r] elements, and lands offsets[r] elements into `recv`. All ranks
 * pass the same counts. With NULL for offsets, the blocks follow one another. The arrays are host memory. */
gcomm_status_t gcomm_allgatherv(const void *send, void *recv, const size_t *counts, const size_t *offsets,
                                gcomm_type_t type, gcomm_team_t team);
gcomm_status_t gcomm_allgatherv_on_stream(const void *send, void *recv, const size_t *counts,
                                          const size_t *offsets, gcomm_type_t type, gcomm_team_t team,
                                          gcomm_stream_t stream);

/* Block r of `send` goes to rank r, whose block for the caller comes back. In place: send == recv. */
gcomm_status_t gcomm_alltoall(const void *send, void *recv, size_t count, gcomm_type_t type,
                              gcomm_team_t team);
gcomm_status_t gcomm_alltoall_on_stream(const void *send, void *recv, size_t count, gcomm_type_t type,
                                        gcomm_team_t team, gcomm_stream_t stream);

/* The same, with arrays as for gcomm_allgatherv. In place: both buffers and their blocks are the same. */
gcomm_status_t gcomm_alltoallv(const void *send, const size_t *send_counts, const size_t *send_offsets,
                               void *recv, const size_t *recv_counts, const size_t *recv_offsets,
                               gcomm_type_t type, gcomm_team_t team);
gcomm_status_t gcomm_alltoallv_on_stream(const void *send, const size_t *send_counts,
                                         const size_t *send_offsets, void *recv, const size_t *recv_counts,
                                         const size_t *recv_offsets, gcomm_type_t type, gcomm_team_t team,
                                         gcomm_stream_t stream);

/* This rank's factor in the team's later calls with GCOMM_SCALED_SUM. It starts as 1. */
gcomm_status_t gcomm_team_set_scale(gcomm_team_t team, double scale);

/* ---- Messages ----
 *
 * A rank's sends to another meet that rank's receives in order, and have the same count and type. A send may
 * wait for its receive. One on a stream meets only one on a stream. */

gcomm_status_t gcomm_send(const void *send, size_t count, gcomm_type_t type, int peer, gcomm_team_t team);
gcomm_status_t gcomm_send_on_stream(const void *send, size_t count, gcomm_type_t type, int peer,
                                    gcomm_team_t team, gcomm_stream_t stream);
gcomm_status_t gcomm_recv(void *recv, size_t count, gcomm_type_t type, int peer, gcomm_team_t team);
gcomm_status_t gcomm_recv_on_stream(void *recv, size_t count, gcomm_type_t type, int peer, gcomm_team_t team,
                                    gcomm_stream_t stream);

/* The thread's collectives and messages between these two are only noted, and the end makes them all. Teams
 * go on side by side; each does its collectives in order, and then all its messages at once. A group's calls
 * are all blocking or all on streams. Groups nest. */
gcomm_status_t gcomm_group_begin(void);
gcomm_status_t gcomm_group_end(void);

/* ---- New teams ----
 *
 * Every rank of `team` calls these. A rank that is left out gets NULL. */

#define GCOMM_NO_COLOR (-1)

/* Ranks of one color form a team, ordered by `key`, and then as they were. */
gcomm_status_t gcomm_team_split(gcomm_team_t team, int color, int key, gcomm_team_t *part);

/* The `size` ranks start, start + stride and so on, in that order. The stride may be negative. */
gcomm_status_t gcomm_team_split_strided(gcomm_team_t team, int start, int stride, int size,
                                        gcomm_team_t *part);

gcomm_status_t gcomm_team_dup(gcomm_team_t team, gcomm_team_t *copy);

/* A team in which the caller is `count` ranks in a row, one for each of its threads or GPUs. It gets a handle
 * for each. One thread that calls for several of them does so in a group. */
gcomm_status_t gcomm_team_expand(gcomm_team_t team, int count, gcomm_team_t *handles);

/* Waits for the team's other ranks, and for its work on streams. Its graphs must not be launched again. It
 * does nothing for NULL. */
gcomm_status_t gcomm_team_free(gcomm_team_t team);

/* ---- Symmetric memory ----
 *
 * A node's ranks map one another's, so that large collectives go straight from buffer to buffer. */

typedef enum {
    GCOMM_MEMORY_HOST,
    GCOMM_MEMORY_GPU, /* on the team's device, or if it has none yet, the current one */
} gcomm_memory_t;

/* Every rank of the team calls them, with the same size. */
gcomm_status_t gcomm_alloc(size_t bytes, gcomm_memory_t memory, gcomm_team_t team, void **pointer);
gcomm_status_t gcomm_free(void *pointer, gcomm_team_t team);

/* ---- Errors ---- */

typedef enum {
    GCOMM_ERRORS_FATAL,
    GCOMM_ERRORS_RETURN,
} gcomm_errors_t;

/* Every rank of the team makes the same choice, which teams that come of it inherit. GCOMM_ERR_ARGUMENT
 * leaves the team as it was. After any other error, all its calls fail at all its ranks, and its streams are
 * let go. */
gcomm_status_t gcomm_team_set_errors(gcomm_team_t team, gcomm_errors_t errors);

/* GCOMM_OK until the team has failed. Ask after a stream has finished, before trusting its results. */
gcomm_status_t gcomm_team_status(gcomm_team_t team);

/* Every rank that is left calls it, and gets a working team of them, in the same order. That is `team` itself
 * if it has not failed. Otherwise graphs that were captured on `team` must not be launched again. */
gcomm_status_t gcomm_team_shrink(gcomm_team_t team, gcomm_team_t *survivors);

/* The cause of this thread's last error. It is valid until the thread's next gcomm call. */
const char *gcomm_error_message(void);

#ifdef __cplusplus
}
#endif

#endif
