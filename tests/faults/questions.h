/* A query of each kind for a database that holds a sheet, with answers that are small enough to keep and compare. */
#ifndef TESTS_FAULTS_QUESTIONS_H
#define TESTS_FAULTS_QUESTIONS_H

#include "tests/support/harness.h"

enum question_kind {
    ASK_READ,
    ASK_SERIES,
    ASK_GAPS,
    ASK_LABELS,
    ASK_VALUES,
    ASK_AGGREGATE,
    ASK_HISTOGRAM,
    ASK_JOINT,
    ASK_PROMQL,
    ASK_STATS,
    ASK_NAMES
};

struct question {
    const char *name;
    enum question_kind kind;
    bool about_names; /* it differs from another only in what the host does */
    bool in_parts;    /* through the tsdb_partial_ calls */
    bool in_snapshot; /* through a tsdb_snapshot */
    const char *tag, *match, *value, *promql;
    tsdb_matcher matcher;
    tsdb_reading reading;
    tsdb_grouping grouping;
    tsdb_binning binning;
    size_t joint_bins;
};

#define QUESTIONS 31
extern const struct question questions[QUESTIONS];

struct answer {
    uint64_t rows, digest;
    double computed; /* a weighted sum of the results in whose last bits the devices may differ */
};

tsdb_status question_ask(tsdb_db *db, const struct question *question, struct answer *answer);
bool answers_agree(struct answer a, struct answer b);

#endif
