/* onesided.h: the calls that all PEs or a team's members make. */
#include "libgcomm/api/onesided.h"
#include "libgcomm/api/request.h"
#include "libgcomm/boot/report.h"
#include "libgcomm/collective/blocking.h"
#include "libgcomm/collective/shrink.h"
#include "libgcomm/onesided/core.h"
#include "libgcomm/onesided/dismissal.h"
#include "libgcomm/onesided/statics.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool are_statics_symmetric;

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
    error_describe("%s on PE %d: %s", function, roster->rank, cause);
    report_fatal_error(roster);
}

void gcommi_check_open(const char *function)
{
    if (gcommi_space.pe_count)
        return;
    if (!is_exiting)
        gcommi_refuse(function, "the library is not initialized; make the call between init and finalize");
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

static struct team *begin(const char *function, struct call call)
{
    struct team *world = world_find_team(GCOMM_WORLD);
    if (request_begin(world, function, call) != GCOMM_OK)
        report_fatal_error(world_roster());
    return world;
}

static void end(struct team *world, const char *function, gcomm_status_t status)
{
    if (request_end(world, function, status) != GCOMM_OK)
        report_fatal_error(world_roster());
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

void gcommi_open(const char *function)
{
    struct call call = call_make(CALL_SHMEM_INIT, 0, 0, 0);
    struct team *world = begin(function, call);
    if (!core_standing()) {
        pthread_atfork(NULL, NULL, close_in_child);
        end(world, function, core_start(world, call, &are_statics_symmetric));
    } else {
        end(world, function, blocking_meet(world, call));
    }
    gcommi_space.pe_count = world->layout.size;
}

void gcommi_close(const char *function, bool frees_heap)
{
    struct call call = call_make(CALL_SHMEM_FINALIZE, 0, 0, 0);
    gcommi_quiet(function);
    struct team *world = begin(function, call);
    gcomm_status_t status = blocking_meet(world, call);
    /* A PE that finalizes by exiting keeps its heap, for its other threads and exit handlers. */
    if (status == GCOMM_OK && frees_heap) {
        gcommi_space.pe_count = 0;
        heap_close();
    }
    end(world, function, status);
}

void gcommi_exit_all(const char *function, int status)
{
    gcommi_check_open(function);
    /* A launcher gives little time after a bad status. */
    fflush(stdout);
    wait_show(&(struct wait){CALL_SHMEM_EXIT, .peer = -1});
    if (dismissal_announce() != GCOMM_OK)
        gcommi_refuse(function, "%s", error_message());
    exit_status = &status;
    is_exiting = true;
    gcommi_space.pe_count = 0;
    exit(status);
}

void *gcommi_allocate(const char *function, struct heap_wish wish)
{
    struct call call = call_make(CALL_ALLOC, MIN(wish.bytes, (1ULL << CALL_COUNT_BITS) - 1), 0, 0);
    call.detail = call_mix(wish.alignment, wish.is_zeroed);
    void *block;
    gcommi_quiet(function);
    struct team *world = begin(function, call);
    end(world, function, heap_allocate(world, call, wish, &block));
    if (!block && world->layout.rank == 0)
        report_notice(world_roster(), "%s of %zu bytes returns NULL, because %s", function, wish.bytes,
                      error_message());
    return block;
}

static size_t find_block(const char *function, const void *block, uint32_t *serial)
{
    gcommi_check_open(function);
    size_t bytes = heap_block_bytes(block, serial);
    if (!bytes)
        gcommi_refuse(function, "%p did not come from the symmetric heap, or has been freed", block);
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
    struct team *world = begin(function, call);
    end(world, function, heap_free(world, call, block));
}

int gcommi_team_room(void)
{
    return standing_count_room(world_roster());
}

gcomm_team_t gcommi_team_found(const char *function, uint64_t id, int start, int stride, int size)
{
    struct team *team;
    gcomm_team_t handle;
    if (team_found_strided(world_find_team(GCOMM_WORLD), id, start, stride, size, &team) != GCOMM_OK ||
        world_add_team(team, &handle) != GCOMM_OK)
        gcommi_refuse(function, "%s", error_message());
    return handle;
}

void gcommi_team_drop(gcomm_team_t team)
{
    struct team *found = world_find_team(team);
    world_remove_team(found);
    team_drop(found);
}
