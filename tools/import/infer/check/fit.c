/* Groups rows by hashes of their cells, and follows each group. */
#include "tools/import/infer/check/fit.h"

#include "tools/import/formats/time/row_time.h"
#include "tools/import/infer/columns/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

/* One logger's interval may differ from its previous one by a quarter. Rows of unrelated sensors seldom agree so
 * well. */
#define JITTER_PARTS 4

/* The latest row of a group. */
struct series_end {
    const struct timed_row *row;
    size_t count;
    double step, reading;
};

static uint64_t cell_hash(const struct timed_row *row, size_t column)
{
    return column == NO_COLUMN ? 0 : XXH3_64bits_withSeed(row->cells[column].bytes, row->cells[column].length, column);
}

static bool names_series(enum use use)
{
    return use >= USE_KEY && use <= USE_METRIC;
}

static uint64_t toggled_hash(const struct sample *sample, const struct timed_row *row, size_t column)
{
    return column != NO_COLUMN && names_series(sample->schema->columns[column].use) ? -cell_hash(row, column)
                                                                                    : cell_hash(row, column);
}

static void groups_clear(const struct sample *sample)
{
    struct integer_table *set = sample->set;

    if (set->slots)
        memset(set->slots, 0, sizeof *set->slots << set->slot_bits);
    set->count = 0;
}

/* The end of a new group has no row. Gathering has made room in the set for all rows, so this cannot fail. */
static struct series_end *group_find(const struct sample *sample, uint64_t hash)
{
    uint32_t number = 0;

    if (!integer_table_find(sample->set, hash, &number)) {
        number = sample->set->count;
        integer_table_add(sample->set, hash);
        sample->ends[number] = (struct series_end){.reading = NAN};
    }
    return &sample->ends[number];
}

bool sample_gather(struct sample *sample)
{
    struct schema *schema = sample->schema;
    const struct grid *grid = sample->request->grid;
    struct time_cache memory = {0};

    sample_free(sample);
    sample->rows = calloc(grid->rows + 1, sizeof *sample->rows);
    sample->ends = calloc(grid->rows + 1, sizeof *sample->ends);
    sample->set = calloc(1, sizeof *sample->set);
    if (!sample->rows || !sample->ends || !sample->set)
        return false;
    for (size_t number = 0; number < grid->rows; number++) {
        struct timed_row row = {.cells = grid_row(grid, number)};
        struct moment moment;
        uint64_t whole = 0;

        if (time_format_read(&schema->time, &memory, row.cells, &moment) != TIME_OK || moment.repeat != 0)
            continue;
        row.time = moment.time;
        for (size_t i = 0; i < grid->width; i++) {
            uint64_t hash = row.cells[i].length > 0 || names_series(schema->columns[i].use) ? cell_hash(&row, i) : 0;
            whole += hash;
            row.series += names_series(schema->columns[i].use) ? hash : 0;
        }
        if (integer_table_find(sample->set, whole, &(uint32_t){0}))
            schema->repeats = true;
        else if (integer_table_add(sample->set, whole))
            sample->rows[sample->count++] = row;
        else
            return false;
    }
    return true;
}

void sample_free(struct sample *sample)
{
    free(sample->rows);
    free(sample->ends);
    if (sample->set)
        integer_table_free(sample->set);
    free(sample->set);
    *sample = (struct sample){.schema = sample->schema, .request = sample->request};
}

void sample_assign(const struct sample *sample, size_t column, enum use use)
{
    if (names_series(use) != names_series(sample->schema->columns[column].use))
        for (struct timed_row *row = sample->rows; row < sample->rows + sample->count; row++)
            row->series += toggled_hash(sample, row, column);
    column_assign(sample->schema, column, use, sample_statistics(sample, column));
}

uint64_t sample_line(const struct sample *sample, const struct timed_row *row)
{
    const struct grid *grid = sample->request->grid;

    return grid_line(grid, (size_t)(row->cells - grid->cells) / grid->width);
}

size_t count_distinct(const struct sample *sample, size_t column, size_t second)
{
    groups_clear(sample);
    for (const struct timed_row *row = sample->rows; row < sample->rows + sample->count; row++)
        group_find(sample, cell_hash(row, column) + cell_hash(row, second));
    return sample->set->count;
}

static bool holds_readings(const struct sample *sample, size_t column)
{
    enum use use = sample->schema->columns[column].use;

    return (use == USE_OPEN || use == USE_VALUE) && sample_statistics(sample, column)->numbers > 0 &&
           !sample->request->skipped[column];
}

