/* GPU memory for a program that is built without the CUDA Toolkit. Any failure ends it. */
#pragma once

#include <stddef.h>

/* Each thread calls it first. */
void gpu_start(void);

void *gpu_allocate(size_t bytes);
void *gpu_allocate_managed(size_t bytes);
void *gpu_allocate_pinned(size_t bytes);

/* Between any two kinds of memory. */
void gpu_copy(void *to, const void *from, size_t bytes);

/* A variable of the mock driver. */
int *gpu_mock_variable(const char *name);

/* Where the mock driver takes a function to call, or NULL with the real one. */
void (**gpu_mock_hook(void))(void);
