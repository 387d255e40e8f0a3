#include "libgcomm/base/descriptor.h"
#include "libgcomm/boot/sources.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void *map_and_close(int fd, int protection)
{
    struct stat file;
    void *address = fstat(fd, &file) ? MAP_FAILED : mmap(NULL, file.st_size, protection, MAP_SHARED, fd, 0);
    close(fd);
    return address == MAP_FAILED ? NULL : address;
}

static gcomm_status_t claim(int daemon, int rank, struct claim_grant *grant, int *fds)
{
    struct claim_request request = {release_own, rank};
    if (local_socket_send(daemon, &request, sizeof request, NULL, 0) ||
        local_socket_receive(daemon, grant, sizeof *grant, fds, CLAIM_FD_COUNT) <= 0)
        return FAIL(GCOMM_ERR_BOOT, "gcommd ended before the step was ready");
    if (grant->refusal[0])
        return FAIL(GCOMM_ERR_BOOT, "%.*s", CLAIM_TEXT_SIZE, grant->refusal);
    return GCOMM_OK;
}

gcomm_status_t roster_from_gcommd(const char *server, struct roster *roster)
{
    const char *rank = getenv("GCOMM_RANK");
    if (!rank)
        return FAIL(GCOMM_ERR_BOOT,
                    "GCOMM_RANK was removed from the environment; pass every GCOMM_* variable on");
    roster->rank = (int)strtol(rank, NULL, 10);
    snprintf(roster->name, sizeof roster->name, "%s", server);

    int daemon = DESCRIPTOR_OPEN(local_socket_connect(server));
    if (daemon < 0 && errno == EMFILE)
        return FAIL_SYSTEM("reach gcommd");
    if (daemon < 0)
        return FAIL(
            GCOMM_ERR_BOOT,
            "cannot reach gcommd (%m): its step has ended, or this program runs as another user or in "
            "another network namespace; start it with `srun --gcomm` or `gcomm run`");
    struct claim_grant grant = {0};
    int fds[CLAIM_FD_COUNT];
    gcomm_status_t status = claim(daemon, roster->rank, &grant, fds);
    if (status != GCOMM_OK) {
        descriptor_close(daemon);
        return status;
    }
    roster->daemon = daemon;
    roster->generation = grant.generation;
    roster->device = grant.device;
    roster->node_timeout = grant.node_timeout;
    roster->transport = grant.transport;
    memcpy(roster->nics, grant.nics, sizeof roster->nics - 1);
    roster->table = map_and_close(fds[CLAIM_FD_TABLE], PROT_READ);
    roster->board = map_and_close(fds[CLAIM_FD_BOARD], PROT_READ | PROT_WRITE);
    roster->local_listener = descriptor_adopt(fds[CLAIM_FD_LOCAL_LISTENER]);
    roster->tcp_listener = descriptor_adopt(fds[CLAIM_FD_TCP_LISTENER]);
    if (roster->local_listener < 0 ||
        (roster->table && roster->table->node_count > 1 && roster->tcp_listener < 0))
        return FAIL(GCOMM_ERR_SYSTEM, "too many files are open to join the step; raise `ulimit -n`");
    if (!roster->table || !roster->board)
        return FAIL_SYSTEM("map the table of ranks");
    roster->seat = &roster->board->seats[grant.seat];
    roster->departures = board_departures(roster->board, grant.seat_count);
    return GCOMM_OK;
}
