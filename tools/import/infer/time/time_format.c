/* Infers a time format: chooses the columns, and then the order of the dates, the zone and the origin. */
#include "tools/import/formats/time/count.h"
#include "tools/import/formats/time/pattern.h"
#include "tools/import/formats/time/row_time.h"
#include "tools/import/formats/time/spelling.h"
#include "tools/import/infer/time/order.h"
#include "tools/import/infer/time/preamble.h"
#include "tools/import/infer/time/search.h"

#include <stddef.h>
#include <stdlib.h>

/* ---- The order of dates ------------------------------------------------------------------------------------------ */

static bool is_single(unsigned orders)
{
    return (orders & (orders - 1)) == 0;
}

static unsigned hinted_order(const struct search *search, size_t column)
{
    enum date_order order = order_in_text(search->grid->names[column]);

    if (order == ORDER_DETECT)
        order = order_in_text(search->grid->units[column]);
    return order != ORDER_DETECT ? order : order_in_preamble(search->grid->preamble);
}

/* Returns how many rows have a date whose order is plain. */
static size_t weigh_dates(const struct grid *grid, struct time_format *format)
{
    struct column_sample sample;
    struct stamp stamp;
    size_t plain = 0;
    bool is_open = false;

    sample_take(&sample, grid, format->columns[0]);
    for (size_t i = 0; i < sample.count && !is_open; i++)
        is_open = row_main_stamp(format, sample.rows[i], &stamp) == TIME_OK && order_is_open(&stamp);
    for (size_t row = 0; row < grid->rows && is_open; row++)
        if (row_main_stamp(format, grid_row(grid, row), &stamp) == TIME_OK && !ordering_add(&format->ordering, &stamp))
            plain += !order_is_open(&stamp);
    return plain;
}

static import_status doubt_if_readings_differ(const struct grid *grid, struct time_format *format,
                                              struct problem *problem)
{
    struct ordering *ordering = &format->ordering;

    for (size_t row = 0; row < grid->rows; row++) {
        struct stamp stamp;
        int64_t days = 0;
        if (row_main_stamp(format, grid_row(grid, row), &stamp) == TIME_OK && order_is_open(&stamp) &&
            stamp_valid_orders(&stamp) != 0 &&
            (stamp_days(ordering->orders, &stamp, &days) == TIME_NEEDS_ORDER ||
             (ordering->orders & stamp.orders & ~stamp_valid_orders(&stamp)) != 0))
            return doubt_order(format, grid_row(grid, row), problem);
    }
    format->is_provisional = true;
    return IMPORT_OK;
}

static import_status settle_order(const struct search *search, const struct time_format *inherited,
                                  struct time_format *format, struct problem *problem)
{
    struct ordering *ordering = &format->ordering;

    ordering->orders = search->options->date_order ? search->options->date_order : ORDERS_ALL;
    if (format->main_count == 0 || format->pattern)
        return IMPORT_OK;

    size_t plain = weigh_dates(search->grid, format);
    if (search->options->date_order)
        return IMPORT_OK;

    unsigned best = ordering_best(ordering), earlier = inherited ? inherited->ordering.orders : ORDERS_ALL;
    unsigned hint = ordering->seen > 0 || search->grid->rows == 0 ? hinted_order(search, format->columns[0]) : 0;

    if (hint != 0 && (ordering->seen == 0 || (hint & ordering->spelled)))
        ordering->orders = hint;
    else if (is_single(best))
        ordering->orders = format->proven_order = best;
    else if (is_single(earlier & best) && (earlier & best) != 0)
        ordering->orders = earlier & best;
    else if ((best & ORDER_DMY) && 2 * ordering->day_first > ordering->seen)
        ordering->orders = ORDER_DMY;
    else
        ordering->orders = best;
    if (is_single(ordering->orders) || ordering->seen == 0 || ordering->seen < plain)
        return IMPORT_OK;
    return doubt_if_readings_differ(search->grid, format, problem);
}

