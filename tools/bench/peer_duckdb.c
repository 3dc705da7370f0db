/* Hands rows to the Python script that runs DuckDB, in a file in memory, and checks its answer. */
#include "tools/bench/peer_duckdb.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "codec_gpu/runtime/threads.h"
#include "tools/bench/process.h"

#define ROW_BYTES (2 * sizeof(uint64_t) + 2 * sizeof(uint32_t))
/* Enough to keep every thread busy to the end. */
#define COPY_TASKS 256

struct duckdb {
    const struct workload *workload;
    int file;
    struct workload_batch rows; /* in the file's map: times, values, tags and then metrics */
};

struct duckdb *duckdb_new(const struct workload *workload)
{
    FILE *installed = script_run("duckdb", (const char *[]){NULL}, STDIN_FILENO);
    size_t points = workload->points;

    if (!installed)
        return NULL;
    (void)fclose(installed);

    struct duckdb *peer = must_allocate(1, sizeof *peer);
    *peer = (struct duckdb){workload, .file = memfd_create("rows", MFD_CLOEXEC)};
    if (peer->file < 0 || ftruncate(peer->file, (off_t)(points * ROW_BYTES)) != 0)
        die("cannot make a temporary file for DuckDB");
    void *map = mmap(NULL, points * ROW_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, peer->file, 0);
    if (map == MAP_FAILED)
        die("out of memory for DuckDB's rows; try fewer --points");
    peer->rows.times = map;
    peer->rows.values = (void *)(peer->rows.times + points);
    peer->rows.tags = (void *)(peer->rows.values + points);
    peer->rows.metrics = peer->rows.tags + points;
    return peer;
}

void duckdb_free(struct duckdb *peer)
{
    munmap(peer->rows.times, peer->workload->points * ROW_BYTES);
    close(peer->file);
    free(peer);
}

static codec_status rows_copy(void *context, size_t task, unsigned worker)
{
    const struct duckdb *peer = context;
    const struct workload_batch from = peer->workload->batch, to = peer->rows;
    size_t each = from.count / from.interleaved, end = part_begin(from.count, COPY_TASKS, task + 1);

    (void)worker;
    for (size_t i = part_begin(from.count, COPY_TASKS, task); i < end; i++) {
        size_t row = i % each * from.interleaved + i / each, place = to.count + i;
        to.times[place] = from.times[row];
        to.values[place] = from.values[row];
        to.tags[place] = from.tags[row];
        to.metrics[place] = from.metrics[row];
    }
    return CODEC_OK;
}

void duckdb_add(void *peer)
{
    struct duckdb *duckdb = peer;

    must(parallel_for(threads_available(), COPY_TASKS, rows_copy, duckdb));
    duckdb->rows.count += duckdb->workload->batch.count;
}

double duckdb_by_series_seconds(struct duckdb *peer)
{
    const char *arguments[] = {settings.directory, spelled("%u", settings.threads), spelled("%u", settings.repeats),
                               NULL};
    FILE *output = script_run("duckdb", arguments, peer->file);
    struct series_check check = series_check_begin(peer->workload, "DuckDB", PEER_TOLERANCE);
    double seconds, row[SERIES_COLUMNS];

    if (!output || fread(&seconds, sizeof seconds, 1, output) != 1)
        die("DuckDB's script gave no figures");
    while (fread(row, sizeof row, 1, output) == 1)
        series_check_row(&check, row);
    series_check_end(&check);
    (void)fclose(output);
    return seconds;
}

double duckdb_import_seconds(const struct workload *workload, const char *path, unsigned runs)
{
    enum { SECONDS, COUNT, SUM, MIN, MAX, FIGURES };
    const char *arguments[] = {settings.directory, spelled("%u", settings.threads), spelled("%u", runs), path, NULL};
    struct truth total = workload_total(workload);
    double figures[FIGURES] = {0};

    if (output_take(script_run("duckdb", arguments, STDIN_FILENO), figures, sizeof figures) &&
        !truth_agrees(&total, (uint64_t)figures[COUNT], figures[SUM], figures[MIN], figures[MAX], PEER_TOLERANCE))
        die("DuckDB's import is wrong");
    return figures[SECONDS];
}
