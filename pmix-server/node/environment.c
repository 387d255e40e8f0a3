#include "pmix-server/node/environment.h"

#include "common/address.h"
#include "common/environ_file.h"
#include "common/exported.h"

#include <stdlib.h>
#include <string.h>

const char *environment_get(const struct task *task, const char *name)
{
    size_t length = strlen(name);
    for (char **entry = task->environment; *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return NULL;
}

static void add_edit(struct task *task, char *edit)
{
    task->edits = support_must(reallocarray(task->edits, task->edit_count + 2, sizeof *task->edits));
    task->edits[task->edit_count++] = edit;
    task->edits[task->edit_count] = NULL;
}

void environment_restrict(struct task *task, const char *name, const char *value)
{
    add_edit(task, support_format("%s=%s", name, value));
}

void environment_remove(struct task *task, const char *name)
{
    add_edit(task, support_format("%s", name));
}

static void export(struct task *task, const char *name, const char *format, va_list arguments)
{
    char *value = support_vformat(format, arguments);
    environment_restrict(task, name, value);
    evbuffer_add_printf(task->exported, EXPORTED_FORMAT, name, exported_hash(value));
    free(value);
}

void environment_set(struct task *task, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    export(task, name, format, arguments);
    va_end(arguments);
}

void environment_offer(struct task *task, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!environment_get(task, name))
        export(task, name, format, arguments);
    va_end(arguments);
}

static void offer_pytorch_variables(struct task *task, uint32_t local_rank)
{
    char address[INET6_ADDRSTRLEN];
    address_format(&step_table_nodes(step.table)[step_table_ranks(step.table)[0].node].address, address);
    environment_offer(task, "RANK", "%u", task->rank);
    environment_offer(task, "WORLD_SIZE", "%u", step.launch.rank_count);
    environment_offer(task, "LOCAL_RANK", "%u", local_rank);
    environment_offer(task, "LOCAL_WORLD_SIZE", "%u", step.task_count);
    environment_offer(task, "MASTER_ADDR", "%s", address);
    environment_offer(task, "MASTER_PORT", "%u", step.master_port);
}

int environment_finish(struct task *task, uint32_t local_rank)
{
    /* Whatever libgcomm then finds of these is an inner launcher's. */
#define REMOVE_MARK(mark, size, name) environment_remove(task, mark);
    CLAIM_INNER_LAUNCHERS(REMOVE_MARK)
    environment_set(task, CLAIM_SERVER_VARIABLE, "%s", step.server);
    environment_set(task, "GCOMM_RANK", "%u", task->rank);
    environment_set(task, "GCOMM_SIZE", "%u", step.launch.rank_count);
    environment_set(task, "GCOMM_LOCAL_RANK", "%u", local_rank);
    environment_set(task, "GCOMM_LOCAL_SIZE", "%u", step.task_count);
    if (task->device >= 0)
        environment_set(task, "GCOMM_DEVICE", "%d", task->device);
    else
        environment_remove(task, "GCOMM_DEVICE");
    if (step.launch.rank_count > 1)
        offer_pytorch_variables(task, local_rank);

    char *exported = support_take_text(task->exported);
    task->exported = NULL;
    environment_restrict(task, EXPORTED_VARIABLE, exported);
    free(exported);
    int fd = environ_file_write(task->edits);
    while (task->edit_count > 0)
        free(task->edits[--task->edit_count]);
    free(task->environment);
    task->environment = NULL;
    return fd;
}
