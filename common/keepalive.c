#include "common/keepalive.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

void keepalive_limit(int fd, int seconds)
{
    int interval = (seconds + 9) / 10;
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, seconds / interval);
    set_option(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, seconds * 1000);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, true);
}
