/* Gives a partial result's answer through a cursor that has no database. */
#include "engine/core/arguments.h"
#include "query/partial/partial_result.h"
#include "query/requests/axes.h"
#include "query/requests/cursor.h"
#include "query/requests/wide.h"

/* The rows of one of the cursor's results, unless a fill needs one group at a time. */
#define ANSWER_ROWS ((size_t)65536)

/* Here a group id is the number of any row that has the group's keys. */
struct answer {
    tsdb_cursor cursor;
    struct partial_result part;
    const char **names; /* by number */
    struct axes axes;
    size_t next_row;
};

static tsdb_status counts_produce(struct answer *answer)
{
    const struct partial_result *part = &answer->part;
    struct result *result = &answer->cursor.result;
    tsdb_status status =
        result_allocate(result, &(struct scan_spec){.sink = SINK_JOINT, .output_count = 1}, partial_result_rows(part));

    for (size_t row = 0; row < result->count; row++) {
        result->keys[row] = partial_result_row(part, row)[0];
        result_column(result, 0)[row] = partial_result_row(part, row)[1];
    }
    answer->next_row = partial_result_rows(part);
    return status;
}

/* A time within the row's bucket. */
static int64_t row_time_within(const struct partial_result *part, const uint64_t *row)
{
    int64_t edge = (int64_t)row[part->name_words];

    return edge + (part->grouping.span.closed_right && edge > INT64_MIN && edge < INT64_MAX);
}

static size_t result_end(const struct answer *answer)
{
    const struct partial_result *part = &answer->part;
    size_t end = answer->next_row;

    if (!answer->cursor.fill)
        return MIN(end + ANSWER_ROWS, partial_result_rows(part));
    while (end < partial_result_rows(part) &&
           memcmp(partial_result_row(part, end), partial_result_row(part, answer->next_row),
                  part->name_words * sizeof(uint64_t)) == 0)
        end++;
    return end;
}

/* The columns are the outputs, the quantiles and then any time or the fields of a cycle. */
static tsdb_status states_produce(struct answer *answer)
{
    const struct partial_result *part = &answer->part;
    const struct fill *fill = answer->cursor.fill;
    struct result *result = &answer->cursor.result;
    struct scan_spec spec = part->grouping.spec;
    uint32_t quantiles = spec.spare_columns, fields = part->key_words - part->name_words;
    size_t first = answer->next_row;

    spec.spare_columns += fields;
    answer->next_row = result_end(answer);
    tsdb_status status = result_allocate(result, &spec, answer->next_row - first);
    result->grid = fill ? fill->grid : (struct cell_grid){0};
    result->grid.first_group = first;
    for (size_t i = 0; i < result->count; i++) {
        const uint64_t *row = partial_result_row(part, first + i);
        struct group_state state = partial_result_state(part, row);

        result->keys[i] = fill ? buckets_between(fill->grid.buckets, fill->range.first_time,
                                                 MAX(row_time_within(part, row), fill->range.first_time))
                               : i;
        if (fill && result->keys[i] > fill->last_cell)
            return FAIL(TSDB_DAMAGED, "the partial result is damaged: a row lies outside its times");
        for (uint32_t column = 0; column < spec.output_count; column++)
            result_column(result, column)[i] =
                state_output(&state.full.base, DETAIL_RATES, (enum output)spec.outputs[column]);
        for (uint32_t column = 0; column < quantiles; column++)
            result_column(result, spec.output_count + column)[i] = row[part->key_words + part->state_words + column];
        for (uint32_t field = 0; field < fields; field++)
            result_column(result, spec.output_count + quantiles + field)[i] = row[part->name_words + field];
    }
    return status;
}

static tsdb_status answer_produce(tsdb_cursor *cursor)
{
    struct answer *answer = (struct answer *)cursor;
    tsdb_status status = cursor->axes ? counts_produce(answer) : states_produce(answer);

    cursor->done = answer->next_row == partial_result_rows(&answer->part);
    return status;
}

static const char *answer_key(const tsdb_cursor *cursor, unsigned key, uint64_t group_id)
{
    const struct answer *answer = (const struct answer *)cursor;

    return answer->names[partial_result_row(&answer->part, group_id)[key]];
}

static void answer_free(tsdb_cursor *cursor)
{
    struct answer *answer = (struct answer *)cursor;

    partial_result_free(&answer->part);
    free((void *)answer->names);
    free(answer->axes.edges);
}

static const struct request answer_request = {sizeof(struct answer), answer_produce, answer_free, answer_key};

