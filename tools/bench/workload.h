/* A workload is a stream of records, with the right answers about them (the truth), computed without the library. */
#ifndef TOOLS_BENCH_WORKLOAD_H
#define TOOLS_BENCH_WORKLOAD_H

#include "codec_gpu/runtime/columns.h"
#include "tools/bench/bench.h"
#include "tools/bench/corpus.h"
#include "tools/bench/scratch.h"

struct truth {
    uint64_t count;
    long double sum, magnitudes;
    double min, max;
};

/* A value, and how often it occurs. */
struct occurrence {
    double value;
    uint64_t count;
};

struct workload_batch {
    uint32_t *tags, *metrics;
    int64_t *times;
    double *values;
    size_t count;
    size_t interleaved; /* how many series take turns, row by row; 1 if each series' rows lie together */
};

/* Tags and metrics are numbered from 0, as a new database numbers them. */
struct workload {
    const char *name;
    uint64_t points;
    uint32_t tag_count, metric_count;
    size_t series_count;
    size_t batch_points; /* the most in one batch */
    struct workload_batch batch;

    /* Fills the batch, and returns false at the end. */
    bool (*next)(struct workload *workload);
    /* truth and occurrence may be called once `next` has returned false. A missing series has a count of 0. */
    struct truth (*truth)(const struct workload *workload, uint32_t tag, uint32_t metric);
    struct occurrence (*occurrence)(const struct workload *workload, size_t index);
    size_t occurrence_count;
    void (*destroy)(struct workload *workload);
};

/* One set of the settings' corpus or, with NULL, all of them. It is repeated under new tags, in batches of about so
 * many points. */
struct workload *corpus_new(const struct corpus_set *set, uint64_t points, size_t batch_points);

void workload_allocate_batch(struct workload *workload);
/* Copies rows into the batch from place `start`, with `first_tag` added to their tags. */
void workload_batch_fill(const struct workload_batch *batch, size_t start, const struct columns *rows,
                         uint32_t first_tag);
void workload_free(struct workload *workload);

/* The name under which a tag or a metric is stored. */
#define WORKLOAD_NAME_BYTES 24
void workload_name(tsdb_kind kind, uint32_t id, char name[WORKLOAD_NAME_BYTES]);

void workload_intern(const struct workload *workload, tsdb_db *db);

/* Both append the current batch, and the second commits it. */
void workload_append(const struct workload *workload, tsdb_db *db);
void workload_commit(const struct workload *workload, tsdb_db *db);

/* Stores the whole workload in a new scratch database, and gives a fresh handle on that. There is no upkeep, so each
 * batch stays a segment whatever the policy for merges. `stored`, unless NULL, is called while each batch is current.
 */
tsdb_db *workload_load(struct workload *workload, void (*stored)(void *context), void *context);

/* Checks an answer to Q1, whoever gave it. A row has a tag, a metric, a count, a sum, a min and a max. */
#define SERIES_COLUMNS 6
struct series_check {
    const struct workload *workload;
    const char *whose;
    double tolerance;
    bool *seen;
    size_t count;
};
struct series_check series_check_begin(const struct workload *workload, const char *whose, double tolerance);
void series_check_row(struct series_check *check, const double row[SERIES_COLUMNS]);
void series_check_end(struct series_check *check);

/* Dies unless count, sum, min and max by series are all right. */
void workload_verify(const struct workload *workload, tsdb_db *db);

/* Returns the database's statistics, and dies unless they have the workload's numbers of points and series. */
tsdb_stats workload_stats(const struct workload *workload, tsdb_db *db);

static inline double stats_bits(const tsdb_stats *stats)
{
    return 8.0 * (double)stats->chunk_bytes / (double)stats->points;
}

struct truth truth_empty(void);
struct truth truth_of(const double *values, size_t count);
void truth_merge(struct truth *into, struct truth other);
struct truth workload_total(const struct workload *workload);

/* Whether a sum is within `tolerance` times the sum of the magnitudes. */
bool sum_agrees(long double sum, const struct truth *truth, double tolerance);

/* Whether four aggregates are right, the sum within `tolerance`. */
bool truth_agrees(const struct truth *truth, uint64_t count, double sum, double min, double max, double tolerance);

/* The relative error allowed in a sum. The peers get more than tsdb promises, since they do not compensate their
 * sums. */
#define SUM_TOLERANCE 1e-12
#define PEER_TOLERANCE 1e-9

/* The query rows load their data in batches of 1,024 scrapes of the fleet. */
#define LOAD_BATCH_POINTS 40960000

#endif
