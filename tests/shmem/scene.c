/* scene NAME [ARGUMENT]: as every PE, one situation for the bats files. */
#include "tests/shmem/scene.h"

#include <err.h>

int me, pes, next, previous;
const char *argument = "";

bool is(const char *word)
{
    return strcmp(argument, word) == 0;
}

int count_rounds(int usual)
{
    int rounds = *argument ? (int)strtol(argument, NULL, 10) : usual;
    EXPECT(rounds > 0);
    return rounds;
}

void expect(bool holds, const char *condition, const char *file, int line)
{
    if (!holds)
        errx(EXIT_FAILURE, "PE %d, %s:%d: expected %s", me, file, line, condition);
}

bool is_filled(const void *memory, int byte, size_t bytes)
{
    const unsigned char *at = memory;
    return !bytes || (*at == byte && memcmp(at, at + 1, bytes - 1) == 0);
}

static const struct scene *find_scene(const char *name)
{
    const struct scene *const groups[] = {transfer_scenes, atomic_scenes, collective_scenes,
                                          memory_scenes,   ending_scenes, NULL};
    for (size_t i = 0; groups[i]; i++)
        for (const struct scene *scene = groups[i]; scene->name; scene++)
            if (strcmp(name, scene->name) == 0)
                return scene;
    errx(EXIT_FAILURE, "no such scene");
}

int main(int argc, char **argv)
{
    const struct scene *scene = find_scene(argc > 1 ? argv[1] : "");
    if (argc > 2)
        argument = argv[2];
    if (is("before_init"))
        scene->play();
    shmem_init();
    me = shmem_my_pe();
    pes = shmem_n_pes();
    next = (me + 1) % pes;
    previous = (me + pes - 1) % pes;
    EXPECT(pes <= MOST_PES);
    scene->play();
    shmem_finalize();
    return EXIT_SUCCESS;
}
