#include "pmix-server/watch/faults.h"

#include "pmix-server/support.h"

#include <stdlib.h>

void faults_add(struct faults *faults, const struct board_fault *fault)
{
    faults->all = support_must(reallocarray(faults->all, faults->count + 1, sizeof *fault));
    faults->all[faults->count] = *fault;
    faults->all[faults->count++].text[BOARD_FAULT_TEXT_SIZE - 1] = '\0';
}

bool faults_have(const struct faults *faults, const struct board_fault *fault)
{
    for (uint32_t i = 0; i < faults->count; i++) {
        const struct board_fault *old = &faults->all[i];
        if (old->generation == fault->generation && old->lost_rank == fault->lost_rank &&
            (old->lost_rank >= 0 || (old->team_id == fault->team_id && old->epoch == fault->epoch)))
            return true;
    }
    return false;
}

bool faults_have_lost(const struct faults *faults, uint32_t rank, uint32_t generation)
{
    return faults_have(faults, &(struct board_fault){.generation = generation, .lost_rank = (int32_t)rank});
}
