/* The label sets of one query, each under a number, so that series are compared and grouped as integers. */
#ifndef QUERY_PROMQL_PLAN_LABEL_SETS_H
#define QUERY_PROMQL_PLAN_LABEL_SETS_H

#include "engine/util/integer_table.h"
#include "engine/util/string_table.h"
#include "query/promql/syntax/ast.h"

/* A symbol is the number of a label's name or value. These come first. The three labels are those that describe the
 * metric, and go wherever its name goes. */
enum { SYMBOL_EMPTY, SYMBOL_NAME, SYMBOL_TYPE, SYMBOL_UNIT, FIRST_SYMBOLS };
#define EMPTY_SET 0
#define NO_SET UINT32_MAX

struct label_pair {
    uint32_t name, value;
};

/* One set at a time is edited, as the draft. After a failure the calls do nothing, and give empty symbols and sets, so
 * callers need to look at the status only once. */
struct label_sets {
    struct string_table symbols;
    struct integer_table sets;     /* by a hash of their pairs, or the next free key after that */
    LIST(struct label_pair) pairs; /* of one set after another, each by rising symbol of the name */
    LIST(uint32_t) starts;         /* of each set among those, and then the end */
    LIST(struct label_pair) draft;
    uint32_t draft_number; /* of the set that it equals, or NO_SET once it has been edited */
    uint32_t last_saved;
    uint64_t bytes; /* roughly, of both tables */
    tsdb_status status;
};

void label_sets_init(struct label_sets *labels);
void label_sets_free(struct label_sets *labels);

uint32_t symbol_of_bytes(struct label_sets *labels, const void *text, size_t length);

static inline uint32_t symbol_of(struct label_sets *labels, const char *text)
{
    return symbol_of_bytes(labels, text, strlen(text));
}

static inline const char *symbol_text(const struct label_sets *labels, uint32_t symbol)
{
    return symbol == SYMBOL_EMPTY ? "" : labels->symbols.strings[symbol];
}

/* The symbols of some names. */
struct name_list {
    const uint32_t *names;
    size_t count;
    bool inverted;
};

void draft_load(struct label_sets *labels, uint32_t set);
uint32_t draft_save(struct label_sets *labels);
uint32_t draft_get(const struct label_sets *labels, uint32_t name);

/* An empty value removes the label. */
void draft_set(struct label_sets *labels, uint32_t name, uint32_t value);

/* Keeps the listed labels, or if the list is inverted all the others. */
void draft_keep(struct label_sets *labels, const struct name_list *list);
void draft_drop_metric(struct label_sets *labels);

/* Writes the draft's labels in the order of their names. */
void draft_labels(const struct label_sets *labels, tsdb_label *sorted);

#endif
