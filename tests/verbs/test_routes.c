/* The pairing of ports, on fabrics that Soft-RoCE cannot imitate. */
#include "libgcomm/transport/verbs_routes.h"

#include <arpa/inet.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static struct verbs_ports ends[2];
static struct verbs_routes routes;

/* Ports are separated by commas: a card's name, with a * before it if it is planned, and then its GIDs. These
 * are of RoCE v2, unless they start with ib= or v1=. */
static void describe(struct verbs_ports *ports, const char *text)
{
    char *copy = strdup(text), *rest = copy;
    *ports = (struct verbs_ports){0};
    for (char *words; (words = strsep(&rest, ","));) {
        struct verbs_port *port = &ports->ports[ports->count++];
        *port = (struct verbs_port){.number = 1, .mtu = 5, .is_planned = *words == '*'};
        snprintf(port->card, sizeof port->card, "%s", strsep(&words, " ") + port->is_planned);
        for (char *word; (word = strsep(&words, " "));) {
            struct verbs_address *address = &port->addresses[port->address_count++];
            address->fabric = *word == 'i' ? VERBS_INFINIBAND : *word == 'v' ? VERBS_ROCE_V1 : VERBS_ROCE_V2;
            char gid[INET6_ADDRSTRLEN];
            snprintf(gid, sizeof gid, "%s%s", strchr(word, '.') ? "::ffff:" : "",
                     strchr(word, '=') ? word + 3 : word);
            assert_int_equal(inet_pton(AF_INET6, gid, &address->gid), 1);
        }
    }
    assert_true(verbs_ports_admit(ports));
    free(copy);
}

static void meet(const char *callers, const char *listeners)
{
    describe(&ends[0], callers);
    describe(&ends[1], listeners);
    verbs_routes_list(&ends[0], &ends[1], &routes);
}

static const char *name_pair(const uint8_t ports[2], char name[2 * VERBS_NAME_SIZE])
{
    sprintf(name, "%s-%s", ends[0].ports[ports[0]].card, ends[1].ports[ports[1]].card);
    return name;
}

/* Each route of the next round reads "CARD-CARD/INDEX", with the index of the caller's address. `working` has
 * a bit for each. */
static void expect_round(const char *expected, unsigned working)
{
    int picked[VERBS_MAX_RAILS], count = verbs_routes_pick(&routes, picked);
    char found[2048] = "", *end = found, name[2 * VERBS_NAME_SIZE];
    for (int i = 0; i < count; i++) {
        const struct verbs_route *route = &routes.all[picked[i]];
        end += sprintf(end, "%s%s/%d", i ? " " : "", name_pair(route->ports, name), route->addresses[0]);
        if (working >> i & 1)
            verbs_routes_keep(&routes, picked[i]);
    }
    assert_string_equal(found, expected);
}

static void planned_cards_pair_by_subnet_whatever_their_names(void **state)
{
    (void)state;
    meet("*a 10.0.1.1 fe80::1,*b 10.0.2.1 fe80::2", "*a 10.0.2.2 fe80::3,*b 10.0.1.2 fe80::4");
    expect_round("a-b/0 b-a/0", 3);
    expect_round("", 0);
}

static void infiniband_cards_pair_by_name_and_then_across(void **state)
{
    (void)state;
    meet("*a ib=fe80::1,*b ib=fe80::10", "*a ib=fe80::11,*b ib=fe80::2");
    expect_round("a-a/0 b-b/0", 0);
    expect_round("b-a/0 a-b/0", 3);
}

static void a_routed_planned_card_beats_a_near_one_that_is_not(void **state)
{
    (void)state;
    meet("front 192.168.0.1,*a 10.1.0.1", "front 192.168.0.2,*a 10.2.0.1");
    expect_round("a-a/0", 1);
    expect_round("", 0);
}

static void on_separate_rails_another_card_takes_over_before_link_local_addresses(void **state)
{
    (void)state;
    meet("*a 10.0.1.1 fe80::1,b 10.0.2.1 fe80::2", "a 10.0.1.2 fe80::3,*b 10.0.2.2 fe80::4");
    expect_round("a-b/0", 0);
    expect_round("a-a/0", 0);
    expect_round("b-b/0", 0);
    expect_round("b-a/0", 0);
    expect_round("a-b/1", 1);
    expect_round("", 0);
}

static void the_nearer_family_of_addresses_wins(void **state)
{
    (void)state;
    meet("*a 10.1.0.1 fd00::1", "*a fd00::2 10.2.0.1");
    expect_round("a-a/1", 1);
    meet("*a fd00::1 10.1.0.1", "*a fd00::2 10.1.0.2");
    expect_round("a-a/1", 1);
}

static void different_fabrics_do_not_pair(void **state)
{
    (void)state;
    meet("*a ib=fe80::1,*b 10.0.0.1,*c v1=fe80::2", "*a ib=fec0::1,*b fd00::1,*c fe80::3");
    assert_int_equal(routes.count, 0);
}

