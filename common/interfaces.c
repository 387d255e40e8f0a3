#include "common/interfaces.h"

#include "common/address.h"

#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* FNV-1a. */
#define HASH_BASIS 0xcbf29ce484222325U
#define HASH_PRIME 0x100000001b3U

static struct interface read_entry(const struct ifaddrs *from)
{
    struct interface entry = {0};
    snprintf(entry.name, sizeof entry.name, "%s", from->ifa_name);
    if (!from->ifa_addr || (from->ifa_addr->sa_family != AF_INET && from->ifa_addr->sa_family != AF_INET6))
        return entry;
    entry.address = address_from_socket((const union address_socket *)from->ifa_addr);
    /* A link-local address of IPv6 needs the name of the caller's interface too. */
    entry.is_usable = from->ifa_flags & IFF_RUNNING && !address_is_loopback(&entry.address) &&
                      !IN6_IS_ADDR_LINKLOCAL(&entry.address);
    return entry;
}

static bool ask_driver(int fd, const struct interface *entry, void *command)
{
    struct ifreq request = {.ifr_data = command};
    memcpy(request.ifr_name, entry->name, sizeof request.ifr_name);
    return ioctl(fd, SIOCETHTOOL, &request) == 0;
}

/* Not from /sys, which in a network namespace may show the interfaces of another. */
static void read_drivers(struct interfaces *interfaces)
{
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    for (struct interface *entry = interfaces->all; entry < interfaces->all + interfaces->count; entry++) {
        struct ethtool_drvinfo driver = {.cmd = ETHTOOL_GDRVINFO};
        struct ethtool_cmd link = {.cmd = ETHTOOL_GSET};
        if (!entry->is_usable)
            continue;
        entry->is_bridge = ask_driver(fd, entry, &driver) && strcmp(driver.driver, "bridge") == 0;
        /* A tunnel makes its speed up. */
        if (strcmp(driver.driver, "tun") == 0 || !ask_driver(fd, entry, &link))
            continue;
        uint32_t speed = (uint32_t)link.speed_hi << 16 | link.speed;
        entry->megabits = speed == (uint32_t)SPEED_UNKNOWN ? 0 : speed;
    }
    close(fd);
}

static bool read_all(struct interfaces *interfaces)
{
    struct ifaddrs *list;
    size_t most = 1, usable_count = 0;
    *interfaces = (struct interfaces){.host_id = HASH_BASIS};
    if (getifaddrs(&list))
        return false;
    for (const struct ifaddrs *from = list; from; from = from->ifa_next)
        most++;
    interfaces->all = calloc(most, sizeof *interfaces->all);
    for (const struct ifaddrs *from = list; from && interfaces->all; from = from->ifa_next) {
        struct interface entry = interfaces->all[interfaces->count++] = read_entry(from);
        usable_count += entry.is_usable;
        for (size_t i = 0; i < sizeof entry.address; i++)
            interfaces->host_id = (interfaces->host_id ^ entry.address.s6_addr[i]) * HASH_PRIME;
    }
    freeifaddrs(list);
    if (usable_count > 1)
        read_drivers(interfaces);
    return interfaces->all;
}

bool interfaces_read(struct interfaces *interfaces, char error[SETTINGS_ERROR_SIZE])
{
    if (read_all(interfaces))
        return true;
    snprintf(error, SETTINGS_ERROR_SIZE, "cannot list its network interfaces: %m");
    return false;
}
