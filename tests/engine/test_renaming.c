/* Renames: what they move, what they refuse, and what becomes of the changes that others make meanwhile. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <time.h>

#include "tests/support/fixture.h"
#include "tests/support/history.h"

#define ROUNDS 12
#define RENAMES 6

/* The tags have the labels a and b, with each of these values. */
static const char *const label_values[] = {"", "1", "2"};
static const char *const tags[3][3] = {{"{}", "{b=\"1\"}", "{b=\"2\"}"},
                                       {"{a=\"1\"}", "{a=\"1\",b=\"1\"}", "{a=\"1\",b=\"2\"}"},
                                       {"{a=\"2\"}", "{a=\"2\",b=\"1\"}", "{a=\"2\",b=\"2\"}"}};
static const char *const metrics[] = {"l", "m", "n"};

static const char *tag_random(void)
{
    return tags[random_below(3)][random_below(3)];
}

static void points_check(void)
{
    assert_read_matches(db, &oracle, NULL);
    assert_series_match(db, &oracle, NULL);
}

static void points_count(void *context, const tsdb_renamed *series)
{
    *(uint64_t *)context += series->points;
}

static tsdb_status rename_tag(const char *tag, tsdb_selection selection, tsdb_renaming renaming)
{
    selection.size = sizeof selection;
    selection.tags = &tag;
    selection.tag_count = 1;
    renaming.size = sizeof renaming;
    return tsdb_rename(db, &selection, &renaming, NULL);
}

/* ---- Random renames ---------------------------------------------------------------------------------------------- */

/* For each label, the place of its new value, or -1. */
struct change {
    int labels[2];
    const char *metric;
};

static struct point point_renamed(struct point point, struct change change)
{
    size_t place = 0;

    while (strcmp(tags[place / 3][place % 3], point.tag) != 0)
        place++;
    point.tag = tags[change.labels[0] < 0 ? place / 3 : (size_t)change.labels[0]]
                    [change.labels[1] < 0 ? place % 3 : (size_t)change.labels[1]];
    point.metric = change.metric ? change.metric : point.metric;
    return point;
}

static int by_place(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    int order = series_compare(a, b);

    return order ? order : COMPARE(a->time, b->time);
}

/* Gives the points as they would be after the rename, and how many it moves. Returns whether any clashes. */
static bool oracle_rename(const tsdb_selection *selection, struct change change, struct oracle *after, uint64_t *moved)
{
    size_t all_count, count;
    struct point *all = oracle_select(&oracle, NULL, &all_count), *selected = oracle_select(&oracle, selection, &count);
    bool clashes = false;

    *moved = 0;
    for (size_t i = 0; i < all_count; i++) {
        struct point renamed = point_renamed(all[i], change);
        if (series_compare(&renamed, &all[i]) == 0 || !bsearch(&all[i], selected, count, sizeof *all, by_place))
            oracle_add(after, all[i].tag, all[i].metric, all[i].time, all[i].value);
    }
    for (size_t i = 0; i < count; i++) {
        struct point renamed = point_renamed(selected[i], change);
        if (series_compare(&renamed, &selected[i]) != 0) {
            oracle_add(after, renamed.tag, renamed.metric, renamed.time, renamed.value);
            ++*moved;
        }
    }
    for (size_t i = 0; i < after->points.count; i++)
        all[i] = after->points.items[i];
    qsort(all, all_count, sizeof *all, by_place);
    for (size_t i = 1; i < all_count; i++)
        clashes |= by_place(&all[i - 1], &all[i]) == 0 && all[i - 1].value != all[i].value &&
                   !(isnan(all[i - 1].value) && isnan(all[i].value));
    free(all);
    free(selected);
    return clashes;
}

