/* Row W3: tsdb-cli imports the fleet from a long CSV file and from a wide one, timed as a whole process. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "codec_gpu/runtime/inline.h"
#include "tools/bench/fleet_csv.h"
#include "tools/bench/peer_duckdb.h"
#include "tools/bench/process.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"

#define FULL_BYTES 2e9
/* A batch has enough scrapes for all threads to format some. */
#define BATCH_SCRAPES 64
/* An import takes seconds, so tsdb's and DuckDB's are each repeated at most this often. */
#define MOST_RUNS 3U

static const struct layout {
    const char *name;
    bool wide;
    double point_bytes; /* on average */
} layouts[] = {{"fleet, long CSV", false, 45.63}, {"fleet, wide CSV", true, 8.97}};

struct importing {
    const struct workload *fleet;
    const char *path, *device;
    double cpu_seconds, peak_bytes; /* the last run's, and the greatest */
    double bits;                    /* 0 until a result has been checked */
};

static void times_verify(const struct workload *fleet, tsdb_db *db)
{
    enum { FIRST = 3, LAST };
    struct rows rows = {0};

    for (must(tsdb_series(db, NULL, &rows.cursor)); rows_step(&rows);)
        if ((int64_t)rows_bits(&rows, FIRST) != fleet_time(0) ||
            (int64_t)rows_bits(&rows, LAST) != fleet_time(fleet_scrapes(fleet) - 1))
            die("an imported series has the wrong times");
}

/* Checks that the import gave each name the fleet's id for it, since the expected answers are looked up by id. */
static void names_verify(tsdb_db *db, tsdb_kind kind, uint32_t count)
{
    for (uint32_t id = 0, found; id < count; id++) {
        char name[WORKLOAD_NAME_BYTES];
        workload_name(kind, id, name);
        must(tsdb_lookup(db, kind, name, &found));
        if (found != id)
            die("the import gave %s the id %u", name, found);
    }
}

static unsigned run_count(void)
{
    return MIN(settings.repeats, MOST_RUNS);
}

static double import_trial(struct importing *importing)
{
    const struct workload *fleet = importing->fleet;

    struct process_cost cost = process_measure("tsdb-cli", (const char *[]){"import", scratch_make(), importing->path,
                                                                            "--device", importing->device, "--threads",
                                                                            spelled("%u", settings.threads), NULL});
    importing->cpu_seconds = cost.cpu_seconds;
    importing->peak_bytes = MAX(importing->peak_bytes, cost.peak_bytes);
    if (importing->bits == 0) {
        tsdb_db *db = scratch_handle(TSDB_DEVICE_CPU);
        tsdb_stats stats = workload_stats(fleet, db);
        names_verify(db, TSDB_TAG, fleet->tag_count);
        names_verify(db, TSDB_METRIC, fleet->metric_count);
        workload_verify(fleet, db);
        times_verify(fleet, db);
        importing->bits = stats_bits(&stats);
        must(tsdb_close(db));
    }
    scratch_remove();
    return cost.seconds;
}

static void device_measure(const struct layout *layout, struct importing importing, double gigabytes,
                           double peer_seconds)
{
    double trials[MOST_RUNS];

    for (unsigned i = 0; i < run_count(); i++)
        trials[i] = import_trial(&importing);
    double seconds = median_of(trials, run_count());
    const char *detail = spelled("%.3g GB in %.3g s (%.3g s of CPU); peak resident %.0f MB; %.2f bits a point",
                                 gigabytes, seconds, importing.cpu_seconds, importing.peak_bytes / 1e6, importing.bits);
    report((struct measurement){"W3", layout->name, spelled("import --device %s", importing.device),
                                importing.fleet->points, gigabytes / seconds, "GB/s", "DuckDB",
                                gigabytes / peer_seconds, detail});
}

static char csv_folder[PATH_MAX], csv_path[PATH_MAX + 16];

static void csv_remove(void)
{
    (void)unlink(csv_path);
    (void)rmdir(csv_folder);
}

static void layout_measure(const struct layout *layout)
{
    uint64_t points = settings.megabytes ? (uint64_t)((double)settings.megabytes * 1e6 / layout->point_bytes)
                                         : row_points((uint64_t)(FULL_BYTES / layout->point_bytes));
    struct workload *fleet = fleet_new(FLEET_HOSTS, points, BATCH_SCRAPES);
    double gigabytes = (double)fleet_csv_write(fleet, layout->wide, csv_path) / 1e9;
    double peer_seconds = duckdb_import_seconds(fleet, csv_path, run_count());

    if (settings.gpu)
        device_measure(layout, (struct importing){fleet, csv_path, .device = "auto"}, gigabytes, peer_seconds);
    device_measure(layout, (struct importing){fleet, csv_path, .device = "cpu"}, gigabytes, peer_seconds);
    (void)unlink(csv_path);
    workload_free(fleet);
}

void imports_run(void)
{
    (void)snprintf(csv_folder, sizeof csv_folder, "%s/tsdb-bench-XXXXXX", settings.directory);
    if (!mkdtemp(csv_folder) || atexit(csv_remove) != 0)
        die("cannot make a file in %s; name another folder with --dir", settings.directory);
    (void)snprintf(csv_path, sizeof csv_path, "%s/fleet.csv", csv_folder);
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++)
        layout_measure(&layouts[i]);
}
