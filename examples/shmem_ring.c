/* OpenSHMEM: each PE writes its number to the next. Build it with oshcc, or with pkg-config's gcomm-shmem. */
#include <shmem.h>
#include <stdio.h>

static int received;

int main(void)
{
    shmem_init();
    int pe = shmem_my_pe(), count = shmem_n_pes();
    shmem_int_p(&received, pe, (pe + 1) % count);
    shmem_barrier_all();
    printf("PE %d of %d got %d\n", pe, count, received);
    shmem_finalize();
}