/* Most values follow from their times, so that series can often be joined without a clash. */
static void runs_write(void)
{
    for (uint64_t runs = 2 + random_below(8); runs > 0; runs--) {
        const char *tag = tag_random(), *metric = RANDOM_OF(metrics);
        int64_t first = (int64_t)random_below(4000), step = 1 + (int64_t)random_below(3);
        bool is_odd = random_below(5) == 0;

        for (int64_t row = (int64_t)random_below(random_below(3) ? 40 : 1500); row >= 0; row--) {
            uint64_t bits = random_bits() | (random_below(2) ? UINT64_C(0x7ff) << 52 : 0);
            double value = (double)(first + row * step) / 4;
            if (is_odd)
                memcpy(&value, &bits, sizeof value);
            both_append(db, &oracle, tag, metric, first + row * step, value);
        }
        if (random_below(2))
            assert_ok(tsdb_commit(db));
    }
}

static void random_rename(unsigned outcomes[3])
{
    const char *some_tags[] = {tag_random(), tag_random(), tag_random()};
    int64_t from = (int64_t)random_below(3000), to = from + (int64_t)random_below(3000);
    tsdb_selection selection = {sizeof selection,
                                some_tags,
                                random_below(4),
                                metrics + random_below(2),
                                random_below(3),
                                random_below(2) ? &from : NULL,
                                .to = random_below(2) ? &to : NULL};
    struct change change = {{(int)random_below(4) - 1, (int)random_below(4) - 1}, NULL};
    tsdb_label labels[2];
    uint64_t moved, reported = 0;
    tsdb_renaming renaming = {sizeof renaming, .labels = labels, .renamed = points_count, .context = &reported};
    tsdb_clashes clashes = {.size = sizeof clashes};
    struct oracle after = {0};

    if (random_below(2))
        change.labels[random_below(2)] = -1;
    if (random_below(2) || (change.labels[0] < 0 && change.labels[1] < 0))
        renaming.metric = change.metric = RANDOM_OF(metrics);
    if (change.labels[0] >= 0 && change.labels[1] >= 0 && random_below(2))
        renaming.tag = tags[change.labels[0]][change.labels[1]];
    for (int i = 0; !renaming.tag && i < 2; i++) {
        if (change.labels[i] >= 0)
            labels[renaming.label_count++] = (tsdb_label){i ? "b" : "a", label_values[change.labels[i]]};
    }
    bool has_clash = oracle_rename(&selection, change, &after, &moved), overwrites = random_below(3) == 0;

    renaming.flags = overwrites ? TSDB_RENAME_OVERWRITE : 0;
    assert_status(tsdb_rename(db, &selection, &renaming, &clashes), has_clash && !overwrites ? TSDB_CLASH : TSDB_OK);
    assert_int_equal(clashes.own + clashes.stored > 0, has_clash);
    if (has_clash && !overwrites) {
        renaming.flags = TSDB_RENAME_DRY_RUN;
        assert_ok(tsdb_rename(db, &selection, &renaming, NULL));
        oracle_free(&after);
    } else {
        oracle_free(&oracle);
        oracle = after;
    }
    assert_int_equal(reported, moved);
    outcomes[has_clash + (has_clash && overwrites)] += moved > 0;
}

static void random_renames_match_the_oracle(void **state)
{
    unsigned outcomes[3] = {0};

    (void)state;
    for (unsigned round = 0; round < test_rounds(ROUNDS); round++) {
        random_seed(history_seed(round));
        database_reopen(
            (tsdb_options){.memory_bytes = round % 2 ? LEAST_MEMORY : 0, .flags = round % 3 ? TSDB_OPEN_NO_UPKEEP : 0});
        for (int i = 0; i < RENAMES; i++) {
            runs_write();
            random_rename(outcomes);
            points_check();
        }
        upkeep_finish(db);
        points_check();
        assert_sound(db);
        both_delete(db, &oracle, (tsdb_selection){0});
    }
    assert_true(test_rounds(ROUNDS) < ROUNDS || (outcomes[0] > 0 && outcomes[1] > 0 && outcomes[2] > 0));
}

/* ---- Other writers ----------------------------------------------------------------------------------------------- */

/* Does something through another handle when a rename has begun to read, in each of its first so many tries. */
struct rival {
    void (*act)(tsdb_db *other);
    tsdb_db *other;
    unsigned acts, tries;
    double done;
};

static bool rival_act(void *context, double done)
{
    struct rival *rival = context;

    if (done < rival->done && rival->tries++ < rival->acts)
        rival->act(rival->other);
    rival->done = done;
    return true;
}

