#include "tools/doctor/findings.h"

#include "tools/capture.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char node[HOST_NAME_MAX + 1], *text;
static size_t length;
static FILE *report;
static bool is_terse;
static int counts[PROBLEM + 1];

void findings_begin(bool hides_fine)
{
    const char *slurms_name = getenv("SLURMD_NODENAME");
    if (slurms_name)
        snprintf(node, sizeof node, "%s", slurms_name);
    else
        gethostname(node, sizeof node - 1);
    report = capture_must(open_memstream(&text, &length));
    is_terse = hides_fine;
}

void findings_add(enum severity severity, const char *topic, const char *format, ...)
{
    static const char *const labels[] = {"ok", "note", "PROBLEM"};
    counts[severity]++;
    if (severity == FINE && is_terse)
        return;
    va_list arguments;
    va_start(arguments, format);
    fprintf(report, "%s: %-8s%-10s", node, labels[severity], topic);
    vfprintf(report, format, arguments);
    fputc('\n', report);
    va_end(arguments);
}

int findings_print(void)
{
    if (counts[PROBLEM])
        fprintf(report, "%s: %d problem%s\n", node, counts[PROBLEM], counts[PROBLEM] > 1 ? "s" : "");
    else
        fprintf(report, "%s: healthy\n", node);
    fclose(report);
    fputs(text, stdout);
    free(text);
    return counts[PROBLEM] || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
