/* Makes the rollups that are due. As a rename does, it reads points from one snapshot, and commits a load together with
 * their removal. So each point is counted once, whenever a process dies and whoever else writes. */
#include "engine/write/retention_queries.h"

#include <inttypes.h>

#include "engine/util/civil.h"
#include "engine/util/integer_table.h"
#include "engine/write/move.h"
#include "engine/write/retention.h"
#include "query/retention/buckets.h"

/* A raw metric's rollups. */
struct rolled_metric {
    struct rollup_ids rollups[TSDB_ROLLUPS_MAX];
    bool is_named; /* false for a rollup, or if its rollups' names would be too long; its points then stay */
};

struct rollup_job {
    tsdb_db *db;
    int64_t floor;
    struct move move;
    tsdb_snapshot *snapshot;
    struct retention retention;
    scope_list scopes;
    size_t scope; /* the next to be read */
    struct tsdb_load load;
    struct rollup_rows rows;
    uint64_t left_out;
    struct id_choice rollup_metrics;
    int64_t first_merged, last_merged; /* the times at which stored rollups may have been read */

    /* The scope that is being read, if there is a cursor. */
    tsdb_cursor *cursor;
    const struct retention_rule *rule;
    struct removal removal;
    struct integer_table metric_numbers;
    LIST(struct rolled_metric) metrics;

    /* The series in hand. */
    uint32_t ids[KINDS];
    bool is_named;
    struct rollup_series series[TSDB_ROLLUPS_MAX];
    char name[TSDB_NAME_MAX + 1];
};

/* ---- Names: the load gets them as text, since the handle would hold those of ids for ever ------------------------ */

static tsdb_status tag_enter(struct rollup_job *job, struct name_view *view)
{
    struct bytes name;
    tsdb_status status = name_view_read(view, job->ids[TSDB_TAG], &name);

    if (status == TSDB_OK) {
        *(char *)mempcpy(job->name, name.data, name.size) = '\0';
        status = writer_intern(&job->load, TSDB_TAG, job->name, &job->rows.tag);
    }
    for (size_t i = 0; i < job->rule->rollup_count; i++)
        job->series[i].stored_tag = job->ids[TSDB_TAG];
    return status;
}

static tsdb_status metric_enter(struct rollup_job *job, struct name_view *view)
{
    struct rolled_metric metric = {0};
    struct bytes name;
    tsdb_status status = name_view_read(view, job->ids[TSDB_METRIC], &name);

    metric.is_named = status == TSDB_OK && rollup_name_every(name) == 0;
    for (size_t i = 0; status == TSDB_OK && metric.is_named && i < job->rule->rollup_count * ROLLUP_PARTS; i++) {
        struct rollup_ids *ids = &metric.rollups[i / ROLLUP_PARTS];
        struct name_search search = {.id = NO_ID};
        if (!(metric.is_named =
                  rollup_name(name, job->rule->rollups[i / ROLLUP_PARTS].every, i % ROLLUP_PARTS, job->name)))
            break;
        status = name_view_search(view, bytes_of_name(job->name), &search);
        ids->stored[i % ROLLUP_PARTS] = search.id;
        if (status == TSDB_OK)
            status = writer_intern(&job->load, TSDB_METRIC, job->name, &ids->own[i % ROLLUP_PARTS]);
    }
    if (status == TSDB_OK)
        status = LIST_PUSH(&job->metrics, metric);
    return status == TSDB_OK ? FAIL_UNLESS_ALLOCATED(integer_table_add(&job->metric_numbers, job->ids[TSDB_METRIC]))
                             : status;
}

static tsdb_status name_enter(struct rollup_job *job, tsdb_kind kind)
{
    struct transaction transaction;
    struct manifest manifest;
    tsdb_status status = manifest_begin(job->db->core.store, ACCESS_READ, &transaction, &manifest);
    struct name_view view = name_view_open(&transaction, &manifest, kind);

    if (status == TSDB_OK)
        status = (kind == TSDB_TAG ? tag_enter : metric_enter)(job, &view);
    store_abort(&transaction);
    return status;
}

/* ---- Points ------------------------------------------------------------------------------------------------------ */

static tsdb_status series_end(struct rollup_job *job)
{
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < job->rule->rollup_count; i++)
        status = rollup_series_end(&job->series[i]);
    return status;
}

