/* Selections among many names and long ones: what they pick, and how few names they read. */
#include <pthread.h>

#include "engine/index/inverted_index.h"
#include "tests/query/selecting.h"
#include "tests/support/inspection.h"

#define FLEET (ID_RANGE_MAX_NAMES + 30000)

static void fleet_write(void)
{
    char(*texts)[64] = calloc(FLEET, sizeof *texts);
    const char **names = calloc(FLEET, sizeof *names);
    uint32_t *ids = calloc(FLEET, sizeof *ids);
    tsdb_db *db = db_with_metrics();

    for (uint32_t i = 0; i < FLEET; i++) {
        uint32_t host = i * 7919 % FLEET;
        FORMAT(texts[i], "{dc=\"d%u\",host=\"web%05u\",job=\"node\"}", host % 4, host);
        names[i] = texts[i];
    }
    assert_ok(tsdb_intern(db, TSDB_TAG, names, FLEET, ids));
    assert_ok(tsdb_close(db));
    free(ids);
    free(names);
    free(texts);
}

static void a_fresh_handle_reads_few_of_many_names(void **state)
{
    static const struct {
        const char *tag, *match, *by;
        uint32_t picked;
    } cases[] = {
        {"{dc=\"d1\",host=\"web00001\",job=\"node\"}", NULL, NULL, 1},
        {"nothing", NULL, NULL, 0},
        {"{dc=\"d0\",host=\"web123*", NULL, NULL, 25},
        {"{dc=\"d0\",host=\"web123*", "host=~'.*0'", "host", 5},
        {NULL, "host='web54321'", NULL, 1},
        {NULL, "job='node',dc='d1',host='web54321'", "dc,metric,host", 1},
        {NULL, "host!~'.*[1-9]',host=~'web543..',dc!='d1',rack=''", NULL, 10},
        {NULL, "host=~'^(web00001|web44444|web9000.)$'", NULL, 12},
        {NULL, "host=~'.*7',rack='r1'", NULL, 0},
        {NULL, "tag='north'", NULL, 0},
        {NULL, "dc=~'.*[12]',host=~'.*'", "dc", FLEET / 2},
        {NULL, NULL, "job,dc", FLEET},
    };

    (void)state;
    fleet_write();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tsdb_db *db = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
        const tsdb_selection wanted = {
            .tags = &cases[i].tag, .tag_count = cases[i].tag != NULL, .match = cases[i].match};
        assert_int_equal(tags_picked(db, wanted, cases[i].by), cases[i].picked);
        assert_in_range(counters_of(db).names_read, cases[i].picked > 0, FLEET / 10);
        assert_ok(tsdb_close(db));
    }
}

static void all_names_are_ranked_once(void **state)
{
    const char *previous = "", *name;
    uint32_t *ids = calloc(FLEET + 2, sizeof *ids);
    size_t count;

    (void)state;
    fleet_write();
    tsdb_db *db = db_open((tsdb_options){0});
    assert_int_equal(tags_picked(db, (tsdb_selection){0}, NULL), FLEET);
    uint64_t first = counters_of(db).names_read;
    assert_in_range(first, FLEET, FLEET + FLEET / 10);
    assert_int_equal(tags_picked(db, (tsdb_selection){0}, NULL), FLEET);
    assert_int_equal(counters_of(db).names_read, first);

    tag_add(db, "{dc=\"d2\"}");
    tag_add(db, "a");
    assert_ok(tsdb_find(db, TSDB_TAG, "*", ids, 2, &count));
    assert_in_range(counters_of(db).names_read - first, 1, 500);
    assert_ok(tsdb_find(db, TSDB_TAG, "*", ids, FLEET + 2, &count));
    assert_int_equal(count, FLEET + 2);
    for (size_t i = 0; i < count; i++, previous = name) {
        assert_ok(tsdb_name(db, TSDB_TAG, ids[i], &name));
        assert_true(strcmp(previous, name) < 0);
    }
    assert_ok(tsdb_close(db));
    free(ids);
}

static void names_that_differ_only_at_their_end_are_told_apart(void **state)
{
    enum { NAMES = 1024, SHARED = TSDB_NAME_MAX - 10 };
    static char shared[SHARED + 1], texts[NAMES][TSDB_NAME_MAX + 1], pattern[TSDB_NAME_MAX + 16];
    const char *names[NAMES], *glob = pattern;
    uint32_t ids[NAMES];
    tsdb_db *db = db_with_metrics();

    (void)state;
    memset(shared, 'x', SHARED);
    for (int i = 0; i < NAMES; i++) {
        FORMAT(texts[i], "{a=\"%s%04d\"}", shared, i * 77 % NAMES);
        names[i] = texts[i];
    }
    assert_ok(tsdb_intern(db, TSDB_TAG, names, NAMES, ids));
    FORMAT(pattern, "{a=\"%s012*", shared);
    assert_int_equal(tags_picked(db, (tsdb_selection){.tags = &glob, .tag_count = 1}, NULL), 10);
    FORMAT(pattern, "a='%s0512'", shared);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = pattern}, "a"), 1);
    FORMAT(pattern, "a!~'%s10.*'", shared);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = pattern}, "a"), 1000);
    FORMAT(pattern, "a='%s0123456789'", shared);
    assert_int_equal(tags_picked(db, (tsdb_selection){.match = pattern}, NULL), 0);
    assert_ok(tsdb_close(db));
}

/* Adds names and lists them. Returns the handle if every list was in order. */
static void *names_add_and_list(void *db)
{
    enum { ROUNDS = 40, ROOM = 256 };
    bool right = true;

    for (int round = 0; right && round < ROUNDS; round++) {
        char text[TEXT_BYTES];
        const char *name = text, *previous = "";
        uint32_t ids[ROOM];
        size_t count = 0;

        (void)snprintf(text, sizeof text, "%d %p", round * 7 % ROUNDS, (void *)text);
        right = tsdb_intern(db, TSDB_TAG, &name, 1, ids) == TSDB_OK &&
                tsdb_find(db, TSDB_TAG, "*", ids, ROOM, &count) == TSDB_OK && count > (size_t)round;
        for (size_t i = 0; right && i < count; i++, previous = name)
            right = tsdb_name(db, TSDB_TAG, ids[i], &name) == TSDB_OK && strcmp(previous, name) < 0;
    }
    return right ? db : NULL;
}

static void threads_share_rankings_while_names_arrive(void **state)
{
    tsdb_db *db = db_open((tsdb_options){0});
    pthread_t threads[4];
    void *results[COUNT_OF(threads)];

    (void)state;
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, names_add_and_list, db), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_join(threads[i], &results[i]), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_non_null(results[i]);
    assert_ok(tsdb_close(db));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_fresh_handle_reads_few_of_many_names),
        scratch_test(all_names_are_ranked_once),
        scratch_test(names_that_differ_only_at_their_end_are_told_apart),
        scratch_test(threads_share_rankings_while_names_arrive),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
