#include "libgcomm/transport/verbs_library.h"

#include <dlfcn.h>

struct verbs_library ibv;

gcomm_status_t verbs_library_load(void)
{
#define SYMBOL_ROW(member, symbol) {#symbol, (void **)&ibv.member},
    static const struct {
        const char *name;
        void **address;
    } symbols[] = {VERBS_FUNCTIONS(SYMBOL_ROW)};

    void *library = dlopen("libibverbs.so.1", RTLD_NOW);
    bool is_whole = library;
    for (size_t i = 0; is_whole && i < sizeof symbols / sizeof *symbols; i++)
        is_whole = (*symbols[i].address = dlsym(library, symbols[i].name));
    if (!is_whole)
        return FAIL(GCOMM_ERR_SYSTEM, "cannot load libibverbs (%s); install rdma-core 35 or later there",
                    dlerror());
    /* All that gcomm registers is shared memory, which a fork leaves in place. The driver's queues are not.
     * This fails only if another library has registered memory already, and then its choice stands. */
    if (ibv.is_fork_initialized() == IBV_FORK_DISABLED)
        ibv.fork_init();
    return GCOMM_OK;
}
