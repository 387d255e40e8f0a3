/* The symmetric heap, and the program's variables. */
#include "tests/shmem/scene.h"

#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

/* Only its ends, so that a large one takes no memory. */
static void expect_symmetric(char *block, size_t bytes)
{
    EXPECT(block != NULL);
    for (int pe = 0; pe < pes; pe++) {
        shmem_p(block + me, (char)(me + 1), pe);
        shmem_p(block + bytes - 1 - me, (char)(pe + 1), pe);
    }
    shmem_barrier_all();
    for (int pe = 0; pe < pes; pe++) {
        const char *view = shmem_ptr(block + bytes - 1, pe);
        EXPECT(block[pe] == pe + 1 && block[bytes - 1 - pe] == me + 1 && shmem_addr_accessible(block, pe));
        EXPECT(!view == (shmem_team_translate_pe(SHMEM_TEAM_WORLD, pe, SHMEM_TEAM_SHARED) < 0));
        EXPECT(!view || *view == pe + 1);
    }
    shmem_barrier_all();
}

/* The second time, it reuses the places of regions that it has given back. */
static void grow(void)
{
    static const size_t sizes[] = {100, 40 * MIB, 40 * MIB, 65 * MIB};
    for (int round = 0; round < 2; round++) {
        char *blocks[COUNT(sizes)];
        for (size_t i = 0; i < COUNT(sizes); i++)
            blocks[i] = shmem_malloc(sizes[i]);
        for (size_t i = 0; i < COUNT(sizes); i++) {
            expect_symmetric(blocks[i], sizes[i]);
            shmem_free(blocks[i]);
        }
    }
}

static void align(void)
{
    char *first = shmem_malloc(1);
    for (size_t alignment = 8; alignment <= 16 * MIB; alignment *= 8) {
        char *block = shmem_align(alignment, 100);
        EXPECT((uintptr_t)block % alignment == 0);
        expect_symmetric(block, 100);
        shmem_free(block);
    }
    shmem_free(first);
}

static void reuse(void)
{
    char *dirty = shmem_malloc(MIB);
    memset(dirty, 0xff, MIB);
    shmem_free(dirty);
    char *block = shmem_calloc(2, MIB);
    EXPECT(block == dirty && is_filled(block, 0, 2 * MIB));
    shmem_free(block);
}

static void reallocate(void)
{
    char *block = shmem_realloc(NULL, 1000);
    memset(block, me + 1, 1000);
    block = shmem_realloc(block, 70 * MIB);
    EXPECT(block && is_filled(block, me + 1, 1000));
    block = shmem_realloc(block, 100);
    EXPECT(block && is_filled(block, me + 1, 100));
    shmem_barrier_all();
    expect_symmetric(block, 100);
    EXPECT(shmem_realloc(block, 0) == NULL && shmem_malloc(0) == NULL);
}

static void heap(void)
{
    reuse();
    grow();
    align();
    reallocate();
    EXPECT(!shmem_addr_accessible(&(int){0}, next) && !shmem_ptr(&(int){0}, me));
}

static void too_large(void)
{
    char *block = shmem_malloc(100);
    memset(block, 1, 100);
    EXPECT(!(is("calloc")    ? shmem_calloc(SIZE_MAX / 2 + 2, 2)
             : is("realloc") ? shmem_realloc(block, SIZE_MAX)
                             : shmem_malloc(MIB << 30)));
    EXPECT(is_filled(block, 1, 100));
    shmem_barrier_all();
    expect_symmetric(block, 100);
}

static void forks(void)
{
    static volatile int initialized = 5, zeroed;
    static char letters[100];
    int gate[2], status;
    zeroed = 6;
    EXPECT(pipe(gate) == 0);
    pid_t child = fork();
    if (child == 0) {
        bool has_a_copy = read(gate[0], &(char){0}, 1) == 1 && initialized == 5 && zeroed == 6;
        initialized = zeroed = -1;
        /* Not _exit: the exit handler must not finalize for the parent. */
        exit(has_a_copy ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    initialized = zeroed = 7;
    EXPECT(child > 0 && write(gate[1], "", 1) == 1);
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    EXPECT(initialized == 7 && zeroed == 7);
    expect_symmetric(letters, sizeof letters);
}

const struct scene memory_scenes[] = {SCENE(heap), SCENE(too_large), SCENE(forks), {0}};
