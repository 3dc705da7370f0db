/* Names a histogram's series, adds its points, and begins and ends the series of its buckets. */
#include "tools/server/routes/prometheus/histogram.h"

#include "tools/output/result.h"
#include "tools/server/ingest/ingest.h"
#include "tools/server/routes/prometheus/bucket_index.h"
#include "tools/server/routes/prometheus/buckets.h"
#include "tools/server/routes/routes.h"
#include "tools/text/label_set.h"
#include "tools/text/number.h"

#include <stdlib.h>

#define COUNT_SUFFIX "_count"
#define SUM_SUFFIX "_sum"
#define BUCKET_SUFFIX "_bucket"

/* The memory that a bucket which was sent takes on its way: it is listed three times, and buffers grow by doubling. */
#define SENT_BUCKET_BYTES 128

static struct slice contents(const struct buffer *buffer)
{
    return (struct slice){buffer->bytes, buffer->length};
}

/* ---- Names ------------------------------------------------------------------------------------------------------- */

/* Gives the batch's number for writer->name, which is known to be valid. A failure is noted in the batch. */
static uint32_t name_number(struct histogram_writer *writer, tsdb_kind kind)
{
    struct parsed_batch *batch = writer->batch;
    uint32_t number = 0;

    batch->failed |= writer->name.failed || parsed_batch_name(batch, kind, contents(&writer->name), &number) != NULL;
    return number;
}

static uint32_t metric_number(struct histogram_writer *writer, uint32_t base, const char *suffix)
{
    writer->name.length = 0;
    buffer_add_text(&writer->name, name_index_at(&writer->batch->names[TSDB_METRIC], base).bytes);
    buffer_add_text(&writer->name, suffix);
    return name_number(writer, TSDB_METRIC);
}

/* Returns false if the tag has such a label already. */
static bool tag_write_with_range(struct histogram_writer *writer, const char *range, struct buffer *out)
{
    struct slice tag = name_index_at(&writer->batch->names[TSDB_TAG], writer->own_tag);

    out->length = 0;
    out->failed |= !label_set_read(tag, &writer->labels, &writer->texts);
    buffer_add(&writer->labels, &(struct label){slice_of(RANGE_LABEL), slice_of(range)}, sizeof(struct label));
    out->failed |= writer->labels.failed;
    return out->failed ||
           !label_set_write(out, (struct label *)writer->labels.bytes, writer->labels.length / sizeof(struct label));
}

static const char *names_find(struct histogram_writer *writer, const struct memo_entry *names)
{
    struct parsed_batch *batch = writer->batch;

    writer->own_tag = names->tag;
    if (!tag_write_with_range(writer, "0", &writer->tag) || !tag_write_with_range(writer, "1", &writer->name))
        return "a label " RANGE_LABEL " of its own";
    for (size_t i = 0; i < writer->labels.length / sizeof(struct label); i++)
        if (slices_are_equal(((const struct label *)writer->labels.bytes)[i].name, slice_of(BOUND_LABEL)))
            return "a label " BOUND_LABEL " of its own";
    if (writer->tag.length + 2 * (size_t)NUMBER_TEXT_BYTES > TSDB_NAME_MAX ||
        name_index_at(&batch->names[TSDB_METRIC], names->metric).length + strlen(BUCKET_SUFFIX) > TSDB_NAME_MAX)
        return "no room in its name or labels for those of its buckets";
    batch->failed |= writer->tag.failed || writer->name.failed;

    /* The two tags differ only where the range goes. */
    for (writer->range_at = 0;
         !batch->failed && writer->tag.bytes[writer->range_at] == writer->name.bytes[writer->range_at];)
        writer->range_at++;
    writer->count_metric = metric_number(writer, names->metric, COUNT_SUFFIX);
    writer->sum_metric = metric_number(writer, names->metric, SUM_SUFFIX);
    writer->bucket_metric = metric_number(writer, names->metric, BUCKET_SUFFIX);
    return NULL;
}

