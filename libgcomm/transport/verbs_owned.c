#include "libgcomm/transport/verbs_owned.h"

#include "libgcomm/boot/report.h"
#include "libgcomm/transport/verbs.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* Registering touches every page, so a whole segment would pull other ranks' pages to this one's cores.
     */
    BLOCK_BYTES = 8 << 20,
};

struct block {
    struct ibv_mr *region;
    bool was_tried;
};

struct span {
    struct span *next;
    char *base;
    size_t bytes;
    int lenders;                           /* the ranks of a process share its mappings */
    struct block *blocks[VERBS_MAX_PORTS]; /* by card, from its first use */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct span *spans;

/* Under the lock. */
static struct span **find_span(const char *address)
{
    struct span **at = &spans;
    while (*at && (uintptr_t)address - (uintptr_t)(*at)->base >= (*at)->bytes)
        at = &(*at)->next;
    return at;
}

gcomm_status_t verbs_lend_memory(char *base, size_t bytes)
{
    pthread_mutex_lock(&lock);
    struct span **at = find_span(base), *span = *at;
    if (!span && (span = *at = malloc(sizeof *span)))
        *span = (struct span){.base = base, .bytes = roundup(bytes, (size_t)getpagesize())};
    if (span)
        span->lenders++;
    pthread_mutex_unlock(&lock);
    return span ? GCOMM_OK : FAIL_SYSTEM("allocate a list of mappings");
}

void verbs_reclaim_memory(const char *base)
{
    pthread_mutex_lock(&lock);
    struct span **at = find_span(base), *span = *at && --(*at)->lenders == 0 ? *at : NULL;
    if (span)
        *at = span->next;
    pthread_mutex_unlock(&lock);
    for (int card = 0; span && card < VERBS_MAX_PORTS; card++) {
        for (size_t i = 0; span->blocks[card] && i < howmany(span->bytes, BLOCK_BYTES); i++)
            verbs_region_deregister(&span->blocks[card][i].region);
        free(span->blocks[card]);
    }
    free(span);
}

static const struct ibv_mr *find_block(const struct roster *roster, const struct verbs_card *card,
                                       struct span *span, size_t index)
{
    struct block **blocks = &span->blocks[card->index];
    if (!*blocks && !(*blocks = calloc(howmany(span->bytes, BLOCK_BYTES), sizeof **blocks)))
        return NULL;
    struct block *block = &(*blocks)[index];
    size_t start = index * BLOCK_BYTES;
    if (!block->was_tried &&
        verbs_region_register(card, span->base + start, MIN(span->bytes - start, BLOCK_BYTES),
                              IBV_ACCESS_REMOTE_READ, true, &block->region) != GCOMM_OK)
        report_notice_about(roster, CLAIM_TOPIC_VERBS, "large messages take an extra copy, because %s %s",
                            roster_node_name(roster, roster->rank), error_message());
    block->was_tried = true;
    return block->region;
}

const struct ibv_mr *verbs_owned_find(const struct roster *roster, const struct verbs_card *card,
                                      const char *address)
{
    pthread_mutex_lock(&lock);
    struct span *span = *find_span(address);
    const struct ibv_mr *region =
        span ? find_block(roster, card, span, (address - span->base) / BLOCK_BYTES) : NULL;
    pthread_mutex_unlock(&lock);
    return region;
}
