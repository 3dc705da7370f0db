/* Turns the labels of a row into a tag, and remembers the text that they came from. */
#include "tools/import/formats/lines/dialect.h"

bool series_begin(struct line_parser *parser, size_t bytes)
{
    parser->labels.length = parser->unescaped.length = 0;
    parser->batch->failed |= !buffer_reserve(&parser->unescaped, bytes);
    return !parser->batch->failed;
}

void series_add_label(struct line_parser *parser, struct slice name, struct slice value)
{
    struct label label = {name, value};

    buffer_add(&parser->labels, &label, sizeof label);
}

bool series_metric(struct line_parser *parser, struct slice raw, struct slice name, uint32_t *metric)
{
    const char *fault = parsed_batch_name(parser->batch, TSDB_METRIC, name, metric);

    return !fault || ROW_REJECT_BY_LIMIT(parser, raw, "the metric '%.*s%s' %s", EXCERPT(name), fault);
}

static bool tag_number(struct line_parser *parser, struct slice raw, uint32_t *number)
{
    const char *given = parser->reader->options.tag;

    if (given)
        series_add_label(parser, slice_of(PLAIN_LABEL), slice_of(given));
    for (size_t i = 0; i < parser->reader->label_count; i++)
        series_add_label(parser, parser->reader->labels[i].name, parser->reader->labels[i].value);
    parser->name.length = 0;

    const struct label *twice = label_set_write(&parser->name, (struct label *)parser->labels.bytes,
                                                parser->labels.length / sizeof(struct label));
    parser->batch->failed |= parser->labels.failed || parser->name.failed;
    if (parser->batch->failed)
        return false;
    if (twice && twice->name.length == 0)
        return ROW_REJECT(parser, raw, "a label has no name");
    if (twice && given && twice->name.length == strlen(PLAIN_LABEL) && slice_starts_with(twice->name, PLAIN_LABEL))
        return ROW_REJECT(parser, raw, "the line has a label '" PLAIN_LABEL "' already; import it without --tag");
    if (twice)
        return ROW_REJECT(parser, raw, "the label '%.*s%s' comes twice; keep one", EXCERPT(twice->name));

    struct slice tag = {parser->name.bytes, parser->name.length};
    const char *fault = parsed_batch_name(parser->batch, TSDB_TAG, tag, number);
    return !fault || ROW_REJECT_BY_LIMIT(parser, raw, "the tag '%.*s%s' %s", EXCERPT(tag), fault);
}

static struct slice key_of(struct line_parser *parser, struct slice raw)
{
    struct buffer *key = &parser->key;

    if (parser->scope.length == 0)
        return raw;
    key->length = 0;
    buffer_add(key, parser->scope.bytes, parser->scope.length);
    buffer_add(key, raw.bytes, raw.length);
    parser->batch->failed |= key->failed;
    return key->failed ? slice_of("") : (struct slice){key->bytes, key->length};
}

uint32_t series_end(struct line_parser *parser, struct slice raw, struct memo_entry entry)
{
    if (!tag_number(parser, raw, &entry.tag))
        return MEMO_NONE;

    uint32_t number = memo_add(&parser->series, key_of(parser, raw), entry);
    parser->batch->failed |= number == MEMO_NONE;
    return number;
}

bool series_find(struct line_parser *parser, struct slice raw,
                 uint32_t (*learn)(struct line_parser *parser, struct slice raw))
{
    uint32_t number = memo_find(&parser->series, key_of(parser, raw));

    if (number == MEMO_NONE)
        number = learn(parser, raw);
    if (number == MEMO_NONE)
        return false;
    memo_link(&parser->series, parser->latest, number);
    parser->latest = number;
    return true;
}
