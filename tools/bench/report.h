/* Prints results as they come, as a table or as JSON lines. */
#ifndef TOOLS_BENCH_REPORT_H
#define TOOLS_BENCH_REPORT_H

#include <stddef.h>
#include <stdint.h>

struct measurement {
    const char *row, *workload, *what;
    uint64_t points;
    double figure;
    const char *unit;
    const char *peer;
    double peer_figure; /* 0 if no peer was run, or infinite as a rate over its 0 seconds */
    const char *detail; /* or NULL */
};

void report_begin(void);
void report(struct measurement measurement);

/* For a row that does not run on the settings' device. */
void report_on(const char *device, struct measurement measurement);

/* The time of a peer that is run in several ways, with the name of the fastest. It is all zeros if none was run. */
struct peer_time {
    const char *name;
    double seconds;
};

/* The time of a job on `points` points. `peer_seconds` is 0 if no peer was run. */
struct timed {
    const char *row, *workload, *what;
    uint64_t points;
    double seconds;
    const char *peer;
    double peer_seconds;
    const char *device; /* NULL for the settings' */
    const char *note;   /* or NULL */
};

void report_rate(struct timed timed);
void report_milliseconds(struct timed timed);

/* A grid is a separate table with several times on each line. The names of its columns are their keys in JSON. */
struct grid {
    const char *row, *workload;
    const char *const *columns;
    size_t column_count;
};

void report_grid_begin(const struct grid *grid);

/* Takes seconds for each column, with NaN for what was not measured. */
void report_grid_line(const struct grid *grid, const char *what, uint64_t points, const double *seconds);

#endif
