/* What the scenes share. Each is played by every rank, through the public header alone. */
#pragma once

#include <err.h>
#include <gcomm.h>
#include <stdbool.h>
#include <stdlib.h>

#define SCENE(name) \
    {               \
#name, name \
    }

#define EXPECT(condition) expect(condition, #condition, __LINE__)

struct scene {
    const char *name;
    void (*play)(void);
};

/* Each ends with an empty one. */
extern const struct scene call_scenes[], message_scenes[], team_scenes[], recovery_scenes[],
    surrounding_scenes[];

extern int rank, size;
extern const char *argument;

bool is(const char *word);

/* Whether the last error has these words. */
bool said(const char *words);

int count_entries(const char *folder);

void expect(bool holds, const char *condition, int line);

/* Checks every sum. Stops at the first call that fails. */
gcomm_status_t sum_ones(gcomm_team_t team, int calls);
