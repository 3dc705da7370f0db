/* The actions of the model. */
#include "tests/support/model.h"

#include <fnmatch.h>

#include "tests/support/fixture.h"

/* With the least memory, these are more than a batch or a step of a merge holds. */
#define SPILLING_ROWS 1500
/* Of values that do not compress: over two full chunks. */
#define BULK_ROWS 19000
/* A file that is not worth shrinking has no more than this besides its chunks: its tables, and a little free space. */
#define SLACK_BYTES (256 << 10)
/* A merge falls due long before there are so many segments of a size. */
#define MOST_COMMITS_TO_A_MERGE 64

static struct model_writer *other_of(struct model *model, const struct model_writer *writer)
{
    return &model->writers[writer == model->writers];
}

static bool is_merging(const struct model *model)
{
    return model->writers[0].is_merging || model->writers[1].is_merging;
}

/* The least memory makes merges take many steps, and loads store pending chunks. */
static void writer_open(struct model_writer *writer)
{
    tsdb_options options = history_options();

    options.memory_bytes = LEAST_MEMORY;
    options.flags = TSDB_OPEN_NO_UPKEEP;
    writer->db = db_open(options);
}

static void records_append(struct model_writer *writer, struct oracle *records)
{
    oracle_append_to(records, writer->db);
    oracle_take(&writer->appended, records);
}

static void run_draw(const struct history *history, struct oracle *records, int64_t first, size_t rows,
                     enum value_shape shape)
{
    const char *tag = history_tags[random_below(history->tags)], *metric = RANDOM_OF(history_metrics);
    double *values = array_new(rows, sizeof *values);

    values_fill(shape, values, rows);
    for (size_t row = 0; row < rows; row++)
        oracle_add(records, tag, metric, first + (int64_t)row * history->step, values[row]);
    free(values);
}

static void spill_draw(const struct history *history, struct oracle *records)
{
    int64_t first = history_time(history);
    run_draw(history, records, first, SPILLING_ROWS, random_below(VALUE_SHAPES));
}

/* New values for every, every other or every 500th point of a stretch of what is stored. */
static void rewrite_draw(struct history *history, struct oracle *records)
{
    static const size_t strides[] = {1, 2, 500};
    size_t count, stride = RANDOM_OF(strides);
    struct point *points = oracle_select(&history->oracle, NULL, &count);
    size_t begin = random_below(count + 1), end = begin + 2 * (size_t)SPILLING_ROWS;

    for (size_t i = begin; i < count && i < end; i += stride)
        oracle_add(records, points[i].tag, points[i].metric, points[i].time, (double)random_below(1000) / 10);
    free(points);
}

static void records_draw(struct history *history, struct oracle *records)
{
    if (random_below(4) == 0)
        rewrite_draw(history, records);
    if (records->points.count == 0)
        history_draw(history, records);
}

void model_append(struct model *model, struct model_writer *writer)
{
    struct oracle records = {0};

    records_draw(&model->history, &records);
    records_append(writer, &records);
}

/* Through a handle of its own, since the writers' batches are too small to fill a chunk. */
void model_write_bulk(struct model *model, struct model_writer *writer)
{
    struct model_writer roomy = {.db = db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP})};
    struct oracle records = {0};

    (void)writer;
    run_draw(&model->history, &records, model->history.origin, BULK_ROWS, VALUES_RANDOM_BITS);
    records_append(&roomy, &records);
    model_commit(model, &roomy);
    assert_ok(tsdb_close(roomy.db));
}

void model_commit(struct model *model, struct model_writer *writer)
{
    bool stores = writer->appended.points.count > 0;
    uint64_t before = counters_of(writer->db).commits;

    assert_ok(tsdb_commit(writer->db));
    assert_int_equal(counters_of(writer->db).commits, before + stores);
    oracle_take(&model->history.oracle, &writer->appended);
    model->meetings[COMMIT_IN_MERGE] += stores && is_merging(model);
    model->meetings[COMMIT_IN_LOAD] += stores && model->load;
}

void model_write(struct model *model, struct model_writer *writer)
{
    model_append(model, writer);
    model_commit(model, writer);
}

