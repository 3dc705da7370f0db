/* Writes and recognises the names of rollups. */
#include "engine/write/rollup_names.h"

#include <stdio.h>
#include <string.h>

#include "engine/write/retention_clock.h"

/* Fits the colons, the seconds of a year, a unit, a part's name and a terminator. */
#define SUFFIX_BYTES 24

static const struct {
    char letter;
    int64_t seconds;
} units[] = {{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}};

/* The length is written in the longest unit that divides it, so that each rollup has one name. */
static size_t suffix_write(int64_t seconds, enum rollup_part part, char suffix[SUFFIX_BYTES])
{
    static const char *const parts[ROLLUP_PARTS] = {"count", "min", "max", "mean", "last", "last_at", "times"};
    size_t unit = 0;

    while (seconds % units[unit].seconds != 0)
        unit++;
    return (size_t)snprintf(suffix, SUFFIX_BYTES, ":%d%c:%s", (int)(seconds / units[unit].seconds), units[unit].letter,
                            parts[part]);
}

bool rollup_name(struct bytes metric, int64_t every, enum rollup_part part, char name[TSDB_NAME_MAX + 1])
{
    char suffix[SUFFIX_BYTES];
    size_t length = suffix_write(every / NANOSECONDS_PER_SECOND, part, suffix);

    if (metric.size + length > TSDB_NAME_MAX)
        return false;
    memcpy(mempcpy(name, metric.data, metric.size), suffix, length + 1);
    return true;
}

int64_t rollup_name_every(struct bytes name)
{
    enum { MOST_SECONDS = 1 << 30 };
    const uint8_t *last = memrchr(name.data, ':', name.size);
    const uint8_t *start = last ? memrchr(name.data, ':', (size_t)(last - name.data)) : NULL;
    char suffix[SUFFIX_BYTES];
    int64_t count = 0;

    if (!start || start == name.data)
        return 0;
    for (const uint8_t *digit = start + 1; *digit >= '0' && *digit <= '9' && count < MOST_SECONDS; digit++)
        count = 10 * count + (*digit - '0');
    const size_t length = (size_t)(name.data + name.size - start);
    for (size_t i = 0; count > 0 && i < sizeof units / sizeof *units * ROLLUP_PARTS; i++) {
        const int64_t seconds = count * units[i / ROLLUP_PARTS].seconds;
        if (seconds < MOST_SECONDS && suffix_write(seconds, i % ROLLUP_PARTS, suffix) == length &&
            memcmp(suffix, start, length) == 0)
            return seconds * NANOSECONDS_PER_SECOND;
    }
    return 0;
}
