/* Reduces decoded rows of one series to a state, or to counts by bin. */
#ifndef QUERY_CPU_REDUCE_H
#define QUERY_CPU_REDUCE_H

#include "codec_gpu/cpu/vector_codec.h"
#include "query/ops/aggregates/details.h"
#include "query/ops/bins.h"

/* The state of rows `begin` up to `end`, of which there is at least one, under MEASURE_VALUES or MEASURE_FINITE. */
struct state values_reduce(const struct decoded_values *values, uint32_t begin, uint32_t end, enum measure measure);

/* The same for 1 to VECTOR_ROWS doubles, which ROWS_SLACK more must follow. */
struct state bits_reduce(const uint64_t *bits, uint32_t rows, enum measure measure);

/* As values_reduce, for those of a slice's rows that lie in an interval, which may be none. Narrow decimals need it as
 * one of sums too. */
struct state passing_reduce(const struct decoded_values *values, struct slice slice,
                            const struct value_interval *interval, struct sum_interval sums, enum measure measure);

/* Adds details to a slice's plain state. Its `first` and `last` hold row numbers in place of times. `remainders` may be
 * NULL, and only an area needs the times. */
struct full_state details_reduce(const uint64_t *bits, const int64_t *remainders, const struct row_times *times,
                                 struct slice slice, struct state base, uint32_t details);

void bits_count(const struct bins *bins, const uint64_t *bits, size_t rows, uint64_t *counters);

/* Counts narrow decimals without a bin for each row, if they share a bin or have few values. Else returns false. */
bool decimals_count(const struct bins *bins, const struct decoded_values *values, struct slice slice,
                    uint64_t *counters);

#endif
