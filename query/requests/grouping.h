/* Reads a tsdb_grouping, other than its keys. */
#ifndef QUERY_REQUESTS_GROUPING_H
#define QUERY_REQUESTS_GROUPING_H

#include "query/calendar/span.h"
#include "query/requests/fill.h"

/* The longest name is a percentile's: p, 15 digits, a point and a terminator. */
#define AGGREGATE_NAME_BYTES 18

struct grouping {
    struct scan_spec spec; /* without its buckets, and with a spare column for each quantile */
    struct span span;
    struct fill_rule fill;
    bool has_rate, is_wide;
    bool is_exact; /* some aggregate is exact for large integers */

    uint32_t count;
    struct aggregate {
        char name[AGGREGATE_NAME_BYTES];
        tsdb_type type;
        uint32_t column;
        enum output remainder;     /* 0 if it has none */
        uint32_t remainder_column; /* 0 unless that is computed */
    } aggregates[TSDB_AGGREGATES_MAX + STATE_WORDS];
    double shares[TSDB_AGGREGATES_MAX];
};

/* `grouping` starts as all zeros, and needs freeing after a failure too. */
tsdb_status grouping_parse(const tsdb_grouping *wanted, struct grouping *grouping);
void grouping_free(struct grouping *grouping);

/* Adds columns for the remainders of the aggregates that have them. Where no point has one, only sums can. */
void grouping_add_remainders(struct grouping *grouping, bool points_have_them);

/* Lists the words of a group state that the aggregates depend on, and gives their number. */
uint32_t grouping_state_places(const struct grouping *grouping, uint8_t places[STATE_WORDS]);

/* Turns a parsed grouping into one whose columns are those words, and then its quantiles. */
void grouping_show_states(struct grouping *grouping);

/* The column of an output, which is added if the scan spec lacks it. */
uint32_t scan_spec_column(struct scan_spec *spec, enum output output);

#endif
