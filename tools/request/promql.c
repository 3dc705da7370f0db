/* Reads the times of a PromQL query, and chooses its step if none is given. */
#include "tools/request/promql.h"

/* About as many as a chart can show. */
#define CHOSEN_STEPS_MAX 250

/* Gives the least round step that is long enough. */
static int64_t step_choose(uint64_t span)
{
    static const int64_t seconds[] = {1,   2,   5,    10,   15,   30,    60,    120,  300,
                                      600, 900, 1800, 3600, 7200, 10800, 21600, 43200};
    const int64_t least = (int64_t)(span / CHOSEN_STEPS_MAX), day = (int64_t)DAY_SECONDS * UNIT_S;

    for (size_t i = 0; i < sizeof seconds / sizeof *seconds; i++)
        if (seconds[i] * UNIT_S > least)
            return seconds[i] * UNIT_S;
    return (least / day + 1) * day;
}

tool_status promql_read(tsdb_promql_request *request, const char *text, const struct arguments *arguments,
                        struct time_reference reference, const struct channel *channel)
{
    const char *at = option_value(arguments, OPTION_AT), *from = option_value(arguments, OPTION_FROM),
               *to = option_value(arguments, OPTION_TO), *step = option_value(arguments, OPTION_STEP);

    if (!text)
        return CHANNEL_FAIL(channel, TOOL_USAGE, "promql needs an expression, such as 'rate(requests_total[5m])'");
    if (at && (from || to || step))
        return CHANNEL_FAIL(channel, TOOL_USAGE,
                            "--at is one time, and --from, --to and --step are many; keep one kind");
    if (!from && (to || step))
        return CHANNEL_FAIL(channel, TOOL_USAGE, "%s needs --from, such as --from -6h", step ? "--step" : "--to");

    reference.now = promql_now(reference.now);
    *request = (tsdb_promql_request){.size = sizeof *request,
                                     .text = text,
                                     .timeout = PROMQL_NO_TIMEOUT,
                                     .progress = channel->progress,
                                     .progress_context = channel->context};

    tool_status status = time_read(at ? "--at" : "--to", at ? at : to ? to : "now", reference, &request->end, channel);
    request->start = request->end;
    if (status == TOOL_OK && from)
        status = time_read("--from", from, reference, &request->start, channel);
    if (status == TOOL_OK && request->start > request->end)
        status = CHANNEL_FAIL(channel, TOOL_USAGE, "--from %s is after --to %s; swap them", from, to ? to : "now");
    if (status == TOOL_OK && from)
        request->step = step_choose((uint64_t)request->end - (uint64_t)request->start);
    if (status == TOOL_OK)
        status = duration_read(arguments, OPTION_STEP, &request->step, channel);
    return status == TOOL_OK ? duration_read(arguments, OPTION_LOOKBACK, &request->lookback, channel) : status;
}
