#include "pmix-server/hub/report.h"

#include "common/columns.h"
#include "pmix-server/hub/printer.h"
#include "pmix-server/support.h"

#include <stdio.h>
#include <stdlib.h>

static const char heading[] = "RANK\tNODE\tCPUS\tMEMORY\tGPUS\tNICS";

static const char *const phase_names[MESSAGE_PHASE_COUNT] = {
    [MESSAGE_PHASE_TOPOLOGY] = "topology", [MESSAGE_PHASE_PMIX] = "PMIx server",
    [MESSAGE_PHASE_MPS] = "MPS",           [MESSAGE_PHASE_TASKS] = "waiting for tasks",
    [MESSAGE_PHASE_PLAN] = "plan",
};

static char **rows;
static size_t row_count;
static struct message_report slowest;

bool report_add(struct message *message)
{
    struct message_report report;
    if (!message_take(message, &report, sizeof report))
        return false;
    for (int phase = 0; phase < MESSAGE_PHASE_COUNT; phase++)
        if (report.microseconds[phase] > slowest.microseconds[phase])
            slowest.microseconds[phase] = report.microseconds[phase];
    char *text = support_must(strndup(message->data, message->size)), *rest = NULL;
    for (char *row = strtok_r(text, "\n", &rest); row; row = strtok_r(NULL, "\n", &rest)) {
        rows = support_must(reallocarray(rows, row_count + 1, sizeof *rows));
        rows[row_count++] = support_must(strdup(row));
    }
    free(text);
    return true;
}

static int compare_ranks(const void *left, const void *right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static const char *describe_transport(const struct settings *settings, uint32_t node_count)
{
    if (node_count == 1)
        return "shared memory, because the step has one node";
    if (settings_is(settings, SETTING_TRANSPORT, "tcp"))
        return "shared memory inside nodes and TCP between them, as asked";
    return "shared memory inside nodes and TCP between them, the only network transport of this release";
}

void report_print(const struct settings *settings, uint32_t node_count, int64_t registered_ns,
                  int64_t gathered_ns)
{
    char *text;
    /* In one piece, so that nothing of Slurm's comes between the lines. */
    FILE *stream = support_must(open_memstream(&text, &(size_t){0}));
    if (rows)
        qsort(rows, row_count, sizeof *rows, compare_ranks);
    columns_print(stream, "gcomm: ", heading, rows, row_count);
    fprintf(stream, "gcomm: transport: %s\n", describe_transport(settings, node_count));
    fputs("gcomm: start-up, slowest node:", stream);
    for (int phase = 0; phase < MESSAGE_PHASE_COUNT; phase++)
        if (slowest.microseconds[phase])
            fprintf(stream, "%s %s %.1f ms", phase ? "," : "", phase_names[phase],
                    slowest.microseconds[phase] / 1e3);
    fprintf(stream, "\ngcomm: start-up, whole step: registration %.1f ms, endpoints %.1f ms\n",
            (double)registered_ns / 1e6, (double)(gathered_ns - registered_ns) / 1e6);
    fclose(stream);
    printer_print_lines(text);
    free(text);
}
