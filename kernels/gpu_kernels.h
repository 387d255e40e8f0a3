/* What the host and the kernels agree on: their names, their arguments, and each rank's scratch memory.
 * Ranks here are those of one node. */
#pragma once

#include "common/call.h"

#include <stddef.h>
#include <stdint.h>

enum {
    GPU_MAX_RANKS = 32,
    GPU_MAX_BLOCKS = 128,
    GPU_DIRECT_THREADS = 512, /* at most */
    /* The other kernels have few threads with many registers, and one more warp that talks to the peers. */
    GPU_WORKERS = 256,
    GPU_THREADS = GPU_WORKERS + 32,
    GPU_RESULT_SLOTS = 3,
    GPU_MAX_TRANSFERS = 512, /* in one launch */
    GPU_WORD_BYTES = 8,      /* what one stamped line carries */
    GPU_LINE_BYTES = 16,     /* a word and its stamp */
    GPU_PACK_BYTES = 16,     /* what a thread moves at once otherwise */
    GPU_LINES_BYTES = 7 << 20,
    GPU_SLICES_BYTES = 20 << 20,
    GPU_PIPES_BYTES = 12 << 20, /* of one route */
    /* A lane of a pipe has its area in twelfths: two slots of four for plain chunks, four for stamped ones.
     */
    GPU_PLAIN_SLOTS = 2,
    GPU_STAMPED_SLOTS = 4,
    GPU_PLAIN_SLOT_PARTS = 4,
    GPU_AREA_PARTS = GPU_PLAIN_SLOTS * GPU_PLAIN_SLOT_PARTS + GPU_STAMPED_SLOTS,
    GPU_SERVERS = 8, /* blocks that copy for the relay, at most */
    GPU_SERVER_COMMANDS = 4,
    GPU_RELAYED_WORDS = 256, /* the most that go to the host in lines, or come from it */
    GPU_STAGING_BYTES = 2 << 20,
    GPU_RELAYED = 255,
};

enum gpu_route {
    GPU_COLLECTIVE,
    GPU_MESSAGE,
    GPU_ROUTE_COUNT,
};

enum gpu_way {
    GPU_OUT,
    GPU_IN,
    GPU_COPY,
};

/* Where a rank's symmetric buffers are for one peer. */
struct gpu_offer {
    const char *send;
    char *recv;
};

/* Announces a chunk. With its stamp inverted, it offers the lane's whole share of a transfer instead. */
struct gpu_header {
    uint64_t stamp;
    const char *offer;
    uint64_t word, check; /* one line, by which a call that disagrees can be told */
};

/* One block's lane to one peer, and from it. Chunks are numbered from 1. */
struct gpu_lane {
    uint64_t counts[GPU_IN + 1]; /* of those that this rank's kernels have taken on so far */
    uint64_t acknowledged;       /* the last that the peer has read */
    uint64_t padding;
    struct gpu_header headers[GPU_STAMPED_SLOTS]; /* from the peer */
};

/* Every flag here has one writer, and only the owner polls it. Block b of every rank talks to block b of the
 * others, and the counts live on the device, so that a graph can be replayed. */
struct gpu_scratch {
    uint64_t progress[GPU_ROUTE_COUNT]; /* each kernel adds 2 * GPU_MAX_BLOCKS, in one part for each block */
    uint32_t has_given_up;              /* later kernels then do nothing */
    uint32_t has_disagreed;
    uint32_t finished;                                /* see stream_order.h */
    uint64_t calls[GPU_MAX_BLOCKS];                   /* of the direct kernel */
    uint64_t arrivals[GPU_MAX_BLOCKS][GPU_MAX_RANKS]; /* each rank's steps in the sliced kernel */
    struct gpu_offer offers[GPU_MAX_BLOCKS][GPU_MAX_RANKS];
    __attribute__((aligned(256))) struct gpu_lane lanes[GPU_ROUTE_COUNT][GPU_MAX_BLOCKS][GPU_MAX_RANKS];
    char lines[GPU_LINES_BYTES];                  /* [block][call parity][capacity] */
    char slices[GPU_SLICES_BYTES];                /* [block][two for each sender, then results][capacity] */
    char pipes[GPU_ROUTE_COUNT][GPU_PIPES_BYTES]; /* [sender but the owner][block][area] */
};

/* In host memory: how a rank's streams and its host tell each other about waits. */
struct gpu_signals {
    /* Of the last wait: */
    uint64_t sequence; /* how many kernels of its route came before; for collectives, alike at all ranks */
    uint64_t number;
    struct call call;
    uint32_t meets_all;
    uint32_t has_spun; /* a waiting kernel keeps setting it, and the host clears it */
    uint64_t awaited[GPU_IN + 1][GPU_MAX_RANKS]; /* likewise, with the word of a transfer */
    uint32_t is_held;                            /* while the stream itself waits */
    uint32_t is_cancelled;
    uint64_t disagreeing_peer; /* plus one; stored after the calls */
    struct call own_call, peers_call;
};

