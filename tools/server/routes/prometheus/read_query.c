/* Narrows a query by the stored names, tests each series by the names that it is shown with, and reads its points. */
#include "tools/server/routes/prometheus/read_query.h"

#include "tools/output/result.h"
#include "tools/server/routes/prometheus/library_calls.h"
#include "tools/server/routes/prometheus/snappy_body.h"
#include "tools/server/routes/routes.h"

#include <stdlib.h>

/* Asking about an interruption may cost a system call, which is about as much as trying this many names. */
#define NAMES_PER_CHECK 16
/* Of metrics that differ from a name only where it has underscores. There is seldom a second. */
#define CANDIDATES_MAX 64

/* The metrics that are worth trying. */
struct candidates {
    bool are_all;
    size_t count;
    uint32_t ids[CANDIDATES_MAX];
};

/* The series that a cursor is in. */
struct position {
    uint32_t tag_id, metric_id;
    const char *tag, *metric;
    struct stored_bucket bucket; /* has no tag unless the series goes into a classic histogram */
    bool wanted;
};

/* ---- Selecting --------------------------------------------------------------------------------------------------- */

/* Returns whether any time can lie between the bounds. */
static bool times_select(struct remote_read *reading, int64_t first, int64_t last)
{
    bool from_fits = !__builtin_mul_overflow(first, NANOSECONDS_PER_MILLISECOND, &reading->from);
    bool to_fits = last < INT64_MAX && !__builtin_mul_overflow(last + 1, NANOSECONDS_PER_MILLISECOND, &reading->to);

    reading->selection.from = from_fits ? &reading->from : NULL;
    reading->selection.to = to_fits ? &reading->to : NULL;
    return first <= last && (from_fits || first < 0) && (to_fits || last > 0);
}

/* Tries the matchers on the labels that naming_show or naming_show_metric has just made. */
static bool name_try(struct remote_read *reading, bool shown, enum matcher_scope scope, bool *pass)
{
    if (!shown)
        return budget_fail(&reading->budget);
    return (++reading->names_tried % NAMES_PER_CHECK != 0 || call_is_wanted(reading->http)) &&
           matchers_try(reading->matchers, &reading->naming, scope, pass);
}

static bool name_list(struct remote_read *reading, struct buffer *list, const char *name)
{
    buffer_add(list, &name, sizeof name);
    return !list->failed || budget_fail(&reading->budget);
}

/* Most queries name their metric, and the library's index then finds the few that may be respelled as that. */
static bool candidates_find(struct remote_read *reading, struct candidates *found)
{
    struct slice shown = matchers_metric(reading->matchers);
    tsdb_db *db = reading->http->services->db;
    struct buffer glob = {0};
    uint32_t id = 0;

    *found = (struct candidates){.are_all = true};
    if (shown.length == 0)
        return true;
    naming_add_metric_glob(&reading->naming, shown, &glob);

    const char *pattern = buffer_text(&glob);
    bool going = glob.failed ? budget_fail(&reading->budget)
                             : call_succeeded(reading->http, tsdb_find(db, TSDB_METRIC, pattern, found->ids,
                                                                       CANDIDATES_MAX, &found->count));

    /* A metric that has the glob's very text as its name hides those that the glob matches. */
    found->are_all = found->count > CANDIDATES_MAX ||
                     (strpbrk(pattern, "*?\\") && tsdb_lookup(db, TSDB_METRIC, pattern, &id) != TSDB_NOT_FOUND);
    buffer_free(&glob);
    return going;
}

static bool metric_try(struct remote_read *reading, uint32_t id)
{
    const char *metric;
    bool pass = false;

    return call_succeeded(reading->http, tsdb_name(reading->http->services->db, TSDB_METRIC, id, &metric)) &&
           name_try(reading, naming_show_metric(&reading->naming, metric), ON_METRIC, &pass) &&
           (!pass || name_list(reading, &reading->metrics, metric));
}

static bool all_metrics_try(struct remote_read *reading)
{
    tsdb_db *db = reading->http->services->db;
    tsdb_stats stats = {.size = sizeof stats};
    struct buffer ids = {0};
    size_t count = 0;
    bool going = call_succeeded(reading->http, tsdb_get_sizes(db, &stats));

    /* A list that is full may lack the metrics that have just come. */
    for (size_t room = stats.metrics + 1; going; room *= 2) {
        going = (buffer_reserve(&ids, room * sizeof(uint32_t)) || budget_fail(&reading->budget)) &&
                call_succeeded(reading->http, tsdb_complete(db, TSDB_METRIC, "", (uint32_t *)ids.bytes, room, &count));
        if (count < room)
            break;
    }
    for (size_t i = 0; going && i < count; i++)
        going = metric_try(reading, ((const uint32_t *)ids.bytes)[i]);
    buffer_free(&ids);
    return going;
}

