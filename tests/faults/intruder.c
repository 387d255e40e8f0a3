/* usage: intruder SOCKET COUNT silent|garbage|claim
 * Calls a local socket that many times, whoever listens there, and prints "calling". Once all calls are
 * dropped, it prints how many descriptors it was given. */
#include "common/claim.h"
#include "common/local_socket.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    MOST_CALLS = 900,
};

static int call(const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "%s", name);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (fd < 0 ||
        connect(fd, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + 1 + length))
        err(EXIT_FAILURE, "%s", name);
    return fd;
}

static void speak(int fd, const char *manner, unsigned seed)
{
    char noise[5000];
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)rand_r(&seed);
    if (strcmp(manner, "garbage") == 0)
        local_socket_send(fd, noise, 1 + rand_r(&seed) % sizeof noise, NULL, 0);
    if (strcmp(manner, "claim") == 0)
        local_socket_send(fd, &(struct claim_request){RELEASE_OWN, 0}, sizeof(struct claim_request), NULL, 0);
}

int main(int argc, char **argv)
{
    int count = argc == 4 ? (int)strtol(argv[2], NULL, 10) : 0, calls[MOST_CALLS], given = 0;
    if (count < 1 || count > MOST_CALLS)
        errx(EXIT_FAILURE, "usage: intruder SOCKET COUNT silent|garbage|claim");
    for (int i = 0; i < count; i++)
        speak(calls[i] = call(argv[1]), argv[3], i);
    puts("calling");
    fflush(stdout);
    for (int i = 0; i < count; i++) {
        struct claim_grant answer;
        for (int fd; local_socket_receive(calls[i], &answer, sizeof answer, &fd, 1) > 0;)
            given += fd >= 0;
    }
    printf("dropped, with %d descriptors\n", given);
    return EXIT_SUCCESS;
}
