/* Writes an option for each choice that the inference has made, and a comment for some that people may want to make. */
#include "tools/import/schema/spell_out.h"

#include "tools/import/schema/describe.h"
#include "tools/text/number.h"

void spell_option(struct buffer *out, const char *name, const char *value)
{
    struct slice text = slice_of(value ? value : "");
    const char *quote = slice_trim(text).length < text.length || slice_starts_with(text, "\"") ? "\"" : "";

    buffer_add_format(out, "%s%s%s%s%s\n", name, !value ? "" : *value ? " = " : " =", quote, text.bytes, quote);
}

static void list_spell(struct buffer *out, const char *name, const struct schema *schema, const size_t *columns,
                       size_t count, const char *ending)
{
    struct buffer list = {0};

    describe_list(&list, schema, columns, count);
    buffer_add_text(&list, ending);
    spell_option(out, name, buffer_text(&list));
    out->failed |= list.failed;
    buffer_free(&list);
}

/* A name such as "Time, GMT-08:00" differs between the downloads of one logger. */
bool schema_names_time(const struct schema *schema)
{
    const struct time_format *format = &schema->time;

    return format->column_count > 0 && describe_selects_by_name(schema, format->columns[0]) &&
           (format->zone.east == 0 || !strpbrk(schema_column_name(schema, format->columns[0]).bytes, "+-"));
}

static void time_spell(const struct schema *schema, struct buffer *out)
{
    const struct time_format *format = &schema->time;
    unsigned orders = format->ordering.orders;
    struct buffer numbers = {0}, parts = {0};

    for (size_t i = 0; i < format->column_count; i++) {
        buffer_add_format(&numbers, "%s%zu", i > 0 ? "," : "", format->columns[i] + 1);
        buffer_add_format(&parts, "%s%s", i > 0 ? "," : "", part_name(format->parts[i]));
    }
    if (schema_names_time(schema))
        list_spell(out, "time", schema, format->columns, format->column_count, "");
    else
        spell_option(out, "time", buffer_text(&numbers));
    if (format->column_count > 1 || format->main_count == 0)
        spell_option(out, "time-parts", buffer_text(&parts));
    out->failed |= numbers.failed || parts.failed;
    buffer_free(&numbers);
    buffer_free(&parts);

    if (format->number_kind == NUMBERS_SERIAL)
        spell_option(out, "time-format", "%J");
    if (format->is_counted && format->tick <= UNIT_S && *time_unit_name(format->tick))
        spell_option(out, "time-unit", time_unit_name(format->tick));
    if (format->ordering.seen > 0 && (orders & (orders - 1)) == 0)
        spell_option(out, "date-order", order_options(orders));
    if (!format->states_zone && format->zone.kind == ZONE_UNSTATED)
        buffer_add_text(out,
                        "# The times state no zone, and are read as UTC unless one is given.\n# tz = Europe/Berlin\n");
}

static void names_spell(const struct schema *schema, struct buffer *out)
{
    const size_t metrics[] = {schema->measurement, schema->metric};
    size_t count = (size_t)(schema->measurement != NO_COLUMN) + (schema->metric != NO_COLUMN);
    bool has_numbers = false;

    list_spell(out, "tag-column", schema, schema->keys, schema->key_count, "");
    for (size_t i = 0; i < schema->key_count; i++)
        has_numbers |= schema->columns[schema->keys[i]].is_serial || schema->columns[schema->keys[i]].is_position;
    if (has_numbers)
        spell_option(out, "tag-numbers", NULL);
    if (schema->key_count == 0 && !schema->options.tag)
        buffer_add_text(out, "# The tag is each file's name unless one is given.\n# tag = cellar\n");
    list_spell(out, "metric-column", schema, metrics + 2 - count, count, "");
}

static void values_spell(const struct schema *schema, struct buffer *out)
{
    bool has_point = false, has_comma = false;
    char text[1 + NUMBER_TEXT_BYTES] = "=";

    for (size_t i = 0; i < schema->width; i++) {
        const struct column *column = &schema->columns[i];

        has_point |= column->use == USE_VALUE && column->notation.mark == '.';
        has_comma |= column->use == USE_VALUE && column->notation.mark == ',';
        for (uint64_t set = column->sentinels & column->evidence.seen; set != 0; set &= set - 1) {
            number_format(sentinels_first(set), text + 1);
            list_spell(out, "na", schema, &i, 1, text);
        }
    }
    for (uint32_t i = 0; i < schema->markers.count; i++)
        if (!strpbrk(name_index_at(&schema->markers, i).bytes, "\r\n"))
            spell_option(out, "na", name_index_at(&schema->markers, i).bytes);
    if (has_point != has_comma)
        spell_option(out, "decimal", has_comma ? "," : ".");
}

static void columns_spell(const struct schema *schema, struct buffer *out)
{
    buffer_add_text(out,
                    "# To store only some columns, list those. To rename them, list all, with - for any to leave out,\n"
                    "# and use the new names above.\n# columns = ");
    for (size_t i = 0; i < schema->width; i++) {
        buffer_add_text(out, i > 0 ? "," : "");
        if (describe_selects_by_name(schema, i))
            describe_list(out, schema, &i, 1);
        else
            buffer_add_format(out, "column%zu", i + 1);
    }
    buffer_add_byte(out, '\n');
}

void schema_spell_out(const struct schema *schema, struct buffer *out)
{
    if (schema->time.column_count > 0)
        time_spell(schema, out);
    if (!schema->is_native && !schema->is_annotated)
        names_spell(schema, out);
    values_spell(schema, out);
    if (!schema->options.columns)
        columns_spell(schema, out);
}