bool time_format_disambiguate(struct time_format *format, const struct slice *row)
{
    struct ordering *ordering = &format->ordering;
    struct stamp stamp;

    if (!is_single(ordering->orders) && format->main_count > 0 && row_main_stamp(format, row, &stamp) == TIME_OK &&
        ordering_add(ordering, &stamp)) {
        ordering->orders = ordering_best(ordering);
        if (is_single(ordering->orders)) {
            format->proven_order = ordering->orders;
            format->is_provisional = false;
        }
    }
    return is_single(ordering->orders);
}

/* ---- The zone and the origin ------------------------------------------------------------------------------------- */

static import_status settle_zone(const struct search *search, const struct time_format *inherited,
                                 struct time_format *format, struct problem *problem)
{
    struct slice words = {"", 0};
    bool has_clock =
        !format->is_daily || (format->column_count > 0 && (search->headings[format->columns[0]].traits & NAMES_TIME));

    format->given_zone = search->options->zone;
    if (format->given_zone) {
        format->zone = (struct stated_zone){.kind = ZONE_RULES, .rules = format->given_zone};
        return IMPORT_OK;
    }
    for (size_t i = 0; i < 2 * format->column_count && format->zone.kind == ZONE_UNSTATED; i++) {
        words = (i % 2 == 0 ? search->grid->names : search->grid->units)[format->columns[i / 2]];
        if (format->parts[i / 2] != PART_ZONE)
            format->zone = zone_in_text(words);
    }
    if (format->zone.kind == ZONE_UNSTATED)
        format->zone = zone_in_preamble(search->grid->preamble, &words);
    if (format->zone.kind == ZONE_UNSTATED && inherited)
        format->zone = inherited->zone;
    for (size_t i = 0; i < 2 * format->column_count && format->zone.kind == ZONE_UNSTATED && has_clock; i++) {
        words = (i % 2 == 0 ? search->grid->names : search->grid->units)[format->columns[i / 2]];
        format->zone.kind = hints_at_zone(words) ? ZONE_UNCLEAR : ZONE_UNSTATED;
    }
    if (format->zone.kind != ZONE_UNCLEAR || format->states_zone)
        return IMPORT_OK;
    return PROBLEM(problem, IMPORT_BAD_FILE,
                   "'%.*s%s' does not tell exactly which zone the times are in; give it with --tz, as a name such as "
                   "America/Chicago or an offset such as -06:00",
                   EXCERPT(words));
}

/* Returns the day of --at. Midnight counts as a plain date both in UTC and in the zone, since --at may be in either. */
static int64_t day_of(int64_t at, const tsdb_zone *zone, bool *is_midnight)
{
    int64_t rest = 0, seconds = floor_split(at, BILLION, &rest);

    if (zone && seconds % DAY_SECONDS != 0)
        seconds += tsdb_zone_offset(zone, seconds);

    int64_t days = floor_split(seconds, DAY_SECONDS, &rest);
    *is_midnight = rest == 0;
    return days;
}

/* Finds the first time of day and the direction of the rows. Going back by over half a day means passing midnight. */
static void follow_clocks(const struct grid *grid, struct time_format *format)
{
    size_t seen = 0;
    ptrdiff_t balance = 0;
    int last = 0, clock = 0;

    for (size_t row = 0; row < grid->rows; row++) {
        struct stamp stamp;
        if (row_stamp(format, grid_row(grid, row), &stamp) != TIME_OK || !stamp_clock(&stamp, &clock))
            continue;
        if (seen++ == 0)
            format->first_clock = clock;
        else if (clock != last)
            balance += clock > last || last - clock > DAY_SECONDS / 2 ? 1 : -1;
        last = clock;
    }
    /* A single move backwards may just as well be a move into the next day. */
    format->descends = balance < -1;
}

static import_status settle_anchor(const struct search *search, struct time_format *format, struct problem *problem)
{
    struct time_cache memory = {0};
    struct moment moment;
    bool is_midnight = false;
    int64_t day = day_of(*search->options->at, search->options->zone, &is_midnight);

    follow_clocks(search->grid, format);
    if (!is_midnight && format->first_clock == 0)
        format->anchor = ANCHOR_ORIGIN;
    format->origin = format->anchor == ANCHOR_DAY ? day : *search->options->at;
    for (size_t row = 0; row < search->grid->rows; row++)
        if (time_format_read(format, &memory, grid_row(search->grid, row), &moment) == TIME_PAST_MIDNIGHT) {
            time_format_explain(format, grid_row(search->grid, row), TIME_PAST_MIDNIGHT, problem);
            return IMPORT_BAD_FILE;
        }
    return IMPORT_OK;
}

