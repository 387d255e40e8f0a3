/* How much memory the process registers, on all its cards together. */
#pragma once

#include "libgcomm/base/error.h"

#include <stddef.h>

/* Before the others. */
gcomm_status_t verbs_budget_read(void);

/* Fails if it is too small for any link. */
gcomm_status_t verbs_budget_check_least(void);

/* What only saves a copy leaves half of the budget to what links cannot do without. */
gcomm_status_t verbs_budget_take(size_t bytes, bool is_optional);

void verbs_budget_give_back(size_t bytes);

/* For a call on a card that pins memory, and has set errno. */
gcomm_status_t verbs_budget_explain(const char *action, const char *card);
