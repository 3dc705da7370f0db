/* Finds sensors that the schema would put in one series though they never share a time, and the column that tells them
 * apart. Splitting one sensor in two loses nothing and merging two does, so the rows outrank any name. */
#include "tools/import/infer/check/checks.h"
#include "tools/import/infer/columns/naming.h"

#include <math.h>

/* As many inputs as a large multiplexer has. Readings soon have more values. */
#define NUMBERS_MAX 64

/* Numbers that come in no fixed order are taken for sensors only if they are this few. */
#define UNORDERED_NUMBERS_MAX 16

/* The rounds that every sensor must have had, since fewer fall into a pattern by chance. */
#define ROUNDS_LEAST 3

/* A sensor's own readings lie this many times closer together than those of neighbouring rows. */
#define FOLLOWING_FACTOR 4

/* A sensor's number comes before its readings, with at most a row's own number and a gateway's before it. */
#define NUMBERED_COLUMNS_TRIED 3

enum verdict { COLUMN_DESCRIBES, COLUMN_MAY_IDENTIFY, COLUMN_IDENTIFIES };

static double time_span(const struct sample *sample)
{
    double earliest = INFINITY, latest = -INFINITY;

    for (size_t i = 0; i < sample->count; i++) {
        earliest = fmin(earliest, (double)sample->rows[i].time);
        latest = fmax(latest, (double)sample->rows[i].time);
    }
    return latest - earliest;
}

/* The time restarts with each such sensor, or they take turns, or they interleave with no common interval, or each has
 * readings of its own size. A state, such as the wind's direction, changes while the interval holds. `is_name` says
 * that the column could be nothing but a name or a state. */
static enum verdict column_judge(const struct sample *sample, size_t column, bool is_name)
{
    size_t rows = sample->count, distinct = count_distinct(sample, column, NO_COLUMN);

    if (distinct < 2 || (is_name ? 2 * distinct > rows : distinct > NUMBERS_MAX || ROUNDS_LEAST * distinct > rows))
        return COLUMN_DESCRIBES;

    struct fit without = fit_measure(sample, NO_COLUMN, column), with = fit_measure(sample, column, column);
    size_t restarts = without.against > with.against ? without.against - with.against : 0;
    bool alternates = 3 * without.changes >= rows, turns = alternates && takes_turns(sample, column);

    if (restarts > with.against && 2 * restarts >= without.changes && !is_state(sample, column))
        /* A clock that was set back goes back over far less than half of the table's time. */
        return is_name || 2 * without.setback > time_span(sample) ? COLUMN_IDENTIFIES : COLUMN_MAY_IDENTIFY;
    if (is_name && sample->schema->key_count == 0 &&
        (turns || (alternates && is_text(sample, column) && 2 * (without.ticks + without.series) < rows)))
        return COLUMN_IDENTIFIES;
    return alternates && ROUNDS_LEAST * with.series <= rows && FOLLOWING_FACTOR * with.move < without.move &&
                   (turns || (distinct <= UNORDERED_NUMBERS_MAX && with.move > 0 && !is_state(sample, column)))
               ? COLUMN_MAY_IDENTIFY
               : COLUMN_DESCRIBES;
}

static import_status merge_ask(const struct sample *sample, size_t column, struct problem *problem)
{
    struct question question = question_begin(sample, change_find(sample, NO_COLUMN, column), column);
    buffer_add_text(&question.text, "seems to sort the rows into separate series; ");
    if (is_text(sample, column) && sample->schema->metric == NO_COLUMN)
        question_add(&question, "if it names what is measured, give ", "--metric-column", &column, 1);
    question_add_keys(&question,
                      is_text(sample, column) && sample->schema->metric == NO_COLUMN
                          ? ", if it tells sensors apart, "
                          : "if it tells sensors apart, give ",
                      column);
    question_add_keys(&question, ", and if it does not, ", NO_COLUMN);
    return question_ask(&question, problem);
}

import_status merges_check(const struct sample *sample, struct problem *problem)
{
    const struct schema *schema = sample->schema;
    size_t doubted = NO_COLUMN;

    /* Names come first, since numbers that only follow them tell no further sensors apart. */
    for (int names = 1; names >= 0 && (names || !schema->is_native); names--)
        for (size_t column = 0, numbered = 0; column < schema->width; column++) {
            bool is_name = may_be_name(sample, column) ||
                           (is_whole(sample, column) && name_is_ordinal(schema_column_name(schema, column)));
            bool is_tried = is_text(sample, column)
                                ? is_open(sample, column) && sample_statistics(sample, column)->filled >= sample->count
                                : is_open(sample, column) && numbered++ < NUMBERED_COLUMNS_TRIED &&
                                      is_whole(sample, column) && !is_state(sample, column);
            if (is_name != names || !(is_name || is_tried))
                continue;

            enum verdict verdict = column_judge(sample, column, is_name);
            if (verdict == COLUMN_IDENTIFIES)
                sample_assign(sample, column, USE_KEY);
            doubted = verdict == COLUMN_MAY_IDENTIFY && doubted == NO_COLUMN ? column : doubted;
        }
    /* A key that was found later may have cleared the doubt. */
    return doubted != NO_COLUMN && !schema->is_native && column_judge(sample, doubted, false) != COLUMN_DESCRIBES
               ? merge_ask(sample, doubted, problem)
               : IMPORT_OK;
}
