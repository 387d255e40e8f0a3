#include "libgcomm/transport/window.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct window *windows;
static atomic_int window_count;

void window_add(struct window *window)
{
    pthread_mutex_lock(&lock);
    window->next = windows;
    windows = window;
    window_count++;
    pthread_mutex_unlock(&lock);
}

struct window *window_find(const void *holder, const void *pointer)
{
    pthread_mutex_lock(&lock);
    struct window *window = windows;
    while (window && (window->holder != holder || (pointer && pointer != window->own_part)))
        window = window->next;
    pthread_mutex_unlock(&lock);
    return window;
}

void window_remove(const struct window *window)
{
    pthread_mutex_lock(&lock);
    struct window **at = &windows;
    while (*at != window)
        at = &(*at)->next;
    *at = window->next;
    window_count--;
    pthread_mutex_unlock(&lock);
}

static bool holds(const struct window *window, const void *pointer, size_t bytes)
{
    size_t offset = (uintptr_t)pointer - (uintptr_t)window->own_part;
    return offset <= window->part_bytes && bytes <= window->part_bytes - offset;
}

char *window_translate(const void *pointer, size_t bytes, int process, int device)
{
    char *address = NULL;
    if (!window_count)
        return NULL;
    pthread_mutex_lock(&lock);
    const struct window *window = windows;
    while (window && !holds(window, pointer, bytes))
        window = window->next;
    for (int i = 0; window && i < window->view_count && !address; i++) {
        const struct window_view *view = &window->views[i];
        if (view->process == process && view->device == device)
            address = view->base + ((const char *)pointer - window->base);
    }
    pthread_mutex_unlock(&lock);
    return address;
}
