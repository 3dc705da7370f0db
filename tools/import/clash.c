/* Tells the likely cause of clashes from where they lie and from how their table is read. */
#include "tools/import/clash.h"

#include "tools/text/buffer.h"
#include "tools/text/number.h"
#include "tools/text/timestamp.h"

#include <inttypes.h>

/* A local time that is read in the wrong zone is off by up to 14 hours, and the repeated hour adds one. */
#define NIGHT_SECONDS (15 * HOUR_SECONDS)

/* The clocks of one place go back at least this long apart. */
#define SEASONS_SECONDS (HOUR_SECONDS * 24 * 300)

static bool clocks_go_back(const tsdb_zone *zone, int64_t seconds)
{
    return tsdb_zone_offset(zone, seconds - NIGHT_SECONDS) > tsdb_zone_offset(zone, seconds + NIGHT_SECONDS);
}

/* Whether the first and the last clash lie in one repeated hour, or in those of different years. */
static bool is_of_repeated_hour(const struct table_clash *clash)
{
    /* One zone for each of the usual calendars of daylight saving. */
    static const char *const places[] = {"Europe/Berlin",       "America/New_York", "Australia/Sydney",
                                         "Pacific/Auckland",    "America/Santiago", "America/Sao_Paulo",
                                         "America/Mexico_City", "America/Asuncion", "Africa/Cairo",
                                         "Asia/Jerusalem",      "Asia/Tehran"};
    int64_t first = clash->time / UNIT_S, last = clash->last_time / UNIT_S;
    bool found = false;

    if (!clash->clues.has_local_times || (clash->zone && clocks_go_back(clash->zone, first)) ||
        (last - first > HOUR_SECONDS && last - first < SEASONS_SECONDS))
        return false;
    for (size_t i = 0; !found && i < sizeof places / sizeof *places; i++) {
        tsdb_zone *zone = NULL;

        found =
            tsdb_zone_open(places[i], &zone) == TSDB_OK && clocks_go_back(zone, first) && clocks_go_back(zone, last);
        tsdb_zone_close(zone);
    }
    return found;
}

static void cause_add(struct buffer *out, const struct table_clash *clash)
{
    if (clash->is_stored && clash->clues.tagged_by_stem)
        buffer_add_text(out,
                        "the tag is the file's name, which another logger's file may have too: import this one with "
                        "its own --tag, or use --tag-from-filename; if it corrects those values, add --overwrite");
    else if (clash->is_stored)
        buffer_add_text(out, "if the file corrects those values, add --overwrite; if it is from another sensor, import "
                             "it with its own --tag");
    else if (is_of_repeated_hour(clash))
        buffer_add_text(out, "clocks went back that night, so the times seem to follow daylight saving: name the "
                             "logger's zone with --tz, such as Europe/Berlin or America/New_York");
    else if (clash->clues.advice[0] != '\0')
        buffer_add_format(out,
                          "if the rows are of different sensors, give %s; if not, --overwrite keeps the later value",
                          clash->clues.advice);
    else if (clash->clues.has_spare_columns)
        buffer_add_text(out, "if a column tells sensors apart, name it with --tag-column; if the times are only too "
                             "coarse, --overwrite keeps the last value of each");
    else
        buffer_add_text(out, "the times seem too coarse to tell the readings apart: --overwrite keeps the last value "
                             "of each");
}

static void value_add(struct buffer *out, struct number value, uint64_t line)
{
    char text[EXACT_TEXT_BYTES];

    buffer_add(out, text, number_format_exact(value, text));
    if (line > 0)
        buffer_add_format(out, " (line %" PRIu64 ")", line);
}

/* Says how many clashes there are, and gives the first. `whose` follows "a different value". */
static void clash_add(struct buffer *out, const struct table_clash *clash, const char *whose)
{
    char time[TIME_TEXT_BYTES];
    size_t time_length = time_format_in_zone(clash->time, NULL, time);

    buffer_add_format(out,
                      "%" PRIu64 " point%s would replace a different value %s, first '%.*s%s' of '%.*s%s' at %.*s: ",
                      clash->count, plural(clash->count), clash->is_stored ? "that is stored" : whose,
                      EXCERPT(slice_of(clash->metric)), EXCERPT(slice_of(clash->tag)), (int)time_length, time);
    value_add(out, clash->old_value, clash->old_line);
    buffer_add_text(out, " would become ");
    value_add(out, clash->new_value, clash->new_line);
}

struct table_clash clash_of(tsdb_db *db, const tsdb_clashes *clashes)
{
    struct table_clash clash = {.count = clashes->own > 0 ? clashes->own : clashes->stored,
                                .is_stored = clashes->own == 0,
                                .time = clashes->time,
                                .last_time = clashes->last_time,
                                .old_value = {clashes->old_value, clashes->old_integer},
                                .new_value = {clashes->new_value, clashes->new_integer}};

    if (tsdb_name(db, TSDB_TAG, clashes->tag, &clash.tag) != TSDB_OK ||
        tsdb_name(db, TSDB_METRIC, clashes->metric, &clash.metric) != TSDB_OK)
        clash.tag = clash.metric = "";
    return clash;
}

void clash_describe_rename(tsdb_db *db, const tsdb_clashes *clashes, struct problem *problem)
{
    struct table_clash clash = clash_of(db, clashes);
    struct buffer text = {0};

    clash_add(&text, &clash, "of another renamed series");
    problem_describe(problem, "%s", text.failed ? "out of memory" : buffer_text(&text));
    buffer_free(&text);
}

import_status clash_describe(const struct table_clash *clash, struct problem *problem)
{
    struct buffer text = {0};

    clash_add(&text, clash, "of the same file");
    buffer_add_text(&text, "; ");
    cause_add(&text, clash);
    problem_describe(problem, "%s", text.failed ? "out of memory" : buffer_text(&text));
    buffer_free(&text);
    return IMPORT_CLASH;
}
