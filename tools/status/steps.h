/* The steps that have answered. */
#pragma once

#include "common/status.h"
#include "tools/capture.h"

#include <stdbool.h>
#include <stddef.h>

struct step_status {
    char label[STATUS_LABEL_SIZE];
    char *rows; /* as common/status.h describes them */
};

struct steps {
    struct step_status *all;
    size_t count;
};

/* It takes `rows`, which came from malloc. */
void steps_add(struct steps *steps, const char *label, char *rows);

bool steps_have(const struct steps *steps, const char *label);
