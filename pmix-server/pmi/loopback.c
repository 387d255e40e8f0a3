#include "pmix-server/pmi/loopback.h"

#include "common/address.h"
#include "pmix-server/support.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* In /proc/net/tcp, counted from the state. */
enum {
    OWNER_COLUMN = 4
};

int loopback_listen(uint32_t *port)
{
    struct in6_addr loopback = address_loopback();
    union address_socket own = address_to_socket(&loopback, 0);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && (bind(fd, &own.any, sizeof own) || listen(fd, SOMAXCONN) ||
                    getsockname(fd, &own.any, &(socklen_t){sizeof own})))
        support_close(&fd);
    *port = ntohs(own.v4.sin_port);
    return fd;
}

/* TCP has no peer credentials, but the kernel lists the owner of the socket at the other end. */
static bool is_caller_same_user(int fd, const struct sockaddr_in *caller)
{
    struct sockaddr_in own = {0};
    getsockname(fd, (struct sockaddr *)&own, &(socklen_t){sizeof own});
    char ends[64], line[256], *found = NULL;
    int length = snprintf(ends, sizeof ends, ": %08X:%04X %08X:%04X ", caller->sin_addr.s_addr,
                          ntohs(caller->sin_port), own.sin_addr.s_addr, ntohs(own.sin_port));
    /* The list can skip a line while other sockets come and go. */
    for (int attempt = 0; !found && attempt < 3; attempt++) {
        FILE *sockets = fopen("/proc/net/tcp", "re");
        if (!sockets)
            return false;
        while (!found && fgets(line, sizeof line, sockets))
            found = strstr(line, ends);
        fclose(sockets);
    }
    /* A socket that its process has closed is listed as root's. */
    if (!found || strtol(found + length, NULL, 16) != TCP_ESTABLISHED)
        return false;
    const char *at = found + length;
    for (int column = 0; column < OWNER_COLUMN; column++) {
        at += strcspn(at, " ");
        at += strspn(at, " ");
    }
    return *at && strtoul(at, NULL, 10) == geteuid();
}

int loopback_accept(int listener)
{
    struct sockaddr_in caller = {0};
    int fd = accept4(listener, (struct sockaddr *)&caller, &(socklen_t){sizeof caller},
                     SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0 && !is_caller_same_user(fd, &caller)) {
        support_close(&fd);
        errno = EACCES;
    }
    if (fd >= 0)
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return fd;
}
