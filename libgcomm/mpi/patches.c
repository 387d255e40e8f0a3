#include "libgcomm/mpi/patches.h"

#include <stdlib.h>
#include <sys/param.h>

static bool extend(struct patch *last, struct patch run)
{
    int64_t distance = run.offset - last->offset;
    if (last->rows == 1 && distance == last->width) {
        last->width += run.width;
        return true;
    }
    if (run.width != last->width || distance <= run.width ||
        (last->rows > 1 && distance != last->rows * last->pitch))
        return false;
    last->pitch = distance / last->rows++;
    return true;
}

static gcomm_status_t append(struct patches *patches, struct patch patch)
{
    int64_t high = patches_end_of(&patch);
    patches->low = patches->count ? MIN(patches->low, patch.offset) : patch.offset;
    patches->high = patches->count ? MAX(patches->high, high) : high;
    patches->bytes += patch.rows * patch.width;
    if (patches->count && patch.rows == 1 && extend(&patches->list[patches->count - 1], patch))
        return GCOMM_OK;
    if (patches->count == patches->room) {
        struct patch *list = reallocarray(patches->list, 2 * patches->room + 1, sizeof *list);
        if (!list)
            return FAIL_SYSTEM("allocate a list of copies");
        patches->list = list;
        patches->room = 2 * patches->room + 1;
    }
    patches->list[patches->count++] = patch;
    return GCOMM_OK;
}

gcomm_status_t patches_add(struct patches *patches, int64_t offset, int64_t width, int64_t count,
                           int64_t stride)
{
    if (width <= 0 || count <= 0)
        return GCOMM_OK;
    if (stride < 0)
        return patches_add(patches, offset + (count - 1) * stride, width, count, -stride);
    if (count == 1 || stride <= width)
        return append(patches, (struct patch){offset, (count - 1) * stride + width, .rows = 1});
    return append(patches, (struct patch){offset, width, count, stride});
}

gcomm_status_t patches_repeat(struct patches *patches, const struct patches *element, int64_t offset,
                              int64_t count, int64_t stride)
{
    for (size_t i = 0; i < element->count; i++) {
        struct patch patch = element->list[i];
        int64_t start = offset + patch.offset;
        /* Of the two directions, the longer is left to the copy. */
        for (int64_t j = 0; j < MIN(count, patch.rows); j++)
            TRY(count < patch.rows
                    ? patches_add(patches, start + j * stride, patch.width, patch.rows, patch.pitch)
                    : patches_add(patches, start + j * patch.pitch, patch.width, count, stride));
    }
    return GCOMM_OK;
}
