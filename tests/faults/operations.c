/* Each operation's steps, and what must hold after it beyond the points. */
#include "tests/faults/operations.h"

#include <errno.h>
#include <unistd.h>

#include "tests/faults/specimen.h"
#include "tests/support/inspection.h"

#define BACKUP_PATH "copy"
#define UNUSED_TAG "unused"

struct patch operation_patch(const struct operation *operation, const struct sheet *sheet)
{
    switch (operation->change) {
    case CHANGE_WRITE:
        return (struct patch){1, sheet->tags, sheet->hours / 4, sheet->hours, 9};
    case CHANGE_DELETE:
        return (struct patch){1, 5, sheet->hours / 4, sheet->hours - 2, 0};
    case CHANGE_EXPIRE:
        return (struct patch){0, sheet->tags, 0, sheet->hours / 2, 0};
    default:
        return (struct patch){0};
    }
}

static tsdb_status open_run(struct trial *trial)
{
    return tsdb_open("db", &trial->options, &trial->db);
}

static tsdb_status background_open_run(struct trial *trial)
{
    trial->options.flags |= TSDB_OPEN_BACKGROUND;
    return open_run(trial);
}

static tsdb_status intern_run(struct trial *trial)
{
    static const char *const names[] = {"{host=\"new\"}", "plain", "{rack='r1', host='h01'}", "{b='1',a='2'}"};
    uint32_t ids[COUNT_OF(names)];
    tsdb_status status = tsdb_intern(trial->db, TSDB_TAG, names, COUNT_OF(names), ids);

    for (size_t i = 0; status == TSDB_OK && i < COUNT_OF(names); i++)
        trial->answer.digest = trial->answer.digest * SPECIMEN_TAGS + ids[i];
    return status;
}

static tsdb_status append_run(struct trial *trial)
{
    tsdb_status status = patch_append(trial->db, trial->sheet, trial->patch, &trial->appended);
    return status == TSDB_OK ? tsdb_commit(trial->db) : status;
}

static tsdb_status append_records_run(struct trial *trial)
{
    return patch_append_records(trial->db, NULL, trial->sheet, trial->patch);
}

/* This would show any record that a failed append left in the batch. */
static void append_records_settle(struct trial *trial, tsdb_status status)
{
    (void)status;
    assert_ok(tsdb_commit(trial->db));
}

static void commit_prepare(struct trial *trial)
{
    assert_ok(patch_append(trial->db, trial->sheet, trial->patch, &trial->appended));
}

static tsdb_status commit_run(struct trial *trial)
{
    return tsdb_commit(trial->db);
}

/* A commit that failed at its very last write has left LMDB's spare meta page half new, which is no damage. */
static void commit_settle(struct trial *trial, tsdb_status status)
{
    if (status == TSDB_OK)
        return;
    assert_ok(tsdb_backup(trial->db, BACKUP_PATH, NULL));
    tree_remove(BACKUP_PATH);
}

/* A retry goes on from the step that failed, with what the load has kept. */
static tsdb_status load_run(struct trial *trial)
{
    tsdb_status status = trial->load ? TSDB_OK : tsdb_load_begin(trial->db, &trial->load);

    if (status == TSDB_OK && !trial->appended)
        status = patch_append_records(trial->db, trial->load, trial->sheet, trial->patch);
    trial->appended = status == TSDB_OK;
    return status == TSDB_OK ? tsdb_load_commit(trial->load) : status;
}

/* The first slice comes again at the end, so that the count has to compare batches. */
static tsdb_status turns_run(struct trial *trial)
{
    size_t slices = patch_slices(trial->patch);
    tsdb_clashes clashes = {.size = sizeof clashes};
    tsdb_status status = trial->load ? TSDB_OK : tsdb_load_begin_checked(trial->db, &trial->load);

    while (status == TSDB_OK && trial->appended <= slices) {
        status = patch_append_slice(trial->load, trial->turns++, trial->sheet, trial->patch, trial->appended % slices);
        trial->appended += status == TSDB_OK;
    }
    if (status == TSDB_OK)
        status = tsdb_load_commit_checked(trial->load, &clashes);
    trial->answer.digest = clashes.replaced;
    return status == TSDB_CLASH ? tsdb_load_commit(trial->load) : status;
}

static void turns_settle(struct trial *trial, tsdb_status status)
{
    assert_true(status != TSDB_OK || trial->answer.digest == SLICE_POINTS);
}

static tsdb_status delete_run(struct trial *trial)
{
    return patch_delete(trial->db, trial->sheet, trial->patch);
}

/* No point has this value, which the bounds cannot tell. */
static tsdb_status delete_by_value_run(struct trial *trial)
{
    return patch_delete_by_value(trial->db, trial->sheet, trial->patch, "!=50.123456789");
}

