/* tsdb-cli import: files, each stored whole or not at all. */
#include "tools/cli/invocation/command.h"
#include "tools/cli/invocation/signals.h"
#include "tools/import/run/job.h"
#include "tools/text/clock.h"

#include <malloc.h>
#include <pthread.h>

/* For the library's batches. With the pipeline's blocks and CUDA's own share, the process stays under 1 GB. */
#define LOAD_MEMORY_BYTES ((uint64_t)512 << 20)

/* Any thread may encode a batch, after which its glibc arena would keep some 15 MB. Few arenas bound that. */
#define ARENAS_MAX 2

/* An import of this many points lasts longer than the start of CUDA, so that may as well begin at once. */
#define GPU_POINTS 1e8

/* Enough of the input to predict its points by. */
#define PREDICTING_BYTES ((uint64_t)8 << 20)

struct import {
    struct import_job job;
    struct database *database;
    struct printer printer; /* of a dry run's series */
    double start;

    enum { GPU_UNWANTED, GPU_UNDECIDED, GPU_STARTING } gpu;
    pthread_t gpu_starter;
};

static void *gpu_start(void *context)
{
    const char *name = NULL;

    (void)tsdb_gpu_name(&name);
    return context;
}

static bool import_watch(void *context, uint64_t bytes, uint64_t points)
{
    struct import *import = context;

    if (import->gpu == GPU_UNDECIDED && bytes >= PREDICTING_BYTES) {
        bool large = (double)points / (double)bytes * (double)import->job.inputs.bytes > GPU_POINTS;
        import->gpu =
            large && pthread_create(&import->gpu_starter, NULL, gpu_start, NULL) == 0 ? GPU_STARTING : GPU_UNWANTED;
    }
    report_progress(bytes, import->job.inputs.has_stream ? 0 : import->job.inputs.bytes,
                    clock_seconds() - import->start);
    return !signals_pending();
}

static tsdb_status import_open(void *context, tsdb_db **db)
{
    return database_get(((struct import *)context)->database, db);
}

static void line_print(void *context, bool is_complaint, const char *line)
{
    (void)context;
    report("%s%s", is_complaint ? "tsdb-cli: " : "", line);
}

static void series_print(void *context, const struct input *input, struct outcome *outcome,
                         const struct summary_sink *summary)
{
    struct printer *printer = &((struct import *)context)->printer;

    (void)outcome;
    for (uint32_t number = 0; summary && number < summary->series.count; number++) {
        const char *tag = NULL, *metric = NULL;
        struct series_summary extent = summary_sink_at(summary, number, &tag, &metric);

        printer_name(printer, input_name(input));
        printer_name(printer, tag);
        printer_name(printer, metric);
        printer_integer(printer, (int64_t)extent.count);
        printer_time(printer, extent.first);
        printer_time(printer, extent.last);
    }
}

static tool_status rehearse(struct import *import, struct style style)
{
    static const char *const headings[] = {"file", "tag", "metric", "count", "first", "last"};
    const size_t count = sizeof headings / sizeof *headings;

    import->database->access = ACCESS_READ;
    printer_begin(&import->printer, style, count);
    for (size_t i = 0; i < count; i++)
        printer_heading(&import->printer, headings[i]);

    bool is_whole = import_job_run(&import->job, import->database->snappy);
    tool_status printed = printer_end(&import->printer, is_whole || import->job.report.stored ? TOOL_OK : TOOL_FAILED);
    return is_whole ? printed : TOOL_FAILED;
}

static tool_status store(struct import *import)
{
    import->database->memory_bytes = LOAD_MEMORY_BYTES;
    import->gpu = import->database->device == TSDB_DEVICE_AUTO ? GPU_UNDECIDED : GPU_UNWANTED;

    bool is_whole = import_job_run(&import->job, import->database->snappy);
    if (import->gpu == GPU_STARTING)
        pthread_join(import->gpu_starter, NULL);
    return is_whole ? TOOL_OK : TOOL_FAILED;
}

static tool_status import_prepare(struct import_job *job, const struct invocation *invocation)
{
    const struct words *options = &invocation->arguments->of_import, *paths = &invocation->operands;
    import_status status = IMPORT_OK;
    struct problem problem;

    if (paths->count == 0)
        return FAIL(TOOL_USAGE, "import needs DB and then files, directories, or - for stdin");
    for (size_t i = 0; status == IMPORT_OK && i < options->count; i += 2)
        status = import_settings_apply(&job->settings, options->items[i], options->items[i + 1], &problem);
    if (status == IMPORT_OK)
        status = import_job_prepare(job, paths->items, paths->count, invocation->database.path, &problem);
    return status == IMPORT_OK ? TOOL_OK
                               : FAIL(status == IMPORT_BAD_OPTION ? TOOL_USAGE : TOOL_FAILED, "%s", problem.text);
}

static tool_status run_import(struct invocation *invocation)
{
    struct database *database = &invocation->database;
    struct import import = {.job = {&import, import_open, line_print, import_watch, .file = series_print},
                            .database = database,
                            .start = clock_seconds()};

    tool_status status = import_prepare(&import.job, invocation);
    if (status == TOOL_OK) {
#ifdef M_ARENA_MAX
        mallopt(M_ARENA_MAX, ARENAS_MAX);
#endif
        signals_defer();
        database->threads = import.job.settings.threads;
        status = import.job.settings.is_dry_run ? rehearse(&import, invocation->style) : store(&import);
    }
    database->input_seconds += clock_seconds() - import.start - import.job.sink_seconds;
    import_job_free(&import.job);
    return status;
}

const struct command command_import = {
    .name = "import",
    .summary = "Store logs and tables, each file whole or not at all",
    .usage = "  tsdb-cli import DB FILE|DIR|- ... [OPTION]...\n",
    .details = "A file is a table (CSV, TSV or aligned columns, wide or long), JSON, Influx\n"
               "line protocol, Prometheus text or Graphite plaintext: plain, gzip, zstd, xz, bzip2\n"
               "or framed Snappy. It may also be an .xlsx workbook, or a zip or tar archive.\n"
               "Its encoding, layout and times are detected and reported, and a doubt is\n"
               "an error that names the option to settle it. A directory stands for the data files\n"
               "below it. Points that are too old for a rule of retain are left out, with a warning.\n"
               "A table that would replace a different value is refused, unless you add --overwrite.\n",
    .examples = "  tsdb-cli import db logs/\n"
                "  tsdb-cli import db log.csv --dry-run\n"
                "  tsdb-cli import db log.csv --tz Europe/Berlin --date-order dmy --rejects bad.csv\n"
                "  tsdb-cli import db sites/ --tag-from-filename 'sites/([^/]+)/'\n"
                "  tsdb-cli query db --tag kitchen | tsdb-cli import kitchen-db - --keep-nan\n",
    .most_operands = SIZE_MAX,
    .access = ACCESS_CREATE,
    .run = run_import,
};
