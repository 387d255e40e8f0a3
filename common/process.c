#include "common/process.h"

#include "common/await.h"
#include "common/short_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* As proc(5) numbers them. */
enum {
    STAT_STATE = 3,
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_EXIT_CODE = 52,
    STAT_SIZE = 1200,
    FLAG_EXITING = 4,
};

/* The first version of the kernel's struct pidfd_info, which older headers lack. */
struct exit_info {
    uint64_t mask;
    uint32_t others[13];
    int32_t wait_status;
};

#define EXIT_INFO_REQUEST _IOWR(0xff, 11, struct exit_info)
#define EXIT_INFO_MASK 8

#define READ_FILE(text, ...) short_file_read(AT_FDCWD, text, sizeof(text), __VA_ARGS__)

static const char *stat_field(const char *stat, int number)
{
    /* The second field is the name, which may hold anything. */
    const char *at = strrchr(stat, ')');
    for (int field = 2; at && field < number; field++)
        if ((at = strchr(at, ' ')))
            at++;
    return at ? at : "";
}

static void visit_numbers(const char *folder, void (*visit)(pid_t pid, void *context), void *context)
{
    DIR *entries = opendir(folder);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            visit(pid, context);
    }
    closedir(entries);
}

void process_visit_all(void (*visit)(pid_t pid, void *context), void *context)
{
    visit_numbers("/proc", visit, context);
}

pid_t process_parent(pid_t pid)
{
    char stat[STAT_SIZE];
    return (pid_t)strtol(stat_field(READ_FILE(stat, "/proc/%d/stat", pid), STAT_PARENT), NULL, 10);
}

static bool is_frozen(pid_t pid)
{
    char groups[PATH_MAX], state[100];
    for (char *rest = READ_FILE(groups, "/proc/%d/cgroup", pid); rest;) {
        char *path = strsep(&rest, "\n");
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        if (path && strcmp(controllers, "freezer") == 0 &&
            *READ_FILE(state, "/sys/fs/cgroup/freezer%s/freezer.state", path) == 'F')
            return true;
        if (path && !*controllers &&
            strstr(READ_FILE(state, "/sys/fs/cgroup%s/cgroup.events", path), "frozen 1"))
            return true;
    }
    return false;
}

bool process_is_stopped(pid_t pid)
{
    char stat[STAT_SIZE];
    char state = *stat_field(READ_FILE(stat, "/proc/%d/stat", pid), STAT_STATE);
    return state == 'T' || state == 't' || (state != 'R' && is_frozen(pid));
}

struct thread_count {
    pid_t pid;
    int count;
};

static void count_thread(pid_t thread, void *context)
{
    struct thread_count *threads = context;
    char name[32];
    READ_FILE(name, "/proc/%d/task/%d/comm", threads->pid, thread);
    threads->count += thread == threads->pid || (strncmp(name, "gcomm-", strlen("gcomm-")) != 0 &&
                                                 strncmp(name, "cuda", strlen("cuda")) != 0);
}

bool process_has_threads(pid_t pid)
{
    char folder[32];
    struct thread_count threads = {pid, 0};
    snprintf(folder, sizeof folder, "/proc/%d/task", pid);
    visit_numbers(folder, count_thread, &threads);
    return threads.count != 1;
}

bool process_has_variable(pid_t pid, const char *entry)
{
    char path[32], *next = NULL;
    size_t size = 0;
    snprintf(path, sizeof path, "/proc/%d/environ", pid);
    FILE *file = fopen(path, "re");
    bool is_found = false;
    while (file && !is_found && getdelim(&next, &size, '\0', file) > 0)
        is_found = strcmp(next, entry) == 0;
    if (file)
        fclose(file);
    free(next);
    return is_found;
}

enum process_fate process_fate(pid_t pid, int pidfd, int *wait_status)
{
    /* /proc first: a process leaves it only after the pidfd has got its status. */
    char stat[STAT_SIZE];
    READ_FILE(stat, "/proc/%d/stat", pid);
    struct exit_info info = {.mask = EXIT_INFO_MASK};
    if (ioctl(pidfd, EXIT_INFO_REQUEST, &info) == 0 && info.mask & EXIT_INFO_MASK) {
        *wait_status = info.wait_status;
        return PROCESS_ENDED;
    }
    if (strtoul(stat_field(stat, STAT_FLAGS), NULL, 10) & FLAG_EXITING) {
        *wait_status = (int)strtol(stat_field(stat, STAT_EXIT_CODE), NULL, 10);
        return PROCESS_ENDED;
    }
    return !*stat || await_readable(pidfd, 0) ? PROCESS_REAPED : PROCESS_ALIVE;
}
