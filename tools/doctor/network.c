/* The ways to other nodes. */
#include "common/address.h"
#include "common/contact.h"
#include "common/tcp_port.h"
#include "libgcomm/api/examination.h"
#include "tools/doctor/checks.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    DAEMON_PORTS = 3,
};

static void check_ports(const struct settings *settings)
{
    struct port_range range = settings_ports(settings);
    long rank_count = (long)range.last - range.first + 1 - DAEMON_PORTS, cpus = sysconf(_SC_NPROCESSORS_ONLN);
    int listener = tcp_port_listen(range, &(uint32_t){0});
    if (listener < 0)
        findings_add(PROBLEM, "ports",
                     "cannot listen on ports = %s: %m; set a range that is free, from 1024 up",
                     settings_text(settings, SETTING_PORTS));
    else if (!range.first)
        findings_add(FINE, "ports", "any; behind a firewall, set a range in gcomm.conf");
    else if (rank_count < cpus)
        findings_add(rank_count < 1 ? PROBLEM : NOTE, "ports",
                     "%u-%u serve %ld ranks on a node with %ld CPUs; set ports = %u-%ld", range.first,
                     range.last, rank_count < 0 ? 0 : rank_count, cpus, range.first,
                     range.first + cpus + DAEMON_PORTS - 1);
    else
        findings_add(FINE, "ports", "%u-%u serve %ld ranks; firewalls must leave them open between nodes",
                     range.first, range.last, rank_count);
    if (listener >= 0)
        close(listener);
}

void check_tcp(const struct settings *settings)
{
    struct interfaces interfaces = {0};
    struct contact contact = {0};
    char error[SETTINGS_ERROR_SIZE], first[INET6_ADDRSTRLEN];
    bool has_offer =
        interfaces_read(&interfaces, error) && contact_offer(&interfaces, settings, NULL, &contact, error);
    address_format(contact.addresses, first);
    if (!has_offer)
        findings_add(PROBLEM, "TCP", "the node %s", error);
    else if (!contact.count)
        findings_add(NOTE, "TCP", "no address leads to other nodes; bring a network interface up");
    else
        findings_add(FINE, "TCP", "offers %s first, of %u address%s", first, contact.count,
                     contact.count > 1 ? "es" : "");
    free(interfaces.all);
    check_ports(settings);
}

/* Slurm gives tasks the limit of the shell that ran srun, as far as slurmd's own allows. */
static void check_memlock(const struct slurm *slurm)
{
    struct rlimit limit = {0};
    struct slurm_text passed = slurm_setting(slurm, "PropagateResourceLimits");
    struct slurm_text kept = slurm_setting(slurm, "PropagateResourceLimitsExcept");
    bool is_passed = *kept.text ? !strstr(kept.text, "MEMLOCK")
                                : strstr(passed.text, "ALL") || strstr(passed.text, "MEMLOCK");
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_cur == RLIM_INFINITY)
        findings_add(FINE, "memlock", "unlimited");
    else
        findings_add(NOTE, "memlock", "%llu KiB limits RDMA; set LimitMEMLOCK=infinity for slurmd, and %s",
                     (unsigned long long)limit.rlim_cur >> 10,
                     is_passed ? "PropagateResourceLimitsExcept=MEMLOCK in slurm.conf"
                               : "`ulimit -l unlimited` outside Slurm");
}

void check_rdma(const struct slurm *slurm, const struct settings *settings)
{
    char ports[500];
    if (settings_is(settings, SETTING_TRANSPORT, "tcp")) {
        findings_add(FINE, "RDMA", "not used, as transport = tcp");
        return;
    }
    glob_t cards = {0};
    const char *problem = gcommi_name_rdma_ports(ports, sizeof ports);
    bool is_required = settings_is(settings, SETTING_TRANSPORT, "verbs");
    glob("/sys/class/infiniband/*", 0, NULL, &cards);
    if (problem)
        findings_add(PROBLEM, "RDMA", "the node %s", problem);
    else if (*ports)
        findings_add(FINE, "RDMA", "%s", ports);
    else if (cards.gl_pathc)
        findings_add(is_required ? PROBLEM : NOTE, "RDMA",
                     "no port of %s is active; check its cable, and the subnet manager or the interface, "
                     "with `ibv_devinfo`",
                     strrchr(cards.gl_pathv[0], '/') + 1);
    else if (is_required)
        findings_add(PROBLEM, "RDMA", "there is no card, but transport = verbs; set transport = auto");
    else
        findings_add(FINE, "RDMA", "no card, so TCP is used");
    if (*ports)
        check_memlock(slurm);
    globfree(&cards);
}
