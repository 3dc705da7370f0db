/* tsdb-cli import: files, each stored whole or not at all. */
#include "tools/cli/importing/import_report.h"
#include "tools/cli/invocation/command.h"
#include "tools/cli/invocation/signals.h"
#include "tools/import/pipeline/importer.h"
#include "tools/import/run/settings.h"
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
    struct import_settings settings;
    struct inputs inputs;
    struct rejects rejects;
    struct import_report report;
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
        bool large = (double)points / (double)bytes * (double)import->inputs.bytes > GPU_POINTS;
        import->gpu =
            large && pthread_create(&import->gpu_starter, NULL, gpu_start, NULL) == 0 ? GPU_STARTING : GPU_UNWANTED;
    }
    report_progress(bytes, import->inputs.has_stream ? 0 : import->inputs.bytes, clock_seconds() - import->start);
    return !signals_pending();
}

static void file_heard(void *context, const struct input *input, struct outcome *outcome,
                       const struct summary_sink *summary)
{
    import_report_file(&((struct import *)context)->report, input, outcome, summary);
}

static void commit_heard(void *context, uint64_t expired, uint64_t replaced_across)
{
    struct import_report *report = &((struct import *)context)->report;

    report->expired += expired;
    report->replaced_across += replaced_across;
}

static tool_status import_files(struct import *import, struct db_sink *sink, struct style style)
{
    struct listener listener = {import, import_watch, file_heard, commit_heard};
    struct problem problem;

#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, ARENAS_MAX);
#endif
    import_report_begin(&import->report, !sink, style);
    signals_defer();
    if (import_inputs(&import->settings.plan, import->inputs.items, import->inputs.count, sink, &listener, &problem) !=
        IMPORT_OK)
        report("tsdb-cli: %s", problem.text);
    if (import->gpu == GPU_STARTING)
        pthread_join(import->gpu_starter, NULL);
    return import_report_end(&import->report, import->inputs.count);
}

static tool_status store(struct import *import, struct invocation *invocation)
{
    struct database *database = &invocation->database;
    struct db_sink *sink = db_sink_create(database_get, database);

    if (!sink)
        return FAIL_NO_MEMORY();
    database->memory_bytes = LOAD_MEMORY_BYTES;
    import->gpu = database->device == TSDB_DEVICE_AUTO ? GPU_UNDECIDED : GPU_UNWANTED;

    tool_status status = import_files(import, sink, invocation->style);
    database->input_seconds -= db_sink_seconds(sink);
    db_sink_free(sink);
    return status;
}

/* Reads the options, finds the inputs, and opens the file for rejected rows. */
static import_status import_prepare(struct import *import, const struct invocation *invocation, struct problem *problem)
{
    const struct words *options = &invocation->arguments->of_import, *paths = &invocation->operands;
    struct import_settings *settings = &import->settings;
    const struct buffer *notes = &import->inputs.notes;
    import_status status = IMPORT_OK;

    for (size_t i = 0; status == IMPORT_OK && i < options->count; i += 2)
        status = import_settings_apply(settings, options->items[i], options->items[i + 1], problem);
    if (status == IMPORT_OK)
        status = import_settings_finish(settings, problem);
    if (status == IMPORT_OK)
        status = inputs_find(&import->inputs, paths->items, paths->count, invocation->database.path,
                             settings->rejects_path, problem);
    for (size_t at = 0; at < notes->length; at += strlen(notes->bytes + at) + 1)
        report("%s", notes->bytes + at);
    if (status == IMPORT_OK)
        status = import_settings_tag(settings, &import->inputs, problem);
    if (status == IMPORT_OK && settings->rejects_path) {
        status = rejects_open(&import->rejects, settings->rejects_path, problem);
        settings->plan.rejects = status == IMPORT_OK ? &import->rejects : NULL;
    }
    settings->plan.snappy = invocation->database.snappy;
    settings->plan.wants_time_ranges = import->inputs.stems.count < import->inputs.count;
    return status;
}

static tool_status run_import(struct invocation *invocation)
{
    struct import import = {.start = clock_seconds()};
    struct problem problem;

    if (invocation->operands.count == 0)
        return FAIL(TOOL_USAGE, "import needs DB and then files, directories, or - for stdin");

    import_status prepared = import_prepare(&import, invocation, &problem);
    invocation->database.threads = import.settings.threads;

    tool_status status = prepared != IMPORT_OK
                             ? FAIL(prepared == IMPORT_BAD_OPTION ? TOOL_USAGE : TOOL_FAILED, "%s", problem.text)
                         : import.settings.is_dry_run ? import_files(&import, NULL, invocation->style)
                                                      : store(&import, invocation);
    invocation->database.input_seconds += clock_seconds() - import.start;

    if (import.settings.plan.rejects)
        rejects_close(&import.rejects);
    inputs_free(&import.inputs);
    import_settings_free(&import.settings);
    return status;
}

const struct command command_import = {
    .name = "import",
    .summary = "Store logs and tables, each file whole or not at all",
    .usage = "  tsdb-cli import DB FILE|DIR|- ... [OPTION]...\n",
    .details = "A file is a table (CSV, TSV or aligned columns, wide or long), JSON Lines, Influx\n"
               "line protocol, Prometheus text or Graphite plaintext: plain, gzip, zstd or framed\n"
               "Snappy. Its encoding, layout and times are detected and reported, and a doubt is\n"
               "an error that names the option to settle it. A directory stands for the data files\n"
               "below it. Points that are too old for a rule of retain are left out, with a warning.\n",
    .examples = "  tsdb-cli import db logs/\n"
                "  tsdb-cli import db log.csv --dry-run\n"
                "  tsdb-cli import db log.csv --tz Europe/Berlin --date-order dmy --rejects bad.csv\n"
                "  tsdb-cli import db sites/ --tag-from-filename 'sites/([^/]+)/'\n"
                "  tsdb-cli query db --tag kitchen | tsdb-cli import kitchen-db - --keep-nan\n",
    .most_operands = SIZE_MAX,
    .access = ACCESS_CREATE,
    .run = run_import,
};
