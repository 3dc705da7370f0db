/* Finds signs that the rows' times are not those that the time format reads. */
#include "tools/import/formats/time/row_time.h"
#include "tools/import/infer/check/checks.h"
#include "tools/import/infer/time/column_sample.h"
#include "tools/import/infer/time/heading.h"
#include "tools/import/infer/time/time_format.h"
#include "tools/text/scan.h"

#include <stdlib.h>

/* September 2001 and 2060. Today's counts from 2000 or 2001 fall before the first, and those from 1900 or 1904 after
 * the second. */
#define UNIX_LIKELY_FROM INT64_C(1000000000)
#define UNIX_LIKELY_TO INT64_C(2840140800)

/* The offsets of zones are multiples of a quarter of an hour, up to 14 hours. */
#define ZONE_STEP ((wide_time)900 * BILLION)
#define ZONE_OFFSET_MAX ((wide_time)14 * 3600 * BILLION)

/* The rows of a day that has one for each hour, counted from the first. */
#define DAY_HOURS 23

static import_status origin_check(const struct sample *sample, struct problem *problem)
{
    const struct time_format *format = &sample->schema->time;
    const struct grid *grid = sample->request->grid;
    size_t column = format->columns[0], likely = 0;

    if (!format->is_counted || format->number_kind != NUMBERS_GUESSED ||
        (heading_read(grid->names[column], grid->units[column]).traits & NAMES_EPOCH))
        return IMPORT_OK;
    for (size_t i = 0; i < sample->count; i++)
        likely += sample->rows[i].time / BILLION >= UNIX_LIKELY_FROM && sample->rows[i].time / BILLION < UNIX_LIKELY_TO;
    if (likely > 0)
        return IMPORT_OK;

    struct question question = question_begin(sample, sample->rows, column);
    buffer_add_format(&question.text,
                      "has '%.*s%s', which as a Unix time is in %d; if it counts from another date, give that, as in "
                      "--time-origin 2000-01-01, and if not, give --time-unit %s",
                      EXCERPT(sample->rows[0].cells[column]),
                      date_from_days(sample->rows[0].time / BILLION / DAY_SECONDS).year, time_unit_name(format->tick));
    return question_ask(&question, problem);
}

/* Infers the time format that --time with these columns would give. */
static import_status format_try(const struct sample *sample, const size_t *columns, size_t count,
                                struct time_format *format, struct problem *problem)
{
    struct import_options options = sample->schema->options;
    struct buffer list = {0};

    for (size_t i = 0; i < count; i++)
        buffer_add_format(&list, "%s" UNNAMED_PREFIX "%zu", i > 0 ? "," : "", columns[i] + 1);
    options.time_columns = buffer_text(&list);

    import_status status =
        list.failed ? PROBLEM_NO_MEMORY(problem)
                    : time_format_infer(format, sample->request->grid, &options, &sample->schema->time, problem);
    buffer_free(&list);
    return status;
}

/* Whether another time format reads the first and the last row as the same clock would in another zone. */
static bool differs_by_zone(const struct sample *sample, const struct time_format *other)
{
    for (size_t end = 0; end < 2; end++) {
        const struct timed_row *row = &sample->rows[end * (sample->count - 1)];
        struct moment moment;
        if (time_format_read(other, &(struct time_cache){0}, row->cells, &moment) != TIME_OK)
            return false;

        wide_time offset = (wide_time)moment.time - row->time;
        if (offset == 0 || offset % ZONE_STEP != 0 || offset > ZONE_OFFSET_MAX || -offset > ZONE_OFFSET_MAX)
            return false;
    }
    return true;
}

/* With no names to go by, nothing says which of two times is in UTC. */
static import_status second_time_check(const struct sample *sample, size_t column, struct problem *problem)
{
    const struct time_format *format = &sample->schema->time;
    const size_t columns[] = {column, column + 1};
    struct column_sample cells;
    struct time_format other;

    sample_take(&cells, sample->request->grid, column);
    if (!sample_may_be_time(&cells, true))
        return IMPORT_OK;
    for (size_t count = 2; count > 0; count--) {
        if (format_try(sample, columns, count, &other, problem) != IMPORT_OK || !differs_by_zone(sample, &other))
            continue;

        const struct time_format *first = column < format->columns[0] ? &other : format,
                                 *second = first == format ? &other : format;
        struct question question = question_begin(sample, sample->rows, second->columns[0]);
        question_add(&question, "begins a second time, in another zone than the first; choose the one in UTC with ",
                     "--time", first->columns, first->column_count);
        question_add(&question, " or ", "--time", second->columns, second->column_count);
        return question_ask(&question, problem);
    }
    return IMPORT_OK;
}

