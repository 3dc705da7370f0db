/* Reads a row's time, then its names, then its values. The usual case of each costs a comparison or two. */
#include "tools/import/formats/row_converter.h"

#include "tools/import/formats/row_names.h"
#include "tools/import/formats/row_values.h"
#include "tools/import/formats/time/leaps.h"
#include "tools/text/number.h"

#include <stdlib.h>
#include <xxhash.h>

bool row_converter_init(struct row_converter *converter, const struct schema *schema, key_field_test is_key_field)
{
    *converter = (struct row_converter){.schema = schema,
                                        .is_key_field = is_key_field,
                                        .used = calloc(schema->width + 1, sizeof *converter->used),
                                        .metrics = calloc(schema->width + 1, sizeof *converter->metrics),
                                        .tags = calloc(schema->width + 1, sizeof *converter->tags),
                                        .evidence = calloc(schema->width + 1, sizeof *converter->evidence),
                                        .leap_least = leap_least(schema)};
    for (size_t i = 0; converter->used && i < schema->width; i++)
        if (schema->columns[i].use >= USE_VALUE)
            converter->used[converter->used_count++] = i;
    return converter->used && converter->metrics && converter->tags && converter->evidence;
}

void row_converter_begin(struct row_converter *converter, const int *progress, struct parsed_batch *batch)
{
    converter->batch = batch;
    converter->folded.length = 0;
    for (size_t i = 0; i < converter->schema->width; i++)
        converter->evidence[i] = converter->schema->columns[i].evidence;
    if (converter->schema->time.anchor == ANCHOR_DAY) {
        converter->memory.progress = *progress;
        converter->time_length = 0;
    }
}

/* Compares a word at a time. Both texts must be readable for eight bytes beyond `length`, which must not be 0. */
static inline bool padded_equal(const char *a, const char *b, size_t length)
{
    for (size_t at = 0;; at += sizeof(uint64_t)) {
        uint64_t left, right;
        memcpy(&left, a + at, sizeof left);
        memcpy(&right, b + at, sizeof right);
        if (length - at <= sizeof left)
            return (left ^ right) << (64 - 8 * (length - at)) == 0;
        if (left != right)
            return false;
    }
}

static inline bool time_take(struct row_converter *converter, const struct slice *fields)
{
    const struct time_format *format = &converter->schema->time;
    struct slice text = fields[format->columns[0]];
    bool is_kept = format->column_count == 1 && text.length - 1 < TIME_MEMORY_BYTES;

    if (is_kept && text.length == converter->time_length && padded_equal(text.bytes, converter->time_text, text.length))
        return true;
    converter->time_fault = time_format_read(format, &converter->memory, fields, &converter->moment);
    converter->time_length = is_kept && converter->time_fault == TIME_OK ? text.length : 0;
    if (is_kept)
        memcpy(converter->time_text, text.bytes, TIME_MEMORY_BYTES);
    return converter->time_fault == TIME_OK;
}

void row_converter_reject_time(struct row_converter *converter, const struct cells *row, bool cut_short)
{
    const struct time_format *format = &converter->schema->time;
    struct fault fault = fault_at(converter, row, format->columns[0]);
    struct problem problem;

    fault.cut_short = cut_short;
    time_format_explain(format, row->fields, converter->time_fault, &problem);
    parsed_batch_reject(converter->batch, fault, "%s", problem.text);
}

/* ---- Names ------------------------------------------------------------------------------------------------------- */

static inline bool name_is(const struct name_index *names, uint32_t number, struct slice name)
{
    if (number >= names->count)
        return false;

    struct slice held = name_index_at(names, number);
    return held.length == name.length && padded_equal(held.bytes, name.bytes, name.length);
}

/* Names are numbered as they first came, and tend to come again in that order. */
static inline bool name_take(struct row_converter *converter, tsdb_kind kind, const struct cells *row, size_t column,
                             uint32_t *number)
{
    const struct name_index *names = &converter->batch->names[kind];
    struct slice name = name_cell(converter, row, column);
    uint32_t latest = converter->latest[kind], next = latest + 1 < names->count ? latest + 1 : 0;

    if (name_is(names, latest, name))
        *number = latest;
    else if (name_is(names, next, name))
        *number = next;
    else if (!name_look_up(converter, kind, name, fault_at(converter, row, column), number))
        return false;
    converter->latest[kind] = *number;
    return true;
}

