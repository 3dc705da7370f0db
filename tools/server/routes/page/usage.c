/* The route of usage: the metrics, the labels and the labels' values that have the most series, and the most points. */
#include "tools/import/name_index.h"
#include "tools/output/result.h"
#include "tools/server/http/memory_budget.h"
#include "tools/server/routes/prometheus/library_calls.h"
#include "tools/server/routes/query/effort.h"
#include "tools/server/routes/query/headers.h"
#include "tools/server/routes/routes.h"
#include "tools/text/escape.h"

#include <inttypes.h>
#include <stdlib.h>

/* Of each kind, by each measure. It is as many as a screen shows. */
#define LISTED 20

/* A name's place in its table and its tally, both of which grow by doubling. */
#define NAME_OVERHEAD_BYTES 128

enum kind { KIND_TOTAL, KIND_METRIC, KIND_LABEL, KIND_VALUE, KINDS };

struct tally {
    uint64_t series, points;
    uint32_t values; /* of a label */
    uint32_t name;
};

struct ranking {
    struct name_index names; /* that of a value is its label's, a NUL, and the value */
    struct buffer tallies;   /* struct tally, by the name's number until they are sorted */
};

struct usage {
    struct memory_budget budget;
    struct ranking rankings[KINDS];
    struct buffer pair;
};

/* ---- Counting ---------------------------------------------------------------------------------------------------- */

static bool tally_add(struct usage *usage, enum kind kind, struct slice name, struct tally more)
{
    struct ranking *ranking = &usage->rankings[kind];
    uint32_t number = 0, before = ranking->names.count;

    if (!name_index_add(&ranking->names, name, &number))
        return budget_fail(&usage->budget);
    if (number == before)
        buffer_add(&ranking->tallies, &(struct tally){.name = number}, sizeof(struct tally));
    if (ranking->tallies.failed)
        return budget_fail(&usage->budget);

    struct tally *tally = (struct tally *)ranking->tallies.bytes + number;
    tally->series += more.series;
    tally->points += more.points;
    tally->values += more.values;
    return number < before || budget_take(&usage->budget, name.length + NAME_OVERHEAD_BYTES);
}

static bool label_add(struct usage *usage, tsdb_label label, struct tally more)
{
    const struct name_index *values = &usage->rankings[KIND_VALUE].names;
    const uint32_t before = values->count;
    struct buffer *pair = &usage->pair;

    pair->length = 0;
    buffer_add(pair, label.name, strlen(label.name) + 1);
    buffer_add_text(pair, label.value);
    if (pair->failed)
        return budget_fail(&usage->budget);
    if (!tally_add(usage, KIND_VALUE, (struct slice){pair->bytes, pair->length}, more))
        return false;
    more.values = values->count - before;
    return tally_add(usage, KIND_LABEL, slice_of(label.name), more);
}

static bool tag_add(struct usage *usage, uint32_t id, struct tally more)
{
    struct http_context *http = usage->budget.http;
    const char *tag = NULL;
    tsdb_label *labels = NULL;
    size_t count = 0;

    bool going = call_succeeded(http, tsdb_name(http->services->db, TSDB_TAG, id, &tag)) &&
                 call_succeeded(http, tsdb_tag_split(tag, &labels, &count));
    for (size_t i = 0; going && i < count; i++)
        going = label_add(usage, labels[i], more);
    tsdb_labels_free(labels);
    return going && tally_add(usage, KIND_TOTAL, slice_of(""), more);
}

/* A tag's series lie together, so it is split into its labels once for all of them. */
static bool batch_add(struct usage *usage, const tsdb_cursor *cursor, size_t rows)
{
    struct http_context *http = usage->budget.http;
    const uint32_t *tags = tsdb_column_at(cursor, COLUMN_TAG)->ids,
                   *metrics = tsdb_column_at(cursor, COLUMN_METRIC)->ids;
    const int64_t *counts = tsdb_column_at(cursor, COLUMN_SERIES_COUNT)->integers;
    struct tally of_tag = {0};
    bool going = true;

    for (size_t row = 0; going && row < rows; row++) {
        const struct tally one = {.series = 1, .points = (uint64_t)counts[row]};
        const char *metric = NULL;
        going = call_succeeded(http, tsdb_name(http->services->db, TSDB_METRIC, metrics[row], &metric)) &&
                tally_add(usage, KIND_METRIC, slice_of(metric), one);
        of_tag.series++;
        of_tag.points += one.points;
        if (going && (row + 1 == rows || tags[row + 1] != tags[row])) {
            going = tag_add(usage, tags[row], of_tag);
            of_tag = (struct tally){0};
        }
    }
    return going;
}

