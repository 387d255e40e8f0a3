/* The memory that a PE's kernels share with its host and with other PEs. Programs include nvshmem.h.
 *
 * A PE is near if the caller's GPU maps its heap, and otherwise far. Rings are numbered from 1. */
#ifndef GCOMM_GPU_STATE_H
#define GCOMM_GPU_STATE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    GCOMM_GPU_LAYOUT = 1, /* of this file and gcomm_gpu_calls.h, which programs have compiled in */
    GCOMM_GPU_MAX_PES = 16384,
    GCOMM_GPU_MAX_NEAR = 32,
    GCOMM_GPU_MAX_TEAMS = 64,
    GCOMM_GPU_WORK_BYTES = 128 << 10,
    GCOMM_GPU_RADIX = 8,
    GCOMM_GPU_ROUNDS = 5,
    GCOMM_GPU_REQUESTS = 1024,
    GCOMM_GPU_ORDERS = 32,
    GCOMM_GPU_ORDER_BYTES = 128 << 10,
};

/* ---- In pinned host memory ---- */

enum gcomm_gpu_request_kind {
    GCOMM_GPU_ASK_UPDATE,
    GCOMM_GPU_ASK_FETCH,
    GCOMM_GPU_ASK_PUT,
    GCOMM_GPU_ASK_GET,
    GCOMM_GPU_ASK_QUIET,
};

/* From a kernel to the host, about a far PE. */
struct __attribute__((aligned(64))) gcomm_gpu_request {
    uint64_t number; /* stored last */
    uint32_t head;   /* pe << 16 | op << 8 | kind */
    uint64_t offset, bytes;
    uint64_t operand, expected; /* the first is the caller's buffer in a put or get */
    uint64_t fetched;
};

/* From the host to its GPU. */
struct __attribute__((aligned(64))) gcomm_gpu_order {
    uint64_t number; /* stored last */
    uint64_t op, bytes;
    uint64_t to, operand, expected; /* a copy is from `operand` */
    uint64_t fetched;
};

struct gcomm_gpu_mail {
    uint64_t requests_done __attribute__((aligned(128)));
    uint64_t orders_done __attribute__((aligned(128)));
    uint64_t agents_ended;
    struct gcomm_gpu_request requests[GCOMM_GPU_REQUESTS];
    struct gcomm_gpu_order orders[GCOMM_GPU_ORDERS];
    char parcels[GCOMM_GPU_ORDERS][GCOMM_GPU_ORDER_BYTES];
};

enum {
    GCOMM_GPU_AWAITS_ANYONE = 0xffff,
    GCOMM_GPU_TICK_BITS = 20, /* of nanoseconds */
};

struct gcomm_gpu_news {
    uint64_t fault; /* stored after its numbers */
    uint64_t fault_numbers[2];
    uint64_t wait;   /* one that has lasted: ticks << 16 | whom it awaits */
    uint64_t result; /* of a call that the host waits for */
};

/* ---- At the start of the heap ---- */

struct __attribute__((aligned(16))) gcomm_gpu_team_head {
    uint64_t calls;
    uint16_t size, rank; /* the first is 0 if there is no such team */
    /* Whether its ranks are near ones, evenly spaced among those. */
    uint8_t is_near;
    int8_t first_slot, slot_stride;
};

struct gcomm_gpu_team {
    struct gcomm_gpu_team_head head __attribute__((aligned(128)));
    uint64_t flags[2][GCOMM_GPU_ROUNDS][GCOMM_GPU_RADIX] __attribute__((aligned(128)));
    char work[GCOMM_GPU_WORK_BYTES];
    uint16_t pes[GCOMM_GPU_MAX_PES];
};

struct gcomm_gpu_books {
    uint64_t requests_begun, requests_seen_done;
    uint64_t requests_left[GCOMM_GPU_REQUESTS]; /* by their askers */
    uint64_t inbox_lock, has_agent, orders_done, overdue_order;
    uint64_t helped_ns, told, has_fault;
    struct gcomm_gpu_team teams[GCOMM_GPU_MAX_TEAMS];
};

/* ---- In each module's constant memory ---- */

struct gcomm_gpu_state {
    int pe, pe_count;
    char *heap;          /* NULL until the GPU has been set up */
    uint64_t heap_bytes; /* that a call may name */
    int64_t slot_bytes;  /* from one near PE's heap to the next */
    struct gcomm_gpu_news *news;
    struct gcomm_gpu_mail *mail; /* NULL if no request can need the host */
    int own_slot, near_count;
    bool has_near_atomics;
    int near_pes[GCOMM_GPU_MAX_NEAR]; /* by slot, ascending */
};

#endif
