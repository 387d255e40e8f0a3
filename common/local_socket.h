/* Abstract Unix sockets that keep message boundaries and carry descriptors. All are close-on-exec.
 * Failures return -1 with errno set. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    LOCAL_SOCKET_NAME_SIZE = 100,
    LOCAL_SOCKET_MAX_FDS = 8,
};

/* The listener is non-blocking. */
int local_socket_listen(const char *name);

/* Anyone can bind an abstract name, so a listener of another user is refused with EACCES. */
int local_socket_connect(const char *name);

/* The socket is non-blocking. Another user's call is dropped, with EACCES. */
int local_socket_accept(int listener);

bool local_socket_peer_is_same_user(int fd);

int local_socket_send(int fd, const void *message, size_t size, const int *fds, int fd_count);

/* Returns the message's length, or 0 at the end. The entries of `fds` that no descriptor came for are -1. */
ssize_t local_socket_receive(int fd, void *message, size_t size, int *fds, int fd_count);

/* Returns a copy of the descriptor that waits there with a message, and leaves both. It does not block. */
int local_socket_peek_descriptor(int fd);
