/* Copies batches, numbers their names, and marks undefined results as null. */
#include "tools/output/arrow/columns.h"

#include <math.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Two huge pages, so that one lies within the buffer however it is aligned. */
#define HUGE_BUFFER_BYTES ((size_t)4 << 20)

/* A large result costs more in page faults than in copying, unless its pages are huge. */
static bool data_reserve(struct buffer *data, size_t bytes)
{
    size_t before = data->capacity;

    if (!(before == 0 ? buffer_allot(data, bytes) : buffer_reserve(data, bytes)))
        return false;
    if (data->capacity != before && data->capacity >= HUGE_BUFFER_BYTES) {
        size_t lead = (uintptr_t)data->bytes % (size_t)getpagesize();
        (void)madvise(data->bytes - lead, data->capacity + lead, MADV_HUGEPAGE);
    }
    return true;
}

/* Within what is reserved. */
static void *data_extend(struct buffer *data, size_t bytes)
{
    data->length += bytes;
    return data->bytes + data->length - bytes;
}

/* Copies aggregates, and returns whether any is infinite or NaN. Only their exponent carries into the sign bit when 1
 * is added, and the compiler can vectorise that test. */
static bool results_copy(const double *restrict from, size_t count, double *restrict to)
{
    const uint64_t exponent = UINT64_C(0x7ff) << 52, least_exponent = UINT64_C(1) << 52;
    uint64_t carries = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &from[i], sizeof bits);
        memcpy(&to[i], &bits, sizeof bits);
        carries |= (bits & exponent) + least_exponent;
    }
    return carries >> 63;
}

/* Zeros stand in for the batches that have no large integers. Call it once the rows' doubles have been taken. */
static bool large_gather(const tsdb_integer *large, size_t rows, struct arrow_column *column)
{
    size_t bytes = column->data.length / sizeof(double) * sizeof *large - column->large.length;

    if (!data_reserve(&column->large, bytes))
        return false;
    char *added = memset(data_extend(&column->large, bytes), 0, bytes);
    if (large)
        memcpy(added + bytes - rows * sizeof *large, large, rows * sizeof *large);
    return true;
}

/* Takes so many rows, and makes room for all that are `expected`. False if memory runs out. */
static bool batch_gather(const struct arrow_reader *reader, size_t index, size_t rows, size_t expected,
                         struct arrow_column *column)
{
    const tsdb_column *from = tsdb_column_at(reader->cursor, index);
    const size_t width = from->ids || from->texts ? sizeof(uint32_t) : sizeof(double);

    if (!data_reserve(&column->data, expected * width))
        return false;
    void *copy = data_extend(&column->data, rows * width);
    /* A result is sorted by its first column. */
    if (from->ids)
        return ids_number(&column->keys, index == 0, from->ids + reader->row, rows, copy);
    if (from->texts)
        return texts_number(&column->keys, from->texts + reader->row, rows, copy);

    const void *numbers = from->doubles ? (const void *)(from->doubles + reader->row) : from->integers + reader->row;

    if (from->type == TSDB_TYPE_RESULT || from->type == TSDB_TYPE_NULLABLE)
        column->may_have_nulls |= results_copy(numbers, rows, copy);
    else
        memcpy(copy, numbers, rows * width);
    return !reader->wants_large || (!from->large && column->large.length == 0) ||
           large_gather(from->large ? from->large + reader->row : NULL, rows, column);
}

static bool nulls_mark(struct arrow_column *column, size_t rows)
{
    const double *values = (const double *)column->data.bytes;
    if (!data_reserve(&column->validity, (rows + 7) / 8))
        return false;
    uint8_t *validity = data_extend(&column->validity, (rows + 7) / 8);
    memset(validity, 0xff, column->validity.length);
    for (size_t row = 0; row < rows; row++)
        if (isnan(values[row]) && tsdb_is_undefined(values[row]))
            validity[row / 8] &= (uint8_t) ~(1U << row % 8);
    return true;
}

static tsdb_status column_finish(const struct arrow_reader *reader, tsdb_type type, struct arrow_column *column,
                                 size_t rows)
{
    tsdb_status status = column->may_have_nulls && !nulls_mark(column, rows) ? TSDB_NO_MEMORY : TSDB_OK;

    if (type == TSDB_TYPE_TAG || type == TSDB_TYPE_METRIC)
        status = dictionary_of_ids(reader->db, type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC, reader->cache,
                                   &column->keys, &column->names);
    else if (type == TSDB_TYPE_LABEL)
        status = dictionary_of_texts(&column->keys, &column->names);
    if (status == TSDB_OK)
        dictionary_renumber(&column->names, (uint32_t *)column->data.bytes, rows);
    return status;
}

static tsdb_status reader_advance(struct arrow_reader *reader)
{
    tsdb_status status = tsdb_next(reader->cursor, &reader->rows);

    reader->row = 0;
    reader->is_at_end = status != TSDB_OK || reader->rows == 0;
    return status;
}

tsdb_status arrow_read(struct arrow_reader *reader, size_t most, struct arrow_column *columns, size_t *rows, bool *fits)
{
    size_t count = tsdb_column_count(reader->cursor);
    tsdb_status status = TSDB_OK;

    *fits = true;
    for (*rows = 0; status == TSDB_OK && *fits && !reader->is_at_end && *rows < most;) {
        size_t left = reader->rows - reader->row, taken = MIN(left, most - *rows);
        size_t expected = MIN(left + tsdb_rows_ready(reader->cursor), most - *rows);
        for (size_t i = 0; *fits && taken > 0 && i < count; i++)
            *fits = batch_gather(reader, i, taken, expected, &columns[i]);
        reader->row += taken;
        *rows += taken;
        if (taken == 0)
            status = reader_advance(reader);
    }
    for (size_t i = 0; status == TSDB_OK && *fits && i < count; i++) {
        status = column_finish(reader, tsdb_column_at(reader->cursor, i)->type, &columns[i], *rows);
        *fits = status != TSDB_NO_MEMORY;
    }
    return *fits ? status : TSDB_OK;
}

void arrow_column_free(struct arrow_column *column)
{
    buffer_free(&column->data);
    buffer_free(&column->validity);
    buffer_free(&column->large);
    numbering_free(&column->keys);
    dictionary_free(&column->names);
}
