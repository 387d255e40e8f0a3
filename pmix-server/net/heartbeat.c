#include "pmix-server/net/heartbeat.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

int heartbeat_seconds;

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

void heartbeat_apply(int fd)
{
    if (!heartbeat_seconds)
        return;
    int interval = (heartbeat_seconds + 9) / 10;
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, heartbeat_seconds / interval);
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, heartbeat_seconds * 1000);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
}

bool heartbeat_is_cut(int error)
{
    return error == ETIMEDOUT || error == EHOSTUNREACH || error == ENETUNREACH || error == EHOSTDOWN ||
           error == ENETDOWN;
}
