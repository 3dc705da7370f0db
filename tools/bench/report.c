/* Formats measurements. */
#include "tools/bench/report.h"

#include <math.h>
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

/* Whether the next line of the usual table must have its heading first. */
static bool heading_due = true;

void report_begin(void)
{
    if (!settings.json)
        printf("%s, %u threads, medians of %u\n", device_name(), settings.threads, settings.repeats);
}

static void results_flush(void)
{
    if (fflush(stdout) != 0)
        die("cannot write the results");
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

static void json_begin(const char *row, const char *device, const char *workload, const char *what, uint64_t points)
{
    printf("{\"row\":\"%s\"", row);
    json_text("device", device);
    json_text("workload", workload);
    json_text("measure", what);
    printf(",\"points\":%llu", (unsigned long long)points);
}

static void json_print(const char *device, const struct measurement *measured)
{
    json_begin(measured->row, device, measured->workload, measured->what, measured->points);
    printf(",\"tsdb\":%.4g", measured->figure);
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

    if (heading_due)
        printf("%-4s %-16s %-27s %11s %9s %-6s %9s %6s  %s\n", "row", "workload", "measure", "points", "tsdb", "unit",
               "peer", "ratio", "notes");
    heading_due = false;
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

void report_on(const char *device, struct measurement measurement)
{
    if (!isnormal(measurement.peer_figure))
        measurement.peer = NULL;
    if (settings.json)
        json_print(device ? device : device_name(), &measurement);
    else
        table_print(&measurement);
    results_flush();
}

void report(struct measurement measurement)
{
    report_on(NULL, measurement);
}

void report_rate(struct timed timed)
{
    double billions = (double)timed.points / 1e9;

    const char *detail =
        spelled("%.2f ms%s%s", timed.seconds * 1e3, timed.note ? "; " : "", timed.note ? timed.note : "");
    report_on(timed.device,
              (struct measurement){timed.row, timed.workload, timed.what, timed.points, billions / timed.seconds, "G/s",
                                   timed.peer, billions / timed.peer_seconds, detail});
}

void report_milliseconds(struct timed timed)
{
    report_on(timed.device, (struct measurement){timed.row, timed.workload, timed.what, timed.points,
                                                 timed.seconds * 1e3, "ms", .detail = timed.note});
}

void report_grid_begin(const struct grid *grid)
{
    if (settings.json)
        return;
    printf("%-4s %-27s %11s", "row", "measure, in ms", "points");
    for (size_t i = 0; i < grid->column_count; i++)
        printf(" %13s", grid->columns[i]);
    putchar('\n');
    heading_due = true;
}

void report_grid_line(const struct grid *grid, const char *what, uint64_t points, const double *seconds)
{
    if (settings.json) {
        json_begin(grid->row, device_name(), grid->workload, what, points);
        json_text("unit", "ms");
    } else {
        printf("%-4s %-27s %11llu", grid->row, what, (unsigned long long)points);
    }
    for (size_t i = 0; i < grid->column_count; i++) {
        if (settings.json && !isnan(seconds[i]))
            printf(",\"%s\":%.4g", grid->columns[i], seconds[i] * 1e3);
        else if (!settings.json && isnan(seconds[i]))
            printf(" %13s", "-");
        else if (!settings.json)
            printf(" %13.3f", seconds[i] * 1e3);
    }
    puts(settings.json ? "}" : "");
    results_flush();
}
