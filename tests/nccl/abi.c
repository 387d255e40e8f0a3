/* Prints what a program takes from nccl.h, so that gcomm's can be compared with NVIDIA's. */
#include <nccl.h>
#include <stddef.h>
#include <stdio.h>

#define SHOW(value) printf(#value " %lld\n", (long long)(value));
#define FIELD(name) SHOW(offsetof(ncclConfig_t, name)) SHOW(sizeof config.name) SHOW((size_t)config.name)

int main(void)
{
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    ncclSimInfo_t estimate = NCCL_SIM_INFO_INITIALIZER;
    // clang-format off
    SHOW(NCCL_VERSION_CODE / 100) SHOW(NCCL_VERSION(2, 8, 4)) SHOW(sizeof(ncclUniqueId))
    SHOW(ncclSuccess) SHOW(ncclUnhandledCudaError) SHOW(ncclSystemError) SHOW(ncclInternalError)
    SHOW(ncclInvalidArgument) SHOW(ncclInvalidUsage) SHOW(ncclRemoteError) SHOW(ncclInProgress)
    SHOW(ncclChar) SHOW(ncclUint8) SHOW(ncclInt) SHOW(ncclUint32) SHOW(ncclInt64) SHOW(ncclUint64)
    SHOW(ncclHalf) SHOW(ncclFloat) SHOW(ncclDouble) SHOW(ncclBfloat16) SHOW(ncclFloat8e4m3)
    SHOW(ncclFloat8e5m2) SHOW(ncclNumTypes)
    SHOW(ncclSum) SHOW(ncclProd) SHOW(ncclMax) SHOW(ncclMin) SHOW(ncclAvg) SHOW(ncclNumOps) SHOW(ncclMaxRedOp)
    SHOW(ncclScalarDevice) SHOW(ncclScalarHostImmediate) SHOW(NCCL_SPLIT_NOCOLOR) SHOW(NCCL_SHRINK_ABORT)
    SHOW(NCCL_WIN_COLL_SYMMETRIC) SHOW(NCCL_WIN_REQUIRED_ALIGNMENT) SHOW(NCCL_CTA_POLICY_ZERO)
    SHOW(sizeof estimate) SHOW(estimate.magic) SHOW(estimate.estimatedTime)
    FIELD(size) FIELD(magic) FIELD(blocking) FIELD(cgaClusterSize) FIELD(minCTAs) FIELD(maxCTAs) FIELD(netName)
    FIELD(splitShare) FIELD(trafficClass) FIELD(commName) FIELD(collnetEnable) FIELD(CTAPolicy)
    FIELD(shrinkShare) FIELD(nvlsCTAs) FIELD(nChannelsPerNetPeer) FIELD(nvlinkCentricSched)
    // clang-format on
}
