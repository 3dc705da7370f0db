/* Turns rows into records, and says what is wrong with those that are not. */
#include "tools/import/long_table.h"

#include "tools/import/clock.h"
#include "tools/text/escape.h"
#include "tools/text/number.h"

#include <inttypes.h>
#include <math.h>

static const char *const role_names[ROLE_COUNT] = {"tag", "metric", "time", "value"};

/* How R, SQL, Python and spreadsheets write a value that is absent. */
static const char *const missing_words[] = {"", "NA", "N/A", "#N/A", "null", "None", "\\N"};

const struct layout plain_layout = {{0, 1, 2, 3}, ROLE_COUNT};

const char *layout_column_name(const struct layout *layout, size_t column)
{
    for (size_t role = 0; role < ROLE_COUNT; role++)
        if (layout->columns[role] == column)
            return role_names[role];
    return "";
}

import_status long_table_open(struct long_table *table, int descriptor, struct long_table_options options,
                              struct problem *problem)
{
    *table = (struct long_table){.options = options, .layout = plain_layout, .source = source_create(descriptor)};
    table->splitter = stream_splitter_create(table->source);
    return table->source && table->splitter ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);
}

static struct slice cell(const struct long_table *table, enum role role)
{
    return table->row.fields[table->layout.columns[role]];
}

static import_status bad_cell(const struct long_table *table, enum role role, const char *fault, const char *remedy,
                              struct problem *problem)
{
    struct slice text = cell(table, role);

    return PROBLEM(problem, IMPORT_BAD_ROW, "line %" PRIu64 ", column %zu: the %s '%.*s%s' %s%s", table->row.line,
                   table->layout.columns[role] + 1, role_names[role], EXCERPT(text), fault, remedy);
}

/* Empty fields past the last column are only trailing commas. */
static import_status check_width(const struct long_table *table, struct problem *problem)
{
    const struct row *row = &table->row;
    size_t count = row->field_count, width = table->layout.width;

    while (count > width && row->fields[count - 1].length == 0)
        count--;
    if (count == width)
        return IMPORT_OK;
    return PROBLEM(problem, IMPORT_BAD_ROW,
                   "line %" PRIu64 ", column %zu: expected %zu fields but found %zu in '%.*s%s'; %s", row->line,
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

static import_status read_time(const struct long_table *table, int64_t *time, enum time_unit *guessed,
                               struct problem *problem)
{
    static const char ask[] = "; name the unit with --time-unit s, ms, us or ns";
    struct slice text = slice_trim(cell(table, ROLE_TIME));
    enum time_reading reading = table->options.rows_are_arguments
                                    ? time_parse_argument(text, table->options.time_unit, clock_now(), time)
                                    : time_parse(text, table->options.time_unit, time, guessed);

    if (reading != TIME_OK)
        return bad_cell(table, ROLE_TIME, time_fault(reading), reading == TIME_NEEDS_UNIT ? ask : "", problem);
    if (table->guessed_unit != UNIT_NONE && *guessed != table->guessed_unit)
        return bad_cell(table, ROLE_TIME, "is not in 1980-2100 in the unit of the rows before it", ask, problem);
    return IMPORT_OK;
}

static import_status read_value(struct long_table *table, double *value, bool *missing, struct problem *problem)
{
    struct slice text = slice_trim(cell(table, ROLE_VALUE));
    enum number_reading reading = number_parse(text, value);
    const char *fault = number_fault(reading);

    if (!fault) {
        table->counts.rounded += reading == NUMBER_ROUNDED;
        *missing = isnan(*value) && !table->options.keep_nan;
        return IMPORT_OK;
    }
    for (size_t i = 0; i < sizeof missing_words / sizeof *missing_words; i++)
        *missing |= !table->options.rows_are_arguments && slice_is_word(text, missing_words[i]);
    return *missing ? IMPORT_OK : bad_cell(table, ROLE_VALUE, fault, "", problem);
}

static import_status read_record(struct long_table *table, struct record *record, bool *missing,
                                 struct problem *problem)
{
    enum time_unit guessed = table->guessed_unit;

    import_status status = check_width(table, problem);
    if (status == IMPORT_OK)
        status = read_name(table, ROLE_TAG, &record->tag, problem);
    if (status == IMPORT_OK)
        status = read_name(table, ROLE_METRIC, &record->metric, problem);
    if (status == IMPORT_OK)
        status = read_time(table, &record->time, &guessed, problem);
    if (status == IMPORT_OK)
        status = read_value(table, &record->value, missing, problem);
    if (status != IMPORT_OK)
        return status;

    table->guessed_unit = guessed;
    table->has_data = true;
    table->counts.missing += *missing;
    for (size_t i = 0; table->layout.width > ROLE_COUNT && i < table->layout.width; i++)
        table->counts.ignored += table->row.fields[i].length > 0 && *layout_column_name(&table->layout, i) == '\0';
    return IMPORT_OK;
}

static size_t find_column(const struct row *row, enum role role, size_t *column)
{
    size_t matches = 0;

    for (size_t i = 0; i < row->field_count; i++)
        if (slice_is_word(slice_trim(row->fields[i]), role_names[role])) {
            *column = i;
            matches++;
        }
    return matches;
}

/* Tries a row that is no record as a header. If it is none, the row's problem stands. */
static import_status read_header(struct long_table *table, struct problem *problem)
{
    const struct row *row = &table->row;
    struct layout layout = {.width = row->field_count};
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
        table->has_header = true;
        return IMPORT_OK;
    }

    /* Skipping a header that is not understood could swap the columns of every row. One match proves little, since
     * "value" is a common name for a metric. */
    if (named > 1 && !table->has_header && !table->has_data)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "line %" PRIu64 ": the header '%.*s%s' needs exactly one column named %s; name the columns tag, "
                       "metric, time and value",
                       row->line, EXCERPT(row->raw), lacking);
    if (row->line == 1) {
        struct problem cause = *problem;
        problem_describe(problem, "%s (a header must name tag, metric, time and value)", cause.text);
    }
    return IMPORT_BAD_ROW;
}

import_status long_table_next(struct long_table *table, struct record *record, struct problem *problem)
{
    import_status status = IMPORT_OK;

    while (status == IMPORT_OK) {
        bool missing = false;

        status = stream_splitter_next(table->splitter, &table->row, problem);
        if (status != IMPORT_OK)
            break;
        status = read_record(table, record, &missing, problem);
        if (status == IMPORT_OK && !missing)
            break;
        if (status == IMPORT_BAD_ROW)
            status = read_header(table, problem);
    }
    return status;
}

void long_table_close(struct long_table *table)
{
    stream_splitter_free(table->splitter);
    source_free(table->source);
    table->splitter = NULL;
    table->source = NULL;
}
