/* SPDX-License-Identifier: GPL-2.0-or-later OR Apache-2.0 */
#include "spank-plugin/handover.h"

#include <dlfcn.h>
#include <stdio.h>

/* Slurm numbers its special steps from here up. */
#define FIRST_SPECIAL_STEP 0xfffffff0U

const char *handover_name(int index, char name[HANDOVER_NAME_SIZE])
{
    static const char *const others[HANDOVER_VARIABLE_COUNT - SETTING_COUNT] = {
        HANDOVER_PORT, HANDOVER_KEY, HANDOVER_ALARM, HANDOVER_RELEASE};
    if (index < SETTING_COUNT)
        snprintf(name, HANDOVER_NAME_SIZE, "SLURM_%s", settings_table[index].variable);
    else
        snprintf(name, HANDOVER_NAME_SIZE, "%s", others[index - SETTING_COUNT]);
    return name;
}

bool handover_step_has_ranks(spank_t spank)
{
    uint32_t step_id;
    return spank_get_item(spank, S_JOB_STEPID, &step_id) == ESPANK_SUCCESS && step_id < FIRST_SPECIAL_STEP;
}

void handover_label(spank_t spank, char label[STATUS_LABEL_SIZE])
{
    uint32_t job_id = 0, step_id = 0;
    spank_get_item(spank, S_JOB_ID, &job_id);
    spank_get_item(spank, S_JOB_STEPID, &step_id);
    snprintf(label, STATUS_LABEL_SIZE, "%u.%u", job_id, step_id);
}

void handover_locate(struct install *install)
{
    Dl_info plugin = {.dli_fname = ""};
    dladdr(settings_table, &plugin);
    install_locate(plugin.dli_fname, INSTALL_PLUGIN, install);
}