/* What every kernel is given. */
struct gpu_launch {
    struct call call;
    uint64_t number;
    struct gpu_signals *signals;
    char *scratch; /* of all ranks */
    uint32_t scratch_stride;
    uint8_t rank, size, route;
    uint8_t is_light;   /* it leaves room on the GPU for the next kernel to start beside it */
    uint8_t is_sequel;  /* it goes on with the call of the last kernel, and has its sequence */
    uint8_t is_counted; /* every block adds one to `finished` once it is done with the scratch memory */
};

struct gpu_direct_arguments {
    struct gpu_launch launch;
    const char *send;
    char *recv;
    uint32_t bytes;
    uint32_t stride;   /* between the blocks of `send`, or 0 if all ranks get the same */
    uint32_t capacity; /* see `lines` */
    int root;          /* or -1 if all get a result */
    double operand;
};

/* How the vector is cut. */
struct gpu_slicing {
    size_t slice_bytes;
    uint32_t part_bytes; /* of each slice, in one chunk */
    uint32_t steps;
};

/* Slice s of the vector starts s * slice_bytes into each buffer, even where a rank has only its own. */
struct gpu_sliced_arguments {
    struct gpu_launch launch;
    const char *send;
    char *recv;
    size_t bytes;
    struct gpu_slicing staged, direct; /* through the slots, and between symmetric buffers */
    double operand;
    int reduction; /* or -1 to move data */
    int scaling;   /* the reduction that is applied to the input first, or -1 */
    int root;
    int first_owner;         /* of slice 0; the next rank has the next */
    uint8_t givers, getters; /* each an enum party */
    uint8_t is_offered;
    uint32_t capacity; /* see `slices` */
    int only_step;     /* or -1 for all */
    struct gpu_offer offers[GPU_MAX_RANKS];
};

/* Training spends its time on sums of these, so each has a sliced kernel to itself. */
#define GPU_SUMMED_TYPES(X) X(F16) X(BF16) X(F32) X(F64)

/* Chunk c goes through lane c % lanes. */
struct gpu_transfer {
    const char *from;
    char *to; /* going out: where the peer can read `from`, or NULL */
    size_t bytes;
    uint64_t word;
    uint32_t chunk_bytes, chunk_count, area_bytes;
    int team_peer;
    uint8_t peer; /* or GPU_RELAYED */
    uint8_t way, lanes, is_stamped, follows_previous;
};

/* A copy between the host's memory and the user's. */
struct gpu_command {
    char *to;
    const char *from;
    size_t to_stride, from_stride;
    uint32_t bytes, rows;
    uint32_t is_last; /* the block ends after it */
};

struct gpu_exchange_head {
    struct gpu_launch launch;
    uint32_t transfer_count;
    uint32_t lane_blocks;        /* the rest are servers */
    uint32_t pipe_bytes;         /* that each sender has */
    struct gpu_mailbox *mailbox; /* if there are servers */
    uint8_t servers;
    /* Of a call that is relayed whole: see relay_pieces.h. */
    uint8_t is_in_lines;
    uint32_t answered_bytes;  /* in lines */
    struct gpu_command first; /* which the kernel does before it posts */
    const char *send;
    char *recv;
    size_t bytes;
    double scale;
};

/* Each kernel's argument is as much of this as its capacity. */
struct gpu_exchange_arguments {
    struct gpu_exchange_head head;
    struct gpu_transfer transfers[GPU_MAX_TRANSFERS];
};

#define GPU_EXCHANGE_CAPACITIES(X) X(2) X(16) X(512)

enum {
    GPU_HEAD_WORDS = sizeof(struct gpu_exchange_head) / GPU_WORD_BYTES,
};

struct gpu_line {
    __attribute__((aligned(GPU_LINE_BYTES))) uint64_t word;
    uint64_t stamp; /* here, the kernel's sequence */
};

struct gpu_server {
    __attribute__((aligned(128))) uint64_t commanded;
    struct gpu_command commands[GPU_SERVER_COMMANDS];
    __attribute__((aligned(128))) uint64_t served;
};

/* In host memory. A kernel posts its argument there, and then copies what the host tells it to. */
struct gpu_mailbox {
    uint64_t is_posted;
    struct gpu_exchange_arguments request; /* with its turn */
    struct gpu_server servers[GPU_SERVERS];
    /* A call that is in lines has these instead: its head and its input, and its result. */
    struct gpu_line asked[GPU_HEAD_WORDS + GPU_RELAYED_WORDS], answered[GPU_RELAYED_WORDS];
    __attribute__((aligned(128))) char staging[GPU_STAGING_BYTES];
};

#define GPU_DIRECT_KERNEL(type, op) gcomm_direct_##type##_##op
#define GPU_GATHERING_KERNEL gcomm_direct_gathering
#define GPU_SLICED_KERNEL(job) gcomm_sliced_##job
#define GPU_EXCHANGE_KERNEL(capacity) gcomm_exchange_##capacity

/* The fat binary that holds them. */
extern const char gpu_kernels_image[];
