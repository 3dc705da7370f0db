/* Row P1: queries through the Python package, which end with an Arrow table, beside the same through tsdb.h.
 *
 * C is timed in two ways. Visiting, it fetches every batch and each distinct id's name, and reads no other cell.
 * Keeping, it also copies each column to an array, which it sizes and puts on huge pages as the package does. Every
 * side has a warm handle and the same settings of malloc, and its time includes freeing the result. */
#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/fleet.h"
#include "tools/bench/process.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"
#include "tools/text/buffer.h"

#define FULL_POINTS UINT64_C(100000000)
/* C and Python take turns, so that a slow spell of the machine does not fall on one of them alone. */
#define ROUNDS 3
/* In each round, C stops repeating a query after this long. python_queries.py has the same limit. */
#define ROUND_SECONDS 0.5
#define COLUMNS_MAX 6
#define HUGE_BUFFER_BYTES ((size_t)4 << 20)

/* Where glibc's thresholds end up once a process has freed large blocks, as this one has while loading. */
#define MMAP_THRESHOLD "33554432"
#define TRIM_THRESHOLD "67108864"

enum side { VISITING, KEEPING, PYTHON, SIDES };

struct trial {
    const char *name; /* python_queries.py has the same query under it */
    struct request request;
    bool keeps;
};

static void column_keep(struct buffer *kept, const tsdb_column *column, size_t rows, size_t ready)
{
    size_t width = column->ids ? sizeof *column->ids : sizeof(double), before = kept->capacity;
    const void *numbers = column->doubles ? (const void *)column->doubles : column->integers;

    if (!(before == 0 ? buffer_allot : buffer_reserve)(kept, (rows + ready) * width))
        die("out of memory for a result; try fewer --points");
    if (kept->capacity != before && kept->capacity >= HUGE_BUFFER_BYTES) {
        size_t lead = (uintptr_t)kept->bytes % (size_t)getpagesize();
        (void)madvise(kept->bytes - lead, kept->capacity + lead, MADV_HUGEPAGE);
    }
    buffer_add(kept, column->ids ? column->ids : numbers, rows * width);
}

static void names_fetch(tsdb_db *db, const tsdb_column *column, size_t rows, const char *names[][FLEET_HOSTS])
{
    tsdb_kind kind = column->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC;
    const char **known = names[kind];
    const uint32_t *ids = column->ids;

    for (size_t row = 0; row < rows; row++)
        if (!known[ids[row]])
            must(tsdb_name(db, kind, ids[row], &known[ids[row]]));
}

static double trial_seconds(void *context)
{
    const struct trial *trial = context;
    const char *names[2][FLEET_HOSTS] = {0};
    struct buffer kept[COLUMNS_MAX] = {0};
    double start = clock_seconds();
    tsdb_cursor *cursor = request_start(&trial->request);

    for (size_t rows; (rows = rows_next(cursor)) > 0;) {
        for (size_t i = 0; i < tsdb_column_count(cursor); i++) {
            const tsdb_column *column = tsdb_column_at(cursor, i);
            if (column->ids)
                names_fetch(trial->request.db, column, rows, names);
            if (trial->keeps)
                column_keep(&kept[i], column, rows, tsdb_rows_ready(cursor));
        }
    }
    tsdb_cursor_close(cursor);
    for (size_t i = 0; i < COLUMNS_MAX; i++)
        buffer_free(&kept[i]);
    return clock_seconds() - start;
}

/* Gives 0 if there is no package, or python3 cannot import it. Checks the table if there is a digest. */
static double python_seconds(const struct trial *trial, const uint64_t *digest)
{
    struct {
        double seconds;
        uint64_t digest;
    } answer = {0};
    const char *arguments[] = {scratch_folder(),
                               trial->name,
                               settings.gpu ? "gpu" : "cpu",
                               spelled("%u", settings.threads),
                               spelled("%u", settings.repeats),
                               digest ? "check" : "",
                               NULL};

    if (output_take(script_run("python", arguments, STDIN_FILENO), &answer, sizeof answer) && digest &&
        answer.digest != *digest)
        die("%s: Python's table is not C's", trial->name);
    return answer.seconds;
}

static void trial_measure(const struct workload *fleet, struct trial trial)
{
    uint64_t digest = request_digest(&trial.request);
    uint64_t points = fleet->points / (trial.request.selection ? FLEET_METRICS : 1);
    double seconds[SIDES][ROUNDS];
    const char *rows = spelled("%zu rows", request_run(&trial.request));

    for (size_t round = 0; round < ROUNDS; round++) {
        seconds[PYTHON][round] = python_seconds(&trial, round == 0 ? &digest : NULL);
        if (seconds[PYTHON][round] == 0)
            die("P1 needs this build's Python package, and a python3 with NumPy and PyArrow");
        for (size_t side = VISITING; side <= KEEPING; side++) {
            trial.keeps = side == KEEPING;
            trial_seconds(&trial);
            seconds[side][round] = median_within(ROUND_SECONDS, trial_seconds, &trial);
        }
    }
    for (size_t side = VISITING; side <= KEEPING; side++)
        report((struct measurement){"P1", fleet->name, trial.name, points, median_of(seconds[PYTHON], ROUNDS) * 1e3,
                                    "ms", side == KEEPING ? "C, keeping the columns" : "C, visiting the batches",
                                    median_of(seconds[side], ROUNDS) * 1e3, rows});
}

/* Gives both processes the same thresholds of malloc. Otherwise the library would take page faults in the fresh Python
 * process that it does not take in this one. */
static void thresholds_equalize(void)
{
    mallopt(M_MMAP_THRESHOLD, (int)strtol(MMAP_THRESHOLD, NULL, 10));
    mallopt(M_TRIM_THRESHOLD, (int)strtol(TRIM_THRESHOLD, NULL, 10));
    if (setenv("MALLOC_MMAP_THRESHOLD_", MMAP_THRESHOLD, 1) != 0 ||
        setenv("MALLOC_TRIM_THRESHOLD_", TRIM_THRESHOLD, 1) != 0)
        die("cannot set malloc's thresholds for Python");
}

void python_queries_run(void)
{
    struct workload *fleet = fleet_new(FLEET_HOSTS, row_points(FULL_POINTS), LOAD_BATCH_SCRAPES);
    must(tsdb_close(workload_load(fleet, NULL, NULL)));

    tsdb_db *db = scratch_handle(settings_device());
    const tsdb_grouping by_hour = {.size = sizeof by_hour, .aggregates = "mean", .every = "1h"};
    const tsdb_selection metric = {.size = sizeof metric, .metrics = (const char *[]){"metric-0"}, .metric_count = 1};
    const tsdb_binning bins = {.size = sizeof bins, .bins = 256, .range = (double[]){FLEET_LEAST, FLEET_MOST}};
    const struct trial trials[] = {
        {.name = "aggregates by series", .request = {db, .grouping = &series_totals}},
        {.name = "mean by series and hour", .request = {db, .grouping = &by_hour}},
        {.name = "histogram of one metric", .request = {db, &metric, .binning = &bins}},
        {.name = "every point", .request = {.db = db}},
    };

    workload_verify(fleet, db);
    thresholds_equalize();
    for (size_t i = 0; i < sizeof trials / sizeof *trials; i++)
        trial_measure(fleet, trials[i]);
    scratch_close(db);
    workload_free(fleet);
}
