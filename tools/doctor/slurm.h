/* What Slurm says of itself. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct slurm {
    char *config;     /* as scontrol shows it, or NULL */
    unsigned release; /* of this node's commands: major << 8 | minor */
};

/* Adds a finding. The caller frees `config`. */
struct slurm slurm_ask(void);

struct slurm_text {
    char text[PATH_MAX];
};

/* Empty if it is not set. */
struct slurm_text slurm_setting(const struct slurm *slurm, const char *key);

/* The path of a file beside this node's slurm.conf, unless `name` is absolute. */
struct slurm_text slurm_file(const struct slurm *slurm, const char *name);

/* Calls `visit` with each line, less its comment. Returns false with errno set. */
bool slurm_read_lines(const char *path,
                      void (*visit)(const char *path, int number, char *line, void *context), void *context);
