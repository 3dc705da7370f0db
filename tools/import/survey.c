/* Counts the records of each series, and finds their first and last times. */
#include "tools/import/survey.h"

static struct extent *extent_at(const struct survey *survey, uint32_t number)
{
    return (struct extent *)(void *)survey->extents.bytes + number;
}

import_status survey_add(struct survey *survey, const struct record *record, struct problem *problem)
{
    struct buffer *key = &survey->key;
    uint32_t known = survey->series.count, number = 0;

    key->length = 0;
    buffer_add(key, record->tag.bytes, record->tag.length);
    buffer_add_byte(key, '\0');
    buffer_add(key, record->metric.bytes, record->metric.length);
    if (key->failed || !name_index_add(&survey->series, (struct slice){key->bytes, key->length}, &number))
        return PROBLEM_NO_MEMORY(problem);
    if (number == known)
        buffer_add(&survey->extents, &(struct extent){0, record->time, record->time}, sizeof(struct extent));
    if (survey->extents.failed)
        return PROBLEM_NO_MEMORY(problem);

    struct extent *extent = extent_at(survey, number);
    extent->count++;
    if (record->time < extent->first)
        extent->first = record->time;
    if (record->time > extent->last)
        extent->last = record->time;
    return IMPORT_OK;
}

struct extent survey_at(const struct survey *survey, uint32_t number, const char **tag, const char **metric)
{
    *tag = name_index_at(&survey->series, number).bytes;
    *metric = *tag + strlen(*tag) + 1;
    return *extent_at(survey, number);
}

void survey_free(struct survey *survey)
{
    name_index_free(&survey->series);
    buffer_free(&survey->extents);
    buffer_free(&survey->key);
}
