#include "pmix-server/net/heartbeat.h"

#include "common/keepalive.h"

#include <errno.h>

int heartbeat_seconds;

void heartbeat_apply(int fd)
{
    if (heartbeat_seconds)
        keepalive_limit(fd, heartbeat_seconds);
}

bool heartbeat_is_cut(int error)
{
    return error == ETIMEDOUT || error == EHOSTUNREACH || error == ENETUNREACH || error == EHOSTDOWN ||
           error == ENETDOWN;
}