static void rename_prepare(struct trial *trial)
{
    assert_ok(patch_put_aside(trial->db, trial->sheet, trial->patch));
}

static tsdb_status rename_run(struct trial *trial)
{
    return aside_rename(trial->db);
}

static void rename_settle(struct trial *trial, tsdb_status status)
{
    uint64_t points;

    assert_ok(aside_count(trial->db, &points));
    assert_int_equal(points, status == TSDB_OK ? 0 : patch_points(trial->patch));
}

/* It ends half an hour from any point, so the time that the test takes does not matter. */
static int64_t retention_span(const struct trial *trial)
{
    return (trial->sheet->hours - trial->patch.end_hour) * HOUR + HOUR / 2;
}

static tsdb_status retain_run(struct trial *trial)
{
    return tsdb_retain(trial->db, NULL, retention_span(trial));
}

static void retain_settle(struct trial *trial, tsdb_status status)
{
    int64_t span = -1;

    assert_ok(tsdb_get_retention(trial->db, NULL, &span));
    assert_int_equal(span, status == TSDB_OK ? retention_span(trial) : TSDB_RETAIN_FOREVER);
}

static tsdb_status upkeep_run(struct trial *trial)
{
    return upkeep_exhaust(trial->db);
}

static size_t aside_total(const struct trial *trial, const char *metric, const char *aggregate)
{
    const tsdb_selection selection = {sizeof selection, .metrics = &metric, 1, .match = "aside=\"1\""};
    tsdb_cursor *cursor;
    size_t rows;

    assert_ok(tsdb_aggregate(trial->db, &selection, &(tsdb_grouping){sizeof(tsdb_grouping), aggregate, .by = "none"},
                             &cursor));
    assert_ok(tsdb_next(cursor, &rows));
    assert_int_equal(rows, 1);
    const tsdb_column *column = tsdb_column_at(cursor, 0);
    const size_t total = column->doubles ? (size_t)column->doubles[0] : (size_t)column->integers[0];
    tsdb_cursor_close(cursor);
    return total;
}

/* The older half of these points is rolled up. */
static struct patch rolled_patch(uint32_t first_hour, uint32_t end_hour)
{
    return (struct patch){1, 3, first_hour, end_hour, 9};
}

static void rollup_prepare(struct trial *trial)
{
    const tsdb_rollup rollup = {DAY, TSDB_RETAIN_FOREVER};
    const uint32_t hours = trial->sheet->hours;
    const tsdb_rule rule = {sizeof rule, NULL, "aside=\"1\"", hours * HOUR / 2, &rollup, 1};

    /* The first round leaves a bucket for the second's points to join. */
    assert_ok(patch_put_aside(trial->db, trial->sheet, rolled_patch(hours / 8, hours / 8 + 2)));
    assert_ok(tsdb_set_rule(trial->db, &rule));
    assert_ok(upkeep_exhaust(trial->db));
    assert_ok(patch_put_aside(trial->db, trial->sheet, rolled_patch(0, hours / 8)));
    assert_ok(patch_put_aside(trial->db, trial->sheet, rolled_patch(hours / 8 + 2, hours)));
    assert_ok(tsdb_set_rule(trial->db, &rule));
}

/* Each point is either still there, or counted. */
static void rollup_settle(struct trial *trial, tsdb_status status)
{
    const size_t all = patch_points(rolled_patch(0, trial->sheet->hours));
    const size_t raw = aside_total(trial, sheet_metrics[0], "count") + aside_total(trial, sheet_metrics[1], "count");

    assert_int_equal(raw + aside_total(trial, "*:count", "sum"), all);
    assert_true(status != TSDB_OK || raw < all * 2 / 3);
}

static void upgrade_prepare(struct trial *trial)
{
    format_lower(trial->db);
}

static void upgrade_settle(struct trial *trial, tsdb_status status)
{
    assert_int_equal(format_of(trial->db), status == TSDB_OK ? 2 : 1);
}

/* Leaves only the sweep to do, of a name that has no points and is older than a delete. */
static void sweep_prepare(struct trial *trial)
{
    const char *name = UNUSED_TAG;

    assert_ok(upkeep_exhaust(trial->db));
    assert_ok(tsdb_intern(trial->db, TSDB_TAG, &name, 1, &trial->unused_id));
    assert_ok(tsdb_delete(trial->db, &(tsdb_selection){.size = sizeof(tsdb_selection), .tags = &name, .tag_count = 1}));
}

