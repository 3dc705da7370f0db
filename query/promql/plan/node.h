/* A plan is a tree of nodes. Each yields a matrix of series by steps, whose rows and their labels are settled before
 * any value is read. A row may turn out to have no value at any step. */
#ifndef QUERY_PROMQL_PLAN_NODE_H
#define QUERY_PROMQL_PLAN_NODE_H

#include "query/promql/ops/operation.h"
#include "query/promql/plan/series_cache.h"
#include "query/select/selection.h"

/* The labels of some rows. Those of stored series are read only if they are needed. */
struct row_labels {
    uint32_t count;
    const uint32_t *sets;           /* or NULL until they are read */
    const uint64_t *stored;         /* the series, ascending; or NULL once the labels differ from theirs */
    bool nameless;                  /* but for the metric, which is dropped */
    const uint32_t *named;          /* the sets before the metric was dropped, if they were read; or NULL */
    struct matched_series *matched; /* the list that the stored series are, or NULL for a part of one */
};

struct groups {
    uint32_t count, largest;
    uint32_t *of_row;           /* NO_ROW for a row that is in none */
    uint32_t *sets;             /* by group */
    uint32_t *starts, *members; /* the rows of each group, ascending */
};

/* A series on the host. */
struct table_row {
    uint32_t set, count;
    double *values; /* for each step, or else for each time */
    int64_t *times; /* or NULL */
};

struct series_table {
    struct steps steps;
    LIST(struct table_row) rows;
};

/* The rows from the first up to the end. */
struct row_span {
    uint32_t first, end;
};

/* The stored series that a selector matches, and the chunks that have their samples. */
struct selector_source {
    struct selection selection;
    struct plan plan;
    struct matched_series *matched;
    const uint64_t *series; /* those, by row */
    struct row_span *spans; /* the rows that each chunk may hold */
    const double *points;   /* by row: its share of the chunks' points, with those of series that are not selected */
    double most_points;
};

/* One side of a pairing. */
struct paired_side {
    unsigned input;
    const struct groups *groups; /* into which the input is folded first; or NULL */
    enum function fold;
    const uint32_t *rows; /* as in struct operand */
};

/* Applies a function to pairs of rows that were matched by their labels. It yields some of its node's rows, or with
 * FUNCTION_FORBID_TWO only checks them. */
struct pairing {
    enum function function;
    uint32_t count;
    struct paired_side sides[2];
};

#define MOST_PAIRINGS 3
#define MOST_INPUTS 3

enum node_kind {
    NODE_FILL,    /* a number, or the time */
    NODE_TABLE,   /* values that the host has */
    NODE_WINDOWS, /* of a source, of a table of samples, or of its first input, which is a subquery */
    NODE_LABELS,  /* its input under other labels, or in another order */
    NODE_MAP,     /* of its first input */
    NODE_FOLD,    /* an aggregation whose parts can be merged */
    NODE_GROUPS,  /* one that needs all of a group at once */
    NODE_MATCH,   /* a binary operator on two vectors */
};

struct node {
    enum node_kind kind;
    enum function function;
    uint32_t number; /* among the plan's nodes */
    size_t place;    /* in the text */
    struct steps steps;
    struct row_labels labels;
    struct node *inputs[MOST_INPUTS]; /* the second and third are scalars, except in a match; any may be NULL */
    bool by_rows;                     /* any range of its rows can be evaluated alone */

    double value;
    bool returns_bool, swapped;
    struct series_table table;
    struct selector_source *source;
    struct steps ends; /* of the windows */
    int64_t range;
    struct groups groups;
    const struct bucket_bounds *bounds;
    struct pairing pairings[MOST_PAIRINGS];
    unsigned pairing_count;
    unsigned many; /* the input whose rows the pairs follow */
};

static inline void table_free(struct series_table *table)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        free(table->rows.items[i].values);
        free(table->rows.items[i].times);
    }
    free(table->rows.items);
    *table = (struct series_table){0};
}

#endif