/* Gives the time's columns and one more, and returns their count. */
static size_t columns_with(const struct time_format *format, size_t column, size_t columns[TIME_COLUMNS_MAX + 1])
{
    memcpy(columns, format->columns, format->column_count * sizeof *columns);
    columns[format->column_count] = column;
    return format->column_count + 1;
}

static import_status zone_column_check(const struct sample *sample, size_t column, struct problem *problem)
{
    size_t columns[TIME_COLUMNS_MAX + 1], count = columns_with(&sample->schema->time, column, columns);
    struct column_sample cells;
    struct time_format other;

    sample_take(&cells, sample->request->grid, column);
    if (!spells_zones(&cells) || format_try(sample, columns, count, &other, problem) != IMPORT_OK ||
        !differs_by_zone(sample, &other))
        return IMPORT_OK;

    struct question question = question_begin(sample, sample->rows, column);
    question_add(&question, "holds time zones; if the times are in them, give ", "--time", columns, count);
    buffer_add_text(&question.text, ", and if not, --tz UTC");
    return question_ask(&question, problem);
}

/* The numbers after a date may be its times of day, where they rise through each day in even steps. */
static import_status clock_column_check(struct sample *sample, struct problem *problem)
{
    struct schema *schema = sample->schema;
    size_t column = schema->time.columns[schema->time.column_count - 1] + 1, columns[TIME_COLUMNS_MAX + 1];
    size_t count = columns_with(&schema->time, column, columns);
    struct column_sample cells;

    if (column >= schema->width || !is_open(sample, column) || is_text(sample, column) ||
        count_clashes(sample, NO_COLUMN, NO_COLUMN) == 0 || count_clashes(sample, column, NO_COLUMN) > 0)
        return IMPORT_OK;
    sample_take(&cells, sample->request->grid, column);

    struct slice name = schema_column_name(schema, column);
    bool names_zone = zone_take(&name, &(struct stated_zone){0}) && name.length == 0;
    bool spans_day = count_distinct(sample, column, NO_COLUMN) >= DAY_HOURS;
    if (!sample_fits(&cells, PART_HHMM) || !(names_zone || spans_day))
        return IMPORT_OK;

    struct schema trial = *schema;
    struct sample timed = {.schema = &trial, .request = sample->request};
    import_status status = format_try(sample, columns, count, &trial.time, problem);
    if (names_zone && status == IMPORT_OK) {
        schema->time = trial.time;
        sample_assign(sample, column, USE_TIME);
        return sample_gather(sample) ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);
    }
    if (status != IMPORT_OK)
        return names_zone ? status : IMPORT_OK;

    bool is_steady = sample_gather(&timed) && timed.count == sample->count &&
                     fit_has_one_clock(&timed, fit_measure(&timed, NO_COLUMN, NO_COLUMN));
    sample_free(&timed);
    if (!is_steady)
        return IMPORT_OK;

    struct question question = question_begin(sample, sample->rows, column);
    question_add(&question, "may hold the time of day; if it does, give ", "--time", columns, count);
    question_add_keys(&question, ", and if it tells sensors apart, ", column);
    return question_ask(&question, problem);
}

import_status times_check(struct sample *sample, struct problem *problem)
{
    const struct schema *schema = sample->schema;
    const struct time_format *format = &schema->time;

    if (sample->count == 0 || format->column_count == 0)
        return IMPORT_OK;

    import_status status = origin_check(sample, problem);
    if (status != IMPORT_OK || schema->options.time_columns || schema->options.time_format)
        return status;
    if (format->is_daily)
        return clock_column_check(sample, problem);
    for (size_t i = 0; status == IMPORT_OK && !format->states_zone && i < schema->width; i++) {
        if (time_format_uses(format, i))
            continue;
        if (schema->columns[i].unnamed && schema->columns[format->columns[0]].unnamed)
            status = second_time_check(sample, i, problem);
        if (status == IMPORT_OK && format->zone.kind == ZONE_UNSTATED)
            status = zone_column_check(sample, i, problem);
    }
    return status;
}
