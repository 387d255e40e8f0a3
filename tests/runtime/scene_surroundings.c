/* What a program may do, or have done to it, between and during its calls. */
#include "tests/runtime/scene.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static void sum_much(void)
{
    static unsigned char data[3 << 20];
    memset(data, 1, sizeof data);
    gcomm_allreduce(data, data, sizeof data, GCOMM_U8, GCOMM_SUM, GCOMM_WORLD);
    EXPECT(data[0] == size && memcmp(data, data + 1, sizeof data - 1) == 0);
    memset(data, rank, sizeof data);
    gcomm_broadcast(data, data, sizeof data, GCOMM_U8, size - 1, GCOMM_WORLD);
    EXPECT(data[0] == size - 1 && memcmp(data, data + 1, sizeof data - 1) == 0);
}

static void ignore(int signal)
{
    (void)signal;
}

static void interrupted(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    for (int i = 0; rank == 0 && i < 300; i++)
        pause();
    sum_ones(GCOMM_WORLD, 500);
}

static void *sum_on_node(void *unused)
{
    sum_ones(GCOMM_NODE, 2000);
    return unused;
}

static void threads(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, sum_on_node, NULL);
    sum_ones(GCOMM_WORLD, 2000);
    pthread_join(thread, NULL);
}

static void child_calls(void)
{
    int status = 0;
    if (rank == 0 && fork() == 0)
        gcomm_barrier(GCOMM_WORLD);
    EXPECT(rank != 0 || (wait(&status) > 0 && status != 0));
    sum_ones(GCOMM_WORLD, 10);
}

static void children_come_and_go(void)
{
    for (int turn = 0; turn < 3; turn++) {
        int status = -1;
        pid_t child = fork();
        if (child == 0)
            exit(EXIT_SUCCESS);
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
        EXPECT(posix_spawnp(&child, "true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0);
        sum_much();
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
}

/* The last rank is gone, though a process that had all its descriptors is not. */
static void leaves_a_process_behind(void)
{
    if (!getenv("BEFORE_ANY_CALL"))
        sum_ones(GCOMM_WORLD, 10);
    if (rank == size - 1 && is("exec"))
        execlp("sleep", "sleep", "100", NULL);
    if (rank == size - 1 && fork() == 0)
        sleep(100);
    if (rank != size - 1)
        sum_ones(GCOMM_WORLD, 10);
}

static void leaves_behind_a_busy_rank(void)
{
    gcomm_barrier(GCOMM_WORLD);
    if (rank == size - 1) {
        sleep(strtoul(argument, NULL, 10));
        return;
    }
    if (rank == size - 2)
        sleep(100);
    gcomm_barrier(GCOMM_WORLD);
}

static void writes_to_closed_streams(void)
{
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    for (int turn = 0; turn < 3; turn++) {
        sum_much();
        for (int fd = 0; fd <= STDERR_FILENO; fd++)
            EXPECT(write(fd, "noise", strlen("noise")) < 0);
    }
}

static void may_not_reach_other_processes(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_writev, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    if (is("later"))
        sum_much();
    EXPECT(prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    EXPECT(is("later") || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                                &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0);
    sum_much();
}

static void runs_out(void)
{
    int resource = is("memory") ? RLIMIT_AS : is("files") ? RLIMIT_NOFILE : RLIMIT_FSIZE;
    EXPECT(rank != 0 || setrlimit(resource, &(struct rlimit){3, 3}) == 0);
    sum_much();
}

static void stops_in_a_call(void)
{
    pid_t self = getpid();
    if (rank == size - 1 && fork() == 0)
        _exit(usleep(1000) || kill(self, SIGSTOP) || sleep(1) || kill(self, SIGCONT));
    for (int turn = 0; turn < 30; turn++)
        sum_much();
    int status = -1;
    EXPECT(rank != size - 1 || (wait(&status) > 0 && status == 0));
}

const struct scene surrounding_scenes[] = {
    SCENE(sum_much),
    SCENE(interrupted),
    SCENE(threads),
    SCENE(child_calls),
    SCENE(children_come_and_go),
    SCENE(leaves_a_process_behind),
    SCENE(leaves_behind_a_busy_rank),
    SCENE(writes_to_closed_streams),
    SCENE(may_not_reach_other_processes),
    SCENE(runs_out),
    SCENE(stops_in_a_call),
    {0},
};
