#include "pmix-server/hub/report.h"

#include "common/columns.h"
#include "pmix-server/hub/printer.h"
#include "pmix-server/net/records.h"
#include "pmix-server/net/tally.h"
#include "pmix-server/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

static const char heading[] = "RANK\tNODE\tCPUS\tMEMORY\tGPUS\tNICS";

static const char *const phase_names[MESSAGE_PHASE_COUNT] = {
    [MESSAGE_PHASE_TOPOLOGY] = "topology", [MESSAGE_PHASE_PMIX] = "PMIx server",
    [MESSAGE_PHASE_MPS] = "MPS",           [MESSAGE_PHASE_TASKS] = "waiting for tasks",
    [MESSAGE_PHASE_PLAN] = "plan",
};

static char **rows;
static size_t row_count;
static struct message_report slowest;
static struct message_tally busiest;
static uint32_t tally_count;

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

static void print_transport(FILE *stream, const struct settings *settings, const struct step_table *table)
{
    static const char *const names[] = {
        [TRANSPORT_TCP] = "TCP", [TRANSPORT_TRY_VERBS] = "verbs", [TRANSPORT_REQUIRE_VERBS] = "verbs"};
    if (table->node_count == 1) {
        fputs("gcomm: transport: shared memory, because the step has one node\n", stream);
        return;
    }
    enum transport_choice choice = records_choose_transport(table, settings);
    fprintf(stream, "gcomm: transport: shared memory inside nodes and %s between them, ", names[choice]);
    if (choice == TRANSPORT_TRY_VERBS)
        fputs("or TCP where a card cannot be used\n", stream);
    else if (choice == transport_choice_asked(settings))
        fputs("as asked\n", stream);
    else
        fprintf(stream, "because node %s has no RDMA card with an active port\n",
                records_find_node_without_rdma(table)->name);
}

void report_print(const struct settings *settings, const struct step_table *table, int64_t registered_ns,
                  int64_t gathered_ns)
{
    char *text;
    /* In one piece, so that nothing of Slurm's comes between the lines. */
    FILE *stream = support_must(open_memstream(&text, &(size_t){0}));
    if (rows)
        qsort(rows, row_count, sizeof *rows, compare_ranks);
    columns_print(stream, "gcomm: ", heading, rows, row_count);
    print_transport(stream, settings, table);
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

void report_add_tally(const struct message_tally *tally)
{
    tally_count++;
    busiest.messages = MAX(busiest.messages, tally->messages);
    busiest.bytes = MAX(busiest.bytes, tally->bytes);
    busiest.descriptors = MAX(busiest.descriptors, tally->descriptors);
}

static void print_tally(const char *subject, struct message_tally tally)
{
    char *line = support_format("%s: %" PRIu64 " messages, %" PRIu64 " bytes, %" PRIu64 " descriptors",
                                subject, tally.messages, tally.bytes, tally.descriptors);
    printer_print(line);
    free(line);
}

void report_print_tallies(void)
{
    if (tally_count < 2)
        return;
    print_tally("start-up, busiest node", busiest);
    print_tally("start-up, hub", tally_of_startup());
    print_tally("whole step, hub", tally_of_step());
}
