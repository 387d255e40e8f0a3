#include "libgcomm/transport/verbs_region.h"

#include "libgcomm/transport/verbs_budget.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

gcomm_status_t verbs_region_register(const struct verbs_card *card, char *base, size_t bytes, int access,
                                     bool is_optional, struct ibv_mr **region)
{
    TRY(verbs_budget_take(bytes, is_optional));
    if ((*region = ibv.reg_mr(card->domain, base, bytes, access | IBV_ACCESS_LOCAL_WRITE)))
        return GCOMM_OK;
    verbs_budget_give_back(bytes);
    return verbs_budget_explain("register memory", verbs_card_name(card));
}

void verbs_region_deregister(struct ibv_mr **region)
{
    if (!*region)
        return;
    size_t bytes = (*region)->length;
    ibv.dereg_mr(*region);
    verbs_budget_give_back(bytes);
    *region = NULL;
}

gcomm_status_t verbs_region_allocate(const struct verbs_card *card, size_t bytes, int access,
                                     struct ibv_mr **region)
{
    bytes = roundup(bytes, (size_t)getpagesize());
    /* Shared, so that a fork does not move it from under the card. */
    char *base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED)
        return FAIL_SYSTEM("allocate a network buffer");
    madvise(base, bytes, MADV_DONTFORK);
    gcomm_status_t status = verbs_region_register(card, base, bytes, access, false, region);
    if (status != GCOMM_OK)
        munmap(base, bytes);
    return status;
}

void verbs_region_free(struct ibv_mr **region)
{
    if (!*region)
        return;
    struct ibv_mr was = **region;
    verbs_region_deregister(region);
    munmap(was.addr, was.length);
}
