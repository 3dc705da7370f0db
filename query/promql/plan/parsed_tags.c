/* Reads each tag, splits it, and numbers its names and values. */
#include "query/promql/plan/parsed_tags.h"

#include "codec_gpu/format/series.h"
#include "engine/index/labels.h"

#define PLAIN_SET_START "{" PLAIN_LABEL "="
/* A few milliseconds of reading. */
#define TAGS_PER_REPORT 4096

bool tag_looks_plain(struct bytes tag)
{
    struct labels parsed;

    if (tag.size <= strlen(PLAIN_SET_START) || memcmp(tag.data, PLAIN_SET_START, strlen(PLAIN_SET_START)) != 0)
        return false;
    labels_parse(tag, &parsed);
    return parsed.count == 1;
}

static tsdb_status tag_add(struct parsed_tags *tags, struct bytes text)
{
    struct label_sets *labels = &tags->labels;
    struct labels parsed;

    labels_parse(text, &parsed);
    if (LIST_RESERVE(&tags->pairs, parsed.count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    for (const char *name = parsed.texts, *value; parsed.count-- > 0; name = value + strlen(value) + 1) {
        const uint32_t symbol = symbol_of(labels, strcmp(name, TSDB_METRIC_LABEL) ? name : RENAMED_METRIC_LABEL);
        value = name + strlen(name) + 1;
        tags->pairs.items[tags->pairs.count++] = (struct label_pair){symbol, symbol_of(labels, value)};
    }
    tags->any_looks_plain |= tag_looks_plain(text);
    return labels->status == TSDB_OK ? LIST_PUSH(&tags->ends, (uint32_t)tags->pairs.count) : labels->status;
}

tsdb_status parsed_tags_read(struct name_view *view, const uint64_t *series, uint32_t count, struct progress *progress,
                             struct parsed_tags **read)
{
    struct parsed_tags *tags = *read = calloc(1, sizeof *tags);

    if (!tags)
        return FAIL_NO_MEMORY();
    label_sets_init(&tags->labels);
    tsdb_status status = tags->labels.status;
    for (uint32_t row = 0; status == TSDB_OK && row < count; row++) {
        struct bytes text;
        if (row > 0 && series_tag(series[row]) == series_tag(series[row - 1]))
            continue;
        if ((status = name_view_read(view, series_tag(series[row]), &text)) == TSDB_OK)
            status = tag_add(tags, text);
        if (status == TSDB_OK && tags->ends.count % TAGS_PER_REPORT == 0)
            status = progress_report(progress, 0);
    }
    if (status != TSDB_OK) {
        parsed_tags_free(tags);
        *read = NULL;
    }
    return status;
}

uint64_t parsed_tags_bytes(const struct parsed_tags *tags)
{
    return tags ? tags->labels.bytes + tags->pairs.capacity * sizeof *tags->pairs.items +
                      tags->ends.capacity * sizeof *tags->ends.items
                : 0;
}

void parsed_tags_free(struct parsed_tags *tags)
{
    if (!tags)
        return;
    label_sets_free(&tags->labels);
    free(tags->pairs.items);
    free(tags->ends.items);
    free(tags);
}
