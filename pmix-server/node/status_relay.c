#include "pmix-server/node/status_relay.h"

#include "pmix-server/net/status_socket.h"
#include "pmix-server/net/tree.h"
#include "pmix-server/node/step.h"

static bool on_message(struct link *link, struct message *message)
{
    if (message->type != MESSAGE_STATUS)
        return false;
    link_close(link);
    status_socket_answer(message->data, message->size);
    return true;
}

static void on_lost(struct link *link, int error)
{
    status_socket_answer(NULL, 0);
}

static void ask_hub(void)
{
    static const struct link_owner owner = {on_message, on_lost};
    struct contact hub = contact_at(tree_hub_address());
    /* A daemon that is leaving waits for its links to close. */
    if (tree_has_failed())
        status_socket_answer(NULL, 0);
    else
        link_send(link_dial(&hub, step.launch.hub_port, &owner), MESSAGE_STATUS, NULL, 0, NULL, 0);
}

void status_relay_start(void)
{
    status_socket_open(step.launch.label, ask_hub);
}
