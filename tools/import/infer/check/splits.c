/* Finds the keys that their names proposed but that the rows do not bear out: those that leave series of one point,
 * and those that cut one logger's steady run of rows into pieces. */
#include "tools/import/infer/check/checks.h"
#include "tools/import/infer/columns/naming.h"

/* With this many rows, a column that never repeats itself numbers the rows and not the sensors. */
#define UNIQUE_ROWS 32

/* With fewer rows, one for each sensor is a fair table of latest readings. */
#define LISTED_ROWS 8

static const char upkeep_words[] = "installed installation install calibrated calibration commissioned deployed "
                                   "deployment purchased manufactured expires expiry serviced kalibriert";

static enum naming key_naming(const struct sample *sample, size_t column)
{
    return naming_of(schema_column_name(sample->schema, column), sample_statistics(sample, column)->texts > 0);
}

/* Whether the column numbers the rows. A database's ids rise, perhaps with gaps; in very few rows, no gap is
 * allowed. */
static bool counts_rows(const struct sample *sample, size_t column)
{
    const struct notation whole = {.mark = '.'};
    size_t rises = 0, successors = 0, pairs = sample->count - 1;

    for (size_t i = 1; i < sample->count; i++) {
        struct slice a = sample->rows[i - 1].cells[column], b = sample->rows[i].cells[column];
        double before = 0, value = 0;
        rises += a.length != b.length ? a.length < b.length : memcmp(a.bytes, b.bytes, a.length) < 0;
        successors += cell_read(a, &whole, &before) == CELL_NUMBER && cell_read(b, &whole, &value) == CELL_NUMBER &&
                      value == before + 1;
    }
    if (sample->count < ORDERED_ROWS)
        return sample->count > 1 && successors == pairs;
    return rises == pairs || (rises == 0 && sample->rows[pairs].time < sample->rows[0].time);
}

void row_ids_drop(const struct sample *sample)
{
    struct schema *schema = sample->schema;

    for (size_t i = schema->key_count; i-- > 0 && !schema->is_native;) {
        size_t key = schema->keys[i];
        if (key_naming(sample, key) != NAMED_ID || fit_measure(sample, NO_COLUMN, NO_COLUMN).series < sample->count)
            continue;

        struct fit without = fit_measure(sample, key, NO_COLUMN);
        if (without.series < sample->count &&
            (sample->count >= UNIQUE_ROWS || counts_rows(sample, key) || fit_has_one_clock(sample, without)))
            sample_assign(sample, key, USE_OPEN);
    }
}

/* Whether a key that settles no clash is rather a note or a reading. */
static bool is_needless(const struct sample *sample, size_t key, struct fit without)
{
    const struct column_statistics *statistics = sample_statistics(sample, key);
    size_t distinct = count_distinct(sample, key, NO_COLUMN), rows = sample->count;
    bool is_steady = distinct > 1 && fit_has_one_clock(sample, without) && !takes_turns(sample, key);

    if (!sample->schema->is_literal && 2 * statistics->filled < rows &&
        (is_steady || (distinct == 2 && sample->schema->key_count == 1)))
        return true;
    /* Whole numbers under "sensor" may be its readings, which are many, or its name, which rows share. */
    return statistics->texts == 0 && key_naming(sample, key) == NAMED_SENSOR &&
           ((is_steady && 4 * without.changes < 3 * rows) || 2 * distinct > rows + 1 ||
            (distinct > UNIQUE_ROWS && 2 * distinct * distinct > rows));
}

static import_status key_check(const struct sample *sample, size_t key, struct problem *problem)
{
    if (count_clashes(sample, key, NO_COLUMN) > count_clashes(sample, NO_COLUMN, NO_COLUMN))
        return IMPORT_OK;

    struct fit with = fit_measure(sample, NO_COLUMN, key), without = fit_measure(sample, key, key);
    if (is_needless(sample, key, without)) {
        sample_assign(sample, key, USE_OPEN);
        return IMPORT_OK;
    }

    bool has_lone_points = with.series == sample->count && without.series < with.series &&
                           without.ups + without.downs > 0 &&
                           (sample->count >= LISTED_ROWS || sample->schema->time.is_daily);
    /* A code that flips to and fro within one logger's rows leaves readings that run more smoothly without it. */
    bool is_code = !is_text(sample, key) && key_naming(sample, key) == NAMED_ID && without.changes >= with.series &&
                   fit_has_one_clock(sample, without) && !takes_turns(sample, key) && 4 * without.move < 3 * with.move;
    if (!has_lone_points && !is_code)
        return IMPORT_OK;

    struct question question = question_begin(sample, change_find(sample, key, key), key);
    question_add_keys(&question,
                      is_code ? "is named as a sensor's, but changes within one steady run of readings; if it is "
                                "only a code, give "
                              : "differs in every row, so each series would have one point; if the rows are of one "
                                "sensor, give ",
                      key);
    question_add_keys(&question, ", and if it tells sensors apart, ", NO_COLUMN);
    return question_ask(&question, problem);
}

import_status splits_check(const struct sample *sample, struct problem *problem)
{
    const struct schema *schema = sample->schema;
    const struct time_format *time = &schema->time;
    import_status status = IMPORT_OK;

    if (sample->count > 0 && time->column_count > 0 && sample->request->is_whole && !schema->options.time_columns &&
        name_has_word(schema_column_name(schema, time->columns[0]), upkeep_words)) {
        struct question question = question_begin(sample, sample->rows, time->columns[0]);
        question_add(&question,
                     "seems to date the sensors rather than readings; if a table of readings follows, give its "
                     "--header-line, and if these rows are readings, ",
                     "--time", time->columns, time->column_count);
        return question_ask(&question, problem);
    }
    for (size_t i = schema->key_count; status == IMPORT_OK && i-- > 0;)
        if (!schema->columns[schema->keys[i]].is_position)
            status = key_check(sample, schema->keys[i], problem);
    return status;
}