static inline bool tag_take(struct row_converter *converter, const struct cells *row, uint32_t *tag)
{
    const struct schema *schema = converter->schema;

    if (schema->key_count == 1 && row->extra_count == 0 && !schema->options.tag && !schema->is_annotated &&
        !schema->columns[schema->keys[0]].is_serial && measurement_label(converter, row).length == 0 &&
        (row->fields[schema->keys[0]].length > 0 || schema->is_native))
        return name_take(converter, TSDB_TAG, row, schema->keys[0], tag);
    return tag_recall(converter, row, tag);
}

static inline bool metric_take(struct row_converter *converter, const struct cells *row, size_t column,
                               uint32_t *metric)
{
    const struct schema *schema = converter->schema;
    bool nameless = schema->columns[column].nameless;

    *metric = converter->metrics[column] - 1;
    if (converter->metrics[column] != 0)
        return true;
    if (nameless && schema->measurement == NO_COLUMN && schema->metric != NO_COLUMN)
        return name_take(converter, TSDB_METRIC, row, schema->metric, metric);

    struct slice own = nameless && schema->metric != NO_COLUMN ? (struct slice){0} : schema_column_name(schema, column);
    if (schema->is_wide_export ? !series_of_name(converter, row, own, column, &converter->tags[column], metric)
                               : !metric_compose(converter, row, own, column, metric))
        return false;
    if (schema->measurement == NO_COLUMN && schema->metric == NO_COLUMN)
        converter->metrics[column] = *metric + 1;
    return true;
}

/* ---- Values ------------------------------------------------------------------------------------------------------ */

static inline bool values_take(struct row_converter *converter, struct row_state *state)
{
    const struct cells *row = state->row;
    const struct column *columns = converter->schema->columns;
    const size_t *used = row->present ? row->present : converter->used;
    size_t count = row->present ? row->present_count : converter->used_count;
    struct parsed_batch *batch = converter->batch;
    int64_t time = converter->moment.time;

    for (size_t i = 0; i < count; i++) {
        size_t index = used[i];
        struct slice text = row->fields[index];
        uint32_t metric = 0;
        double value = 0;
        tsdb_integer large = {0};

        if (columns[index].plain_mark == 0 || !number_parse_plain(text, columns[index].plain_mark, &value)) {
            struct number number = {0};
            enum value_reading reading =
                columns[index].use < USE_VALUE ? VALUE_NONE : value_read(converter, state, index, text, &number);
            if (reading == VALUE_BAD)
                return false;
            if (reading == VALUE_NONE)
                continue;
            value = number.nearest;
            large = number.large;
        }
        if (sentinels_need(&converter->evidence[index], value) &&
            (sentinels_add(&converter->evidence[index], value) & columns[index].sentinels)) {
            state->counts.missing++;
            continue;
        }
        if (!metric_take(converter, row, index, &metric))
            return false;
        parsed_batch_put_number(batch, converter->schema->heads_tags ? converter->tags[index] : state->tag, metric,
                                time, (struct number){value, large});
    }
    return true;
}

static bool extras_take(struct row_converter *converter, struct row_state *state)
{
    const struct schema *schema = converter->schema;

    for (size_t i = 0; i < state->row->extra_count; i++) {
        struct label field = state->row->extras[i];
        uint32_t tag = state->tag, metric = 0;
        struct number value = {0};

        if (schema->options.columns ||
            (!schema->options.tag_columns && !schema->is_native && converter->is_key_field(field.name, field.value)))
            continue;
        enum value_reading reading = value_read(converter, state, NO_COLUMN, field.value, &value);
        if (reading == VALUE_TAKEN && !schema->is_native && !schema->options.keep_sentinels &&
            sentinel_is_plain(value.nearest)) {
            state->counts.missing++;
            continue;
        }
        if (reading == VALUE_NONE)
            continue;
        if (reading == VALUE_BAD ||
            (schema->is_wide_export ? !series_of_name(converter, state->row, field.name, NO_COLUMN, &tag, &metric)
                                    : !metric_compose(converter, state->row, field.name, NO_COLUMN, &metric)))
            return false;
        parsed_batch_put_number(converter->batch, tag, metric, converter->moment.time, value);
    }
    return true;
}

/* ---- Rows -------------------------------------------------------------------------------------------------------- */

/* Whether the row belongs to a sensor that an earlier pass found. Other columns may change along with its key. */
static bool is_of_late_sensor(const struct schema *schema, const struct cells *row)
{
    for (size_t i = 0; i < schema->key_count; i++) {
        const struct column *key = &schema->columns[schema->keys[i]];
        if (key->is_late &&
            !slices_are_equal(name_index_at(&schema->texts, key->constant), row->fields[schema->keys[i]]))
            return true;
    }
    return false;
}

