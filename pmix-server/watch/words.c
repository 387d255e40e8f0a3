#include "pmix-server/watch/words.h"

#include "pmix-server/support.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

struct team_name words_for_team(const struct team_name *name)
{
    struct team_name clean = {0};
    for (size_t i = 0; i < sizeof clean.text - 1 && name->text[i]; i++)
        clean.text[i] = isprint((unsigned char)name->text[i]) ? name->text[i] : '?';
    return clean;
}

struct words words_for_call(struct named_call named)
{
    struct words words;
    struct team_name team = words_for_team(&named.team);
    const struct numbered_call *call = &named.call;
    int length = numbered_is_message(call)
                     ? snprintf(words.text, sizeof words.text, "%s", call_describe(call->call).text)
                     : snprintf(words.text, sizeof words.text, "%s #%" PRIu64, call_name(call->call).text,
                                call->number);
    if (strcmp(team.text, "GCOMM_WORLD") != 0)
        snprintf(words.text + length, sizeof words.text - length, " of %s", team.text);
    return words;
}

char *words_for_ranks(const uint32_t *ranks, uint32_t count, uint32_t most_ranges)
{
    struct evbuffer *text = support_buffer();
    uint32_t first = 0;
    for (uint32_t range = 0; first < count && range < most_ranges; range++) {
        uint32_t last = first;
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        evbuffer_add_printf(text, "%s%u", range ? "," : "", ranks[first]);
        if (last > first)
            evbuffer_add_printf(text, "-%u", ranks[last]);
        first = last + 1;
    }
    if (first < count)
        evbuffer_add_printf(text, " and %u more", count - first);
    return support_take_text(text);
}
