/* Formats measurements. */
#include "tools/bench/report.h"

#include <stdio.h>

#include "tools/bench/bench.h"
#include "tools/text/escape.h"

static const char *device_name(void)
{
    const char *name = "CPU";

    if (settings.gpu)
        must(tsdb_gpu_name(&name));
    return name;
}

void report_begin(void)
{
    if (settings.json)
        return;
    printf("%s, %u threads, medians of %u\n", device_name(), settings.threads, settings.repeats);
    printf("%-4s %-16s %-27s %11s %9s %-6s %9s %6s  %s\n", "row", "workload", "measure", "points", "tsdb", "unit",
           "peer", "ratio", "notes");
}

static void json_text(const char *key, const char *text)
{
    struct buffer escaped = {0};

    if (text) {
        escape_json(&escaped, slice_of(text));
        printf(",\"%s\":%s", key, buffer_text(&escaped));
    }
    buffer_free(&escaped);
}

static void json_print(const struct measurement *measured)
{
    printf("{\"row\":\"%s\"", measured->row);
    json_text("device", device_name());
    json_text("workload", measured->workload);
    json_text("measure", measured->what);
    printf(",\"points\":%llu,\"tsdb\":%.4g", (unsigned long long)measured->points, measured->figure);
    json_text("unit", measured->unit);
    json_text("peer", measured->peer);
    if (measured->peer)
        printf(",\"peer_figure\":%.4g,\"ratio\":%.3g", measured->peer_figure, measured->figure / measured->peer_figure);
    json_text("detail", measured->detail);
    puts("}");
}

static void table_print(const struct measurement *measured)
{
    struct buffer workload = {0};

    escape_terminal(&workload, slice_of(measured->workload));
    printf("%-4s %-16s %-27s %11llu %9.4g %-6s ", measured->row, buffer_text(&workload), measured->what,
           (unsigned long long)measured->points, measured->figure, measured->unit);
    if (measured->peer)
        printf("%9.4g %6.2f  %s%s", measured->peer_figure, measured->figure / measured->peer_figure, measured->peer,
               measured->detail ? "; " : "");
    else
        printf("%9s %6s  ", "-", "-");
    puts(measured->detail ? measured->detail : "");
    buffer_free(&workload);
}

void report(struct measurement measurement)
{
    if (settings.json)
        json_print(&measurement);
    else
        table_print(&measurement);
    if (fflush(stdout) != 0)
        die("cannot write the results");
}
