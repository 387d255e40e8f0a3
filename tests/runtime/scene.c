/* scene NAME [ARGUMENT]: as every rank, one situation for the bats files. */
#include "tests/runtime/scene.h"

#include <dirent.h>
#include <stdint.h>
#include <string.h>

int rank, size;
const char *argument = "";

bool is(const char *word)
{
    return strcmp(argument, word) == 0;
}

bool said(const char *words)
{
    return strstr(gcomm_error_message(), words);
}

int count_entries(const char *folder)
{
    int count = 0;
    DIR *entries = opendir(folder);
    while (entries && readdir(entries))
        count++;
    if (entries)
        closedir(entries);
    return count;
}

void expect(bool holds, const char *condition, int line)
{
    if (!holds)
        errx(EXIT_FAILURE, "rank %d, line %d: expected %s (last error: %s)", rank, line, condition,
             gcomm_error_message());
}

gcomm_status_t sum_ones(gcomm_team_t team, int calls)
{
    for (int64_t i = 0; i < calls; i++) {
        int64_t value = i;
        gcomm_status_t status = gcomm_allreduce(&value, &value, 1, GCOMM_I64, GCOMM_SUM, team);
        if (status != GCOMM_OK)
            return status;
        EXPECT(value == i * gcomm_size(team));
    }
    return GCOMM_OK;
}

int main(int argc, char **argv)
{
    const struct scene *const groups[] = {call_scenes,     message_scenes,     team_scenes,
                                          recovery_scenes, surrounding_scenes, NULL};
    rank = gcomm_rank(GCOMM_WORLD);
    size = gcomm_size(GCOMM_WORLD);
    if (argc > 2)
        argument = argv[2];
    for (size_t i = 0; argc > 1 && groups[i]; i++) {
        for (const struct scene *scene = groups[i]; scene->name; scene++) {
            if (strcmp(argv[1], scene->name) == 0) {
                scene->play();
                return EXIT_SUCCESS;
            }
        }
    }
    errx(EXIT_FAILURE, "no such scene");
}
