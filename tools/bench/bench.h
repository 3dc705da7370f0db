/* What all benchmarks share: the settings, fatal errors and repeated timing. */
#ifndef TOOLS_BENCH_BENCH_H
#define TOOLS_BENCH_BENCH_H

#include <tsdb.h>

struct settings {
    const char *rows;      /* the ids to run, such as "Q0,W1"; NULL for the usual ones */
    const char *corpus;    /* a folder, or NULL */
    const char *workload;  /* of the scans: fleet, corpus or sets; NULL for the first two */
    const char *directory; /* for scratch databases */
    uint64_t points;       /* 0 for each row's own size */
    uint64_t scrapes;      /* likewise, for the rows that commit each scrape */
    uint64_t megabytes;    /* of each of W3's files; 0 to go by the points */
    unsigned writers;      /* in W1's second run */
    unsigned repeats;
    unsigned threads;
    bool gpu;
    double gpu_start_seconds;
    bool json;
};

extern struct settings settings;

/* Both take ids with commas between them. The first counts those that the settings name, which must name some. The
 * second is true if any of them is named, or if no row is. */
size_t rows_named(const char *ids);
bool row_wanted(const char *ids);

/* A formatted text that lasts until the program ends. Only the main thread may call this. */
__attribute__((format(printf, 1, 2))) const char *spelled(const char *format, ...);

/* The points that a row uses: those asked for, else its full size on a GPU and a hundredth of that on a CPU. */
uint64_t row_points(uint64_t full_size);

/* The number of scrapes for a row that commits each one. --scrapes decides, or else --points, up to `full_size`. With
 * neither option it is `full_size` if `full`, and otherwise a hundredth of that. */
size_t row_scrapes(uint64_t full_size, uint64_t series, bool full);

tsdb_device settings_device(void);

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

/* These end the program if a call of the library or an allocation has failed. */
void must(int status);
void *must_allocate(size_t count, size_t element_size);

/* Tells on stderr what is going on. */
__attribute__((format(printf, 1, 2))) void progress(const char *format, ...);

/* The median time of the settings' repeats. The caller has already run it once, to check its result. */
double median_seconds(void (*run)(void *context), void *context);

/* For rows with many figures: the median of the seconds that `trial` gives, from as many of the settings' repeats as
 * start within `allowance` seconds. */
double median_within(double allowance, double (*trial)(void *context), void *context);

/* Sorts the figures in place, and returns their median. */
double median_of(double *figures, size_t count);

/* The benchmarks. */
void crossovers_run(void);
void codec_sizes_run(void);
void codec_rates_run(void);
void snappy_rates_run(void);
void scans_run(void);
void hourly_means_run(void);
void runs_run(void);
void cpu_scans_run(void);
void aggregates_run(void);
void live_scans_run(void);
void value_filters_run(void);
void one_metric_run(void);
void listing_run(void);
void writes_run(void);
void scrapes_run(void);
void imports_run(void);
void served_writes_run(void);
void served_queries_run(void);
void python_queries_run(void);

#endif
