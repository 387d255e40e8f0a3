/* The one cause that is given for the end of a failed step. */
#pragma once

#include "pmix-server/net/message.h"

/* `on_failure` is called once the failure is printed, and may be NULL. */
void verdict_start(void (*on_failure)(void));

/* The step ends after a moment, in which a cause that is less likely to be an echo replaces this one.
 * `text` is empty if the user has been told. */
void verdict_offer(enum message_blame blame, uint32_t exit_status, const char *text);

/* Does not wait for a better cause. */
void verdict_deliver(void);

/* Whether the step has failed, even if that is not printed yet. */
bool verdict_has_cause(void);

/* 0 until the failure is printed. */
int verdict_exit_status(void);
