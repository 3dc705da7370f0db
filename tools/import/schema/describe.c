/* Tells the user how a table is read. */
#include "tools/import/schema/describe.h"

#include "tools/import/status.h"
#include "tools/text/number.h"
#include "tools/text/utf8.h"

#include <stdlib.h>

/* Keeps the line of a table with many columns of text short. */
#define NAMES_SHOWN 6

const char *order_words(unsigned order)
{
    return order == ORDER_DMY ? "day first" : order == ORDER_MDY ? "month first" : "year first";
}

const char *order_options(unsigned orders)
{
    static const char *const options[] = {[ORDER_DMY] = "dmy",
                                          [ORDER_MDY] = "mdy",
                                          [ORDER_DMY | ORDER_MDY] = "dmy or mdy",
                                          [ORDER_YMD] = "ymd",
                                          [ORDER_DMY | ORDER_YMD] = "dmy or ymd",
                                          [ORDER_MDY | ORDER_YMD] = "mdy or ymd",
                                          [ORDERS_ALL] = "dmy, mdy or ymd"};

    return options[orders != 0 ? orders : ORDERS_ALL];
}

const char *part_name(enum part part)
{
    static const char *const names[] = {"date",     "year",   "month",        "day",  "day-of-year", "clock",
                                        "hhmm",     "hhmmss", "day-fraction", "hour", "minute",      "second",
                                        "fraction", "ms",     "us",           "ns",   "am-pm",       "zone"};
    _Static_assert(sizeof names / sizeof *names == PART_ZONE + 1, "each part has a name");

    return names[part];
}

void describe_column(struct buffer *out, const struct slice *names, size_t column)
{
    if (names[column].length > 0)
        buffer_add_format(out, "'%.*s%s'", EXCERPT(names[column]));
    else
        buffer_add_format(out, "column %zu", column + 1);
}

bool describe_selects_by_name(const struct schema *schema, size_t column)
{
    struct slice name = schema_column_name(schema, column);

    for (size_t i = 0; i < name.length; i++)
        if ((unsigned char)name.bytes[i] < ' ')
            return false;
    return schema->columns[column].has_own_name && name.length <= EXCERPT_BYTES && utf8_is_valid(name);
}

void describe_list(struct buffer *out, const struct schema *schema, const size_t *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_text(out, i > 0 ? "," : "");
        if (describe_selects_by_name(schema, columns[i]))
            buffer_add_text(out, schema_column_name(schema, columns[i]).bytes);
        else
            buffer_add_format(out, "%zu", columns[i] + 1);
    }
}

void describe_quoted(struct buffer *out, const char *text)
{
    buffer_add_byte(out, '\'');
    for (; *text; text++)
        buffer_add(out, *text == '\'' ? "'\"'\"'" : text, *text == '\'' ? strlen("'\"'\"'") : 1);
    buffer_add_byte(out, '\'');
}

void describe_option(struct buffer *out, const struct schema *schema, const size_t *columns, size_t count)
{
    struct buffer list = {0};

    describe_list(&list, schema, columns, count);
    describe_quoted(out, buffer_text(&list));
    buffer_free(&list);
}

void describe_missing(struct buffer *out, const struct schema *schema, size_t column, const char *text)
{
    struct buffer value = {0};

    describe_list(&value, schema, &column, 1);
    buffer_add_format(&value, "=%s", text);
    describe_quoted(out, buffer_text(&value));
    buffer_free(&value);
}

static const char *list_joint(size_t index, size_t count)
{
    return index == 0 ? "" : index + 1 == count ? " and " : ", ";
}

static void add_zone(const struct time_format *format, struct buffer *out)
{
    int minutes = abs(format->zone.east) / 60;

    if (format->states_zone)
        buffer_add_text(out, "zone as stated");
    else if (format->zone.kind == ZONE_RULES)
        buffer_add_text(out, format->given_zone ? "zone of --tz" : "zone named in the header");
    else if (minutes != 0)
        buffer_add_format(out, "UTC%c%02d:%02d from the header", format->zone.east < 0 ? '-' : '+', minutes / 60,
                          minutes % 60);
    else
        buffer_add_text(out, "UTC");
}

void time_format_describe(const struct time_format *format, const struct slice *names, struct buffer *out)
{
    const struct ordering *ordering = &format->ordering;

    buffer_add_text(out, format->column_count > 0 ? "time in " : "time from --at");
    if (format->column_count == 0)
        return;
    for (size_t i = 0; i < format->column_count; i++) {
        buffer_add_text(out, list_joint(i, format->column_count));
        describe_column(out, names, format->columns[i]);
    }
    if (format->number_kind == NUMBERS_ELAPSED || format->anchor == ANCHOR_ORIGIN) {
        buffer_add_format(out, " (%s since %s)",
                          *time_unit_name(format->tick) ? time_unit_name(format->tick) : "elapsed",
                          format->has_epoch ? "its origin" : "--at");
        return;
    }
    if (format->is_counted) {
        buffer_add_format(out, " (epoch %s)", time_unit_name(format->tick));
        return;
    }
    buffer_add_text(out, " (");
    if (format->number_kind == NUMBERS_SERIAL)
        buffer_add_text(out, "spreadsheet days of the 1900 system, to the millisecond, ");
    if (format->anchor == ANCHOR_DAY)
        buffer_add_text(out, "on the day of --at, ");
    if (ordering->seen > 0 && (ordering->orders & (ordering->orders - 1)) == 0)
        buffer_add_format(out, "%s, ", order_words(ordering->orders));
    add_zone(format, out);
    buffer_add_text(out, ")");
}

