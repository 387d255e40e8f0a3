/* SPDX-License-Identifier: GPL-2.0-or-later OR Apache-2.0 */
/* Slurm ignores what an optional plugin's hooks return, so those that fail print and exit instead. */
#include "common/install.h"
#include "spank-plugin/client.h"
#include "spank-plugin/stepd.h"

SPANK_PLUGIN(gcomm, 1)

#define QUOTED(text) #text
#define VALUE_OF(name) QUOTED(name)
__attribute__((used)) static const char mark[] =
    INSTALL_PLUGIN_MARK PACKAGE_VERSION " " VALUE_OF(SLURM_VERSION_NUMBER);

#define HOOK(name)                                                                                  \
    int slurm_spank_##name(spank_t spank __attribute__((unused)), int argc __attribute__((unused)), \
                           char **argv __attribute__((unused)))

static bool is_client(void)
{
    return spank_context() == S_CTX_LOCAL || spank_context() == S_CTX_ALLOCATOR;
}

static bool is_stepd(void)
{
    return spank_context() == S_CTX_REMOTE;
}

HOOK(init)
{
    if (is_client() || is_stepd())
        client_register_flags(spank);
    if (is_client())
        client_begin();
    return ESPANK_SUCCESS;
}

HOOK(init_post_opt)
{
    if (is_client())
        client_resolve_settings();
    if (is_stepd())
        stepd_open_lifeline(spank);
    return ESPANK_SUCCESS;
}

HOOK(local_user_init)
{
    client_start_hub(spank);
    return ESPANK_SUCCESS;
}

HOOK(user_init)
{
    stepd_start_daemon(spank);
    return ESPANK_SUCCESS;
}

HOOK(task_init)
{
    stepd_place_task(spank);
    return ESPANK_SUCCESS;
}

HOOK(task_exit)
{
    stepd_report_exit(spank);
    return ESPANK_SUCCESS;
}

HOOK(exit)
{
    if (is_stepd())
        stepd_end_daemon();
    return ESPANK_SUCCESS;
}
