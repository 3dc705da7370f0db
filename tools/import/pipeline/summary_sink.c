/* Counts the points of each series, and finds their first and last times. */
#include "tools/import/pipeline/summary_sink.h"

static struct series_summary *series_summary_at(const struct summary_sink *summary, uint32_t number)
{
    return (struct series_summary *)(void *)summary->extents.bytes + number;
}

static import_status summary_sink_name(struct sink *sink, tsdb_kind kind, struct slice name, uint32_t *id,
                                       struct problem *problem)
{
    struct summary_sink *summary = (struct summary_sink *)sink;
    uint32_t known = summary->names[kind].count, next_id = 0;

    if (!name_index_add(&summary->names[kind], name, id))
        return PROBLEM_NO_MEMORY(problem);
    if (*id < known)
        return IMPORT_OK;

    import_status status = summary->next->name(summary->next, kind, name, &next_id, problem);
    buffer_add(&summary->next_ids[kind], &next_id, sizeof next_id);
    return summary->next_ids[kind].failed ? PROBLEM_NO_MEMORY(problem) : status;
}

/* NULL if memory runs out. */
static struct series_summary *series_summary_find(struct summary_sink *summary, uint32_t tag, uint32_t metric)
{
    uint32_t pair[] = {tag, metric}, known = summary->series.count, number = 0;

    if (!name_index_add(&summary->series, (struct slice){(const char *)pair, sizeof pair}, &number))
        return NULL;
    if (number == known)
        buffer_add(&summary->extents, &(struct series_summary){tag, metric, 0, INT64_MAX, INT64_MIN},
                   sizeof(struct series_summary));
    return summary->extents.failed ? NULL : series_summary_at(summary, number);
}

static import_status summary_sink_put(struct sink *sink, uint64_t turn, const struct parsed_batch *points,
                                      struct problem *problem)
{
    struct summary_sink *summary = (struct summary_sink *)sink;
    const uint32_t *tag_ids = (const void *)summary->next_ids[TSDB_TAG].bytes;
    const uint32_t *metric_ids = (const void *)summary->next_ids[TSDB_METRIC].bytes;
    struct series_summary *extent = NULL;

    (void)turn;
    for (size_t i = 0; i < points->count; i++) {
        uint32_t tag = points->tags[i], metric = points->metrics[i];

        /* Rows mostly name their series in the same order. */
        if (extent && extent + 1 < series_summary_at(summary, summary->series.count) && extent[1].metric == metric)
            extent++;
        if (!extent || extent->tag != tag || extent->metric != metric)
            extent = series_summary_find(summary, tag, metric);
        if (!extent)
            return PROBLEM_NO_MEMORY(problem);
        extent->count++;
        extent->first = points->times[i] < extent->first ? points->times[i] : extent->first;
        extent->last = points->times[i] > extent->last ? points->times[i] : extent->last;
        summary->first = extent->first < summary->first ? extent->first : summary->first;
        summary->last = extent->last > summary->last ? extent->last : summary->last;
        points->tags[i] = tag_ids[tag];
        points->metrics[i] = metric_ids[metric];
    }
    return summary->next->put(summary->next, summary->next->next_turn++, points, problem);
}

void summary_sink_free(struct summary_sink *summary)
{
    for (tsdb_kind kind = TSDB_TAG; kind <= TSDB_METRIC; kind++) {
        name_index_free(&summary->names[kind]);
        buffer_free(&summary->next_ids[kind]);
    }
    name_index_free(&summary->series);
    buffer_free(&summary->extents);
    *summary = summary_sink_empty(summary->next);
}

static void summary_sink_discard(struct sink *sink)
{
    struct summary_sink *summary = (struct summary_sink *)sink;

    summary->next->discard(summary->next);
    summary_sink_free(summary);
}

struct summary_sink summary_sink_empty(struct sink *next)
{
    return (struct summary_sink){
        .sink = {.name = summary_sink_name, .put = summary_sink_put, .discard = summary_sink_discard},
        .next = next,
        .first = INT64_MAX,
        .last = INT64_MIN};
}

struct series_summary summary_sink_at(const struct summary_sink *summary, uint32_t number, const char **tag,
                                      const char **metric)
{
    struct series_summary extent = *series_summary_at(summary, number);

    *tag = name_index_at(&summary->names[TSDB_TAG], extent.tag).bytes;
    *metric = name_index_at(&summary->names[TSDB_METRIC], extent.metric).bytes;
    return extent;
}
