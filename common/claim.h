/* How a program claims its rank from gcommd: one request and one grant over a local socket.
 * The connection then stays open for reports, and its end tells gcommd that the program is gone. */
#pragma once

#include "common/release.h"

#include <stdint.h>

/* Names the local socket on which gcommd takes claims. */
#define CLAIM_SERVER_VARIABLE "GCOMM_SERVER"
/* Names, from the server's name and a rank, the local socket on which that rank listens. */
#define CLAIM_ENDPOINT_FORMAT "%s/%d"

/* X(a variable that it sets, the one with its size, its name): launchers that a task may start, and that give
 * libgcomm no way to find their other processes. Those inherit the task's server, which is not theirs. */
#define CLAIM_INNER_LAUNCHERS(X)                        \
    X("TORCHELASTIC_RUN_ID", "WORLD_SIZE", "torchrun")  \
    X("MPI_LOCALNRANKS", "PMI_SIZE", "MPICH's mpiexec") \
    X("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "an mpirun without PMIx")

enum {
    CLAIM_NICS_SIZE = 512,
    CLAIM_TEXT_SIZE = 1000,
};

struct claim_request {
    struct release release;
    uint32_t rank;
};

/* The descriptors that come with a grant, in this order. gcommd keeps its own copies of the listeners for
 * the rank's next program, and closes them when the task ends. */
enum claim_descriptor {
    CLAIM_FD_TABLE,          /* a struct step_table */
    CLAIM_FD_BOARD,          /* a struct board */
    CLAIM_FD_LOCAL_LISTENER, /* non-blocking */
    CLAIM_FD_TCP_LISTENER,   /* non-blocking; absent in a step of one node */
    CLAIM_FD_COUNT,
};

/* Sent once the step table is complete. */
struct claim_grant {
    char refusal[CLAIM_TEXT_SIZE]; /* the cause and the fix, or empty. It comes first in every release */
    uint32_t generation;           /* 1 for the first program to claim this rank, and so on */
    int32_t device;                /* the rank's CUDA ordinal in the task's own view, or -1 */
    uint32_t node_timeout;         /* the setting */
    uint32_t seat, seat_count;     /* on the board */
    uint32_t transport;            /* an enum transport_choice */
    char nics[CLAIM_NICS_SIZE];    /* the rank's RDMA devices, separated by commas */
};

enum claim_report_kind {
    CLAIM_REPORT_NOTICE, /* each distinct text is printed once per step */
    CLAIM_REPORT_FATAL,  /* the step's first is printed; gcommd then ends every task, the sender too */
    /* After these two the sender waits, until the step ends or a fault strikes its team: see board_fault.
     * After a fault that does not, it reports again. */
    CLAIM_REPORT_MISSING, /* the team's call cannot end without `peer`, which is gone; gcommd finds out how */
    CLAIM_REPORT_BROKEN,  /* a team that returns errors has failed at the sender, with `status` and `text` */
};

/* Of the notices about one topic only the step's first is printed, whatever their texts. */
enum claim_topic {
    CLAIM_TOPIC_NONE,
    CLAIM_TOPIC_VERBS,
    CLAIM_TOPIC_COUNT,
};

struct claim_report {
    uint32_t kind;
    uint32_t team; /* its slot on the board */
    int32_t peer;
    uint32_t status;
    char text[CLAIM_TEXT_SIZE]; /* without the "gcomm: " prefix and the newline */
    uint32_t topic;             /* of a notice */
    uint32_t epoch;             /* of the team. By the time that gcommd reads this, it may have been shrunk */
};
