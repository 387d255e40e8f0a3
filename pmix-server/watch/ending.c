#include "pmix-server/watch/ending.h"

#include "common/wait_status.h"
#include "pmix-server/support.h"
#include "pmix-server/watch/words.h"

#include <signal.h>

int ending_status(const struct ending *ending, uint32_t generation)
{
    if (ending->generation < generation)
        return ending->task_status;
    return ending->generation == generation ? ending->status : 0;
}

bool ending_precedes(const struct ending *ending, const struct message_missing *missing)
{
    if (ending->generation != missing->peer.generation)
        return ending->generation < missing->peer.generation;
    return ending->world_epoch < missing->epoch ||
           (ending->world_epoch == missing->epoch && ending->world_number < missing->call.call.number);
}

static void add_deed(struct evbuffer *text, const struct ending *ending, const char *node,
                     uint32_t generation)
{
    enum ending_manner manner = ending->generation == generation  ? ending->manner
                                : ending->generation > generation ? ENDING_UNKNOWN
                                : ending->generation              ? ENDING_WITH_TASK
                                                                  : ENDING_BY_ITSELF;
    struct wait_status_text status = wait_status_describe(ending_status(ending, generation));
    evbuffer_add_printf(text, "%srank %u on %s %s", manner == ENDING_WITH_TASK ? "the task of " : "",
                        ending->rank, node,
                        manner == ENDING_UNKNOWN  ? "ended"
                        : manner == ENDING_LET_GO ? "called exec, or closed gcomm's descriptors,"
                                                  : status.text);
}

char *ending_describe(const struct ending *ending, const char *node, uint32_t generation,
                      const struct message_missing *missing)
{
    struct evbuffer *text = support_buffer();
    add_deed(text, ending, node, generation);
    if (!ending->generation) {
        evbuffer_add_printf(text, " before its first gcomm call");
    } else if (ending->generation < generation) {
        evbuffer_add_printf(text, " after its gcomm program %u", ending->generation);
        if (missing)
            evbuffer_add_printf(text, ", while rank %u waits for it in program %u", missing->waiter,
                                generation);
    } else if (missing && !ending_status(ending, generation)) {
        evbuffer_add_printf(text, " while rank %u waits for it", missing->waiter);
        if (missing->call.call.number)
            evbuffer_add_printf(text, " in %s", words_for_call(missing->call).text);
    } else if (ending->call.call.number) {
        evbuffer_add_printf(text, " %s %s", ending->was_in_call ? "during" : "after",
                            words_for_call(ending->call).text);
    } else {
        evbuffer_add_printf(text, " before its first collective call");
    }
    return support_take_text(text);
}

enum message_blame ending_blame(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return BLAME_EXIT;
    switch (WTERMSIG(wait_status)) {
    /* These come to all ranks, whose handlers need a moment. */
    case SIGHUP:
    case SIGINT:
    case SIGTERM:
    case SIGPIPE:
        return BLAME_EXIT;
    default:
        return BLAME_KILL;
    }
}
