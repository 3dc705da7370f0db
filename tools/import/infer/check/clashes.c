/* Finds the columns that keep apart rows which would give one series different values at one time. */
#include "tools/import/infer/check/checks.h"
#include "tools/import/infer/columns/naming.h"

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
