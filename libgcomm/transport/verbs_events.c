#include "libgcomm/transport/verbs_link.h"

_Static_assert((int)VERBS_MAX_PORTS <= VERBS_MAX_CARDS, "each port may be on a card of its own");

/* Only the thread that arms links comes here. */
static struct ibv_comp_channel *channels[VERBS_MAX_CARDS];

void verbs_arm(struct verbs_link *link, void *owner)
{
    for (struct verbs_rail *rail = link->rails; rail < link->rails + link->rail_count; rail++) {
        channels[rail->card->index] = rail->card->events;
        rail->completions->cq_context = owner;
        ibv_req_notify_cq(rail->completions, false);
    }
}

int verbs_event_descriptor(const struct verbs_link *link, int rail)
{
    return rail < link->rail_count ? link->rails[rail].card->events->fd : -1;
}

void *verbs_take_event(int descriptor)
{
    for (int card = 0; card < VERBS_MAX_CARDS; card++) {
        struct ibv_cq *completions;
        void *owner;
        if (channels[card] && channels[card]->fd == descriptor &&
            ibv.get_cq_event(channels[card], &completions, &owner) == 0) {
            ibv.ack_cq_events(completions, 1);
            return owner;
        }
    }
    return NULL;
}
