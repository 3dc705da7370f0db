/* Turns rows into records, and says what is wrong with those that are not. */
#include "tools/import/formats/csv/long_table.h"

#include "tools/text/clock.h"
#include "tools/text/escape.h"
#include "tools/text/number.h"

#include <inttypes.h>

static const char *const role_names[ROLE_COUNT] = {"tag", "metric", "time", "value"};

void long_table_open(struct long_table *table, int descriptor, enum time_unit time_unit)
{
    *table = (struct long_table){.time_unit = time_unit, .layout = {{0, 1, 2, 3}, ROLE_COUNT}};
    row_stream_open(&table->rows, descriptor);
}

static struct slice cell(const struct long_table *table, enum role role)
{
    return table->rows.row.fields[table->layout.columns[role]];
}

static import_status bad_cell(const struct long_table *table, enum role role, const char *fault, const char *remedy,
                              struct problem *problem)
{
    struct slice text = cell(table, role);

    return PROBLEM(problem, IMPORT_BAD_ROW, "line %" PRIu64 ", column %zu: the %s '%.*s%s' %s%s", table->rows.line,
                   table->layout.columns[role] + 1, role_names[role], EXCERPT(text), fault, remedy);
}

/* Empty fields past the last column are only trailing commas. */
static import_status check_width(const struct long_table *table, struct problem *problem)
{
    const struct splitter *row = &table->rows.row;
    size_t count = row->count, width = table->layout.width;

    while (count > width && row->fields[count - 1].length == 0)
        count--;
    if (count == width)
        return IMPORT_OK;
    return PROBLEM(problem, IMPORT_BAD_ROW,
                   "line %" PRIu64 ", column %zu: expected %zu fields but found %zu in '%.*s%s'; %s", table->rows.line,
                   (count < width ? count : width) + 1, width, count, EXCERPT(row->raw),
                   count < width ? "give a tag, a metric, a time and a value, separated by commas"
                                 : "quote names that hold commas, and write numbers with a decimal point");
}

static import_status read_name(const struct long_table *table, enum role role, struct slice *name,
                               struct problem *problem)
{
    *name = csv_unguard(cell(table, role));
    const char *fault = record_name_fault(*name);
    return fault ? bad_cell(table, role, fault, "", problem) : IMPORT_OK;
}

static import_status read_time(const struct long_table *table, int64_t *time, struct problem *problem)
{
    static const char ask[] = "; name the unit with --time-unit s, ms, us or ns";
    enum time_reading reading =
        time_parse_in_zone(slice_trim(cell(table, ROLE_TIME)), table->time_unit, clock_now(), NULL, time);

    if (reading != TIME_OK)
        return bad_cell(table, ROLE_TIME, time_fault(reading), reading == TIME_NEEDS_UNIT ? ask : "", problem);
    return IMPORT_OK;
}

static import_status read_value(struct long_table *table, struct number *value, struct problem *problem)
{
    enum number_reading reading = number_parse_exact(slice_trim(cell(table, ROLE_VALUE)), value);
    const char *fault = number_fault(reading);

    return fault ? bad_cell(table, ROLE_VALUE, fault, "", problem) : IMPORT_OK;
}

static import_status read_record(struct long_table *table, struct record *record, struct problem *problem)
{
    import_status status = check_width(table, problem);

    if (status == IMPORT_OK)
        status = read_name(table, ROLE_TAG, &record->tag, problem);
    if (status == IMPORT_OK)
        status = read_name(table, ROLE_METRIC, &record->metric, problem);
    if (status == IMPORT_OK)
        status = read_time(table, &record->time, problem);
    if (status == IMPORT_OK)
        status = read_value(table, &record->value, problem);
    table->has_begun |= status == IMPORT_OK;
    return status;
}

static size_t find_column(const struct splitter *row, enum role role, size_t *column)
{
    size_t matches = 0;

    for (size_t i = 0; i < row->count; i++)
        if (slice_is_word(slice_trim(row->fields[i]), role_names[role])) {
            *column = i;
            matches++;
        }
    return matches;
}

/* Tries to read a row that is not a record as a header. If that fails too, the row's own problem is reported. */
static import_status read_header(struct long_table *table, struct problem *problem)
{
    const struct splitter *row = &table->rows.row;
    struct layout layout = {.width = row->count};
    const char *lacking = NULL;
    size_t named = 0;

    for (enum role role = ROLE_TAG; role < ROLE_COUNT; role++) {
        size_t matches = find_column(row, role, &layout.columns[role]);
        named += matches > 0;
        if (matches != 1 && !lacking)
            lacking = role_names[role];
    }
    if (!lacking) {
        while (row->fields[layout.width - 1].length == 0)
            layout.width--;
        table->layout = layout;
        table->has_begun = true;
        return IMPORT_OK;
    }

    /* Skipping a header that is not understood could swap the columns of every row. One match proves little, since
     * "value" is a common name for a metric. */
    if (named > 1 && !table->has_begun)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "line %" PRIu64 ": the header '%.*s%s' needs exactly one column named %s; name the columns tag, "
                       "metric, time and value",
                       table->rows.line, EXCERPT(row->raw), lacking);
    if (table->rows.line == 1) {
        struct problem cause = *problem;
        problem_describe(problem, "%s (a header must name tag, metric, time and value)", cause.text);
    }
    return IMPORT_BAD_ROW;
}

import_status long_table_next(struct long_table *table, struct record *record, struct problem *problem)
{
    import_status status = IMPORT_OK;

    while (status == IMPORT_OK) {
        status = row_stream_next(&table->rows, problem);
        if (status != IMPORT_OK || read_record(table, record, problem) == IMPORT_OK)
            break;
        status = read_header(table, problem);
    }
    return status;
}

bool long_table_is_torn(const struct long_table *table)
{
    const struct splitter *row = &table->rows.row;
    size_t width = table->layout.width;
    struct problem problem;
    int64_t time = 0;

    if (table->rows.ended)
        return false;
    if (table->rows.is_unclosed || row->count != width)
        return table->rows.is_unclosed || (row->count > 0 && row->count < width);
    return row->fields[width - 1].length == 0 || slice_is_word(row->fields[width - 1], "-") ||
           (table->layout.columns[ROLE_TIME] == width - 1 && read_time(table, &time, &problem) != IMPORT_OK);
}

void long_table_close(struct long_table *table)
{
    row_stream_close(&table->rows);
}
