#include "tests/fuzz/sample_step.h"

#include "pmix-server/net/records.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/world.h"

#include <stdio.h>

void sample_step_describe(uint32_t node_count, enum launch_role role, struct launch_step *launch)
{
    *launch = (struct launch_step){
        .release = RELEASE_OWN,
        .role = role,
        .key = world_key,
        .settings = {{[SETTING_FANOUT] = "2",
                      [SETTING_REPORT] = "on",
                      [SETTING_PMI] = "fd",
                      [SETTING_SLOW_NOTICE] = "2",
                      [SETTING_TIMEOUT] = "6",
                      [SETTING_START_TIMEOUT] = "5"}},
        .label = "1.0",
        .rank_count = node_count * SAMPLE_LOCAL_RANKS,
        .node_count = node_count,
        .local_count = SAMPLE_LOCAL_RANKS,
        .node_name = "here",
        .hub_host = "127.0.0.1",
        .hub_port = SAMPLE_HUB_PORT,
        .gpus = "0,1",
    };
}

void sample_step_append_records(uint32_t first_node, uint32_t count)
{
    for (uint32_t node = first_node; node < first_node + count; node++) {
        struct record record = {
            .identity = {.address = in6addr_loopback, .contact = contact_at(in6addr_loopback)},
            .node = node,
            .daemon_port = WORLD_FIRST_PORT,
            .master_port = !node,
            .rank_count = SAMPLE_LOCAL_RANKS};
        snprintf(record.identity.name, sizeof record.identity.name, "n%u", node);
        script_append(&record, sizeof record);
        for (uint32_t i = 0; i < SAMPLE_LOCAL_RANKS; i++)
            script_append(&(struct record_rank){node * SAMPLE_LOCAL_RANKS + i, 1},
                          sizeof(struct record_rank));
    }
}
