/* tsdb-cli import: files, each stored whole or not at all. */
#include "tools/cli/command.h"
#include "tools/cli/inputs.h"
#include "tools/cli/losses.h"
#include "tools/cli/signals.h"
#include "tools/import/clock.h"
#include "tools/import/rejects.h"
#include "tools/import/sink.h"
#include "tools/import/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Enough to show what is wrong with a file, without scrolling the rest away. */
#define SKIPPED_ROWS_SHOWN 5

struct tally {
    uint64_t points; /* stored */
    uint64_t expired;
    uint64_t rejected;
    struct cell_counts cells;
};

struct import {
    struct long_table_options options;
    bool skip_bad;
    struct inputs inputs;
    struct rejects rejects;

    struct sink *sink; /* NULL in a dry run, which has the next two instead */
    struct survey survey;
    struct printer printer;

    struct tally total; /* of the files that succeeded */
    size_t files_done;
    uint64_t bytes_done;
};

/* One input while it is being read. */
struct reading {
    const char *name;
    struct long_table table;
    uint64_t points;
    uint64_t expired; /* of those */
    uint64_t rejected;
    struct problem problem;
};

static void skip_row(struct import *import, struct reading *reading)
{
    if (reading->rejected++ < SKIPPED_ROWS_SHOWN)
        report("%s: skipped %s", reading->name, reading->problem.text);
    rejects_add(&import->rejects, &reading->table);
}

static import_status read_rows(struct import *import, struct reading *reading)
{
    struct problem *problem = &reading->problem;
    import_status status = IMPORT_OK;
    struct record record;

    /* The signal is checked last, since Ctrl-C also ends a pipe, and that end is not the end of the data. */
    while (status == IMPORT_OK) {
        status = long_table_next(&reading->table, &record, problem);
        if (signals_pending())
            return PROBLEM(problem, IMPORT_FAILED, "interrupted");
        if (status == IMPORT_OK) {
            reading->points++;
            status =
                import->sink ? sink_add(import->sink, &record, problem) : survey_add(&import->survey, &record, problem);
        } else if (status == IMPORT_BAD_ROW && import->skip_bad) {
            skip_row(import, reading);
            status = IMPORT_OK;
        } else if (status == IMPORT_AGAIN) {
            report_progress(import->bytes_done + source_position(reading->table.source),
                            import->inputs.has_stream ? 0 : import->inputs.bytes,
                            import->total.points + reading->points);
            status = IMPORT_OK;
        }
    }
    return status == IMPORT_END ? IMPORT_OK : status;
}

static void report_reading(const struct reading *reading)
{
    const struct long_table *table = &reading->table;
    enum time_unit unit = table->options.time_unit != UNIT_NONE ? table->options.time_unit : table->guessed_unit;
    struct buffer columns = {0};

    for (size_t i = 0; i < table->layout.width; i++) {
        const char *name = layout_column_name(&table->layout, i);
        buffer_add_text(&columns, i > 0 ? "," : "");
        buffer_add_text(&columns, *name ? name : "(ignored)");
    }
    report("%s: %" PRIu64 " point%s; %slong CSV, %s %s%s%s", reading->name, reading->points, plural(reading->points),
           source_is_gzip(table->source) ? "gzip, " : "", table->has_header ? "header" : "no header, read as",
           buffer_text(&columns), unit != UNIT_NONE ? "; epoch times in " : "", time_unit_name(unit));
    buffer_free(&columns);
}

static void survey_begin(struct printer *printer, struct style style)
{
    static const char *const headings[] = {"file", "tag", "metric", "count", "first", "last"};
    const size_t count = sizeof headings / sizeof *headings;

    printer_begin(printer, style, count);
    for (size_t i = 0; i < count; i++)
        printer_heading(printer, headings[i]);
}

static void survey_print(struct printer *printer, const struct survey *survey, const char *file)
{
    for (uint32_t number = 0; number < survey->series.count; number++) {
        const char *tag = NULL, *metric = NULL;
        struct extent extent = survey_at(survey, number, &tag, &metric);

        printer_name(printer, file);
        printer_name(printer, tag);
        printer_name(printer, metric);
        printer_integer(printer, (int64_t)extent.count);
        printer_time(printer, extent.first);
        printer_time(printer, extent.last);
    }
}

static void accept_file(struct import *import, const struct reading *reading)
{
    struct tally *total = &import->total;

    report_reading(reading);
    survey_print(&import->printer, &import->survey, reading->name);
    if (reading->expired > 0)
        report("%s: %" PRIu64 " of them too old for the retention", reading->name, reading->expired);
    total->points += reading->points - reading->expired;
    total->expired += reading->expired;
    total->rejected += reading->rejected;
    total->cells.missing += reading->table.counts.missing;
    total->cells.ignored += reading->table.counts.ignored;
    total->cells.rounded += reading->table.counts.rounded;
    import->files_done++;
}