/* ---- The whole --------------------------------------------------------------------------------------------------- */

static enum fast_path choose_fast_path(const struct time_format *format)
{
    if (format->main_count != 1 || format->pattern || format->anchor != ANCHOR_NONE ||
        format->number_kind == NUMBERS_ELAPSED)
        return FAST_PATH_NONE;
    if (format->column_count == 2 && format->parts[1] == PART_CLOCK)
        return FAST_PATH_SPLIT;
    if (format->column_count > 1)
        return FAST_PATH_NONE;
    return format->is_counted ? FAST_PATH_EPOCH : FAST_PATH_WHOLE;
}

/* Whether the rows look like "10:00:00 -> 21.5". Giving such rows the one time of --at would be wrong. */
static bool leads_with_time(const struct grid *grid)
{
    if (grid->rows == 0 || grid->width == 0)
        return false;

    struct slice cell = grid_row(grid, grid->rows / 2)[0];
    const char *blank = cell.length > 0 ? memchr(cell.bytes, ' ', cell.length) : NULL;
    return blank && looks_like_time((struct slice){cell.bytes, (size_t)(blank - cell.bytes)});
}

static import_status search_grid(const struct search *search, const struct time_format *inherited,
                                 struct time_format *format, struct problem *problem)
{
    struct candidate chosen;

    candidate_choose(search, &chosen);
    if (chosen.precision == PRECISION_NONE && !search->options->time_format && leads_with_time(search->grid))
        return PROBLEM(problem, IMPORT_BAD_FILE, "the time '%.*s%s' has more in its cell; put the delimiter after it",
                       EXCERPT(grid_row(search->grid, search->grid->rows / 2)[0]));
    if (chosen.precision == PRECISION_NONE && search->options->at && !search->options->time_format &&
        search->listed_count == 0) {
        *format = (struct time_format){.origin = *search->options->at, .ordering.orders = ORDERS_ALL};
        return IMPORT_OK;
    }
    if (chosen.precision == PRECISION_NONE || chosen.obstacle != OBSTACLE_NONE)
        return refuse_candidate(search, &chosen, problem);
    *format = chosen.time;
    format->is_daily = chosen.precision <= PRECISION_DAY;
    format->fast_path = choose_fast_path(format);

    import_status status = settle_zone(search, inherited, format, problem);
    if (status == IMPORT_OK)
        status = settle_order(search, inherited, format, problem);
    if (status == IMPORT_OK && format->anchor != ANCHOR_NONE)
        status = settle_anchor(search, format, problem);
    return status;
}

import_status time_format_infer(struct time_format *format, const struct grid *grid,
                                const struct import_options *options, const struct time_format *inherited,
                                struct problem *problem)
{
    struct heading *headings = calloc(grid->width + 1, sizeof *headings);
    struct search search = {.grid = grid, .options = options, .headings = headings};
    size_t metrics = 0;
    import_status status = headings ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);

    if (status == IMPORT_OK && options->time_format)
        status = pattern_check(options->time_format, problem);
    if (status == IMPORT_OK && options->time_columns)
        status = grid_choose(grid, "--time", options->time_columns, search.listed, TIME_COLUMNS_MAX,
                             &search.listed_count, problem);
    if (status == IMPORT_OK && options->tag_columns)
        status = grid_choose(grid, "--tag-column", options->tag_columns, search.barred, KEYS_MAX, &search.barred_count,
                             problem);
    if (status == IMPORT_OK && options->metric_columns)
        status = grid_choose(grid, "--metric-column", options->metric_columns, search.barred + search.barred_count, 2,
                             &metrics, problem);
    search.barred_count += metrics;
    if (status == IMPORT_OK && options->time_parts)
        status = parts_parse(options->time_parts, search.parts, search.listed_count, problem);
    for (size_t column = 0; status == IMPORT_OK && column < grid->width; column++)
        headings[column] = heading_read(grid->names[column], grid->units[column]);
    if (status == IMPORT_OK)
        status = search_grid(&search, inherited, format, problem);
    free(headings);
    return status;
}
