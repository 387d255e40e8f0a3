/* Runs another command, and keeps what it prints. */
#pragma once

#include <stdbool.h>

struct capture {
    int start_error; /* an errno, or 0 */
    int wait_status;
    char *output, *errors;
};

/* It gets none of the variables that stand for Slurm's options or describe a job, and 30 s. */
struct capture capture_run(char *const *command);

static inline bool capture_is_good(const struct capture *capture)
{
    return !capture->start_error && !capture->wait_status;
}

/* What went wrong, in one line, until the next call. */
const char *capture_describe(const struct capture *capture, const char *name);

void capture_release(struct capture *capture);

/* Reads a file from its start, and closes it. The caller frees the text. */
char *capture_read_file(int file);

/* Ends the command if memory has run out. */
void *capture_must(void *allocated) __attribute__((returns_nonnull));
