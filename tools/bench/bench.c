/* The benchmarks' common machinery. */
#include "tools/bench/bench.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "codec_gpu/format/inline.h"
#include "codec_gpu/runtime/memory.h"
#include "codec_gpu/runtime/timing.h"

#define CPU_SIZE_DIVISOR 100

struct settings settings;
static char scratch_path[PATH_MAX];

bool row_named(const char *id)
{
    size_t length = strlen(id);

    for (const char *at = settings.rows; at && *at; at += strcspn(at, ","), at += *at == ',') {
        if (strcspn(at, ",") == length && strncmp(at, id, length) == 0)
            return true;
    }
    return false;
}

bool row_wanted(const char *id)
{
    return !settings.rows || row_named(id);
}

uint64_t row_points(uint64_t full_size)
{
    return settings.points ? settings.points : settings.gpu ? full_size : full_size / CPU_SIZE_DIVISOR;
}

size_t row_scrapes(uint64_t full_size, uint64_t series, bool full)
{
    if (settings.scrapes)
        return settings.scrapes;
    if (settings.points)
        return MIN(MAX(settings.points / series, 1), full_size);
    return full ? full_size : full_size / CPU_SIZE_DIVISOR;
}

tsdb_device settings_device(void)
{
    return settings.gpu ? TSDB_DEVICE_GPU : TSDB_DEVICE_CPU;
}

static void say(const char *format, va_list arguments)
{
    (void)fputs("tsdb-bench: ", stderr);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
}

void progress(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    say(format, arguments);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void must(int status)
{
    if (status != TSDB_OK)
        die("%s", tsdb_last_error());
}

void *must_allocate(size_t count, size_t element_size)
{
    void *memory = array_new(count, element_size);

    if (!memory)
        die("out of memory; try fewer --points");
    return memory;
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) - (*(const double *)left < *(const double *)right);
}

double median_of(double *figures, size_t count)
{
    qsort(figures, count, sizeof *figures, ascending);
    return figures[count / 2];
}

double median_seconds(void (*run)(void *context), void *context)
{
    double *seconds = must_allocate(settings.repeats, sizeof *seconds);

    for (unsigned i = 0; i < settings.repeats; i++) {
        double start = clock_seconds();
        run(context);
        seconds[i] = clock_seconds() - start;
    }
    double median = median_of(seconds, settings.repeats);
    free(seconds);
    return median;
}

double median_within(double allowance, double (*trial)(void *context), void *context)
{
    double *seconds = must_allocate(settings.repeats, sizeof *seconds), end = clock_seconds() + allowance;
    unsigned count = 0;

    do
        seconds[count++] = trial(context);
    while (count < settings.repeats && clock_seconds() < end);
    double median = median_of(seconds, count);
    free(seconds);
    return median;
}

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void scratch_remove(void)
{
    if (*scratch_path)
        nftw(scratch_path, entry_remove, 2, FTW_DEPTH | FTW_PHYS);
    *scratch_path = '\0';
}

const char *scratch_make(void)
{
    static bool registered;

    (void)snprintf(scratch_path, sizeof scratch_path, "%s/tsdb-bench-XXXXXX", settings.directory);
    if (!mkdtemp(scratch_path)) {
        *scratch_path = '\0';
        die("cannot make a database in %s; name another folder with --dir", settings.directory);
    }
    registered = registered || atexit(scratch_remove) == 0;
    return scratch_path;
}

const char *scratch_folder(void)
{
    return scratch_path;
}

tsdb_db *scratch_handle_with(tsdb_options options)
{
    tsdb_db *db;

    options.size = sizeof options;
    must(tsdb_open(scratch_path, &options, &db));
    return db;
}

tsdb_db *scratch_handle(tsdb_device device, unsigned threads, uint64_t memory_bytes)
{
    return scratch_handle_with((tsdb_options){.device = device, .threads = threads, .memory_bytes = memory_bytes});
}

tsdb_db *scratch_open_on(tsdb_device device, uint64_t memory_bytes, uint64_t flags)
{
    scratch_make();
    return scratch_handle_with(
        (tsdb_options){.device = device, .threads = settings.threads, .memory_bytes = memory_bytes, .flags = flags});
}

tsdb_db *scratch_open(uint64_t memory_bytes)
{
    return scratch_open_on(settings_device(), memory_bytes, 0);
}

tsdb_db *scratch_reopen(tsdb_db *db)
{
    must(tsdb_close(db));
    return scratch_handle(settings_device(), settings.threads, 0);
}

void scratch_close(tsdb_db *db)
{
    must(tsdb_close(db));
    scratch_remove();
}

double upkeep_finish(tsdb_db *db)
{
    double start = clock_seconds();

    for (bool more = true; more;)
        must(tsdb_upkeep(db, &more));
    return clock_seconds() - start;
}
