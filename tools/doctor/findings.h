/* The lines of the report. They are printed together, so that those of several nodes do not mix. */
#pragma once

#include <stdbool.h>

enum severity {
    FINE,
    NOTE,    /* jobs run, but some could run better */
    PROBLEM, /* jobs fail, or lose hardware that the node has */
};

void findings_begin(bool hides_fine);

/* Unless it is fine, the text ends with the fix, after a semicolon. */
__attribute__((format(printf, 3, 4))) void findings_add(enum severity severity, const char *topic,
                                                        const char *format, ...);

/* Returns the exit status. */
int findings_print(void);