/* Renames the tag "old", which has the times 0 to 9, to "new". */
static tsdb_status rename_beside(void (*act)(tsdb_db *other), unsigned acts, unsigned tries, tsdb_renaming renaming)
{
    struct rival rival = {act, db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP}), acts, 0, INFINITY};

    assert_ok(tsdb_delete(db, NULL));
    oracle_free(&oracle);
    for (int time = 0; time < 10; time++)
        assert_ok(tsdb_append(db, "old", "m", time, time));
    renaming.tag = "new";
    tsdb_status status =
        rename_tag("old", (tsdb_selection){.progress = rival_act, .progress_context = &rival}, renaming);
    assert_ok(tsdb_close(rival.other));
    assert_int_equal(rival.tries, tries);
    return status;
}

static void originals_expect(const char *tag, int first)
{
    for (int time = first; time < 10; time++)
        oracle_add(&oracle, tag, "m", time, time);
    at_each_stage(points_check);
}

/* Enough commits for a merge, among them overwrites and a delete whose order matters. */
static void commits_act(tsdb_db *other)
{
    for (int i = 0; i < 12; i++) {
        both_append(other, &oracle, "old", "m", 8 + i % 4, 100 + i);
        both_append(other, &oracle, "third", "m", i % 5, i);
        assert_ok(tsdb_commit(other));
        if (i == 9)
            both_delete(other, &oracle, (tsdb_selection){.tags = (const char *[]){"third", "new"}, .tag_count = 2});
        if (i == 8)
            upkeep_finish(other);
    }
}

static void points_committed_meanwhile_keep_their_name(void **state)
{
    (void)state;
    assert_ok(rename_beside(commits_act, 1, 1, (tsdb_renaming){0}));
    originals_expect("new", 0);
}

static void delete_act(tsdb_db *other)
{
    both_delete(other, &oracle, (tsdb_selection){.to = &(int64_t){3}});
}

static void delete_and_compact_act(tsdb_db *other)
{
    delete_act(other);
    assert_ok(tsdb_compact(other, NULL, NULL));
}

static void points_deleted_meanwhile_stay_deleted(void **state)
{
    (void)state;
    assert_ok(rename_beside(delete_act, 1, 2, (tsdb_renaming){0}));
    originals_expect("new", 3);
    assert_ok(rename_beside(delete_and_compact_act, 1, 2, (tsdb_renaming){0}));
    originals_expect("new", 3);
}

static void endless_delete_act(tsdb_db *other)
{
    both_delete(other, &oracle, (tsdb_selection){.from = &(int64_t){5}, .to = &(int64_t){6}});
    assert_ok(tsdb_append(other, "old", "m", 5, 5));
    assert_ok(tsdb_commit(other));
}

static void a_rename_that_is_always_disturbed_gives_up(void **state)
{
    (void)state;
    assert_status(rename_beside(endless_delete_act, UINT32_MAX, 8, (tsdb_renaming){0}), TSDB_BUSY);
    originals_expect("old", 0);
}

static void clash_act(tsdb_db *other)
{
    both_append(other, &oracle, "new", "m", 4, -1);
    assert_ok(tsdb_commit(other));
}

static void a_clash_that_comes_meanwhile_is_refused(void **state)
{
    (void)state;
    assert_status(rename_beside(clash_act, 1, 1, (tsdb_renaming){0}), TSDB_CLASH);
    originals_expect("old", 0);
}

struct collector {
    tsdb_db *db;
    atomic_bool ends;
    _Atomic int64_t committed;
};

/* The times are shuffled, so that new points fall among those that are being renamed. */
static int64_t collected_time(int64_t number)
{
    return number * 7919 % 1000003;
}

static void *collector_run(void *argument)
{
    struct collector *collector = argument;

    while (!collector->ends && !tsdb_append(collector->db, "old", "m", collected_time(collector->committed), 1) &&
           !tsdb_commit(collector->db))
        collector->committed++;
    return NULL;
}

