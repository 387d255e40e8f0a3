#include "libgcomm/transport/inquiry.h"

#include "libgcomm/base/descriptor.h"
#include "libgcomm/transport/dial.h"
#include "libgcomm/transport/dial_greeting.h"

enum {
    PATIENCE_US = 300 * 1000,
};

static bool receive(int fd, void *message, size_t size)
{
    return recv(fd, message, size, MSG_WAITALL) == (ssize_t)size;
}

static bool ask(const struct roster *roster, int fd, struct greeting_claims claims, struct farewell *farewell)
{
    struct auth_nonce challenge;
    struct greeting_answer answer;
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = PATIENCE_US},
               sizeof(struct timeval));
    return receive(fd, &challenge, sizeof challenge) && dial_send_greeting(roster, fd, &challenge, &claims) &&
           receive(fd, &answer, sizeof answer) && dial_is_genuine(roster, &claims.challenge, &answer) &&
           receive(fd, farewell, sizeof *farewell);
}

struct farewell inquiry_make(const struct roster *roster, int process, uint64_t team_id, int rank)
{
    if (process == roster->rank)
        return farewell_find(team_id, rank);
    int fd = -1;
    if (!roster_has_departed(roster, process))
        dial_glance(roster, process, &fd);
    struct greeting_claims claims = {
        {team_id, .purpose = GREETING_INQUIRY, .to = rank}, process, .generation = roster->generation};
    struct farewell farewell;
    if (fd < 0 || !ask(roster, fd, claims, &farewell) || farewell.status > GCOMM_ERR_TIMEOUT)
        farewell = (struct farewell){0};
    farewell.text[sizeof farewell.text - 1] = '\0';
    descriptor_close(fd);
    return farewell;
}
