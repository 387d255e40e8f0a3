/* usage: host [allocates|misplaced|early]   What NVSHMEM does before it needs a GPU, beside OpenSHMEM. */
#include <nvshmemx.h>
#include <shmem.h>

static int from_before;

int main(int argc, char **argv)
{
    const char *mistake = argc > 1 ? argv[1] : "";
    nvshmemx_uniqueid_t id = NVSHMEMX_UNIQUEID_INITIALIZER;
    nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
    if (strcmp(mistake, "early") == 0)
        nvshmem_barrier_all();
    shmem_init();
    int pe = shmem_my_pe(), count = shmem_n_pes();
    nvshmemx_get_uniqueid(&id);
    nvshmemx_set_attr_uniqueid_args(pe + (strcmp(mistake, "misplaced") == 0), count, &id, &attributes);
    nvshmemx_init_attr(NVSHMEMX_INIT_WITH_UNIQUEID, &attributes);
    if (strcmp(mistake, "allocates") == 0)
        nvshmem_malloc(1);
    printf("PE %d of %d is %d of %d on its node, and %d among the nodes", nvshmem_my_pe(), nvshmem_n_pes(),
           nvshmem_team_my_pe(NVSHMEMX_TEAM_NODE), nvshmem_team_n_pes(NVSHMEM_TEAM_SHARED),
           nvshmem_team_translate_pe(NVSHMEM_TEAM_WORLD, pe, NVSHMEMX_TEAM_SAME_MYPE_NODE));
    nvshmem_finalize();
    shmem_int_p(&from_before, pe, (pe + 1) % count);
    shmem_barrier_all();
    printf(", after %d\n", from_before);
    shmem_finalize();
    return EXIT_SUCCESS;
}
