/* Named options and their values as text. A command line, a URL and Python's keywords all become struct arguments. */
#ifndef TOOLS_REQUEST_OPTIONS_H
#define TOOLS_REQUEST_OPTIONS_H

#include "tools/output/channel.h"
#include "tools/text/buffer.h"
#include "tools/text/number.h"

#include <stdbool.h>
#include <stddef.h>

/* In the order that help lists them. */
enum option {
    OPTION_TAG,
    OPTION_METRIC,
    OPTION_MATCH,
    OPTION_AT,
    OPTION_FROM,
    OPTION_TO,
    OPTION_VALUE,
    OPTION_STEP,
    OPTION_LOOKBACK,
    OPTION_TZ,
    OPTION_ALL,
    OPTION_TO_TAG,
    OPTION_TO_METRIC,
    OPTION_SET_LABEL,
    OPTION_OVERWRITE,
    OPTION_SHORTER_RETENTION,
    OPTION_ROLLUP,
    OPTION_MAX_SIZE,
    OPTION_LIMIT,
    OPTION_LATEST,
    OPTION_AGG,
    OPTION_BY,
    OPTION_EVERY,
    OPTION_OFFSET,
    OPTION_CLOSED,
    OPTION_FILL,
    OPTION_FILL_LIMIT,
    OPTION_CYCLE,
    OPTION_WIDE,
    OPTION_LONGER_THAN,
    OPTION_BINS,
    OPTION_RANGE,
    OPTION_PLOT,
    OPTION_TIME_UNIT,
    OPTION_DRY_RUN,
    OPTION_SALVAGE,
    OPTION_LISTEN,
    OPTION_TOKEN_FILE,
    OPTION_READ_TOKEN_FILE,
    OPTION_NO_AUTH,
    OPTION_ALLOW_HOST,
    OPTION_MAX_BODY,
    OPTION_MAX_CONNECTIONS,
    OPTION_MAX_QUERIES,
    OPTION_QUERY_TIMEOUT,
    OPTION_FORMAT,
    OPTION_EPOCH,
    OPTION_DEVICE,
    OPTION_TIMING,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_COUNT
};

typedef uint64_t option_set;
#define WITH(option) ((option_set)1 << (option))
#define WITH_NAMES_AND_TIMES                                                                                           \
    (WITH(OPTION_TAG) | WITH(OPTION_METRIC) | WITH(OPTION_MATCH) | WITH(OPTION_FROM) | WITH(OPTION_TO) |               \
     WITH(OPTION_TZ))
#define WITH_SELECTION (WITH_NAMES_AND_TIMES | WITH(OPTION_VALUE))
#define WITH_COMMON                                                                                                    \
    (WITH(OPTION_FORMAT) | WITH(OPTION_EPOCH) | WITH(OPTION_DEVICE) | WITH(OPTION_TIMING) | WITH(OPTION_HELP) |        \
     WITH(OPTION_VERSION))

extern const struct option_entry {
    const char *name;
    const char *value; /* NULL for a flag; in brackets if it may be left out, and must then follow = */
    const char *help;
} option_table[OPTION_COUNT];

struct words {
    const char **items; /* the strings belong to the caller */
    size_t count;
};

struct arguments {
    struct words operands;
    struct words options[OPTION_COUNT]; /* the values of each; one without a value has its own name */
    struct words of_import;             /* the name and then the value of each option that is in the importer's table */
    const char *unknown;                /* the first option that is not in the table */
    bool unknown_is_first;              /* it comes before every operand */
};

/* The word must outlive the list. A flag's value is its option_name. */
tool_status words_add(struct words *words, const char *word, const struct channel *channel);

/* Refuses an option that is given twice, unless it is one that may be repeated. */
tool_status arguments_check_repeats(const struct arguments *arguments, const struct channel *channel);

/* The last value given, or NULL. */
const char *option_value(const struct arguments *arguments, enum option option);
const char *option_name(enum option option);

/* The name without its dashes, as URLs spell it. */
static inline const char *option_bare_name(enum option option)
{
    return option_name(option) + strlen("--");
}

/* Adds a text to a buffer, with each option in it spelled as a keyword of Python or SQL: --fill-limit as fill_limit. */
void keywords_respell(const char *text, struct buffer *respelled);

/* Finds an option by its bare name. Returns OPTION_COUNT if there is none. */
enum option option_named(const char *name);

/* The file that --plot names, or NULL. */
static inline const char *plot_file(const struct arguments *arguments)
{
    const char *value = option_value(arguments, OPTION_PLOT);

    return value == option_name(OPTION_PLOT) ? NULL : value;
}

void arguments_free(struct arguments *arguments);

#endif
