#include "tools/status/steps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void steps_add(struct steps *steps, const char *label, char *rows)
{
    steps->all = capture_must(reallocarray(steps->all, steps->count + 1, sizeof *steps->all));
    struct step_status *step = &steps->all[steps->count++];
    snprintf(step->label, sizeof step->label, "%s", label);
    step->rows = rows;
}

bool steps_have(const struct steps *steps, const char *label)
{
    for (size_t i = 0; i < steps->count; i++)
        if (strcmp(steps->all[i].label, label) == 0)
            return true;
    return false;
}
