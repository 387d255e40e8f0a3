/* gcomm-conf FILE: reads gcomm.conf for common/settings_file.c. */
#include "common/settings_file.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct reading {
    const char *path;
    FILE *stream;
    int line;
    int bad_line;
    struct settings_file result;
};

static void keep_error(struct reading *reading, const char *error)
{
    if (!reading->bad_line) {
        reading->bad_line = reading->line;
        snprintf(reading->result.error, SETTINGS_ERROR_SIZE, "%s", error);
    }
}

static void blame_line(struct reading *reading, const char *fault)
{
    char error[SETTINGS_ERROR_SIZE];
    snprintf(error, sizeof error, "%.500s line %d %s", reading->path, reading->line, fault);
    keep_error(reading, error);
}

/* Text that is pasted from a web page has them. */
static void blank_unbreakable_spaces(char *line)
{
    static const char space[] = "\u00a0";
    for (char *at = line; (at = strstr(at, space));)
        memset(at, ' ', strlen(space));
}

/* As in slurm.conf, an indent means nothing and # starts a comment anywhere. */
static char *read_line(char *buffer, int size, void *context)
{
    static char *line;
    static size_t capacity;
    struct reading *reading = context;
    if (getline(&line, &capacity, reading->stream) < 0)
        return NULL;
    reading->line++;
    const char *rest = line + strcspn(line, "\r");
    if (rest[strspn(rest, "\r\n")])
        blame_line(reading, "has a carriage return inside it; end lines with a line feed");
    line[strcspn(line, "#\n")] = '\0';
    blank_unbreakable_spaces(line);
    if (snprintf(buffer, size, "%s\n", line + strspn(line, " \t")) >= size) {
        blame_line(reading, "is too long; keep a setting under 190 bytes");
        snprintf(buffer, size, "\n");
    }
    return buffer;
}

static void list_keys(char *text, size_t size)
{
    for (int id = 0; id < SETTING_COUNT; id++) {
        size_t length = strlen(text);
        snprintf(text + length, size - length, "%s%s", id ? ", " : "", settings_table[id].key);
    }
}

static bool take_setting(struct reading *reading, const char *key, const char *value, char *error)
{
    char origin[600];
    snprintf(origin, sizeof origin, "%.500s line %d: %.40s", reading->path, reading->line, key);
    for (int id = 0; id < SETTING_COUNT; id++) {
        if (strcasecmp(key, settings_table[id].key) != 0)
            continue;
        if (!reading->result.settings.values[id][0])
            return settings_set(&reading->result.settings, id, value, origin, error);
        snprintf(error, SETTINGS_ERROR_SIZE, "%s is set a second time; keep one", origin);
        return false;
    }
    snprintf(error, SETTINGS_ERROR_SIZE, "%s is no setting; use one of ", origin);
    list_keys(error, SETTINGS_ERROR_SIZE);
    return false;
}

static void unquote(const char *value, char *plain, size_t size)
{
    int length = (int)strlen(value);
    int is_quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    snprintf(plain, size, "%.*s", length - 2 * is_quoted, value + is_quoted);
}

static int on_setting(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    struct reading *reading = context;
    char error[SETTINGS_ERROR_SIZE], plain[SETTING_VALUE_SIZE];
    unquote(value ? value : "", plain, sizeof plain);
    if (!take_setting(reading, key, plain, error))
        keep_error(reading, error);
    return 1;
}

static void read_file(struct reading *reading)
{
    reading->stream = fopen(reading->path, "re");
    int bad_line = reading->stream ? ini_parse_stream(read_line, reading, on_setting, reading) : 0;
    if (!reading->stream || ferror(reading->stream))
        snprintf(reading->result.error, SETTINGS_ERROR_SIZE, "cannot read %.500s: %s", reading->path,
                 strerror(errno));
    else if (bad_line && (!reading->bad_line || bad_line < reading->bad_line))
        snprintf(reading->result.error, SETTINGS_ERROR_SIZE, "%.500s line %d: write `key = value`, in UTF-8",
                 reading->path, bad_line);
    if (reading->stream)
        fclose(reading->stream);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("gcomm: gcomm-conf is started by `srun --gcomm` or `gcomm run`\n", stderr);
        return EXIT_FAILURE;
    }
    static struct reading reading = {.result.release = RELEASE_OWN};
    reading.path = argv[1];
    read_file(&reading);
    return fwrite(&reading.result, sizeof reading.result, 1, stdout) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
