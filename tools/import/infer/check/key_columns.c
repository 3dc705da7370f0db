/* Tells which columns could become keys, by their names and the kinds of their cells. */
#include "tools/import/infer/check/checks.h"
#include "tools/import/infer/columns/naming.h"

static const char state_values[] = "ok good bad fail failed warn warning normal on off open closed yes no up down high "
                                   "low idle running active N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW";

bool is_state(const struct sample *sample, size_t column)
{
    return naming_of(schema_column_name(sample->schema, column), is_text(sample, column)) == NAMED_STATE;
}

bool is_whole(const struct sample *sample, size_t column)
{
    return is_open(sample, column) && sample_statistics(sample, column)->integers >= sample->count &&
           leaves_values(sample->schema, sample->request->statistics, column);
}

bool may_be_name(const struct sample *sample, size_t column)
{
    size_t states = 0;

    if (!is_open(sample, column) || !is_text(sample, column) ||
        sample_statistics(sample, column)->filled < sample->count || is_state(sample, column))
        return false;
    for (size_t i = 0; i < sample->count; i++)
        states += word_is_in(sample->rows[i].cells[column], state_values);
    return 2 * states <= sample->count;
}
