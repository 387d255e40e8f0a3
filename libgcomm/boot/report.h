/* Lines for the user. Under gcommd each is printed once for the step, not once for each rank. */
#pragma once

#include "libgcomm/boot/roster.h"

__attribute__((format(printf, 2, 3))) void report_notice(const struct roster *roster, const char *format,
                                                         ...);

/* Only the step's first notice about the topic is printed; without gcommd, each process's first. */
__attribute__((format(printf, 3, 4))) void
report_notice_about(const struct roster *roster, enum claim_topic topic, const char *format, ...);

/* Sends gcommd the report, with this thread's error as its text. Returns false if there is no gcommd. */
bool report_error(const struct roster *roster, struct claim_report report);

/* For a rank that is about to be dismissed: a thread that has an error to report waits for the end instead.
 */
void report_withdraw(void);

/* Prints this thread's error and ends the step. */
_Noreturn void report_fatal_error(const struct roster *roster);
