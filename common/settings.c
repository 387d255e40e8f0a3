#include "common/settings.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SWITCH(default_value) .kind = SETTING_SWITCH, .syntax = "on|off", .fallback = (default_value)

const struct setting settings_table[SETTING_COUNT] = {
    [SETTING_ENABLE] = {"enable", "GCOMM_ENABLE", "gcomm", "on|off|never", "off", .kind = SETTING_SWITCH,
                        .help = "Place each rank and connect it to its peers. Every other --gcomm flag "
                                "implies this one."},
    [SETTING_BIND] = {"bind", "GCOMM_BIND", "gcomm-bind", "auto|none", "auto", .kind = SETTING_CHOICE,
                      .help =
                          "Bind each rank to the cores and memory near its GPU, or leave it where it is."},
    [SETTING_GPUS] = {"gpus", "GCOMM_GPUS", "gcomm-gpus", "all|own", "all", .kind = SETTING_CHOICE,
                      .help = "Show each rank all of the step's GPUs on its node, or its own alone."},
    [SETTING_TRANSPORT] = {"transport", "GCOMM_TRANSPORT", "gcomm-transport", "auto|verbs|tcp", "auto",
                           .kind = SETTING_CHOICE,
                           .help = "The transport between nodes. A named one is required, not preferred."},
    [SETTING_INTERFACES] =
        {"interfaces", "GCOMM_INTERFACES", "gcomm-interfaces", "NAME,...", "auto", .kind = SETTING_NAMES,
         .help = "The network interfaces for TCP between nodes, best first: names or shell patterns."},
    [SETTING_PROVIDE] = {"provide", "GCOMM_PROVIDE", "gcomm-provide", "nccl,mpi", "none",
                         .kind = SETTING_LIST,
                         .help = "In unchanged programs: replace NCCL, or give the MPI GPU buffers."},
    [SETTING_MPS] = {"mps", "GCOMM_MPS", "gcomm-mps", SWITCH("off"),
                     .help = "Run a private CUDA MPS server for the step, for ranks that share a GPU."},
    [SETTING_REPORT] = {"report", "GCOMM_REPORT", "gcomm-report", SWITCH("off"),
                        .help = "Print each rank's place, the transport and the start-up times."},
    [SETTING_TIMEOUT] = {"timeout", "GCOMM_TIMEOUT", "gcomm-timeout", "SECONDS", "0", .kind = SETTING_NUMBER,
                         .most = 31536000,
                         .help =
                             "End the step when a rank keeps the others waiting this long; 0 never does."},
    [SETTING_PMIX] = {"pmix", "GCOMM_PMIX", SWITCH("on"), .help = "Serve PMIx."},
    [SETTING_PMI] = {"pmi", "GCOMM_PMI", NULL, "on|fd|off", "on", .kind = SETTING_CHOICE,
                     .help =
                         "Serve the PMI-1 wire protocol: on a port, and with fd on an inherited socket too."},
    [SETTING_PORTS] = {"ports", "GCOMM_PORTS", NULL, "FIRST-LAST", "any", .kind = SETTING_PORT_RANGE,
                       .help = "The TCP ports on which daemons and ranks listen for other nodes."},
    [SETTING_START_TIMEOUT] = {"start_timeout", "GCOMM_START_TIMEOUT", NULL, "SECONDS", "30",
                               .kind = SETTING_NUMBER, .least = 1, .most = 86400,
                               .help = "How long the step's first node waits for its last."},
    [SETTING_SLOW_NOTICE] = {"slow_notice", "GCOMM_SLOW_NOTICE", NULL, "SECONDS", "20",
                             .kind = SETTING_NUMBER, .most = 31536000,
                             .help =
                                 "Name the ranks that have kept the others waiting this long; 0 never does."},
    [SETTING_NODE_TIMEOUT] = {"node_timeout", "GCOMM_NODE_TIMEOUT", NULL, "SECONDS", "15",
                              .kind = SETTING_NUMBER, .least = 2, .most = 86400,
                              .help = "End the step when a node has not answered for this long."},
    [SETTING_FANOUT] = {"fanout", "GCOMM_FANOUT", NULL, "COUNT", "8", .kind = SETTING_NUMBER, .least = 2,
                        .most = 256, .help = "The children of each node in the tree of daemons."},
    [SETTING_TOPOLOGY] = {"topology", "GCOMM_TOPOLOGY", NULL, "FILE.xml", "none", .kind = SETTING_PATH,
                          .help = "An hwloc file that each node reads instead of probing its hardware."},
};

static bool has_word(const char *words, const char *word, size_t length)
{
    for (const char *at = words; *at; at += strspn(at, "|,")) {
        size_t here = strcspn(at, "|,");
        if (here == length && strncmp(at, word, length) == 0)
            return true;
        at += here;
    }
    return false;
}

static bool is_list_of(const char *words, const char *value)
{
    for (const char *at = value;; at++) {
        size_t length = strcspn(at, ",");
        if (!has_word(words, at, length))
            return false;
        at += length;
        if (!*at)
            return true;
    }
}

/* Returns what follows the digits, or NULL if they are missing or out of range. */
static const char *read_number(const char *text, long least, long most, long *number)
{
    char *end;
    *number = strtol(text, &end, 10);
    return isdigit((unsigned char)*text) && *number >= least && *number <= most ? end : NULL;
}

static bool read_port_range(const char *text, struct port_range *range)
{
    long first, last;
    const char *at = read_number(text, 1024, UINT16_MAX, &first);
    if (!at || *at != '-' || !(at = read_number(at + 1, first, UINT16_MAX, &last)) || *at)
        return false;
    *range = (struct port_range){first, last};
    return true;
}

