/* The exported functions. Each has both of MPI's names, since Fortran bindings and profilers call the PMPI
 * one. */
#include "libgcomm/mpi/dispatch.h"
#include "libgcomm/mpi/loader.h"
#include "libgcomm/mpi/table.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LIST_1(type) type a0
#define LIST_2(type) LIST_1(type), type a1
#define LIST_3(type) LIST_2(type), type a2
#define LIST_4(type) LIST_3(type), type a3
#define LIST_5(type) LIST_4(type), type a4
#define LIST_6(type) LIST_5(type), type a5
#define LIST_7(type) LIST_6(type), type a6
#define LIST_8(type) LIST_7(type), type a7
#define LIST_9(type) LIST_8(type), type a8
#define LIST_10(type) LIST_9(type), type a9
#define LIST_11(type) LIST_10(type), type a10
#define LIST_12(type) LIST_11(type), type a11
#define LIST_13(type) LIST_12(type), type a12
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE(name, arity, row, is_from_program)                                        \
    int name(LIST_##arity(word));                                                        \
    int name(LIST_##arity(word))                                                         \
    {                                                                                    \
        word a[] = {LIST_##arity()};                                                     \
        __typeof__(name) *function = dispatch_find_shortcut(&(row), a, is_from_program); \
        return function ? function(LIST_##arity()) : dispatch(&(row), a, arity);         \
    }

#define ROW(name, arity, text, how, shape, large)                                           \
    _Static_assert(sizeof(text) == (arity) + 1, #name " needs a letter for each argument"); \
    static struct routine row_##name = {"P" #name, text, how, shape, .is_large = (large)};  \
    DEFINE(name, arity, row_##name, true)                                                   \
    DEFINE(P##name, arity, row_##name, false)

TABLE_ROWS

/* Programs ask this before they dare to pass a GPU buffer. */
int MPIX_Query_cuda_support(void);
int MPIX_Query_cuda_support(void)
{
    /* abi_load decides for good, so it must not run before there is an MPI. */
    return loader_find_function("PMPI_Comm_rank") && abi_load();
}
