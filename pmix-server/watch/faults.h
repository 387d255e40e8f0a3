/* A copy of the step's log of faults, as common/board.h describes it, where no rank can write. */
#pragma once

#include "common/board.h"

struct faults {
    struct board_fault *all;
    uint32_t count;
};

void faults_add(struct faults *faults, const struct board_fault *fault);

/* Whether one names the same rank, or the same team in the same epoch. */
bool faults_have(const struct faults *faults, const struct board_fault *fault);

bool faults_have_lost(const struct faults *faults, uint32_t rank, uint32_t generation);
