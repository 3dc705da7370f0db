/* The makings of a seeded random history: names, records and queries that are likely to meet each other. */
#ifndef TESTS_SUPPORT_HISTORY_H
#define TESTS_SUPPORT_HISTORY_H

#include "tests/support/oracle.h"

#define HISTORY_TAGS 60
#define HISTORY_METRICS 5

/* Every fifth tag is plain, such as t2.17, and the others are as {dc="2",host="17"}. */
extern char history_tags[HISTORY_TAGS][32];
extern const char *const history_metrics[HISTORY_METRICS];

struct history {
    tsdb_db *db;          /* which the queries go to */
    struct oracle oracle; /* what is committed */
    int64_t origin, step; /* 20,000 steps from the origin are valid times */
    size_t tags;          /* in use: with few, writes overlap often */
};

/* Prints and gives the seed of a round, counted from TSDB_TEST_SEED. */
unsigned history_seed(unsigned round);

/* Seeds the random numbers, and leaves the database to the caller. */
struct history history_begin(unsigned seed);

tsdb_options history_options(void);
int64_t history_time(const struct history *history);

/* Adds to `records` some long runs, many short ones, a logger's columns, corrections or late neighbours. */
void history_draw(const struct history *history, struct oracle *records);

/* Draws comparisons with stored values and with special ones. The text lasts until the next call. */
const char *history_comparisons(const struct history *history);

/* Compares one query, of any kind, with the oracle. */
void history_query(struct history *history);

#endif
