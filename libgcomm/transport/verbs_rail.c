#include "libgcomm/transport/verbs_rail.h"

#include "common/auth.h"
#include "libgcomm/transport/verbs_budget.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

enum {
    MOST_INLINE_BYTES = 256,
    LEAST_INLINE_BYTES = 32,
    PACKET_NUMBER_MASK = 0xffffff,
    HOP_LIMIT = 255,
    /* A packet is sent again after 2 s, so a path counts as broken after 15 s or more. */
    ACK_TIMEOUT = 19,
    RETRIES = 6, /* to Soft-RoCE, 7 means for ever */
    /* Credits see to it that a receive is always posted. Even so, a slow peer must never be an error. */
    ENDLESS_RNR_RETRIES = 7,
    RNR_DELAY = 12, /* 0.64 ms */
};

/* No query tells how much a card takes inline. */
static struct ibv_qp *create_pair(struct verbs_rail *rail)
{
    for (uint32_t bytes = MOST_INLINE_BYTES;; bytes = bytes > LEAST_INLINE_BYTES ? bytes / 2 : 0) {
        struct ibv_qp_init_attr wanted = {
            .send_cq = rail->completions,
            .recv_cq = rail->completions,
            .cap = {VERBS_RAIL_DEPTH, VERBS_RAIL_DEPTH, .max_send_sge = 1, .max_recv_sge = 1,
                    .max_inline_data = bytes},
            .qp_type = IBV_QPT_RC,
            .sq_sig_all = true,
        };
        struct ibv_qp *pair = ibv.create_qp(rail->card->domain, &wanted);
        rail->inline_bytes = MIN(bytes, wanted.cap.max_inline_data);
        if (pair || !bytes)
            return pair;
    }
}

gcomm_status_t verbs_rail_open(const struct verbs_card *card, const struct verbs_port *port,
                               struct verbs_rail *rail)
{
    struct ibv_qp_attr initial = {
        .qp_state = IBV_QPS_INIT,
        .port_num = port->number,
        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                           (port->has_atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0),
    };
    /* Random, so that packets for an earlier pair of this number, or on another fabric, are not taken. */
    struct auth_nonce nonce;
    auth_new_nonce(&nonce);
    *rail = (struct verbs_rail){.card = card};
    memcpy(&rail->first_packet, &nonce, sizeof rail->first_packet);
    rail->first_packet &= PACKET_NUMBER_MASK;
    if ((rail->completions = ibv.create_cq(card->context, 2 * VERBS_RAIL_DEPTH, NULL, card->events, 0)) &&
        (rail->pair = create_pair(rail)) &&
        !(errno = ibv.modify_qp(rail->pair, &initial,
                                IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS)))
        return GCOMM_OK;
    gcomm_status_t status = verbs_budget_explain("make a queue pair", verbs_card_name(card));
    verbs_rail_close(rail);
    return status;
}

void verbs_rail_close(struct verbs_rail *rail)
{
    if (rail->pair)
        ibv.destroy_qp(rail->pair);
    if (rail->completions)
        ibv.destroy_cq(rail->completions);
    rail->pair = NULL;
    rail->completions = NULL;
}

int verbs_rail_connect(struct verbs_rail *rail, const struct verbs_rail_end *own,
                       const struct verbs_rail_end *peers)
{
    uint8_t most_reads = MIN(own->port->most_reads, peers->port->most_reads);
    struct ibv_qp_attr receiving = {
        .qp_state = IBV_QPS_RTR,
        .path_mtu = MIN(own->port->mtu, peers->port->mtu),
        .dest_qp_num = peers->pair_number,
        .rq_psn = peers->first_packet & PACKET_NUMBER_MASK,
        .max_dest_rd_atomic = most_reads,
        .min_rnr_timer = RNR_DELAY,
        .ah_attr = {.grh = {.sgid_index = own->address->gid_index, .hop_limit = HOP_LIMIT},
                    .dlid = peers->port->lid,
                    .is_global = own->port->needs_global_route || peers->port->needs_global_route,
                    .port_num = own->port->number},
    };
    struct ibv_qp_attr sending = {
        .qp_state = IBV_QPS_RTS,
        .sq_psn = rail->first_packet,
        .max_rd_atomic = most_reads,
        .timeout = ACK_TIMEOUT,
        .retry_cnt = RETRIES,
        .rnr_retry = ENDLESS_RNR_RETRIES,
    };
    memcpy(&receiving.ah_attr.grh.dgid, &peers->address->gid, sizeof peers->address->gid);
    memcpy(rail->peers_card, peers->port->card, sizeof rail->peers_card);
    rail->has_atomics = own->port->has_atomics && peers->port->has_atomics;
    int error = ibv.modify_qp(rail->pair, &receiving,
                              IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                                  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    return error ? error
                 : ibv.modify_qp(rail->pair, &sending,
                                 IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_TIMEOUT |
                                     IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY);
}

int verbs_rail_post(const struct verbs_rail *rail, const struct verbs_request *request)
{
    struct ibv_sge part = {(uintptr_t)request->local.address, request->bytes, request->local.key};
    struct ibv_send_wr *refused,
        work = {
            .wr_id = request->id,
            .sg_list = &part,
            .num_sge = request->bytes > 0, /* to some cards, a length of 0 means 2 GiB */
            .opcode = (enum ibv_wr_opcode)request->verb,
        };
    if (request->verb == VERBS_FETCH_ADD || request->verb == VERBS_COMPARE_SWAP) {
        work.wr.atomic.remote_addr = request->remote.address;
        work.wr.atomic.rkey = request->remote.key;
        work.wr.atomic.compare_add = request->verb == VERBS_FETCH_ADD ? request->operand : request->expected;
        work.wr.atomic.swap = request->operand;
    } else {
        work.wr.rdma.remote_addr = request->remote.address;
        work.wr.rdma.rkey = request->remote.key;
        work.imm_data = htonl(request->operand);
        if (request->verb != VERBS_READ && request->bytes <= rail->inline_bytes)
            work.send_flags = IBV_SEND_INLINE;
    }
    return ibv_post_send(rail->pair, &work, &refused);
}

int verbs_rail_post_receive(const struct verbs_rail *rail, uint64_t id, struct verbs_local local,
                            uint32_t bytes)
{
    struct ibv_sge part = {(uintptr_t)local.address, bytes, local.key};
    struct ibv_recv_wr *refused, work = {.wr_id = id, .sg_list = &part, .num_sge = bytes > 0};
    return ibv_post_recv(rail->pair, &work, &refused);
}
