/* The routes that list series, labels and a label's values. Each joins what its selectors find in the series index. */
#include "tools/import/name_index.h"
#include "tools/server/http/memory_budget.h"
#include "tools/server/routes/prometheus/api/parameters.h"
#include "tools/server/routes/prometheus/api/result_json.h"
#include "tools/server/routes/prometheus/library_calls.h"
#include "tools/server/routes/prometheus/naming.h"
#include "tools/server/routes/routes.h"
#include "tools/text/escape.h"
#include "tools/text/timestamp.h"

#include <stdlib.h>

#define SELECTOR_PARAMETER "match[]"

/* An item is kept once and written once, with its quotes, into a buffer that grows by doubling. */
#define ITEM_COPIES 3
#define ITEM_OVERHEAD_BYTES 64

struct listing {
    struct http_context *http;
    enum { LIST_SERIES, LIST_LABELS, LIST_VALUES } kind;
    const char *label; /* whose values are listed */
    uint64_t limit;

    struct memory_budget budget;
    struct naming naming;
    struct buffer text;
    struct name_index items; /* a series is the names and values of its labels, each with a NUL */
};

static bool item_add(struct listing *listing, struct slice item)
{
    uint32_t number = 0, before = listing->items.count;

    if (!name_index_add(&listing->items, item, &number))
        return budget_fail(&listing->budget);
    return number < before || budget_take(&listing->budget, ITEM_COPIES * item.length + ITEM_OVERHEAD_BYTES);
}

static bool cell_read(struct listing *listing, const tsdb_column *column, size_t row, const char **text)
{
    if (column->type == TSDB_TYPE_LABEL) {
        *text = column->texts[row];
        return true;
    }
    tsdb_kind kind = column->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC;
    return call_succeeded(listing->http, tsdb_name(listing->http->services->db, kind, column->ids[row], text));
}

static bool row_add(struct listing *listing, const tsdb_cursor *cursor, size_t row)
{
    const char *first = NULL, *metric = NULL;

    if (!cell_read(listing, tsdb_column_at(cursor, 0), row, &first))
        return false;
    if (listing->kind == LIST_LABELS && tsdb_column_at(cursor, 0)->type == TSDB_TYPE_METRIC)
        return item_add(listing, slice_of(TSDB_METRIC_LABEL));
    if (listing->kind != LIST_SERIES)
        return item_add(listing, slice_of(first));
    if (!cell_read(listing, tsdb_column_at(cursor, 1), row, &metric))
        return false;

    listing->text.length = 0;
    listing->text.failed |= !naming_show(&listing->naming, first, metric, false);
    naming_add_key(&listing->naming, &listing->text);
    return listing->text.failed ? budget_fail(&listing->budget)
                                : item_add(listing, (struct slice){listing->text.bytes, listing->text.length});
}

/* Takes the status of the call that started the cursor, and closes that. One row beyond the limit is read, since it
 * shows that the list is cut. */
static bool rows_add(struct listing *listing, tsdb_status status, tsdb_cursor *const *cursor, uint64_t limit)
{
    bool going = call_succeeded(listing->http, status);
    size_t rows = 1;

    for (uint64_t taken = 0; going && rows > 0 && taken <= limit;) {
        going = call_is_wanted(listing->http) && call_succeeded(listing->http, tsdb_next(*cursor, &rows));
        for (size_t row = 0; going && row < rows && taken <= limit; row++, taken++)
            going = row_add(listing, *cursor, row);
    }
    tsdb_cursor_close(*cursor);
    return going;
}

static bool selection_add(struct listing *listing, const tsdb_selection *selection)
{
    tsdb_db *db = listing->http->services->db;
    tsdb_cursor *cursor = NULL, *metrics = NULL;

    if (listing->kind == LIST_SERIES)
        return rows_add(listing, tsdb_list_series(db, selection, &cursor), &cursor, listing->limit);
    if (listing->kind == LIST_VALUES && strcmp(listing->label, TSDB_METRIC_LABEL) == 0)
        return rows_add(listing, tsdb_list_metrics(db, selection, &cursor), &cursor, listing->limit);
    if (listing->kind == LIST_VALUES)
        return rows_add(listing, tsdb_list_label_values(db, selection, listing->label, &cursor), &cursor,
                        listing->limit);

    /* Every series has a metric, but one may have no other label. */
    if (!rows_add(listing, tsdb_list_labels(db, selection, &cursor), &cursor, listing->limit))
        return false;
    return listing->items.count > 0 ? item_add(listing, slice_of(TSDB_METRIC_LABEL))
                                    : rows_add(listing, tsdb_list_metrics(db, selection, &metrics), &metrics, 0);
}

