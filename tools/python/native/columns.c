/* Copies batches, numbers their names, and marks undefined results as null. */
#include "tools/python/native/columns.h"

#include <math.h>
#include <sys/mman.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define PAGE_BYTES 4096

/* A large result costs more in page faults than in copying, unless its pages are huge. */
static void *data_extend(struct buffer *data, size_t bytes)
{
    size_t before = data->capacity;

    if (!buffer_reserve(data, bytes))
        return NULL;
    if (data->capacity != before && data->capacity >= 2 * HUGE_PAGE_BYTES) {
        size_t lead = (uintptr_t)data->bytes % PAGE_BYTES;
        (void)madvise(data->bytes - lead, data->capacity + lead, MADV_HUGEPAGE);
    }
    data->length += bytes;
    return data->bytes + data->length - bytes;
}

static uint32_t entry_add(struct gathered *column, const char *name)
{
    buffer_add_text(&column->text, name);
    column->text.failed |= column->text.length > INT32_MAX;
    buffer_add(&column->offsets, &(int32_t){(int32_t)column->text.length}, sizeof(int32_t));
    return column->entries++;
}

static tsdb_status ids_gather(tsdb_db *db, const tsdb_column *from, size_t rows, struct gathered *column)
{
    uint32_t *out = data_extend(&column->data, rows * sizeof *out), greatest = 0;
    const uint32_t *ids = from->ids;

    for (size_t row = 0; row < rows; row++)
        greatest = ids[row] > greatest ? ids[row] : greatest;
    size_t needed = ((size_t)greatest + 1) * sizeof *out,
           more = needed > column->codes.length ? needed - column->codes.length : 0;
    void *fresh = data_extend(&column->codes, more);
    if (!out || !fresh)
        return TSDB_OK;
    memset(fresh, 0, more);

    uint32_t *codes = (uint32_t *)column->codes.bytes;
    for (size_t row = 0; row < rows; row++) {
        if (codes[ids[row]] == 0) {
            const char *name = NULL;
            tsdb_status status = tsdb_name(db, from->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC, ids[row], &name);
            if (status != TSDB_OK)
                return status;
            codes[ids[row]] = entry_add(column, name) + 1;
        }
        out[row] = codes[ids[row]] - 1;
    }
    return TSDB_OK;
}

static void labels_gather(const char *const *texts, size_t rows, struct gathered *column)
{
    uint32_t *out = data_extend(&column->data, rows * sizeof *out), code = 0;

    for (size_t row = 0; out && !column->text.failed && row < rows; row++) {
        if (row == 0 || texts[row] != texts[row - 1])
            column->text.failed |= !name_index_add(&column->labels, slice_of(texts[row]), &code);
        if (code == column->entries)
            entry_add(column, texts[row]);
        out[row] = code;
    }
}

static void nulls_mark(struct gathered *column, size_t rows)
{
    const double *values = (const double *)column->data.bytes;
    struct buffer *validity = &column->validity;

    for (size_t row = 0; row < rows; row++) {
        if (!isnan(values[row]) || !tsdb_is_undefined(values[row]))
            continue;
        if (validity->length == 0) {
            if (!data_extend(validity, (rows + 7) / 8))
                return;
            memset(validity->bytes, 0xff, validity->length);
        }
        ((uint8_t *)validity->bytes)[row / 8] &= (uint8_t) ~(1U << row % 8);
    }
}

static tsdb_status batch_gather(tsdb_db *db, const tsdb_column *from, size_t rows, struct gathered *column)
{
    if (from->ids)
        return ids_gather(db, from, rows, column);
    if (from->texts) {
        labels_gather(from->texts, rows, column);
        return TSDB_OK;
    }

    void *out = data_extend(&column->data, rows * sizeof(double));
    if (out)
        memcpy(out, from->doubles ? (const void *)from->doubles : from->integers, rows * sizeof(double));
    return TSDB_OK;
}

static bool gathered_fits(const struct gathered *column)
{
    return !(column->data.failed || column->validity.failed || column->offsets.failed || column->text.failed ||
             column->codes.failed);
}

tsdb_status columns_gather(tsdb_db *db, tsdb_cursor *cursor, uint64_t least, struct gathered *columns, size_t *rows,
                           bool *fits)
{
    size_t count = tsdb_column_count(cursor), batch = 1;
    tsdb_status status = TSDB_OK;

    *fits = true;
    for (size_t i = 0; i < count; i++)
        buffer_add(&columns[i].offsets, &(int32_t){0}, sizeof(int32_t));
    for (*rows = 0; status == TSDB_OK && *fits && batch > 0 && *rows < least; *rows += batch) {
        status = tsdb_next(cursor, &batch);
        for (size_t i = 0; status == TSDB_OK && batch > 0 && i < count; i++) {
            status = batch_gather(db, tsdb_column_at(cursor, i), batch, &columns[i]);
            *fits &= gathered_fits(&columns[i]);
        }
    }
    for (size_t i = 0; status == TSDB_OK && *fits && i < count; i++) {
        if (tsdb_column_at(cursor, i)->type == TSDB_TYPE_RESULT)
            nulls_mark(&columns[i], *rows);
        *fits = gathered_fits(&columns[i]);
    }
    return status;
}

void gathered_free(struct gathered *column)
{
    buffer_free(&column->data);
    buffer_free(&column->validity);
    buffer_free(&column->offsets);
    buffer_free(&column->text);
    buffer_free(&column->codes);
    name_index_free(&column->labels);
}