static void many_dead_planned_routes_leave_a_round_for_each_later_tier(void **state)
{
    (void)state;
    meet("*a 10.0.1.1 fe80::1,spare 10.1.0.1",
         "*a 10.0.1.2 fe80::2,*b 10.0.2.2,*c 10.0.3.2,*d 10.0.4.2,*e 10.0.5.2,*f 10.0.6.2,*g 10.0.7.2,"
         "*h 10.0.8.2,*i 10.0.9.2,spare 10.1.0.2");
    int picked[VERBS_MAX_RAILS];
    char tiers[VERBS_MAX_ROUTES] = "", *end = tiers;
    while (verbs_routes_pick(&routes, picked))
        *end++ = (char)('0' + routes.all[*picked].tier);
    assert_string_equal(tiers, "00000123");
}

/* Plays all rounds, in which the routes that `working` lists as "CARD-CARD" work. */
static void expect_lost_rail(const char *callers, const char *listeners, const char *working,
                             const char *expected)
{
    char name[2 * VERBS_NAME_SIZE];
    meet(callers, listeners);
    for (int picked[VERBS_MAX_RAILS], count; (count = verbs_routes_pick(&routes, picked));) {
        for (int i = 0; i < count; i++)
            if (strstr(working, name_pair(routes.all[picked[i]].ports, name)))
                verbs_routes_keep(&routes, picked[i]);
    }
    uint8_t ports[2];
    assert_true(routes.kept_count > 0);
    assert_string_equal(verbs_routes_find_lost_rail(&routes, ports) ? name_pair(ports, name) : "", expected);
}

static void a_planned_rail_without_a_route_is_lost(void **state)
{
    (void)state;
    expect_lost_rail("*a 10.0.1.1,*b 10.0.2.1", "*a 10.0.1.2,*b 10.0.2.2", "a-a", "b-b");
    expect_lost_rail("*a 10.0.1.1,*b 10.0.2.1", "*a 10.0.1.2,*b fd00::2", "a-a", "b-b");
    expect_lost_rail("*a 10.0.1.1,b 10.0.2.1", "*a 10.0.1.2,b 10.0.2.2", "b-b", "a-a");
    expect_lost_rail("*a ib=fe80::1,*b ib=fe80::2,c ib=fe80::3,d ib=fe80::4",
                     "a ib=fe80::5,b ib=fe80::6,*c ib=fe80::7,*d ib=fe80::8", "a-c", "b-d");
}

static void separate_networks_lose_no_rail(void **state)
{
    (void)state;
    expect_lost_rail("*a 10.0.1.1,*b 10.0.2.1", "*a 10.0.1.2,*b 10.0.2.2", "a-a b-b", "");
    expect_lost_rail("*a ib=fe80::1,*b ib=fe80::2", "*a ib=fe80::3,*b ib=fe80::4", "a-b b-a", "");
    expect_lost_rail("*a 10.0.1.1,*b 10.0.2.1", "*a 10.0.1.2", "a-a", "");
    expect_lost_rail("*a 10.0.1.1,b 10.0.2.1", "a 10.0.1.2,*b 10.0.2.2", "a-a b-b", "");
    expect_lost_rail("*a ib=fe80::1,*b ib=fe80::2,c ib=fe80::3", "a ib=fe80::4,*b ib=fe80::5,*c ib=fe80::6",
                     "a-a b-b c-c", "");
}

static void a_failure_is_remembered_whichever_end_calls(void **state)
{
    (void)state;
    struct verbs_route_set failed;
    meet("*a 10.9.1.1", "*b 10.9.2.2,a 10.9.1.2");
    verbs_routes_remember_failure(&routes, 0);
    meet("*b 10.9.2.2,a 10.9.1.2", "*a 10.9.1.1");
    verbs_routes_recall_failures(&routes, &failed);
    verbs_routes_rule_out(&routes, &failed);
    expect_round("a-a/0", 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planned_cards_pair_by_subnet_whatever_their_names),
        cmocka_unit_test(infiniband_cards_pair_by_name_and_then_across),
        cmocka_unit_test(a_routed_planned_card_beats_a_near_one_that_is_not),
        cmocka_unit_test(on_separate_rails_another_card_takes_over_before_link_local_addresses),
        cmocka_unit_test(the_nearer_family_of_addresses_wins),
        cmocka_unit_test(different_fabrics_do_not_pair),
        cmocka_unit_test(many_dead_planned_routes_leave_a_round_for_each_later_tier),
        cmocka_unit_test(a_planned_rail_without_a_route_is_lost),
        cmocka_unit_test(separate_networks_lose_no_rail),
        cmocka_unit_test(a_failure_is_remembered_whichever_end_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
