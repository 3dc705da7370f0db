/* Hands each cell of a cursor to the printer, by its column's type. */
#include "tools/cli/result.h"

/* Rows are sorted by name, so the latest name of each kind saves nearly every lookup. */
struct latest_name {
    uint32_t id;
    const char *name;
};

struct listing {
    tsdb_db *db;
    struct printer printer;
    struct latest_name latest[2]; /* by tsdb_kind */
};

static cli_status print_name(struct listing *listing, tsdb_kind kind, uint32_t id)
{
    struct latest_name *latest = &listing->latest[kind];

    if ((!latest->name || latest->id != id) && tsdb_name(listing->db, kind, id, &latest->name) != TSDB_OK)
        return FAIL(CLI_FAILED, "%s", tsdb_last_error());
    latest->id = id;
    printer_name(&listing->printer, latest->name);
    return CLI_OK;
}

static cli_status print_cell(struct listing *listing, const tsdb_column *column, size_t row)
{
    struct printer *printer = &listing->printer;

    switch (column->type) {
    case TSDB_TYPE_TAG:
        return print_name(listing, TSDB_TAG, column->ids[row]);
    case TSDB_TYPE_METRIC:
        return print_name(listing, TSDB_METRIC, column->ids[row]);
    case TSDB_TYPE_LABEL:
        printer_name(printer, column->texts[row]);
        break;
    case TSDB_TYPE_TIME:
        printer_time(printer, column->integers[row]);
        break;
    case TSDB_TYPE_INTEGER:
        printer_integer(printer, column->integers[row]);
        break;
    case TSDB_TYPE_VALUE:
    case TSDB_TYPE_RESULT:
        if (column->type == TSDB_TYPE_RESULT && tsdb_is_undefined(column->doubles[row]))
            printer_undefined(printer);
        else
            printer_value(printer, column->doubles[row]);
        break;
    }
    return printer->status;
}

cli_status result_print(struct invocation *invocation, tsdb_cursor *cursor)
{
    struct listing listing = {.db = invocation->database.db};
    size_t columns = tsdb_column_count(cursor), rows = 0;
    cli_status status = CLI_OK;

    printer_begin(&listing.printer, invocation->style, columns);
    for (size_t i = 0; i < columns; i++)
        printer_heading(&listing.printer, tsdb_column_at(cursor, i)->name);
    do {
        status = DATABASE_READ(&invocation->database, tsdb_next(cursor, &rows));
        for (size_t row = 0; status == CLI_OK && row < rows; row++)
            for (size_t i = 0; status == CLI_OK && i < columns; i++)
                status = print_cell(&listing, tsdb_column_at(cursor, i), row);
    } while (status == CLI_OK && rows > 0);
    return printer_end(&listing.printer, status);
}