static bool series_add(struct usage *usage)
{
    struct http_context *http = usage->budget.http;
    const tsdb_selection all = {.size = sizeof all, .progress = call_keeps_going, .progress_context = http};
    tsdb_cursor *cursor = NULL;
    bool going = call_succeeded(http, tsdb_series(http->services->db, &all, &cursor));

    for (size_t rows = 1; going && rows > 0;)
        going = call_is_wanted(http) && call_succeeded(http, tsdb_next(cursor, &rows)) &&
                (rows == 0 || batch_add(usage, cursor, rows));
    tsdb_cursor_close(cursor);
    return going;
}

/* ---- Listing ----------------------------------------------------------------------------------------------------- */

static int most_first(uint64_t left, uint64_t right)
{
    return (left < right) - (left > right);
}

static int points_compare(const void *left, const void *right)
{
    const struct tally *one = left, *other = right;

    return one->points != other->points ? most_first(one->points, other->points) : most_first(other->name, one->name);
}

static int series_compare(const void *left, const void *right)
{
    const struct tally *one = left, *other = right;

    return one->series != other->series ? most_first(one->series, other->series) : points_compare(left, right);
}

static void row_write(struct buffer *out, enum kind kind, struct slice name, struct tally tally, double point_bytes)
{
    static const char *const kinds[] = {"total", "metric", "label", "value"};
    const struct slice first = slice_of(name.bytes);

    buffer_add_format(out, "{\"kind\":\"%s\",\"name\":", kinds[kind]);
    escape_json(out, first);
    if (kind == KIND_LABEL)
        buffer_add_format(out, ",\"values\":%" PRIu32, tally.values);
    if (kind == KIND_VALUE) {
        buffer_add_text(out, ",\"value\":");
        escape_json(out, slice_from(name, first.length + 1));
    }
    buffer_add_format(out, ",\"series\":%" PRIu64 ",\"points\":%" PRIu64 ",\"estimated_bytes\":%.0f}\n", tally.series,
                      tally.points, (double)tally.points * point_bytes);
}

/* Writes those with the most series, and then as many of the others as have the most points. */
static void ranking_write(struct buffer *out, enum kind kind, struct ranking *ranking, double point_bytes)
{
    struct tally *tallies = (struct tally *)ranking->tallies.bytes;
    const size_t count = ranking->names.count;

    for (size_t i = 0; i < count && i < (size_t)2 * LISTED; i++) {
        if (i % LISTED == 0)
            qsort(tallies + i, count - i, sizeof *tallies, i == 0 ? series_compare : points_compare);
        row_write(out, kind, name_index_at(&ranking->names, tallies[i].name), tallies[i], point_bytes);
    }
}

void route_usage(struct http_context *http)
{
    struct usage usage = {.budget = {.http = http, .remedy = "the labels have too many values to rank"}};
    const struct effort start = effort_so_far();
    tsdb_stats sizes = {.size = sizeof sizes};
    struct buffer out = {0};

    if (series_add(&usage) && call_succeeded(http, tsdb_get_sizes(http->services->db, &sizes))) {
        /* Series share chunks, so no series has a size of its own. Each point is given the mean. */
        const struct tally *total = (const struct tally *)usage.rankings[KIND_TOTAL].tallies.bytes;
        for (enum kind kind = 0; total && kind < KINDS; kind++)
            ranking_write(&out, kind, &usage.rankings[kind], (double)sizes.chunk_bytes / (double)total->points);
        effort_header_add(http, effort_since(start));
        http_respond(http, HTTP_OK, format_types[FORMAT_JSON], &out);
    }
    for (enum kind kind = 0; kind < KINDS; kind++) {
        name_index_free(&usage.rankings[kind].names);
        buffer_free(&usage.rankings[kind].tallies);
    }
    buffer_free(&usage.pair);
}
