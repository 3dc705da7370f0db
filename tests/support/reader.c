/* Reads cursors. */
#include "tests/support/reader.h"

bool reader_next(struct reader *reader)
{
    if (++reader->row >= reader->rows) {
        reader->row = 0;
        assert_ok(tsdb_next(reader->cursor, &reader->rows));
    }
    if (reader->rows == 0)
        tsdb_cursor_close(reader->cursor);
    return reader->rows > 0;
}

const char *reader_name(const struct reader *reader, size_t column)
{
    const tsdb_column *names = tsdb_column_at(reader->cursor, column);
    const char *name;

    if (names->type == TSDB_TYPE_LABEL)
        return names->texts[reader->row];
    assert_ok(
        tsdb_name(reader->db, names->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC, names->ids[reader->row], &name));
    return name;
}

int64_t reader_integer(const struct reader *reader, size_t column)
{
    return tsdb_column_at(reader->cursor, column)->integers[reader->row];
}

double reader_double(const struct reader *reader, size_t column)
{
    return tsdb_column_at(reader->cursor, column)->doubles[reader->row];
}

void assert_column(const struct reader *reader, size_t column, const char *name, tsdb_type type)
{
    assert_in_range(column, 0, tsdb_column_count(reader->cursor) - 1);
    assert_string_equal(tsdb_column_at(reader->cursor, column)->name, name);
    assert_int_equal(tsdb_column_at(reader->cursor, column)->type, type);
}
