/* Every MPI call that gcomm stands in for, as rows of ROW(name, arity, signature, mode, pattern, is_large).
 * The includer defines ROW. A signature has a letter for each argument:
 *
 *   s r b  a buffer that is sent, received, or both      x    memory with no datatype
 *   c C    a count, or an array of them                  t T  a datatype, or an array of them
 *   D A    displacements: as wide as counts, or MPI_Aint o R  the operation, the root
 *   m      the communicator                              q    the request that the call makes
 *   n Q h  how many requests, their array, or one alone  S Z  a status, or an array of them
 *   f i    the flag and the index of a test              k I  how many have completed, and which
 *   w P    another number that widens with large counts, and a position that does
 *
 * A count or a datatype belongs to the buffers before it that have none yet. */
#pragma once

// clang-format off
#define TABLE_AFTER_5 6
#define TABLE_AFTER_6 7
#define TABLE_AFTER_7 8
#define TABLE_AFTER_8 9
#define TABLE_AFTER_9 10
#define TABLE_AFTER_10 11
#define TABLE_AFTER(arity) TABLE_AFTER_EXPANDED(arity)
#define TABLE_AFTER_EXPANDED(arity) TABLE_AFTER_##arity

#define TABLE_ONE(name, arity, signature, mode, pattern) \
    ROW(name, arity, signature, MODE_##mode, PATTERN_##pattern, false)

/* With its twin for large counts. */
#define TABLE_TWO(name, arity, signature, mode, pattern) \
    TABLE_ONE(name, arity, signature, mode, pattern)     \
    ROW(name##_c, arity, signature, MODE_##mode, PATTERN_##pattern, true)

#define TABLE_SEND(Name, name)                                    \
    TABLE_TWO(MPI_##Name, 6, "sct..m", BLOCKING, MESSAGE)         \
    TABLE_TWO(MPI_I##name, 7, "sct..mq", NONBLOCKING, MESSAGE)    \
    TABLE_TWO(MPI_##Name##_init, 7, "sct..mq", PERSISTENT, MESSAGE)

/* Open MPI 4 has the persistent forms as extensions. */
#define TABLE_COLLECTIVE(Name, name, arity, signature, mode, pattern)                                    \
    TABLE_TWO(MPI_##Name, arity, signature, mode, pattern)                                               \
    TABLE_TWO(MPI_I##name, TABLE_AFTER(arity), signature "q", NONBLOCKING, pattern)                      \
    TABLE_TWO(MPI_##Name##_init, TABLE_AFTER(TABLE_AFTER(arity)), signature ".q", PERSISTENT, pattern)   \
    TABLE_ONE(MPIX_##Name##_init, TABLE_AFTER(TABLE_AFTER(arity)), signature ".q", PERSISTENT, pattern)

#define TABLE_FILE(verb, buffer)                                                \
    TABLE_TWO(MPI_File_##verb, 5, "." buffer "ct.", BLOCKING, LOCAL)            \
    TABLE_TWO(MPI_File_##verb##_all, 5, "." buffer "ct.", BLOCKING, LOCAL)      \
    TABLE_TWO(MPI_File_##verb##_ordered, 5, "." buffer "ct.", BLOCKING, LOCAL)  \
    TABLE_TWO(MPI_File_##verb##_shared, 5, "." buffer "ct.", BLOCKING, LOCAL)   \
    TABLE_TWO(MPI_File_##verb##_at, 6, ".." buffer "ct.", BLOCKING, LOCAL)      \
    TABLE_TWO(MPI_File_##verb##_at_all, 6, ".." buffer "ct.", BLOCKING, LOCAL)  \
    TABLE_TWO(MPI_File_i##verb, 5, "." buffer "ctq", REFUSED, LOCAL)            \
    TABLE_TWO(MPI_File_i##verb##_all, 5, "." buffer "ctq", REFUSED, LOCAL)      \
    TABLE_TWO(MPI_File_i##verb##_shared, 5, "." buffer "ctq", REFUSED, LOCAL)   \
    TABLE_TWO(MPI_File_i##verb##_at, 6, ".." buffer "ctq", REFUSED, LOCAL)      \
    TABLE_TWO(MPI_File_i##verb##_at_all, 6, ".." buffer "ctq", REFUSED, LOCAL)  \
    TABLE_TWO(MPI_File_##verb##_all_begin, 4, "." buffer "ct", REFUSED, LOCAL)  \
    TABLE_TWO(MPI_File_##verb##_ordered_begin, 4, "." buffer "ct", REFUSED, LOCAL) \
    TABLE_TWO(MPI_File_##verb##_at_all_begin, 5, ".." buffer "ct", REFUSED, LOCAL)

#define TABLE_MESSAGES                                                       \
    TABLE_SEND(Send, send)                                                   \
    TABLE_SEND(Bsend, bsend)                                                 \
    TABLE_SEND(Rsend, rsend)                                                 \
    TABLE_SEND(Ssend, ssend)                                                 \
    TABLE_TWO(MPI_Recv, 7, "rct..mS", BLOCKING, MESSAGE)                     \
    TABLE_TWO(MPI_Irecv, 7, "rct..mq", NONBLOCKING, MESSAGE)                 \
    TABLE_TWO(MPI_Recv_init, 7, "rct..mq", PERSISTENT, MESSAGE)              \
    TABLE_TWO(MPI_Mrecv, 5, "rct.S", BLOCKING, MESSAGE)                      \
    TABLE_TWO(MPI_Imrecv, 5, "rct.q", NONBLOCKING, MESSAGE)                  \
    TABLE_TWO(MPI_Sendrecv, 12, "sct..rct..mS", BLOCKING, MESSAGE)           \
    TABLE_TWO(MPI_Sendrecv_replace, 9, "bct....mS", BLOCKING, MESSAGE)       \
    /* MPICH leaves the status of these two empty. */                        \
    TABLE_TWO(MPI_Isendrecv, 12, "sct..bct..mq", NONBLOCKING, LOCAL)         \
    TABLE_TWO(MPI_Isendrecv_replace, 9, "bct....mq", NONBLOCKING, LOCAL)

#define TABLE_COLLECTIVES                                                                            \
    TABLE_COLLECTIVE(Bcast, bcast, 5, "rctRm", VOTING, BROADCAST)                                    \
    TABLE_COLLECTIVE(Reduce, reduce, 7, "srctoRm", VOTING, REDUCE)                                   \
    TABLE_COLLECTIVE(Allreduce, allreduce, 6, "srctom", VOTING, ALLREDUCE)                           \
    TABLE_COLLECTIVE(Scan, scan, 6, "srctom", BLOCKING, ALLREDUCE)                                   \
    TABLE_COLLECTIVE(Exscan, exscan, 6, "sbctom", BLOCKING, ALLREDUCE)                               \
    TABLE_COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, 6, "srctom", VOTING, REDUCE_SCATTER) \
    TABLE_COLLECTIVE(Reduce_scatter, reduce_scatter, 6, "srCtom", BLOCKING, REDUCE_SCATTER)          \
    TABLE_COLLECTIVE(Gather, gather, 8, "sctrctRm", VOTING, GATHER)                                  \
    TABLE_COLLECTIVE(Gatherv, gatherv, 9, "sctrCDtRm", BLOCKING, GATHER)                             \
    TABLE_COLLECTIVE(Scatter, scatter, 8, "sctrctRm", VOTING, SCATTER)                               \
    TABLE_COLLECTIVE(Scatterv, scatterv, 9, "sCDtrctRm", BLOCKING, SCATTER)                          \
    TABLE_COLLECTIVE(Allgather, allgather, 7, "sctrctm", VOTING, ALLGATHER)                          \
    TABLE_COLLECTIVE(Allgatherv, allgatherv, 8, "sctrCDtm", VOTING, ALLGATHER)                       \
    TABLE_COLLECTIVE(Alltoall, alltoall, 7, "sctrctm", VOTING, ALLTOALL)                             \
    TABLE_COLLECTIVE(Alltoallv, alltoallv, 9, "sCDtrCDtm", VOTING, ALLTOALL)                         \
    TABLE_COLLECTIVE(Alltoallw, alltoallw, 9, "sCDTrCDTm", BLOCKING, ALLTOALL)                       \
    TABLE_COLLECTIVE(Neighbor_allgather, neighbor_allgather, 7, "sctrctm", BLOCKING, NEAR_GATHER)    \
    TABLE_COLLECTIVE(Neighbor_allgatherv, neighbor_allgatherv, 8, "sctrCDtm", BLOCKING, NEAR_GATHER) \
    TABLE_COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, 7, "sctrctm", BLOCKING, NEAR_ALLTOALL)    \
    TABLE_COLLECTIVE(Neighbor_alltoallv, neighbor_alltoallv, 9, "sCDtrCDtm", BLOCKING, NEAR_ALLTOALL) \
    TABLE_COLLECTIVE(Neighbor_alltoallw, neighbor_alltoallw, 9, "sCATrCATm", BLOCKING, NEAR_ALLTOALL) \
    TABLE_TWO(MPI_Reduce_local, 5, "sbcto", BLOCKING, LOCAL)

#define TABLE_REQUESTS                                                    \
    TABLE_ONE(MPI_Wait, 2, "QS", COMPLETING, LOCAL)                       \
    TABLE_ONE(MPI_Waitall, 3, "nQZ", COMPLETING, LOCAL)                   \
    TABLE_ONE(MPI_Waitany, 4, "nQiS", COMPLETING, LOCAL)                  \
    TABLE_ONE(MPI_Waitsome, 5, "nQkIZ", COMPLETING, LOCAL)                \
    TABLE_ONE(MPI_Test, 3, "QfS", COMPLETING, LOCAL)                      \
    TABLE_ONE(MPI_Testall, 4, "nQfZ", COMPLETING, LOCAL)                  \
    TABLE_ONE(MPI_Testany, 5, "nQifS", COMPLETING, LOCAL)                 \
    TABLE_ONE(MPI_Testsome, 5, "nQkIZ", COMPLETING, LOCAL)                \
    TABLE_ONE(MPI_Request_get_status, 3, "hfS", COMPLETING, LOCAL)        \
    TABLE_ONE(MPI_Request_get_status_all, 4, "nQfZ", COMPLETING, LOCAL)   \
    TABLE_ONE(MPI_Request_get_status_any, 5, "nQifS", COMPLETING, LOCAL)  \
    TABLE_ONE(MPI_Request_get_status_some, 5, "nQkIZ", COMPLETING, LOCAL) \
    TABLE_ONE(MPI_Start, 1, "Q", STARTING, LOCAL)                         \
    TABLE_ONE(MPI_Startall, 2, "nQ", STARTING, LOCAL)                     \
    TABLE_ONE(MPI_Request_free, 1, "Q", FREEING, LOCAL)

#define TABLE_REFUSALS                                                       \
    TABLE_TWO(MPI_Put, 8, "sct..w..", REFUSED, LOCAL)                        \
    TABLE_TWO(MPI_Rput, 9, "sct..w..q", REFUSED, LOCAL)                      \
    TABLE_TWO(MPI_Get, 8, "rct..w..", REFUSED, LOCAL)                        \
    TABLE_TWO(MPI_Rget, 9, "rct..w..q", REFUSED, LOCAL)                      \
    TABLE_TWO(MPI_Accumulate, 9, "sct..w.o.", REFUSED, LOCAL)                \
    TABLE_TWO(MPI_Raccumulate, 10, "sct..w.o.q", REFUSED, LOCAL)             \
    TABLE_TWO(MPI_Get_accumulate, 12, "sctrct..w.o.", REFUSED, LOCAL)        \
    TABLE_TWO(MPI_Rget_accumulate, 13, "sctrct..w.o.q", REFUSED, LOCAL)      \
    TABLE_ONE(MPI_Fetch_and_op, 7, "xx.....", REFUSED, LOCAL)                \
    TABLE_ONE(MPI_Compare_and_swap, 7, "xxx....", REFUSED, LOCAL)            \
    TABLE_TWO(MPI_Win_create, 6, "x.w...", REFUSED, LOCAL)                   \
    TABLE_ONE(MPI_Win_attach, 3, ".x.", REFUSED, LOCAL)                      \
    TABLE_TWO(MPI_Pack, 7, "sctxwPm", REFUSED, LOCAL)                        \
    TABLE_TWO(MPI_Unpack, 7, "xwPrctm", REFUSED, LOCAL)                      \
    TABLE_TWO(MPI_Pack_external, 7, ".sctx..", REFUSED, LOCAL)               \
    TABLE_TWO(MPI_Unpack_external, 7, ".x..rct", REFUSED, LOCAL)             \
    TABLE_TWO(MPI_Buffer_attach, 2, "xw", REFUSED, LOCAL)                    \
    TABLE_TWO(MPI_Comm_attach_buffer, 3, ".xw", REFUSED, LOCAL)              \
    TABLE_TWO(MPI_Session_attach_buffer, 3, ".xw", REFUSED, LOCAL)           \
    TABLE_ONE(MPI_Psend_init, 9, "x........", REFUSED, LOCAL)                \
    TABLE_ONE(MPI_Precv_init, 9, "x........", REFUSED, LOCAL)                \
    TABLE_TWO(MPIX_Stream_send, 8, "sct..m..", REFUSED, LOCAL)               \
    TABLE_TWO(MPIX_Stream_isend, 9, "sct..m..q", REFUSED, LOCAL)             \
    TABLE_TWO(MPIX_Stream_recv, 9, "rct..m..S", REFUSED, LOCAL)              \
    TABLE_TWO(MPIX_Stream_irecv, 9, "rct..m..q", REFUSED, LOCAL)

/* A read may stop short, and must leave the rest of its buffer as it was. */
#define TABLE_ROWS \
    TABLE_MESSAGES TABLE_COLLECTIVES TABLE_REQUESTS TABLE_FILE(read, "b") TABLE_FILE(write, "s") TABLE_REFUSALS
// clang-format on
