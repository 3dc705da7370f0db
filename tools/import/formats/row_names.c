/* Composes a row's tag from its keys, and its metrics from its cells and the columns' names. */
#include "tools/import/formats/row_names.h"

#include "tools/text/number.h"

/* A key column that is called "tag" gets this label instead when --tag takes the label `tag`. */
#define DISPLACED_LABEL "source"

bool name_look_up(struct row_converter *converter, tsdb_kind kind, struct slice name, struct fault where,
                  uint32_t *number)
{
    const char *fault = parsed_batch_name(converter->batch, kind, name, number);

    return !fault || parsed_batch_reject(converter->batch, where, "the %s '%.*s%s' %s",
                                         kind == TSDB_TAG ? "tag" : "metric", EXCERPT(name), fault);
}

static struct slice key_value(const struct row_converter *converter, const struct cells *row, size_t index,
                              char spelling[NUMBER_TEXT_BYTES])
{
    const struct column *column = &converter->schema->columns[index];
    struct notation notation = {.mark = memchr(row->fields[index].bytes, ',', row->fields[index].length) ? ',' : '.'};
    double value = 0;

    if (column->is_position && cell_read(row->fields[index], &notation, &value) == CELL_NUMBER)
        return (struct slice){spelling, number_format(value, spelling)};
    return column->is_serial ? cell_without_zeros(row->fields[index]) : name_cell(converter, row, index);
}

static struct slice key_name(const struct schema *schema, size_t key, struct buffer *texts)
{
    struct slice name = schema_column_name(schema, schema->keys[key]);

    if (schema->options.tag && slice_is_word(name, PLAIN_LABEL))
        return slice_of(DISPLACED_LABEL);
    return schema->is_annotated ? label_stored_name(name, texts) : name;
}

static bool key_names_reserve(struct row_converter *converter, const struct cells *row)
{
    const struct schema *schema = converter->schema;
    size_t bytes = 0;

    for (size_t i = 0; i < schema->key_count; i++)
        bytes += schema->columns[schema->keys[i]].is_packed
                     ? KEYS_MAX * strlen(EXPORTED_PREFIX) + 2 * row->fields[schema->keys[i]].length
                     : strlen(EXPORTED_PREFIX) + schema_column_name(schema, schema->keys[i]).length;
    converter->key_names.length = 0;
    converter->batch->failed |= !buffer_reserve(&converter->key_names, bytes);
    return !converter->batch->failed;
}

/* Takes the text up to a byte that no backslash escapes, and that byte. The text goes into room that is reserved. */
static struct slice take_unescaped(struct slice *text, char end, struct buffer *texts)
{
    size_t start = texts->length, at = 0;

    for (; at < text->length && text->bytes[at] != end; at++) {
        at += text->bytes[at] == '\\' && at + 1 < text->length &&
              memchr(LABEL_ESCAPED, text->bytes[at + 1], sizeof LABEL_ESCAPED - 1);
        buffer_add_byte(texts, text->bytes[at]);
    }
    *text = slice_from(*text, at + (at < text->length));
    return (struct slice){texts->bytes + start, texts->length - start};
}

/* Gives the labels of the row's keys. False if there are too many. */
static bool keys_label(struct row_converter *converter, const struct cells *row, struct label *labels, size_t *count,
                       char spellings[KEYS_MAX][NUMBER_TEXT_BYTES])
{
    const struct schema *schema = converter->schema;
    struct buffer *texts = &converter->key_names;

    for (size_t key = 0; key < schema->key_count; key++) {
        size_t column = schema->keys[key];
        struct slice packed = row->fields[column];

        if (!schema->columns[column].is_packed)
            labels[(*count)++] =
                (struct label){key_name(schema, key, texts), key_value(converter, row, column, spellings[key])};
        for (size_t i = 0; schema->columns[column].is_packed && packed.length > 0; i++) {
            if (i == KEYS_MAX)
                return parsed_batch_reject(converter->batch, fault_at(converter, row, column),
                                           "the cell has more than %d labels, which is the limit", KEYS_MAX);
            struct slice name = label_stored_name(take_unescaped(&packed, '=', texts), texts);
            labels[(*count)++] = (struct label){name, take_unescaped(&packed, ',', texts)};
        }
    }
    return true;
}

