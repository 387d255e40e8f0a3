/* All that a rank needs from its launcher: who it is, and where the others listen. */
#pragma once

#include "common/board.h"
#include "common/claim.h"
#include "common/local_socket.h"
#include "common/step_table.h"
#include "common/transport_choice.h"
#include "libgcomm/base/error.h"

enum {
    ROSTER_PROVEN_COUNT = 509, /* a prime, since peers tend to lie a power of two apart */
};

struct roster {
    int rank;
    int device;                    /* a CUDA ordinal, or -1 */
    uint32_t generation;           /* tells apart the programs that a task runs one after another */
    uint32_t node_timeout;         /* seconds */
    uint32_t slow_notice, timeout; /* seconds, or 0 for never; both are 0 where gcommd times the waits */
    enum transport_choice transport;
    char nics[CLAIM_NICS_SIZE]; /* its planned RDMA devices, separated by commas; empty without gcommd */
    const struct step_table *table;
    char name[LOCAL_SOCKET_NAME_SIZE]; /* names the ranks' local sockets: see CLAIM_ENDPOINT_FORMAT */
    int local_listener;                /* -1 in a world of one */
    int tcp_listener;                  /* -1 on one node */
    int daemon; /* -1 under other launchers, where the board is private and stays free of faults */
    struct board *board;
    struct board_seat *seat;
    const _Atomic uint32_t *departures;
    _Atomic uint32_t *proven; /* a cache, by node, of the addresses that calls have proved; see dial_tcp.h */
    bool is_for_meeting;      /* see unique_id.h */
};

/* Finds the launcher that started this program. A program started alone is a world of one. */
gcomm_status_t roster_boot(struct roster *roster);

/* The rank that roster_boot would claim from gcommd, or -1. */
int roster_task_rank(void);

static inline struct roster roster_blank(int rank)
{
    return (struct roster){
        .rank = rank, .device = -1, .generation = 1, .local_listener = -1, .tcp_listener = -1, .daemon = -1};
}

/* With the table, adds what the roster's source has not given it. */
gcomm_status_t roster_complete(struct roster *roster);

/* For one that is not gcommd's, however far it has come. */
void roster_release(struct roster *roster);

/* A name that only those who hold the key can know. */
uint64_t roster_digest(const struct auth_key *key, const char *purpose);

static inline int roster_size(const struct roster *roster)
{
    return (int)roster->table->rank_count;
}

static inline uint32_t roster_node_of(const struct roster *roster, int rank)
{
    return step_table_ranks(roster->table)[rank].node;
}

static inline bool roster_is_on_this_node(const struct roster *roster, int rank)
{
    return roster_node_of(roster, rank) == roster_node_of(roster, roster->rank);
}

/* As far as gcommd has told. */
static inline bool roster_has_departed(const struct roster *roster, int rank)
{
    return roster->departures[rank] >= roster->generation;
}

static inline const char *roster_node_name(const struct roster *roster, int rank)
{
    return step_table_nodes(roster->table)[roster_node_of(roster, rank)].name;
}