static bool is_ignored_text(const struct column *column)
{
    return (column->use == USE_TEXT && column->content != CONTENT_NOTHING) ||
           (column->use == USE_VALUE && column->content == CONTENT_TEXT);
}

static bool is_key(const struct column *column)
{
    return column->use == USE_KEY;
}

static bool is_metric_name(const struct column *column)
{
    return column->use == USE_METRIC || column->use == USE_MEASUREMENT;
}

static void add_names(const struct schema *schema, const char *lead, bool (*wanted)(const struct column *),
                      struct buffer *out)
{
    size_t count = 0;

    for (size_t i = 0; i < schema->width; i++)
        if (wanted(&schema->columns[i]) && count++ < NAMES_SHOWN)
            buffer_add_format(out, "%s'%.*s%s'", count == 1 ? lead : ", ", EXCERPT(schema_column_name(schema, i)));
    if (count > NAMES_SHOWN)
        buffer_add_format(out, " and %zu more", count - NAMES_SHOWN);
}

static void add_time(const struct schema *schema, struct buffer *out)
{
    struct slice *names = calloc(schema->width + 1, sizeof *names);

    for (size_t i = 0; names && i < schema->width; i++)
        names[i] = schema_column_name(schema, i);
    buffer_add_text(out, "; ");
    if (names)
        time_format_describe(&schema->time, names, out);
    out->failed |= !names;
    free(names);
}

static void add_sentinels(const struct schema *schema, struct buffer *out)
{
    uint64_t all = 0;

    for (size_t i = 0; i < schema->width; i++)
        all |= schema->columns[i].sentinels & schema->columns[i].evidence.seen;
    for (; all != 0; all &= all - 1) {
        char number[NUMBER_TEXT_BYTES];
        size_t count = 0;

        number_format(sentinels_first(all), number);
        buffer_add_format(out, "\n%s is a missing value in ", number);
        for (size_t i = 0; i < schema->width; i++)
            if ((schema->columns[i].sentinels & schema->columns[i].evidence.seen & all & -all) && count++ < NAMES_SHOWN)
                buffer_add_format(out, "%s'%.*s%s'", count > 1 ? ", " : "", EXCERPT(schema_column_name(schema, i)));
        if (count > NAMES_SHOWN)
            buffer_add_format(out, " and %zu more", count - NAMES_SHOWN);
        buffer_add_text(out, "; --keep-sentinels stores it");
    }
}

void schema_describe(const struct schema *schema, struct buffer *out)
{
    bool has_comma = false;

    for (size_t i = 0; i < schema->width; i++)
        has_comma |= schema->columns[i].use == USE_VALUE && schema->columns[i].notation.mark == ',';
    if (has_comma)
        buffer_add_text(out, ", decimal comma");
    add_time(schema, out);
    if (schema->key_count == 0 && !schema->options.tag && !schema->is_annotated)
        buffer_add_text(out, schema->heads_tags ? "; tags from the columns' names" : "; tag from the file's name");
    if (!schema->is_native || schema->key_count > 1)
        add_names(schema, "; tag from ", is_key, out);
    if (!schema->is_native)
        add_names(schema, "; metric from ", is_metric_name, out);
    add_names(schema, "; ignoring ", is_ignored_text, out);
    for (uint32_t i = 0; i < schema->markers.count && i < NAMES_SHOWN; i++)
        buffer_add_format(out, "%s'%.*s%s'", i == 0 ? "; missing values as " : ", ",
                          EXCERPT(name_index_at(&schema->markers, i)));
    add_sentinels(schema, out);
    buffer_add(out, schema->notes.bytes, schema->notes.length);
}

void schema_list_columns(const struct schema *schema, struct buffer *out)
{
    static const char *const uses[] = {[USE_OPEN] = "",
                                       [USE_NONE] = "not used",
                                       [USE_TIME] = "time",
                                       [USE_KEY] = "tag",
                                       [USE_MEASUREMENT] = "measurement",
                                       [USE_METRIC] = "metric",
                                       [USE_VALUE] = "values",
                                       [USE_TEXT] = "ignored"};

    for (size_t i = 0; i < schema->width; i++) {
        const struct column *column = &schema->columns[i];
        const char *use = column->use == USE_VALUE && is_ignored_text(column) ? "text, ignored" : uses[column->use];

        buffer_add_format(out, "%zu '%.*s%s': %s", i + 1, EXCERPT(schema_column_name(schema, i)), use);
        if (column->use == USE_VALUE && column->notation.unit[0] != '\0')
            buffer_add_format(out, ", in %s", column->notation.unit);
        buffer_add_text(out, column->use == USE_VALUE && column->content == CONTENT_NOTHING ? ", none so far\n" : "\n");
    }
}
