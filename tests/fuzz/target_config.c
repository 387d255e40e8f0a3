/* The parsers of text: one for each input, by its kind. */
#include "common/address.h"
#include "common/environ_file.h"
#include "common/exported.h"
#include "common/hostlist.h"
#include "common/settings_file.h"
#include "pmix-server/plan/machine.h"
#include "spank-plugin/step_facts.h"
#include "tests/fuzz/rewind.h"
#include "tests/fuzz/sample_machine.h"
#include "tests/fuzz/target.h"
#include "tools/status/print.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum kind {
    CONF_FILE,
    FLAG, /* detail: the setting */
    ENVIRONMENT,
    HOST_LIST,
    GPU_LIST,
    ADDRESS,
    STATUS_ROWS,
    KIND_COUNT,
};

int conf_reader_main(int argc, char **argv);

static FILE *own_stdout;
static char *output;
static size_t output_size;

static void capture_output(void)
{
    own_stdout = stdout;
    CHECK(stdout = open_memstream(&output, &output_size));
}

/* The caller frees `output`. */
static void end_capture(void)
{
    fclose(stdout);
    stdout = own_stdout;
}

static int make_file(const struct action *action)
{
    int fd = memfd_create("input", 0);
    CHECK(write(fd, action->data, action->head.size) == action->head.size);
    return fd;
}

/* What the daemon relies on, whichever way the settings came. */
static void check_settings(const struct settings *settings)
{
    for (int id = 0; id < SETTING_COUNT; id++) {
        const struct setting *setting = &settings_table[id];
        CHECK(memchr(settings->values[id], '\0', SETTING_VALUE_SIZE));
        long number = settings_number(settings, id);
        CHECK(setting->kind != SETTING_NUMBER || (number >= setting->least && number <= setting->most));
        CHECK(setting->kind != SETTING_SWITCH || settings_is(settings, id, "on") ||
              settings_is(settings, id, "off") || id == SETTING_ENABLE);
    }
    struct port_range ports = settings_ports(settings);
    CHECK(settings_is(settings, SETTING_PORTS, "any") ||
          (ports.first >= 1024 && ports.first <= ports.last && ports.last <= UINT16_MAX));
}

static void read_conf_file(const struct action *action, const char *text)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", make_file(action));
    capture_output();
    int status = conf_reader_main(2, (char *[]){"gcomm-conf", path, NULL});
    end_capture();
    const struct settings_file *file = (void *)output;
    CHECK(status == EXIT_SUCCESS && output_size == sizeof *file);
    CHECK(memchr(file->error, '\0', sizeof file->error));
    check_settings(&file->settings);
    free(output);
}

static void read_flag(const struct action *action, const char *text)
{
    struct settings settings = {0};
    char error[SETTINGS_ERROR_SIZE] = "";
    enum setting_id id = action->head.detail % SETTING_COUNT;
    if (settings_table[id].flag)
        CHECK(settings_set_flag(&settings, id, *text ? text : NULL, error) == !*error);
    check_settings(&settings);
}

/* As in Slurm, which the plugin's reader of a job's environment calls as root. */
spank_err_t spank_getenv(spank_t spank, const char *var, char *buf, int len)
{
    const char *value = getenv(var);
    if (!value)
        return ESPANK_ENV_NOEXIST;
    return snprintf(buf, len, "%s", value) < len ? ESPANK_SUCCESS : ESPANK_NOSPACE;
}

spank_err_t spank_get_item(spank_t spank, spank_item_t item, ...)
{
    va_list arguments;
    va_start(arguments, item);
    *va_arg(arguments, uint32_t *) = 1;
    va_end(arguments);
    return ESPANK_SUCCESS;
}

static void read_environment(const struct action *action, const char *text)
{
    struct settings settings = {0};
    struct launch_step step;
    char error[SETTINGS_ERROR_SIZE], **own = environ;
    CHECK(environ = environ_file_read(make_file(action)));
    settings_read_variables(&settings, error);
    check_settings(&settings);
    if (step_facts_read(NULL, &step, error)) {
        check_settings(&step.settings);
        CHECK(step.rank_count - 1 < LAUNCH_MAX_RANKS && step.node_count - 1 < LAUNCH_MAX_NODES);
    }
    exported_drop();
    free(environ);
    environ = own;
}

static void count_host(const char *name, void *count)
{
    CHECK(strlen(name) < STEP_NAME_SIZE && ++*(int *)count <= LAUNCH_MAX_NODES);
}

