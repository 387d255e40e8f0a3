/* The one table of settings: each has its flag, its variable, its key in gcomm.conf and its help. */
#pragma once

#include <stdbool.h>

enum setting_id {
    SETTING_ENABLE,
    SETTING_BIND,
    SETTING_GPUS,
    SETTING_TRANSPORT,
    SETTING_INTERFACES,
    SETTING_PROVIDE,
    SETTING_MPS,
    SETTING_REPORT,
    SETTING_TIMEOUT,
    SETTING_PMIX,
    SETTING_PMI,
    SETTING_PORTS,
    SETTING_START_TIMEOUT,
    SETTING_SLOW_NOTICE,
    SETTING_NODE_TIMEOUT,
    SETTING_FANOUT,
    SETTING_TOPOLOGY,
    SETTING_COUNT,
};

enum setting_kind {
    SETTING_SWITCH, /* on or off; its flag alone means on */
    SETTING_CHOICE, /* one word of `syntax` */
    SETTING_LIST,   /* none, or some words of `syntax` */
    SETTING_NUMBER,
    SETTING_PORT_RANGE,
    SETTING_PATH,
    SETTING_NAMES, /* or shell patterns */
};

#define SETTING_NAME_SEPARATORS ", "

struct setting {
    const char *key;
    const char *variable;
    const char *flag; /* NULL for what a site sets rather than a user */
    const char *syntax;
    const char *fallback;
    const char *help;
    long least, most;
    enum setting_kind kind;
};

extern const struct setting settings_table[SETTING_COUNT];

enum {
    SETTING_VALUE_SIZE = 256,
    SETTINGS_ERROR_SIZE = 1000,
};

/* Checked values, as text. An empty one is not set. */
struct settings {
    char values[SETTING_COUNT][SETTING_VALUE_SIZE];
};

/* Returns false with the cause and the fix in `error`, which starts with `origin`. */
bool settings_set(struct settings *settings, enum setting_id id, const char *value, const char *origin,
                  char *error);

/* `value` is NULL for a flag given alone. */
bool settings_set_flag(struct settings *settings, enum setting_id id, const char *value, char *error);

/* These two fill what is not set yet from the environment. */
bool settings_read_variable(struct settings *settings, enum setting_id id, char *error);
bool settings_read_variables(struct settings *settings, char *error);

const char *settings_text(const struct settings *settings, enum setting_id id);

bool settings_is(const struct settings *settings, enum setting_id id, const char *value);

bool settings_lists(const struct settings *settings, enum setting_id id, const char *word);

long settings_number(const struct settings *settings, enum setting_id id);

/* Both are 0 where any port will do. */
struct port_range {
    unsigned first, last;
};

struct port_range settings_ports(const struct settings *settings);
