/* A stream of records, and the right answers about them, worked out without the library. */
#ifndef TOOLS_BENCH_WORKLOAD_H
#define TOOLS_BENCH_WORKLOAD_H

#include "codec_gpu/runtime/columns.h"
#include "tools/bench/bench.h"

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
    /* These two are valid after the end. A series that does not exist has a count of 0. */
    struct truth (*truth)(const struct workload *workload, uint32_t tag, uint32_t metric);
    struct occurrence (*occurrence)(const struct workload *workload, size_t index);
    size_t occurrence_count;
    void (*destroy)(struct workload *workload);
};

/* 4,000 hosts with 10 metrics each, scraped every 10 s, in batches of so many scrapes. */
struct workload *fleet_new(uint64_t points, uint32_t batch_scrapes);

/* The settings' corpus, repeated under new tags, in batches of about so many points. */
struct workload *corpus_new(uint64_t points, size_t batch_points);

void workload_allocate_batch(struct workload *workload);
/* Copies rows into the batch from place `start`, with `first_tag` added to their tags. */
void workload_batch_fill(const struct workload_batch *batch, size_t start, const struct columns *rows,
                         uint32_t first_tag);
void workload_free(struct workload *workload);

void workload_intern(const struct workload *workload, tsdb_db *db);

/* Appends the current batch and commits it. */
void workload_commit(const struct workload *workload, tsdb_db *db);

/* Dies unless count, sum, min and max by series are all right. */
void workload_verify(const struct workload *workload, tsdb_db *db);

struct truth truth_empty(void);
void truth_merge(struct truth *into, struct truth other);
struct truth workload_total(const struct workload *workload);

/* Whether a sum is within `tolerance` times the sum of the magnitudes. */
bool sum_agrees(long double sum, const struct truth *truth, double tolerance);

/* What tsdb promises. */
#define SUM_TOLERANCE 1e-12

#endif
