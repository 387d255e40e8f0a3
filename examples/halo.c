/* Splits the ranks into rings of up to four, in which each swaps a value with both neighbours.
 * cc halo.c $(pkg-config --cflags --libs gcomm) && gcomm run -n 6 ./a.out */
#include <gcomm.h>
#include <stdio.h>

int main(void)
{
    int own = gcomm_rank(GCOMM_WORLD), from_left, from_right;
    gcomm_team_t ring;
    gcomm_team_split(GCOMM_WORLD, own / 4, own, &ring);
    int size = gcomm_size(ring), left = (gcomm_rank(ring) + size - 1) % size,
        right = (gcomm_rank(ring) + 1) % size;

    /* A group makes them all at once, so no order of sends and receives can deadlock. */
    gcomm_group_begin();
    gcomm_send(&own, 1, GCOMM_I32, right, ring);
    gcomm_send(&own, 1, GCOMM_I32, left, ring);
    gcomm_recv(&from_left, 1, GCOMM_I32, left, ring);
    gcomm_recv(&from_right, 1, GCOMM_I32, right, ring);
    gcomm_group_end();

    printf("%d is between %d and %d\n", own, from_left, from_right);
    gcomm_team_free(ring);
}
