/* Counts the rows that a scan would meet, by slot or by series, without decoding any value. */
#ifndef QUERY_CENSUS_H
#define QUERY_CENSUS_H

#include "query/plan.h"

/* Some of a plan's chunks, and what is wanted from them. */
struct scope {
    struct plan *plan;
    chunk_places places;
    struct filter filter;
    enum take take;
    bool by_series; /* whether windows and tallies are ranges of series, not of slots */
};

struct tally {
    uint64_t key; /* a slot or a series */
    uint64_t rows;
    int64_t first_time, last_time;
};

typedef LIST(struct tally) tally_list;

struct key_range {
    uint64_t first, last; /* first > last if there is none */
};

/* Gives one tally for each key, in order, and the range of keys in each of the scope's chunks. */
tsdb_status census_by_key(const struct scope *scope, tally_list *tallies, struct key_range *ranges);

/* Gives one tally for each of a single key's vectors, in the order of their first times. */
tsdb_status census_by_time(const struct scope *scope, const struct key_range *ranges, uint64_t key,
                           tally_list *tallies);

#endif
