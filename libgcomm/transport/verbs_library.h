/* libibverbs, loaded on first use. Its calls on the path of data are inline in its header, and need no entry.
 *
 * An error in this file's users is described as what a node does, such as "cannot load ...", since the
 * handshake puts the node's name before it. */
#pragma once

#include "libgcomm/base/error.h"

#include <infiniband/verbs.h>

/* X(member, symbol) */
#define VERBS_FUNCTIONS(X)                          \
    X(fork_init, ibv_fork_init)                     \
    X(get_device_list, ibv_get_device_list)         \
    X(free_device_list, ibv_free_device_list)       \
    X(open_device, ibv_open_device)                 \
    X(close_device, ibv_close_device)               \
    X(query_device, ibv_query_device)               \
    X(query_port, ibv_query_port)                   \
    X(query_gid_table, _ibv_query_gid_table)        \
    X(alloc_pd, ibv_alloc_pd)                       \
    X(reg_mr, ibv_reg_mr)                           \
    X(dereg_mr, ibv_dereg_mr)                       \
    X(create_cq, ibv_create_cq)                     \
    X(destroy_cq, ibv_destroy_cq)                   \
    X(create_qp, ibv_create_qp)                     \
    X(modify_qp, ibv_modify_qp)                     \
    X(destroy_qp, ibv_destroy_qp)                   \
    X(create_comp_channel, ibv_create_comp_channel) \
    X(get_cq_event, ibv_get_cq_event)               \
    X(ack_cq_events, ibv_ack_cq_events)             \
    X(wc_status_str, ibv_wc_status_str)             \
    X(is_fork_initialized, ibv_is_fork_initialized)

#define VERBS_FUNCTION_MEMBER(member, symbol) __typeof__(symbol) *(member);
extern struct verbs_library {
    VERBS_FUNCTIONS(VERBS_FUNCTION_MEMBER)
} ibv;

/* Once. */
gcomm_status_t verbs_library_load(void);
