/* Reads the selected points from one snapshot, and copies those whose names change into a load.
 *
 * A renaming sets names and labels to constants, so it leaves a name that it has made as it is. A series that receives
 * points is therefore never one that loses any. */
#include "engine/core/arguments.h"
#include "engine/index/spelling.h"
#include "engine/write/move.h"
#include "query/requests/cursor.h"
#include "query/select/rule_matchers.h"

/* As tsdb.h promises. */
#define MOST_TRIES 8
/* No more than a batch holds with the least memory. */
#define BLOCK_ROWS 1024

/* The columns of tsdb_read, and the one of tsdb_series that is used. */
enum { COLUMN_TIME = KINDS, COLUMN_VALUE, COLUMN_COUNT = KINDS };

/* A tombstone takes every pair of its tags and its metrics. The series that get a new tag make one such product, and
 * those that get only a new metric make another. */
#define REMOVALS 2

/* One try. */
struct rename {
    tsdb_db *db;
    const tsdb_renaming *wanted;
    bool is_dry, guards_retention;
    struct compiled_rules rules; /* as of its start */
    uint32_t metric;             /* the new one's stored id, or NO_ID */

    struct tsdb_load load;
    uint64_t points;
    struct removal removals[REMOVALS];
    struct string_table names; /* owns those of the next two */
    LIST(tsdb_renamed) renamed;

    /* The series in hand. Its removal is NULL if it keeps its name. */
    tsdb_renamed series;
    uint32_t ids[KINDS], new_ids[KINDS];
    struct removal *removal;

    char tag[TSDB_NAME_MAX + 1];
    uint32_t block[KINDS][BLOCK_ROWS];
};

/* ---- Names ------------------------------------------------------------------------------------------------------- */

static tsdb_status renaming_check(const tsdb_renaming *wanted)
{
    size_t length;

    if (wanted->flags & ~(uint64_t)(TSDB_RENAME_OVERWRITE | TSDB_RENAME_SHORTER_RETENTION | TSDB_RENAME_DRY_RUN))
        return FAIL(TSDB_INVALID, "tsdb_renaming has an unknown flag");
    if ((!wanted->tag && !wanted->metric && wanted->label_count == 0) || (wanted->label_count > 0 && !wanted->labels))
        return FAIL(TSDB_INVALID, "a rename needs a new tag, a new metric or a label to set");
    for (const tsdb_label *label = wanted->labels; label && label < wanted->labels + wanted->label_count; label++) {
        if (!label->name || !*label->name || !label->value)
            return FAIL(TSDB_INVALID, "a label to set has no name, or its value is NULL");
        for (const tsdb_label *earlier = wanted->labels; earlier < label; earlier++) {
            if (strcmp(earlier->name, label->name) == 0)
                return FAIL(TSDB_INVALID, "the label %s is set twice", label->name);
        }
    }
    tsdb_status status = wanted->tag ? name_check_spelled(TSDB_TAG, wanted->tag, &length) : TSDB_OK;
    return status == TSDB_OK && wanted->metric ? name_check(TSDB_METRIC, wanted->metric, &length) : status;
}

/* A tag whose labels stay the same keeps its spelling too. */
static tsdb_status labels_set(const tsdb_renaming *wanted, char tag[TSDB_NAME_MAX + 1])
{
    tsdb_label *own = NULL;
    size_t count = 0;
    bool changed = false;
    tsdb_status status = tsdb_tag_split(tag, &own, &count);
    tsdb_label *all = status == TSDB_OK ? array_new(count + wanted->label_count, sizeof *all) : NULL;

    if (!all) {
        tsdb_labels_free(own);
        return status == TSDB_OK ? FAIL_NO_MEMORY() : status;
    }
    memcpy(all, own, count * sizeof *all);
    for (const tsdb_label *label = wanted->labels; label < wanted->labels + wanted->label_count; label++) {
        size_t place = 0;
        while (place < count && strcmp(all[place].name, label->name) != 0)
            place++;
        changed |= strcmp(place < count ? all[place].value : "", label->value) != 0;
        all[place] = *label;
        count += place == count;
    }
    if (changed)
        status = tsdb_tag_build(all, count, tag, TSDB_NAME_MAX + 1);
    free(all);
    tsdb_labels_free(own);
    return status;
}

