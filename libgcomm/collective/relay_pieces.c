#include "libgcomm/collective/relay_pieces.h"

#include "libgcomm/collective/host.h"
#include "libgcomm/collective/select.h"

enum {
    LEAST_SHARED_PIECE_BYTES = 4 << 10,
};

static size_t sent_blocks(const struct layout *layout, const struct work *work)
{
    return work_sends_blocks(work) ? layout->size : 1;
}

static size_t received_blocks(const struct layout *layout, const struct work *work)
{
    return work_receives_blocks(work) ? layout->size : 1;
}

/* Of each block. */
static size_t piece_bytes(const struct layout *layout, const struct work *work, int servers)
{
    size_t bytes = copier_slot_bytes(servers) / MAX(sent_blocks(layout, work), received_blocks(layout, work));
    return bytes / GPU_PACK_BYTES * GPU_PACK_BYTES;
}

static void measure(const struct layout *layout, struct work *work)
{
    work->send_bytes = work_gives(work, layout->rank) ? work->bytes * sent_blocks(layout, work) : 0;
    work->recv_bytes = work_gets(work, layout->rank) ? work->bytes * received_blocks(layout, work) : 0;
}

/* The same piece, in place in a slot. */
static struct work staged(const struct layout *layout, struct work piece, char *slot)
{
    bool has_own_block = work_sends_blocks(&piece) != work_receives_blocks(&piece);
    char *own = slot + (has_own_block ? layout->rank * piece.bytes : 0);
    piece.send = work_sends_blocks(&piece) ? slot : own;
    piece.recv = work_receives_blocks(&piece) ? slot : own;
    piece.gap = 0;
    measure(layout, &piece);
    return piece;
}

static struct gpu_command copy_of(char *to, size_t to_gap, const char *from, size_t from_gap,
                                  size_t block_bytes, size_t bytes)
{
    if (!bytes || to_gap == from_gap)
        return (struct gpu_command){to, from, .bytes = bytes, .rows = 1};
    return (struct gpu_command){
        to, from, block_bytes + to_gap, block_bytes + from_gap, block_bytes, .rows = bytes / block_bytes};
}

static struct gpu_command bringing(const struct layout *layout, const struct work *piece, char *slot)
{
    struct work target = staged(layout, *piece, slot);
    return copy_of((char *)target.send, 0, piece->send, piece->gap, piece->bytes, target.send_bytes);
}

gcomm_status_t relay_pieces_plan(const struct layout *layout, const struct work *work, int cpus,
                                 struct gpu_exchange_head *head)
{
    int servers = 1, wanted = select_strands(layout, work, cpus);
    while (servers < wanted && piece_bytes(layout, work, servers + 1) >= LEAST_SHARED_PIECE_BYTES)
        servers++;
    size_t most = piece_bytes(layout, work, servers);
    if (!most)
        return FAIL(GCOMM_ERR_UNSUPPORTED,
                    "on streams, this call takes teams of %zu ranks at most; use the blocking call",
                    copier_slot_bytes(1) / GPU_PACK_BYTES);
    struct work first = work_part(work, span_part(span_slice(work->bytes, 0, servers), 0, most));
    head->servers = servers;
    head->send = work->send;
    head->recv = work->recv;
    head->bytes = work->bytes;
    head->scale = work->scale;
    head->first = bringing(layout, &first, head->mailbox->staging);
    head->answered_bytes = staged(layout, first, head->mailbox->staging).recv_bytes;
    head->is_in_lines = first.bytes == work->bytes &&
                        MAX(head->first.bytes, head->answered_bytes) <= GPU_RELAYED_WORDS * GPU_WORD_BYTES;
    return GCOMM_OK;
}

struct work relay_pieces_work(const struct layout *layout, const struct gpu_exchange_head *head)
{
    struct call call = head->launch.call;
    struct call_fields fields = call_fields(call);
    struct work work = {call,       fields.kind, fields.type, fields.op,           (int)call.detail,
                        head->send, head->recv,  head->bytes, .scale = head->scale};
    measure(layout, &work);
    return work;
}

static gcomm_status_t run_in_lines(struct lane *lane, const struct gpu_exchange_head *head,
                                   const struct work *work, struct copier *copier)
{
    struct gpu_mailbox *mailbox = head->mailbox;
    struct work piece = staged(lane->layout, *work, mailbox->staging);
    uint64_t stamp = mailbox->asked->stamp;
    TRY(copier_read_lines(copier, head->first.to, mailbox->asked + GPU_HEAD_WORDS, piece.send_bytes, stamp));
    TRY(host_collective(lane, &piece, NULL));
    copier_write_lines(mailbox->answered, piece.recv, MAX(piece.recv_bytes, 1), stamp);
    return GCOMM_OK;
}

gcomm_status_t relay_pieces_run(struct lane *lane, const struct gpu_exchange_head *head,
                                const struct work *share, struct copier *copier)
{
    const struct layout *layout = lane->layout;
    if (head->is_in_lines)
        return run_in_lines(lane, head, share, copier);
    size_t most = piece_bytes(layout, share, head->servers);
    struct span all = {0, share->bytes};
    struct work piece = work_part(share, span_part(all, 0, most));
    if (lane->strand)
        TRY(copier_command(copier, bringing(layout, &piece, copier->slots->data), copier->slots));
    for (size_t index = 0;; index++) {
        struct copier_slot *slot = &copier->slots[index % 2], *other = &copier->slots[(index + 1) % 2];
        struct work next = work_part(share, span_part(all, (index + 1) * most, most));
        if (next.bytes)
            TRY(copier_command(copier, bringing(layout, &next, other->data), other));
        TRY(copier_await(copier, slot));
        struct work source = staged(layout, piece, slot->data);
        TRY(host_collective(lane, &source, NULL));
        struct gpu_command taking =
            copy_of(piece.recv, piece.gap, source.recv, 0, piece.bytes, source.recv_bytes);
        taking.is_last = !next.bytes;
        TRY(copier_command(copier, taking, slot));
        if (taking.is_last)
            return GCOMM_OK;
        piece = next;
    }
}
