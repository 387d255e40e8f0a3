#include "pmix-server/net/backlog.h"

#include "pmix-server/net/texts.h"
#include "pmix-server/support.h"

#include <stdlib.h>
#include <sys/param.h>

/* Two pieces of news are the same if they agree in their first `key_size` bytes. */
static const struct {
    size_t key_size, most;
} kinds[MESSAGE_TYPE_COUNT] = {
    [MESSAGE_NOTICE] = {SIZE_MAX, TEXTS_MAX_COUNT},
    [MESSAGE_TOPIC] = {sizeof(struct message_topic), CLAIM_TOPIC_COUNT},
    [MESSAGE_FATAL] = {offsetof(struct message_fatal, exit_status), BLAME_COUNT},
    [MESSAGE_FAULT] = {offsetof(struct message_fault, fault.status), BOARD_MAX_FAULTS + 1},
    [MESSAGE_MISSING] = {offsetof(struct message_missing, waiter), 16 * BOARD_MAX_FAULTS},
    [MESSAGE_ENDING] = {SIZE_MAX, 16 * BOARD_MAX_FAULTS},
    [MESSAGE_STALL] = {0, 1},
    [MESSAGE_IN_USE] = {0, 1},
};

static struct {
    struct message *all;
    size_t count;
} kept[MESSAGE_TYPE_COUNT];

bool backlog_is_news(enum message_type type)
{
    return kinds[type].most > 0;
}

bool backlog_add(const struct message *news)
{
    enum message_type type = news->type;
    size_t key_size = MIN(news->size, kinds[type].key_size);
    for (size_t i = 0; i < kept[type].count; i++) {
        const struct message *old = &kept[type].all[i];
        if (MIN(old->size, kinds[type].key_size) == key_size &&
            (!key_size || memcmp(old->data, news->data, key_size) == 0))
            return false;
    }
    /* Past its limit a notice is dropped; the rest still goes up once. */
    if (kept[type].count == kinds[type].most)
        return type != MESSAGE_NOTICE;
    kept[type].all = support_must(reallocarray(kept[type].all, kept[type].count + 1, sizeof *news));
    kept[type].all[kept[type].count++] =
        (struct message){type, support_copy(news->data, news->size), news->size};
    return true;
}

void backlog_forget(enum message_type type)
{
    while (kept[type].count > 0)
        free((char *)kept[type].all[--kept[type].count].data);
}

void backlog_tell(struct link *link)
{
    for (int type = 0; type < MESSAGE_TYPE_COUNT; type++)
        for (size_t i = 0; i < kept[type].count; i++)
            link_send(link, type, NULL, 0, kept[type].all[i].data, kept[type].all[i].size);
}
