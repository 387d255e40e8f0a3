#include "common/alarm.h"

#include "common/address.h"

#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

void alarm_raise(const struct alarm *alarm, const char *hub_host, unsigned hub_port)
{
    static const struct timeval patience = {.tv_sec = 2};
    struct in6_addr host;
    if (!address_parse(hub_host, &host))
        return;
    union address_socket hub = address_to_socket(&host, hub_port);
    int fd = socket(address_family(&host), SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    /* The hub hangs up first, or it might get a reset in place of the alarm. */
    char ignored[sizeof(struct auth_nonce) + 1];
    if (connect(fd, &hub.any, sizeof hub) == 0 && send(fd, alarm, sizeof *alarm, MSG_NOSIGNAL) > 0)
        recv(fd, ignored, sizeof ignored, MSG_WAITALL);
    close(fd);
}
