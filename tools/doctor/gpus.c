/* The driver, the GPUs, and whether ranks can reach one another's. */
#include "tools/doctor/checks.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_CUDA
#include "common/cuda_driver.h"

static int attribute(CUdevice device, CUdevice_attribute which)
{
    int value = 0;
    cuda.cuDeviceGetAttribute(&value, which, device);
    return value;
}

static bool check_gpu(CUdevice device)
{
    int major = attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    if (major < 8)
        findings_add(PROBLEM, "GPUs",
                     "GPU %d is older than sm_80, so gcomm's kernels do not run there; keep such jobs off it",
                     device);
    else if (!attribute(device, CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED))
        findings_add(PROBLEM, "GPUs",
                     "GPU %d cannot share memory between processes; use it whole, not as a vGPU", device);
    else if (attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED)
        findings_add(PROBLEM, "GPUs", "GPU %d admits no programs; run `nvidia-smi --compute-mode=DEFAULT`",
                     device);
    else
        return true;
    return false;
}

static void check_peer_access(int count)
{
    for (int pair = 0; pair < count * count; pair++) {
        int from = pair / count, to = pair % count, is_accessible = from == to;
        if (!is_accessible)
            cuda.cuDeviceCanAccessPeer(&is_accessible, from, to);
        if (!is_accessible) {
            findings_add(NOTE, "peers",
                         "GPU %d cannot reach GPU %d, so their data goes through the host; see `nvidia-smi "
                         "topo -p2p r`, "
                         "and on NVSwitch start nvidia-fabricmanager",
                         from, to);
            return;
        }
    }
    if (count > 1)
        findings_add(FINE, "peers", "all GPUs reach one another");
}

/* Returns how many this process can use. */
static int check_driver(bool has_hardware)
{
    const char *problem = cuda_driver_load();
    CUresult result = problem ? CUDA_SUCCESS : cuda.cuInit(0);
    int count = 0;
    if (!has_hardware && (problem || result != CUDA_SUCCESS)) {
        findings_add(FINE, "GPUs", "none");
    } else if (problem) {
        findings_add(PROBLEM, "GPUs", "%s", problem);
    } else if (result == CUDA_ERROR_NO_DEVICE) {
        findings_add(
            NOTE, "GPUs",
            "the node's are hidden from this command, and so unchecked; run it with srun --gpus-per-node");
    } else if (result != CUDA_SUCCESS) {
        findings_add(PROBLEM, "GPUs",
                     "CUDA does not start: %s; check `nvidia-smi`, and `modprobe nvidia_uvm`",
                     cuda_driver_describe(result));
    } else {
        bool are_good = true;
        cuda.cuDeviceGetCount(&count);
        for (CUdevice device = 0; device < count; device++)
            are_good &= check_gpu(device);
        if (are_good)
            findings_add(FINE, "GPUs", "%d, with a driver that has all that gcomm needs", count);
        check_peer_access(count);
    }
    return count;
}
#else
static int check_driver(bool has_hardware)
{
    if (has_hardware)
        findings_add(
            PROBLEM, "GPUs",
            "this gcomm was built without the CUDA Toolkit; build it with `configure --with-cuda=DIR`");
    else
        findings_add(FINE, "GPUs", "none");
    return 0;
}
#endif

static void read_constraint(const char *path, int number, char *line, void *is_constrained)
{
    (void)path, (void)number;
    const char *key = strcasestr(line, "ConstrainDevices");
    if (key)
        *(bool *)is_constrained = strcasestr(key, "yes") || strcasestr(key, "true");
}

static void check_cgroup(const struct slurm *slurm, int visible_count)
{
    bool is_constrained = false;
    const char *text = getenv("SLURM_GPUS_ON_NODE");
    long step_count = text ? strtol(text, NULL, 10) : 0;
    const char *fix = slurm->release >= (23 << 8 | 11)
                          ? "--gpus-per-node, or add --gres-flags=allow-task-sharing"
                          : "--gpus-per-node";
    if (strstr(slurm_setting(slurm, "TaskPlugin").text, "cgroup"))
        slurm_read_lines(slurm_file(slurm, "cgroup.conf").text, read_constraint, &is_constrained);
    if (visible_count && visible_count < step_count)
        findings_add(
            NOTE, "cgroup",
            "this task sees %d of the step's %ld GPUs, so ranks' data goes through the host; ask with %s",
            visible_count, step_count, fix);
    else if (is_constrained && strstr(slurm_setting(slurm, "GresTypes").text, "gpu"))
        findings_add(
            NOTE, "cgroup",
            "ConstrainDevices hides ranks' GPUs from one another under --gpus-per-task and --gpu-bind; "
            "have users ask with %s",
            fix);
    else
        findings_add(FINE, "cgroup", "hides no GPUs from a step's ranks");
}

void check_gpus(const struct slurm *slurm)
{
    glob_t found = {0};
    bool has_hardware = glob("/proc/driver/nvidia/gpus/*", GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    int visible_count = check_driver(has_hardware);
    if (slurm->config)
        check_cgroup(slurm, visible_count);
}