static tsdb_status histogram_prepare(struct answer *answer)
{
    const struct partial_result *part = &answer->part;
    tsdb_status status = TSDB_OK;

    for (size_t column = 0; column < part->question.columns; column++)
        cursor_add_column(&answer->cursor, part->text[TEXT_COLUMNS + column], TSDB_TYPE_RESULT, SOURCE_EDGE, 0);
    cursor_add_column(&answer->cursor, "count", TSDB_TYPE_INTEGER, SOURCE_COLUMN, 0);
    for (size_t axis = 0; status == TSDB_OK && axis < part->question.columns / 2; axis++)
        status = axes_add(&answer->axes, part->question.bins[axis], &part->question.ranges[2 * axis]);
    answer->cursor.axes = &answer->axes.joint;
    memcpy(answer->cursor.outside, part->totals.outside, sizeof answer->cursor.outside);
    return status == TSDB_OK ? axes_lay_out(&answer->axes) : status;
}

static tsdb_status fill_prepare(struct answer *answer)
{
    struct partial_result *part = &answer->part;
    const struct question *question = &part->question;
    struct fill_range range = {INT64_MAX, INT64_MIN, question->bounds & BOUND_FROM, question->bounds & BOUND_TO};

    for (size_t row = 0; row < partial_result_rows(part); row++) {
        range.first_time = MIN(range.first_time, row_time_within(part, partial_result_row(part, row)));
        range.last_time = MAX(range.last_time, row_time_within(part, partial_result_row(part, row)));
    }
    range.first_time = range.bounded_below ? question->from : range.first_time;
    range.last_time = range.bounded_above && question->to > INT64_MIN ? question->to - 1 : range.last_time;
    range.last_time = MAX(range.first_time, range.last_time);

    tsdb_status status =
        span_buckets(&part->grouping.span, range.first_time, range.last_time, &part->grouping.spec.grid.buckets);
    return status == TSDB_OK ? fill_new(part->grouping.fill, range, &part->grouping.spec, &answer->cursor.fill)
                             : status;
}

static tsdb_status aggregate_prepare(struct answer *answer)
{
    const struct partial_result *part = &answer->part;
    struct grouping *grouping = &answer->part.grouping;
    const char *name = part->names.items;
    bool fills = grouping->fill.kind != FILL_NONE && partial_result_rows(part) > 0;

    answer->names = (const char **)array_new(part->name_count, sizeof *answer->names);
    if (!answer->names)
        return FAIL_NO_MEMORY();
    grouping_add_remainders(grouping, true);
    for (size_t i = 0; i < part->name_count; i++, name += strlen(name) + 1)
        answer->names[i] = name;
    for (unsigned key = 0; key < part->name_words; key++)
        cursor_add_column(&answer->cursor, part->text[TEXT_COLUMNS + key], TSDB_TYPE_LABEL, SOURCE_TEXT, key);
    const unsigned after = grouping->spec.output_count + grouping->spec.spare_columns;
    for (unsigned i = 0; i < grouping->span.cycle.count; i++)
        cursor_add_column(&answer->cursor, cycle_name(&grouping->span.cycle, i), TSDB_TYPE_INTEGER, SOURCE_COLUMN,
                          after + i);
    if (span_is_set(&grouping->span) && grouping->span.cycle.count == 0)
        cursor_add_column(&answer->cursor, "time", TSDB_TYPE_TIME, fills ? SOURCE_BUCKET : SOURCE_COLUMN, after);
    for (const struct aggregate *one = grouping->aggregates; one < grouping->aggregates + grouping->count; one++)
        cursor_add_numbers(&answer->cursor, one->name, one->type, one->column, one->remainder_column);

    tsdb_status status = fills ? fill_prepare(answer) : TSDB_OK;
    return status == TSDB_OK && grouping->is_wide ? wide_start(&answer->cursor, grouping->count, NULL) : status;
}

tsdb_status tsdb_partial_answer(const tsdb_partial *partial, tsdb_cursor **cursor)
{
    REQUIRE(partial && cursor);
    tsdb_status status = cursor_create(&answer_request, cursor);
    struct answer *answer = (struct answer *)*cursor;

    if (status == TSDB_OK)
        status = partial_result_read(&answer->part, *partial);
    if (status == TSDB_OK && answer->part.question.kind == PARTIAL_SURVEY)
        status = FAIL(TSDB_INVALID,
                      "the partial result is a survey of ranges; ask each part again, and give it the merged survey");
    if (status == TSDB_OK)
        status =
            answer->part.question.kind == PARTIAL_AGGREGATE ? aggregate_prepare(answer) : histogram_prepare(answer);
    return cursor_deliver(status, cursor);
}