/* Gives the one copy of a name, so that equal names have equal addresses. */
static tsdb_status name_keep(struct rename *rename, const char *name, const char **kept)
{
    uint32_t number;

    if (!string_table_add(&rename->names, name, strlen(name), &number))
        return FAIL_NO_MEMORY();
    *kept = string_table_get(&rename->names, number);
    return TSDB_OK;
}

static tsdb_status name_fetch(struct rename *rename, tsdb_kind kind, const char **kept)
{
    const char *name;
    tsdb_status status = tsdb_name(rename->db, kind, rename->ids[kind], &name);

    return status == TSDB_OK ? name_keep(rename, name, kept) : status;
}

static tsdb_status tag_enter(struct rename *rename)
{
    const tsdb_renaming *wanted = rename->wanted;
    tsdb_renamed *series = &rename->series;
    tsdb_status status = name_fetch(rename, TSDB_TAG, &series->tag);

    if (status == TSDB_OK && wanted->tag)
        status = tsdb_tag_normalize(wanted->tag, rename->tag, sizeof rename->tag);
    else if (status == TSDB_OK)
        memcpy(rename->tag, series->tag, strlen(series->tag) + 1);
    if (status == TSDB_OK && wanted->label_count > 0)
        status = labels_set(wanted, rename->tag);
    return status == TSDB_OK ? name_keep(rename, rename->tag, &series->new_tag) : status;
}

/* Gives the series in hand its new ids, and adds its old ones to its tombstone. */
static tsdb_status series_enlist(struct rename *rename)
{
    const tsdb_renamed *series = &rename->series;
    tsdb_status status = TSDB_OK;

    memcpy(rename->new_ids, rename->ids, sizeof rename->ids);
    if (series->new_metric != series->metric) {
        if (rename->metric == NO_ID)
            status = tsdb_intern(rename->db, TSDB_METRIC, &series->new_metric, 1, &rename->metric);
        rename->new_ids[TSDB_METRIC] = rename->metric;
    }
    if (status == TSDB_OK && series->new_tag != series->tag)
        status = writer_intern(&rename->load, TSDB_TAG, series->new_tag, &rename->new_ids[TSDB_TAG]);
    return status == TSDB_OK ? removal_add_series(rename->removal, rename->ids) : status;
}

static tsdb_status spans_compare(const struct compiled_rules *rules, const tsdb_renamed *series, uint32_t metric,
                                 uint32_t new_metric)
{
    int64_t span = 0, new_span = 0;
    tsdb_status status = compiled_rules_span(rules, series->tag, series->metric, metric, &span);

    if (status == TSDB_OK)
        status = compiled_rules_span(rules, series->new_tag, series->new_metric, new_metric, &new_span);
    if (status != TSDB_OK || !span_is_shorter(new_span, span))
        return status;
    return FAIL(TSDB_INVALID,
                "the new name keeps points for %lld seconds, which is less than an old one does; lengthen its "
                "retention, or allow that (tsdb-cli rename --shorter-retention)",
                (long long)(new_span / NANOSECONDS_PER_SECOND));
}

static tsdb_status series_enter(struct rename *rename, uint32_t tag, uint32_t metric)
{
    tsdb_renamed *series = &rename->series;
    bool same_tag = tag == rename->ids[TSDB_TAG];

    rename->ids[TSDB_TAG] = tag;
    rename->ids[TSDB_METRIC] = metric;
    rename->removal = NULL;
    tsdb_status status = same_tag ? TSDB_OK : tag_enter(rename);
    if (status == TSDB_OK)
        status = name_fetch(rename, TSDB_METRIC, &series->metric);
    if (status == TSDB_OK)
        status =
            name_keep(rename, rename->wanted->metric ? rename->wanted->metric : series->metric, &series->new_metric);
    if (status != TSDB_OK || (series->new_tag == series->tag && series->new_metric == series->metric))
        return status;

    rename->removal = &rename->removals[series->new_tag == series->tag];
    if (rename->guards_retention)
        status = spans_compare(&rename->rules, series, metric, rename->wanted->metric ? rename->metric : metric);
    if (status == TSDB_OK)
        status = LIST_PUSH(&rename->renamed, *series);
    return status == TSDB_OK && !rename->is_dry ? series_enlist(rename) : status;
}

/* ---- Points ------------------------------------------------------------------------------------------------------ */

