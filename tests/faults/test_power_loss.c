/* Records a database's life, and cuts the power at random moments of each kind of step. What is left must open, pass
 * its check, hold every commit that had returned, and take another. */
#include <stdio.h>
#include <unistd.h>

#include "codec_gpu/runtime/inline.h"
#include "tests/faults/disk.h"
#include "tests/faults/sheet.h"
#include "tests/support/fixture.h"

#define TAGS 8
#define HOURS 1500
#define STATES 400
#define DISHONEST_STATES 20
#define MOST_STEPS 128

enum kind { CREATE, COMMIT, LOAD, DELETE, MERGE, COMPACT, BACKUP, UPGRADE, KINDS_OF_STEP };
static const char *const kind_names[] = {"creation", "commit",     "load",   "delete",
                                         "merge",    "compaction", "backup", "upgrade"};

struct step {
    enum kind kind;
    size_t begin, end; /* moments */
    struct sheet before, after;
};

static struct step steps[MOST_STEPS];
static size_t step_count;
static const struct step *backup;

static void step_run(enum kind kind, struct patch patch)
{
    assert_true(step_count < MOST_STEPS);
    struct step *step = &steps[step_count++];
    bool shrunk = false;

    *step =
        (struct step){kind, disk_moment(), 0, step > steps ? sheet_copy(&step[-1].after) : sheet_new(TAGS, HOURS), {0}};
    step->after = sheet_copy(&step->before);
    sheet_apply(&step->after, patch);
    if (kind == CREATE)
        db = db_open((tsdb_options){.memory_bytes = LEAST_MEMORY, .flags = TSDB_OPEN_NO_UPKEEP});
    else if (kind == MERGE)
        assert_ok(upkeep_exhaust(db));
    else if (kind == COMPACT)
        assert_ok(tsdb_compact(db, NULL, &shrunk));
    else if (kind == BACKUP)
        assert_ok(tsdb_backup(db, "copy", NULL));
    else
        assert_ok((kind == COMMIT || kind == UPGRADE ? patch_commit
                   : kind == LOAD                    ? patch_load
                                                     : patch_delete)(db, &step->before, patch));
    assert_true(kind != COMPACT || shrunk);
    step->end = disk_moment();
    backup = kind == BACKUP ? step : backup;
}

static int life_record(void **state)
{
    const struct patch none = {0};
    uint32_t version = 1;
    int result = scratch_enter(state);

    disk_record_start();
    step_run(CREATE, none);
    for (uint32_t round = 0; round < 3; round++) {
        step_run(LOAD, (struct patch){0, TAGS - 3 + round, 100 * round, HOURS - 100, version++});
        for (uint32_t hour = HOURS - 100 + 12 * round; hour < HOURS - 88 + 12 * round; hour++)
            step_run(COMMIT, (struct patch){0, TAGS - 2 + round, hour, hour + 1, version++});
        if (round == 0) {
            format_lower(db);
            step_run(UPGRADE, (struct patch){0, TAGS - 1, 0, 50, version++});
        }
        step_run(DELETE, (struct patch){round, round + 2, 200, 700, 0});
        /* The merge then removes names too. */
        step_run(DELETE, (struct patch){4, 6, 0, HOURS, 0});
        step_run(MERGE, none);
        step_run(COMMIT, (struct patch){1, 4, 300, 900, version++});
        step_run(round == 1 ? BACKUP : COMPACT, none);
        step_run(COMMIT, (struct patch){0, 2, 5, 6, version++});
    }
    assert_true(counters_of(db).merges > 3);
    disk_record_stop();
    return result;
}

static int life_free(void **state)
{
    while (step_count > 0) {
        sheet_free(&steps[--step_count].before);
        sheet_free(&steps[step_count].after);
    }
    disk_record_free();
    return database_end(state);
}

/* Gives SHEET_WRONG_DATA unless it holds one of the two. */
static tsdb_status database_recover(const char *path, const struct sheet *one, const struct sheet *other)
{
    const struct patch more = {0, TAGS, 0, 3, 1000};
    const tsdb_options options = {sizeof options, .device = test_device};
    struct sheet found = sheet_copy(one);
    tsdb_db *recovered = NULL;
    tsdb_status status = tsdb_check(path, NULL);

    if (status == TSDB_OK)
        status = tsdb_open(path, &options, &recovered);
    if (status == TSDB_OK)
        status = sheet_read(recovered, &found);
    if (status == TSDB_OK && !sheet_equal(&found, one) && !sheet_equal(&found, other))
        status = SHEET_WRONG_DATA;
    if (status == TSDB_OK)
        status = patch_commit(recovered, &found, more);
    sheet_apply(&found, more);
    if (status == TSDB_OK)
        status = sheet_verify(recovered, &found);
    assert_ok(tsdb_close(recovered));
    sheet_free(&found);
    return status == TSDB_OK ? tsdb_check(path, NULL) : status;
}

/* A database that was never finished must leave nothing in the way of a new one. */
static tsdb_status database_restart(const char *path)
{
    tsdb_db *fresh = NULL;
    tsdb_status status = tsdb_open(path, &(tsdb_options){sizeof(tsdb_options), .device = TSDB_DEVICE_CPU}, &fresh);

    assert_ok(tsdb_close(fresh));
    return status == TSDB_OK ? database_recover(path, &steps->before, &steps->before) : status;
}

static tsdb_status cut_survive(const struct step *step, size_t moment, bool honest)
{
    disk_rebuild(moment, honest, "cut");
    bool made = step->kind != CREATE || moment == step->end || access("cut/db/data.mdb", F_OK) == 0;
    tsdb_status status =
        made ? database_recover("cut/db", moment == step->end ? &step->after : &step->before, &step->after)
             : database_restart("cut/db");

    if (status == TSDB_OK && (step == backup || step == backup + 1))
        status = moment >= backup->end || access("cut/copy/data.mdb", F_OK) == 0
                     ? database_recover("cut/copy", &backup->after, &backup->after)
                     : database_restart("cut/copy");
    return status;
}

static const struct step *step_random(enum kind kind)
{
    for (;;) {
        const struct step *step = &steps[random_below(step_count)];
        if (step->kind == kind)
            return step;
    }
}

/* The last calls of a step are the ones that decide it, so they get half of the cuts. */
static void every_power_cut_is_survived(void **state)
{
    enum { LAST_CALLS = 8 };

    (void)state;
    for (unsigned round = 0; round < test_rounds(STATES); round++) {
        const struct step *step = step_random(round % KINDS_OF_STEP);
        size_t calls = step->end - step->begin;
        size_t moment = step->end - random_below((random_below(2) ? MIN(calls, (size_t)LAST_CALLS) : calls) + 1);
        tsdb_status status = cut_survive(step, moment, true);
        if (status != TSDB_OK)
            fail_msg("round %u, after %zu of a %s's %zu calls: status %d, %s", round, moment - step->begin,
                     kind_names[step->kind], calls, (int)status, tsdb_last_error());
    }
    print_message("%u states of %zu calls\n", test_rounds(STATES), disk_moment());
}

static void a_disk_that_ignores_syncs_is_found_out(void **state)
{
    unsigned losses = 0;

    (void)state;
    for (unsigned round = 0; round < DISHONEST_STATES; round++) {
        const struct step *step = step_random(COMMIT);
        losses += cut_survive(step, step->end, false) != TSDB_OK;
    }
    assert_true(losses > DISHONEST_STATES / 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_power_cut_is_survived),
        cmocka_unit_test(a_disk_that_ignores_syncs_is_found_out),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, life_record, life_free);
}
