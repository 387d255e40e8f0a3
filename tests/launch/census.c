/* After one all-reduce, each rank prints: its rank, whether the sum is right, its open descriptors, its
 * private memory in KiB, and its soft limit on open files. scripts/bench-scale builds it too. */
#include <dirent.h>
#include <gcomm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static int count_descriptors(void)
{
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        abort();
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count - 1; /* the folder's own */
}

/* From the page tables; the counters in /proc/self/status lag. */
static long private_kib(void)
{
    static const char label[] = "Anonymous:";
    char line[256];
    long kib = 0;
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            kib = strtol(line + strlen(label), NULL, 10);
    if (!file || fclose(file))
        abort();
    return kib;
}

int main(void)
{
    int64_t rank = gcomm_rank(GCOMM_WORLD), size = gcomm_size(GCOMM_WORLD), sum;
    gcomm_allreduce(&rank, &sum, 1, GCOMM_I64, GCOMM_SUM, GCOMM_WORLD);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    printf("rank %ld of %ld: %s %d %ld %lu\n", rank, size, sum == size * (size - 1) / 2 ? "right" : "wrong",
           count_descriptors(), private_kib(), limit.rlim_cur);
    return EXIT_SUCCESS;
}
