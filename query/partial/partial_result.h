/* A partial result in memory: the question that was asked, and rows of mergeable 64-bit words, sorted by their keys.
 *
 * A row of an aggregate has a name's number for each key, then any time or the fields of a cycle, then the words of its
 * state, and then its quantiles. A row of a histogram has its folded bins and its count. A survey has no rows. */
#ifndef QUERY_PARTIAL_PARTIAL_RESULT_H
#define QUERY_PARTIAL_PARTIAL_RESULT_H

#include "codec_gpu/runtime/memory.h"
#include "engine/core/manifest.h"
#include "engine/util/string_table.h"
#include "query/requests/grouping.h"

enum partial_kind { PARTIAL_AGGREGATE, PARTIAL_HISTOGRAM, PARTIAL_SURVEY, PARTIAL_KINDS };

/* The texts of a question, in this order and each terminated, and then the names of its key or edge columns. */
enum {
    TEXT_AGGREGATES,
    TEXT_EVERY,
    TEXT_ZONE,
    TEXT_CLOSED,
    TEXT_FILL,
    TEXT_OFFSET,
    TEXT_CYCLE,
    TEXT_FILL_LIMIT,
    TEXT_COLUMNS
};
#define QUESTION_TEXTS_MAX (TEXT_COLUMNS + TSDB_KEYS_MAX)

enum { BOUND_FROM = 1, BOUND_TO = 2 };

/* Partial results merge only if this is the same in all of them. It has no padding, and is written as it is. */
struct question {
    uint64_t kind;
    uint64_t columns; /* that the texts name */
    uint64_t names;   /* a hash of the selection's names, matchers and flags, and of any keys that are left out */
    uint64_t bounds;
    uint64_t flags; /* TSDB_GROUP_WIDE, or 0 */
    int64_t from, to;
    int64_t width, origin; /* as in tsdb_grouping */
    uint64_t bins[TSDB_AXES_MAX];
    double ranges[2 * TSDB_AXES_MAX]; /* of a histogram */
};

struct totals {
    uint64_t outside[EXTRA_COUNTERS];
    double extremes[2 * TSDB_AXES_MAX];        /* of a survey; the lower is the greater where there is no value */
    uint64_t as_names[KINDS], as_globs[KINDS]; /* as in struct name_patterns */
};

typedef LIST(char) text_list;

/* Starts as all zeros. */
struct partial_result {
    struct question question;
    struct totals totals;
    text_list texts;
    text_list names; /* terminated, distinct and ascending */
    size_t name_count;
    LIST(uint64_t) words;

    /* For each database that has selected points, a hash of the names and the time of one. No two databases share a
     * series, so a hash that comes twice reveals a part that does. */
    LIST(uint64_t) sources;

    /* What partial_result_shape works out from the question. */
    const char *text[QUESTION_TEXTS_MAX];
    struct grouping grouping;
    uint32_t name_words, key_words, state_words, row_words;
    uint8_t state_places[STATE_WORDS]; /* of each of those words, in a group state */
};

/* NULL is written as "". */
tsdb_status text_add(text_list *list, const char *text);

/* Checks the question and its texts. */
tsdb_status partial_result_shape(struct partial_result *part);

static inline size_t partial_result_rows(const struct partial_result *part)
{
    return part->words.count / part->row_words;
}

static inline uint64_t *partial_result_row(const struct partial_result *part, size_t row)
{
    return part->words.items + row * part->row_words;
}

int partial_result_compare(const struct partial_result *part, const uint64_t *a, const uint64_t *b);

struct group_state partial_result_state(const struct partial_result *part, const uint64_t *row);
void partial_result_state_put(const struct partial_result *part, uint64_t *row, const struct group_state *state);

/* Replaces each number of a name in a row by its entry in `numbers`. */
void partial_result_renumber(const struct partial_result *part, uint64_t *row, const uint32_t *numbers);

/* The partial result needs freeing after a failure too. */
tsdb_status partial_result_read(struct partial_result *part, tsdb_partial partial);
tsdb_status partial_result_write(const struct partial_result *part, tsdb_partial *partial);

void partial_result_free(struct partial_result *part);

#endif
