/* tsdb-cli export: writes points to a file, in the format that its name asks for. */
#include "tools/cli/result.h"
#include "tools/cli/selection.h"

/* Takes the ending off the name, if it has that one in any letter case. */
static bool ending_take(struct slice *name, const char *ending)
{
    size_t length = strlen(ending);
    bool found = name->length >= length && slice_is_word(slice_from(*name, name->length - length), ending);

    name->length -= found ? length : 0;
    return found;
}

static cli_status read_endings(const char *path, enum format *format, enum packing *packing)
{
    struct slice name = slice_of(path);

    *packing = ending_take(&name, ".gz") ? PACKING_GZIP : ending_take(&name, ".zst") ? PACKING_ZSTD : PACKING_NONE;
    if (ending_take(&name, ".csv"))
        *format = FORMAT_CSV;
    else if (ending_take(&name, ".jsonl"))
        *format = FORMAT_JSON;
    else
        return FAIL(CLI_USAGE, "'%s' names no format; end it in .csv or .jsonl, and then optionally .gz or .zst%s",
                    path, strcmp(path, "-") == 0 ? ". For stdout, use tsdb-cli query" : "");
    return CLI_OK;
}

static cli_status run_export(struct invocation *invocation)
{
    struct result result = {.database = &invocation->database, .limit = NO_LIMIT};
    struct style *style = &invocation->style;
    enum packing packing = PACKING_NONE;
    struct selection selection;

    if (invocation->operands.count == 0)
        return FAIL(CLI_USAGE, "export needs DB and then a file, such as points.csv.gz");
    if (option_value(invocation->arguments, OPTION_FORMAT))
        return FAIL(CLI_USAGE, "export takes its format from the file's ending; drop --format");

    const char *path = invocation->operands.items[0];
    cli_status status = read_endings(path, &style->format, &packing);
    if (status == CLI_OK)
        status = outfile_open(path, packing, &style->file);
    if (status == CLI_OK)
        status = selection_open(&selection, invocation);
    if (status == CLI_OK)
        status =
            DATABASE_READ(result.database, tsdb_read(result.database->db, &selection.points, NULL, &result.cursor));
    if (status == CLI_OK)
        status = result_print(&result, *style);
    status = outfile_close(style->file, status);
    if (status == CLI_OK && result.rows_given == 0)
        selection_hint_at_match(&selection, result.database);
    if (status == CLI_OK)
        report("%llu point%s written to '%s'", (unsigned long long)result.rows_given, plural(result.rows_given), path);

    tsdb_cursor_close(result.cursor);
    return status;
}

const struct command command_export = {
    .name = "export",
    .summary = "Write points to a file",
    .usage = "  tsdb-cli export DB FILE [OPTION]...\n",
    .details = "FILE ends in .csv or .jsonl, and then optionally in .gz or .zst. It holds the rows\n"
               "that query prints, as of one commit. It appears whole or not at all, and replaces\n"
               "any file of its name.\n",
    .examples = "  tsdb-cli export db points.csv.gz\n"
                "  tsdb-cli export db --tag kitchen --from 2024-01-01 kitchen.jsonl.zst\n",
    .options = WITH_SELECTION,
    .most_operands = 1,
    .run = run_export,
};
