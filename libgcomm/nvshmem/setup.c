/* nvshmem.h: start and end. */
#include "libgcomm/nvshmem/gpu.h"
#include "libgcomm/nvshmem/modules.h"
#include "libgcomm/nvshmem/teams.h"

#include <dlfcn.h>

static int open_count;

static void open_library(const char *function)
{
    if (open_count++)
        return;
    /* Asked first, since joining the job may choose one. */
    uint8_t have_chosen = gcommi_gpu_is_chosen();
    gcommi_open(function, false);
    teams_open(function);
    gcommi_settle(function, gcomm_allreduce(&have_chosen, &have_chosen, 1, GCOMM_U8, GCOMM_AND, GCOMM_WORLD));
    if (have_chosen)
        gpu_set_up(function);
    else if (gcomm_device() >= 0)
        modules_load(function,
                     &(struct gcomm_gpu_state){.pe = gcomm_rank(GCOMM_WORLD), gcomm_size(GCOMM_WORLD)}, NULL);
}

void nvshmem_init(void)
{
    open_library(__func__);
}

int nvshmem_init_thread(int requested, int *provided)
{
    (void)requested;
    open_library(__func__);
    if (provided)
        nvshmem_query_thread(provided);
    return 0;
}

void nvshmem_query_thread(int *provided)
{
    *provided = NVSHMEM_THREAD_SERIALIZED;
}

int nvshmemx_init_status(void)
{
    return !open_count      ? NVSHMEM_STATUS_NOT_INITIALIZED
           : gpu_state.heap ? NVSHMEM_STATUS_IS_INITIALIZED
                            : NVSHMEM_STATUS_IS_BOOTSTRAPPED;
}

void nvshmem_finalize(void)
{
    if (!gcommi_may_close() || !open_count || --open_count)
        return;
    if (gpu_state.heap)
        gcommi_gpu_await_all(__func__);
    gcomm_nvshmem_quiet(__func__);
    nvshmemx_buffer_unregister_all();
    teams_close(__func__);
    gpu_tear_down(__func__);
    gcommi_close(__func__);
}

void gcomm_nvshmem_global_exit(int status)
{
    gcommi_exit_all("nvshmem_global_exit", status);
}

/* ---- Attributes. PEs are always the step's ranks, so they are only checked against those. ---- */

static void check_place(const char *function, const char *source, int rank, int size)
{
    if (rank != gcomm_rank(GCOMM_WORLD) || size != gcomm_size(GCOMM_WORLD))
        gcommi_refuse(
            function,
            "%s makes this rank %d of %d, but PEs are the %d ranks of the step, in their order; start just "
            "those, with srun --gcomm",
            source, rank, size, gcomm_size(GCOMM_WORLD));
}

/* Open MPI's handles are pointers, and MPICH's are ints. */
static int ask_mpi(const char *function, const char *question, const void *communicator)
{
    void *call = dlsym(RTLD_DEFAULT, question);
    int answer = -1;
    if (!call || !communicator)
        gcommi_refuse(function,
                      "there is no MPI communicator; link to MPI, and set the attributes' mpi_comm");
    if (dlsym(RTLD_DEFAULT, "ompi_mpi_comm_world"))
        ((int (*)(void *, int *))call)(*(void *const *)communicator, &answer);
    else
        ((int (*)(int, int *))call)(*(const int *)communicator, &answer);
    return answer;
}

int nvshmemx_init_attr(unsigned flags, nvshmemx_init_attr_t *attributes)
{
    nvshmemx_init_attr_t given = attributes ? *attributes : (nvshmemx_init_attr_t){0};
    if (flags & ~(NVSHMEMX_INIT_WITH_MPI_COMM | NVSHMEMX_INIT_WITH_SHMEM | NVSHMEMX_INIT_WITH_UNIQUEID))
        gcommi_refuse(__func__, "%#x has unknown flags; pass 0, or one of NVSHMEMX_INIT_WITH_", flags);
    open_library(__func__);
    if (flags & NVSHMEMX_INIT_WITH_MPI_COMM)
        check_place(__func__, "the communicator", ask_mpi(__func__, "MPI_Comm_rank", given.mpi_comm),
                    ask_mpi(__func__, "MPI_Comm_size", given.mpi_comm));
    if (flags & NVSHMEMX_INIT_WITH_UNIQUEID)
        check_place(__func__, "nvshmemx_set_attr_uniqueid_args", given.myrank, given.nranks);
    return NVSHMEMX_SUCCESS;
}

int nvshmemx_get_uniqueid(nvshmemx_uniqueid_t *id)
{
    if (id)
        *id = (nvshmemx_uniqueid_t){"the ranks of the step"};
    return id ? NVSHMEMX_SUCCESS : NVSHMEMX_ERROR_INVALID_VALUE;
}

int nvshmemx_set_attr_uniqueid_args(int myrank, int nranks, const nvshmemx_uniqueid_t *id,
                                    nvshmemx_init_attr_t *attributes)
{
    if (!id || !attributes)
        return NVSHMEMX_ERROR_INVALID_VALUE;
    attributes->myrank = myrank;
    attributes->nranks = nranks;
    return NVSHMEMX_SUCCESS;
}

int nvshmemx_set_attr_mpi_comm_args(void *mpi_comm, nvshmemx_init_attr_t *attributes)
{
    if (attributes)
        attributes->mpi_comm = mpi_comm;
    return attributes ? NVSHMEMX_SUCCESS : NVSHMEMX_ERROR_INVALID_VALUE;
}
