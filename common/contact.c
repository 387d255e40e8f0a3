#include "common/contact.h"

#include "common/address.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    NOT_NAMED = SETTING_VALUE_SIZE,
    MOST_LISTED_BYTES = 500,
};

struct choice {
    const struct interfaces *interfaces;
    const char *names; /* NULL if any will do */
    const struct in6_addr *usual;
    const struct interface *chosen[CONTACT_MAX_ADDRESSES];
    uint32_t count;
};

/* Copies the list's first name, and returns the rest; NULL if there is none. */
static const char *take_name(const char *list, char name[SETTING_VALUE_SIZE])
{
    list += strspn(list, SETTING_NAME_SEPARATORS);
    int length = (int)strcspn(list, SETTING_NAME_SEPARATORS);
    snprintf(name, SETTING_VALUE_SIZE, "%.*s", length, list);
    return length ? list + length : NULL;
}

static bool matches(const char *name, const struct interface *entry)
{
    return fnmatch(name, entry->name, 0) == 0;
}

static int position_in_names(const struct choice *choice, const struct interface *entry)
{
    char name[SETTING_VALUE_SIZE];
    int position = 0;
    for (const char *rest = choice->names; rest && (rest = take_name(rest, name)); position++)
        if (matches(name, entry))
            return position;
    return choice->names ? NOT_NAMED : 0;
}

static bool is_usual(const struct choice *choice, const struct interface *entry)
{
    return choice->usual && IN6_ARE_ADDR_EQUAL(choice->usual, &entry->address);
}

/* Containers' bridges lead nowhere, whatever speed they claim. */
static bool is_doubtful(const struct choice *choice, const struct interface *entry)
{
    return entry->is_bridge && !choice->names && !is_usual(choice, entry);
}

static bool comes_before(const struct choice *choice, const struct interface *a, const struct interface *b)
{
    int64_t leads[] = {
        position_in_names(choice, b) - position_in_names(choice, a),
        is_doubtful(choice, b) - is_doubtful(choice, a),
        (int64_t)a->megabits - b->megabits,
        is_usual(choice, a) - is_usual(choice, b),
        address_is_v4(&a->address) - address_is_v4(&b->address),
    };
    for (size_t i = 0; i < sizeof leads / sizeof *leads; i++)
        if (leads[i])
            return leads[i] > 0;
    return a < b;
}

enum pass {
    PASS_USUAL,
    PASS_ONE_FOR_EACH_INTERFACE,
    PASS_REST,
    PASS_COUNT,
};

static bool qualifies(const struct choice *choice, const struct interface *entry, enum pass pass)
{
    if (!entry->is_usable || position_in_names(choice, entry) == NOT_NAMED)
        return false;
    for (uint32_t i = 0; i < choice->count; i++)
        if (IN6_ARE_ADDR_EQUAL(&choice->chosen[i]->address, &entry->address) ||
            (pass != PASS_REST && strcmp(choice->chosen[i]->name, entry->name) == 0))
            return false;
    if (pass == PASS_USUAL)
        return is_usual(choice, entry);
    return pass == PASS_REST || !is_doubtful(choice, entry);
}

static bool choose_one(struct choice *choice, enum pass pass)
{
    const struct interface *best = NULL, *all = choice->interfaces->all;
    for (size_t i = 0; i < choice->interfaces->count; i++)
        if (qualifies(choice, &all[i], pass) && (!best || comes_before(choice, &all[i], best)))
            best = &all[i];
    if (!best)
        return false;
    uint32_t place = choice->count++;
    for (; place > 0 && comes_before(choice, best, choice->chosen[place - 1]); place--)
        choice->chosen[place] = choice->chosen[place - 1];
    choice->chosen[place] = best;
    return true;
}

static bool has_match(const struct interfaces *interfaces, const char *name)
{
    for (size_t i = 0; i < interfaces->count; i++)
        if (matches(name, &interfaces->all[i]))
            return true;
    return false;
}

