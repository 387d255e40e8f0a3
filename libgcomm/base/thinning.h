/* Ranks can learn where the others' buffers are only by a vote, which would slow small calls on the host. So
 * votes that find no GPU become rare. All ranks count alike, and so vote in the same calls. */
#pragma once

#include <stdbool.h>
#include <sys/param.h>

struct thinning_pace {
    int first_patience, patience_after_gpu; /* votes in vain, before any is skipped */
    int most_skips;
};

/* For calls that may be large, and then lose much by a vote that is skipped. */
#define THINNING_SLOWLY ((struct thinning_pace){16, 256, 31})
/* With a prime period, so that a program's own does not hide its GPU calls. */
#define THINNING_QUICKLY ((struct thinning_pace){0, 8, 1020})

/* It starts as zeros. */
struct thinning {
    int in_vain, interval, skips;
};

/* For each call that could have a vote. */
static inline bool thinning_skips(struct thinning *thinning)
{
    if (!thinning->skips)
        return false;
    thinning->skips--;
    return true;
}

static inline void thinning_count_vote(struct thinning *thinning, struct thinning_pace pace,
                                       bool has_found_gpus)
{
    if (has_found_gpus)
        *thinning = (struct thinning){.in_vain = pace.first_patience - pace.patience_after_gpu};
    else if (thinning->in_vain < pace.first_patience)
        thinning->in_vain++;
    else
        thinning->skips = thinning->interval = MIN(2 * thinning->interval + 1, pace.most_skips);
}
