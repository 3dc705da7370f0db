/* What all benchmarks share: the settings, a way to give up, repeated timing and scratch databases. */
#ifndef TOOLS_BENCH_BENCH_H
#define TOOLS_BENCH_BENCH_H

#include <tsdb.h>

struct settings {
    const char *rows;      /* the ids to run, such as "Q0,W1"; NULL for all */
    const char *corpus;    /* a folder, or NULL */
    const char *directory; /* for scratch databases */
    uint64_t points;       /* 0 for each row's own size */
    unsigned repeats;
    unsigned threads;
    bool gpu;
    bool json;
};

extern struct settings settings;

bool row_wanted(const char *id);

/* The points that a row uses: those asked for, else its full size on a GPU and a hundredth of that on a CPU. */
uint64_t row_points(uint64_t full_size);

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

/* Dies of a failure of the library, or of an allocation. */
void must(int status);
void *must_allocate(size_t count, size_t element_size);

/* Tells on stderr what is going on. */
__attribute__((format(printf, 1, 2))) void progress(const char *format, ...);

/* The median time of the settings' repeats. The caller has already run it once, to check its result. */
double median_seconds(void (*run)(void *context), void *context);

/* Opens a new, empty database. One exists at a time, and it is removed when it is closed or the program ends. */
tsdb_db *scratch_open(uint64_t memory_bytes);
tsdb_db *scratch_reopen(tsdb_db *db);
void scratch_close(tsdb_db *db);

/* The benchmarks. */
void codec_sizes_run(void);
void codec_rates_run(void);
void scans_run(void);
void writes_run(void);

#endif