static void renames_finish_beside_a_collector(void **state)
{
    struct collector collector = {.db = db_open((tsdb_options){.flags = TSDB_OPEN_BACKGROUND})};
    pthread_t thread;

    (void)state;
    assert_int_equal(pthread_create(&thread, NULL, collector_run, &collector), 0);
    for (unsigned round = 0; round < test_rounds(2 * ROUNDS); round++) {
        int64_t before = collector.committed;
        assert_eventually(collector.committed > before);
        assert_ok(rename_tag("old", (tsdb_selection){0}, (tsdb_renaming){.tag = "new"}));
    }
    collector.ends = true;
    pthread_join(thread, NULL);
    assert_ok(tsdb_close(collector.db));
    assert_ok(rename_tag("old", (tsdb_selection){0}, (tsdb_renaming){.tag = "new"}));
    for (int64_t i = 0; i < collector.committed; i++)
        oracle_add(&oracle, "new", "m", collected_time(i), 1);
    at_each_stage(points_check);
}

/* ---- Rules and refusals ------------------------------------------------------------------------------------------ */

static void retain_act(tsdb_db *other)
{
    assert_ok(tsdb_retain(other, "brief", DAY));
}

static void a_shorter_retention_must_be_allowed(void **state)
{
    const tsdb_selection all = {0};

    (void)state;
    assert_status(rename_beside(retain_act, 1, 1, (tsdb_renaming){.metric = "brief"}), TSDB_INVALID);
    assert_error_says("86400 seconds");
    assert_status(rename_tag("old", all, (tsdb_renaming){.metric = "brief", .flags = TSDB_RENAME_DRY_RUN}),
                  TSDB_INVALID);
    originals_expect("old", 0);

    int64_t now = time(NULL) * SECOND;
    assert_ok(tsdb_append(db, "recent", "m", now, 1));
    assert_ok(rename_tag("recent", all, (tsdb_renaming){.metric = "brief", .flags = TSDB_RENAME_SHORTER_RETENTION}));
    assert_ok(tsdb_retain(db, "m", TSDB_RETAIN_FOREVER));
    assert_ok(tsdb_retain(db, NULL, DAY));
    assert_ok(rename_tag("recent", all, (tsdb_renaming){.metric = "as brief"}));
    assert_status(rename_tag("old", all, (tsdb_renaming){.metric = "unheard of"}), TSDB_INVALID);
    oracle_add(&oracle, "recent", "as brief", now, 1);
    points_check();
}

/* Each series starts with points of several ages, and those that the rules leave show how long it is kept. */
static void a_dry_run_foresees_what_the_rules_would_remove(void **state)
{
    static const char *const own_tags[] = {"plain", "{env=\"test\"}", "{env=\"prod\"}"};
    static const char *const own_metrics[] = {"m", "own", "go_heap", "m:1h:max", "m:5m:max", "own:1h:max"};
    const tsdb_rollup hours = {HOUR, 50 * DAY};
    const tsdb_rule rules[] = {{.metric = "other", .nanoseconds = DAY, .rollups = &hours, .rollup_count = 1},
                               {.match = "env!~\"test|\",__name__=~\"go_.*|own\"", .nanoseconds = 40 * DAY},
                               {.metric = "own", .nanoseconds = 20 * DAY},
                               {.metric = "own:1h:max", .nanoseconds = 20 * DAY},
                               {.match = "env=\"test\"", .nanoseconds = 10 * DAY},
                               {.nanoseconds = 30 * DAY}};
    enum { METRICS = COUNT_OF(own_metrics), SERIES = COUNT_OF(own_tags) * METRICS };
    const int64_t now = time(NULL) * SECOND;
    tsdb_selection selections[SERIES];
    int64_t kept[SERIES];

    (void)state;
    for (size_t i = 0; i < SERIES; i++) {
        selections[i] = (tsdb_selection){sizeof *selections, &own_tags[i / METRICS], 1, &own_metrics[i % METRICS],
                                         .metric_count = 1};
        for (int64_t age = 5 * DAY; age < 60 * DAY; age += 10 * DAY)
            assert_ok(tsdb_append(db, own_tags[i / METRICS], own_metrics[i % METRICS], now - age, 1));
    }
    assert_ok(tsdb_commit(db));
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        tsdb_rule rule = rules[i];
        rule.size = sizeof rule;
        assert_ok(tsdb_set_rule(db, &rule));
    }
    for (size_t i = 0; i < SERIES; i++) {
        tsdb_cursor *cursor;
        assert_ok(tsdb_series(db, &selections[i], &cursor));
        assert_ok(tsdb_next(cursor, &(size_t){0}));
        kept[i] = tsdb_column_at(cursor, 2)->integers[0];
        tsdb_cursor_close(cursor);
    }
    for (size_t i = 0; i < (size_t)SERIES * SERIES; i++) {
        const size_t from = i / SERIES, to = i % SERIES;
        const tsdb_renaming renaming = {sizeof renaming, own_tags[to / METRICS], own_metrics[to % METRICS],
                                        .flags = TSDB_RENAME_DRY_RUN};
        assert_status(tsdb_rename(db, &selections[from], &renaming, NULL),
                      kept[to] < kept[from] ? TSDB_INVALID : TSDB_OK);
    }
    tsdb_renaming unstored = {sizeof unstored, .labels = (tsdb_label[]){{"env", "test"}}, .label_count = 1,
                              .flags = TSDB_RENAME_DRY_RUN};
    assert_status(tsdb_rename(db, &selections[0], &unstored, NULL), TSDB_INVALID);
}

