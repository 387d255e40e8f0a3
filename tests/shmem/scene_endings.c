/* Mistakes, and the ways in which a program ends. */
#include "tests/shmem/scene.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static long never_set;

static void wait_for_ever(void)
{
    shmem_wait_until(&never_set, SHMEM_CMP_NE, 0);
}

/* Every PE makes it, and there must still be one message. */
static void mistake(void)
{
    long on_stack = 0;
    if (is("stack"))
        shmem_long_p(&on_stack, 1, next);
    else if (is("pe"))
        shmem_long_g(&never_set, pes);
    else if (is("before_init"))
        shmem_long_p(&never_set, 1, 0);
    else if (is("sizes"))
        shmem_malloc(me == 1 ? 200 : 100);
    else if (is("count"))
        shmem_long_put(shmem_malloc(8), &on_stack, (size_t)1 << 40, next);
    else if (is("wait"))
        wait_for_ever();
}

static void one_leaves(void)
{
    if (me != 1 && is("barrier"))
        shmem_barrier_all();
    else if (me != 1)
        wait_for_ever();
    else if (is("killed"))
        raise(SIGKILL);
    else if (is("_exit"))
        _exit(EXIT_SUCCESS);
    else
        exit(is("failure") ? 3 : EXIT_SUCCESS);
}

/* Only the library can flush it. */
static void say_in_a_buffer(void)
{
    static char buffer[BUFSIZ];
    setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    printf("PE %d was here\n", me);
    shmem_barrier_all();
}

static void all_exit(void)
{
    say_in_a_buffer();
    shmem_global_exit((int)strtol(argument, NULL, 10));
}

/* The others are in a wait, in a barrier and in no call. */
static void one_exits(void)
{
    say_in_a_buffer();
    if (me == 1)
        shmem_global_exit((int)strtol(argument, NULL, 10));
    if (me == 0)
        wait_for_ever();
    if (me == 2)
        shmem_barrier_all();
    for (;;)
        pause();
}

/* PE 0 reads the others' heaps after they have begun to exit. */
static void no_finalize(void)
{
    static int leaving;
    int *number = shmem_malloc(sizeof *number);
    *number = me;
    shmem_fence();
    shmem_atomic_inc(&leaving, 0);
    if (me == 0) {
        shmem_wait_until(&leaving, SHMEM_CMP_EQ, pes);
        usleep(100 * 1000);
        for (int pe = 1; pe < pes; pe++)
            printf("PE %d has %d\n", pe, shmem_g(number, pe));
    }
    exit(EXIT_SUCCESS);
}

const struct scene ending_scenes[] = {SCENE(mistake),   SCENE(one_leaves),  SCENE(all_exit),
                                      SCENE(one_exits), SCENE(no_finalize), {0}};
