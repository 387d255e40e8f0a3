#include "tests/fuzz/verbs_stand_in.h"

#include "libgcomm/transport/verbs_pool.h"
#include "libgcomm/transport/verbs_rail.h"
#include "tests/fuzz/target.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_REGIONS = 64,
    COMPLETION_ROOM = 2 * VERBS_RAIL_DEPTH,
};

struct queues {
    struct ibv_cq cq;
    struct ibv_qp qp;
    struct ibv_wc completions[COMPLETION_ROOM];
    struct receive {
        uint64_t id;
        struct ibv_sge part;
    } receives[VERBS_RAIL_DEPTH];
    unsigned completed, polled, posted, filled;
    const void *written; /* what a read brings back */
    uint32_t written_bytes;
};

struct verbs_library ibv;
static struct ibv_device devices[STAND_IN_CARDS], *device_list[STAND_IN_CARDS + 1];
static struct ibv_context contexts[STAND_IN_CARDS];
static struct queues *queues[STAND_IN_CARDS];
static struct ibv_mr regions[MOST_REGIONS];
static unsigned failures;

void stand_in_plan_failures(unsigned bits)
{
    failures = bits;
}

static bool fails(void)
{
    bool does = failures & 1;
    failures >>= 1;
    errno = ENOMEM;
    return does;
}

static struct queues *queues_of(const struct ibv_context *context)
{
    CHECK(queues[context - contexts]);
    return queues[context - contexts];
}

static void *check_part(const struct ibv_sge *part)
{
    const struct ibv_mr *region = &regions[part->lkey];
    size_t offset = part->addr - (uintptr_t)region->addr;
    CHECK(offset < region->length && part->length <= region->length - offset);
    return (char *)region->addr + offset;
}

static void complete(struct queues *own, struct ibv_wc completion)
{
    CHECK(own->completed - own->polled < COMPLETION_ROOM);
    own->completions[own->completed++ % COMPLETION_ROOM] = completion;
}

static int poll_cq(struct ibv_cq *cq, int most, struct ibv_wc *completions)
{
    struct queues *own = queues_of(cq->context);
    int count = 0;
    while (count < most && own->polled != own->completed)
        completions[count++] = own->completions[own->polled++ % COMPLETION_ROOM];
    return count;
}

static int post_send(struct ibv_qp *qp, struct ibv_send_wr *work, struct ibv_send_wr **refused)
{
    struct queues *own = queues_of(qp->context);
    void *local = check_part(work->sg_list);
    if (work->opcode == IBV_WR_RDMA_WRITE) {
        own->written = local;
        own->written_bytes = work->sg_list->length;
    } else if (work->opcode == IBV_WR_RDMA_READ && own->written) {
        memcpy(local, own->written, MIN(own->written_bytes, work->sg_list->length));
        own->written = NULL;
    }
    complete(own, (struct ibv_wc){work->wr_id, .status = fails() ? IBV_WC_RETRY_EXC_ERR : IBV_WC_SUCCESS});
    return 0;
}

static int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *work, struct ibv_recv_wr **refused)
{
    struct queues *own = queues_of(qp->context);
    CHECK(own->posted - own->filled < VERBS_RAIL_DEPTH);
    own->receives[own->posted++ % VERBS_RAIL_DEPTH] = (struct receive){work->wr_id, *work->sg_list};
    return 0;
}

static const struct receive *take_receive(struct queues *own)
{
    return own && own->filled != own->posted ? &own->receives[own->filled++ % VERBS_RAIL_DEPTH] : NULL;
}

void stand_in_deliver_record(int card, const void *bytes, size_t size)
{
    const struct receive *receive = take_receive(queues[card]);
    if (!receive)
        return;
    bool fits = size <= receive->part.length;
    if (fits && size)
        memcpy(check_part(&receive->part), bytes, size);
    complete(queues[card], (struct ibv_wc){receive->id, fits ? IBV_WC_SUCCESS : IBV_WC_LOC_LEN_ERR,
                                           IBV_WC_RECV, .byte_len = size});
}

void stand_in_deliver_write(int card, uint32_t immediate)
{
    const struct receive *receive = take_receive(queues[card]);
    if (receive)
        complete(queues[card], (struct ibv_wc){receive->id, .opcode = IBV_WC_RECV_RDMA_WITH_IMM,
                                               .imm_data = htonl(immediate)});
}

static struct ibv_device **get_device_list(int *count)
{
    return device_list;
}

