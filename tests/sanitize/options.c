/* The sanitizers' options. They are linked into every program, because gcommd inherits no environment. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizers name these */
#include <dlfcn.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#define HOOK(type, name) \
    type name(void);     \
    type name(void)

#define REPORT_PATH SANITIZE_REPORTS "/report"
/* Tests crash ranks and exhaust memory on purpose, and expect what a plain program would do. */
#define COMMON_OPTIONS                                                                                       \
    "log_path=" REPORT_PATH ":handle_segv=0:handle_sigbus=0:allocator_may_return_null=1:print_suppressions=" \
    "0"

HOOK(const char *, __asan_default_options)
{
    /* A test preloads a library of its own. And a suppression matches any frame, also where libpmix has
     * called gcommd, so an allocation's stack ends at the allocator's caller. */
    return COMMON_OPTIONS ":detect_stack_use_after_return=1:verify_asan_link_order=0:malloc_context_size=2";
}

HOOK(const char *, __ubsan_default_options)
{
    return COMMON_OPTIONS ":print_stacktrace=1";
}

HOOK(const char *, __tsan_default_options)
{
    return COMMON_OPTIONS ":atexit_sleep_ms=0";
}

/* Another PE orders its puts and gets against this one's accesses, in a process that the sanitizer cannot
 * see. And shmem_global_exit may end the process just before a thread is detached. */
HOOK(const char *, __tsan_default_suppressions)
{
    return "race:guest_advance\nthread:dismissal.c\n";
}

/* libpmix loses memory when it starts, and on its own thread for each get and fence. */
HOOK(const char *, __lsan_default_suppressions)
{
    return "leak:libpmix.so\n";
}

extern int MPI_Init(int *argc, char ***argv) __attribute__((weak));
static pid_t started;

__attribute__((constructor)) static void note_process(void)
{
    started = getpid();
}

/* MPI libraries lose much, in modules that are unloaded and nameless by the time of the search. And a forked
 * child lacks the threads that hold its parent's memory. */
HOOK(int, __lsan_is_turned_off)
{
    return MPI_Init || getpid() != started;
}

extern void __tsan_init(void) __attribute__((weak));

static void *do_nothing(void *unused)
{
    return unused;
}

/* ThreadSanitizer starts a thread along with the program's first, and under its creator's name. gcommd must
 * not take it for one of the program's, which could resolve a deadlock. */
__attribute__((constructor)) static void name_tsan_thread(void)
{
    char own_name[16];
    pthread_t thread;
    if (!__tsan_init || prctl(PR_GET_NAME, own_name) || prctl(PR_SET_NAME, "gcomm-tsan"))
        return;
    if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
        pthread_join(thread, NULL);
    prctl(PR_SET_NAME, own_name);
}

/* Beside libasan, GCC's libubsan hands its log_path to that library, and keeps standard error itself. */
__attribute__((constructor)) static void direct_ubsan_reports(void)
{
    void *ubsan = dlopen("libubsan.so.1", RTLD_LAZY | RTLD_NOLOAD);
    void (*set_path)(const char *) = ubsan ? dlsym(ubsan, "__sanitizer_set_report_path") : NULL;
    if (set_path)
        set_path(REPORT_PATH);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