static void sweep_settle(struct trial *trial, tsdb_status status)
{
    if (status == TSDB_OK) {
        assert_ok(upkeep_exhaust(trial->db));
        assert_status(tsdb_lookup(trial->db, TSDB_TAG, UNUSED_TAG, &(uint32_t){0}), TSDB_NOT_FOUND);
    }
}

static void restore_prepare(struct trial *trial)
{
    sweep_prepare(trial);
    sweep_settle(trial, TSDB_OK);
    assert_ok(tsdb_append_records(trial->db, &(tsdb_records){sizeof(tsdb_records), 1, &trial->unused_id, &(uint32_t){0},
                                                             &(int64_t){0}, &(double){1}, NULL}));
}

/* The point must be under its name, and then goes again, as the sheet has no place for it. */
static void restore_settle(struct trial *trial, tsdb_status status)
{
    const tsdb_selection unused = {.size = sizeof unused, .tags = (const char *[]){UNUSED_TAG}, .tag_count = 1};
    uint32_t id = 0;

    if (status != TSDB_OK)
        return;
    assert_ok(tsdb_lookup(trial->db, TSDB_TAG, UNUSED_TAG, &id));
    assert_int_equal(id, trial->unused_id);
    uint64_t points = stats_of(trial->db).points;
    assert_ok(tsdb_delete(trial->db, &unused));
    assert_int_equal(stats_of(trial->db).points, points - 1);
}

static tsdb_status compact_run(struct trial *trial)
{
    return tsdb_compact(trial->db, NULL, NULL);
}

static void merge_settle(struct trial *trial, tsdb_status status)
{
    assert_true(status != TSDB_OK || counters_of(trial->db).merges > 0);
}

static tsdb_status backup_run(struct trial *trial)
{
    return tsdb_backup(trial->db, BACKUP_PATH, NULL);
}

static tsdb_status salvage_try(struct trial *trial)
{
    (void)trial;
    return tsdb_salvage("db", BACKUP_PATH, NULL);
}

static tsdb_status probe_run(struct trial *trial)
{
    return tsdb_probe(trial->db, 1);
}

static void backup_settle(struct trial *trial, tsdb_status status)
{
    if (status == TSDB_OK || (rmdir(BACKUP_PATH) != 0 && errno != ENOENT))
        assert_holds(BACKUP_PATH, trial->sheet);
    tree_remove(BACKUP_PATH);
}

static tsdb_status check_run(struct trial *trial)
{
    (void)trial;
    return tsdb_check("db", NULL);
}

const struct operation operations[OPERATIONS] = {
    {"create", open_run, .start = START_MISSING},
    {"open", open_run, .start = START_CLOSED},
    {"open_with_a_thread", background_open_run, .start = START_CLOSED, .keeps_up = true},
    {"intern", intern_run, .change = CHANGE_NONE},
    {"append", append_run, CHANGE_WRITE, .spills = true},
    {"append_records", append_records_run, CHANGE_WRITE, .spills = true, .settle = append_records_settle},
    {"commit", commit_run, CHANGE_WRITE, .encodes = true, .prepare = commit_prepare, .settle = commit_settle},
    {"commit_with_upkeep", commit_run, CHANGE_WRITE, .keeps_up = true, .prepare = commit_prepare},
    {"load", load_run, CHANGE_WRITE, .spills = true},
    {"load_in_turns", turns_run, CHANGE_WRITE, .spills = true, .settle = turns_settle},
    {"delete", delete_run, .change = CHANGE_DELETE},
    {"delete_by_value", delete_by_value_run, .change = CHANGE_DELETE},
    {"rename", rename_run, CHANGE_WRITE, .spills = true, .prepare = rename_prepare, .settle = rename_settle},
    {"upgrade", delete_run, CHANGE_DELETE, .prepare = upgrade_prepare, .settle = upgrade_settle},
    {"sweep", upkeep_run, .prepare = sweep_prepare, .settle = sweep_settle},
    {"restore_a_name", commit_run, .prepare = restore_prepare, .settle = restore_settle},
    {"retain", retain_run, CHANGE_EXPIRE, .settle = retain_settle},
    {"roll_up", upkeep_run, .prepare = rollup_prepare, .settle = rollup_settle},
    {"upkeep", upkeep_run, .settle = merge_settle},
    {"compact", compact_run, .encodes = true, .settle = merge_settle},
    {"backup", backup_run, .settle = backup_settle},
    {"salvage", salvage_try, .settle = backup_settle},
    {"probe", probe_run, .change = CHANGE_NONE},
    {"check", check_run, .change = CHANGE_NONE},
};

static tsdb_status question_run(struct trial *trial)
{
    return question_ask(trial->db, trial->operation->question, &trial->answer);
}

struct operation operation_of_question(const struct question *question)
{
    return (struct operation){question->name, question_run, .question = question};
}
