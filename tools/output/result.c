/* Hands each cell of a cursor to the printer, by its column's type. */
#include "tools/output/result.h"

#include "tools/text/clock.h"
#include "tools/text/utf8.h"
#include "tools/text/wide_export.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void query_call_begin(struct query_context *context)
{
    context->call_start = clock_seconds();
}

tool_status query_call_end(struct query_context *context, tsdb_status result)
{
    context->seconds += clock_seconds() - context->call_start;
    if (result == TSDB_OK)
        return TOOL_OK;

    /* A reader that has had enough needs no message, and a server knows why it cancelled. */
    if (result == TSDB_CANCELLED)
        return TOOL_FAILED;
    return CHANNEL_FAIL(context->channel,
                        result == TSDB_INVALID || result == TSDB_UNANSWERABLE ? TOOL_USAGE : TOOL_FAILED, "%s",
                        tsdb_last_error());
}

static tool_status fetch(struct result *result, size_t *rows)
{
    uint64_t wanted = result->limit - result->rows_given;

    *rows = 0;
    tool_status status = wanted > 0 ? QUERY_CALL(result->context, tsdb_next(result->cursor, rows)) : TOOL_OK;
    if (*rows > wanted)
        *rows = wanted;
    return status;
}

tool_status result_peek(struct result *result)
{
    result->has_peeked = true;
    return fetch(result, &result->rows_ahead);
}

tool_status result_next(struct result *result, size_t *rows)
{
    *rows = result->rows_ahead;

    tool_status status = result->has_peeked ? TOOL_OK : fetch(result, rows);
    result->has_peeked = false;
    result->rows_given += *rows;
    return status;
}

tool_status result_name(struct result *result, const tsdb_column *column, size_t row, const char **name)
{
    if (column->type == TSDB_TYPE_LABEL) {
        *name = column->texts[row];
        return TOOL_OK;
    }

    tsdb_kind kind = column->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC;
    uint32_t id = column->ids[row];
    struct name_slot *slot = &result->names[kind][id % NAME_SLOTS];
    if ((!slot->name || slot->id != id) && tsdb_name(result->context->db, kind, id, &slot->name) != TSDB_OK)
        return CHANNEL_FAIL(result->context->channel, TOOL_FAILED, "%s", tsdb_last_error());
    slot->id = id;
    *name = slot->name;
    return TOOL_OK;
}

static tool_status print_cell(struct result *result, struct printer *printer, const tsdb_column *column, size_t row)
{
    const char *name = NULL;

    switch (column->type) {
    case TSDB_TYPE_TAG:
    case TSDB_TYPE_METRIC:
    case TSDB_TYPE_LABEL:
        if (result_name(result, column, row, &name) != TOOL_OK)
            return TOOL_FAILED;
        printer_lasting_name(printer, name);
        break;
    case TSDB_TYPE_TIME:
        printer_time(printer, column->integers[row]);
        break;
    case TSDB_TYPE_INTEGER:
        printer_integer(printer, column->integers[row]);
        break;
    case TSDB_TYPE_VALUE:
    case TSDB_TYPE_NULLABLE:
        if (column->type == TSDB_TYPE_NULLABLE && tsdb_is_undefined(column->doubles[row]))
            printer_undefined(printer);
        else
            printer_number(printer, number_at(column->doubles, column->large, row));
        break;
    case TSDB_TYPE_RESULT:
        /* The bits of a computed NaN differ between processors, so they are not shown. */
        if (tsdb_is_undefined(column->doubles[row]))
            printer_undefined(printer);
        else if (isnan(column->doubles[row]))
            printer_value(printer, NAN);
        else
            printer_number(printer, number_at(column->doubles, column->large, row));
        break;
    }
    return printer->status;
}

static void print_time_and_offset(struct printer *printer, int64_t time)
{
    const bool is_json = printer->style.format == FORMAT_JSON;
    char text[TIME_TEXT_BYTES], offset[sizeof EXPORT_OFFSET_START "+00:00"] = EXPORT_OFFSET_START;
    char *end = put_time(text, printer->style, time);

    *end = '\0';
    char *clock = strchr(text, 'T');
    if (clock) {
        *clock = ' ';
        end = strpbrk(clock, "Z+-");
        (void)snprintf(offset, sizeof offset, EXPORT_OFFSET_START "%s", *end == 'Z' ? "" : end);
    }
    if (is_json) {
        printer_time(printer, time);
        printer_name(printer, offset);
    } else {
        printer_text(printer, (struct slice){text, (size_t)(end - text)});
        printer_text(printer, slice_of(offset));
    }
}

static void print_headings(struct printer *printer, const tsdb_column **columns, size_t count, bool has_offsets)
{
    bool is_ascii = true;

    for (size_t i = 0; printer->style.is_wide_export && printer->style.format == FORMAT_CSV && i < count; i++)
        for (const char *byte = columns[i]->name; *byte; byte++)
            is_ascii &= (unsigned char)*byte < 0x80;
    buffer_add_text(&printer->text, is_ascii ? "" : UTF8_BYTE_ORDER_MARK);
    for (size_t i = 0; i < count; i++) {
        bool is_taken = has_offsets && strcmp(columns[i]->name, EXPORT_OFFSET_COLUMN) == 0;
        printer_heading(printer, is_taken ? "\"" EXPORT_OFFSET_COLUMN "\"" : columns[i]->name);
        if (i == 0 && has_offsets)
            printer_heading(printer, EXPORT_OFFSET_COLUMN);
    }
}

tool_status result_print(struct result *result, struct style style)
{
    size_t count = tsdb_column_count(result->cursor), rows = 0;
    struct printer printer;
    tool_status status = TOOL_OK;

    const tsdb_column **columns = (const tsdb_column **)calloc(count, sizeof(const tsdb_column *));
    if (!columns)
        return CHANNEL_NO_MEMORY(style.channel);
    for (size_t i = 0; i < count; i++)
        columns[i] = tsdb_column_at(result->cursor, i);

    const bool has_offsets = style.is_wide_export && columns[0]->type == TSDB_TYPE_TIME;
    printer_begin(&printer, style, count + has_offsets);
    print_headings(&printer, columns, count, has_offsets);
    do {
        status = result_next(result, &rows);
        for (size_t row = 0; status == TOOL_OK && row < rows; row++) {
            if (has_offsets)
                print_time_and_offset(&printer, columns[0]->integers[row]);
            for (size_t i = has_offsets; status == TOOL_OK && i < count; i++)
                status = print_cell(result, &printer, columns[i], row);
        }
    } while (status == TOOL_OK && rows > 0);
    free((void *)columns);
    return printer_end(&printer, status);
}