/* Has the tags that a pattern stands for listed in `plain`, for the oracle. */
static void pattern_expand(const char *pattern, tsdb_selection *plain, const char **tags)
{
    tags[0] = "absent"; /* An empty list would stand for all. */
    plain->tags = tags;
    plain->tag_count = 1;
    for (size_t i = 0; i < HISTORY_TAGS; i++) {
        if (fnmatch(pattern, history_tags[i], 0) == 0)
            tags[plain->tag_count++] = history_tags[i];
    }
}

/* Gives the number of points that went. Most deletes are drawn around a stored point, so that they hit. */
static size_t random_delete(struct model *model, struct model_writer *writer)
{
    enum { BY_NAME, BY_GLOB, BY_MATCHER, BY_METRIC, BY_TIME, KINDS };
    static const char *const globs[] = {"t*", "*host=\"?[0-4]\"*", "{dc=\"1\"*", "*4\"}"};
    static const char *const matchers[][2] = {
        {"dc=\"2\"", "{dc=\"2\"*"}, {"host=~\"6.*\"", "*host=\"6*"}, {"dc=\"\"", "t*"}, {"dc!=\"\"", "{*"}};
    struct history *history = &model->history;
    const char *tags[1 + HISTORY_TAGS];

    oracle_take(&history->oracle, &writer->appended);
    struct point around = {history_tags[0], history_metrics[0], history->origin, 0, 0};
    if (history->oracle.points.count > 0)
        around = history->oracle.points.items[random_below(history->oracle.points.count)];
    int64_t length = 1 + history->step * (int64_t)random_below(UINT64_C(1) << random_below(13));
    int64_t from = around.time, to = from > INT64_MAX - length ? INT64_MAX : from + length;
    uint64_t kind = random_below(KINDS), choice = random_below(COUNT_OF(globs));
    tsdb_selection asked = {.size = sizeof asked, .tags = &around.tag, .metrics = &around.metric};

    asked.tag_count = kind == BY_NAME || kind == BY_GLOB;
    asked.metric_count = kind == BY_METRIC || random_below(3) == 0;
    asked.from = random_below(kind == BY_TIME ? 8 : 2) ? &from : NULL;
    asked.to = random_below(kind == BY_TIME ? 8 : 2) ? &to : NULL;
    asked.value = random_below(2) ? history_comparisons(history) : NULL;
    tsdb_selection plain = asked;
    if (kind == BY_GLOB) {
        asked.tags = &globs[choice];
        pattern_expand(globs[choice], &plain, tags);
    } else if (kind == BY_MATCHER) {
        asked.match = matchers[choice][0];
        pattern_expand(matchers[choice][1], &plain, tags);
    }
    bool all = random_below(25) == 0;
    assert_ok(tsdb_delete(writer->db, all ? NULL : &asked));
    return oracle_delete(&history->oracle, all ? NULL : &plain);
}

void model_delete(struct model *model, struct model_writer *writer)
{
    size_t deleted;

    do
        deleted = random_delete(model, writer);
    while (deleted == 0 && model->history.oracle.points.count > 0);
    model->meetings[DELETE_IN_MERGE] += deleted && is_merging(model);
    model->meetings[DELETE_IN_LOAD] += deleted && model->load;
    model->meetings[DELETE_UNDER_CURSOR] += deleted && model->snapshot;
}

void model_load_append(struct model *model, struct model_writer *writer)
{
    struct oracle records = {0};

    if (!model->load) {
        model->load_db = writer->db;
        assert_ok(tsdb_load_begin(writer->db, &model->load));
    }
    records_draw(&model->history, &records);
    spill_draw(&model->history, &records);
    for (size_t i = 0; i < records.points.count; i++) {
        const struct point *point = &records.points.items[i];
        uint32_t tag, metric;

        assert_ok(tsdb_load_intern(model->load, TSDB_TAG, point->tag, &tag));
        assert_ok(tsdb_load_intern(model->load, TSDB_METRIC, point->metric, &metric));
        assert_ok(tsdb_load_append(
            model->load, &(tsdb_records){sizeof(tsdb_records), 1, &tag, &metric, &point->time, &point->value, NULL}));
    }
    oracle_take(&model->loaded, &records);
    assert_true(records_in(writer->db, TABLE_PENDING) > 0);
}

