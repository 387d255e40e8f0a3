/* How a team's ranks on a node come to map one another's scratch memory: two by two, since a message involves
 * no others. Its first collective meets them all, and agrees on what they can do together. */
#pragma once

#include "libgcomm/collective/gpu.h"
#include "libgcomm/collective/gpu_team.h"

/* In the current context, which becomes the team's. */
gcomm_status_t gpu_peers_prepare(struct team *team, struct gpu_needs needs);

/* Says why data for that rank of the node takes a slow way, if it does. Only the first line is printed. */
void gpu_peers_notice(struct team *team, int index);