static bool refuse(const struct interfaces *interfaces, const char *lack, const char *name, char *error)
{
    char list[MOST_LISTED_BYTES] = "", address[INET6_ADDRSTRLEN];
    size_t length = 0;
    for (size_t i = 0; i < interfaces->count && length < sizeof list; i++) {
        address_format(&interfaces->all[i].address, address);
        if (interfaces->all[i].is_usable)
            length += snprintf(list + length, sizeof list - length, "%s%s (%s)", length ? ", " : "",
                               interfaces->all[i].name, address);
    }
    snprintf(error, SETTINGS_ERROR_SIZE,
             "has no interface %s '%s'; it has %s%s; name one in --gcomm-interfaces, GCOMM_INTERFACES or "
             "gcomm.conf",
             lack, name, length ? list : "none that is up", length < sizeof list ? "" : "...");
    return false;
}

bool contact_offer(const struct interfaces *interfaces, const struct settings *settings,
                   const struct in6_addr *usual, struct contact *own, char error[SETTINGS_ERROR_SIZE])
{
    bool is_named = !settings_is(settings, SETTING_INTERFACES, "auto");
    struct choice choice = {interfaces, is_named ? settings_text(settings, SETTING_INTERFACES) : NULL,
                            .usual = usual};
    *own = (struct contact){interfaces->host_id, .is_named = is_named};
    char name[SETTING_VALUE_SIZE];
    for (const char *rest = choice.names; rest && (rest = take_name(rest, name));)
        if (!has_match(interfaces, name))
            return refuse(interfaces, "that matches", name, error);

    for (enum pass pass = 0; pass < PASS_COUNT; pass++)
        while (choice.count < CONTACT_MAX_ADDRESSES && choose_one(&choice, pass))
            continue;
    for (; own->count < choice.count; own->count++)
        own->addresses[own->count] = choice.chosen[own->count]->address;
    return own->count || !is_named ||
           refuse(interfaces, "that is up, with an address, among", choice.names, error);
}

static bool is_own(const struct interfaces *interfaces, const struct in6_addr *address)
{
    for (size_t i = 0; i < interfaces->count; i++)
        if (IN6_ARE_ADDR_EQUAL(&interfaces->all[i].address, address))
            return true;
    return false;
}

void contact_narrow(const struct interfaces *interfaces, struct contact *other)
{
    /* One host may run several of Slurm's nodes. */
    if (other->host_id == interfaces->host_id) {
        other->count = 1;
        other->addresses[0] = address_loopback();
        return;
    }
    uint32_t offered = MIN(other->count, CONTACT_MAX_ADDRESSES);
    other->count = 0;
    for (uint32_t i = 0; i < offered; i++)
        if (!is_own(interfaces, &other->addresses[i]))
            other->addresses[other->count++] = other->addresses[i];
}

/* The one of its family that shares the longest prefix with the address. */
static const struct in6_addr *find_source(const struct contact *own, const struct in6_addr *address)
{
    const struct in6_addr *best = NULL;
    for (const struct in6_addr *source = own->addresses; source < own->addresses + own->count; source++)
        if (address_is_v4(source) == address_is_v4(address) &&
            (!best || address_count_shared_bits(source, address) > address_count_shared_bits(best, address)))
            best = source;
    return best;
}

static int bind_source(int fd, const struct in6_addr *source)
{
    if (!source) {
        errno = ENETUNREACH;
        return -1;
    }
    union address_socket from = address_to_socket(source, 0);
    /* Otherwise each link would keep a port to itself. */
    setsockopt(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, &(int){true}, sizeof(int));
    return bind(fd, &from.any, sizeof from);
}

int contact_connect(int fd, const struct contact *own, const struct in6_addr *address, uint32_t port)
{
    if (own && own->is_named && !address_is_loopback(address) && bind_source(fd, find_source(own, address)))
        return -1;
    union address_socket to = address_to_socket(address, port);
    /* Linux lets an interrupted connect be repeated. */
    return (int)TEMP_FAILURE_RETRY(connect(fd, &to.any, sizeof to));
}
