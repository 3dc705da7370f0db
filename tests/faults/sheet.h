/* What a database should hold, as a table of tags by hours. A cell gives the version of the tag's two points at that
 * hour, or 0 for none, and a value follows from its place and version. Nothing here asserts, so that threads, child
 * processes and calls that are meant to fail can all use it. */
#ifndef TESTS_FAULTS_SHEET_H
#define TESTS_FAULTS_SHEET_H

#include "tests/support/harness.h"

#define SHEET_METRICS 2
#define SHEET_NAME_BYTES 40
/* A status for a row that nobody wrote, or that is out of order. */
#define SHEET_WRONG_DATA ((tsdb_status)15)

extern const char *const sheet_metrics[SHEET_METRICS];

struct sheet {
    uint32_t tags, hours;
    int64_t origin;     /* so that the last hour ends about now */
    uint32_t *versions; /* by tag, metric and hour */
};

/* A rectangle of cells to write, or with version 0 to delete. The ends are exclusive. */
struct patch {
    uint32_t first_tag, end_tag, first_hour, end_hour, version;
};

struct sheet sheet_new(uint32_t tags, uint32_t hours);
struct sheet sheet_copy(const struct sheet *sheet);
void sheet_free(struct sheet *sheet);
void sheet_apply(struct sheet *sheet, struct patch patch);
bool sheet_equal(const struct sheet *a, const struct sheet *b);

/* Replaces the cells of `sheet` with what the database holds for a range of tags, and clears the others. */
tsdb_status sheet_read_tags(tsdb_db *db, uint32_t first_tag, uint32_t end_tag, struct sheet *sheet);
tsdb_status sheet_read(tsdb_db *db, struct sheet *sheet);

/* Reads the whole database, and gives SHEET_WRONG_DATA if it differs. */
tsdb_status sheet_verify(tsdb_db *db, const struct sheet *sheet);

void sheet_tag_name(uint32_t tag, char name[SHEET_NAME_BYTES]);
int64_t sheet_time(const struct sheet *sheet, uint32_t hour);

struct patch_point {
    uint32_t tag, metric;
    int64_t time;
    double value;
};

size_t patch_points(struct patch patch);
struct patch_point patch_point_at(const struct sheet *sheet, struct patch patch, size_t index);

/* A patch within a range of tags that depends on the seed alone. */
struct patch patch_random(const struct sheet *sheet, uint32_t first_tag, uint32_t end_tag, uint64_t seed);
uint64_t bits_mix(uint64_t bits);

/* Appends by name from point `*done` on, and counts each that succeeds there. */
tsdb_status patch_append(tsdb_db *db, const struct sheet *sheet, struct patch patch, size_t *done);

/* Interns the names and appends all in one call: to the load if there is one, and else to the handle. */
tsdb_status patch_append_records(tsdb_db *db, tsdb_load *load, const struct sheet *sheet, struct patch patch);

/* Appends one slice of a patch's points as a turn, which it takes even if it fails. */
#define SLICE_POINTS 150
size_t patch_slices(struct patch patch);
tsdb_status patch_append_slice(tsdb_load *load, uint64_t turn, const struct sheet *sheet, struct patch patch,
                               size_t slice);

/* These three make the change durable. */
tsdb_status patch_commit(tsdb_db *db, const struct sheet *sheet, struct patch patch);
tsdb_status patch_load(tsdb_db *db, const struct sheet *sheet, struct patch patch);
tsdb_status patch_delete(tsdb_db *db, const struct sheet *sheet, struct patch patch);
tsdb_status patch_delete_by_value(tsdb_db *db, const struct sheet *sheet, struct patch patch, const char *filter);

/* The first commits a patch under tags with a further label, which are no part of any sheet. The second renames it into
 * place, and the third counts the points that are still aside. */
tsdb_status patch_put_aside(tsdb_db *db, const struct sheet *sheet, struct patch patch);
tsdb_status aside_rename(tsdb_db *db);
tsdb_status aside_count(tsdb_db *db, uint64_t *points);

/* Takes steps of upkeep until none is due, or one fails. */
tsdb_status upkeep_exhaust(tsdb_db *db);

#endif
