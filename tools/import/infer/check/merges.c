/* Finds rows of different sensors or quantities that the schema would put in one series, and the column that tells
 * them apart. Splitting one sensor in two loses nothing and merging two does, so the rows outrank any name. */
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

static const char state_values[] = "ok good bad fail failed warn warning normal on off open closed yes no up down high "
                                   "low idle running active N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW";

static bool is_state(const struct sample *sample, size_t column)
{
    return naming_of(schema_column_name(sample->schema, column), is_text(sample, column)) == NAMED_STATE;
}

static bool is_whole(const struct sample *sample, size_t column)
{
    return is_open(sample, column) && sample_statistics(sample, column)->integers >= sample->count &&
           leaves_values(sample->schema, sample->request->statistics, column);
}

bool may_be_name(const struct sample *sample, size_t column)
{
    size_t states = 0;

    if (!is_open(sample, column) || !is_text(sample, column) ||
        sample_statistics(sample, column)->filled < sample->count || is_state(sample, column))
        return false;
    for (size_t i = 0; i < sample->count; i++)
        states += word_is_in(sample->rows[i].cells[column], state_values);
    return 2 * states <= sample->count;
}

/* ---- Rows that clash --------------------------------------------------------------------------------------------- */

/* Any column of readings tells rows apart too, so a column that is not plainly a name must remove all of many clashes,
 * and have few distinct values. A name must remove a clash for every other row that it moves to another series. */
static bool settles_clashes(const struct sample *sample, size_t column, size_t before, size_t after)
{
    size_t rows = sample->count, distinct = count_distinct(sample, column, NO_COLUMN);

    if (is_text(sample, column) && !is_state(sample, column))
        return 4 * (before - after) >= before && (sample->schema->key_count == 0 || 8 * (before - after) >= rows) &&
               4 * (before - after) >= rows - fit_measure(sample, column, NO_COLUMN).longest &&
               (distinct < rows ? 2 * distinct <= rows || 4 * before >= rows : before + 2 >= rows);
    if (after > 0 || 4 * before < rows || !leaves_values(sample->schema, sample->request->statistics, column))
        return false;
    return (2 * distinct <= rows && distinct * (rows - before) <= 2 * rows) ||
           (before + 1 == rows && naming_of(schema_column_name(sample->schema, column), false) >= NAMED_SENSOR);
}

/* Prefers a column of text, and then the one that leaves the fewest clashes. Returns NO_COLUMN if none will do. */
static size_t key_find(const struct sample *sample, size_t before)
{
    size_t best = NO_COLUMN, least = before;

    for (int texts = 1; texts >= 0 && best == NO_COLUMN; texts--)
        for (size_t column = 0; least > 0 && column < sample->schema->width; column++) {
            if (!is_open(sample, column) || is_text(sample, column) != texts)
                continue;
            size_t after = count_clashes(sample, column, NO_COLUMN);
            if (after < least && settles_clashes(sample, column, before, after)) {
                best = column;
                least = after;
            }
        }
    return best;
}

/* Two neighbours, such as the numbers of a rack and a slot, may settle every clash together though neither does. */
static bool pair_add(const struct sample *sample, size_t before)
{
    const struct schema *schema = sample->schema;
    size_t rows = sample->count;

    for (size_t column = 0; 4 * before >= rows && column + 2 < schema->width; column++) {
        if (!is_whole(sample, column) || !is_whole(sample, column + 1) || schema->columns[column + 2].use != USE_OPEN ||
            is_text(sample, column + 2) || schema->key_count + 2 > KEYS_MAX)
            continue;

        size_t distinct = count_distinct(sample, column, column + 1);
        if (2 * distinct <= rows && distinct * (rows - before) <= 2 * rows &&
            count_clashes(sample, column, column + 1) == 0) {
            sample_assign(sample, column, USE_KEY);
            sample_assign(sample, column + 1, USE_KEY);
            return true;
        }
    }
    return false;
}

void clashes_settle(const struct sample *sample)
{
    size_t clashes = count_clashes(sample, NO_COLUMN, NO_COLUMN);

    for (size_t key = 0; clashes > 0 && (key = key_find(sample, clashes)) != NO_COLUMN;) {
        sample_assign(sample, key, USE_KEY);
        clashes = count_clashes(sample, NO_COLUMN, NO_COLUMN);
    }
    if (clashes == 0 || pair_add(sample, clashes))
        return;
    for (size_t column = 0; column < sample->schema->width; column++)
        if ((may_be_name(sample, column) ||
             (is_whole(sample, column) &&
              naming_of(schema_column_name(sample->schema, column), false) >= NAMED_SENSOR)) &&
            count_clashes(sample, column, NO_COLUMN) == 0) {
            struct question advice = {.sample = sample};
            question_add_keys(&advice, "", column);
            buffer_add_byte(&advice.text, '\0');
            sample->schema->clash_advice = advice.text;
            return;
        }
}

/* ---- Sensors that never share a time ----------------------------------------------------------------------------- */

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

/* ---- Quantities -------------------------------------------------------------------------------------------------- */

/* Returns the column of units, if the table has one that stands for its only column of numbers. */
static size_t units_find(const struct sample *sample)
{
    const struct schema *schema = sample->schema;
    size_t units = NO_COLUMN, count = 0, numeric = 0;

    for (size_t i = 0; i < schema->width; i++)
        if (is_open(sample, i) && is_text(sample, i) && name_is_of_units(schema_column_name(schema, i))) {
            units = i;
            count++;
        } else if (is_open(sample, i) || schema->columns[i].use == USE_VALUE) {
            numeric += sample_statistics(sample, i)->numbers > 0;
        }
    return count == 1 && (numeric == 1 || schema->metric != NO_COLUMN) ? units : NO_COLUMN;
}

import_status quantities_check(const struct sample *sample, bool last, struct problem *problem)
{
    const struct schema *schema = sample->schema;
    size_t units =
        schema->options.metric_columns || schema->is_native || schema->is_annotated ? NO_COLUMN : units_find(sample);
    const struct timed_row *row = units == NO_COLUMN ? NULL : change_find(sample, NO_COLUMN, units);

    /* The names of the quantities usually stand just before their units. */
    for (size_t i = 1; row && schema->metric == NO_COLUMN && i < schema->width; i++) {
        size_t column = (units + schema->width - i) % schema->width;
        if (is_open(sample, column) && is_text(sample, column) &&
            count_distinct(sample, column, NO_COLUMN) < sample->count && !change_find(sample, column, units)) {
            sample_assign(sample, column, USE_METRIC);
            return IMPORT_OK;
        }
    }
    if (!row || !last)
        return IMPORT_OK;

    size_t both[] = {schema->metric, units}, own = schema->metric != NO_COLUMN;
    struct question question = question_begin(sample, row, units);
    question_add(&question, "changes within a series; to keep each unit apart, give ", "--metric-column", both + !own,
                 1 + own);
    question_add(&question, ", and if the units mean the same, ", "--metric-column", both, own);
    return question_ask(&question, problem);
}
