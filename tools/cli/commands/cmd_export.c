/* tsdb-cli export: writes points, or a table of them or of their aggregates, to a file, in the format that its name
 * asks for. */
#include "tools/cli/invocation/command.h"
#include "tools/cli/invocation/outfile.h"
#include "tools/output/export/exporter.h"

/* Takes the ending off the name, if it has that one in any letter case. */
static bool ending_take(struct slice *name, const char *ending)
{
    size_t length = strlen(ending);
    bool found = name->length >= length && slice_is_word(slice_from(*name, name->length - length), ending);

    name->length -= found ? length : 0;
    return found;
}

static tool_status read_endings(const char *path, struct export_plan *plan)
{
    struct slice name = slice_of(path);

    for (const struct export_compression *compression = export_compressions; compression->ending && !plan->compression;
         compression++)
        plan->compression = ending_take(&name, compression->ending) ? compression : NULL;
    for (plan->format = export_formats; plan->format->ending; plan->format++)
        if (ending_take(&name, plan->format->ending))
            return TOOL_OK;
    return FAIL(TOOL_USAGE,
                "'%s' names no format; end it in .csv, .jsonl or .lp, and then optionally .gz, .zst or .sz%s", path,
                strcmp(path, "-") == 0           ? ". For stdout, use tsdb-cli query"
                : ending_take(&name, ".xlsx")    ? ". Excel opens a .csv of --wide"
                : ending_take(&name, ".parquet") ? ". DuckDB writes Parquet, with tsdb's extension"
                                                 : "");
}

static tool_status write_file(void *file, struct slice bytes)
{
    return outfile_write(file, bytes);
}

/* Any result but a list of points is written as query prints it. */
static tool_status plan_table(const struct request *request, struct export_plan *plan)
{
    plan->is_table = request->is_wide || request->grouping.aggregates;
    plan->style.format = plan->format->of_tables;
    plan->style.is_wide_export = request->is_wide;
    if (plan->is_table && plan->style.format == FORMAT_TABLE)
        return FAIL(TOOL_USAGE, "%s holds only points; for %s, end the file in .csv or .jsonl", plan->format->ending,
                    request->is_wide ? "--wide" : "--agg");
    return TOOL_OK;
}

static tool_status export_start(struct invocation *invocation, const struct request *request, struct result *result)
{
    const tsdb_selection *points = &request->selection.points;
    tool_status status = database_open(&invocation->database);

    if (status != TOOL_OK)
        return status;
    hint_at_selection(result->context, points);
    status = QUERY_CALL(result->context, request_start(request, result->context->db, NULL, &result->cursor));
    if (status == TOOL_OK)
        status = result_peek(result);
    if (status == TOOL_OK)
        hint_at_labels(result, request);
    if (status == TOOL_OK && result->rows_ahead == 0)
        hint_at_nothing(result->context, points);
    return status;
}

static tool_status run_export(struct invocation *invocation)
{
    struct result result = {.context = &invocation->database.queries, .limit = NO_LIMIT};
    struct export_plan plan = {.snappy = invocation->database.snappy, .style = invocation->style};
    struct outfile *file = NULL;
    struct request request;
    uint64_t rows = 0;

    if (invocation->operands.count == 0)
        return FAIL(TOOL_USAGE, "export needs DB and then a file, such as points.csv.gz");
    if (option_value(invocation->arguments, OPTION_FORMAT))
        return FAIL(TOOL_USAGE, "export takes its format from the file's ending; drop --format");

    const char *path = invocation->operands.items[0];
    tool_status status = read_endings(path, &plan);
    if (status == TOOL_OK)
        status = outfile_open(path, "write", &file);
    invocation->channel = (struct channel){write_file, channel_unwatched.progress, channel_unwatched.message, file};
    if (status == TOOL_OK)
        status = invocation_read_request(invocation, REQUEST_QUERY, &request);
    if (status == TOOL_OK)
        status = plan_table(&request, &plan);
    if (status == TOOL_OK)
        status = export_start(invocation, &request, &result);
    if (status == TOOL_OK)
        status = exporter_run(plan, &result, &rows);
    status = outfile_close(file, status);
    if (status == TOOL_OK)
        report("%llu %s%s written to '%s'", (unsigned long long)rows, plan.is_table ? "row" : "point", plural(rows),
               path);

    tsdb_cursor_close(result.cursor);
    return status;
}

const struct command command_export = {
    .name = "export",
    .summary = "Write points, or aggregates of them, to a file",
    .usage = "  tsdb-cli export DB FILE [OPTION]...\n",
    .details = "FILE ends in .csv, .jsonl or .lp (Influx line protocol), and then optionally in .gz,\n"
               ".zst or .sz (framed Snappy). It holds the selected points, as of one commit. It\n"
               "appears whole or not at all, and replaces any file of its name. import --keep-nan\n"
               "reads it back exactly. Line protocol leaves out Prometheus's stale markers, and any\n"
               "other point that it cannot hold, such as NaN, fails the export.\n\n"
               "--agg and --wide are as for query. A wide file has each time's zone in the column\n"
               "utc_offset. In a .csv the times themselves have none, which suits spreadsheets.\n",
    .examples = "  tsdb-cli export db points.csv.gz\n"
                "  tsdb-cli export db --tag kitchen --from 2024-01-01 kitchen.jsonl.zst\n"
                "  tsdb-cli export db daily.csv --every 1d --tz Europe/Berlin --agg mean --wide\n",
    .options = WITH_SELECTION | WITH_GROUPING | WITH(OPTION_WIDE),
    .most_operands = 1,
    .run = run_export,
};
