/* Parses option values, and words the errors for those that are malformed. */
#include "tools/request/values.h"

#include "tools/text/library_zone.h"

#include <stdlib.h>

tool_status name_choose(const char *what, const char *text, const char *const names[CHOICES], int *choice,
                        const struct channel *channel)
{
    if (!text)
        return TOOL_OK;
    for (int i = 0; i < CHOICES; i++)
        if (strcmp(text, names[i]) == 0) {
            *choice = i;
            return TOOL_OK;
        }
    return CHANNEL_FAIL(channel, TOOL_USAGE, "%s is '%s'; choose %s, %s or %s", what, text, names[0], names[1],
                        names[2]);
}

tool_status device_read(const struct arguments *arguments, tsdb_device *device, const struct channel *channel)
{
    static const char *const names[CHOICES] = {
        [TSDB_DEVICE_AUTO] = "auto", [TSDB_DEVICE_CPU] = "cpu", [TSDB_DEVICE_GPU] = "gpu"};
    const char *what = option_name(OPTION_DEVICE), *text = option_value(arguments, OPTION_DEVICE);
    int choice = TSDB_DEVICE_AUTO;

    if (!text) {
        what = "TSDB_DEVICE";
        text = getenv(what);
        if (text && *text == '\0')
            text = NULL;
    }
    tool_status status = name_choose(what, text, names, &choice, channel);
    *device = (tsdb_device)choice;
    return status;
}

tool_status unit_read(const struct arguments *arguments, enum option option, enum time_unit *unit,
                      const struct channel *channel)
{
    const char *text = option_value(arguments, option);

    *unit = text ? time_unit_parse(text) : UNIT_NONE;
    if (text && *unit == UNIT_NONE)
        return CHANNEL_FAIL(channel, TOOL_USAGE, "%s is '%s'; choose s, ms, us or ns", option_name(option), text);
    return TOOL_OK;
}

tool_status format_read(const struct arguments *arguments, struct style *style)
{
    int choice = (int)style->format;

    tool_status status =
        name_choose("--format", option_value(arguments, OPTION_FORMAT), format_names, &choice, style->channel);
    style->format = (enum format)choice;
    return status;
}

tool_status style_read(const struct arguments *arguments, struct style *style, struct zone *zone)
{
    const char *name = option_value(arguments, OPTION_TZ);
    tsdb_zone *rules = NULL;

    tool_status status = format_read(arguments, style);
    if (status == TOOL_OK)
        status = unit_read(arguments, OPTION_EPOCH, &style->epoch, style->channel);
    if (status != TOOL_OK || !name)
        return status;

    tsdb_status result = tsdb_zone_open(name, &rules);
    if (result != TSDB_OK)
        return CHANNEL_FAIL(style->channel, result == TSDB_INVALID ? TOOL_USAGE : TOOL_FAILED, "--tz: %s",
                            tsdb_last_error());
    *zone = library_zone(name, rules);
    style->zone = zone;
    return TOOL_OK;
}

tool_status time_read(const char *what, const char *text, struct time_reference reference, int64_t *time,
                      const struct channel *channel)
{
    enum time_reading reading = time_parse_in_zone(slice_of(text), reference.unit, reference.now, reference.zone, time);

    if (reading == TIME_OK)
        return TOOL_OK;
    return CHANNEL_FAIL(channel, TOOL_USAGE, "%s '%s' %s%s", what, text, time_fault(reading),
                        time_option_remedy(reading));
}

tool_status duration_read(const struct arguments *arguments, enum option option, int64_t *duration,
                          const struct channel *channel)
{
    const char *text = option_value(arguments, option);

    if (text && (!duration_parse(slice_of(text), duration) || *duration == 0))
        return CHANNEL_FAIL(channel, TOOL_USAGE, "%s is '%s'; give a span such as 15s, 5m or 1h30m",
                            option_name(option), text);
    return TOOL_OK;
}
