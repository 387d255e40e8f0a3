/* What the scenes share. Each is played by every PE, through the public header alone. */
#pragma once

#include <shmem.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SCENE(name) \
    {               \
#name, name \
    }

#define EXPECT(condition) expect(condition, #condition, __FILE__, __LINE__)
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
    MOST_PES = 16,
};

struct scene {
    const char *name;
    void (*play)(void);
};

/* Each ends with an empty one. */
extern const struct scene transfer_scenes[], atomic_scenes[], collective_scenes[], memory_scenes[],
    ending_scenes[];

extern int me, pes, next, previous;
extern const char *argument;

bool is(const char *word);

/* The argument, if there is one. */
int count_rounds(int usual);

void expect(bool holds, const char *condition, const char *file, int line);

bool is_filled(const void *memory, int byte, size_t bytes);