static void read_host_list(const struct action *action, const char *text)
{
    hostlist_visit(text, count_host, &(int){0});
}

static void read_gpu_list(const struct action *action, const char *text)
{
    struct plan_gpu *gpus;
    int count = machine_list_gpus(sample_machine(), text, &gpus);
    CHECK(count <= PLAN_MAX_GPUS);
    for (int i = 0; i < count; i++)
        CHECK(*gpus[i].name && strlen(gpus[i].name) < PLAN_NAME_SIZE && strstr(text, gpus[i].name));
    free(gpus);
}

static void read_address(const struct action *action, const char *text)
{
    struct in6_addr address, again;
    char formatted[INET6_ADDRSTRLEN];
    if (!address_parse(text, &address))
        return;
    address_format(&address, formatted);
    CHECK(address_parse(formatted, &again) && IN6_ARE_ADDR_EQUAL(&address, &again));
}

static void read_status_rows(const struct action *action, const char *text)
{
    struct steps steps = {0};
    bool is_json = action->head.who % 2;
    steps_add(&steps, "1.0", capture_read_file(make_file(action)));
    capture_output();
    (is_json ? print_status_json : print_status_tables)(&steps);
    end_capture();
    json_t *parsed = json_loads(output, 0, NULL);
    CHECK(is_json == json_is_array(json_object_get(parsed, "ranks")));
    json_decref(parsed);
    free(output);
    free(steps.all->rows);
    free(steps.all);
}

static void play(const struct script *script)
{
    static void (*const readers[KIND_COUNT])(const struct action *action, const char *text) = {
        [CONF_FILE] = read_conf_file,     [FLAG] = read_flag,         [ENVIRONMENT] = read_environment,
        [HOST_LIST] = read_host_list,     [GPU_LIST] = read_gpu_list, [ADDRESS] = read_address,
        [STATUS_ROWS] = read_status_rows,
    };
    const struct action *action = script->actions;
    char *text = strndup(action->data, action->head.size);
    rewind_mark();
    readers[action->head.kind](action, text);
    rewind_to_mark();
    free(text);
}

static void sow_text(const char *name, enum kind kind, const char *text)
{
    script_add_text(kind, 0, text);
    script_end_seed(name);
}

static void append_settings(bool is_file, const char *prefix)
{
    for (const struct setting *setting = settings_table; setting < settings_table + SETTING_COUNT;
         setting++) {
        char line[100];
        const char *value = setting->kind == SETTING_PORT_RANGE ? "61000-61999" : setting->fallback;
        script_append(line, snprintf(line, sizeof line, "%s%s=%s%c", prefix,
                                     is_file ? setting->key : setting->variable, value, is_file ? '\n' : 0));
    }
}

static void sow(void)
{
    static const char step[] = "SLURM_STEP_NUM_TASKS=4\0SLURM_STEP_NUM_NODES=2\0SLURM_MPI_TYPE=pmix\0"
                               "SLURM_CPU_BIND_TYPE=threads\0SLURM_THREADS_PER_CORE=1\0" EXPORTED_VARIABLE
                               "=SLURM_MPI_TYPE:1f \0" HANDOVER_RELEASE "=" PACKAGE_VERSION "\0" HANDOVER_KEY
                               "=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
    script_add_text(CONF_FILE, 0, "# comment\r\n[section]\n");
    append_settings(true, " ");
    script_end_seed("conf");
    script_add(ENVIRONMENT, 0, 0, step, sizeof step);
    append_settings(false, "");
    append_settings(false, "SLURM_");
    script_end_seed("environment");
    script_add(FLAG, 0, SETTING_PROVIDE, "nccl,mpi", strlen("nccl,mpi"));
    script_end_seed("flag");
    sow_text("hosts", HOST_LIST, "n[01-03,7],gpu5");
    sow_text("gpus", GPU_LIST, "1, GPU-ab1,MIG-GPU-ab34/1/0,MIG-cd,-1");
    sow_text("address", ADDRESS, "::ffff:127.0.0.1");
    sow_text("status", STATUS_ROWS,
             "0\tn1\t0-1\t0\ta,b\t-\t9\twaiting\tGCOMM_WORLD\t2\tbarrier\t1200\t1-3\n");
}

static void prepare(void)
{
    sample_machine();
}

const struct target target = {KIND_COUNT, 1, prepare, sow, play};