static import_status import_file(struct import *import, const struct input *input)
{
    struct reading reading = {.name = input->path ? input->path : "stdin"};
    struct problem *problem = &reading.problem;
    int descriptor = input->path ? open(input->path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;

    import_status status = descriptor >= 0 ? long_table_open(&reading.table, descriptor, import->options, problem)
                                           : PROBLEM(problem, IMPORT_BAD_FILE, "cannot open: %s", strerror(errno));
    if (status == IMPORT_OK)
        status = read_rows(import, &reading);
    if (status == IMPORT_OK)
        status = rejects_flush(&import->rejects, problem);
    if (status == IMPORT_OK && import->sink)
        status = sink_commit(import->sink, &reading.expired, problem);

    if (status == IMPORT_OK)
        accept_file(import, &reading);
    else
        report("tsdb-cli: %s: %s. The file is not stored%s", reading.name, problem->text,
               status == IMPORT_BAD_ROW ? "; --skip-bad goes on past bad rows." : ".");

    import->bytes_done += (uint64_t)input->file.st_size;
    if (import->sink)
        sink_discard(import->sink);
    survey_free(&import->survey);
    long_table_close(&reading.table);
    if (input->path && descriptor >= 0)
        close(descriptor);
    return status;
}

static cli_status import_files(struct import *import)
{
    const struct tally *total = &import->total;
    size_t count = import->inputs.count;

    signals_defer();
    for (size_t i = 0; i < count; i++)
        if (import_file(import, &import->inputs.items[i]) == IMPORT_FAILED)
            break;
    if (import->files_done == 0)
        return CLI_FAILED;

    warn_of_rounding(total->cells.rounded);
    warn_of_expiry(total->expired);
    if (import->files_done < count)
        report("tsdb-cli: %zu of %zu files not stored", count - import->files_done, count);
    report("%" PRIu64 " point%s %s, %" PRIu64 " cell%s missing, %" PRIu64 " text cell%s ignored, %" PRIu64
           " row%s rejected",
           total->points, plural(total->points), import->sink ? "stored" : "would be stored", total->cells.missing,
           plural(total->cells.missing), total->cells.ignored, plural(total->cells.ignored), total->rejected,
           plural(total->rejected));
    return import->files_done == count ? CLI_OK : CLI_FAILED;
}

static cli_status open_rejects(struct import *import, const char *path)
{
    struct problem problem;

    if (inputs_include(&import->inputs, path))
        return FAIL(CLI_USAGE, "--rejects would overwrite the input '%s'; name another file", path);
    return rejects_open(&import->rejects, path, &problem) == IMPORT_OK ? CLI_OK : FAIL(CLI_FAILED, "%s", problem.text);
}

static cli_status dry_run(struct import *import, struct style style)
{
    survey_begin(&import->printer, style);
    cli_status status = import_files(import);
    cli_status printed = printer_end(&import->printer, import->files_done > 0 ? CLI_OK : status);
    return status == CLI_OK ? printed : status;
}

static cli_status store(struct import *import, struct database *database)
{
    import->sink = sink_create(database_get, database);
    if (!import->sink)
        return FAIL_NO_MEMORY();

    cli_status status = import_files(import);
    database->input_seconds -= sink_seconds(import->sink);
    sink_free(import->sink);
    return status;
}

static cli_status run_import(struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    const char *rejects = option_value(arguments, OPTION_REJECTS);
    struct import import = {
        .options = {.time_unit = invocation->time_unit, .keep_nan = option_value(arguments, OPTION_KEEP_NAN) != NULL},
        .skip_bad = rejects || option_value(arguments, OPTION_SKIP_BAD)};
    double start = clock_seconds();

    if (invocation->operands.count == 0)
        return FAIL(CLI_USAGE, "import needs DB and then files, directories, or - for stdin");

    cli_status status = inputs_find(&import.inputs, &invocation->operands);
    if (status == CLI_OK && rejects)
        status = open_rejects(&import, rejects);
    if (status == CLI_OK)
        status = option_value(arguments, OPTION_DRY_RUN) ? dry_run(&import, invocation->style)
                                                         : store(&import, &invocation->database);
    invocation->database.input_seconds += clock_seconds() - start;

    rejects_close(&import.rejects);
    inputs_free(&import.inputs);
    return status;
}

const struct command command_import = {
    .name = "import",
    .summary = "Store CSV files, each whole or not at all",
    .usage = "  tsdb-cli import DB FILE|DIR|- ... [OPTION]...\n",
    .details = "A file is CSV, plain or gzip, with the columns tag, metric, time and value: in\n"
               "that order, or in any order under a header. Times are RFC 3339, dates or epoch\n"
               "numbers. A directory stands for the .csv and .csv.gz files below it. Points\n"
               "that are too old for a rule of retain are left out, with a warning.\n",
    .examples = "  tsdb-cli import db log.csv --dry-run\n"
                "  tsdb-cli import db logs/ --time-unit ms --rejects bad.txt\n"
                "  tsdb-cli query db --tag kitchen | tsdb-cli import kitchen-db - --keep-nan\n",
    .options = WITH(OPTION_TIME_UNIT) | WITH(OPTION_KEEP_NAN) | WITH(OPTION_SKIP_BAD) | WITH(OPTION_REJECTS) |
               WITH(OPTION_DRY_RUN),
    .most_operands = SIZE_MAX,
    .access = ACCESS_CREATE,
    .run = run_import,
};
