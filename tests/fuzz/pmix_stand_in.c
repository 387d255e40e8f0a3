#include "tests/fuzz/pmix_stand_in.h"

#include "pmix-server/node/step.h"
#include "pmix-server/pmi/pmix_calls.h"
#include "pmix-server/pmi/pmix_host.h"
#include "tests/fuzz/target.h"

#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>

enum {
    MOST_FENCED = 8,
};

static bool is_registered;

void pmix_stand_in_begin(void)
{
    is_registered = false;
}

bool pmix_host_start(void)
{
    return true;
}

bool pmix_host_register(void)
{
    return is_registered = true;
}

void pmix_host_describe_once(void)
{
}

void pmix_host_stop(void)
{
    is_registered = false;
}

/* The first local rank has committed its data, and the second never does. */
pmix_status_t PMIx_server_dmodex_request(const pmix_proc_t *proc, pmix_dmodex_response_fn_t cbfunc,
                                         void *cbdata)
{
    if (step_local_rank(proc->rank) == 0)
        cbfunc(PMIX_SUCCESS, "data", strlen("data"), cbdata);
    else
        __lsan_ignore_object(cbdata);
    return PMIX_SUCCESS;
}

static void on_data(pmix_status_t status, const char *data, size_t size, void *context,
                    pmix_release_cbfunc_t release, void *released)
{
    CHECK(!__asan_region_is_poisoned((void *)data, size));
    if (release)
        release(released);
}

static pmix_proc_t name_process(pmix_rank_t rank)
{
    pmix_proc_t process = {.rank = rank};
    memcpy(process.nspace, step.name, sizeof step.name);
    return process;
}

void pmix_stand_in_fence(const struct action *action)
{
    pmix_proc_t processes[MOST_FENCED] = {name_process(PMIX_RANK_WILDCARD)};
    size_t count = 0, size = action->head.size;
    bool has_local_rank = false;
    for (uint32_t rank = 0; rank < MOST_FENCED; rank++) {
        if (action->head.detail >> rank & 1) {
            processes[count++] = name_process(rank);
            has_local_rank |= step_local_rank(rank) >= 0;
        }
    }
    /* libpmix calls only when local ranks have entered the fence. */
    if (is_registered && (has_local_rank || !count))
        pmix_calls_module.fence_nb(processes, count ? count : 1, NULL, 0, support_copy(action->data, size),
                                   size, on_data, NULL);
}

void pmix_stand_in_fetch(uint32_t rank)
{
    pmix_proc_t process = name_process(rank);
    if (is_registered)
        pmix_calls_module.direct_modex(&process, NULL, 0, on_data, NULL);
}
