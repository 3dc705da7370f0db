/* tsdb-cli hist: the distribution of one metric's values. */
#include "tools/cli/result.h"
#include "tools/cli/selection.h"
#include "tools/text/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Where tsdb_series puts it. */
#define METRIC_COLUMN 1

static cli_status read_bins(const char *text, size_t *bins)
{
    char *end = NULL;

    *bins = strtoull(text, &end, 10);
    if (!is_digit(*text) || *end != '\0' || *bins < 1 || *bins > TSDB_BINS_MAX)
        return FAIL(CLI_USAGE, "--bins is '%s'; give a whole number from 1 to %d", text, TSDB_BINS_MAX);
    return CLI_OK;
}

static bool parse_edge(struct slice text, double *edge)
{
    return !number_fault(number_parse(text, edge)) && isfinite(*edge);
}

static cli_status read_range(const char *text, double range[2])
{
    const char *colon = strchr(text, ':');

    if (!colon || !parse_edge((struct slice){text, (size_t)(colon - text)}, &range[0]) ||
        !parse_edge(slice_of(colon + 1), &range[1]) || range[0] >= range[1])
        return FAIL(CLI_USAGE, "--range is '%s'; give two finite numbers, the lower first, such as -10:40", text);
    return CLI_OK;
}

static cli_status refuse_metrics(tsdb_db *db, uint32_t one, uint32_t another)
{
    const char *names[2] = {NULL, NULL};

    if (tsdb_name(db, TSDB_METRIC, one, &names[0]) != TSDB_OK ||
        tsdb_name(db, TSDB_METRIC, another, &names[1]) != TSDB_OK)
        return FAIL(CLI_FAILED, "%s", tsdb_last_error());
    return FAIL(CLI_USAGE, "the selection has several metrics, such as '%s' and '%s'; choose one with --metric",
                names[0], names[1]);
}

/* Values of different metrics have different units, so one histogram of them all would mean nothing. */
static cli_status require_one_metric(struct database *database, const tsdb_selection *points)
{
    tsdb_cursor *cursor = NULL;
    int64_t first = -1;
    size_t rows = 1;

    cli_status status = DATABASE_READ(database, tsdb_series(database->db, points, &cursor));
    while (status == CLI_OK && rows > 0) {
        status = DATABASE_READ(database, tsdb_next(cursor, &rows));
        for (size_t row = 0; status == CLI_OK && row < rows; row++) {
            uint32_t metric = tsdb_column_at(cursor, METRIC_COLUMN)->ids[row];
            if (first < 0)
                first = metric;
            else if (metric != first)
                status = refuse_metrics(database->db, (uint32_t)first, metric);
        }
    }
    tsdb_cursor_close(cursor);
    return status;
}

static cli_status print_histogram(struct invocation *invocation, const tsdb_selection *points,
                                  const tsdb_binning *binning)
{
    struct database *database = &invocation->database;
    uint64_t below = 0, above = 0, not_numbers = 0;
    tsdb_cursor *cursor = NULL;

    cli_status status = DATABASE_READ(database, tsdb_histogram(database->db, points, binning, &cursor));
    if (status == CLI_OK)
        status = result_print(invocation, cursor);
    if (status == CLI_OK) {
        tsdb_histogram_outside(cursor, &below, &above, &not_numbers);
        report("%" PRIu64 " below, %" PRIu64 " above, %" PRIu64 " NaN", below, above, not_numbers);
    }
    tsdb_cursor_close(cursor);
    return status;
}

static cli_status run_hist(struct invocation *invocation)
{
    const char *bins = option_value(invocation->arguments, OPTION_BINS);
    const char *range = option_value(invocation->arguments, OPTION_RANGE);
    size_t metrics = invocation->arguments->options[OPTION_METRIC].count;
    double edges[2] = {0, 0};
    tsdb_binning binning = {.size = sizeof binning, .range = range ? edges : NULL};
    struct selection selection;

    cli_status status = metrics > 1 ? FAIL(CLI_USAGE, "hist takes one --metric; run it once for each") : CLI_OK;
    if (status == CLI_OK && bins)
        status = read_bins(bins, &binning.bins);
    if (status == CLI_OK && range)
        status = read_range(range, edges);
    if (status == CLI_OK)
        status = selection_open(&selection, invocation);
    if (status == CLI_OK && metrics == 0)
        status = require_one_metric(&invocation->database, &selection.points);
    return status == CLI_OK ? print_histogram(invocation, &selection.points, &binning) : status;
}

const struct command command_hist = {
    .name = "hist",
    .summary = "Print a histogram of one metric",
    .usage = "  tsdb-cli hist DB [--metric NAME] [--bins N] [--range LO:HI] [OPTION]...\n",
    .details = "The columns are lo, hi and count. Bins are closed on the left, and the last on\n"
               "both sides. The counts below, above and of NaN go to stderr.\n",
    .examples = "  tsdb-cli hist db --metric temperature --bins 40\n"
                "  tsdb-cli hist db --metric temperature --range -10:40 --from -7d\n",
    .options = WITH_SELECTION | WITH(OPTION_BINS) | WITH(OPTION_RANGE),
    .run = run_hist,
};