static bool cancel(void *context, double done)
{
    (void)context, (void)done;
    return false;
}

static void wrong_and_cancelled_renames_change_nothing(void **state)
{
    static char long_value[TSDB_NAME_MAX];
    const tsdb_label twice[] = {{"a", "1"}, {"a", ""}}, unnamed = {"", "1"}, too_long = {"a", long_value};
    const tsdb_renaming wrong[] = {{0},
                                   {.tag = ""},
                                   {.metric = "\xff"},
                                   {.tag = "t", .flags = 8},
                                   {.label_count = 1},
                                   {.labels = twice, .label_count = 2},
                                   {.labels = &unnamed, .label_count = 1},
                                   {.labels = &too_long, .label_count = 1}};

    (void)state;
    memset(long_value, 'x', sizeof long_value - 1);
    both_append(db, &oracle, "old", "m", 1, 1);
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_status(rename_tag("old", (tsdb_selection){0}, wrong[i]), TSDB_INVALID);
    assert_status(rename_tag("old", (tsdb_selection){.progress = cancel}, (tsdb_renaming){.tag = "t"}), TSDB_CANCELLED);
    database_reopen((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    assert_status(rename_tag("old", (tsdb_selection){0}, (tsdb_renaming){.tag = "t"}), TSDB_READ_ONLY);
    assert_ok(rename_tag("old", (tsdb_selection){0}, (tsdb_renaming){.tag = "t", .flags = TSDB_RENAME_DRY_RUN}));
    points_check();
}

static void a_repeated_rename_takes_no_name_for_a_glob(void **state)
{
    (void)state;
    assert_ok(tsdb_append(db, "a[1]", "m", 1, 1));
    both_append(db, &oracle, "a1", "m", 2, 2);
    for (int i = 0; i < 2; i++)
        assert_ok(rename_tag("a[1]", (tsdb_selection){0}, (tsdb_renaming){.tag = "{z='1', y='2'}"}));
    oracle_add(&oracle, "{y=\"2\",z=\"1\"}", "m", 1, 1);
    points_check();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(random_renames_match_the_oracle),
        database_test(points_committed_meanwhile_keep_their_name),
        database_test(points_deleted_meanwhile_stay_deleted),
        database_test(a_rename_that_is_always_disturbed_gives_up),
        database_test(a_clash_that_comes_meanwhile_is_refused),
        database_test(renames_finish_beside_a_collector),
        database_test(a_shorter_retention_must_be_allowed),
        database_test(a_dry_run_foresees_what_the_rules_would_remove),
        database_test(wrong_and_cancelled_renames_change_nothing),
        database_test(a_repeated_rename_takes_no_name_for_a_glob),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
