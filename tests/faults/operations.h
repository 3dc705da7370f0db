/* The calls of the library as operations that can be tried, made to fail, and tried again. */
#ifndef TESTS_FAULTS_OPERATIONS_H
#define TESTS_FAULTS_OPERATIONS_H

#include "tests/faults/questions.h"
#include "tests/faults/sheet.h"

/* One attempt at an operation, and its retry. */
struct trial {
    const struct operation *operation;
    const struct sheet *sheet; /* as it is before */
    tsdb_options options;
    tsdb_db *db;
    tsdb_load *load;
    struct patch patch;
    size_t appended;
    uint64_t turns;
    uint32_t unused_id;
    struct answer answer;
};

/* What an operation does to the points. */
enum change { CHANGE_NONE, CHANGE_WRITE, CHANGE_DELETE, CHANGE_EXPIRE };
enum start { START_OPEN, START_CLOSED, START_MISSING };

struct operation {
    const char *name;
    tsdb_status (*run)(struct trial *trial); /* the part that meets the fault, and that is run again if it fails */
    enum change change;
    enum start start;
    bool encodes;  /* it has a job for a device */
    bool spills;   /* it runs with the least memory */
    bool keeps_up; /* its handle does upkeep unasked */
    void (*prepare)(struct trial *trial);
    void (*settle)(struct trial *trial, tsdb_status status); /* after each run, with the fault gone */
    const struct question *question;
};

#define OPERATIONS 24
extern const struct operation operations[OPERATIONS];

struct operation operation_of_question(const struct question *question);
struct patch operation_patch(const struct operation *operation, const struct sheet *sheet);

#endif
