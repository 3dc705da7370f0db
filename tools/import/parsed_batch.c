/* Grows a batch's arrays, and checks its names. */
#include "tools/import/parsed_batch.h"

#include "tools/import/record.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Room for a small file at the first try. */
#define FIRST_POINTS 1024

void parsed_batch_begin(struct parsed_batch *batch, size_t fault_limit)
{
    batch->count = batch->consumed = batch->fault_count = batch->words.length = 0;
    batch->bad_rows[false] = batch->bad_rows[true] = 0;
    batch->cells = (struct cell_counts){0};
    batch->footer = NULL;
    free(batch->integers);
    batch->integers = NULL;
    batch->fault_limit = fault_limit;
}

/* Keeps the old array if there is no memory for the new. */
static void *resize(struct parsed_batch *batch, void *array, size_t count, size_t size)
{
    void *resized = reallocarray(array, count, size);

    batch->failed |= !resized;
    return resized ? resized : array;
}

bool parsed_batch_grow(struct parsed_batch *batch, size_t extra)
{
    size_t capacity = batch->count + extra + batch->count / 2 + FIRST_POINTS;

    batch->tags = resize(batch, batch->tags, capacity, sizeof *batch->tags);
    batch->metrics = resize(batch, batch->metrics, capacity, sizeof *batch->metrics);
    batch->times = resize(batch, batch->times, capacity, sizeof *batch->times);
    batch->values = resize(batch, batch->values, capacity, sizeof *batch->values);
    if (batch->integers)
        batch->integers = resize(batch, batch->integers, capacity, sizeof *batch->integers);
    batch->capacity = batch->failed ? batch->capacity : capacity;
    return !batch->failed;
}

static bool integers_require(struct parsed_batch *batch)
{
    if (!batch->integers)
        batch->integers = calloc(batch->capacity, sizeof *batch->integers);
    batch->failed |= !batch->integers;
    return batch->integers != NULL;
}

void parsed_batch_set_large(struct parsed_batch *batch, tsdb_integer large)
{
    if (integers_require(batch))
        batch->integers[batch->count - 1] = large;
}

const char *parsed_batch_name(struct parsed_batch *batch, tsdb_kind kind, struct slice name, uint32_t *number)
{
    if (name_index_find(&batch->names[kind], name, number))
        return NULL;

    const char *fault = record_name_fault(name);
    batch->names_are_full |= batch->name_bytes_max > 0 &&
                             batch->names[TSDB_TAG].bytes + batch->names[TSDB_METRIC].bytes > batch->name_bytes_max;
    if (fault || (!batch->names_are_full && name_index_add(&batch->names[kind], name, number)))
        return fault;
    batch->failed = true;
    return "does not fit in memory";
}

bool parsed_batch_reject(struct parsed_batch *batch, struct fault fault, const char *format, ...)
{
    char words[PROBLEM_BYTES];
    va_list arguments;
    size_t count = batch->fault_count;

    if (batch->bad_rows[fault.is_limit]++ >= batch->faults_kept && batch->faults_kept > 0)
        return false;
    va_start(arguments, format);
    (void)vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);

    fault.words = batch->words.length;
    buffer_add(&batch->words, words, strlen(words) + 1);
    batch->failed |= batch->words.failed;
    /* The array doubles at each power of two. */
    if ((count & (count - 1)) == 0)
        batch->faults = resize(batch, batch->faults, 2 * count + 1, sizeof *batch->faults);
    if (!batch->failed)
        batch->faults[batch->fault_count++] = fault;
    return false;
}

void parsed_batch_free(struct parsed_batch *batch)
{
    name_index_free(&batch->names[TSDB_TAG]);
    name_index_free(&batch->names[TSDB_METRIC]);
    free(batch->tags);
    free(batch->metrics);
    free(batch->times);
    free(batch->values);
    free(batch->integers);
    free(batch->faults);
    buffer_free(&batch->words);
    *batch = (struct parsed_batch){0};
}

bool parsed_batch_append(struct parsed_batch *batch, const struct parsed_batch *points)
{
    size_t at = batch->count, count = points->count;

    if (count == 0 || !parsed_batch_reserve(batch, count) || (points->integers && !integers_require(batch)))
        return count == 0;
    memcpy(batch->tags + at, points->tags, count * sizeof *points->tags);
    memcpy(batch->metrics + at, points->metrics, count * sizeof *points->metrics);
    memcpy(batch->times + at, points->times, count * sizeof *points->times);
    memcpy(batch->values + at, points->values, count * sizeof *points->values);
    if (points->integers)
        memcpy(batch->integers + at, points->integers, count * sizeof *points->integers);
    else if (batch->integers)
        memset(batch->integers + at, 0, count * sizeof *batch->integers);
    batch->count += count;
    return true;
}
