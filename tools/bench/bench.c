/* Applies the settings, ends the program at a failure, and takes medians. */
#include "tools/bench/bench.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/memory.h"
#include "codec_gpu/runtime/timing.h"
#include "engine/util/text_pool.h"

#define CPU_SIZE_DIVISOR 100

struct settings settings;

size_t rows_named(const char *ids)
{
    const char *named = spelled(",%s,", settings.rows);
    size_t count = 0;

    for (; *ids; ids += strcspn(ids, ","), ids += *ids == ',')
        count += strcmp(settings.rows, "all") == 0 || strstr(named, spelled(",%.*s,", (int)strcspn(ids, ","), ids));
    return count;
}

bool row_wanted(const char *ids)
{
    return !settings.rows || rows_named(ids) > 0;
}

const char *spelled(const char *format, ...)
{
    static struct text_pool texts;
    char text[2 * PATH_MAX];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const char *copy = text_pool_copy(&texts, text, strlen(text));
    if (!copy)
        die("out of memory");
    return copy;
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

struct call {
    void (*run)(void *context);
    void *context;
};

static double call_trial(void *context)
{
    const struct call *call = context;
    double start = clock_seconds();

    call->run(call->context);
    return clock_seconds() - start;
}

double median_seconds(void (*run)(void *context), void *context)
{
    return median_within(INFINITY, call_trial, &(struct call){run, context});
}
