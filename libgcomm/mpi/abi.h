/* The loaded MPI, behind one interface for both of its possible binary forms. */
#pragma once

#include "libgcomm/mpi/abi_table.h"

#include <gcomm.h>
#include <stdbool.h>
#include <stdint.h>

/* Any argument of an MPI call. Each takes a register or a stack slot of its own on x86-64 and Arm; the upper
 * half of one that holds an int is undefined. */
typedef intptr_t word;

/* A communicator, a datatype, an operation or a request, with that half cleared. */
typedef uintptr_t handle;

/* Room for a status of either form. */
typedef struct {
    uint64_t words[3];
} abi_status;

typedef int abi_copy_function(handle, int key, void *state, void *value, void *copy, int *is_copied);
typedef int abi_delete_function(handle, int key, void *value, void *state);

// clang-format off
#define ABI_FUNCTIONS(X)                                                                 \
    X(Initialized, int *)                                                                \
    X(Comm_rank, handle, int *)                                                          \
    X(Comm_size, handle, int *)                                                          \
    X(Comm_remote_size, handle, int *)                                                   \
    X(Comm_test_inter, handle, int *)                                                    \
    X(Comm_call_errhandler, handle, int)                                                 \
    X(Comm_group, handle, void *)                                                        \
    X(Comm_create_keyval, abi_copy_function *, abi_delete_function *, int *, void *)     \
    X(Comm_get_attr, handle, int, void *, int *)                                         \
    X(Comm_set_attr, handle, int, void *)                                                \
    X(Group_translate_ranks, handle, int, const int *, handle, int *)                    \
    X(Group_free, void *)                                                                \
    X(Topo_test, handle, int *)                                                          \
    X(Cartdim_get, handle, int *)                                                        \
    X(Cart_shift, handle, int, int, int *, int *)                                        \
    X(Graph_neighbors_count, handle, int, int *)                                         \
    X(Dist_graph_neighbors_count, handle, int *, int *, int *)                           \
    X(Type_size_x, handle, int64_t *)                                                    \
    X(Type_get_extent_x, handle, int64_t *, int64_t *)                                   \
    X(Type_get_true_extent_x, handle, int64_t *, int64_t *)                              \
    X(Type_get_envelope, handle, int *, int *, int *, int *)                             \
    X(Type_get_contents, handle, int, int, int, int *, int64_t *, void *)                \
    X(Type_free, void *)                                                                 \
    X(Type_create_keyval, abi_copy_function *, abi_delete_function *, int *, void *)     \
    X(Type_get_attr, handle, int, void *, int *)                                         \
    X(Type_set_attr, handle, int, void *)                                                \
    X(Unpack, const void *, int, int *, void *, int, handle, handle)                     \
    X(Get_elements_x, const void *, handle, int64_t *)                                   \
    X(Test_cancelled, const void *, int *)                                               \
    X(Request_get_status, handle, int *, void *)                                         \
    X(Request_free, void *)                                                              \
    X(Iprobe, int, int, handle, int *, void *)                                           \
    X(Allreduce, const void *, void *, int, handle, handle, handle)

/* NULL in an MPI without large counts. */
#define ABI_LARGE_FUNCTIONS(X)                                                           \
    X(Type_get_envelope_c, handle, int64_t *, int64_t *, int64_t *, int64_t *, int *)    \
    X(Type_get_contents_c, handle, int64_t, int64_t, int64_t, int64_t, int *, int64_t *, int64_t *, void *)
// clang-format on

#define ABI_NUMBER_FIELD(name, field, ...) word field;
#define ABI_HANDLE_FIELD(name, field, ...) handle field;
#define ABI_FUNCTION_FIELD(name, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
extern struct abi {
    ABI_NUMBERS(ABI_NUMBER_FIELD)
    ABI_HANDLES(ABI_HANDLE_FIELD)
    ABI_FUNCTIONS(ABI_FUNCTION_FIELD)
    ABI_LARGE_FUNCTIONS(ABI_FUNCTION_FIELD)
} mpi;

/* Fills `mpi`, once an MPI has been loaded. Returns false if it has neither form. */
bool abi_load(void);

static inline handle abi_handle(word argument)
{
    return mpi.handle_bytes == sizeof(uint32_t) ? (uint32_t)argument : (handle)argument;
}

static inline handle abi_handle_at(const void *array, int64_t index)
{
    return mpi.handle_bytes == sizeof(uint32_t) ? ((const uint32_t *)array)[index]
                                                : ((const handle *)array)[index];
}

enum abi_family {
    FAMILY_DERIVED, /* or anything else that is not in the table */
    FAMILY_OPAQUE,
    FAMILY_SIGNED,
    FAMILY_UNSIGNED,
    FAMILY_REAL,
    FAMILY_COMPLEX,
};

/* The argument of these two may be one that the call ignores, and so no datatype at all. */
enum abi_family abi_family_of(handle type);

/* 0 for FAMILY_DERIVED. */
int64_t abi_basic_bytes(handle type);

bool abi_find_operation(handle operation, gcomm_op_t *op);

/* 0 until MPI_Init, which a program that uses sessions may never call. */
int abi_world_size(void);

/* For attributes that a duplicate does not inherit. */
abi_copy_function abi_copy_nothing;
