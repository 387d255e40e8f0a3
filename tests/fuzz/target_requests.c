/* What a PE that has the step's key asks of one on another node. Nothing may make that touch memory outside
 * its symmetric regions, or its own buffers. */
#include "libgcomm/onesided/guest.h"
#include "tests/fuzz/target.h"

#include <sys/socket.h>
#include <unistd.h>

enum kind {
    BYTES,
    FRAME, /* the same, with the head and the padding of a frame */
    KIND_COUNT,
};

enum {
    SMALL_REGION_BYTES = 100,
    LARGE_REGION_BYTES = 3 * FRAME_BYTES,
    GPU_HEAP_BYTES = 2 * FRAME_GPU_BYTES,
};

static char *gpu_heap;

static char *resolve(uint64_t offset, size_t bytes)
{
    return offset < GPU_HEAP_BYTES && bytes <= GPU_HEAP_BYTES - offset ? gpu_heap + offset : NULL;
}

static void copy(char *to, const char *from, size_t bytes)
{
    CHECK(bytes <= FRAME_GPU_BYTES);
    memcpy(to, from, bytes);
}

static uint64_t apply(char *at, struct word_atomic atomic, bool fetches)
{
    return word_apply(at, atomic);
}

static void settle(void)
{
}

static void prepare(void)
{
    static const struct frame_gpu gpu = {resolve, copy, copy, apply, settle};
    gpu_heap = calloc(GPU_HEAP_BYTES, 1);
    frame_use_gpu(&gpu);
    space_add(calloc(SMALL_REGION_BYTES, 1), SMALL_REGION_BYTES, NULL);
    space_add(calloc(LARGE_REGION_BYTES, 1), LARGE_REGION_BYTES, NULL);
}

static void send_action(int fd, const struct action *action)
{
    static const char padding[FRAME_LEAST_BYTES];
    uint64_t bytes = action->head.size;
    bool is_frame = action->head.kind % KIND_COUNT == FRAME;
    send(fd, &bytes, is_frame ? sizeof bytes : 0, MSG_DONTWAIT);
    send(fd, action->data, bytes, MSG_DONTWAIT);
    if (is_frame && sizeof bytes + bytes < sizeof padding)
        send(fd, padding, sizeof padding - sizeof bytes - bytes, MSG_DONTWAIT);
}

static void play(const struct script *script)
{
    static char replies[LARGE_REGION_BYTES];
    struct guest *guest = malloc(sizeof *guest);
    int ends[2];
    CHECK(guest && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    guest_begin(guest, (struct link_end){.fd = ends[0]});
    bool is_up = true;
    for (size_t i = 0; i < script->count && is_up; i++) {
        send_action(ends[1], &script->actions[i]);
        for (bool has_moved = true; has_moved && is_up;) {
            has_moved = recv(ends[1], replies, sizeof replies, MSG_DONTWAIT) > 0;
            is_up = guest_advance(guest, &has_moved);
        }
    }
    close(ends[0]);
    close(ends[1]);
    guest_release(guest);
    free(guest);
}

static void append(struct frame_request request)
{
    static const char payload[FRAME_SMALL_BYTES] = {1};
    script_append(&request, sizeof request);
    script_append(payload, frame_request_size(&request) - sizeof request);
}

static void sow(void)
{
    static const char data[FRAME_SMALL_BYTES + 1];
    script_add(FRAME, 0, 0, "", 0);
    append((struct frame_request){FRAME_PUT, .offset = 3, .bytes = SMALL_REGION_BYTES - 3});
    for (int op = 0; op < WORD_OP_COUNT; op++)
        append((struct frame_request){FRAME_ATOMIC + op % 2, op, .offset = 8, .bytes = op % 3 ? 4 : 8});
    append((struct frame_request){FRAME_CONFIRM, .bytes = 1});
    script_end_seed("small");

    script_add(FRAME, 0, 0, "", 0);
    append((struct frame_request){FRAME_PUT, .region = 1, .bytes = sizeof data});
    script_add(BYTES, 0, 0, data, sizeof data);
    script_add(FRAME, 0, 0, "", 0);
    for (int i = 0; i < FRAME_BYTES / FRAME_SMALL_BYTES; i++)
        append((struct frame_request){FRAME_GET, .region = 1, .bytes = FRAME_SMALL_BYTES});
    append((struct frame_request){FRAME_GET, .region = 1, .bytes = LARGE_REGION_BYTES});
    script_end_seed("large");

    script_add(FRAME, 0, 0, "", 0);
    for (int kind = 0; kind < FRAME_CONFIRM; kind++)
        append((struct frame_request){kind, WORD_ADD, FRAME_GPU_REGION, .bytes = 8});
    append((struct frame_request){FRAME_PUT, .region = FRAME_GPU_REGION, .bytes = sizeof data});
    script_add(BYTES, 0, 0, data, sizeof data);
    script_add(FRAME, 0, 0, "", 0);
    append((struct frame_request){FRAME_GET, .region = FRAME_GPU_REGION, .bytes = FRAME_GPU_BYTES});
    script_end_seed("gpu");
}

const struct target target = {KIND_COUNT, 8, prepare, sow, play};