static bool metrics_select(struct remote_read *reading)
{
    struct candidates found;
    bool going = candidates_find(reading, &found) && (!found.are_all || all_metrics_try(reading));

    for (size_t i = 0; going && !found.are_all && i < found.count; i++)
        going = metric_try(reading, found.ids[i]);
    reading->selection.metrics = (const char *const *)reading->metrics.bytes;
    reading->selection.metric_count = reading->metrics.length / sizeof(const char *);
    return going;
}

static bool position_move(struct remote_read *reading, struct position *at, uint32_t tag_id, uint32_t metric_id)
{
    tsdb_db *db = reading->http->services->db;

    *at = (struct position){.tag_id = tag_id, .metric_id = metric_id};
    return call_succeeded(reading->http, tsdb_name(db, TSDB_TAG, tag_id, &at->tag)) &&
           call_succeeded(reading->http, tsdb_name(db, TSDB_METRIC, metric_id, &at->metric)) &&
           (matchers_mention(reading->matchers, RANGE_LABEL) ||
            cumulative_recognise(&reading->cumulative, at->tag, at->metric, &at->bucket)) &&
           name_try(reading, naming_show(&reading->naming, at->tag, at->metric, true),
                    at->bucket.tag ? ON_LABELS_BUT_BOUND : ON_LABELS, &at->wanted);
}

/* Lists the tags that are wanted, so that the points of the others are not read. With `begins`, it begins each series
 * that is wanted instead. */
static bool series_select(struct remote_read *reading, bool begins)
{
    tsdb_cursor *cursor = NULL;
    struct position at = {0};
    size_t rows = 0;
    bool going =
        call_succeeded(reading->http, tsdb_list_series(reading->http->services->db, &reading->selection, &cursor));

    while (going && (going = call_succeeded(reading->http, tsdb_next(cursor, &rows))) && rows > 0) {
        const uint32_t *tags = tsdb_column_at(cursor, COLUMN_TAG)->ids;
        const uint32_t *metrics = tsdb_column_at(cursor, COLUMN_METRIC)->ids;

        for (size_t row = 0; going && row < rows; row++) {
            if (begins || !at.wanted || tags[row] != at.tag_id)
                going = position_move(reading, &at, tags[row], metrics[row]) &&
                        (!at.wanted || (begins ? read_response_begin_series(&reading->response, at.tag, at.metric)
                                               : name_list(reading, &reading->tags, at.tag)));
        }
    }
    tsdb_cursor_close(cursor);
    return going;
}

/* ---- Reading ----------------------------------------------------------------------------------------------------- */

static bool batch_take(struct remote_read *reading, const tsdb_cursor *cursor, size_t rows, struct position *at)
{
    const uint32_t *tags = tsdb_column_at(cursor, COLUMN_TAG)->ids;
    const uint32_t *metrics = tsdb_column_at(cursor, COLUMN_METRIC)->ids;
    const int64_t *times = tsdb_column_at(cursor, COLUMN_TIME)->integers;
    const double *values = tsdb_column_at(cursor, COLUMN_VALUE)->doubles;
    bool going = call_is_wanted(reading->http);

    for (size_t first = 0, end = 1; going && first < rows; first = end++) {
        while (end < rows && tags[end] == tags[first] && metrics[end] == metrics[first])
            end++;
        if (!at->tag || tags[first] != at->tag_id || metrics[first] != at->metric_id)
            going =
                position_move(reading, at, tags[first], metrics[first]) &&
                (!at->wanted || at->bucket.tag || read_response_begin_series(&reading->response, at->tag, at->metric));
        if (going && at->wanted && at->bucket.tag)
            going =
                cumulative_add_points(&reading->cumulative, &at->bucket, times + first, values + first, end - first);
        else if (going && at->wanted)
            going = read_response_add_points(&reading->response, times + first, values + first, end - first);
    }
    return going;
}

static bool points_read(struct remote_read *reading)
{
    tsdb_cursor *cursor = NULL;
    struct position at = {0};
    size_t rows = 0;
    bool going =
        call_succeeded(reading->http, tsdb_read(reading->http->services->db, &reading->selection, NULL, &cursor));

    while (going && (going = call_succeeded(reading->http, tsdb_next(cursor, &rows))) && rows > 0)
        going = batch_take(reading, cursor, rows, &at);
    tsdb_cursor_close(cursor);
    return going && cumulative_end_query(&reading->cumulative, reading->matchers);
}

