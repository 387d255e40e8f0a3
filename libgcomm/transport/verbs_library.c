#include "libgcomm/transport/verbs_library.h"

#include "common/symbols.h"

struct verbs_library ibv;

gcomm_status_t verbs_library_load(void)
{
#define VERBS_ROW(member, symbol) {#symbol, (void **)&ibv.member},
    static const struct symbol symbols[] = {VERBS_FUNCTIONS(VERBS_ROW){0}};
    void *library = dlopen("libibverbs.so.1", RTLD_NOW);
    if (!library || symbols_find(library, symbols))
        return FAIL(GCOMM_ERR_SYSTEM, "cannot load libibverbs (%s); install rdma-core 35 or later there",
                    dlerror());
    /* All that gcomm registers is shared memory, which a fork leaves in place. The driver's queues are not.
     * This fails only if another library has registered memory already, and then its choice stands. */
    if (ibv.is_fork_initialized() == IBV_FORK_DISABLED)
        ibv.fork_init();
    return GCOMM_OK;
}