/* Copies some rows of the series in hand. */
static tsdb_status rows_copy(struct rename *rename, const tsdb_cursor *cursor, size_t first, size_t count)
{
    const int64_t *times = tsdb_column_at(cursor, COLUMN_TIME)->integers + first;
    const tsdb_column *values = tsdb_column_at(cursor, COLUMN_VALUE);
    const tsdb_records records = {sizeof records,
                                  count,
                                  rename->block[TSDB_TAG],
                                  rename->block[TSDB_METRIC],
                                  times,
                                  values->doubles + first,
                                  values->large ? values->large + first : NULL};

    for (int kind = 0; kind < KINDS; kind++) {
        for (size_t row = 0; row < count; row++)
            rename->block[kind][row] = rename->new_ids[kind];
    }
    removal_add_times(rename->removal, times[0], times[count - 1]);
    rename->points += count;
    return writer_append(&rename->load, &records, true);
}

/* A dry run has a row for each series, and a real one for each point. */
static tsdb_status batch_take(struct rename *rename, const tsdb_cursor *cursor, size_t rows)
{
    const uint32_t *tags = tsdb_column_at(cursor, TSDB_TAG)->ids, *metrics = tsdb_column_at(cursor, TSDB_METRIC)->ids;
    tsdb_status status = TSDB_OK;

    for (size_t first = 0, end = 0; status == TSDB_OK && first < rows; first = end) {
        while (end < MIN(rows, first + BLOCK_ROWS) && tags[end] == tags[first] && metrics[end] == metrics[first])
            end++;
        if (tags[first] != rename->ids[TSDB_TAG] || metrics[first] != rename->ids[TSDB_METRIC])
            status = series_enter(rename, tags[first], metrics[first]);
        if (status != TSDB_OK || !rename->removal)
            continue;
        rename->renamed.items[rename->renamed.count - 1].points +=
            rename->is_dry ? (uint64_t)tsdb_column_at(cursor, COLUMN_COUNT)->integers[first] : end - first;
        if (!rename->is_dry)
            status = rows_copy(rename, cursor, first, end - first);
    }
    return status;
}

static tsdb_status rules_fetch(struct rename *rename)
{
    const char *metric = rename->wanted->metric;
    struct transaction transaction;
    tsdb_status status = from_store(store_begin(rename->db->core.store, ACCESS_READ, &transaction));

    if (status == TSDB_OK)
        status = compiled_rules_read(&transaction, &rename->rules);
    store_abort(&transaction);
    return status == TSDB_OK && metric
               ? catalog_lookup(&rename->db->catalog, TSDB_METRIC, metric, ID_FOR_PROGRAM, &rename->metric)
               : status;
}

static tsdb_status selection_take(struct rename *rename, const tsdb_selection *points)
{
    tsdb_cursor *cursor = NULL;
    tsdb_status status = rename->guards_retention ? rules_fetch(rename) : TSDB_OK;

    if (status == TSDB_OK)
        status =
            rename->is_dry ? tsdb_series(rename->db, points, &cursor) : tsdb_read(rename->db, points, NULL, &cursor);
    for (size_t rows = 0; status == TSDB_OK && (status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0;)
        status = batch_take(rename, cursor, rows);
    tsdb_cursor_close(cursor);
    return status;
}

/* ---- The commit -------------------------------------------------------------------------------------------------- */

/* A rule may have been set since the rename began. */
static tsdb_status retention_guard(void *context, struct transaction *transaction, const struct manifest *manifest)
{
    const struct rename *rename = context;
    struct name_view view = name_view_open(transaction, manifest, TSDB_METRIC);
    struct compiled_rules rules = {0};
    tsdb_status status = compiled_rules_read(transaction, &rules);
    const bool have_changed = rules.rules.revision != rename->rules.rules.revision;

    for (size_t i = 0; status == TSDB_OK && have_changed && i < rename->renamed.count; i++) {
        const tsdb_renamed *series = &rename->renamed.items[i];
        struct name_search metric = {0}, new_metric = {0};
        status = catalog_find(&view, series->metric, &metric);
        if (status == TSDB_OK)
            status = catalog_find(&view, series->new_metric, &new_metric);
        if (status == TSDB_OK)
            status = spans_compare(&rules, series, metric.id, new_metric.id);
    }
    compiled_rules_free(&rules);
    return status;
}

static tsdb_status copies_commit(struct rename *rename, struct move *move, tsdb_clashes *clashes)
{
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < REMOVALS; i++)
        status = move_add(move, &rename->removals[i]);
    move->check = rename->guards_retention ? retention_guard : NULL;
    move->context = rename;
    move_attach(move, &rename->load);
    if (status == TSDB_OK)
        status = writer_commit_checked(&rename->load, clashes);
    if (status == TSDB_CLASH && (rename->wanted->flags & TSDB_RENAME_OVERWRITE))
        status = writer_commit(&rename->load, &(uint64_t){0});
    return status;
}

