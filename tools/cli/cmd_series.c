/* tsdb-cli series: which series have points, how many, and over what time. */
#include "tools/cli/result.h"
#include "tools/cli/selection.h"

static cli_status run_series(struct invocation *invocation)
{
    struct database *database = &invocation->database;
    struct selection selection;
    tsdb_cursor *cursor = NULL;

    cli_status status = selection_open(&selection, invocation);
    if (status == CLI_OK)
        status = DATABASE_READ(database, tsdb_series(database->db, &selection.points, &cursor));
    if (status == CLI_OK)
        status = result_print(invocation, cursor);

    tsdb_cursor_close(cursor);
    return status;
}

const struct command command_series = {
    .name = "series",
    .summary = "List the series that have points",
    .usage = "  tsdb-cli series DB [OPTION]...\n",
    .details = "The columns are tag, metric, count (NaN values included), first and last.\n",
    .examples = "  tsdb-cli series db\n"
                "  tsdb-cli series db --tag kitchen --from 2024-03-01\n",
    .options = WITH_SELECTION,
    .run = run_series,
};
