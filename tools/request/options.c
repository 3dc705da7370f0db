/* The table of options, and the lists of their values. */
#include "tools/request/options.h"

#include <stdlib.h>

/* The last value of a common option wins, so that a command line can override one in a shell alias. */
#define REPEATABLE                                                                                                     \
    (WITH(OPTION_ALLOW_HOST) | WITH(OPTION_TAG) | WITH(OPTION_METRIC) | WITH(OPTION_RANGE) | WITH(OPTION_SET_LABEL) |  \
     WITH_COMMON)

const struct option_entry option_table[OPTION_COUNT] = {
    [OPTION_TAG] = {"--tag", "NAME", "only this tag, or this glob; repeat it for more"},
    [OPTION_METRIC] = {"--metric", "NAME", "only this metric, or this glob; repeat it for more"},
    [OPTION_MATCH] = {"--match", "CONDITIONS", "on labels, such as 'host=~\"web.*\",dc!=\"a\"'"},
    [OPTION_AT] = {"--at", "TIME", "evaluate at this time (default now)"},
    [OPTION_FROM] = {"--from", "TIME", "only from this time on"},
    [OPTION_TO] = {"--to", "TIME", "only before this time"},
    [OPTION_VALUE] = {"--value", "COMPARISONS", "only values that pass all, such as '>=0,<50'"},
    [OPTION_STEP] = {"--step", "SPAN", "between evaluations (default: for up to 250)"},
    [OPTION_LOOKBACK] = {"--lookback", "SPAN", "how old a series' last point may be (default 5m)"},
    [OPTION_TZ] = {"--tz", "ZONE", "of times and days, such as Europe/Berlin or +05:30"},
    [OPTION_ALL] = {"--all", NULL, "every point, in place of a selection"},
    [OPTION_TO_TAG] = {"--to-tag", "NAME", "the new tag"},
    [OPTION_TO_METRIC] = {"--to-metric", "NAME", "the new metric"},
    [OPTION_SET_LABEL] = {"--set-label", "NAME=VALUE", "or NAME= to remove it; repeat it for more"},
    [OPTION_OVERWRITE] = {"--overwrite", NULL, "let renamed points replace different values"},
    [OPTION_SHORTER_RETENTION] = {"--shorter-retention", NULL, "allow a new name that is kept for less time"},
    [OPTION_ROLLUP] = {"--rollup", "BUCKET[:SPAN],...", "keep summaries, such as 5m:90d,1h; or none"},
    [OPTION_MAX_SIZE] = {"--max-size", "SIZE", "remove the oldest points above, say, 50GB; or none"},
    [OPTION_LIMIT] = {"--limit", "N", "only the first N rows"},
    [OPTION_LATEST] = {"--latest", NULL, "only the latest point of each series"},
    [OPTION_AGG] = {"--agg", "LIST", "aggregates, such as count,mean,p99"},
    [OPTION_BY] = {"--by", "KEYS", "tag, metric and labels, or none (default tag,metric)"},
    [OPTION_EVERY] = {"--every", "SPAN", "time buckets, such as 500ms, 5m, 1h, 1d, 1w, 1mo, 1y"},
    [OPTION_OFFSET] = {"--offset", "SPAN", "start each bucket so much later, such as 6h"},
    [OPTION_CLOSED] = {"--closed", "left|right", "the edge that a bucket includes (default left)"},
    [OPTION_FILL] = {"--fill", "HOW", "none (default), null, zero, previous or linear"},
    [OPTION_FILL_LIMIT] = {"--fill-limit", "SPAN", "the longest gap that --fill closes"},
    [OPTION_CYCLE] = {"--cycle", "hour|weekday|month", "group by these, in place of time buckets"},
    [OPTION_WIDE] = {"--wide", NULL, "a row for each time, and a column for each series"},
    [OPTION_LONGER_THAN] = {"--longer-than", "SPAN", "the longest step that is no gap, such as 15m"},
    [OPTION_BINS] = {"--bins", "N[,N...]", "bins for all metrics, or for each (default 20)"},
    [OPTION_RANGE] = {"--range", "LO:HI", "one for each metric (default: its finite values')"},
    [OPTION_PLOT] = {"--plot", "[=FILE.svg]", "draw a chart, in the terminal or into FILE.svg"},
    [OPTION_TIME_UNIT] = {"--time-unit", "s|ms|us|ns", "of epoch numbers (default: the one for 1980-2100)"},
    [OPTION_DRY_RUN] = {"--dry-run", NULL, "change nothing"},
    [OPTION_SALVAGE] = {"--salvage", NULL, "copy what is sound in a damaged DB, and list what is lost"},
    [OPTION_LISTEN] = {"--listen", "ADDRESS:PORT", "default 127.0.0.1:8086; port 0 takes a free one"},
    [OPTION_TOKEN_FILE] = {"--token-file", "FILE", "holds the secrets that let clients write and read"},
    [OPTION_READ_TOKEN_FILE] = {"--read-token-file", "FILE", "holds those that only let them read"},
    [OPTION_NO_AUTH] = {"--no-auth", NULL, "serve other machines without a token"},
    [OPTION_ALLOW_HOST] = {"--allow-host", "NAME", "a domain name that clients without a token use"},
    [OPTION_MAX_BODY] = {"--max-body", "BYTES", "of a request (default 33554432)"},
    [OPTION_MAX_CONNECTIONS] = {"--max-connections", "N", "open at once (default 512)"},
    [OPTION_MAX_QUERIES] = {"--max-queries", "N", "running at once (default 16)"},
    [OPTION_QUERY_TIMEOUT] = {"--query-timeout", "SPAN", "the longest that a query may take (default 60s)"},
    [OPTION_FORMAT] = {"--format", "table|csv|json", "default: a table on a terminal, otherwise CSV"},
    [OPTION_EPOCH] = {"--epoch", "s|ms|us|ns", "print times as integers, rounded down"},
    [OPTION_DEVICE] = {"--device", "auto|gpu|cpu", "default: $TSDB_DEVICE, or auto"},
    [OPTION_TIMING] = {"--timing", NULL, "print the device and the time of each phase to stderr"},
    [OPTION_HELP] = {"--help", NULL, "show this help"},
    [OPTION_VERSION] = {"--version", NULL, "show the version, the back ends and the GPU"},
};