static bool is_valid(const struct setting *setting, const char *value)
{
    long number;
    const char *rest;
    if (strcmp(value, setting->fallback) == 0)
        return true;
    switch (setting->kind) {
    case SETTING_SWITCH:
    case SETTING_CHOICE:
        return has_word(setting->syntax, value, strlen(value));
    case SETTING_LIST:
        return is_list_of(setting->syntax, value);
    case SETTING_NUMBER:
        rest = read_number(value, setting->least, setting->most, &number);
        return rest && !*rest;
    case SETTING_PORT_RANGE:
        return read_port_range(value, &(struct port_range){0});
    case SETTING_PATH:
        return value[0] == '/';
    case SETTING_NAMES:
        return value[strspn(value, SETTING_NAME_SEPARATORS)];
    }
    return false;
}

static void describe_valid_values(const struct setting *setting, char *text, size_t size)
{
    switch (setting->kind) {
    case SETTING_SWITCH:
    case SETTING_CHOICE:
        snprintf(text, size, "one of %s", setting->syntax);
        break;
    case SETTING_LIST:
        snprintf(text, size, "none, or one or more of %s", setting->syntax);
        break;
    case SETTING_NUMBER:
        snprintf(text, size, "a whole number from %ld to %ld", setting->least, setting->most);
        break;
    case SETTING_PORT_RANGE:
        snprintf(text, size, "any, or a range within 1024-65535 such as 61000-61999");
        break;
    case SETTING_PATH:
        snprintf(text, size, "none, or an absolute path of at most %d bytes", SETTING_VALUE_SIZE - 1);
        break;
    case SETTING_NAMES:
        snprintf(text, size, "auto, or at most %d bytes of names such as ib0,eth*", SETTING_VALUE_SIZE - 1);
        break;
    }
}

static const char *spell_switch(const char *value)
{
    static const char *const spellings[][2] = {{"on", "off"}, {"1", "0"}, {"yes", "no"}, {"true", "false"}};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        for (int state = 0; state < 2; state++)
            if (strcasecmp(value, spellings[i][state]) == 0)
                return spellings[0][state];
    return value;
}

static void drop_spaces_beside(char separator, char *text)
{
    char *kept = text;
    for (const char *at = text; *at; at++)
        if (*at != ' ' || (at[strspn(at, " ")] != separator && (kept == text || kept[-1] != separator)))
            *kept++ = *at;
    *kept = '\0';
}

static void tidy(const struct setting *setting, const char *value, char tidied[SETTING_VALUE_SIZE])
{
    bool has_off = has_word(setting->syntax, "off", strlen("off"));
    snprintf(tidied, SETTING_VALUE_SIZE, "%s", has_off ? spell_switch(value) : value);
    if (setting->kind == SETTING_LIST || setting->kind == SETTING_PORT_RANGE)
        drop_spaces_beside(setting->kind == SETTING_LIST ? ',' : '-', tidied);
    bool keeps_case =
        *tidied == '/' || (setting->kind == SETTING_NAMES && strcasecmp(tidied, setting->fallback) != 0);
    for (char *letter = tidied; *letter && !keeps_case; letter++)
        *letter = (char)tolower((unsigned char)*letter);
}

bool settings_set(struct settings *settings, enum setting_id id, const char *value, const char *origin,
                  char *error)
{
    const struct setting *setting = &settings_table[id];
    char tidied[SETTING_VALUE_SIZE];
    tidy(setting, value, tidied);
    if (strlen(value) >= SETTING_VALUE_SIZE || !is_valid(setting, tidied)) {
        char valid[100];
        describe_valid_values(setting, valid, sizeof valid);
        snprintf(error, SETTINGS_ERROR_SIZE, "%s: '%.80s' is not valid; use %s", origin, value, valid);
        return false;
    }
    snprintf(settings->values[id], SETTING_VALUE_SIZE, "%s", tidied);
    return true;
}

bool settings_set_flag(struct settings *settings, enum setting_id id, const char *value, char *error)
{
    char origin[64];
    snprintf(origin, sizeof origin, "--%s", settings_table[id].flag);
    if (!settings_set(settings, id, value ? value : "on", origin, error))
        return false;
    return settings->values[SETTING_ENABLE][0] || settings_set(settings, SETTING_ENABLE, "on", origin, error);
}

bool settings_read_variable(struct settings *settings, enum setting_id id, char *error)
{
    const char *name = settings_table[id].variable, *value = getenv(name);
    return settings->values[id][0] || !value || !*value || settings_set(settings, id, value, name, error);
}

bool settings_read_variables(struct settings *settings, char *error)
{
    for (int id = 0; id < SETTING_COUNT; id++)
        if (!settings_read_variable(settings, id, error))
            return false;
    return true;
}

const char *settings_text(const struct settings *settings, enum setting_id id)
{
    return settings->values[id][0] ? settings->values[id] : settings_table[id].fallback;
}

bool settings_is(const struct settings *settings, enum setting_id id, const char *value)
{
    return strcmp(settings_text(settings, id), value) == 0;
}

bool settings_lists(const struct settings *settings, enum setting_id id, const char *word)
{
    return has_word(settings_text(settings, id), word, strlen(word));
}

long settings_number(const struct settings *settings, enum setting_id id)
{
    return strtol(settings_text(settings, id), NULL, 10);
}

struct port_range settings_ports(const struct settings *settings)
{
    struct port_range range = {0};
    read_port_range(settings_text(settings, SETTING_PORTS), &range);
    return range;
}
