#include "common/local_socket.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

union descriptor_space {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(LOCAL_SOCKET_MAX_FDS * sizeof(int))];
};

static socklen_t abstract_address(const char *name, struct sockaddr_un *address)
{
    size_t length = strnlen(name, sizeof address->sun_path - 1);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static int close_and_fail(int fd, int error)
{
    close(fd);
    errno = error;
    return -1;
}

int local_socket_listen(const char *name)
{
    struct sockaddr_un address;
    socklen_t length = abstract_address(name, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    if (bind(fd, (struct sockaddr *)&address, length) || listen(fd, SOMAXCONN))
        return close_and_fail(fd, errno);
    return fd;
}

int local_socket_connect(const char *name)
{
    struct sockaddr_un address;
    socklen_t length = abstract_address(name, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, length)))
        return close_and_fail(fd, errno);
    if (!local_socket_peer_is_same_user(fd))
        return close_and_fail(fd, EACCES);
    return fd;
}

int local_socket_accept(int listener)
{
    int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    return fd < 0 || local_socket_peer_is_same_user(fd) ? fd : close_and_fail(fd, EACCES);
}

bool local_socket_peer_is_same_user(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

int local_socket_send(int fd, const void *message, size_t size, const int *fds, int fd_count)
{
    union descriptor_space control = {0};
    struct iovec data = {(void *)message, size};
    struct msghdr header = {.msg_iov = &data, .msg_iovlen = 1};
    if (fd_count > 0) {
        size_t fds_size = fd_count * sizeof *fds;
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(fds_size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), fds, fds_size);
        header.msg_control = &control;
        header.msg_controllen = CMSG_SPACE(fds_size);
    }
    return TEMP_FAILURE_RETRY(sendmsg(fd, &header, MSG_NOSIGNAL)) < 0 ? -1 : 0;
}

static ssize_t receive(int fd, void *message, size_t size, int *fds, int fd_count, int flags)
{
    union descriptor_space control = {0};
    struct iovec data = {message, size};
    struct msghdr header = {.msg_iov = &data, .msg_iovlen = 1};
    if (fd_count > 0) {
        header.msg_control = &control;
        /* Unpadded, so that the kernel installs no more descriptors than the caller has room for. */
        header.msg_controllen = CMSG_LEN(fd_count * sizeof *fds);
    }
    for (int i = 0; i < fd_count; i++)
        fds[i] = -1;
    ssize_t length = TEMP_FAILURE_RETRY(recvmsg(fd, &header, MSG_CMSG_CLOEXEC | flags));
    if (length > 0 && fd_count > 0 && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(fds, control.bytes + CMSG_LEN(0), control.header.cmsg_len - CMSG_LEN(0));
    return length;
}

ssize_t local_socket_receive(int fd, void *message, size_t size, int *fds, int fd_count)
{
    return receive(fd, message, size, fds, fd_count, 0);
}

int local_socket_peek_descriptor(int fd)
{
    int descriptor;
    receive(fd, &(char){0}, 1, &descriptor, 1, MSG_PEEK | MSG_DONTWAIT);
    return descriptor;
}