static void free_device_list(struct ibv_device **list)
{
}

static struct ibv_context *open_device(struct ibv_device *device)
{
    struct ibv_context *context = &contexts[device - devices];
    *context = (struct ibv_context){device,
                                    {.poll_cq = poll_cq, .post_send = post_send, .post_recv = post_recv},
                                    .cmd_fd = -1,
                                    .async_fd = -1};
    return context;
}

static int query_device(struct ibv_context *context, struct ibv_device_attr *limits)
{
    *limits = (struct ibv_device_attr){.phys_port_cnt = 1, .atomic_cap = IBV_ATOMIC_HCA};
    return 0;
}

static int query_port(struct ibv_context *context, uint8_t number, struct _compat_ibv_port_attr *state)
{
    *(struct ibv_port_attr *)state = (struct ibv_port_attr){IBV_PORT_ACTIVE, .active_mtu = IBV_MTU_1024,
                                                            .link_layer = IBV_LINK_LAYER_ETHERNET};
    return 0;
}

static ssize_t query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries, size_t most,
                               uint32_t flags, size_t size)
{
    *entries =
        (struct ibv_gid_entry){{{0xfd, context - contexts}}, .port_num = 1, .gid_type = IBV_GID_TYPE_ROCE_V2};
    return 1;
}

static struct ibv_pd *alloc_pd(struct ibv_context *context)
{
    static struct ibv_pd domain;
    return &domain;
}

static struct ibv_mr *reg_mr(struct ibv_pd *domain, void *base, size_t bytes, int access)
{
    uint32_t key = 0;
    while (regions[key].length)
        CHECK(++key < MOST_REGIONS);
    if (fails())
        return NULL;
    regions[key] = (struct ibv_mr){.addr = base, .length = bytes, .lkey = key};
    return &regions[key];
}

static int dereg_mr(struct ibv_mr *region)
{
    *region = (struct ibv_mr){0};
    return 0;
}

static struct ibv_cq *create_cq(struct ibv_context *context, int room, void *owner,
                                struct ibv_comp_channel *channel, int vector)
{
    struct queues **own = &queues[context - contexts];
    CHECK(!*own);
    if (fails() || !(*own = calloc(1, sizeof **own)))
        return NULL;
    (*own)->cq.context = (*own)->qp.context = context;
    return &(*own)->cq;
}

static int destroy_cq(struct ibv_cq *cq)
{
    struct queues **own = &queues[cq->context - contexts];
    CHECK((*own)->qp.state == IBV_QPS_RESET);
    free(*own);
    *own = NULL;
    return 0;
}

static struct ibv_qp *create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *wanted)
{
    return fails() ? NULL : &queues_of(wanted->send_cq->context)->qp;
}

static int modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *wanted, int mask)
{
    qp->state = wanted->qp_state;
    return fails() ? ETIMEDOUT : 0;
}

static int destroy_qp(struct ibv_qp *qp)
{
    qp->state = IBV_QPS_RESET;
    return 0;
}

static struct ibv_comp_channel *create_comp_channel(struct ibv_context *context)
{
    static struct ibv_comp_channel channel = {.fd = -1};
    return &channel;
}

static const char *wc_status_str(enum ibv_wc_status status)
{
    return "an error";
}

gcomm_status_t verbs_library_load(void)
{
    for (int card = 0; card < STAND_IN_CARDS; card++) {
        device_list[card] = &devices[card];
        devices[card].transport_type = IBV_TRANSPORT_IB;
        snprintf(devices[card].name, sizeof devices[card].name, "card%d", card);
    }
    ibv = (struct verbs_library){.get_device_list = get_device_list,
                                 free_device_list,
                                 open_device,
                                 .query_device = query_device,
                                 query_port,
                                 query_gid_table,
                                 alloc_pd,
                                 reg_mr,
                                 dereg_mr,
                                 create_cq,
                                 destroy_cq,
                                 create_qp,
                                 modify_qp,
                                 destroy_qp,
                                 create_comp_channel,
                                 .wc_status_str = wc_status_str};
    return GCOMM_OK;
}

bool stand_in_is_clean(void)
{
    int left = 0;
    for (int key = 0; key < MOST_REGIONS; key++)
        left += regions[key].length > 0;
    for (int card = 0; card < STAND_IN_CARDS; card++)
        left += queues[card] != NULL;
    return left == STAND_IN_CARDS * VERBS_POOL_KINDS;
}
