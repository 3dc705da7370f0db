/* tsdb-cli query: points as they are stored, or aggregates of them. */
#include "tools/cli/result.h"
#include "tools/cli/selection.h"

static cli_status run_query(struct invocation *invocation)
{
    struct database *database = &invocation->database;
    tsdb_grouping grouping = {.size = sizeof grouping,
                              .aggregates = option_value(invocation->arguments, OPTION_AGG),
                              .by = option_value(invocation->arguments, OPTION_BY),
                              .every = option_value(invocation->arguments, OPTION_EVERY)};
    struct selection selection;
    tsdb_cursor *cursor = NULL;

    if (!grouping.aggregates && (grouping.by || grouping.every))
        return FAIL(CLI_USAGE, "%s needs --agg, such as --agg count,mean", grouping.by ? "--by" : "--every");

    cli_status status = selection_open(&selection, invocation);
    if (status == CLI_OK)
        status = DATABASE_READ(database, grouping.aggregates
                                             ? tsdb_aggregate(database->db, &selection.points, &grouping, &cursor)
                                             : tsdb_read(database->db, &selection.points, NULL, &cursor));
    if (status == CLI_OK)
        status = result_print(invocation, cursor);

    tsdb_cursor_close(cursor);
    return status;
}

const struct command command_query = {
    .name = "query",
    .summary = "Print points, or aggregates of them",
    .usage = "  tsdb-cli query DB [OPTION]...\n"
             "  tsdb-cli query DB --agg LIST [--by KEYS] [--every SPAN] [OPTION]...\n",
    .details = "Without --agg the columns are tag, metric, time and value. With it they are the\n"
               "keys, the bucket's start if there is --every, and the aggregates.\n",
    .examples = "  tsdb-cli query db --tag kitchen --from -6h\n"
                "  tsdb-cli query db --metric temperature --every 1d --agg count,mean,min,max\n"
                "  tsdb-cli query db --agg count --by none --format json\n",
    .options = WITH_SELECTION | WITH(OPTION_AGG) | WITH(OPTION_BY) | WITH(OPTION_EVERY),
    .run = run_query,
};
