/* Counts the points of each series, and finds their first and last times. */
#include "tools/import/survey.h"

static struct extent *extent_at(const struct survey *survey, uint32_t number)
{
    return (struct extent *)(void *)survey->extents.bytes + number;
}

static import_status survey_name(struct outlet *outlet, tsdb_kind kind, struct slice name, uint32_t *id,
                                 struct problem *problem)
{
    return name_index_add(&((struct survey *)outlet)->names[kind], name, id) ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);
}

/* NULL if memory runs out. */
static struct extent *extent_find(struct survey *survey, uint32_t tag, uint32_t metric)
{
    uint32_t pair[] = {tag, metric}, known = survey->series.count, number = 0;

    if (!name_index_add(&survey->series, (struct slice){(const char *)pair, sizeof pair}, &number))
        return NULL;
    if (number == known)
        buffer_add(&survey->extents, &(struct extent){tag, metric, 0, INT64_MAX, INT64_MIN}, sizeof(struct extent));
    return survey->extents.failed ? NULL : extent_at(survey, number);
}

static import_status survey_put(struct outlet *outlet, uint64_t turn, const struct harvest *points,
                                struct problem *problem)
{
    struct survey *survey = (struct survey *)outlet;
    struct extent *extent = NULL;

    (void)turn;
    for (size_t i = 0; i < points->count; i++) {
        uint32_t tag = points->tags[i], metric = points->metrics[i];

        /* Rows mostly name their series in the same order. */
        if (extent && extent + 1 < extent_at(survey, survey->series.count) && extent[1].metric == metric)
            extent++;
        if (!extent || extent->tag != tag || extent->metric != metric)
            extent = extent_find(survey, tag, metric);
        if (!extent)
            return PROBLEM_NO_MEMORY(problem);
        extent->count++;
        extent->first = points->times[i] < extent->first ? points->times[i] : extent->first;
        extent->last = points->times[i] > extent->last ? points->times[i] : extent->last;
    }
    return IMPORT_OK;
}

static void survey_discard(struct outlet *outlet)
{
    struct survey *survey = (struct survey *)outlet;

    name_index_free(&survey->names[TSDB_TAG]);
    name_index_free(&survey->names[TSDB_METRIC]);
    name_index_free(&survey->series);
    buffer_free(&survey->extents);
}

struct survey survey_empty(void)
{
    return (struct survey){.outlet = {.name = survey_name, .put = survey_put, .discard = survey_discard}};
}

struct extent survey_at(const struct survey *survey, uint32_t number, const char **tag, const char **metric)
{
    struct extent extent = *extent_at(survey, number);

    *tag = name_index_at(&survey->names[TSDB_TAG], extent.tag).bytes;
    *metric = name_index_at(&survey->names[TSDB_METRIC], extent.metric).bytes;
    return extent;
}