/* Returns NaN for a cell that is no number. */
static double reading_of(const struct sample *sample, const struct timed_row *row, size_t column)
{
    struct notation notation = sample->schema->columns[column].notation;
    double value = 0;

    notation.likely_mark = ',';
    return cell_read(row->cells[column], &notation, &value) <= CELL_ABOVE ? value : NAN;
}

static bool rows_disagree(const struct sample *sample, const struct timed_row *one, const struct timed_row *other)
{
    for (size_t i = 0; i < sample->schema->width; i++)
        if (holds_readings(sample, i) && !same_cell(one, other, i) &&
            islessgreater(reading_of(sample, one, i), reading_of(sample, other, i)))
            return true;
    return false;
}

size_t count_clashes(const struct sample *sample, size_t toggled, size_t second)
{
    size_t clashes = 0;

    groups_clear(sample);
    for (const struct timed_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        uint64_t series = row->series + toggled_hash(sample, row, toggled) + toggled_hash(sample, row, second);
        struct series_end *end = group_find(sample, XXH3_64bits_withSeed(&row->time, sizeof row->time, series));

        clashes += end->row && rows_disagree(sample, end->row, row);
        end->row = row;
    }
    return clashes;
}

/* Prefers a column with fractions, since whole numbers may be counts and codes. */
static size_t readings_find(const struct sample *sample, size_t observed)
{
    size_t width = sample->schema->width, whole = NO_COLUMN;

    for (size_t i = 1; observed != NO_COLUMN && i < width; i++) {
        size_t column = (observed + i) % width;
        const struct column_statistics *statistics = sample_statistics(sample, column);

        if (holds_readings(sample, column) && statistics->integers < statistics->numbers)
            return column;
        whole = whole == NO_COLUMN && holds_readings(sample, column) ? column : whole;
    }
    return whole;
}

struct fit fit_measure(const struct sample *sample, size_t toggled, size_t observed)
{
    size_t readings = readings_find(sample, observed), moves = 0;
    double forwards = 0, backwards = 0;
    struct fit fit = {0};

    groups_clear(sample);
    for (const struct timed_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        struct series_end *end = group_find(sample, row->series + toggled_hash(sample, row, toggled));
        double reading = readings == NO_COLUMN ? NAN : reading_of(sample, row, readings);
        double step = end->row ? (double)((wide_time)row->time - end->row->time) : 0;

        fit.ups += step > 0;
        fit.downs += step < 0;
        fit.ties += end->row && step == 0;
        *(step > 0 ? &forwards : &backwards) += fabs(step);
        if (step != 0 && JITTER_PARTS * fabs(step - end->step) <= fabs(end->step)) {
            fit.ticks++;
            fit.interval = (int64_t)fmin(fabs(step), (double)(INT64_MAX / 2));
        }
        fit.changes += end->row && observed != NO_COLUMN && !same_cell(end->row, row, observed);
        if (isfinite(reading - end->reading)) {
            fit.move += fabs(reading - end->reading);
            moves++;
        }
        *end = (struct series_end){row, end->count + 1, step, reading};
        fit.longest = end->count > fit.longest ? end->count : fit.longest;
    }
    fit.series = sample->set->count;
    fit.against = fit.downs < fit.ups ? fit.downs : fit.ups;
    fit.setback = (fit.downs <= fit.ups ? backwards : forwards) / fmax((double)fit.against, 1);
    fit.move /= fmax((double)moves, 1);
    return fit;
}

const struct timed_row *change_find(const struct sample *sample, size_t toggled, size_t observed)
{
    groups_clear(sample);
    for (const struct timed_row *row = sample->rows; row < sample->rows + sample->count; row++) {
        if (row->cells[observed].length == 0)
            continue;

        struct series_end *end = group_find(sample, row->series + toggled_hash(sample, row, toggled));
        if (end->row && !same_cell(end->row, row, observed))
            return row;
        end->row = row;
    }
    return NULL;
}

bool takes_turns(const struct sample *sample, size_t column)
{
    size_t distinct = count_distinct(sample, column, NO_COLUMN);

    for (size_t i = distinct; i < sample->count; i++)
        if (!same_cell(&sample->rows[i - distinct], &sample->rows[i], column))
            return false;
    return distinct > 1 && 2 * distinct <= sample->count;
}
