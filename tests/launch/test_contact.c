/* Which addresses a node offers, and which of another's it calls. */
#include "common/address.h"
#include "common/contact.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct row {
    const char *name, *address;
    uint32_t megabits;
    bool is_bridge;
};

static const struct row gpu_server[] = {
    {"docker0", "172.17.0.1", 10000, true}, {"eno1", "10.0.0.1", 1000, false},
    {"eno1", "fd00::1", 1000, false},       {"ens2", "fd02::1", 25000, false},
    {"ens2", "10.2.0.1", 25000, false},     {"wg0", "10.9.0.1", 0, false},
    {"ib0", "10.10.0.1", 400000, false},    {"ib1", "10.11.0.1", 400000, false},
    {"ib2", "10.12.0.1", 400000, false},    {"ib3", "10.13.0.1", 400000, false},
    {"ib4", "10.14.0.1", 400000, false},
};
enum {
    WITHOUT_INFINIBAND = 6,
};

static struct in6_addr parse(const char *text)
{
    struct in6_addr address;
    assert_true(address_parse(text, &address));
    return address;
}

/* The first `count` rows. */
static struct interfaces host_of(size_t count)
{
    static struct interface all[COUNT(gpu_server)];
    for (size_t i = 0; i < count; i++) {
        const struct row *row = &gpu_server[i];
        all[i] = (struct interface){"", parse(row->address), true, row->is_bridge, row->megabits};
        snprintf(all[i].name, sizeof all[i].name, "%s", row->name);
    }
    return (struct interfaces){all, count, .host_id = 1};
}

static void expect_addresses(const struct contact *contact, const char *expected)
{
    char text[CONTACT_MAX_ADDRESSES * INET6_ADDRSTRLEN] = "";
    for (uint32_t i = 0; i < contact->count; i++) {
        if (i)
            memcpy(strchr(text, '\0'), " ", 2);
        address_format(&contact->addresses[i], strchr(text, '\0'));
    }
    assert_string_equal(text, expected);
}

static void expect_offer(size_t row_count, const char *names, const char *usual, const char *expected)
{
    struct interfaces host = host_of(row_count);
    struct in6_addr address = parse(usual);
    struct settings settings = {0};
    struct contact contact;
    char error[SETTINGS_ERROR_SIZE];
    assert_true(settings_set(&settings, SETTING_INTERFACES, names, "test", error));
    assert_true(contact_offer(&host, &settings, &address, &contact, error));
    expect_addresses(&contact, expected);
}

static void the_fastest_come_first_and_each_interface_has_a_place(void **state)
{
    (void)state;
    expect_offer(WITHOUT_INFINIBAND, "auto", "10.0.0.1", "10.2.0.1 fd02::1 10.0.0.1 fd00::1 10.9.0.1");
}

static void the_way_to_srun_is_never_crowded_out(void **state)
{
    (void)state;
    expect_offer(COUNT(gpu_server), "AUTO", "fd00::1", "10.10.0.1 10.11.0.1 10.12.0.1 10.13.0.1 fd00::1");
}

static void a_bridge_comes_last_unless_it_leads_to_srun(void **state)
{
    (void)state;
    expect_offer(2, "auto", "10.0.0.1", "10.0.0.1 172.17.0.1");
    expect_offer(2, "auto", "172.17.0.1", "172.17.0.1 10.0.0.1");
}

static void names_outrank_speed_and_leave_the_rest_out(void **state)
{
    (void)state;
    expect_offer(COUNT(gpu_server), "wg0,ib[34]", "10.0.0.1", "10.9.0.1 10.13.0.1 10.14.0.1");
    expect_offer(COUNT(gpu_server), "docker0,ib*", "10.0.0.1",
                 "172.17.0.1 10.10.0.1 10.11.0.1 10.12.0.1 10.13.0.1");
}

static void own_addresses_are_not_called_unless_the_host_is_the_same(void **state)
{
    (void)state;
    struct interfaces host = host_of(COUNT(gpu_server));
    struct contact other = {2, .count = 3,
                            .addresses = {parse("172.17.0.1"), parse("10.0.0.2"), parse("10.14.0.1")}};
    contact_narrow(&host, &other);
    expect_addresses(&other, "10.0.0.2");
    other.host_id = host.host_id;
    contact_narrow(&host, &other);
    expect_addresses(&other, "127.0.0.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_come_first_and_each_interface_has_a_place),
        cmocka_unit_test(the_way_to_srun_is_never_crowded_out),
        cmocka_unit_test(a_bridge_comes_last_unless_it_leads_to_srun),
        cmocka_unit_test(names_outrank_speed_and_leave_the_rest_out),
        cmocka_unit_test(own_addresses_are_not_called_unless_the_host_is_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
