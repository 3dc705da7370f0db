/* A checked commit stores its records only if none would replace a different value. */
#include <math.h>
#include <pthread.h>

#include "tests/support/inspection.h"
#include "tests/support/oracle.h"

/* A batch then holds 1,024 rows. */
#define SMALL_MEMORY (1 << 16)
#define TAGS 3
#define INSTANTS 2500
#define RIVALS 4

static const char *const tags[TAGS] = {"a", "b", "c"};

/* The values by tag and instant, or 0 for none. */
struct sheet {
    double values[TAGS][INSTANTS];
};

static void record_add(tsdb_load *load, const char *tag, int64_t time, double value)
{
    uint32_t tag_id, metric_id;

    assert_ok(tsdb_load_intern(load, TSDB_TAG, tag, &tag_id));
    assert_ok(tsdb_load_intern(load, TSDB_METRIC, "m", &metric_id));
    assert_ok(
        tsdb_load_append(load, &(tsdb_records){sizeof(tsdb_records), 1, &tag_id, &metric_id, &time, &value, NULL}));
}

static void assert_stored(tsdb_db *db, const struct sheet *stored)
{
    struct oracle oracle = {0};

    for (size_t cell = 0; cell < (size_t)TAGS * INSTANTS; cell++) {
        double value = stored->values[cell / INSTANTS][cell % INSTANTS];
        if (value != 0)
            oracle_add(&oracle, tags[cell / INSTANTS], "m", (int64_t)(cell % INSTANTS), value);
    }
    assert_read_matches(db, &oracle, NULL);
    oracle_free(&oracle);
}

/* Appends the values that a stretch of time has already, or new ones, with a few changed. */
static void stretch_add(tsdb_load *load, struct sheet *sheet, struct sheet *seen, tsdb_clashes *expected)
{
    size_t first = random_bits() % INSTANTS, end = first + 1 + random_bits() % (INSTANTS - first);
    uint64_t rarity = random_bits() % 2 ? 500 : UINT64_MAX, gaps = 1 + random_bits() % 3;

    for (size_t time = first; time < end; time += 1 + random_bits() % gaps) {
        for (size_t tag = 0; tag < TAGS; tag++) {
            double *cell = &sheet->values[tag][time], old = *cell;
            bool repeats = seen->values[tag][time] != 0,
                 clashes = old != 0 && random_bits() % (repeats ? 20 : rarity) == 0;

            /* The counts are exact unless a point changes twice, or changes after a record that a batch drops. */
            clashes &= seen->values[tag][time] != 2;
            *cell = old == 0 ? 1 + (double)(random_bits() % 1000) / 8 : old + clashes;
            seen->values[tag][time] = clashes || old != 0 ? 2 : 1;
            record_add(load, tags[tag], (int64_t)time, *cell);
            expected->replaced += repeats;
            *(repeats ? &expected->own : &expected->stored) += clashes;
        }
    }
}

static void stretch_delete(tsdb_db *db, struct sheet *stored)
{
    size_t tag = random_bits() % TAGS;
    int64_t from = (int64_t)(random_bits() % INSTANTS), to = from + 1 + (int64_t)(random_bits() % INSTANTS);

    assert_ok(tsdb_delete(
        db, &(tsdb_selection){
                .size = sizeof(tsdb_selection), .tags = &tags[tag], .tag_count = 1, .from = &from, .to = &to}));
    for (int64_t time = from; time < to && time < INSTANTS; time++)
        stored->values[tag][time] = 0;
}

/* Overwritten and deleted points are still in the file, and must not count. */
static void clashes_are_those_with_live_points(void **state)
{
    static struct sheet stored, next, seen;
    tsdb_db *db = db_open((tsdb_options){.memory_bytes = SMALL_MEMORY});
    uint64_t own = 0, with_stored = 0, passed = 0;

    (void)state;
    for (int round = 0; round < 40; round++) {
        tsdb_clashes found = {.size = sizeof found}, expected = {0};
        tsdb_load *load;

        next = stored;
        seen = (struct sheet){0};
        assert_ok(tsdb_load_begin_checked(db, &load));
        for (int stretch = 0; stretch < 1 + round % 2; stretch++)
            stretch_add(load, &next, &seen, &expected);
        bool clashes = expected.own + expected.stored > 0, overwrites = clashes && random_bits() % 2;
        assert_status(tsdb_load_commit_checked(load, &found), clashes ? TSDB_CLASH : TSDB_OK);
        assert_int_equal(found.replaced, expected.replaced);
        assert_int_equal(found.own, expected.own);
        assert_int_equal(found.stored, expected.stored);
        if (overwrites)
            assert_ok(tsdb_load_commit(load));
        if (overwrites || !clashes)
            stored = next;
        tsdb_load_close(load);
        assert_stored(db, &stored);
        stretch_delete(db, &stored);
        own += found.own, with_stored += found.stored, passed += !clashes;
    }
    assert_true(own > 0 && with_stored > 0 && passed > 0);
    assert_ok(tsdb_close(db));
}

