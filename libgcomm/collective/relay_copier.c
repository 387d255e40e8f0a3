#include "libgcomm/collective/relay_copier.h"

#include "libgcomm/base/backoff.h"

enum {
    LONGEST_NAP_NS = 100 * 1000, /* the kernel may come after long work, and then waits for this thread */
};

gcomm_status_t copier_pause(const struct copier *copier, int64_t since_ns)
{
    long nap_ns = backoff_yield_or_nap(since_ns);
    if (!nap_ns)
        return GCOMM_OK;
    TRY(standing_check(copier->standing));
    if (*copier->is_stopping)
        return FAIL(GCOMM_ERR_CUDA, "the GPU has stopped working on the team's call");
    backoff_nap(MIN(nap_ns, LONGEST_NAP_NS));
    return GCOMM_OK;
}

static gcomm_status_t await_count(const struct copier *copier, const uint64_t *count, uint64_t least)
{
    for (int64_t since = 0; __atomic_load_n(count, __ATOMIC_ACQUIRE) < least;)
        TRY(copier_pause(copier, since = since ? since : clock_now_ns()));
    return GCOMM_OK;
}

gcomm_status_t copier_read_lines(const struct copier *copier, void *to, const struct gpu_line *lines,
                                 size_t bytes, uint64_t stamp)
{
    for (size_t i = 0; i * GPU_WORD_BYTES < bytes; i++) {
        TRY(await_count(copier, &lines[i].stamp, stamp));
        memcpy((char *)to + i * GPU_WORD_BYTES, &lines[i].word, GPU_WORD_BYTES);
    }
    return GCOMM_OK;
}

void copier_write_lines(struct gpu_line *lines, const char *from, size_t bytes, uint64_t stamp)
{
    for (size_t i = 0; i * GPU_WORD_BYTES < bytes; i++) {
        memcpy(&lines[i].word, from + i * GPU_WORD_BYTES, GPU_WORD_BYTES);
        __atomic_store_n(&lines[i].stamp, stamp, __ATOMIC_RELEASE);
    }
}

gcomm_status_t copier_await(const struct copier *copier, const struct copier_slot *slot)
{
    return await_count(copier, &copier->server->served, slot->last_command);
}

gcomm_status_t copier_command(struct copier *copier, struct gpu_command command, struct copier_slot *slot)
{
    struct gpu_server *server = copier->server;
    uint64_t number = server->commanded + 1;
    TRY(await_count(copier, &server->served, number - MIN(number, GPU_SERVER_COMMANDS)));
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
        TRY(copier_command(copier, (struct gpu_command){slot->data, from, .bytes = bytes, .rows = 1}, slot));
    TRY(copier_await(copier, slot));
    memcpy(move == MOVE_FROM_USER ? to : slot->data, move == MOVE_FROM_USER ? slot->data : from, bytes);
    return move == MOVE_FROM_USER
               ? GCOMM_OK
               : copier_command(copier, (struct gpu_command){to, slot->data, .bytes = bytes, .rows = 1},
                                slot);
}

static gcomm_status_t copy(const struct mover *mover, enum move move, char *to, const char *from,
                           size_t bytes)
{
    struct copier *copier = (struct copier *)mover;
    for (size_t done = 0; done < bytes; done += copier->slot_bytes) {
        uint32_t part = MIN(bytes - done, copier->slot_bytes);
        TRY(move == MOVE_WITHIN_USER
                ? copier_command(copier,
                                 (struct gpu_command){to + done, from + done, .bytes = part, .rows = 1}, NULL)
                : copy_through_slot(copier, move, to + done, from + done, part));
    }
    return GCOMM_OK;
}

void copier_begin(struct copier *copier, struct gpu_mailbox *mailbox, int server, int servers)
{
    copier->mover.copy = copy;
    copier->server = &mailbox->servers[server];
    copier->slot_bytes = copier_slot_bytes(servers);
    for (int i = 0; i < 2; i++)
        copier->slots[i] = (struct copier_slot){mailbox->staging + (2 * server + i) * copier->slot_bytes, 0};
}
