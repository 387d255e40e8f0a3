#include "libgcomm/mpi/dispatch.h"

#include "libgcomm/mpi/completion.h"
#include "libgcomm/mpi/device.h"
#include "libgcomm/mpi/election.h"
#include "libgcomm/mpi/narrowing.h"
#include "libgcomm/mpi/runtime.h"

#include <stdio.h>
#include <string.h>

static bool has_requests(const struct routine *routine)
{
    return routine->mode >= MODE_COMPLETING && routine->mode <= MODE_FREEING;
}

/* A slower question is needed to be sure that it does. */
static inline bool may_use_gpu(const struct routine *routine, const word *arguments)
{
    for (int side = 0; side < SIDE_COUNT; side++) {
        int place = (int)routine->places[side].buffer;
        if (place >= 0 && arguments[place] != mpi.in_place && !device_is_ruled_out((void *)arguments[place]))
            return !memory_is_all_pageable();
    }
    return false;
}

/* Among those whose datatypes are missing, or cannot be understood. */
static bool has_gpu_pointer(const struct routine *routine, const word *arguments)
{
    for (int i = 0; routine->signature[i]; i++) {
        char letter = routine->signature[i];
        if ((letter == 'x' || (routine->mode == MODE_FOREIGN && strchr("srb", letter))) &&
            device_owns((void *)arguments[i]))
            return true;
    }
    return false;
}

static int serve_unless_on_gpu(struct buffers *buffers)
{
    const struct routine *routine = buffers->routine;
    if (has_gpu_pointer(routine, buffers->arguments) || buffers_locate(buffers) == MEMORY_DEVICE)
        runtime_fail(
            routine_name(routine),
            "--gcomm-provide=mpi does not serve this call on GPU memory; pass host or managed memory");
    return routine_invoke(routine->function, buffers->arguments);
}

static int serve(struct buffers *buffers, int **arrays)
{
    const struct routine *routine = buffers->routine;
    bool uses_gpu = may_use_gpu(routine, buffers->arguments) && buffers_locate(buffers) >= MEMORY_MANAGED;
    if (routine->mode == MODE_VOTING && election_serve(buffers, uses_gpu))
        return 0;
    if ((uses_gpu || *arrays) && routine_find(routine, buffers->arguments, 'q'))
        return completion_post(buffers, arrays);
    return uses_gpu ? staging_call(buffers) : routine_invoke(routine->function, buffers->arguments);
}

static int serve_buffers(const struct routine *routine, word *arguments)
{
    struct buffers buffers;
    struct narrowing narrowing = {0};
    buffers_describe(routine, arguments, &buffers);
    if (routine->is_narrowed)
        narrowing_begin(&narrowing, &buffers);
    int error =
        routine->mode == MODE_REFUSED ? serve_unless_on_gpu(&buffers) : serve(&buffers, &narrowing.arrays);
    narrowing_end(&narrowing);
    return error;
}

void *dispatch_find_shortcut(struct routine *routine, const word *arguments, bool is_from_program)
{
    if (!routine->is_bound && !routine_bind(routine))
        return NULL;
    if (is_from_program && routine->profiler)
        return routine->profiler;
    if (routine->is_narrowed)
        return NULL;
    bool is_needed;
    if (routine->mode <= MODE_PERSISTENT)
        is_needed = may_use_gpu(routine, arguments) ||
                    (routine->mode == MODE_VOTING && !election_pass_over(routine, arguments));
    else if (has_requests(routine))
        is_needed = requests_exist();
    else
        is_needed = (routine->mode == MODE_REFUSED && may_use_gpu(routine, arguments)) ||
                    has_gpu_pointer(routine, arguments);
    return is_needed ? NULL : routine->function;
}

/* The program has found gcomm's wrapper by looking for the name, and may be ready for an error. */
static int report_absence(const struct routine *routine)
{
    static const char cause[] = "the program has loaded no MPI with this function; use a newer MPI";
    if (!abi_load() || !abi_world_size())
        runtime_fail(routine_name(routine), "%s", cause);
    fprintf(stderr, "gcomm: %s: %s\n", routine_name(routine), cause);
    mpi.Comm_call_errhandler(mpi.world, (int)mpi.unsupported);
    return (int)mpi.unsupported;
}

int dispatch(const struct routine *routine, const word *given, int count)
{
    if (!routine->is_bound)
        return report_absence(routine);
    word arguments[ROUTINE_MOST_ARGUMENTS] = {0};
    memcpy(arguments, given, count * sizeof *given);
    if (routine->mode == MODE_FOREIGN)
        runtime_fail(routine_name(routine),
                     "a buffer is on a GPU, and this MPI has neither Open MPI's nor MPICH's binary "
                     "interface; use one that has, or pass host memory");
    return has_requests(routine) ? completion_serve(routine, arguments) : serve_buffers(routine, arguments);
}