static tsdb_status series_enter(struct rollup_job *job, uint32_t tag, uint32_t metric)
{
    const bool is_new_tag = tag != job->ids[TSDB_TAG];
    uint32_t number = 0;
    tsdb_status status = series_end(job);

    job->ids[TSDB_TAG] = tag;
    job->ids[TSDB_METRIC] = metric;
    if (status == TSDB_OK && is_new_tag)
        status = name_enter(job, TSDB_TAG);
    if (status == TSDB_OK && !integer_table_find(&job->metric_numbers, metric, &number)) {
        number = (uint32_t)job->metrics.count;
        status = name_enter(job, TSDB_METRIC);
    }
    if (status != TSDB_OK || !(job->is_named = job->metrics.items[number].is_named))
        return status;
    for (size_t i = 0; i < job->rule->rollup_count; i++)
        job->series[i].metrics = job->metrics.items[number].rollups[i];
    return removal_add_series(&job->removal, job->ids);
}

static tsdb_status batch_take(struct rollup_job *job, size_t rows)
{
    const uint32_t *tags = tsdb_column_at(job->cursor, TSDB_TAG)->ids,
                   *metrics = tsdb_column_at(job->cursor, TSDB_METRIC)->ids;
    const int64_t *times = tsdb_column_at(job->cursor, READ_TIME)->integers;
    tsdb_status status = TSDB_OK;

    for (size_t first = 0, end = 0; status == TSDB_OK && first < rows; first = end) {
        while (end < rows && tags[end] == tags[first] && metrics[end] == metrics[first])
            end++;
        if (tags[first] != job->ids[TSDB_TAG] || metrics[first] != job->ids[TSDB_METRIC])
            status = series_enter(job, tags[first], metrics[first]);
        if (status != TSDB_OK || !job->is_named)
            continue;
        removal_add_times(&job->removal, times[first], times[end - 1]);
        for (size_t i = 0; status == TSDB_OK && i < job->rule->rollup_count; i++)
            status = rollup_series_add(&job->series[i], job->cursor, first, end);
    }
    return status;
}

/* Stored buckets are looked for only before the last cutoff, which only late points have, unless some lie after it. */
static tsdb_status horizon_find(struct rollup_job *job, const struct rule_scope *scope, int64_t cutoff,
                                int64_t *horizon)
{
    const struct id_choice rollups[KINDS] = {scope->kinds[TSDB_TAG], job->rollup_metrics};
    const int64_t enforced = MIN(scope->rule->enforced, cutoff);
    const struct tombstone since = points_of(rollups, enforced, cutoff);
    uint64_t count = 0;
    tsdb_status status = enforced < cutoff ? scoped_count(job->db, job->snapshot, &since, &count) : TSDB_OK;

    *horizon = count > 0 ? cutoff : enforced;
    return status;
}

static tsdb_status scope_begin(struct rollup_job *job, const struct rule_scope *scope)
{
    if (!retention_rule_is_due(&job->retention, scope->rule, job->floor) || scope->rule->rollup_count == 0)
        return TSDB_OK;
    int64_t cutoff = retention_cutoff(&job->retention, scope->rule, job->floor), horizon = 0;
    if (cutoff == INT64_MIN)
        return TSDB_OK;

    const struct tombstone points = points_of(scope->kinds, INT64_MIN, cutoff);
    tsdb_status status = horizon_find(job, scope, cutoff, &horizon);
    job->rule = scope->rule;
    job->ids[TSDB_TAG] = job->ids[TSDB_METRIC] = NO_ID;
    job->metrics.count = 0;
    integer_table_free(&job->metric_numbers);
    job->metric_numbers = (struct integer_table){0};
    for (size_t i = 0; i < job->rule->rollup_count; i++)
        job->series[i] = (struct rollup_series){job->db, job->snapshot, job->rule->rollups[i].every, horizon,
                                                .times.out = &job->rows};
    return status == TSDB_OK ? scoped_read(job->db, job->snapshot, &points, &job->cursor) : status;
}

static tsdb_status scope_end(struct rollup_job *job)
{
    const int64_t every = job->rule->rollups[job->rule->rollup_count - 1].every, first = job->removal.first_time,
                  last = job->removal.last_time;
    tsdb_status status = series_end(job);

    if (job->removal.ids[TSDB_TAG].count > 0) {
        job->first_merged = MIN(job->first_merged, first < INT64_MIN + every ? INT64_MIN : first - every);
        job->last_merged = MAX(job->last_merged, last + (every - 1 - floor_remainder(last, every)));
    }
    uint64_t left_out = 0;
    for (size_t i = 0; i < job->rule->rollup_count; i++)
        left_out = MAX(left_out, job->series[i].left_out);
    job->left_out += left_out;
    tsdb_cursor_close(job->cursor);
    job->cursor = NULL;
    return status == TSDB_OK ? move_add(&job->move, &job->removal) : status;
}

/* ---- The job ----------------------------------------------------------------------------------------------------- */

