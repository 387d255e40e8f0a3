/* How a team stands with gcommd: it shows its calls on the board, reads the step's faults there, and reports
 * its own. Every wait in the library asks it whether to go on. Peers here are ranks of the roster. */
#pragma once

#include "libgcomm/boot/roster.h"

#define MEMBER_SIBLING_BASE (BOARD_MAX_TEAMS + 1)

struct member {
    int process; /* a rank of the roster */
    /* 0 for the process itself. Each expansion adds a digit, from 1, in base MEMBER_SIBLING_BASE. */
    uint64_t sibling;
};

struct standing {
    const struct roster *roster;
    struct board_team *slot;
    uint64_t id;
    struct member *founders; /* the members that it began with */
    int founder_count;
    uint32_t epoch;
    uint32_t faults_before;        /* that the log had when the team was formed */
    _Atomic uint32_t faults_clear; /* none of these has struck it since */
    _Atomic int64_t slow_since_ns; /* of the last wait that was reported as slow */
    uint64_t message_count;

    /* Members of a loose team leave when they like, and learn of that by asking: see farewell.h. */
    bool is_loose;
    _Atomic gcomm_status_t verdict; /* this rank's own, which needs no log; stored after the next two */
    char verdict_text[BOARD_FAULT_TEXT_SIZE];
    int64_t failed_ns; /* 0 if it has only withdrawn */
    _Atomic int64_t asked_ns;
    _Atomic int leaver, quitter; /* the last rank of the team that was heard to be one, plus one */
};

/* Whoever waits on a team's behalf: the calling thread, or one that works for its streams. */
struct waiter {
    struct standing *standing;
    enum board_side side;
};

/* How many more teams the process can hold. */
int standing_count_room(const struct roster *roster);

/* With the roster, the id and the founders set, begins the first epoch in a free slot. */
gcomm_status_t standing_open(struct standing *standing, const char *name);

/* With the slot set too, begins the epoch after the faults that the log has now. */
void standing_reopen(struct standing *standing);

/* For a team that has failed, once its survivors have its slot. */
void standing_retire(struct standing *standing);

void standing_close(struct standing *standing);

/* Whether a founder was lost before this epoch. */
bool standing_has_lost(const struct standing *standing, int process);

/* Fails, with its description, once a fault has struck the team. */
gcomm_status_t standing_check(struct standing *standing);

/* The same for a wait on `peer`, or with -1 on anyone, that is about to sleep, for BACKOFF_LONGEST_SLEEP_MS
 * at most. */
gcomm_status_t standing_check_wait(struct waiter waiter, int peer, int64_t since_ns);

/* For what blocks between two such checks, and would otherwise pass for a suspension. */
void standing_note_time_awake(int64_t spent_ns);

/* What that also does for the thread, if it is set. */
extern _Thread_local struct chore {
    void (*run)(const void *argument);
    const void *argument;
} standing_chore;

/* For a wait on data that no socket shows. It is then not taken for part of a deadlock. */
void standing_note_data_in_flight(void);

/* `check_path` may be NULL. Otherwise it is asked too whether to go on. */
gcomm_status_t standing_await_descriptor_on_path(struct waiter waiter, int peer, int fd, short events,
                                                 gcomm_status_t (*check_path)(int fd,
                                                                              const struct roster *roster,
                                                                              int peer));

static inline gcomm_status_t standing_await_descriptor(struct waiter waiter, int peer, int fd, short events)
{
    return standing_await_descriptor_on_path(waiter, peer, fd, events, NULL);
}

/* For a wait that cannot end, because `peer` is gone. */
gcomm_status_t standing_fail_missing(struct standing *standing, int peer);

static inline bool standing_returns_errors(const struct standing *standing)
{
    return standing->slot->returns_errors;
}

/* For an error in the API's `function` that has left the team as it was. Ends the step, or returns `status`.
 */
gcomm_status_t standing_refuse(const struct standing *standing, const char *function, gcomm_status_t status);

/* For one in the middle of a call. Ends the step, or fails the team at every member and returns why. */
gcomm_status_t standing_fail(struct standing *standing, const char *function, gcomm_status_t status);

/* These three are for a loose team. The first fails it as it has failed at another rank, and returns why. */
gcomm_status_t standing_share_failure(struct standing *standing, gcomm_status_t status, const char *text);

/* Ends the waits of `rank`, the caller's in the team, and tells those who ask that it has done `deed`. */
void standing_withdraw(struct standing *standing, int rank, const char *deed, bool quits);

/* Without gcommd, gives the ranks that wait for this one the time to ask why the team has failed. */
void standing_linger(const struct standing *standing);

static inline bool standing_is_in_call(const struct standing *standing)
{
    return standing->slot->sides[BOARD_HOST].number;
}

/* Whether a call may begin without a closer look. */
static inline bool standing_is_clear(const struct standing *standing)
{
    return standing->roster->board->fault_count == standing->faults_clear && !standing->verdict &&
           !standing_is_in_call(standing);
}

/* Of the call that the host is in. */
static inline uint64_t standing_call_number(const struct standing *standing)
{
    return standing->slot->sides[BOARD_HOST].number;
}

static inline void standing_begin_collective(struct standing *standing, struct call call)
{
    struct board_team *slot = standing->slot;
    uint64_t number = slot->begun + 1;
    board_write_call(&slot->ring[number % BOARD_RING_CALLS], call);
    atomic_store_explicit(&slot->begun, number, memory_order_release);
    atomic_store_explicit(&slot->sides[BOARD_HOST].number, number, memory_order_release);
}

/* Of a group's messages, shows the one that is waited for. */
static inline void standing_show_message(struct standing *standing, struct call call)
{
    board_write_call(&standing->slot->sides[BOARD_HOST].call, call);
}

static inline void standing_forget_wait(struct waiter waiter)
{
    atomic_store_explicit(&waiter.standing->slot->sides[waiter.side].looked_ns, 0, memory_order_relaxed);
}

/* For whatever is not numbered alike at all ranks. */
static inline void standing_begin_messages(struct standing *standing, struct call first)
{
    standing_show_message(standing, first);
    standing_forget_wait((struct waiter){standing, BOARD_HOST});
    atomic_store_explicit(&standing->slot->sides[BOARD_HOST].number,
                          BOARD_MESSAGE | ++standing->message_count, memory_order_release);
}

static inline void standing_end_call(struct standing *standing)
{
    atomic_store_explicit(&standing->slot->sides[BOARD_HOST].number, 0, memory_order_release);
}

/* `number` is 0 once the stream goes on. */
static inline void standing_show_stream(struct standing *standing, uint64_t number, struct call call)
{
    board_write_call(&standing->slot->sides[BOARD_STREAM].call, call);
    standing->slot->sides[BOARD_STREAM].number = number;
}
