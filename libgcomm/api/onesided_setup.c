/* onesided.h: the start, the end and the heap. */
#include "libgcomm/api/onesided.h"
#include "libgcomm/api/onesided_call.h"
#include "libgcomm/collective/blocking.h"
#include "libgcomm/onesided/core.h"
#include "libgcomm/onesided/dismissal.h"
#include "libgcomm/onesided/statics.h"
#include "libgcomm/onesided/statics_peers.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool are_statics_symmetric, has_exited;
static int open_faces;

/* Of gcommi_exit_all, whose exit handlers may make further calls. */
static atomic_bool is_exiting;
static _Thread_local const int *exit_status;

void gcommi_refuse(const char *function, const char *format, ...)
{
    char cause[CLAIM_TEXT_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const struct roster *roster = world_roster();
    error_describe_call(function, "PE", roster->rank, cause);
    report_fatal_error(roster);
}

void gcommi_check_open(const char *function)
{
    if (gcommi_space.pe_count)
        return;
    if (!is_exiting)
        gcommi_refuse(function, GCOMMI_CLOSED_TEXT);
    while (!exit_status)
        pause();
    fflush(NULL);
    _exit(*exit_status);
}

bool gcommi_is_constant(const void *address, size_t bytes)
{
    return are_statics_symmetric && statics_are_constant(address, bytes);
}

void gcommi_check_address(const char *function, const char *name, const void *address, size_t bytes,
                          bool is_written)
{
    gcommi_check_open(function);
    if (!bytes || space_find(address, bytes) || (!is_written && gcommi_is_constant(address, bytes)))
        return;
    if (space_find(address, 1))
        gcommi_refuse(function,
                      "the %zu bytes at `%s`, %p, run past the end of symmetric memory; check the count",
                      bytes, name, address);
    gcommi_refuse(function, "`%s`, %p, is not symmetric; pass memory from the symmetric heap%s", name,
                  address,
                  are_statics_symmetric ? ", or a global or static variable of the program itself"
                                        : ", since the PEs run different programs");
}

void gcommi_prepare(void)
{
    /* If it fails, gcommi_open says so. */
    statics_move(&(const struct statics *){NULL});
}

static void close_in_child(void)
{
    gcommi_space.pe_count = 0;
}

static void meet_to_close(const char *function)
{
    struct call call = call_make(CALL_SHMEM_FINALIZE, 0, 0, 0);
    gcommi_quiet(function);
    struct team *world = onesided_begin(function, call);
    onesided_end(world, function, blocking_meet(world, call));
}

/* Others may still need this PE's memory, and so may its other threads and exit handlers. After a bad status,
 * the launcher ends them instead. */
void gcommi_meet_at_exit(const char *function, int status, void (*quiet)(const char *function))
{
    if (status % 256 || !gcommi_space.pe_count)
        return;
    fflush(stdout);
    if (quiet)
        quiet(function);
    meet_to_close(function);
}

static void finalize_at_exit(int status, void *unused)
{
    (void)unused;
    has_exited = true;
    gcommi_meet_at_exit("shmem_finalize", status, NULL);
}

static gcomm_status_t start(struct team *world, struct call call, bool shares_statics)
{
    static bool has_shared_statics;
    if (!core_standing()) {
        pthread_atfork(NULL, NULL, close_in_child);
        TRY(core_start(world, call));
        on_exit(finalize_at_exit, NULL);
    }
    if (shares_statics && !has_shared_statics)
        TRY(statics_share(world, call, &are_statics_symmetric));
    has_shared_statics |= shares_statics;
    return blocking_meet(world, call);
}

void gcommi_open(const char *function, bool shares_statics)
{
    struct call call = call_make(CALL_SHMEM_INIT, 0, 0, 0);
    call.detail = shares_statics;
    struct team *world = onesided_begin(function, call);
    onesided_end(world, function, start(world, call, shares_statics));
    gcommi_space.pe_count = world->layout.size;
    open_faces++;
}

bool gcommi_may_close(void)
{
    return gcommi_space.pe_count && !has_exited;
}

void gcommi_close(const char *function)
{
    meet_to_close(function);
    if (!--open_faces) {
        gcommi_space.pe_count = 0;
        heap_close();
    }
}

void gcommi_exit_all(const char *function, int status)
{
    gcommi_check_open(function);
    if (dismissal_announce() != GCOMM_OK)
        gcommi_refuse(function, "%s", error_message());
    exit_status = &status;
    is_exiting = true;
    gcommi_space.pe_count = 0;
    exit(status);
}

void *gcommi_allocate(const char *function, struct heap_wish wish)
{
    if (wish.bytes)
        gcommi_quiet(function);
    return onesided_allocate(function, wish, heap_allocate);
}

static size_t find_block(const char *function, const void *block, uint32_t *serial)
{
    gcommi_check_open(function);
    size_t bytes = heap_block_bytes(block, serial);
    if (!bytes)
        onesided_refuse_block(function, block);
    return bytes;
}

size_t gcommi_block_bytes(const char *function, const void *block)
{
    return find_block(function, block, &(uint32_t){0});
}

void gcommi_free(const char *function, void *block)
{
    struct call call = call_make(CALL_FREE, 0, 0, 0);
    if (is_exiting)
        return;
    find_block(function, block, &call.detail);
    gcommi_quiet(function);
    struct team *world = onesided_begin(function, call);
    onesided_end(world, function, heap_free(world, call, block));
}
