/* Runs the trials of a sweep, and judges them. */
#include "tests/faults/sweep.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/status.h"

#define LEAST_MEMORY (1 << 16)
/* A sweep of up to so many calls is never sampled. */
#define LEAST_TRIALS 40U

struct expectation {
    struct sheet before, after;
    struct answer answer;
};

static atomic_uint warnings;
/* Says which trial a failed assertion belongs to. */
static char under_way[256];

static void warning_count(void *context, const char *message)
{
    (void)context;
    warnings += *message != '\0';
}

static struct trial trial_begin(const struct sweep *sweep, const struct expectation *expected)
{
    const struct operation *operation = sweep->operation;
    struct trial trial = {operation, &expected->before, sweep->options,
                          .patch = operation_patch(operation, &expected->before)};

    trial.options.size = sizeof trial.options;
    trial.options.log = warning_count;
    trial.options.flags = operation->keeps_up ? 0 : TSDB_OPEN_NO_UPKEEP;
    if (operation->spills)
        trial.options.memory_bytes = LEAST_MEMORY;
    if (operation->start == START_MISSING)
        tree_remove("db");
    else if (!operation->question)
        specimen_restore(sweep->specimen);
    if (operation->start == START_OPEN)
        assert_ok(tsdb_open("db", &trial.options, &trial.db));
    if (operation->prepare)
        operation->prepare(&trial);

    /* A call that fails without a message must not pass on an earlier one. */
    (void)FAIL(CODEC_OK, "%s", "");
    warnings = 0;
    return trial;
}

static void trial_settle(struct trial *trial, tsdb_status status, const struct sheet *sheet)
{
    if (trial->operation->settle)
        trial->operation->settle(trial, status);
    if (trial->db && !trial->operation->question)
        assert_ok(sheet_verify(trial->db, sheet));
}

static void trial_end(struct trial *trial, const struct expectation *expected)
{
    trial_settle(trial, TSDB_OK, &expected->after);
    tsdb_load_close(trial->load);
    assert_ok(tsdb_close(trial->db));
    if (!trial->operation->question)
        assert_holds("db", &expected->after);
}

/* Returns the number of calls. */
static uint64_t trial_run(const struct sweep *sweep, const struct expectation *expected, uint64_t nth,
                          struct sweep_totals *totals)
{
    struct trial trial = trial_begin(sweep, expected);

    countdown_start(sweep->fault, nth);
    tsdb_status status = sweep->operation->run(&trial);
    uint64_t calls = countdown_stop();
    const char *victim = countdown_victim();

    (void)snprintf(under_way, sizeof under_way, "call %" PRIu64 " (%s), effect %d%s, on device %d, gave %d: %.140s",
                   nth, victim ? victim : "none", sweep->fault.effect, sweep->fault.lasting ? ", lasting" : "",
                   (int)sweep->options.device, (int)status, tsdb_last_error());
    totals->struck += victim != NULL;
    totals->failed += status != TSDB_OK;
    totals->logged += warnings > 0;
    if (status != TSDB_OK) {
        /* A full disk is what usually cuts a write short, so the library may say so. */
        bool cut_short = sweep->fault.effect == EFFECT_SHORT_WRITE && status == TSDB_FULL;
        assert_status(cut_short ? TSDB_IO : status, victim ? sweep->failure : TSDB_OK);
        assert_true(strlen(tsdb_last_error()) > 0);
        trial_settle(&trial, status, &expected->before);
        assert_ok(sweep->operation->run(&trial));
    }
    assert_true(answers_agree(expected->answer, trial.answer));
    trial_end(&trial, expected);
    *under_way = '\0';
    return calls;
}

/* The answer to expect is the CPU's with no fault, which the tests of queries hold to their oracle. */
static struct expectation expectation_make(struct sweep sweep)
{
    const struct sheet *sheet = &sweep.specimen->sheet;
    struct expectation expected = {.before = sheet_copy(sheet)};

    if (sweep.operation->start == START_MISSING)
        sheet_apply(&expected.before, (struct patch){0, sheet->tags, 0, sheet->hours, 0});
    expected.after = sheet_copy(&expected.before);
    sheet_apply(&expected.after, operation_patch(sweep.operation, sheet));

    sweep.options.device = TSDB_DEVICE_CPU;
    specimen_restore(sweep.specimen);
    struct trial trial = trial_begin(&sweep, &expected);
    assert_ok(sweep.operation->run(&trial));
    assert_true(!sweep.operation->question || trial.answer.rows > 0);
    expected.answer = trial.answer;
    trial_end(&trial, &expected);
    return expected;
}

struct sweep_totals sweep_run(struct sweep sweep)
{
    struct expectation expected = expectation_make(sweep);
    struct sweep_totals totals = {0};

    totals.calls = trial_run(&sweep, &expected, UINT64_MAX, &totals);
    size_t descriptors = descriptors_count();
    /* A run with fewer rounds than usual takes only its share of a long sweep. */
    uint64_t most = sweep.most ? sweep.most : MAX(test_rounds(totals.calls), LEAST_TRIALS) + 1,
             stride = totals.calls / most + 1;
    for (uint64_t nth = 1 + random_below(stride); nth <= totals.calls; nth += stride)
        trial_run(&sweep, &expected, nth, &totals);

    /* CUDA's driver opens and keeps files as it sees fit. */
    if (sweep.fault.kind != CALL_CUDA)
        assert_int_equal(descriptors_count(), descriptors);
    sheet_free(&expected.before);
    sheet_free(&expected.after);
    return totals;
}

static int sweep_leave(void **state)
{
    countdown_stop();
    if (*under_way)
        print_error("The failure came with %s\n", under_way);
    *under_way = '\0';
    return scratch_leave(state);
}

int sweep_tests_run(const char *group, CMUnitTestFunction test, bool (*wanted)(const struct operation *))
{
    struct operation all[OPERATIONS + QUESTIONS];
    struct CMUnitTest tests[COUNT_OF(all)];
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(all); i++) {
        all[i] = i < OPERATIONS ? operations[i] : operation_of_question(&questions[i - OPERATIONS]);
        if (!wanted || wanted(&all[i]))
            tests[count++] = (struct CMUnitTest){all[i].name, test, scratch_enter, sweep_leave, &all[i]};
    }
    return _cmocka_run_group_tests(group, tests, count, NULL, NULL);
}
