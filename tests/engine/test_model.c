/* Writes, deletes, loads, merges, compactions, backups and reopenings, interleaved by script and at random. */
#include "tests/support/model.h"

#define RANDOM_STEPS 40
#define MOST_SCRIPT_STEPS 10
#define MEETS(meeting) (1U << (meeting))

enum { A, B }; /* the writers */

static const char *const meeting_names[MEETINGS] = {
    [RIVAL_MERGES] = "rival merges",
    [COMMIT_IN_MERGE] = "a commit during a merge",
    [DELETE_IN_MERGE] = "a delete during a merge",
    [CLOSE_IN_MERGE] = "closing during a merge",
    [COMPACTION_IN_MERGE] = "a compaction during a merge",
    [COMMIT_IN_LOAD] = "a commit during a load",
    [DELETE_IN_LOAD] = "a delete during a load",
    [MERGE_IN_LOAD] = "a merge during a load",
    [COMMIT_IN_COMPACTION] = "a commit during a compaction",
    [DELETE_IN_COMPACTION] = "a delete during a compaction",
    [DELETE_UNDER_CURSOR] = "a delete under a cursor",
    [MERGE_UNDER_CURSOR] = "a merge under a cursor",
};

struct script {
    unsigned meetings; /* that it must bring about */
    struct {
        model_action *action;
        int writer;
    } steps[MOST_SCRIPT_STEPS];
};

static void script_run(struct script script)
{
    for (unsigned round = 0; round < test_rounds(4); round++) {
        struct model model;

        model_begin(&model, history_seed(round));
        for (size_t i = 0; i < MOST_SCRIPT_STEPS && script.steps[i].action; i++) {
            struct model_writer *writer = &model.writers[script.steps[i].writer];
            script.steps[i].action(&model, writer);
            model_check(&model, writer);
        }
        model_query(&model, &model.writers[A]);
        model_end(&model);
        for (unsigned meeting = 0; meeting < MEETINGS; meeting++) {
            if (script.meetings & MEETS(meeting) && model.meetings[meeting] == 0)
                fail_msg("the script did not bring about %s", meeting_names[meeting]);
        }
    }
}

static void the_loser_of_two_rival_merges_leaves_nothing(void **state)
{
    (void)state;
    script_run((struct script){MEETS(RIVAL_MERGES),
                               {{model_merge_start, A},
                                {model_merge_start, B},
                                {model_upkeep_finish, B},
                                {model_delete, B},
                                {model_upkeep_finish, B},
                                {model_upkeep_finish, A}}});
}

static void a_merge_yields_to_later_commits_and_deletes(void **state)
{
    (void)state;
    script_run((struct script){MEETS(COMMIT_IN_MERGE) | MEETS(DELETE_IN_MERGE),
                               {{model_merge_start, A},
                                {model_delete, B},
                                {model_write, B},
                                {model_delete, A},
                                {model_write, A},
                                {model_backup, B},
                                {model_upkeep_finish, A}}});
}

static void closing_in_the_middle_of_a_merge_loses_nothing(void **state)
{
    (void)state;
    script_run((struct script){
        MEETS(CLOSE_IN_MERGE),
        {{model_merge_start, A}, {model_reopen, B}, {model_append, A}, {model_reopen, A}, {model_upkeep_finish, A}}});
}

static void a_load_wins_over_what_came_before_its_commit(void **state)
{
    (void)state;
    script_run((struct script){MEETS(COMMIT_IN_LOAD) | MEETS(DELETE_IN_LOAD) | MEETS(MERGE_IN_LOAD),
                               {{model_write, A},
                                {model_load_append, A},
                                {model_write, B},
                                {model_delete, B},
                                {model_merge_start, B},
                                {model_upkeep_finish, B},
                                {model_load_append, A},
                                {model_compact, B},
                                {model_load_commit, A},
                                {model_compact_alone, A}}});
}

static void a_compaction_yields_to_later_commits_and_deletes(void **state)
{
    (void)state;
    script_run((struct script){MEETS(COMMIT_IN_COMPACTION) | MEETS(DELETE_IN_COMPACTION) | MEETS(COMPACTION_IN_MERGE),
                               {{model_merge_start, B}, {model_compact, A}, {model_upkeep_finish, B}}});
}

static void a_cursor_keeps_its_snapshot_through_it_all(void **state)
{
    (void)state;
    script_run((struct script){MEETS(DELETE_UNDER_CURSOR) | MEETS(MERGE_UNDER_CURSOR),
                               {{model_write_bulk, A},
                                {model_merge_start, A},
                                {model_cursor_advance, A},
                                {model_delete, A},
                                {model_upkeep_finish, A},
                                {model_cursor_advance, A},
                                {model_compact, B},
                                {model_reopen, B},
                                {model_write, B}}});
}

static model_action *random_action(void)
{
    static const struct {
        model_action *action;
        unsigned weight; /* of 100 */
    } actions[] = {{model_append, 6},         {model_commit, 4},       {model_write, 14},
                   {model_write_bulk, 1},     {model_delete, 15},      {model_load_append, 4},
                   {model_load_commit, 3},    {model_load_discard, 1}, {model_upkeep_step, 20},
                   {model_upkeep_finish, 4},  {model_merge_start, 7},  {model_compact, 3},
                   {model_compact_alone, 1},  {model_backup, 2},       {model_reopen, 5},
                   {model_cursor_advance, 6}, {model_check, 4}};
    uint64_t draw = random_below(100);
    size_t i = 0;

    while (i + 1 < COUNT_OF(actions) && draw >= actions[i].weight)
        draw -= actions[i++].weight;
    return actions[i].action;
}

static void random_interleavings_match_the_oracle(void **state)
{
    enum { ROUNDS = 24 };
    unsigned totals[MEETINGS] = {0};

    (void)state;
    for (unsigned round = 0; round < test_rounds(ROUNDS); round++) {
        struct model model;

        model_begin(&model, history_seed(round));
        for (unsigned step = 0; step < RANDOM_STEPS; step++) {
            model_action *action = random_action();
            action(&model, &model.writers[random_below(2)]);
            model_query(&model, &model.writers[random_below(2)]);
        }
        model_end(&model);
        for (unsigned meeting = 0; meeting < MEETINGS; meeting++)
            totals[meeting] += model.meetings[meeting];
    }
    for (unsigned meeting = 0; meeting < MEETINGS; meeting++) {
        print_message("%4u times %s\n", totals[meeting], meeting_names[meeting]);
        assert_true(totals[meeting] > 0 || test_rounds(ROUNDS) < ROUNDS);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_loser_of_two_rival_merges_leaves_nothing),
        scratch_test(a_merge_yields_to_later_commits_and_deletes),
        scratch_test(closing_in_the_middle_of_a_merge_loses_nothing),
        scratch_test(a_load_wins_over_what_came_before_its_commit),
        scratch_test(a_compaction_yields_to_later_commits_and_deletes),
        scratch_test(a_cursor_keeps_its_snapshot_through_it_all),
        scratch_test(random_interleavings_match_the_oracle),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