static bool selectors_add(struct listing *listing, tsdb_selection selection)
{
    struct http_context *http = listing->http;
    size_t count = 0;
    const struct parameter *parameters = http_parameters(http, &count);
    bool going = true;

    if (!http_parameter(http, SELECTOR_PARAMETER))
        return listing->kind == LIST_SERIES ? api_require(http, SELECTOR_PARAMETER)
                                            : selection_add(listing, &selection);
    for (size_t i = 0; going && i < count; i++) {
        tsdb_matcher *matchers = NULL;
        if (strcmp(parameters[i].name, SELECTOR_PARAMETER) != 0)
            continue;
        going = call_succeeded(http, tsdb_promql_selector(parameters[i].value ? parameters[i].value : "", &matchers,
                                                          &selection.matcher_count));
        selection.matchers = matchers;
        going = going && selection_add(listing, &selection);
        tsdb_matchers_free(matchers);
    }
    return going;
}

static int items_compare(const void *left, const void *right)
{
    return slices_compare(*(const struct slice *)left, *(const struct slice *)right);
}

static void series_write(struct buffer *out, struct slice series)
{
    for (size_t i = 0; series.length > 0; i++) {
        struct slice text = slice_of(series.bytes);
        buffer_add_text(out, i == 0 ? "{" : i % 2 == 1 ? ":" : ",");
        escape_json(out, text);
        series = slice_from(series, text.length + 1);
    }
    buffer_add_byte(out, '}');
}

static void items_send(struct listing *listing)
{
    size_t count = listing->items.count;
    struct slice *items = malloc((count + 1) * sizeof *items);
    struct buffer out = {0};

    if (!items) {
        budget_fail(&listing->budget);
        return;
    }
    for (uint32_t i = 0; i < count; i++)
        items[i] = name_index_at(&listing->items, i);
    qsort(items, count, sizeof *items, items_compare);
    buffer_add_text(&out, API_SUCCESS "[");
    for (size_t i = 0; i < count && i < listing->limit; i++) {
        buffer_add_text(&out, i > 0 ? "," : "");
        (listing->kind == LIST_SERIES ? series_write : escape_json)(&out, items[i]);
    }
    buffer_add_text(&out, count > listing->limit ? "]" API_END_TRUNCATED : "]" API_END);
    http_respond(listing->http, HTTP_OK, API_TYPE, &out);
    free(items);
}

static void list(struct listing listing)
{
    struct http_context *http = listing.http;
    int64_t start = INT64_MIN, end = INT64_MAX, to = 0;

    listing.budget = (struct memory_budget){.http = http, .remedy = "give a limit, or select fewer series"};
    listing.naming.verbatim = true;
    if (!http_check_form(http) || !api_read_limits(http, &listing.limit) ||
        !api_read_time(http, "start", true, &start) || !api_read_time(http, "end", true, &end))
        return;
    if (end < start) {
        http_error(http, HTTP_BAD_REQUEST, "invalid parameter \"end\": it is before the start");
        return;
    }

    /* The end's whole millisecond is included. */
    bool is_endless = __builtin_add_overflow(end, (int64_t)UNIT_MS, &to);
    if (selectors_add(&listing, (tsdb_selection){.size = sizeof(tsdb_selection),
                                                 .from = start > INT64_MIN ? &start : NULL,
                                                 .to = is_endless ? NULL : &to,
                                                 .progress = call_keeps_going,
                                                 .progress_context = http}))
        items_send(&listing);
    name_index_free(&listing.items);
    naming_free(&listing.naming);
    buffer_free(&listing.text);
}

void prometheus_series(struct http_context *http)
{
    list((struct listing){.http = http, .kind = LIST_SERIES});
}

void prometheus_labels(struct http_context *http)
{
    list((struct listing){.http = http, .kind = LIST_LABELS});
}

void prometheus_label_values(struct http_context *http)
{
    struct buffer name = {0};

    if (api_read_label_name(http, &name))
        list((struct listing){.http = http, .kind = LIST_VALUES, .label = buffer_text(&name)});
    buffer_free(&name);
}