static tsdb_status points_move(struct rename *rename, tsdb_selection points, tsdb_clashes *clashes)
{
    struct move move = move_empty();
    tsdb_status status = moved_snapshot_open(rename->db, &move, &points.snapshot);

    if (status == TSDB_OK)
        status = selection_take(rename, &points);
    if (status == TSDB_OK && rename->points > 0)
        status = copies_commit(rename, &move, clashes);
    tsdb_snapshot_close(points.snapshot);
    move_free(&move);
    return status;
}

/* Adds the points that it has moved to `rows`. */
static tsdb_status rename_try(tsdb_db *db, const tsdb_selection *points, const tsdb_renaming *wanted,
                              tsdb_clashes *clashes, uint64_t *rows)
{
    struct rename *rename = malloc(sizeof *rename);

    if (!rename)
        return FAIL_NO_MEMORY();
    *rename = (struct rename){db,
                              wanted,
                              wanted->flags & TSDB_RENAME_DRY_RUN,
                              !(wanted->flags & TSDB_RENAME_SHORTER_RETENTION),
                              .metric = NO_ID,
                              .removals = {removal_empty(), removal_empty()},
                              .ids = {NO_ID, NO_ID}};
    move_load_init(&rename->load, &db->snapshots);
    rename->load.is_checked = true;

    /* The program's other threads may let periods pass while this one has ids and names in hand. */
    uint64_t period = catalog_hold(&db->catalog, ID_FOR_LIBRARY);
    tsdb_status status = rename->is_dry ? selection_take(rename, points) : points_move(rename, *points, clashes);
    writer_free(&rename->load);
    catalog_release(&db->catalog, period);
    *rows += status == TSDB_OK ? rename->points : 0;
    for (size_t i = 0; status == TSDB_OK && wanted->renamed && i < rename->renamed.count; i++)
        wanted->renamed(wanted->context, &rename->renamed.items[i]);

    for (int i = 0; i < REMOVALS; i++)
        removal_free(&rename->removals[i]);
    free(rename->renamed.items);
    compiled_rules_free(&rename->rules);
    string_table_free(&rename->names);
    free(rename);
    return status;
}

tsdb_status tsdb_rename(tsdb_db *db, const tsdb_selection *selection, const tsdb_renaming *renaming,
                        tsdb_clashes *clashes)
{
    REQUIRE(db && renaming);
    tsdb_clashes unasked = {.size = sizeof unasked};
    tsdb_selection points;
    tsdb_renaming wanted;
    uint64_t rows = 0;
    tsdb_status status = sized_read(&wanted, sizeof wanted, renaming, "tsdb_renaming");

    clashes = clashes ? clashes : &unasked;
    if (status == TSDB_OK)
        status = sized_write(clashes, &(tsdb_clashes){0}, sizeof unasked, "tsdb_clashes");
    if (status == TSDB_OK)
        status = renaming_check(&wanted);
    if (status == TSDB_OK)
        status = selection_read(selection, &points);
    if (status != TSDB_OK)
        return status;
    if (points.snapshot)
        return FAIL(TSDB_INVALID, "a rename applies to the latest commit, so its selection cannot name a snapshot");
    if (points.value)
        return FAIL(TSDB_INVALID, "a rename takes no value filter; delete the unwanted values first, or afterwards");
    points.size = sizeof points;
    points.flags |= TSDB_SELECT_AS_DELETE;
    if (wanted.flags & TSDB_RENAME_DRY_RUN)
        return rename_try(db, &points, &wanted, clashes, &rows);

    status = writer_commit(&db->writer, &rows);
    for (int tries = 0; tries < MOST_TRIES && status == (tries == 0 ? TSDB_OK : TSDB_BUSY); tries++)
        status = rename_try(db, &points, &wanted, clashes, &rows);
    if (rows > 0 || status == TSDB_FULL)
        upkeep_follow(&db->upkeep, rows);
    return status;
}
