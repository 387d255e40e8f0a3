#include "libgcomm/base/mapping.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct mapping {
    struct mapping *next;
    ino_t file;
    char *base;
    size_t bytes;
    int users;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct mapping *mappings;

static struct mapping *find_or_map(int memory, ino_t file, size_t bytes)
{
    struct mapping *mapping = mappings;
    while (mapping && (mapping->file != file || mapping->bytes != bytes))
        mapping = mapping->next;
    if (mapping)
        return mapping;
    mapping = malloc(sizeof *mapping);
    char *base = mapping ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0) : MAP_FAILED;
    if (base == MAP_FAILED) {
        free(mapping);
        return NULL;
    }
    *mapping = (struct mapping){mappings, file, base, bytes, .users = 0};
    return mappings = mapping;
}

gcomm_status_t mapping_take(int memory, size_t bytes, char **base)
{
    struct stat file;
    pthread_mutex_lock(&lock);
    struct mapping *mapping = fstat(memory, &file) ? NULL : find_or_map(memory, file.st_ino, bytes);
    if (mapping) {
        mapping->users++;
        *base = mapping->base;
    }
    pthread_mutex_unlock(&lock);
    return mapping ? GCOMM_OK : FAIL_SYSTEM("map shared memory");
}

void mapping_give_back(const char *base)
{
    pthread_mutex_lock(&lock);
    struct mapping **at = &mappings;
    while ((*at)->base != base)
        at = &(*at)->next;
    struct mapping *mapping = *at;
    if (--mapping->users == 0) {
        *at = mapping->next;
        munmap(mapping->base, mapping->bytes);
        free(mapping);
    }
    pthread_mutex_unlock(&lock);
}
