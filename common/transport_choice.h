/* What carries a step's data between nodes. It is the same at every rank. */
#pragma once

#include "common/settings.h"

enum transport_choice {
    TRANSPORT_TCP,
    TRANSPORT_TRY_VERBS,     /* TCP takes over, with a notice, if a card cannot be used */
    TRANSPORT_REQUIRE_VERBS, /* that is an error */
};

/* Before the nodes' cards are known. */
static inline enum transport_choice transport_choice_asked(const struct settings *settings)
{
    if (settings_is(settings, SETTING_TRANSPORT, "tcp"))
        return TRANSPORT_TCP;
    return settings_is(settings, SETTING_TRANSPORT, "verbs") ? TRANSPORT_REQUIRE_VERBS : TRANSPORT_TRY_VERBS;
}
