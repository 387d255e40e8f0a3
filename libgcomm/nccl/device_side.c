/* The host's half of NCCL's interface for kernels, which gcomm does not have. It is exported so that programs
 * load, and so that no communicator reaches NVIDIA's library. */
#include "libgcomm/nccl/face.h"

/* `size` ranks, `stride` apart in the communicator, among which the caller is `rank`. */
struct subset {
    int size, rank, stride;
};

#define DECLARE_AND_DEFINE(result, name, ...) \
    result p##name(__VA_ARGS__);              \
    DEFINE_RETURNING(result, name, __VA_ARGS__)

static ncclResult_t refuse(const char *function)
{
    return FACE_FAIL(ncclInvalidUsage, function,
                     "NCCL's device-side API is not supported; use the calls on streams, or run on NVIDIA's "
                     "library, without --gcomm-provide=nccl");
}

/* They read none of their arguments. */
#define REFUSES(name)                            \
    DECLARE_AND_DEFINE(ncclResult_t, name, void) \
    {                                            \
        return refuse(FUNCTION);                 \
    }

REFUSES(ncclDevCommCreate)
REFUSES(ncclDevCommDestroy)
REFUSES(ncclGinBarrierCreateRequirement)
REFUSES(ncclLLA2ACreateRequirement)
REFUSES(ncclLsaBarrierCreateRequirement)

/* It cannot fail, but the call that takes its result does. */
DECLARE_AND_DEFINE(int, ncclLLA2ACalcSlots, void)
{
    refuse(FUNCTION);
    return 0;
}

DECLARE_AND_DEFINE(struct subset, ncclTeamWorld, ncclComm_t comm)
{
    struct subset world = {.stride = 1};
    pncclCommCount(comm, &world.size);
    pncclCommUserRank(comm, &world.rank);
    return world;
}

/* The ranks whose memory a kernel can load and store: only its own. */
DECLARE_AND_DEFINE(struct subset, ncclTeamLsa, ncclComm_t comm)
{
    (void)comm;
    return (struct subset){1, 0, 1};
}

/* One rank of each such subset. */
DECLARE_AND_DEFINE(struct subset, ncclTeamRail, ncclComm_t comm)
{
    return pncclTeamWorld(comm);
}

DECLARE_AND_DEFINE(int, ncclTeamRankToLsa, ncclComm_t comm, struct subset subset, int rank)
{
    (void)comm;
    return (rank - subset.rank) * subset.stride;
}

DECLARE_AND_DEFINE(int, ncclTeamRankToWorld, ncclComm_t comm, struct subset subset, int rank)
{
    return pncclTeamWorld(comm).rank + pncclTeamRankToLsa(comm, subset, rank);
}
