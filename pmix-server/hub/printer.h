/* The hub's lines for the user. A full pipe, as under `| less`, delays them but never the end of a step. */
#pragma once

void printer_print(const char *text);

/* For lines that have their prefix and their newline. */
void printer_print_lines(const char *lines);

/* Waits until all is written. */
void printer_finish(void);
