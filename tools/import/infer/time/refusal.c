/* Says why a table's time cannot be inferred, and which option would help. */
#include "tools/import/formats/time/row_time.h"
#include "tools/import/infer/time/search.h"
#include "tools/import/schema/describe.h"

import_status doubt_order(const struct time_format *format, const struct slice *row, struct problem *problem)
{
    char room[JOINED_BYTES];
    struct slice text = row_text(format, row, format->main_count, room);

    return PROBLEM(problem, IMPORT_AMBIGUOUS, "the date '%.*s%s' %s; give --date-order %s", EXCERPT(text),
                   time_fault(TIME_NEEDS_ORDER), order_options(format->ordering.orders));
}

static const char *const obstacles[] = {
    [OBSTACLE_UNIT] = "falls in 1980-2100 in none of s, ms, us and ns; give --time-unit, with --at START if it counts "
                      "from a start, or --time-format if it spells a date",
    [OBSTACLE_TICK] = "counts in a unit that its header does not name; give --time-unit",
    [OBSTACLE_DATE] = "has no date; give the day with --at, or name the date's column too with --time",
    [OBSTACLE_COMPACT] = "may be a date or epoch seconds; give --time-format, such as %Y%m%d%H or %y%m%d%H%M, or "
                         "--time-unit s",
    [OBSTACLE_SERIAL] = "may be a spreadsheet's day or a count from some start; give --time-format %J for the first, "
                        "or --time-unit with --at START",
    [OBSTACLE_ROUNDED] = "was rounded by a spreadsheet, so that rows share it; export it in full, or give --time-unit "
                         "to take it as it is",
    [OBSTACLE_SPAN] = "may end in an offset or be an interval; if it is an offset, give --time-format with %z",
    [OBSTACLE_WEEK] = "counts weeks or quarters, whose first days are not known; add a column of dates, or name the "
                      "year alone with --time",
    [OBSTACLE_COMPANION] = "is not the part of the time that its name says; name the time's columns with --time, and "
                           "give their pattern with --time-format",
    [OBSTACLE_RIVAL] =
        "differs from that in an earlier column of the same name, so each may date its own values; split "
        "the table, or name the one that dates them all with --time"};

import_status refuse_candidate(const struct search *search, const struct candidate *candidate, struct problem *problem)
{
    const struct time_format *format = &candidate->time;
    struct buffer name = {0};
    struct column_sample sample;
    struct stamp stamp;

    if (candidate->precision == PRECISION_NONE && search->options->time_format)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "no column matches --time-format '%s'; check it, or name the columns with --time",
                       search->options->time_format);
    if (candidate->precision == PRECISION_NONE)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "no column holds a time; name one with --time and give its pattern "
                       "with --time-format, or give one time for all rows with --at");
    sample_take(&sample, search->grid, candidate->culprit);
    describe_column(&name, search->grid->names, candidate->culprit);
    if (sample.count == 0) {
        problem_describe(problem, "the time in %s is empty; name another column with --time", buffer_text(&name));
    } else if (candidate->obstacle == OBSTACLE_SPELLING) {
        enum time_reading reading = row_main_stamp(format, sample.rows[0], &stamp);
        time_format_explain(format, sample.rows[0],
                            reading != TIME_OK       ? reading
                            : stamp_is_valid(&stamp) ? TIME_MALFORMED
                                                     : TIME_IMPOSSIBLE,
                            problem);
    } else {
        problem_describe(problem, "the time '%.*s%s' in %s %s", EXCERPT(sample_cell(&sample, 0)), buffer_text(&name),
                         obstacles[candidate->obstacle]);
    }
    buffer_free(&name);
    return IMPORT_BAD_FILE;
}