const char *option_name(enum option option)
{
    return option_table[option].name;
}

const char *option_value(const struct arguments *arguments, enum option option)
{
    const struct words *values = &arguments->options[option];
    return values->count > 0 ? values->items[values->count - 1] : NULL;
}

tool_status words_add(struct words *words, const char *word, const struct channel *channel)
{
    const char **items = (const char **)realloc((void *)words->items, (words->count + 1) * sizeof *items);

    if (!items)
        return CHANNEL_NO_MEMORY(channel);
    items[words->count++] = word;
    words->items = items;
    return TOOL_OK;
}

void keywords_respell(const char *text, struct buffer *respelled)
{
    bool in_option = false;

    for (const char *at = text; *at; at++) {
        const bool begins = (at == text || at[-1] == ' ') && strncmp(at, "--", 2) == 0 && at[2] >= 'a' && at[2] <= 'z';
        at += begins ? 2 : 0;
        in_option = begins || (in_option && (*at == '-' || (*at >= 'a' && *at <= 'z')));
        buffer_add_byte(respelled, (char)(in_option && *at == '-' ? '_' : *at));
    }
}

enum option option_named(const char *name)
{
    enum option option = 0;

    while (option < OPTION_COUNT && strcmp(name, option_bare_name(option)) != 0)
        option++;
    return option;
}

tool_status arguments_check_repeats(const struct arguments *arguments, const struct channel *channel)
{
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        size_t count = arguments->options[option].count;
        if (count > 1 && (option == OPTION_MATCH || option == OPTION_VALUE))
            return CHANNEL_FAIL(channel, TOOL_USAGE, "%s is given more than once; join the conditions with commas",
                                option_name(option));
        if (count > 1 && option_table[option].value && !(REPEATABLE & WITH(option)))
            return CHANNEL_FAIL(channel, TOOL_USAGE, "%s is given more than once; keep one", option_name(option));
    }
    return TOOL_OK;
}

void arguments_free(struct arguments *arguments)
{
    free((void *)arguments->operands.items);
    free((void *)arguments->of_import.items);
    for (enum option option = 0; option < OPTION_COUNT; option++)
        free((void *)arguments->options[option].items);
}
