/* The messages between daemons. A payload is the struct named beside its type, then a tail of any length.
 * All daemons of a step are of one byte order, and of one release, which the plugin sees to. */
#pragma once

#include "common/board.h"
#include "common/claim.h"
#include "common/step_table.h"

#include <stdbool.h>
#include <string.h>

enum {
    MESSAGE_MAX_FOCUSES = 16,
    MESSAGE_MAX_SIZE = 1 << 30,       /* for data of all nodes */
    MESSAGE_MAX_NODE_SIZE = 16 << 20, /* for data of one */
    MESSAGE_MAX_SMALL_SIZE = 16 << 10,
};

enum message_type {
    /* Between a node and the hub. */
    MESSAGE_REGISTER, /* message_register */
    MESSAGE_PLACE,    /* message_place */
    MESSAGE_NODES,    /* the step's node list, from the one node that is asked for it */
    MESSAGE_LEAVE,    /* message_node; a struct ending for each of its ranks */
    MESSAGE_STATUS,   /* empty; its answer has the text that common/status.h describes */
    /* Between a child and its parent. */
    MESSAGE_ADOPT,   /* message_adopt; opens a child's link to its parent, or an orphan's to the hub */
    MESSAGE_HEARD,   /* the parent's answer to each piece of news */
    MESSAGE_GOODBYE, /* either way; a link that ends without it has lost its daemon */
    /* Up the tree. */
    MESSAGE_RECORDS,   /* the records of a subtree */
    MESSAGE_REPORT,    /* message_report; one row for each of the node's ranks */
    MESSAGE_SIGHTINGS, /* message_sightings; that many struct sighting, then rows as in a report, if asked for
                        */
    /* Up the tree, as news: see backlog.h. */
    MESSAGE_NOTICE,  /* text */
    MESSAGE_TOPIC,   /* message_topic; the text of a notice about it */
    MESSAGE_FATAL,   /* message_fatal; text */
    MESSAGE_FAULT,   /* message_fault */
    MESSAGE_MISSING, /* message_missing */
    MESSAGE_ENDING,  /* struct ending, in answer to an inquiry or of a task that failed by itself */
    MESSAGE_STALL,   /* a wait has lasted, and calls for a survey */
    MESSAGE_IN_USE,  /* a program relies on the daemons; the hub sends it down again */
    /* Down the tree. */
    MESSAGE_TABLE,      /* the records of all nodes */
    MESSAGE_LOGGED,     /* message_logged */
    MESSAGE_INQUIRY,    /* message_inquiry */
    MESSAGE_SURVEY,     /* message_survey */
    MESSAGE_DEPARTURES, /* what board_departures is to hold */
    MESSAGE_END,
    /* From any node to any other. */
    MESSAGE_FENCE_UP,    /* message_fence; its ranks, then a subtree's data */
    MESSAGE_FENCE_DOWN,  /* message_fence; its ranks, then everyone's data */
    MESSAGE_FENCE_PROBE, /* message_fence; its ranks */
    MESSAGE_FETCH,       /* message_fetch */
    MESSAGE_FETCHED,     /* message_fetch; the rank's data */
    MESSAGE_KNOCK,       /* opens a link, whose heartbeat then shows whether the node can be reached */
    MESSAGE_TYPE_COUNT,
};

static inline size_t message_max_size(enum message_type type)
{
    switch (type) {
    case MESSAGE_STATUS:
    case MESSAGE_RECORDS:
    case MESSAGE_TABLE:
    case MESSAGE_DEPARTURES:
    case MESSAGE_FENCE_UP:
    case MESSAGE_FENCE_DOWN:
    case MESSAGE_FENCE_PROBE:
    case MESSAGE_FETCHED:
        return MESSAGE_MAX_SIZE;
    case MESSAGE_LEAVE:
    case MESSAGE_REPORT:
    case MESSAGE_SIGHTINGS:
        return MESSAGE_MAX_NODE_SIZE;
    default:
        return MESSAGE_MAX_SMALL_SIZE;
    }
}