/* Moves the selected metrics that have stored buckets to the front of their list, and counts them. */
static bool histogram_metrics_find(struct remote_read *reading, size_t *count)
{
    const char **metrics = (const char **)reading->metrics.bytes;
    tsdb_db *db = reading->http->services->db;
    tsdb_selection selection = reading->selection;
    tsdb_cursor *cursor = NULL;
    size_t rows = 0;

    selection.matchers = &(tsdb_matcher){RANGE_LABEL, TSDB_MATCH_NOT_EQUAL, ""};
    selection.matcher_count = 1;

    bool going = call_succeeded(reading->http, tsdb_list_metrics(db, &selection, &cursor));
    while (going && (going = call_succeeded(reading->http, tsdb_next(cursor, &rows))) && rows > 0) {
        for (size_t row = 0; going && row < rows; row++) {
            const char *name = NULL;
            going =
                call_succeeded(reading->http, tsdb_name(db, TSDB_METRIC, tsdb_column_at(cursor, 0)->ids[row], &name));
            for (size_t i = *count; going && i < selection.metric_count; i++)
                if (strcmp(metrics[i], name) == 0) {
                    metrics[i] = metrics[*count];
                    metrics[(*count)++] = name;
                }
        }
    }
    tsdb_cursor_close(cursor);
    return going;
}

/* Begins the series of the metrics that have no native histograms, and leaves only the others selected. */
static bool plain_metrics_begin(struct remote_read *reading)
{
    tsdb_selection *selection = &reading->selection;
    size_t histograms = 0;

    if (!matchers_mention(reading->matchers, RANGE_LABEL) && !histogram_metrics_find(reading, &histograms))
        return false;
    selection->metrics += histograms;
    selection->metric_count -= histograms;

    bool going = selection->metric_count == 0 || series_select(reading, true);
    selection->metrics -= histograms;
    selection->metric_count = histograms;
    return going;
}

/* To the library an empty list of names means all of them, so the query ends as soon as a list turns out empty. */
static bool query_read(struct remote_read *reading, const Wire__Query *query)
{
    tsdb_selection *selection = &reading->selection;

    *selection = (tsdb_selection){.size = sizeof *selection,
                                  .flags = TSDB_SELECT_EXACT,
                                  .progress = call_keeps_going,
                                  .progress_context = reading->http,
                                  .snapshot = reading->snapshot};
    reading->tags.length = reading->metrics.length = 0;
    if (!times_select(reading, query->first_millisecond, query->last_millisecond))
        return true;
    if (!metrics_select(reading))
        return false;
    if (selection->metric_count == 0)
        return true;

    bool loose = false;
    if (!matchers_push_down(reading->matchers, &reading->naming, selection, &loose))
        return false;
    if (reading->snapshot && !plain_metrics_begin(reading))
        return false;
    if (selection->metric_count == 0 || !loose)
        return selection->metric_count == 0 || points_read(reading);
    if (!series_select(reading, false))
        return false;
    selection->tags = (const char *const *)reading->tags.bytes;
    selection->tag_count = reading->tags.length / sizeof(const char *);
    selection->matcher_count = 0;
    return selection->tag_count == 0 || points_read(reading);
}

bool read_query_gather(struct remote_read *reading, const Wire__Query *query)
{
    bool going = matchers_create(&reading->budget, query, &reading->matchers) && call_is_wanted(reading->http) &&
                 query_read(reading, query);

    matchers_free(reading->matchers);
    return going;
}

struct remote_read *remote_read_create(struct http_context *http, bool verbatim)
{
    struct remote_read *reading = malloc(sizeof *reading);

    if (reading)
        *reading = (struct remote_read){.http = http,
                                        .budget = {.http = http, .remedy = "select fewer series or a shorter time"},
                                        .arena = {.budget = &reading->budget},
                                        .naming = {.verbatim = verbatim},
                                        .response = {.budget = &reading->budget, .naming = &reading->naming},
                                        .cumulative = {.response = &reading->response}};
    return reading;
}

void remote_read_free(struct remote_read *reading)
{
    read_response_free(&reading->response);
    cumulative_free(&reading->cumulative);
    naming_free(&reading->naming);
    buffer_free(&reading->tags);
    buffer_free(&reading->metrics);
    arena_free(&reading->arena);
    tsdb_snapshot_close(reading->snapshot);
    free(reading);
}
