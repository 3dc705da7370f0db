/* Copies batches, numbers their names, and marks undefined results as null. */
#include "tools/python/native/columns.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* Two huge pages, so that one lies within the buffer however it is aligned. */
#define HUGE_BUFFER_BYTES ((size_t)4 << 20)

/* Rows whose ids are compared at once, which the compiler does with vectors. Results are sorted, so runs are long. */
#define RUN_ROWS 16

/* A large result costs more in page faults than in copying, unless its pages are huge. */
static void *data_extend(struct buffer *data, size_t bytes)
{
    size_t before = data->capacity;

    if (!buffer_reserve(data, bytes))
        return NULL;
    if (data->capacity != before && data->capacity >= HUGE_BUFFER_BYTES) {
        size_t lead = (uintptr_t)data->bytes % (size_t)getpagesize();
        (void)madvise(data->bytes - lead, data->capacity + lead, MADV_HUGEPAGE);
    }
    data->length += bytes;
    return data->bytes + data->length - bytes;
}

/* Gives the code to the rows from `row` on that have the id of the one before, and returns the first that has not. */
static inline size_t run_extend(const uint32_t *ids, size_t row, size_t rows, uint32_t code, uint32_t *codes)
{
    const uint32_t id = ids[row - 1];

    for (; row + RUN_ROWS <= rows && ids[row + RUN_ROWS - 1] == id; row += RUN_ROWS) {
        uint32_t differences = 0;
        for (size_t i = 0; i < RUN_ROWS; i++)
            differences |= ids[row + i] ^ id;
        if (differences != 0)
            break;
        for (size_t i = 0; i < RUN_ROWS; i++)
            codes[row + i] = code;
    }
    for (; row < rows && ids[row] == id; row++)
        codes[row] = code;
    return row;
}

static tsdb_status ids_gather(tsdb_db *db, tsdb_kind kind, const uint32_t *ids, size_t rows, struct gathered *column)
{
    uint32_t *codes = data_extend(&column->data, rows * sizeof *codes), code = 0;

    for (size_t row = 0; row < rows && !column->data.failed;) {
        if (!dictionary_find(&column->names, ids[row], &code)) {
            const char *name = NULL;
            tsdb_status status = tsdb_name(db, kind, ids[row], &name);
            if (status != TSDB_OK)
                return status;
            column->data.failed = !dictionary_add(&column->names, ids[row], name, &code);
        }
        codes[row++] = code;
        if (row < rows && ids[row] == ids[row - 1])
            row = run_extend(ids, row, rows, code, codes);
    }
    return TSDB_OK;
}

static void labels_gather(const char *const *texts, size_t rows, struct gathered *column)
{
    uint32_t *codes = data_extend(&column->data, rows * sizeof *codes);

    for (size_t row = 0; row < rows && !column->data.failed; row++)
        if (!dictionary_find(&column->names, (uintptr_t)texts[row], &codes[row]))
            column->data.failed = !dictionary_add(&column->names, (uintptr_t)texts[row], texts[row], &codes[row]);
}

/* Whether any is infinite or NaN, in a form that the compiler does with vectors: only such an exponent carries. */
static bool any_is_special(const double *values, size_t count)
{
    const uint64_t exponent = UINT64_C(0x7ff) << 52, least_exponent = UINT64_C(1) << 52;
    uint64_t carries = 0;

    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        carries |= (bits & exponent) + least_exponent;
    }
    return carries >> 63;
}

static tsdb_status batch_gather(const struct place *place, const tsdb_column *from, size_t rows,
                                struct gathered *column)
{
    if (from->ids)
        return ids_gather(place->db, from->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC, from->ids + place->row, rows,
                          column);
    if (from->texts) {
        labels_gather(from->texts + place->row, rows, column);
        return TSDB_OK;
    }

    const void *numbers = from->doubles ? (const void *)(from->doubles + place->row) : from->integers + place->row;
    void *copy = data_extend(&column->data, rows * sizeof(double));
    if (copy)
        memcpy(copy, numbers, rows * sizeof(double));
    if (from->type == TSDB_TYPE_RESULT && !column->may_have_nulls)
        column->may_have_nulls = any_is_special(numbers, rows);
    return TSDB_OK;
}

static bool nulls_mark(struct gathered *column, size_t rows)
{
    const double *values = (const double *)column->data.bytes;
    uint8_t *validity = data_extend(&column->validity, (rows + 7) / 8);

    if (!validity)
        return false;
    memset(validity, 0xff, column->validity.length);
    for (size_t row = 0; row < rows; row++)
        if (isnan(values[row]) && tsdb_is_undefined(values[row]))
            validity[row / 8] &= (uint8_t) ~(1U << row % 8);
    return true;
}

static bool column_finish(tsdb_type type, struct gathered *column, size_t rows)
{
    if (type == TSDB_TYPE_TAG || type == TSDB_TYPE_METRIC || type == TSDB_TYPE_LABEL)
        return dictionary_finish(&column->names, (uint32_t *)column->data.bytes, rows);
    return !column->may_have_nulls || nulls_mark(column, rows);
}

static tsdb_status place_advance(struct place *place)
{
    tsdb_status status = tsdb_next(place->cursor, &place->rows);

    place->row = 0;
    place->is_at_end = status != TSDB_OK || place->rows == 0;
    return status;
}

tsdb_status columns_gather(struct place *place, size_t most, struct gathered *columns, size_t *rows, bool *fits)
{
    size_t count = tsdb_column_count(place->cursor);
    tsdb_status status = TSDB_OK;

    *fits = true;
    for (*rows = 0; status == TSDB_OK && *fits && !place->is_at_end && *rows < most;) {
        size_t left = place->rows - place->row, taken = left < most - *rows ? left : most - *rows;
        for (size_t i = 0; status == TSDB_OK && *fits && taken > 0 && i < count; i++) {
            status = batch_gather(place, tsdb_column_at(place->cursor, i), taken, &columns[i]);
            *fits = !columns[i].data.failed;
        }
        place->row += taken;
        *rows += taken;
        if (taken == 0)
            status = place_advance(place);
    }
    for (size_t i = 0; status == TSDB_OK && *fits && i < count; i++)
        *fits = column_finish(tsdb_column_at(place->cursor, i)->type, &columns[i], *rows);
    return status;
}

void gathered_free(struct gathered *column)
{
    buffer_free(&column->data);
    buffer_free(&column->validity);
    dictionary_free(&column->names);
}