struct message {
    enum message_type type;
    const char *data;
    size_t size;
};

struct message_register {
    char name[STEP_NAME_SIZE];
    struct contact contact;
    uint32_t port;
    uint32_t node_count;
    uint32_t rank_count;
};

struct message_place {
    struct contact parent;
    uint32_t parent_port; /* 0 if the hub is the parent */
    uint32_t child_count;
    char parent_name[STEP_NAME_SIZE];
    uint32_t wants_nodes;
};

struct message_adopt {
    char name[STEP_NAME_SIZE];
};

struct message_tally {
    uint64_t messages, bytes; /* sent and received */
    uint64_t descriptors;
};

struct message_node {
    uint64_t node;
    struct message_tally tally;
};

enum message_phase {
    MESSAGE_PHASE_TOPOLOGY,
    MESSAGE_PHASE_PMIX,
    MESSAGE_PHASE_MPS,
    MESSAGE_PHASE_TASKS,
    MESSAGE_PHASE_PLAN,
    MESSAGE_PHASE_COUNT,
};

struct message_report {
    uint32_t microseconds[MESSAGE_PHASE_COUNT];
};

struct message_topic {
    uint32_t topic;
};

/* One failure sets off others, whose news may travel faster. Of those that come together the user is shown
 * the one that is least likely to be an echo, which is the last in this list. */
enum message_blame {
    BLAME_ERROR,     /* a rank or a daemon found something wrong */
    BLAME_DESERTION, /* a rank has left while others need it */
    BLAME_EXIT,      /* a program gave up, or was asked to */
    BLAME_KILL,      /* a program was killed, or crashed; it does not displace an exit */
    BLAME_NODE,      /* a daemon or its node is lost */
    BLAME_COUNT,
};

struct message_fatal {
    uint32_t blame;
    uint32_t exit_status;
};

struct message_fault {
    uint64_t faults_clear; /* for a team: as in message_missing */
    struct board_fault fault;
    uint32_t is_notice;
};

struct message_logged {
    uint32_t index;
    struct board_fault fault;
};

/* How did this rank's program of this generation end? */
struct message_inquiry {
    uint32_t rank;
    uint32_t generation;
};

/* A number of 0 means none. */
struct numbered_call {
    uint64_t number;
    struct call call;
    uint64_t is_on_stream;
};

static inline bool numbered_is_message(const struct numbered_call *call)
{
    return call->number & BOARD_MESSAGE;
}

/* As a rank gave it: print it through words_for_team. */
struct team_name {
    char text[BOARD_TEAM_NAME_SIZE];
};

struct named_call {
    struct team_name team;
    struct numbered_call call;
};

struct message_missing {
    struct message_inquiry peer;
    uint64_t team_id;
    uint32_t epoch, faults_clear, returns_errors;
    uint32_t waiter;
    struct named_call call;
};

/* A collective that each member of its team is to show, however far ahead it is. */
struct focus {
    uint64_t team_id, number;
};

struct message_survey {
    struct focus focuses[MESSAGE_MAX_FOCUSES];
    uint32_t sequence;
    uint32_t wants_places;
};

struct message_sightings {
    uint32_t sequence;
    uint32_t node;
    uint32_t count;
};

struct message_fence {
    uint32_t sender;
    uint32_t face;
    uint32_t sequence;   /* among the fences of this face over these ranks */
    uint32_t rank_count; /* 0 for all */
};

struct message_fetch {
    uint32_t sender;
    uint32_t id;
    uint32_t rank;
    uint32_t found;
};

/* Moves the first `size` bytes of the payload into `head`, if it has that many. */
static inline bool message_take(struct message *message, void *head, size_t size)
{
    if (message->size < size)
        return false;
    memcpy(head, message->data, size);
    message->data += size;
    message->size -= size;
    return true;
}
