/* Values that wait in memory for the database to open. A zeroed backlog is empty. */
#ifndef TOOLS_COLLECTD_BACKLOG_H
#define TOOLS_COLLECTD_BACKLOG_H

#include <tsdb.h>

/* A value in the type that collectd gave it. */
struct reading {
    enum { READING_DOUBLE, READING_SIGNED, READING_UNSIGNED } type;
    union {
        double as_double;
        int64_t as_signed;
        uint64_t as_unsigned;
    };
};

tsdb_status reading_append(tsdb_db *db, const char *tag, const char *metric, int64_t time, struct reading value);

struct backlog {
    struct waiting_value *first, *last;
    uint64_t bytes;
};

/* False if memory runs out. */
bool backlog_add(struct backlog *backlog, const char *tag, const char *metric, int64_t time, struct reading value);

/* Appends the values in order, or with no database drops them, and leaves it empty. Returns how many are lost. */
uint64_t backlog_drain(struct backlog *backlog, tsdb_db *db);

#endif
