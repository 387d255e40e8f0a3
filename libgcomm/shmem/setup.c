/* shmem.h: start, end and queries. */
#include "libgcomm/shmem/active_sets.h"
#include "libgcomm/shmem/variables.h"

#include <stdlib.h>

static int open_count;

__attribute__((constructor)) static void prepare(void)
{
    gcommi_prepare();
}

void *face_allocate(const char *function, size_t count, size_t element_bytes)
{
    void *memory = calloc(MAX(count, 1), element_bytes);
    if (!memory)
        gcommi_refuse(function, "cannot allocate %zu times %zu bytes; ask for more memory", count,
                      element_bytes);
    return memory;
}

static void open_library(const char *function)
{
    static bool has_been_open;
    if (open_count++)
        return;
    gcommi_open(function, true);
    teams_open(function);
    if (!has_been_open)
        variables_apply(function);
    has_been_open = true;
}

DEFINE(void, shmem_init, (void))
{
    open_library(FUNCTION);
}

DEFINE(void, start_pes, (int npes))
{
    (void)npes;
    if (!open_count)
        open_library(FUNCTION);
}

DEFINE(int, shmem_init_thread, (int requested, int *provided))
{
    (void)requested;
    open_library(FUNCTION);
    if (provided)
        pshmem_query_thread(provided);
    return 0;
}

DEFINE(void, shmem_query_thread, (int *provided))
{
    *provided = SHMEM_THREAD_MULTIPLE;
}

DEFINE(void, shmem_finalize, (void))
{
    if (!gcommi_may_close() || !open_count || --open_count)
        return;
    gcommi_close(FUNCTION);
    teams_close();
    active_sets_close();
}

DEFINE(void, shmem_global_exit, (int status))
{
    gcommi_exit_all(FUNCTION, status);
}

DEFINE(int, shmem_my_pe, (void))
{
    return gcomm_rank(GCOMM_WORLD);
}

DEFINE(int, shmem_n_pes, (void))
{
    return gcomm_size(GCOMM_WORLD);
}

DEFINE(int, _my_pe, (void))
{
    return pshmem_my_pe();
}

DEFINE(int, _num_pes, (void))
{
    return pshmem_n_pes();
}

DEFINE(int, shmem_pe_accessible, (int pe))
{
    return pe >= 0 && pe < pshmem_n_pes();
}

DEFINE(void, shmem_info_get_version, (int *major, int *minor))
{
    *major = SHMEM_MAJOR_VERSION;
    *minor = SHMEM_MINOR_VERSION;
}

DEFINE(void, shmem_info_get_name, (char *name))
{
    memcpy(name, SHMEM_VENDOR_STRING, sizeof SHMEM_VENDOR_STRING);
}

/* It is there for a profiler to replace. */
DEFINE(void, shmem_pcontrol, (int level, ...))
{
    (void)level;
}
