/* Counts each tag's points, joins small tags whose ids are neighbours, and slices large ones by time. */
#include "tools/duckdb/parts.h"

#include "tools/output/result.h"

#include <stdlib.h>

/* A part of this many rows takes about a millisecond, and its columns fit a processor's cache. */
#define PART_ROWS 262144
/* Slices decode the vectors at their edges twice, so they are larger. */
#define SLICE_ROWS 1048576

enum { COLUMN_FIRST = COLUMN_SERIES_COUNT + 1, COLUMN_LAST };

struct tag_extent {
    uint32_t id;
    uint64_t rows;
    int64_t first_time, last_time;
};

static void extent_join(struct tag_extent *into, struct tag_extent other)
{
    into->first_time = into->rows == 0 || other.first_time < into->first_time ? other.first_time : into->first_time;
    into->last_time = into->rows == 0 || other.last_time > into->last_time ? other.last_time : into->last_time;
    into->rows += other.rows;
}

static bool extents_list(tsdb_db *db, const tsdb_selection *selection, struct buffer *extents, struct failure *failure)
{
    struct tag_extent tag = {0};
    tsdb_cursor *cursor = NULL;
    size_t rows = 1;
    bool is_sound = library_succeeded(failure, tsdb_series(db, selection, &cursor));

    while (is_sound && rows > 0 && (is_sound = library_succeeded(failure, tsdb_next(cursor, &rows)))) {
        for (size_t row = 0; row < rows; row++) {
            const struct tag_extent series = {tsdb_column_at(cursor, COLUMN_TAG)->ids[row],
                                              (uint64_t)tsdb_column_at(cursor, COLUMN_SERIES_COUNT)->integers[row],
                                              tsdb_column_at(cursor, COLUMN_FIRST)->integers[row],
                                              tsdb_column_at(cursor, COLUMN_LAST)->integers[row]};
            if (series.id != tag.id) {
                buffer_add(extents, &tag, tag.rows ? sizeof tag : 0);
                tag = (struct tag_extent){.id = series.id};
            }
            extent_join(&tag, series);
        }
    }
    buffer_add(extents, &tag, tag.rows ? sizeof tag : 0);
    tsdb_cursor_close(cursor);
    return is_sound;
}

static int by_id(const void *left, const void *right)
{
    const uint32_t a = ((const struct tag_extent *)left)->id, b = ((const struct tag_extent *)right)->id;
    return (a > b) - (a < b);
}

static void slices_add(struct parts *parts, size_t first_tag, size_t tag_count, struct tag_extent extent)
{
    const uint64_t span = (uint64_t)extent.last_time - (uint64_t)extent.first_time,
                   each = span / (extent.rows / SLICE_ROWS + 1);

    for (uint64_t done = 0;; done += each + 1) {
        const uint64_t start = (uint64_t)extent.first_time + done;
        const bool is_last = span - done <= each;
        const struct part part = {first_tag, tag_count, (int64_t)start,
                                  is_last ? extent.last_time : (int64_t)(start + each)};
        buffer_add(&parts->items, &part, sizeof part);
        if (is_last)
            break;
    }
}

bool parts_cut(tsdb_db *db, const tsdb_selection *selection, struct parts *parts, struct failure *failure)
{
    struct buffer listed = {0};
    bool is_sound = extents_list(db, selection, &listed, failure);
    struct tag_extent *tags = (struct tag_extent *)listed.bytes, joined = {0};
    const size_t count = listed.length / sizeof *tags;

    /* Chunks hold tags whose ids are neighbours. */
    if (count > 0)
        qsort(tags, count, sizeof *tags, by_id);
    for (size_t i = 0, first = 0; is_sound && i < count; i++) {
        const char *name = NULL;
        is_sound = library_succeeded(failure, tsdb_name(db, TSDB_TAG, tags[i].id, &name));
        buffer_add(&parts->tags, (const void *)&name, sizeof name);
        extent_join(&joined, tags[i]);
        if (i + 1 == count || joined.rows + tags[i + 1].rows > PART_ROWS) {
            slices_add(parts, first, i + 1 - first, joined);
            joined.rows = 0;
            first = i + 1;
        }
    }
    is_sound =
        is_sound && memory_sufficed(failure, listed.failed || parts->tags.failed || parts->items.failed ? NULL : parts);
    buffer_free(&listed);
    return is_sound;
}

/* The tags are stored, so none is taken for a glob. */
void part_select(const struct parts *parts, size_t index, tsdb_selection *selection, int64_t *end)
{
    const struct part *part = (const struct part *)parts->items.bytes + index;

    selection->tags = (const char *const *)parts->tags.bytes + part->first_tag;
    selection->tag_count = part->tag_count;
    selection->from = &part->first_time;
    *end = part->last_time < INT64_MAX ? part->last_time + 1 : 0;
    selection->to = part->last_time < INT64_MAX ? end : NULL;
}

void parts_free(struct parts *parts)
{
    buffer_free(&parts->tags);
    buffer_free(&parts->items);
}
