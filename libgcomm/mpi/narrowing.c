#include "libgcomm/mpi/narrowing.h"

#include "libgcomm/mpi/runtime.h"

#include <stdlib.h>

static int narrow(int64_t count)
{
    return count == (int)count ? (int)count : -1;
}

/* 0 for arrays that the rank's call ignores. A reduce-scatter has one for both buffers. */
static int array_length(const struct buffers *buffers, enum side side)
{
    const struct routine *routine = buffers->routine;
    if (routine->pattern != PATTERN_REDUCE_SCATTER)
        return buffers->sides[side].counts.array ? buffers->sides[side].block_count : 0;
    const word *counts = routine_find(routine, buffers->arguments, 'C');
    return side == RECV && counts && *counts ? buffers->size : 0;
}

static void narrow_arrays(const struct buffers *buffers, enum side side, int length, int *counts)
{
    struct places at = buffers->routine->places[side];
    word *arguments = buffers->arguments;
    for (int i = 0; i < length; i++)
        counts[i] = narrow(((const int64_t *)arguments[at.count])[i]);
    arguments[at.count] = (word)counts;
    if (at.displacements < 0 || buffers->routine->signature[at.displacements] != 'D')
        return;
    for (int i = 0; i < length; i++) {
        int64_t displacement = ((const int64_t *)arguments[at.displacements])[i];
        counts[length + i] = (int)displacement;
        if (counts[i] && counts[length + i] != displacement)
            counts[i] = -1;
    }
    arguments[at.displacements] = (word)(counts + length);
}

void narrowing_begin(struct narrowing *narrowing, const struct buffers *buffers)
{
    const struct routine *routine = buffers->routine;
    word *arguments = buffers->arguments, *position = routine_find(routine, arguments, 'P');
    for (int i = 0; routine->signature[i]; i++)
        if (routine->signature[i] == 'c' || routine->signature[i] == 'w')
            arguments[i] = narrow(arguments[i]);
    if (position && *position) {
        narrowing->wide_position = (int64_t *)*position;
        narrowing->position = narrow(*narrowing->wide_position);
        *position = (word)&narrowing->position;
    }
    int sent = array_length(buffers, SEND), received = array_length(buffers, RECV);
    if (!sent && !received)
        return;
    narrowing->arrays = runtime_allocate(routine_name(routine), 2 * ((size_t)sent + received), sizeof(int));
    if (sent)
        narrow_arrays(buffers, SEND, sent, narrowing->arrays);
    if (received)
        narrow_arrays(buffers, RECV, received, narrowing->arrays + 2 * sent);
}

void narrowing_end(const struct narrowing *narrowing)
{
    if (narrowing->wide_position)
        *narrowing->wide_position = narrowing->position;
    free(narrowing->arrays);
}
