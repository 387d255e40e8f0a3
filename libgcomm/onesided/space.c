#include "libgcomm/onesided/space.h"

#include <stdlib.h>

struct space gcommi_space;

bool space_place(const void *address, size_t bytes, struct place *place)
{
    const struct region *region = space_find(address, bytes);
    if (region)
        *place = (struct place){region - gcommi_space.regions, (const char *)address - region->base};
    return region;
}

char *space_resolve(struct place place, size_t bytes)
{
    if (place.region >= SPACE_MAX_REGIONS)
        return NULL;
    const struct region *region = &gcommi_space.regions[place.region];
    return region_holds(region, place.offset, bytes) ? region->base + place.offset : NULL;
}

int space_find_vacancy(void)
{
    for (int index = 0; index < SPACE_MAX_REGIONS; index++)
        if (!gcommi_space.regions[index].bytes)
            return index;
    return -1;
}

void space_add(char *base, size_t bytes, char **views)
{
    int index = space_find_vacancy();
    struct region *region = &gcommi_space.regions[index];
    region->base = base;
    region->views = views;
    region->bytes = bytes;
    if (index == gcommi_space.region_count)
        gcommi_space.region_count++;
}

void space_remove(int index)
{
    gcommi_space.regions[index].bytes = 0;
    free(gcommi_space.regions[index].views);
}
