/* Kills a writer with SIGKILL, again and again, on one database. What it was told is stored must be there, and the
 * change that it was making must be whole or absent. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/faults/countdown.h"
#include "tests/faults/specimen.h"
#include "tests/support/inspection.h"

#define ROUNDS 100
#define TAGS 12
#define HOURS 600
/* Small, so that loads leave pending chunks and merges take several steps. */
#define MEMORY_BYTES (1 << 17)
/* About the calls on files that ten steps make. */
#define MOST_CALLS 150
#define MOST_MICROSECONDS 8000

enum action { ACTION_COMMIT, ACTION_LOAD, ACTION_DELETE, ACTION_UPKEEP, ACTION_COMPACT, ACTION_IMPORT, ACTIONS };
static const char *const action_names[ACTIONS] = {"commits", "loads", "deletes", "merges", "compactions", "imports"};

struct step {
    enum action action;
    struct patch patch; /* empty if the points stay as they are */
};

/* Shared with the writer: the steps before `acknowledged` have returned. */
struct progress {
    _Atomic uint64_t acknowledged;
    atomic_bool opened;
};

struct history {
    struct sheet sheet;
    uint64_t steps; /* that the sheet holds */
    unsigned interrupted[ACTIONS], whole;
};

static struct step step_at(const struct sheet *sheet, uint64_t number)
{
    static const enum action mix[] = {ACTION_COMMIT, ACTION_COMMIT, ACTION_COMMIT, ACTION_COMMIT,  ACTION_COMMIT,
                                      ACTION_COMMIT, ACTION_LOAD,   ACTION_LOAD,   ACTION_DELETE,  ACTION_DELETE,
                                      ACTION_DELETE, ACTION_UPKEEP, ACTION_UPKEEP, ACTION_COMPACT, ACTION_UPKEEP};
    struct step step = {mix[bits_mix(~number) % COUNT_OF(mix)], patch_random(sheet, 0, TAGS, number)};

    if (step.action == ACTION_LOAD)
        step.patch.end_hour = HOURS;
    if (step.action == ACTION_DELETE)
        step.patch.version = 0;
    if (step.action == ACTION_UPKEEP || step.action == ACTION_COMPACT)
        step.patch = (struct patch){0};
    return step;
}

static tsdb_status step_take(tsdb_db *db, const struct sheet *sheet, struct step step)
{
    switch (step.action) {
    case ACTION_COMMIT:
        return patch_commit(db, sheet, step.patch);
    case ACTION_LOAD:
        return patch_load(db, sheet, step.patch);
    case ACTION_DELETE:
        return patch_delete(db, sheet, step.patch);
    case ACTION_UPKEEP:
        return upkeep_exhaust(db);
    default:
        return tsdb_compact(db, NULL, NULL);
    }
}

/* Runs until it is killed: by itself at a call on a file, or with `fatal_call` 0 by its parent. */
static void writer_run(const struct sheet *sheet, struct progress *progress, uint64_t flags, uint64_t fatal_call)
{
    tsdb_options options = {sizeof options, TSDB_DEVICE_CPU, .memory_bytes = MEMORY_BYTES, .flags = flags};
    tsdb_db *db;

    if (fatal_call)
        countdown_start((struct fault){CALL_FILE, EFFECT_KILL, false}, fatal_call);
    tsdb_status status = tsdb_open("db", &options, &db);
    progress->opened = true;
    while (status == TSDB_OK && (status = step_take(db, sheet, step_at(sheet, progress->acknowledged))) == TSDB_OK)
        progress->acknowledged++;
    (void)fprintf(stderr, "step %" PRIu64 " gave %d: %s\n", (uint64_t)progress->acknowledged, status,
                  tsdb_last_error());
    _exit(EXIT_FAILURE);
}

/* Returns whether the child had finished. */
static bool child_reap(pid_t child)
{
    int status = -1;

    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
    return status == 0;
}

/* Finds out, changing nothing, whether a step that was not acknowledged took effect, and records it if so. */
static void outcome_settle(struct history *history, struct step step)
{
    struct sheet found = sheet_copy(&history->sheet);
    tsdb_db *db = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});

    assert_ok(sheet_read(db, &found));
    assert_ok(tsdb_close(db));
    history->interrupted[step.action]++;
    if (!sheet_equal(&found, &history->sheet)) {
        sheet_apply(&history->sheet, step.patch);
        history->whole++;
    }
    if (!sheet_equal(&found, &history->sheet))
        fail_msg("after a kill in step %" PRIu64 ", one of the %s, points are wrong", history->steps,
                 action_names[step.action]);
    sheet_free(&found);
}