void model_load_discard(struct model *model, struct model_writer *writer)
{
    (void)writer;
    tsdb_load_close(model->load);
    model->load = NULL;
    model->load_db = NULL;
    oracle_free(&model->loaded);
}

void model_load_commit(struct model *model, struct model_writer *writer)
{
    if (model->load)
        assert_ok(tsdb_load_commit(model->load));
    oracle_take(&model->history.oracle, &model->loaded);
    model_load_discard(model, writer);
}

static void merges_note(struct model *model, uint64_t published)
{
    model->meetings[MERGE_IN_LOAD] += published && model->load;
    model->meetings[MERGE_UNDER_CURSOR] += published && model->snapshot;
}

/* Gives whether more is due. */
static bool upkeep_step(struct model *model, struct model_writer *writer)
{
    tsdb_counters before = counters_of(writer->db);
    bool more;

    assert_ok(tsdb_upkeep(writer->db, &more));
    tsdb_counters after = counters_of(writer->db);
    writer->is_merging = more && after.merges == before.merges && after.merged_points > before.merged_points;
    model->meetings[RIVAL_MERGES] += writer->is_merging && other_of(model, writer)->is_merging;
    merges_note(model, after.merges - before.merges);
    return more;
}

void model_upkeep_step(struct model *model, struct model_writer *writer)
{
    upkeep_step(model, writer);
}

void model_upkeep_finish(struct model *model, struct model_writer *writer)
{
    uint64_t before = counters_of(writer->db).merges;

    upkeep_finish(writer->db);
    writer->is_merging = false;
    merges_note(model, counters_of(writer->db).merges - before);
}

void model_merge_start(struct model *model, struct model_writer *writer)
{
    for (unsigned commits = 0;; commits++) {
        struct oracle records = {0};

        while (upkeep_step(model, writer) && !writer->is_merging)
            continue;
        if (writer->is_merging)
            return;
        assert_true(commits < MOST_COMMITS_TO_A_MERGE);
        run_draw(&model->history, &records, history_time(&model->history), SPILLING_ROWS / 2, VALUES_WALK);
        records_append(writer, &records);
        model_commit(model, writer);
    }
}

struct intrusion {
    struct model *model;
    struct model_writer *compactor;
    tsdb_counters before;
    unsigned left;
};

/* Acts only once the counters show that the compaction has rewritten points, and has yet to publish them. */
static bool compaction_disturb(void *context, double done)
{
    struct intrusion *intrusion = context;
    struct model *model = intrusion->model;
    struct model_writer *other = other_of(model, intrusion->compactor);
    tsdb_counters now = counters_of(intrusion->compactor->db);

    assert_true(done >= 0 && done <= 1);
    if (intrusion->left == 0 || now.merged_points == intrusion->before.merged_points ||
        now.merges != intrusion->before.merges)
        return true;
    model_write(model, other);
    model->meetings[COMMIT_IN_COMPACTION]++;
    model_delete(model, other);
    model->meetings[DELETE_IN_COMPACTION]++;
    model_upkeep_step(model, other);
    model_query(model, other);
    intrusion->left--;
    return true;
}

void model_compact(struct model *model, struct model_writer *writer)
{
    struct intrusion intrusion = {model, writer, counters_of(writer->db), 1 + (unsigned)random_below(2)};
    const tsdb_watch watch = {.size = sizeof watch, .progress = compaction_disturb, .context = &intrusion};
    bool shrunk = true;

    model->meetings[COMPACTION_IN_MERGE] += is_merging(model);
    writer->is_merging = false;
    oracle_take(&model->history.oracle, &writer->appended);
    assert_ok(tsdb_compact(writer->db, &watch, &shrunk));
    assert_false(shrunk);
    merges_note(model, counters_of(writer->db).merges - intrusion.before.merges);
}

static void cursor_read(struct model *model, size_t rows)
{
    for (; rows > 0 && model->snapshot_read < model->snapshot_count; rows--)
        assert_next_point_is(&model->reader, &model->snapshot[model->snapshot_read++]);
    if (rows > 0) {
        assert_false(reader_next(&model->reader));
        free(model->snapshot);
        model->snapshot = NULL;
    }
}

