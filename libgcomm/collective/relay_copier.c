#include "libgcomm/collective/relay_copier.h"

#include "libgcomm/base/backoff.h"

enum {
    LONGEST_NAP_NS = 100 * 1000, /* the kernel may come after long work, and then waits for this thread */
};

gcomm_status_t copier_await_count(const struct copier *copier, const uint64_t *count, uint64_t least)
{
    for (int64_t since = clock_now_ns(); __atomic_load_n(count, __ATOMIC_ACQUIRE) < least;) {
        long nap_ns = backoff_yield_or_nap(since);
        if (!nap_ns)
            continue;
        TRY(standing_check(copier->standing));
        if (*copier->is_stopping)
            return FAIL(GCOMM_ERR_CUDA, "the GPU has stopped working on the team's call");
        nanosleep(&(struct timespec){.tv_nsec = MIN(nap_ns, LONGEST_NAP_NS)}, NULL);
    }
    return GCOMM_OK;
}

gcomm_status_t copier_await(const struct copier *copier, const struct copier_slot *slot)
{
    return copier_await_count(copier, &copier->server->served, slot->last_command);
}

gcomm_status_t copier_command(struct copier *copier, struct gpu_command command, struct copier_slot *slot)
{
    struct gpu_server *server = copier->server;
    uint64_t number = server->commanded + 1;
    TRY(copier_await_count(copier, &server->served, number - MIN(number, GPU_SERVER_COMMANDS)));
    server->commands[server->commanded % GPU_SERVER_COMMANDS] = command;
    __atomic_store_n(&server->commanded, number, __ATOMIC_RELEASE);
    if (slot)
        slot->last_command = number;
    return GCOMM_OK;
}

static gcomm_status_t copy_through_slot(struct copier *copier, enum move move, char *to, const char *from,
                                        uint32_t bytes)
{
    struct copier_slot *slot = &copier->slots[copier->turn = !copier->turn];
    if (move == MOVE_FROM_USER)
        TRY(copier_command(copier, (struct gpu_command){slot->data, from, bytes, false}, slot));
    TRY(copier_await(copier, slot));
    memcpy(move == MOVE_FROM_USER ? to : slot->data, move == MOVE_FROM_USER ? slot->data : from, bytes);
    return move == MOVE_FROM_USER
               ? GCOMM_OK
               : copier_command(copier, (struct gpu_command){to, slot->data, bytes, false}, slot);
}

static gcomm_status_t copy(const struct mover *mover, enum move move, char *to, const char *from,
                           size_t bytes)
{
    struct copier *copier = (struct copier *)mover;
    for (size_t done = 0; done < bytes; done += copier->slot_bytes) {
        uint32_t part = MIN(bytes - done, copier->slot_bytes);
        TRY(move == MOVE_WITHIN_USER
                ? copier_command(copier, (struct gpu_command){to + done, from + done, part, false}, NULL)
                : copy_through_slot(copier, move, to + done, from + done, part));
    }
    return GCOMM_OK;
}

void copier_begin(struct copier *copier, char *staging, size_t slot_bytes)
{
    copier->mover.copy = copy;
    copier->slot_bytes = slot_bytes;
    for (int i = 0; i < 2; i++)
        copier->slots[i] = (struct copier_slot){staging + i * slot_bytes, 0};
}
