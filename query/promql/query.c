/* Opens and closes PromQL queries, and has the public call for one database. */
#include "query/promql/query.h"

#include "codec_gpu/runtime/threads.h"
#include "codec_gpu/runtime/timing.h"
#include "engine/core/arguments.h"
#include "query/requests/shared_snapshot.h"

#define MINUTE INT64_C(60000000000)
#define DEFAULT_LOOKBACK (5 * MINUTE)
#define DEFAULT_SUBQUERY_STEP MINUTE
#define DEFAULT_TIMEOUT (2 * MINUTE)
/* An answer from partial results has no handle to take its memory_bytes from. */
#define ANSWER_MEMORY_BYTES (UINT64_C(1) << 30)

static tsdb_status request_read(struct promql_query *query, const tsdb_promql_request *given)
{
    tsdb_promql_request *request = &query->request;
    tsdb_status status = sized_read(request, sizeof *request, given, "tsdb_promql_request");

    if (status != TSDB_OK)
        return status;
    if (!request->text)
        return FAIL(TSDB_INVALID, "tsdb_promql_request needs a text");
    if (request->step < 0 || request->lookback < 0 || request->subquery_step < 0 || request->timeout < 0)
        return FAIL(TSDB_INVALID, "a step, a lookback or a time limit cannot be negative");
    request->end = request->step ? request->end : request->start;
    if (request->end < request->start)
        return FAIL(TSDB_INVALID, "the time range ends before it starts");
    const uint64_t further = request->step ? time_offset(request->start, request->end) / (uint64_t)request->step : 0;
    if (further >= TSDB_PROMQL_STEPS_MAX)
        return FAIL(TSDB_INVALID, "a query may have up to %d steps; take a longer step", TSDB_PROMQL_STEPS_MAX);

    query->steps = (struct steps){request->start, request->step, (uint32_t)further + 1};
    request->lookback = request->lookback ? request->lookback : DEFAULT_LOOKBACK;
    request->subquery_step = request->subquery_step ? request->subquery_step : DEFAULT_SUBQUERY_STEP;
    request->timeout = request->timeout ? request->timeout : DEFAULT_TIMEOUT;
    return TSDB_OK;
}

static bool progress_pass_on(void *context, double done)
{
    struct promql_query *query = context;

    query->timed_out = clock_seconds() > query->settings.deadline;
    return !query->timed_out &&
           (!query->request.progress || query->request.progress(query->request.progress_context, done));
}

static tsdb_status values_evaluate(struct planner *planner, struct node *node, struct series_table *table)
{
    return node_evaluate(planner, node, table, NULL);
}

tsdb_status promql_query_open(tsdb_db *db, const tsdb_promql_request *request, struct promql_query *query)
{
    *query = (struct promql_query){.progress = {progress_pass_on, query, 0}};
    query->planner = (struct planner){.request = &query->request,
                                      .db = db,
                                      .snapshot = db ? &query->snapshot : NULL,
                                      .progress = &query->progress,
                                      .memory_bytes = db ? db->core.options.memory_bytes : ANSWER_MEMORY_BYTES,
                                      .evaluate = values_evaluate,
                                      .context = query};
    label_sets_init(&query->planner.labels);

    tsdb_status status = planner_ok(&query->planner) ? request_read(query, request) : TSDB_NO_MEMORY;
    query->settings = (struct evaluation_settings){db ? db->core.options.threads : threads_available(),
                                                   clock_seconds() + (double)query->request.timeout / 1e9};
    if (status == TSDB_OK)
        status = syntax_parse(&query->request, &query->progress, &query->tree);
    if (status == TSDB_OK && query->request.step && query->tree.root->type != TSDB_PROMQL_SCALAR &&
        query->tree.root->type != TSDB_PROMQL_VECTOR)
        status = syntax_fail(&query->request, TSDB_INVALID, query->tree.root->place,
                             "a query with a step must give a scalar or an instant vector");
    return status == TSDB_OK && db ? snapshot_open_for(db, query->request.snapshot, &query->snapshot) : status;
}

tsdb_status promql_query_close(struct promql_query *query, tsdb_status status)
{
    if (status == TSDB_CANCELLED && (query->timed_out || clock_seconds() > query->settings.deadline))
        status = FAIL(TSDB_CANCELLED, "the query passed its time limit of %g s", (double)query->request.timeout / 1e9);
    /* On a read-only mount, pages that a writer reused meanwhile may have looked like damage, or like other points. */
    if (store_confirm(&query->snapshot.transaction) != STORE_OK)
        status = from_store(STORE_IO);
    planner_free(&query->planner);
    snapshot_close(&query->snapshot);
    syntax_tree_free(&query->tree);
    return status;
}

tsdb_status tsdb_promql(tsdb_db *db, const tsdb_promql_request *request, tsdb_promql_type *type, tsdb_cursor **cursor)
{
    REQUIRE(db && request && cursor);
    struct promql_query query;

    *cursor = NULL;
    tsdb_status status = promql_query_open(db, request, &query);
    if (status == TSDB_OK)
        status = promql_answer(&query, type, cursor);
    if ((status = promql_query_close(&query, status)) != TSDB_OK) {
        tsdb_cursor_close(*cursor);
        *cursor = NULL;
    }
    return status;
}