void model_cursor_advance(struct model *model, struct model_writer *writer)
{
    if (model->snapshot) {
        cursor_read(model, random_below(model->snapshot_count / 2 + 2));
        return;
    }
    model->reader = (struct reader){.db = writer->db};
    model->snapshot = oracle_select(&model->history.oracle, NULL, &model->snapshot_count);
    model->snapshot_read = 0;
    assert_ok(tsdb_read(writer->db, NULL, NULL, &model->reader.cursor));
}

static void writer_close(struct model *model, struct model_writer *writer)
{
    if (model->snapshot && model->reader.db == writer->db)
        cursor_read(model, SIZE_MAX);
    if (model->load_db == writer->db)
        model_load_commit(model, writer);
    model->meetings[CLOSE_IN_MERGE] += writer->is_merging;
    assert_ok(tsdb_close(writer->db));
    oracle_take(&model->history.oracle, &writer->appended);
    *writer = (struct model_writer){0};
}

void model_reopen(struct model *model, struct model_writer *writer)
{
    writer_close(model, writer);
    writer_open(writer);
}

void model_compact_alone(struct model *model, struct model_writer *writer)
{
    bool shrunk = false;

    writer_close(model, other_of(model, writer));
    if (model->snapshot)
        cursor_read(model, SIZE_MAX);
    model_load_commit(model, writer);
    oracle_take(&model->history.oracle, &writer->appended);
    assert_ok(tsdb_compact(writer->db, NULL, &shrunk));
    writer->is_merging = false;
    tsdb_stats stats = stats_of(writer->db);
    assert_true(shrunk || stats.file_bytes <= stats.chunk_bytes + SLACK_BYTES);
    assert_in_range(stats.segments, 0, 1);
    assert_sound(writer->db);
    writer_open(other_of(model, writer));
}

/* The copy may hold pending chunks, which opening it must reclaim. */
void model_backup(struct model *model, struct model_writer *writer)
{
    const tsdb_options options = {.size = sizeof options, .device = test_device, .flags = TSDB_OPEN_NO_UPKEEP};
    tsdb_db *copy;

    model_commit(model, writer);
    assert_ok(tsdb_backup(writer->db, "copy", NULL));
    assert_ok(tsdb_check("copy", NULL));
    assert_ok(tsdb_open("copy", &options, &copy));
    assert_read_matches(copy, &model->history.oracle, NULL);
    assert_int_equal(records_in(copy, TABLE_CHUNKS), stats_of(copy).chunks);
    assert_ok(tsdb_close(copy));
    tree_remove("copy");
}

/* Half go through a reader with other budgets. The writers' own handles bring what they have cached. */
void model_query(struct model *model, struct model_writer *writer)
{
    tsdb_options options = history_options();

    options.flags = TSDB_OPEN_READ_ONLY;
    tsdb_db *reader = random_below(2) ? db_open(options) : NULL;
    model->history.db = reader ? reader : writer->db;
    history_query(&model->history);
    model->history.db = NULL;
    assert_ok(tsdb_close(reader));
}

void model_check(struct model *model, struct model_writer *writer)
{
    assert_read_matches(writer->db, &model->history.oracle, NULL);
    assert_stats_match(writer->db, &model->history.oracle);
    assert_ok(tsdb_check("db", NULL));
}

void model_begin(struct model *model, unsigned seed)
{
    *model = (struct model){.history = history_begin(seed)};
    writer_open(&model->writers[0]);
    writer_open(&model->writers[1]);
}

/* A read-only handle reclaims nothing, so it shows whether the writers cleaned up after themselves. */
void model_end(struct model *model)
{
    writer_close(model, &model->writers[0]);
    writer_close(model, &model->writers[1]);

    tsdb_db *reader = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    assert_read_matches(reader, &model->history.oracle, NULL);
    assert_series_match(reader, &model->history.oracle, NULL);
    assert_sound(reader);
    assert_ok(tsdb_close(reader));
    oracle_free(&model->history.oracle);
    tree_remove("db");
}
