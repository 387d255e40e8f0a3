/* usage: stranger ADDRESS FIRST_PORT LAST_PORT silent|talkative
 * Some other service, at an address that a node offers too. It takes every call, and never hangs up. */
#include "common/address.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_PORTS = 16,
    LIFE_SECONDS = 60,
};

int main(int argc, char **argv)
{
    static const char banner[] =
        "220 This is more than a challenge and an answer together, and proves nothing.\r\n";
    struct pollfd listeners[MOST_PORTS];
    struct in6_addr address;
    nfds_t count = 0;
    if (argc != 5 || !address_parse(argv[1], &address))
        return EXIT_FAILURE;
    for (long port = strtol(argv[2], NULL, 10); port <= strtol(argv[3], NULL, 10) && count < MOST_PORTS;
         port++) {
        union address_socket own = address_to_socket(&address, port);
        int fd = socket(own.any.sa_family, SOCK_STREAM, 0);
        if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int)) ||
            bind(fd, &own.any, sizeof own) || listen(fd, SOMAXCONN))
            return EXIT_FAILURE;
        listeners[count++] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    alarm(LIFE_SECONDS);
    dprintf(STDOUT_FILENO, "listening\n");
    while (poll(listeners, count, -1) > 0) {
        for (nfds_t i = 0; i < count; i++) {
            int fd = listeners[i].revents ? accept(listeners[i].fd, NULL, NULL) : -1;
            if (fd >= 0)
                dprintf(STDOUT_FILENO, "called\n");
            if (fd >= 0 && strcmp(argv[4], "talkative") == 0)
                send(fd, banner, sizeof banner, MSG_NOSIGNAL);
        }
    }
    return EXIT_FAILURE;
}
