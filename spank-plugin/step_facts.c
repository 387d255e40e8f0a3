/* SPDX-License-Identifier: GPL-2.0-or-later OR Apache-2.0 */
#include "spank-plugin/step_facts.h"

#include "common/hex.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Leaves the text empty if the variable is not set, or too long. */
static const char *read_text(spank_t spank, const char *variable, char *text, size_t size)
{
    if (spank_getenv(spank, variable, text, (int)size) != ESPANK_SUCCESS)
        text[0] = '\0';
    return text;
}

static bool is_set(spank_t spank, const char *variable)
{
    char text[2] = "";
    return spank_getenv(spank, variable, text, sizeof text) != ESPANK_ENV_NOEXIST && text[0];
}

uint32_t step_facts_number(spank_t spank, const char *variable)
{
    char text[16];
    return strtoul(read_text(spank, variable, text, sizeof text), NULL, 10);
}

static bool read_secret(spank_t spank, const char *variable, uint8_t *bytes, size_t size)
{
    char text[2 * size + 1];
    return hex_parse(read_text(spank, variable, text, sizeof text), bytes, size);
}

static bool check_release(spank_t spank, char *error)
{
    struct release sruns;
    read_text(spank, HANDOVER_RELEASE, sruns.text, sizeof sruns.text);
    if (release_is_own(&sruns))
        return true;
    snprintf(error, SETTINGS_ERROR_SIZE,
             "it has gcomm " PACKAGE_VERSION
             ", but srun's host has %s; name the same release in plugstack.conf on both",
             *sruns.text ? sruns.text : "another");
    return false;
}

static bool read_settings(spank_t spank, struct settings *settings, char *error)
{
    char name[HANDOVER_NAME_SIZE], value[SETTING_VALUE_SIZE];
    for (int id = 0; id < SETTING_COUNT; id++)
        if (*read_text(spank, handover_name(id, name), value, sizeof value) &&
            !settings_set(settings, id, value, settings_table[id].key, error))
            return false;
    return true;
}

/* --threads-per-core and --hint imply a binding to threads, but say only which CPUs to use, not who gets
 * which. */
static bool has_user_bound_cpus(spank_t spank)
{
    char type[64];
    read_text(spank, "SLURM_CPU_BIND_TYPE", type, sizeof type);
    return *type && !(strcmp(type, "threads") == 0 && is_set(spank, "SLURM_THREADS_PER_CORE"));
}

static void read_choices(spank_t spank, struct launch_step *step)
{
    char mpi[32];
    read_text(spank, "SLURM_MPI_TYPE", mpi, sizeof mpi);
    step->has_own_pmix = strncmp(mpi, "pmix", strlen("pmix")) == 0;
    step->has_own_pmi = strcmp(mpi, "pmi2") == 0 || strcmp(mpi, "cray_shasta") == 0;
    step->keeps_cpus = has_user_bound_cpus(spank);
    step->keeps_memory = is_set(spank, "SLURM_MEM_BIND_TYPE");
    step->wants_lone_tasks = step_facts_number(spank, "SLURM_NTASKS_PER_NODE") == 1;
    spank_get_item(spank, S_STEP_CPUS_PER_TASK, &step->cpus_per_task);
    if (step->cpus_per_task == 1)
        step->cpus_per_task = 0;
}

bool step_facts_read(spank_t spank, struct launch_step *step, char error[SETTINGS_ERROR_SIZE])
{
    uint32_t own_node_count = 0;
    *step = (struct launch_step){
        .release = RELEASE_OWN,
        .role = LAUNCH_NODE,
        .rank_count = step_facts_number(spank, "SLURM_STEP_NUM_TASKS"),
        .node_count = step_facts_number(spank, "SLURM_STEP_NUM_NODES"),
        .hub_port = step_facts_number(spank, HANDOVER_PORT),
    };
    spank_get_item(spank, S_JOB_LOCAL_TASK_COUNT, &step->local_count);
    spank_get_item(spank, S_JOB_NNODES, &own_node_count);
    step->is_heterogeneous = own_node_count != step->node_count;
    /* The tasks get this one only later; slurmstepd has its own. */
    const char *name = getenv("SLURMD_NODENAME");
    snprintf(step->node_name, sizeof step->node_name, "%s", name ? name : "?");
    read_text(spank, "SLURM_STEP_NODELIST", step->node_list, sizeof step->node_list);
    read_text(spank, ALARM_HOST_VARIABLE, step->hub_host, sizeof step->hub_host);
    read_text(spank, "CUDA_VISIBLE_DEVICES", step->gpus, sizeof step->gpus);
    handover_label(spank, step->label);
    read_choices(spank, step);
    read_secret(spank, HANDOVER_ALARM, step->alarm.bytes, sizeof step->alarm);

    if (!check_release(spank, error))
        return false;
    if (!step->rank_count || step->rank_count > LAUNCH_MAX_RANKS || !step->node_count ||
        step->node_count > LAUNCH_MAX_NODES || step->local_count > LAUNCH_MAX_LOCAL_RANKS) {
        snprintf(error, SETTINGS_ERROR_SIZE,
                 "a step may have at most %d nodes, %d ranks, and %d ranks on a node", LAUNCH_MAX_NODES,
                 LAUNCH_MAX_RANKS, LAUNCH_MAX_LOCAL_RANKS);
        return false;
    }
    if (!read_secret(spank, HANDOVER_KEY, step->key.bytes, sizeof step->key)) {
        snprintf(error, SETTINGS_ERROR_SIZE,
                 "srun sent no key; leave the SLURM_GCOMM_* variables to the plugin");
        return false;
    }
    return read_settings(spank, &step->settings, error);
}