static void values_compare_as_numbers_and_the_earliest_clash_is_named(void **state)
{
    tsdb_db *db = db_open((tsdb_options){0});
    tsdb_clashes found = {.size = sizeof found};
    const char *tag;
    tsdb_load *load;

    (void)state;
    assert_ok(tsdb_load_begin(db, &load));
    assert_status(tsdb_load_commit_checked(load, &found), TSDB_INVALID);
    tsdb_load_close(load);

    assert_ok(tsdb_load_begin_checked(db, &load));
    for (int sign = 1; sign >= -1; sign -= 2) {
        record_add(load, "a", 1, copysign(0, sign));
        record_add(load, "a", 2, copysign(NAN, sign));
        record_add(load, "b", -3, 5);
        assert_ok(tsdb_load_commit_checked(load, &found));
    }
    record_add(load, "a", 2, 7);
    record_add(load, "b", -3, 6);
    assert_status(tsdb_load_commit_checked(load, &found), TSDB_CLASH);
    assert_ok(tsdb_name(db, TSDB_TAG, found.tag, &tag));
    assert_string_equal(tag, "b");
    assert_true(found.stored == 2 && found.time == -3 && found.last_time == 2);
    assert_true(found.old_value == 5 && found.new_value == 6);
    assert_ok(tsdb_load_commit(load));

    /* The last record is what is stored already, but the one before it is lost. */
    record_add(load, "a", 2, 8);
    record_add(load, "a", 2, 7);
    assert_status(tsdb_load_commit_checked(load, &found), TSDB_CLASH);
    assert_true(found.own == 1 && found.old_value == 8 && found.new_value == 7);
    tsdb_load_close(load);
    assert_ok(tsdb_close(db));
}

struct rival {
    pthread_t thread;
    pthread_barrier_t *start;
    tsdb_load *load;
    tsdb_status status;
};

static void *rival_commit(void *context)
{
    struct rival *rival = context;

    pthread_barrier_wait(rival->start);
    rival->status = tsdb_load_commit_checked(rival->load, &(tsdb_clashes){.size = sizeof(tsdb_clashes)});
    return NULL;
}

static void of_rival_commits_exactly_one_is_stored(void **state)
{
    static struct sheet stored;
    tsdb_db *db = db_open((tsdb_options){0});
    struct rival rivals[RIVALS];
    pthread_barrier_t start;

    (void)state;
    pthread_barrier_init(&start, NULL, RIVALS);
    for (int time = 0; time < 40; time++) {
        for (int i = 0; i < RIVALS; i++) {
            rivals[i].start = &start;
            assert_ok(tsdb_load_begin_checked(db, &rivals[i].load));
            record_add(rivals[i].load, tags[0], time, 1 + i);
            assert_int_equal(pthread_create(&rivals[i].thread, NULL, rival_commit, &rivals[i]), 0);
        }
        for (int i = 0; i < RIVALS; i++)
            assert_int_equal(pthread_join(rivals[i].thread, NULL), 0);
        for (int i = 0; i < RIVALS; i++) {
            assert_true(rivals[i].status == TSDB_CLASH || (rivals[i].status == TSDB_OK && stored.values[0][time] == 0));
            stored.values[0][time] += rivals[i].status == TSDB_OK ? 1 + i : 0;
            tsdb_load_close(rivals[i].load);
        }
        assert_true(stored.values[0][time] != 0);
    }
    pthread_barrier_destroy(&start);
    assert_stored(db, &stored);
    assert_ok(tsdb_close(db));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(clashes_are_those_with_live_points),
        scratch_test(values_compare_as_numbers_and_the_earliest_clash_is_named),
        scratch_test(of_rival_commits_exactly_one_is_stored),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