/* A text that held for a MiB and then changes is more likely a second sensor than a state. */
static bool has_new_key(struct row_converter *converter, const struct cells *row)
{
    const struct schema *schema = converter->schema;

    for (size_t i = 0; i < schema->width; i++) {
        const struct column *column = &schema->columns[i];
        if (!column->watched || row->fields[i].length == 0 || name_is(&schema->texts, column->constant, row->fields[i]))
            continue;
        if (is_of_late_sensor(schema, row))
            return false;
        converter->late_key = i;
        parsed_batch_reject(converter->batch, fault_at(converter, row, i),
                            "'%.*s%s' seems to be a second sensor; keep them apart with "
                            "--tag-column '%.*s%s', or merge them with --tag-column ''",
                            EXCERPT(row->fields[i]), EXCERPT(schema_column_name(schema, i)));
        return true;
    }
    return false;
}

static void fold_note(struct row_converter *converter, const struct row_state *state, size_t first)
{
    const size_t columns[] = {converter->schema->measurement, converter->schema->metric};
    struct slice tag = name_index_at(&converter->batch->names[TSDB_TAG], state->tag);
    struct folded_row folded = {first, converter->batch->count, XXH3_64bits(tag.bytes, tag.length), converter->moment};

    for (size_t i = 0; i < sizeof columns / sizeof *columns; i++)
        if (columns[i] != NO_COLUMN)
            folded.sensor = XXH3_64bits_withSeed(state->row->fields[columns[i]].bytes,
                                                 state->row->fields[columns[i]].length, folded.sensor);
    buffer_add(&converter->folded, &folded, sizeof folded);
    converter->batch->failed |= converter->folded.failed;
}

/* Holds the row whose points begin at `first` against the row before it. The block's first row must wait for that. */
static inline void step_check(struct row_converter *converter, const struct cells *row, size_t first)
{
    const struct schema *schema = converter->schema;
    struct parsed_batch *batch = converter->batch;

    if (first == 0) {
        converter->first_row = *row->raw;
        return;
    }
    uint64_t step = (uint64_t)batch->times[first] - (uint64_t)batch->times[first - 1];
    if ((schema->descending ? -step : step) >= converter->leap_least &&
        (schema->is_interleaved ||
         (batch->tags[first] == batch->tags[first - 1] &&
          (schema->metric == NO_COLUMN || batch->metrics[first] == batch->metrics[first - 1]))))
        row_converter_reject_leap(converter, *row->raw, batch->times[first - 1], batch->times[first]);
}

bool row_converter_reject_leap(const struct row_converter *converter, struct slice row, int64_t previous, int64_t time)
{
    struct problem problem;

    return leap_explain(converter->schema, previous, time, &problem) &&
           !parsed_batch_reject(converter->batch, (struct fault){.row = row, .is_fatal = true}, "%s", problem.text);
}

enum conversion row_convert(struct row_converter *converter, const struct cells *row)
{
    struct parsed_batch *batch = converter->batch;
    struct row_state state = {.row = row};
    size_t first = batch->count;

    if (!time_take(converter, row->fields))
        return ROW_HAS_NO_TIME;
    if (converter->schema->has_watched && has_new_key(converter, row))
        return ROW_HAS_NEW_KEY;
    if (!parsed_batch_reserve(batch, converter->used_count + row->extra_count) ||
        !tag_take(converter, row, &state.tag) || !values_take(converter, &state) ||
        (row->extra_count > 0 && !extras_take(converter, &state))) {
        batch->count = first;
        return ROW_REJECTED;
    }
    batch->cells.missing += state.counts.missing;
    batch->cells.ignored += state.counts.ignored;
    if (converter->moment.repeat != 0)
        fold_note(converter, &state, first);
    if (converter->schema->is_ordered && batch->count > first)
        step_check(converter, row, first);
    return ROW_CONVERTED;
}

void row_converter_free(struct row_converter *converter)
{
    free(converter->used);
    free(converter->metrics);
    free(converter->tags);
    free(converter->evidence);
    name_index_free(&converter->sensors);
    buffer_free(&converter->sensor_tags);
    buffer_free(&converter->scratch);
    buffer_free(&converter->key_names);
    buffer_free(&converter->folded);
}
