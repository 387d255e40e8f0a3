#include "pmix-server/node/preload.h"

#include "common/exported.h"
#include "common/install.h"
#include "pmix-server/net/tree.h"
#include "pmix-server/node/environment.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name, *file;
} libraries[] = {{"nccl", "libnccl.so.2"}, {"mpi", "libgcomm-mpi.so"}};

static char *paths;

/* The loader would only warn, and the program would go on without the library. */
static bool can_preload(const char *name, const char *path)
{
    if (access(path, R_OK))
        tree_fail(EXIT_FAILURE,
                  "--gcomm-provide=%s: node %s cannot read %s: %s; install a gcomm that was built with the "
                  "CUDA Toolkit there",
                  name, step.launch.node_name, path, strerror(errno));
    else if (strpbrk(path, PRELOAD_SEPARATORS))
        tree_fail(EXIT_FAILURE,
                  "--gcomm-provide=%s: LD_PRELOAD cannot hold '%s'; move gcomm to a path without spaces and "
                  "colons",
                  name, path);
    return !tree_has_failed();
}

bool preload_find(void)
{
    struct install install;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        const char *name = libraries[i].name;
        if (!settings_lists(&step.launch.settings, SETTING_PROVIDE, name))
            continue;
        install_locate("/proc/self/exe", INSTALL_LIBEXEC, &install);
        char *earlier = paths, *path = support_format("%s/%s/%s", install.libraries, name, libraries[i].file);
        bool is_usable = can_preload(name, path);
        paths = earlier ? support_format("%s:%s", earlier, path) : support_format("%s", path);
        free(earlier);
        free(path);
        if (!is_usable)
            return false;
    }
    return true;
}

/* Ranks meet by a unique id before they know that they are in a step, so only variables reach them. */
static void export_settings(struct task *task)
{
    static const enum setting_id ids[] = {SETTING_PORTS,   SETTING_INTERFACES,   SETTING_TRANSPORT,
                                          SETTING_TIMEOUT, SETTING_NODE_TIMEOUT, SETTING_SLOW_NOTICE};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++) {
        const struct setting *setting = &settings_table[ids[i]];
        const char *own = environment_get(task, setting->variable);
        /* What the user set stays theirs, and so reaches an inner launcher. */
        if (!settings_is(&step.launch.settings, ids[i], own && *own ? own : setting->fallback))
            environment_set(task, setting->variable, "%s", settings_text(&step.launch.settings, ids[i]));
    }
}

void preload_export(struct task *task)
{
    if (!paths)
        return;
    if (settings_lists(&step.launch.settings, SETTING_PROVIDE, "nccl"))
        export_settings(task);
    /* Sanitizers and profilers must come first, but another NCCL must not. */
    const char *own = environment_get(task, "LD_PRELOAD");
    char *all = !own || !*own               ? support_format("%s", paths)
                : strstr(own, "libnccl.so") ? support_format("%s:%s", paths, own)
                                            : support_format("%s:%s", own, paths);
    environment_restrict(task, "LD_PRELOAD", all);
    environment_set(task, EXPORTED_PRELOADS_VARIABLE, "%s", paths);
    free(all);
}
