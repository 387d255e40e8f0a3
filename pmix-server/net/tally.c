#include "pmix-server/net/tally.h"

#include "pmix-server/support.h"

static struct message_tally step, startup;

/* The report's own rows would swamp what it measures. */
void tally_add(enum message_type type, size_t size)
{
    if (type == MESSAGE_REPORT)
        return;
    step.messages++;
    step.bytes += size;
}

void tally_end_startup(void)
{
    startup = tally_of_step();
}

struct message_tally tally_of_startup(void)
{
    return startup;
}

struct message_tally tally_of_step(void)
{
    step.descriptors = support_most_descriptors();
    return step;
}

struct message_tally tally_of_node(void)
{
    return (struct message_tally){startup.messages, startup.bytes, support_most_descriptors()};
}