static void writer_kill(struct history *history, struct progress *progress)
{
    static const uint64_t modes[] = {0, TSDB_OPEN_NO_UPKEEP, TSDB_OPEN_BACKGROUND};
    uint64_t flags = RANDOM_OF(modes), fatal_call = random_below(2) ? 1 + random_below(MOST_CALLS) : 0;

    progress->acknowledged = history->steps;
    progress->opened = false;
    pid_t child = fork();
    if (child == 0)
        writer_run(&history->sheet, progress, flags, fatal_call);
    assert_true(child > 0);
    if (!fatal_call) {
        while (!progress->opened)
            usleep(100);
        usleep((useconds_t)random_below(MOST_MICROSECONDS));
        kill(child, SIGKILL);
    }
    child_reap(child);
    for (; history->steps < progress->acknowledged; history->steps++)
        sheet_apply(&history->sheet, step_at(&history->sheet, history->steps).patch);
    outcome_settle(history, step_at(&history->sheet, history->steps));
    history->steps++;
}

static void history_begin(struct history *history)
{
    const char *seed = getenv("TSDB_TEST_SEED");

    *history = (struct history){.sheet = sheet_new(TAGS, HOURS), .steps = seed ? strtoull(seed, NULL, 10) << 32 : 0};
    random_seed(history->steps + 1);
    assert_ok(tsdb_close(db_open((tsdb_options){0})));
}

/* Most rounds leave the mess to the next writer, which may in turn be killed while it tidies up. */
static void round_end(const struct history *history)
{
    if (random_below(3) == 0)
        assert_holds("db", &history->sheet);
    else
        assert_ok(tsdb_check("db", NULL));
}

static void history_end(struct history *history)
{
    assert_holds("db", &history->sheet);
    for (int action = 0; action < ACTIONS; action++) {
        if (history->interrupted[action])
            print_message("%u kills in %s\n", history->interrupted[action], action_names[action]);
    }
    print_message("%u changes were stored though not acknowledged\n", history->whole);
    sheet_free(&history->sheet);
}

static void killed_writer_loses_nothing_acknowledged(void **state)
{
    struct progress *progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct history history;

    (void)state;
    assert_true(progress != MAP_FAILED);
    history_begin(&history);
    for (unsigned round = 0; round < test_rounds(ROUNDS); round++) {
        writer_kill(&history, progress);
        round_end(&history);
    }
    history_end(&history);
    munmap(progress, sizeof *progress);
}

