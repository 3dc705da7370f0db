/* Evaluates a query's selectors in one database, and the rest over what several databases gave.
 *
 * A partial result is 64-bit words: a magic number and a hash of the request; for each selector its place in the text,
 * the words that follow for it, and its series; and a checksum. A series is its count of labels and its count of
 * values, the labels' names and values, each terminated and padded to a word, its values, and perhaps their times. */
#include <xxhash.h>

#include "engine/core/arguments.h"
#include "engine/util/integer_table.h"
#include "query/promql/query.h"

/* "tsdbprq1" */
#define MAGIC UINT64_C(0x3171727062647374)
#define HEADER_WORDS 2

typedef LIST(uint64_t) words;

static uint64_t request_hash(const tsdb_promql_request *request)
{
    const int64_t times[] = {request->start, request->end, request->step, request->lookback, request->subquery_step};

    return XXH3_64bits_withSeed(request->text, strlen(request->text), XXH3_64bits(times, sizeof times));
}

/* ---- Writing ----------------------------------------------------------------------------------------------------- */

static size_t words_of(size_t bytes)
{
    return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

static void bytes_put(struct planner *planner, words *out, const void *bytes, size_t size)
{
    if (size > 0 && planner_ok(planner) && planner_note(planner, LIST_RESERVE(out, words_of(size)))) {
        out->items[out->count + words_of(size) - 1] = 0;
        memcpy(out->items + out->count, bytes, size);
        out->count += words_of(size);
    }
}

static void row_put(struct planner *planner, words *out, const struct table_row *row)
{
    struct label_sets *labels = &planner->labels;

    draft_load(labels, row->set);
    bytes_put(planner, out, (uint64_t[]){labels->draft.count, row->count}, 2 * sizeof(uint64_t));
    for (size_t i = 0; i < 2 * labels->draft.count; i++) {
        const char *text =
            symbol_text(labels, i % 2 ? labels->draft.items[i / 2].value : labels->draft.items[i / 2].name);
        bytes_put(planner, out, text, strlen(text) + 1);
    }
    bytes_put(planner, out, row->values, row->count * sizeof *row->values);
    bytes_put(planner, out, row->times, row->times ? row->count * sizeof *row->times : 0);
}

static void selector_put(struct planner *planner, words *out, struct window_call call, struct steps steps)
{
    const bool is_local = window_call_is_local(&call);
    struct node *node =
        plan_windows(planner, is_local ? &call : &(struct window_call){FUNCTION_COPY, call.windowed, NULL}, steps);
    const size_t start = out->count;
    struct series_table table = {0};

    if (node && planner_ok(planner))
        planner_note(planner,
                     is_local ? node_evaluate(planner, node, &table, NULL) : node_read_samples(planner, node, &table));
    bytes_put(planner, out, (uint64_t[]){call.windowed->place, 0}, 2 * sizeof(uint64_t));
    for (size_t i = 0; i < table.rows.count && planner_goes_on(planner, i); i++)
        row_put(planner, out, &table.rows.items[i]);
    if (planner_ok(planner) && out->items)
        out->items[start + 1] = out->count - start - 2;
    table_free(&table);
}

/* NOLINTNEXTLINE(misc-no-recursion): the parser limits the depth */
static void selectors_put(struct planner *planner, words *out, const struct expression *expression, struct steps steps)
{
    struct window_call call;

    if (window_call_of(expression, &call) && call.windowed->kind == EXPRESSION_SELECTOR) {
        selector_put(planner, out, call, steps);
        if (call.parameter)
            selectors_put(planner, out, call.parameter, steps);
        return;
    }
    steps = expression->kind == EXPRESSION_SUBQUERY ? subquery_steps(planner, expression, steps) : steps;
    for (size_t i = 0; planner_ok(planner) && i < expression->argument_count; i++)
        selectors_put(planner, out, expression->arguments[i], steps);
}

tsdb_status tsdb_partial_promql(tsdb_db *db, const tsdb_promql_request *request, tsdb_partial *partial)
{
    REQUIRE(db && request && partial);
    struct promql_query query;
    words out = {0};
    tsdb_status status = promql_query_open(db, request, &query);

    if (status == TSDB_OK) {
        bytes_put(&query.planner, &out, (uint64_t[]){MAGIC, request_hash(&query.request)},
                  HEADER_WORDS * sizeof(uint64_t));
        selectors_put(&query.planner, &out, query.tree.root, query.steps);
        bytes_put(&query.planner, &out, &(uint64_t){XXH3_64bits(out.items, out.count * sizeof *out.items)},
                  sizeof(uint64_t));
        status = query.planner.labels.status;
    }
    status = promql_query_close(&query, status);
    *partial = status == TSDB_OK ? (tsdb_partial){out.items, out.count * sizeof *out.items} : (tsdb_partial){0};
    if (status != TSDB_OK)
        free(out.items);
    return status;
}

/* ---- Reading ----------------------------------------------------------------------------------------------------- */

/* The bytes may lie at any address. */
struct reader {
    const char *at, *end;
    bool invalid;
};

static const char *words_take(struct reader *reader, uint64_t count)
{
    const char *start = reader->at;

    reader->invalid |= count > (size_t)(reader->end - start) / sizeof(uint64_t);
    reader->at = reader->invalid ? reader->end : start + count * sizeof(uint64_t);
    return start;
}

static uint64_t word_take(struct reader *reader)
{
    const char *start = words_take(reader, 1);
    uint64_t word = 0;

    memcpy(&word, start, reader->invalid ? 0 : sizeof word);
    return word;
}

static uint32_t symbol_take(struct label_sets *labels, struct reader *reader)
{
    const size_t length = strnlen(reader->at, (size_t)(reader->end - reader->at));

    return symbol_of_bytes(labels, words_take(reader, words_of(length + 1)), length);
}

struct fetching {
    struct planner *planner;
    const struct steps *steps;
    struct series_table *table;
    struct integer_table sets;
    uint64_t total;
};

static void row_take(struct fetching *fetching, struct reader *reader)
{
    struct planner *planner = fetching->planner;
    const uint64_t label_count = word_take(reader), count = word_take(reader);

    draft_load(&planner->labels, EMPTY_SET);
    for (uint64_t i = 0; i < label_count && !reader->invalid; i++) {
        uint32_t name = symbol_take(&planner->labels, reader);
        draft_set(&planner->labels, name, symbol_take(&planner->labels, reader));
    }
    const uint32_t set = draft_save(&planner->labels);
    const char *values = words_take(reader, count), *times = words_take(reader, fetching->steps ? 0 : count);
    reader->invalid |= fetching->steps ? count != fetching->steps->count : count > UINT32_MAX;
    if (reader->invalid || !planner_ok(planner))
        return;
    if (integer_table_find(&fetching->sets, set, &(uint32_t){0}))
        planner_note(planner, FAIL(TSDB_INVALID,
                                   "two of the parts have the same series; each series must be whole in one database"));
    else
        planner_note(planner, FAIL_UNLESS_ALLOCATED(integer_table_add(&fetching->sets, set)));
    fetching->total = 0; /* The parts are in memory already, so only each row is held to the limit. */
    struct table_row *row =
        table_add(planner, fetching->table, set, (uint32_t)count, !fetching->steps, &fetching->total);
    if (row)
        memcpy(row->values, values, count * sizeof *row->values);
    if (row && row->times)
        memcpy(row->times, times, count * sizeof *row->times);
    for (uint32_t i = 1; row && row->times && i < count; i++)
        reader->invalid |= row->times[i] <= row->times[i - 1];
}

static tsdb_status selector_fetch(struct planner *planner, const struct expression *selector, const struct steps *steps,
                                  struct series_table *table)
{
    const struct promql_query *query = planner->context;
    struct fetching fetching = {.planner = planner, .steps = steps, .table = table};

    for (const tsdb_partial *part = query->parts; planner_ok(planner) && part < query->parts + query->part_count;
         part++) {
        struct reader reader = {(const char *)part->data + HEADER_WORDS * sizeof(uint64_t),
                                (const char *)part->data + part->bytes - sizeof(uint64_t), false};
        while (word_take(&reader) != selector->place && !reader.invalid)
            words_take(&reader, word_take(&reader));
        struct reader rows = {words_take(&reader, word_take(&reader)), NULL, false};
        rows.end = reader.at;
        while (!reader.invalid && rows.at < rows.end && !rows.invalid && planner_goes_on(planner, table->rows.count))
            row_take(&fetching, &rows);
        if (planner_ok(planner) && (reader.invalid || rows.invalid))
            planner_note(planner, FAIL(TSDB_DAMAGED, "the partial result is damaged: its series are impossible"));
    }
    integer_table_free(&fetching.sets);
    return planner->labels.status;
}

static tsdb_status part_check(const tsdb_partial *part, uint64_t hash)
{
    uint64_t header[HEADER_WORDS] = {0}, checksum = 0;
    const size_t bytes = part->bytes - sizeof checksum;

    if (part->data && part->bytes >= sizeof header + sizeof checksum) {
        memcpy(header, part->data, sizeof header);
        memcpy(&checksum, (const char *)part->data + bytes, sizeof checksum);
    }
    if (header[0] != MAGIC)
        return FAIL(TSDB_DAMAGED, "the bytes are no partial result of PromQL from this version of tsdb");
    if (checksum != XXH3_64bits(part->data, bytes))
        return FAIL(TSDB_DAMAGED, "the partial result is damaged: it fails its checksum");
    return header[1] == hash ? TSDB_OK : FAIL(TSDB_INVALID, "a partial result answers another request");
}

tsdb_status tsdb_promql_answer(const tsdb_promql_request *request, const tsdb_partial *parts, size_t count,
                               tsdb_promql_type *type, tsdb_cursor **cursor)
{
    REQUIRE(request && parts && cursor);
    struct promql_query query;

    *cursor = NULL;
    tsdb_status status = promql_query_open(NULL, request, &query);
    for (size_t i = 0; status == TSDB_OK && i < count; i++)
        status = part_check(&parts[i], request_hash(&query.request));
    query.parts = parts;
    query.part_count = count;
    query.planner.fetch = selector_fetch;
    return promql_query_close(&query, status == TSDB_OK ? promql_answer(&query, type, cursor) : status);
}
