#include "common/call.h"

#include "common/reduction_table.h"

#include <stdio.h>
#include <string.h>

static uint64_t take_bits(uint64_t *word, int bits)
{
    uint64_t taken = *word & ((1ULL << bits) - 1);
    *word >>= bits;
    return taken;
}

struct call_fields call_fields(struct call call)
{
    size_t count = take_bits(&call.word, CALL_COUNT_BITS);
    uint64_t kind = take_bits(&call.word, CALL_KIND_BITS), type = take_bits(&call.word, CALL_TYPE_BITS);
    uint64_t op = take_bits(&call.word, CALL_OP_BITS);
    if (kind >= CALL_KIND_COUNT || type >= TYPE_COUNT || op >= OPERATION_COUNT)
        return (struct call_fields){.kind = CALL_NONE};
    return (struct call_fields){count, kind, type, op};
}

struct call call_at_end(struct call message, enum call_kind kind, uint32_t peer)
{
    return (struct call){call_with_kind(message, kind).word, .detail = peer};
}

struct call_text call_name(struct call call)
{
    struct call_text name;
    snprintf(name.text, sizeof name.text, "%s%s", call_traits(call_fields(call).kind)->name,
             call_is_on_stream(call) ? "_on_stream" : "");
    return name;
}

#define APPEND(described, ...) \
    snprintf(strchr((described).text, '\0'), sizeof(described).text - strlen((described).text), __VA_ARGS__)

static struct call_text describe(struct call call, bool knows_peer)
{
    struct call_fields fields = call_fields(call);
    enum call_arguments arguments = call_traits(fields.kind)->arguments;
    struct call_text described = call_name(call);
    if (arguments == ARGUMENTS_SIZE)
        APPEND(described, "(%zu bytes)", fields.count);
    if (arguments < ARGUMENTS_DATA)
        return described;
    /* An alltoallv has a count only between two ranks. */
    if (fields.kind == CALL_ALLTOALLV && !fields.count)
        APPEND(described, "(GCOMM_%s", type_name(fields.type));
    else
        APPEND(described, "(%zu x GCOMM_%s", fields.count, type_name(fields.type));
    if (arguments == ARGUMENTS_REDUCTION)
        APPEND(described, ", GCOMM_%s", operation_name(fields.op));
    if (call_has_root(fields.kind))
        APPEND(described, ", root %u", call.detail);
    if (call_is_message(fields.kind) && knows_peer)
        APPEND(described, ", %s %u", fields.kind == CALL_SEND ? "to" : "from", call.detail);
    APPEND(described, ")");
    return described;
}

struct call_text call_describe(struct call call)
{
    return describe(call, true);
}

struct call_mismatch_text call_describe_mismatch(int rank, struct call call, int peer, struct call peers_call)
{
    enum call_kind kind = call_fields(call).kind;
    struct call_text own = describe(kind == CALL_SEND ? call_at_end(call, CALL_RECV, 0) : call, false);
    struct call_text peers = describe(peers_call, false);
    const char *difference = strcmp(own.text, peers.text) != 0 ? ""
                             : call.turn != peers_call.turn    ? " after other calls"
                                                               : " with other arguments";
    const char *rule = kind == CALL_SEND ? "a receive must have the count and the type of its send"
                       : kind == CALL_ALLTOALLV && call_fields(peers_call).kind == kind
                           ? "each rank must expect the count and the type that the other sends it"
                           : "every rank of a team must make the same calls in the same order";
    struct call_mismatch_text described;
    snprintf(described.text, sizeof described.text, "rank %d called %s, but rank %d called %s%s; %s", rank,
             own.text, peer, peers.text, difference, rule);
    return described;
}
