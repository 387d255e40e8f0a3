/* gcomm's tables against this MPI, and the calls that it refuses. */
#include "scene.h"

#include "libgcomm/mpi/abi_table.h"
#include "libgcomm/mpi/table.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef OPEN_MPI
#define CHECK_NUMBER(name, field, open_mpi, mpich) CHECK((intptr_t)(name) == (open_mpi));
#define CHECK_HANDLE(name, field, symbol, number) CHECK((void *)(name) == dlsym(RTLD_DEFAULT, #symbol));
#else
#define CHECK_NUMBER(name, field, open_mpi, mpich) CHECK((intptr_t)(name) == (mpich));
#define CHECK_HANDLE(name, field, symbol, number) CHECK((name) == (number));
#endif

void scene_interface(void)
{
    ABI_NUMBERS(CHECK_NUMBER)
    ABI_HANDLES(CHECK_HANDLE)
    ABI_OPERATIONS(CHECK_HANDLE)
    ABI_TYPES(CHECK_HANDLE)
    CHECK(sizeof(MPI_Count) == 8 && sizeof(MPI_Aint) == 8);
    int (*has_cuda)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    CHECK(has_cuda && has_cuda());
}

/* Returns true in a child that is to make the call. The parent has checked how that ended. */
static bool is_refused(const char *function, const char *words)
{
    char said[1000] = "", expected[200];
    int ends[2], status;
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        /* As no rank, it ends only itself. */
        unsetenv("GCOMM_RANK");
        return dup2(ends[1], STDERR_FILENO) >= 0;
    }
    close(ends[1]);
    bool has_spoken = read(ends[0], said, sizeof said - 1) > 0;
    close(ends[0]);
    CHECK(waitpid(child, &status, 0) == child);
    snprintf(expected, sizeof expected, "gcomm: %s: ", function);
    if (!has_spoken || status != EXIT_FAILURE << 8 || strstr(said, expected) != said || !strstr(said, words))
        scene_fail(said, function, status);
    return false;
}

#define REFUSED(function, words, ...)   \
    if (is_refused(#function, words)) { \
        function(__VA_ARGS__);          \
        _exit(EXIT_SUCCESS);            \
    }

static void call_with_gpu_buffer(const char *name, const char *signature, size_t position, void *gpu)
{
    typedef intptr_t word;
    word a[13] = {0};
    int host;
    for (size_t i = 0; signature[i]; i++)
        a[i] = i == position                  ? (word)gpu
               : strchr("srbx", signature[i]) ? (word)&host
               : signature[i] == 't'          ? (word)MPI_INT
                                              : signature[i] == 'c';
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int error = ((int (*)(word, ...))dlsym(RTLD_DEFAULT, name))(a[0], a[1], a[2], a[3], a[4], a[5], a[6],
                                                                a[7], a[8], a[9], a[10], a[11], a[12]);
    _exit(error == MPI_ERR_UNSUPPORTED_OPERATION ? EXIT_FAILURE : EXIT_SUCCESS);
}

/* Only with the mock driver, which a child can use. */
void scene_refusals(void)
{
#define ROW(name, arity, signature, mode, pattern, is_large) {#name, signature, #mode, is_large},
    static const struct {
        const char *name, *signature, *mode;
        bool is_large;
    } rows[] = {TABLE_ROWS};
    Dl_info library;
    CHECK(dladdr((void *)MPI_Comm_rank, &library));
    void *mpi = dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    int *gpu = gpu_allocate(256), host[2] = {0}, tried = 0;
    for (int i = 0; i < COUNT_OF(rows); i++) {
        char narrow[100];
        snprintf(narrow, sizeof narrow, "%.*s", (int)strlen(rows[i].name) - 2 * rows[i].is_large,
                 rows[i].name);
        const char *words = dlsym(mpi, narrow) ? "does not serve this call" : "no MPI with this function";
        for (size_t at = 0; strcmp(rows[i].mode, "MODE_REFUSED") == 0 && rows[i].signature[at]; at++)
            if (strchr("srbx", rows[i].signature[at]) && ++tried && is_refused(rows[i].name, words))
                call_with_gpu_buffer(rows[i].name, rows[i].signature, at, gpu);
    }
    CHECK(tried > 80);

    /* The GPU's block lies between two of the host's. */
    MPI_Datatype mixed;
    MPI_Request request;
    MPI_Aint addresses[] = {(MPI_Aint)&scene_direct_calls, (MPI_Aint)gpu, (MPI_Aint)host};
    MPI_Type_create_hindexed(3, (int[]){1, 1, 1}, addresses, MPI_INT, &mixed);
    MPI_Type_commit(&mixed);
    REFUSED(MPI_Send, "only partly in GPU memory", MPI_BOTTOM, 1, mixed, 0, 0, MPI_COMM_SELF)
    REFUSED(MPI_Send, "only partly in GPU memory", gpu, 1000, MPI_INT, 0, 0, MPI_COMM_SELF)
    MPI_Irecv(gpu, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    REFUSED(MPI_Request_free, "wait for it instead", &request)
    MPI_Send(host, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Type_free(&mixed);
}

void scene_pack(void)
{
    char packed[8];
    MPI_Pack(gpu_allocate(sizeof packed), 1, MPI_INT, packed, sizeof packed, &(int){0}, MPI_COMM_WORLD);
}

#define LARGE(name, ...) ((int (*)(__VA_ARGS__))dlsym(RTLD_DEFAULT, "MPI_" #name "_c"))

/* A program that looks for these finds them under an older MPI too. */
void scene_large_counts(void)
{
    int rank, size, in[2 * MOST_RANKS], out[MOST_RANKS] = {0}, *gpu = gpu_allocate(sizeof out);
    MPI_Count ones[MOST_RANKS], position = 4;
    MPI_Aint even[MOST_RANKS], reversed[MOST_RANKS];
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int i = 0; i < MOST_RANKS; i++) {
        in[2 * i] = in[2 * i + 1] = 10 * rank + i;
        ones[i] = 1;
        even[i] = 2 * i;
        reversed[i] = size - 1 - i;
    }
    for (int *to = out; to; to = to == out ? gpu : NULL) {
        LARGE(Ialltoallv, void *, void *, void *, MPI_Datatype, void *, void *, void *, MPI_Datatype,
              MPI_Comm, void *)
        (in, ones, even, MPI_INT, to, ones, reversed, MPI_INT, comm, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
        if (to == gpu)
            gpu_copy(out, gpu, sizeof out);
        for (int i = 0; i < size; i++)
            CHECK(out[size - 1 - i] == 10 * i + rank);
    }
    LARGE(Reduce_scatter, void *, void *, void *, MPI_Datatype, MPI_Op, MPI_Comm)
    (in, out, ones, MPI_INT, MPI_MIN, comm);
    CHECK(out[0] == rank / 2);
    LARGE(Pack, void *, MPI_Count, MPI_Datatype, void *, MPI_Count, void *, MPI_Comm)
    (in + 2, 1, MPI_INT, out, sizeof out, &position, comm);
    CHECK(position == 8 && out[1] == in[2]);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    int error = LARGE(Send, void *, MPI_Count, MPI_Datatype, int, int, MPI_Comm)(in, 1L << 32, MPI_INT,
                                                                                 MPI_PROC_NULL, 0, comm);
    CHECK(error == (MPI_VERSION >= 4 ? MPI_SUCCESS : MPI_ERR_COUNT));
    MPI_Comm_free(&comm);
}