/* One key gives a plain tag, and several give a label set. If no key is filled, the tag is --tag or the file's stem. */
static bool tag_compose(struct row_converter *converter, const struct cells *row, uint32_t *tag)
{
    const struct schema *schema = converter->schema;
    struct label labels[2 * KEYS_MAX + 2];
    char spellings[KEYS_MAX][NUMBER_TEXT_BYTES];
    size_t count = 0, filled = 0;

    if (!key_names_reserve(converter, row) || !keys_label(converter, row, labels, &count, spellings))
        return false;
    for (size_t i = 0; i < row->extra_count && count < schema->key_count + KEYS_MAX; i++)
        if (!schema->options.tag_columns && !schema->is_native && row->extras[i].value.length > 0 &&
            converter->is_key_field(row->extras[i].name, row->extras[i].value))
            labels[count++] = row->extras[i];
    for (size_t i = 0; i < count; i++)
        filled += labels[i].value.length > 0;

    struct slice name = slice_of(schema->options.tag ? schema->options.tag : schema->options.stem);
    struct fault where = fault_at(converter, row, schema->key_count > 0 ? schema->keys[0] : NO_COLUMN);
    struct slice measurement = measurement_label(converter, row);
    if (filled == 0 && (schema->options.tag || !schema->is_annotated)) {
        labels[0] = (struct label){slice_of(PLAIN_LABEL), name};
        count = 1;
    } else if (schema->options.tag) {
        labels[count++] = (struct label){slice_of(PLAIN_LABEL), name};
    }

    bool is_plain = count == 1 && (!schema->is_annotated || (filled == 0 && schema->options.tag));
    if (measurement.length > 0)
        labels[count++] = (struct label){slice_of(MEASUREMENT_LABEL), measurement};
    else if (is_plain)
        return name_look_up(converter, TSDB_TAG, labels[0].value, where, tag);

    struct buffer text = {0};
    const struct label *twice = label_set_write(&text, labels, count);
    converter->batch->failed |= text.failed;
    bool named =
        twice ? parsed_batch_reject(converter->batch, where, "the label '%.*s%s' comes twice; choose with --tag-column",
                                    EXCERPT(twice->name))
              : name_look_up(converter, TSDB_TAG, (struct slice){text.bytes, text.length}, where, tag);
    buffer_free(&text);
    return named;
}

bool tag_recall(struct row_converter *converter, const struct cells *row, uint32_t *tag)
{
    const struct schema *schema = converter->schema;
    struct buffer *joined = &converter->scratch;
    struct slice measurement = measurement_label(converter, row);
    uint32_t number = 0;

    joined->length = 0;
    for (size_t i = 0; i < schema->key_count; i++) {
        struct slice cell = row->fields[schema->keys[i]];
        uint32_t length = (uint32_t)cell.length;
        buffer_add(joined, &length, sizeof length);
        buffer_add(joined, cell.bytes, cell.length);
    }
    buffer_add(joined, measurement.bytes, measurement.length);

    struct slice sensor = {joined->length > 0 ? joined->bytes : "", joined->length};
    converter->batch->failed |= joined->failed;
    if (row->extra_count == 0 && name_index_find(&converter->sensors, sensor, &number)) {
        memcpy(tag, converter->sensor_tags.bytes + number * sizeof *tag, sizeof *tag);
        return true;
    }
    if (!tag_compose(converter, row, tag))
        return false;
    if (row->extra_count == 0 && buffer_reserve(&converter->sensor_tags, sizeof *tag) &&
        name_index_add(&converter->sensors, sensor, &number))
        buffer_add(&converter->sensor_tags, tag, sizeof *tag);
    return true;
}

bool metric_compose(struct row_converter *converter, const struct cells *row, struct slice own, size_t column,
                    uint32_t *metric)
{
    const size_t columns[] = {converter->schema->measurement, converter->schema->metric};
    struct buffer *name = &converter->scratch;

    name->length = 0;
    for (size_t i = 0; i <= sizeof columns / sizeof *columns; i++) {
        struct slice part = i == sizeof columns / sizeof *columns ? own
                            : columns[i] == NO_COLUMN             ? (struct slice){0}
                                                                  : name_cell(converter, row, columns[i]);
        if (part.length > 0 && name->length > 0)
            buffer_add_byte(name, '_');
        buffer_add(name, part.bytes, part.length);
    }
    converter->batch->failed |= name->failed;
    return name_look_up(converter, TSDB_METRIC, (struct slice){name->length > 0 ? name->bytes : "", name->length},
                        fault_at(converter, row, column), metric);
}

bool series_of_name(struct row_converter *converter, const struct cells *row, struct slice name, size_t column,
                    uint32_t *tag, uint32_t *metric)
{
    struct fault where = fault_at(converter, row, column);

    if (converter->schema->heads_tags) {
        const struct slice first = {name.bytes, wide_name_part_length(name)};

        if (!wide_name_has_tag(name)) {
            where.is_fatal = true;
            return parsed_batch_reject(converter->batch, where,
                                       "the name '%.*s%s' has no tag, unlike the others; write it as TAG::METRIC, "
                                       "choose the others with --columns, or take whole names as metrics with "
                                       "--tag-column ''",
                                       EXCERPT(name));
        }
        if (!name_look_up(converter, TSDB_TAG, wide_name_unquote(first, &converter->scratch), where, tag))
            return false;
        name = slice_from(name, first.length + strlen(WIDE_SEPARATOR));
    }
    if (wide_name_part_length(name) == name.length)
        name = wide_name_unquote(name, &converter->scratch);
    converter->batch->failed |= converter->scratch.failed;
    return name_look_up(converter, TSDB_METRIC, name, where, metric);
}
