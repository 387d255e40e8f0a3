#include "common/short_file.h"
#include "pmix-server/plan/device.h"
#include "pmix-server/plan/discover.h"
#include "pmix-server/plan/plan.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_PORTS = 2,
};

struct system {
    hwloc_topology_t topology;
    int root;
};

struct found {
    char name[PLAN_NAME_SIZE];
    char address[PLAN_NAME_SIZE];
    int minor;
    bool infiniband;
};

static void read_link(const struct system *system, const char *folder, const char *name, char *target)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%.63s", folder, name);
    ssize_t length = readlinkat(system->root, path, target, PATH_MAX - 2);
    target[length > 0 ? length : 0] = '\0';
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strlen(entry->d_name) < PLAN_NAME_SIZE;
}

/* Names one entry of `found` after each of a folder's, in natural order. */
static int list_folder(const struct system *system, const char *folder, int (*wanted)(const struct dirent *),
                       struct found *found, int capacity)
{
    struct dirent **entries;
    int count = scandirat(system->root, folder, &entries, wanted, versionsort);
    if (count < 0)
        return 0;
    for (int i = 0; i < count; i++) {
        if (i < capacity) {
            found[i] = (struct found){.minor = -1};
            memccpy(found[i].name, entries[i]->d_name, '\0', PLAN_NAME_SIZE - 1);
        }
        free(entries[i]);
    }
    free(entries);
    return count < capacity ? count : capacity;
}

static hwloc_obj_t find_home(const struct system *system, const char *address)
{
    char text[16];
    short_file_read(system->root, text, sizeof text, "sys/bus/pci/devices/%s/numa_node", address);
    long number = *text ? strtol(text, NULL, 10) : -1;
    hwloc_obj_t home = number < 0 ? NULL : hwloc_get_numanode_obj_by_os_index(system->topology, number);
    while (home && !hwloc_obj_type_is_normal(home->type))
        home = home->parent;
    return home ? home : hwloc_get_root_obj(system->topology);
}

static int add_device(const struct system *system, enum device_kind kind, const struct found *found)
{
    char target[PATH_MAX] = "";
    if (*found->address)
        read_link(system, "sys/bus/pci/devices", found->address, target);
    char *bridge = strstr(target, "/pci");
    memcpy(strchr(target, '\0'), "/", 2);
    struct device device = {
        .name = found->name,
        .address = found->address,
        .path = bridge ? bridge + 1 : "",
        .home = find_home(system, found->address),
    };
    return device_add(system->topology, kind, &device);
}

static int is_gpu_file(const struct dirent *entry)
{
    int end = 0;
    sscanf(entry->d_name, "nvidia%*3[0-9]%n", &end);
    return end && !entry->d_name[end];
}

static void copy_field(const char *information, const char *label, char value[PLAN_NAME_SIZE])
{
    const char *line = strstr(information, label);
    if (!line || sscanf(line + strlen(label), "%63s", value) != 1)
        value[0] = '\0';
}

/* The driver's folders are named by PCI address, and tell each GPU's minor number and UUID. A device file
 * that none of them claims is a leftover, unless there are no folders at all, as in some containers.
 * Returns how many GPUs remain. */
static int identify_gpus(const struct system *system, struct found *gpus, int count)
{
    struct found folders[PLAN_MAX_GPUS];
    int folder_count = list_folder(system, "proc/driver/nvidia/gpus", is_visible, folders, PLAN_MAX_GPUS);
    for (int f = 0; f < folder_count; f++) {
        char information[2048], minor[PLAN_NAME_SIZE], excluded[PLAN_NAME_SIZE];
        short_file_read(system->root, information, sizeof information,
                        "proc/driver/nvidia/gpus/%s/information", folders[f].name);
        copy_field(information, "Device Minor:", minor);
        copy_field(information, "GPU Excluded:", excluded);
        for (int g = 0; *minor && strcmp(excluded, "Yes") != 0 && g < count; g++) {
            if (gpus[g].minor != strtol(minor, NULL, 10))
                continue;
            copy_field(information, "GPU UUID:", gpus[g].name);
            memcpy(gpus[g].address, folders[f].name, PLAN_NAME_SIZE);
        }
    }
    int kept = 0;
    for (int g = 0; g < count; g++)
        if (*gpus[g].address || folder_count == 0)
            gpus[kept++] = gpus[g];
    return kept;
}

static int compare_gpus(const void *left, const void *right)
{
    const struct found *a = left, *b = right;
    int order = device_compare_addresses(a->address, b->address);
    return order ? order : a->minor - b->minor;
}

static int add_gpus(const struct system *system)
{
    struct found gpus[PLAN_MAX_GPUS];
    int file_count = list_folder(system, "dev", is_gpu_file, gpus, PLAN_MAX_GPUS);
    int count = 0;
    for (int i = 0; i < file_count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "dev/%.63s", gpus[i].name);
        /* A device cgroup answers this too, and unlike open it does not wake the GPU. */
        if (faccessat(system->root, path, R_OK | W_OK, 0) == 0)
            gpus[count++] = (struct found){.minor = (int)strtol(path + strlen("dev/nvidia"), NULL, 10)};
    }
    if (count == 0)
        return 0;
    count = identify_gpus(system, gpus, count);
    qsort(gpus, count, sizeof *gpus, compare_gpus);
    for (int i = 0; i < count; i++)
        if (add_device(system, DEVICE_GPU, &gpus[i]))
            return -1;
    return 0;
}

static bool find_active_port(const struct system *system, struct found *nic)
{
    for (int port = 1; port <= MAX_PORTS; port++) {
        char text[32];
        short_file_read(system->root, text, sizeof text, "sys/class/infiniband/%s/ports/%d/state", nic->name,
                        port);
        if (!strstr(text, "ACTIVE"))
            continue;
        short_file_read(system->root, text, sizeof text, "sys/class/infiniband/%s/ports/%d/link_layer",
                        nic->name, port);
        nic->infiniband = strstr(text, "InfiniBand");
        return true;
    }
    return false;
}

/* The last PCI address on the way to the NIC; software devices have none. */
static void find_nic_address(const struct system *system, struct found *nic)
{
    char target[PATH_MAX], *rest = target;
    read_link(system, "sys/class/infiniband", nic->name, target);
    for (char *part; (part = strsep(&rest, "/"));) {
        int end = 0;
        sscanf(part, "%*8[0-9a-f]:%*2[0-9a-f]:%*2[0-9a-f].%*1[0-7]%n", &end);
        if (end && !part[end])
            memcpy(nic->address, part, end + 1);
    }
}

static int add_nics(const struct system *system)
{
    struct found nics[DEVICE_MAX_NICS];
    int listed = list_folder(system, "sys/class/infiniband", is_visible, nics, DEVICE_MAX_NICS);
    int count = 0;
    bool infiniband = false;
    for (int i = 0; i < listed; i++) {
        if (find_active_port(system, &nics[i])) {
            infiniband |= nics[i].infiniband;
            nics[count++] = nics[i];
        }
    }
    for (int i = 0; i < count; i++) {
        if (nics[i].infiniband != infiniband)
            continue;
        find_nic_address(system, &nics[i]);
        if (add_device(system, DEVICE_NIC, &nics[i]))
            return -1;
    }
    return 0;
}

int discover_in_system(hwloc_topology_t topology, int root)
{
    struct system system = {topology, root};
    return add_gpus(&system) || add_nics(&system) ? -1 : 0;
}