/* Shrinking swaps the data file within a few calls, which a kill at random would seldom hit. */
static int compaction_run(void *fatal_call)
{
    tsdb_options options = {sizeof options, TSDB_DEVICE_CPU, .flags = TSDB_OPEN_NO_UPKEEP};
    tsdb_db *db;
    bool shrunk = false;

    if (tsdb_open("db", &options, &db) != TSDB_OK)
        return EXIT_FAILURE;
    countdown_start((struct fault){CALL_FILE, EFFECT_KILL, false}, *(uint64_t *)fatal_call);
    return tsdb_compact(db, NULL, &shrunk) == TSDB_OK && shrunk ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void compaction_survives_a_kill_at_each_call(void **state)
{
    struct specimen specimen = specimen_make(10 * HOURS);
    int status = -1;

    (void)state;
    for (uint64_t call = 1; status != 0; call++) {
        specimen_restore(&specimen);
        status = child_run(compaction_run, &call);
        assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
        assert_holds("db", &specimen.sheet);
    }
    specimen_free(&specimen);
}

static int rename_run(void *fatal_call)
{
    tsdb_options options = {sizeof options, TSDB_DEVICE_CPU, .memory_bytes = MEMORY_BYTES,
                            .flags = TSDB_OPEN_NO_UPKEEP};
    tsdb_db *db;

    if (tsdb_open("db", &options, &db) != TSDB_OK)
        return EXIT_FAILURE;
    countdown_start((struct fault){CALL_FILE, EFFECT_KILL, false}, *(uint64_t *)fatal_call);
    return aside_rename(db) == TSDB_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void rename_is_whole_or_absent_after_a_kill_at_each_call(void **state)
{
    struct specimen specimen = specimen_make(HOURS);
    struct sheet after = sheet_copy(&specimen.sheet);
    const struct patch patch = {4, SPECIMEN_TAGS, 0, HOURS, 9};
    tsdb_db *db = db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    int status = -1;

    (void)state;
    assert_ok(patch_put_aside(db, &specimen.sheet, patch));
    assert_ok(tsdb_close(db));
    specimen_take(&specimen);
    sheet_apply(&after, patch);
    for (uint64_t call = 1, aside; status != 0; call++) {
        specimen_restore(&specimen);
        status = child_run(rename_run, &call);
        assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
        db = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
        assert_ok(aside_count(db, &aside));
        assert_ok(tsdb_close(db));
        assert_true(aside == 0 || (status != 0 && aside == patch_points(patch)));
        assert_holds("db", aside ? &specimen.sheet : &after);
    }
    sheet_free(&after);
    specimen_free(&specimen);
}

struct upgrade {
    const struct sheet *sheet;
    struct patch patch;
    uint64_t fatal_call;
};

static int upgrade_run(void *context)
{
    const struct upgrade *upgrade = context;
    tsdb_options options = {sizeof options, TSDB_DEVICE_CPU, .flags = TSDB_OPEN_NO_UPKEEP};
    tsdb_db *db;

    countdown_start((struct fault){CALL_FILE, EFFECT_KILL, false}, upgrade->fatal_call);
    if (tsdb_open("db", &options, &db) != TSDB_OK)
        return EXIT_FAILURE;
    return patch_commit(db, upgrade->sheet, upgrade->patch) == TSDB_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void upgrade_loses_nothing_after_a_kill_at_each_call(void **state)
{
    struct specimen specimen = specimen_make(HOURS);
    struct sheet after = sheet_copy(&specimen.sheet);
    tsdb_db *db = db_open((tsdb_options){.flags = TSDB_OPEN_NO_UPKEEP});
    struct upgrade upgrade = {&specimen.sheet, {4, SPECIMEN_TAGS, 0, 50, 9}, 1};
    unsigned kills_in_format[3] = {0};
    int status = -1;

    (void)state;
    format_lower(db);
    assert_ok(tsdb_close(db));
    specimen_take(&specimen);
    sheet_apply(&after, upgrade.patch);
    for (; status != 0; upgrade.fatal_call++) {
        struct sheet found = sheet_copy(&after);
        specimen_restore(&specimen);
        status = child_run(upgrade_run, &upgrade);
        assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
        db = db_open((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
        assert_ok(sheet_read(db, &found));
        bool upgraded = format_of(db) == 2, stored = sheet_equal(&found, &after);
        assert_ok(tsdb_close(db));
        assert_true(stored ? upgraded : status != 0);
        assert_holds("db", stored ? &after : &specimen.sheet);
        kills_in_format[upgraded ? 2 : 1] += status != 0;
        sheet_free(&found);
    }
    assert_true(kills_in_format[1] > 0 && kills_in_format[2] > 0);
    sheet_free(&after);
    specimen_free(&specimen);
}

static int creation_run(void *fatal_call)
{
    tsdb_db *db;

    countdown_start((struct fault){CALL_FILE, EFFECT_KILL, false}, *(uint64_t *)fatal_call);
    return tsdb_open("db", NULL, &db) == TSDB_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void creation_survives_a_kill_at_each_call(void **state)
{
    struct sheet empty = sheet_new(1, 1);
    int status = -1;

    (void)state;
    for (uint64_t call = 1; status != 0; call++) {
        tree_remove("db");
        status = child_run(creation_run, &call);
        assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
        assert_ok(tsdb_close(db_open((tsdb_options){0})));
        assert_holds("db", &empty);
    }
    sheet_free(&empty);
}

#ifdef CLI_PATH
static void table_write(const struct sheet *sheet, struct patch patch)
{
    FILE *file = fopen("points.csv", "w");
    char tag[SHEET_NAME_BYTES];

    assert_non_null(file);
    for (size_t i = 0; i < patch_points(patch); i++) {
        struct patch_point point = patch_point_at(sheet, patch, i);
        sheet_tag_name(point.tag, tag);
        (void)fputc('"', file);
        for (const char *letter = tag; *letter; letter++)
            (void)(*letter == '"' ? fputs("\"\"", file) : fputc(*letter, file));
        (void)fprintf(file, "\",%s,%" PRId64 ",%.0f\n", sheet_metrics[point.metric], point.time / SECOND, point.value);
    }
    assert_int_equal(fclose(file), 0);
}

static pid_t import_start(void)
{
    pid_t child = fork();

    if (child == 0) {
        int log = open("import.log", O_WRONLY | O_CREAT | O_TRUNC, 0666);
        if (dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0)
            execl(CLI_PATH, "tsdb-cli", "import", "db", "points.csv", "--device", "cpu", (char *)NULL);
        _exit(errno);
    }
    assert_true(child > 0);
    return child;
}

/* The delay homes in on the end of an import, where it writes: it falls when one finishes, and else rises. */
static void killed_import_is_whole_or_absent(void **state)
{
    struct history history;
    double microseconds = MOST_MICROSECONDS;

    (void)state;
    history_begin(&history);
    for (unsigned round = 0; round < test_rounds(ROUNDS / 4); round++) {
        struct step step = {ACTION_IMPORT, {round % 3, TAGS, round % 7, HOURS / 4, 1 + round}};
        table_write(&history.sheet, step.patch);
        pid_t child = import_start();
        usleep((useconds_t)(microseconds * (double)(70 + random_below(40)) / 100));
        kill(child, SIGKILL);
        bool finished = child_reap(child);
        microseconds *= finished ? 0.7 : 1.2;
        if (finished)
            sheet_apply(&history.sheet, step.patch);
        history.interrupted[ACTION_IMPORT] -= finished;
        outcome_settle(&history, step);
        round_end(&history);
    }
    history_end(&history);
}
#endif

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(killed_writer_loses_nothing_acknowledged),
        scratch_test(compaction_survives_a_kill_at_each_call),
        scratch_test(rename_is_whole_or_absent_after_a_kill_at_each_call),
        scratch_test(upgrade_loses_nothing_after_a_kill_at_each_call),
        scratch_test(creation_survives_a_kill_at_each_call),
#ifdef CLI_PATH
        scratch_test(killed_import_is_whole_or_absent),
#endif
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
