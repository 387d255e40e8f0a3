/* In place of libibverbs: two cards that complete every request at once, and check its memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    STAND_IN_CARDS = 2,
};

/* The calls that make or connect something fail by these bits, the lowest first. */
void stand_in_plan_failures(unsigned bits);

/* Completes the oldest receive on that card, if there is one, as for a send or a write. */
void stand_in_deliver_record(int card, const void *bytes, size_t size);
void stand_in_deliver_write(int card, uint32_t immediate);

/* Whether only the pools are left. */
bool stand_in_is_clean(void);
