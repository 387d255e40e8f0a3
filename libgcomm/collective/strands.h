/* Cuts a large collective between nodes into shares that go side by side, each on a lane and a thread of its
 * own. One core cannot keep a fast network busy, so a node with few ranks uses more of them. */
#pragma once

#include "libgcomm/collective/lane.h"

struct strands;

/* It does one share, on that strand's lane. */
typedef gcomm_status_t strand_function(struct lane *lane, const struct work *share, void *context);

/* Unless `cpus` is set, sets it to the fewest that any rank may run on. Every rank calls it. */
gcomm_status_t strands_agree_on_cpus(struct lane *lane, struct call call, uint8_t *cpus);

/* `lane` is the first strand, and the caller its thread. `strands` starts as NULL, and gets the others once
 * they are needed. Every rank gives the same `count`. */
gcomm_status_t strands_run(struct strands **strands, struct lane *lane, const struct work *work, int count,
                           strand_function *function, void *context);

/* Takes NULL too. */
void strands_release(struct strands *strands);