/* The points go only if the rules are still those that asked for it. */
static tsdb_status rules_confirm(void *context, struct transaction *transaction, const struct manifest *manifest)
{
    const struct rollup_job *job = context;
    struct rules rules;
    tsdb_status status = rules_read(transaction, &rules);

    (void)manifest;
    if (status == TSDB_OK &&
        (rules.revision != job->retention.rules.revision || rules.list.count != job->retention.rules.list.count))
        status = FAIL(TSDB_BUSY, "the rules of retention have changed");
    if (status == TSDB_OK) {
        retention_note_enforced(&job->retention, true, &rules);
        /* Buckets that are too old themselves go at once. */
        for (struct retention_rule *rule = rules.list.items; rule->metric != RULE_OF_DATABASE; rule++) {
            if (rule->metric == RULE_OF_ROLLUPS && job->first_merged < rule->enforced)
                rule->enforced = INT64_MIN;
        }
        status = rules_write(transaction, &rules);
    }
    rules_free(&rules);
    return status;
}

static tsdb_status job_begin(struct rollup_job *job, uint64_t revision)
{
    struct snapshot names = {0};
    tsdb_status status = moved_snapshot_open(job->db, &job->move, &job->snapshot);

    if (status == TSDB_OK)
        status = snapshot_open(&job->db->snapshots, &names);
    if (status == TSDB_OK)
        status = retention_load(&names.transaction, &job->retention);
    if (status == TSDB_OK)
        status = rule_scopes_find(&job->retention.rules, &names.transaction, &names.manifest, &job->scopes);
    if (status == TSDB_OK)
        status = rollup_metrics_find(&names.transaction, &names.manifest, 0, &job->rollup_metrics);
    snapshot_close(&names);
    job->floor = revision == job->retention.rules.revision ? job->floor : INT64_MIN;
    return status;
}

static tsdb_status job_commit(struct rollup_job *job)
{
    job->move.check = rules_confirm;
    job->move.context = job;
    job->move.merged =
        (struct tombstone){{{.negated = true}, job->rollup_metrics}, job->first_merged, job->last_merged, {0}};
    if (job->move.tombstones.count == 0)
        return move_commit_alone(&job->move, &job->db->core);
    move_attach(&job->move, &job->load);
    tsdb_status status = rollup_rows_flush(&job->rows);
    if (status == TSDB_OK)
        status = writer_commit(&job->load, &(uint64_t){0});
    if (status == TSDB_OK && job->left_out > 0) {
        failure_record("%" PRIu64 " points have times that were rolled up before; to change the values in a bucket, "
                       "write all of its points again",
                       job->left_out);
        core_warn(&job->db->core, "not counted again");
    }
    return status;
}

static struct rollup_job *job_new(tsdb_db *db, int64_t floor)
{
    struct rollup_job *job = calloc(1, sizeof *job);

    if (job) {
        job->db = db;
        job->floor = floor;
        job->rows.load = &job->load;
        job->move = move_empty();
        job->removal = removal_empty();
        job->first_merged = INT64_MAX;
        job->last_merged = INT64_MIN;
        move_load_init(&job->load, &db->snapshots);
    }
    return job;
}

tsdb_status rollup_job_step(struct core *core, uint64_t revision, int64_t floor, struct rollup_job **running,
                            int64_t *rows)
{
    tsdb_status status = TSDB_OK;

    if (!*running)
        status = (*running = job_new(database_of(core), floor)) ? job_begin(*running, revision) : FAIL_NO_MEMORY();
    struct rollup_job *job = *running;
    while (status == TSDB_OK && (job->cursor || job->scope < job->scopes.count)) {
        size_t count = 0;
        if (*rows <= 0)
            return TSDB_OK;
        if (!job->cursor)
            status = scope_begin(job, &job->scopes.items[job->scope++]);
        else if ((status = tsdb_next(job->cursor, &count)) == TSDB_OK)
            status = count > 0 ? batch_take(job, count) : scope_end(job);
        *rows -= (int64_t)count;
    }
    if (status == TSDB_OK)
        status = job_commit(job);
    rollup_job_free(job);
    *running = NULL;
    return status;
}

void rollup_job_free(struct rollup_job *job)
{
    if (!job)
        return;
    tsdb_cursor_close(job->cursor);
    for (size_t i = 0; i < TSDB_ROLLUPS_MAX; i++)
        tsdb_cursor_close(job->series[i].times.cursor);
    writer_free(&job->load);
    tsdb_snapshot_close(job->snapshot);
    move_free(&job->move);
    removal_free(&job->removal);
    integer_table_free(&job->metric_numbers);
    free(job->metrics.items);
    free((void *)job->rollup_metrics.ids);
    rule_scopes_free(&job->scopes);
    retention_free(&job->retention);
    free(job);
}
