/* Reads the options whose values are choices, units, time zones and times. */
#ifndef TOOLS_REQUEST_VALUES_H
#define TOOLS_REQUEST_VALUES_H

#include "tools/output/printer.h"
#include "tools/request/options.h"

#include <tsdb.h>

/* What the text of a time is read against. */
struct time_reference {
    enum time_unit unit;     /* of a bare number; UNIT_NONE chooses the one that gives a time in 1980-2100 */
    int64_t now;             /* read once, so that --from and --to agree on it */
    const struct zone *zone; /* NULL for UTC */
};

#define CHOICES 3

/* Finds the text among the names, and leaves `choice` as it is if the text is NULL. `what` names it in an error. */
tool_status name_choose(const char *what, const char *text, const char *const names[CHOICES], int *choice,
                        const struct channel *channel);

/* Reads --device, or without that $TSDB_DEVICE. */
tool_status device_read(const struct arguments *arguments, tsdb_device *device, const struct channel *channel);

/* Gives UNIT_NONE without the option. */
tool_status unit_read(const struct arguments *arguments, enum option option, enum time_unit *unit,
                      const struct channel *channel);

/* Reads --format into a style that has its channel and its default format. */
tool_status format_read(const struct arguments *arguments, struct style *style);

/* Reads --format, --epoch and --tz likewise. With --tz the style points to `zone`, whose rules the caller closes. */
tool_status style_read(const struct arguments *arguments, struct style *style, struct zone *zone);

tool_status time_read(const char *what, const char *text, struct time_reference reference, int64_t *time,
                      const struct channel *channel);

/* Reads a span that is above 0. Without the option, it leaves the duration as it is. */
tool_status duration_read(const struct arguments *arguments, enum option option, int64_t *duration,
                          const struct channel *channel);

#endif
