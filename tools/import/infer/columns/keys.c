/* Weighs a column's name, its place and the kind of its cells. */
#include "tools/import/infer/columns/keys.h"

#include "tools/import/infer/columns/naming.h"
#include "tools/import/infer/columns/statistics.h"

/* An "id" after this many columns of numbers is among the readings, since a row number and a position take fewer. */
#define BURYING_COLUMNS 6

/* Names come before a row's readings or after them. Deep among them, "id" abbreviates something else, such as idle. */
static bool is_buried_id(const struct schema *schema, const struct column_statistics *statistics, size_t column)
{
    size_t before = 0, after = 0;

    if (schema->is_literal || !slice_is_word(schema_column_name(schema, column), "id"))
        return false;
    for (size_t i = 0; i < schema->width; i++)
        if (schema->columns[i].use == USE_OPEN && statistics_is_numeric(&statistics[i])) {
            before += i < column;
            after += i > column;
        }
    return statistics_is_numeric(&statistics[column]) && before >= BURYING_COLUMNS && after > 0;
}

void keys_propose(struct schema *schema, const struct schema_request *request)
{
    for (size_t column = 0; column < schema->width && schema->key_count < KEYS_MAX; column++) {
        const struct column_statistics *statistics = &request->statistics[column];
        struct slice name = schema_column_name(schema, column);
        bool text = statistics->texts > 0 && statistics->numbers - statistics->integers <= statistics->texts;
        enum naming naming = naming_of(name, text);

        /* Where there is a key already, "source" only tells how a row arrived. */
        if (schema->columns[column].use == USE_OPEN && statistics->filled > 0 && naming >= NAMED_SENSOR &&
            (text || statistics->integers == statistics->filled || naming == NAMED_SENSOR_ID) &&
            leaves_values(schema, request->statistics, column) && !is_buried_id(schema, request->statistics, column) &&
            !(schema->key_count > 0 && slice_is_word(name, "source")))
            column_assign(schema, column, USE_KEY, statistics);
    }
}