static struct slice tag_before_range(const struct histogram_writer *writer)
{
    return (struct slice){writer->tag.bytes, writer->range_at};
}

static struct slice tag_after_range(const struct histogram_writer *writer)
{
    return slice_from(contents(&writer->tag), writer->range_at + 1);
}

/* ---- The buckets that the database has --------------------------------------------------------------------------- */

/* A tag with further labels belongs to another histogram. */
static void stored_range_add(struct histogram_writer *writer, struct slice tag)
{
    struct slice before = tag_before_range(writer), after = tag_after_range(writer);
    struct bucket_range range;

    if (tag.length <= before.length + after.length || memcmp(tag.bytes, before.bytes, before.length) != 0 ||
        !slices_are_equal(slice_from(tag, tag.length - after.length), after))
        return;

    struct slice text = {tag.bytes + before.length, tag.length - before.length - after.length};
    if (bucket_range_parse(text, &range))
        buffer_add(&writer->earlier, &range, sizeof range);
}

static tsdb_status stored_ranges_read(struct histogram_writer *writer, tsdb_db *db, tsdb_cursor *cursor)
{
    tsdb_status status = TSDB_OK;
    size_t rows = 0;

    while (status == TSDB_OK && (status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0) {
        for (size_t i = 0; status == TSDB_OK && i < rows; i++) {
            const char *tag = NULL;
            status = tsdb_name(db, TSDB_TAG, tsdb_column_at(cursor, COLUMN_TAG)->ids[i], &tag);
            if (status == TSDB_OK && !is_stale_marker(tsdb_column_at(cursor, COLUMN_VALUE)->doubles[i]))
                stored_range_add(writer, slice_of(tag));
        }
    }
    return status;
}

/* Adds to writer->earlier the ranges of the buckets that had not ended before the time. */
static bool stored_ranges_find(struct histogram_writer *writer, int64_t time)
{
    struct http_context *http = writer->budget->http;
    struct slice before = tag_before_range(writer), after = tag_after_range(writer);
    const char *metric = name_index_at(&writer->batch->names[TSDB_METRIC], writer->bucket_metric).bytes;
    struct buffer *match = &writer->name;
    tsdb_cursor *cursor = NULL;

    /* The bucket's tag reads as conditions, with !="" in place of its range. */
    match->length = 0;
    buffer_add(match, before.bytes, before.length - strlen("=\""));
    buffer_add_text(match, "!=\"");
    buffer_add(match, after.bytes, after.length);

    const tsdb_selection selection = {.size = sizeof selection,
                                      .metrics = &metric,
                                      .metric_count = 1,
                                      .to = &time,
                                      .match = buffer_text(match),
                                      .flags = TSDB_SELECT_EXACT};
    if (match->failed)
        return budget_fail(writer->budget);

    const tsdb_reading reading = {.size = sizeof reading, .flags = TSDB_READ_LATEST};
    tsdb_status status = tsdb_read(http->services->db, &selection, &reading, &cursor);
    if (status == TSDB_OK)
        status = stored_ranges_read(writer, http->services->db, cursor);
    tsdb_cursor_close(cursor);

    /* Old points that cannot be read are no reason to refuse new ones. */
    return status != TSDB_NO_MEMORY || budget_fail(writer->budget);
}

/* ---- Points ------------------------------------------------------------------------------------------------------ */

static void bucket_put(struct histogram_writer *writer, struct bucket_range range, int64_t time, double value)
{
    struct slice before = tag_before_range(writer), after = tag_after_range(writer);

    writer->name.length = 0;
    buffer_add(&writer->name, before.bytes, before.length);
    bucket_range_format(&writer->name, range);
    buffer_add(&writer->name, after.bytes, after.length);
    parsed_batch_put(writer->batch, name_number(writer, TSDB_TAG), writer->bucket_metric, time, value);
}

/* Gives a point to each range of `some` that `others` lacks, and returns whether there was any. Both are sorted. */
static bool unshared_put(struct histogram_writer *writer, const struct buffer *some, const struct buffer *others,
                         int64_t time, double value)
{
    const struct bucket_range *ranges = (const struct bucket_range *)some->bytes;
    size_t before = writer->batch->count, size = sizeof *ranges;

    for (size_t i = 0; i < some->length / size; i++)
        if (others->length == 0 ||
            !bsearch(&ranges[i], others->bytes, others->length / size, size, bucket_ranges_compare))
            bucket_put(writer, ranges[i], time, value);
    return writer->batch->count > before;
}

/* Ends the buckets that are lost. A new bucket gets a 0 a nanosecond earlier, so that its first observations count as
 * an increase; but not if others are lost, since it may then have taken over their observations. */
static void changes_put(struct histogram_writer *writer, int64_t time)
{
    if (writer->earlier.length == 0)
        return;
    qsort(writer->earlier.bytes, writer->earlier.length / sizeof(struct bucket_range), sizeof(struct bucket_range),
          bucket_ranges_compare);
    if (!unshared_put(writer, &writer->earlier, &writer->ranges, time, number_of_bits(STALE_MARKER_BITS)))
        unshared_put(writer, &writer->ranges, &writer->earlier, time - 1, 0);
}

bool histogram_write(struct histogram_writer *writer, struct slice key, const struct memo_entry *names,
                     const Wire__Histogram *histogram, int64_t time, const char **fault)
{
    struct parsed_batch *batch = writer->batch;
    double sum = number_of_bits(histogram->sum_bits);
    size_t sent = histogram->n_negative_deltas + histogram->n_negative_counts + histogram->n_positive_deltas +
                  histogram->n_positive_counts + histogram->n_custom_bounds;

    /* The buffers serve the next histogram too, so only their growth is counted. */
    if (sent > writer->most_sent && !budget_take(writer->budget, (sent - writer->most_sent) * SENT_BUCKET_BYTES))
        return false;
    writer->most_sent = sent > writer->most_sent ? sent : writer->most_sent;

    writer->buckets.length = writer->ranges.length = writer->earlier.length = 0;
    *fault = is_stale_marker(sum) ? NULL : buckets_list(histogram, &writer->buckets);
    if (!*fault)
        *fault = names_find(writer, names);
    if (*fault || batch->failed)
        return true;

    const struct bucket *buckets = (const struct bucket *)writer->buckets.bytes;
    size_t count = writer->buckets.length / sizeof *buckets;
    for (size_t i = 0; i < count; i++)
        buffer_add(&writer->ranges, &buckets[i].range, sizeof buckets->range);
    if (writer->buckets.failed || writer->ranges.failed)
        return budget_fail(writer->budget);
    if (!bucket_index_swap(writer->budget->http->services->buckets, key, time, contents(&writer->ranges),
                           &writer->earlier) &&
        !stored_ranges_find(writer, time))
        return false;

    size_t points = 2 + 2 * count + writer->earlier.length / sizeof buckets->range, before = batch->count;
    if (writer->earlier.failed || !parsed_batch_reserve(batch, points))
        return budget_fail(writer->budget);
    parsed_batch_put(batch, writer->own_tag, writer->count_metric, time, count > 0 ? histogram_count(histogram) : sum);
    parsed_batch_put(batch, writer->own_tag, writer->sum_metric, time, sum);
    changes_put(writer, time);
    for (size_t i = 0; i < count; i++)
        bucket_put(writer, buckets[i].range, time, buckets[i].count);
    return budget_take(writer->budget, (batch->count - before) * POINT_BYTES);
}

void histogram_writer_free(struct histogram_writer *writer)
{
    struct buffer *buffers[] = {&writer->tag,     &writer->name,   &writer->labels, &writer->texts,
                                &writer->buckets, &writer->ranges, &writer->earlier};

    for (size_t i = 0; i < sizeof buffers / sizeof(struct buffer *); i++)
        buffer_free(buffers[i]);
}
