#include "tools/status/print.h"

#include "common/columns.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

enum cell_kind {
    CELL_TEXT,
    CELL_NUMBER,
    CELL_LIST,
    CELL_MILLISECONDS,
};

static const struct {
    const char *key;
    enum cell_kind kind;
} fields[STATUS_CELL_COUNT] = {
    [STATUS_RANK] = {"rank", CELL_NUMBER},         [STATUS_NODE] = {"node", CELL_TEXT},
    [STATUS_CPUS] = {"cpus", CELL_TEXT},           [STATUS_MEMORY] = {"memory", CELL_TEXT},
    [STATUS_GPUS] = {"gpus", CELL_LIST},           [STATUS_NICS] = {"nics", CELL_LIST},
    [STATUS_PID] = {"pid", CELL_NUMBER},           [STATUS_STATE] = {"state", CELL_TEXT},
    [STATUS_TEAM] = {"team", CELL_TEXT},           [STATUS_NUMBER] = {"number", CELL_NUMBER},
    [STATUS_CALL] = {"call", CELL_TEXT},           [STATUS_WAITED_MS] = {"waited_seconds", CELL_MILLISECONDS},
    [STATUS_WAITS_FOR] = {"waits_for", CELL_TEXT},
};

/* Returns false after the last row. */
static bool take_row(char **rows, char *cells[STATUS_CELL_COUNT])
{
    char *row = strsep(rows, "\n");
    if (!row || !*row)
        return false;
    for (int i = 0; i < STATUS_CELL_COUNT; i++)
        cells[i] = row ? strsep(&row, "\t") : "-";
    return true;
}

static bool is_empty(const char *cell)
{
    return strcmp(cell, "-") == 0;
}

static double seconds_of(const char *cell)
{
    return strtod(cell, NULL) / 1000;
}

static char *write_row(char *const *cells)
{
    char *row;
    FILE *stream = capture_must(open_memstream(&row, &(size_t){0}));
    bool is_in_call = !is_empty(cells[STATUS_WAITED_MS]);
    for (int i = 0; i <= STATUS_STATE; i++)
        fprintf(stream, "%s\t", cells[i]);
    if (is_empty(cells[STATUS_CALL]))
        fputs("-", stream);
    else if (is_empty(cells[STATUS_NUMBER]))
        fprintf(stream, "%s %s", cells[STATUS_TEAM], cells[STATUS_CALL]);
    else
        fprintf(stream, "%s%s #%s %s", is_in_call ? "" : "after ", cells[STATUS_TEAM], cells[STATUS_NUMBER],
                cells[STATUS_CALL]);
    fprintf(stream, is_in_call ? "\t%.1f s" : "\t-", seconds_of(cells[STATUS_WAITED_MS]));
    fprintf(stream, "\t%s", cells[STATUS_WAITS_FOR]);
    fclose(stream);
    return row;
}

static void print_table(char *rest)
{
    char **rows = NULL, *cells[STATUS_CELL_COUNT];
    size_t count = 0;
    while (take_row(&rest, cells)) {
        rows = capture_must(reallocarray(rows, count + 1, sizeof *rows));
        rows[count++] = write_row(cells);
    }
    if (count)
        columns_print(stdout, "", "RANK\tNODE\tCPUS\tMEMORY\tGPUS\tNICS\tPID\tSTATE\tCALL\tWAITED\tWAITS FOR",
                      rows, count);
    while (count > 0)
        free(rows[--count]);
    free(rows);
}

void print_status_tables(const struct steps *steps)
{
    for (size_t i = 0; i < steps->count; i++) {
        printf("%sStep %s%s\n", i ? "\n" : "", steps->all[i].label,
               *steps->all[i].rows ? "" : " is still starting");
        print_table(steps->all[i].rows);
    }
}

static json_t *make_value(char *cell, enum cell_kind kind)
{
    if (kind == CELL_LIST) {
        json_t *items = json_array();
        for (char *rest = is_empty(cell) ? NULL : cell; rest;)
            json_array_append_new(items, json_string(strsep(&rest, ",")));
        return items;
    }
    if (is_empty(cell))
        return json_null();
    if (kind == CELL_TEXT)
        return json_string(cell);
    return kind == CELL_NUMBER ? json_integer(strtoll(cell, NULL, 10)) : json_real(seconds_of(cell));
}

void print_status_json(const struct steps *steps)
{
    json_t *ranks = json_array(), *whole = json_pack("{so}", "ranks", ranks);
    char *cells[STATUS_CELL_COUNT];
    for (size_t step = 0; step < steps->count; step++) {
        for (char *rest = steps->all[step].rows; take_row(&rest, cells);) {
            json_t *rank = json_pack("{ss}", "step", steps->all[step].label);
            for (int i = 0; i < STATUS_CELL_COUNT; i++)
                json_object_set_new(rank, fields[i].key, make_value(cells[i], fields[i].kind));
            json_array_append_new(ranks, rank);
        }
    }
    json_dumpf(capture_must(whole), stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    putchar('\n');
    json_decref(whole);
}
