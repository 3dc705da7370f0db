/* Evaluates a query's root, puts its series in order, and gives them through a cursor. */
#include "query/promql/ops/ranks.h"
#include "query/promql/query.h"
#include "query/requests/cursor.h"

/* One of the cursor's results ends with the series in which it reaches this many rows. */
#define RESULT_ROWS 16384

struct answer_series {
    const char *tag, *metric;
    const struct table_row *row;

    /* It is sorted by these. */
    uint32_t group;
    int64_t rank;
    tsdb_label *labels;
    size_t label_count;
};

struct answer {
    tsdb_cursor cursor;
    struct series_table table;
    struct answer_series *series;
    struct text_pool texts;
    size_t next;
};

static tsdb_status answer_produce(tsdb_cursor *cursor)
{
    struct answer *answer = (struct answer *)cursor;
    struct result *result = &cursor->result;
    size_t end = answer->next, count = 0;

    for (; end < answer->table.rows.count && count < RESULT_ROWS; end++) {
        const struct table_row *row = answer->series[end].row;
        for (uint32_t i = 0; i < row->count; i++)
            count += !is_absent(row->values[i]);
    }
    tsdb_status status = result_allocate(result, &(struct scan_spec){.sink = SINK_ROWS}, count);
    for (size_t at = 0; status == TSDB_OK && answer->next < end; answer->next++) {
        const struct table_row *row = answer->series[answer->next].row;
        for (uint32_t i = 0; i < row->count; i++) {
            if (is_absent(row->values[i]))
                continue;
            result->keys[at] = answer->next;
            result_column(result, 0)[at] = (uint64_t)(row->times ? row->times[i] : steps_at(&answer->table.steps, i));
            result_column(result, 1)[at++] = double_bits(row->values[i]);
        }
    }
    cursor->done = end == answer->table.rows.count;
    return status;
}

static const char *answer_text(const tsdb_cursor *cursor, unsigned key, uint64_t group_id)
{
    const struct answer_series *series = &((const struct answer *)cursor)->series[group_id];

    return key == TSDB_TAG ? series->tag : series->metric;
}

static void answer_free(tsdb_cursor *cursor)
{
    struct answer *answer = (struct answer *)cursor;

    table_free(&answer->table);
    free(answer->series);
    text_pool_free(&answer->texts);
}

/* ---- Order ------------------------------------------------------------------------------------------------------- */

/* The sort, topk or bottomk whose order a node keeps, or NULL. With `row`, it follows that row down to it. */
static struct node *sorter_find(struct node *node, uint32_t *row)
{
    for (; node && node->function != FUNCTION_SORT && node->function != FUNCTION_SORT_DESC;) {
        const struct pairing *last = &node->pairings[MAX(node->pairing_count, 1U) - 1];
        unsigned input = 0;

        if (node->kind == NODE_GROUPS && (node->function == FUNCTION_TOPK || node->function == FUNCTION_BOTTOMK))
            break;
        if (node->kind == NODE_MATCH && node->function != FUNCTION_OR) {
            input = node->many;
            if (row && last->sides[input].rows)
                *row = last->sides[input].rows[*row];
        } else if (node->kind == NODE_FOLD && node->function == FUNCTION_SOLE) {
            if (row)
                *row = node->groups.members[node->groups.starts[*row]];
        } else if (node->kind != NODE_LABELS && node->kind != NODE_MAP) {
            return NULL;
        }
        node = node->inputs[input];
    }
    return node;
}

/* Ranks the series of an instant query by their values at the sorter, with NaN last. */
static tsdb_status series_rank(struct planner *planner, struct node *root, const row_list *rows, struct answer *answer)
{
    struct node *sorter = sorter_find(root, NULL);
    struct series_table own = {0};
    row_list own_rows = {0};

    if (!sorter)
        return TSDB_OK;
    double *values = planner_allocate(planner, sorter->labels.count, sizeof *values);
    tsdb_status status = !values          ? planner->labels.status
                         : sorter == root ? TSDB_OK
                                          : node_evaluate(planner, sorter, &own, &own_rows);
    const struct series_table *sorted = sorter == root ? &answer->table : &own;
    for (size_t i = 0; status == TSDB_OK && values && i < sorted->rows.count; i++)
        values[(sorter == root ? rows : &own_rows)->items[i]] = sorted->rows.items[i].values[0];
    for (size_t i = 0; status == TSDB_OK && values && i < rows->count; i++) {
        uint32_t row = rows->items[i];
        sorter_find(root, &row);
        const struct ranked ranked = {&values[row], 1,
                                      sorter->function == FUNCTION_SORT || sorter->function == FUNCTION_BOTTOMK, false};
        answer->series[i].rank = -ranked_key(&ranked, 0);
        answer->series[i].group = sorter->kind == NODE_GROUPS ? sorter->groups.of_row[row] : 0;
    }
    table_free(&own);
    free(own_rows.items);
    return status;
}

static int series_compare(const void *left, const void *right)
{
    const struct answer_series *a = left, *b = right;
    int order = a->group != b->group ? (a->group > b->group) - (a->group < b->group)
                                     : (a->rank > b->rank) - (a->rank < b->rank);

    for (size_t i = 0; order == 0 && i < MIN(a->label_count, b->label_count); i++) {
        order = strcmp(a->labels[i].name, b->labels[i].name);
        order = order ? order : strcmp(a->labels[i].value, b->labels[i].value);
    }
    return order ? order : (a->label_count > b->label_count) - (a->label_count < b->label_count);
}

/* ---- Names ------------------------------------------------------------------------------------------------------- */

static const char *text_keep(struct planner *planner, struct answer *answer, const char *text)
{
    const char *copy = text_pool_copy(&answer->texts, text, strlen(text));

    planner_note(planner, FAIL_UNLESS_ALLOCATED(copy));
    return copy;
}

static void series_name(struct planner *planner, struct answer *answer, struct answer_series *series, tsdb_label *room)
{
    struct label_sets *labels = &planner->labels;
    char tag[TSDB_NAME_MAX + 1];

    draft_load(labels, series->row->set);
    series->metric = text_keep(planner, answer, symbol_text(labels, draft_get(labels, SYMBOL_NAME)));
    draft_set(labels, SYMBOL_NAME, SYMBOL_EMPTY);
    draft_labels(labels, room);
    tsdb_status status = planner_ok(planner) ? tsdb_tag_build(room, labels->draft.count, tag, sizeof tag) : TSDB_OK;
    if (planner_note(planner,
                     status == TSDB_INVALID
                         ? FAIL(TSDB_UNANSWERABLE, "a series of the result cannot be named: %s", failure_message())
                         : status))
        series->tag = text_keep(planner, answer, tag);

    draft_load(labels, series->row->set);
    draft_labels(labels, room);
    series->labels = room;
    series->label_count = labels->draft.count;
}

static tsdb_status series_sort(struct planner *planner, struct answer *answer)
{
    const size_t count = answer->table.rows.count;
    size_t label_count = 0;

    for (size_t i = 0; i < count; i++) {
        draft_load(&planner->labels, answer->table.rows.items[i].set);
        label_count += planner->labels.draft.count;
    }
    tsdb_label *room = planner_allocate(planner, label_count, sizeof *room);
    for (size_t i = 0; room && i < count && planner_goes_on(planner, i); room += answer->series[i++].label_count) {
        answer->series[i].row = &answer->table.rows.items[i];
        series_name(planner, answer, &answer->series[i], room);
    }
    if (planner_ok(planner))
        qsort(answer->series, count, sizeof *answer->series, series_compare);
    return planner->labels.status;
}

/* ---- The root ---------------------------------------------------------------------------------------------------- */

static struct node *root_plan(struct promql_query *query)
{
    struct planner *planner = &query->planner;
    const struct expression *root = query->tree.root;

    if (root->type == TSDB_PROMQL_STRING)
        return node_fill(planner, FUNCTION_COPY, 0, query->steps);
    if (root->kind == EXPRESSION_SUBQUERY)
        return plan_expression(planner, root->arguments[0], subquery_steps(planner, root, query->steps));
    if (root->type == TSDB_PROMQL_MATRIX)
        return plan_windows(planner, &(struct window_call){FUNCTION_COPY, root, NULL}, query->steps);
    return plan_expression(planner, root, query->steps);
}

static tsdb_status answer_fill(struct promql_query *query, struct answer *answer)
{
    struct planner *planner = &query->planner;
    const struct expression *expression = query->tree.root;
    struct node *root = root_plan(query);
    row_list rows = {0};

    if (!root || !planner_ok(planner))
        return planner->labels.status;
    tsdb_status status = expression->kind == EXPRESSION_SELECTOR && expression->range
                             ? node_read_samples(planner, root, &answer->table)
                             : node_evaluate(planner, root, &answer->table, &rows);
    if (status == TSDB_OK)
        status = FAIL_UNLESS_ALLOCATED(answer->series = calloc(answer->table.rows.count + 1, sizeof *answer->series));
    if (status == TSDB_OK && !query->request.step && expression->type == TSDB_PROMQL_VECTOR)
        status = series_rank(planner, root, &rows, answer);
    if (status == TSDB_OK)
        status = series_sort(planner, answer);
    if (status == TSDB_OK && expression->type == TSDB_PROMQL_STRING &&
        !(answer->series->tag = text_keep(planner, answer, expression->string)))
        status = TSDB_NO_MEMORY;
    free(rows.items);
    return status == TSDB_OK ? progress_report(&query->progress, 1) : status;
}

tsdb_status promql_answer(struct promql_query *query, tsdb_promql_type *type, tsdb_cursor **cursor)
{
    static const struct request request = {sizeof(struct answer), answer_produce, answer_free, answer_text};
    tsdb_status status = cursor_create(&request, cursor);

    if (status == TSDB_OK)
        status = answer_fill(query, (struct answer *)*cursor);
    if (status == TSDB_OK) {
        cursor_add_column(*cursor, "tag", TSDB_TYPE_LABEL, SOURCE_TEXT, TSDB_TAG);
        cursor_add_column(*cursor, "metric", TSDB_TYPE_LABEL, SOURCE_TEXT, TSDB_METRIC);
        cursor_add_column(*cursor, "time", TSDB_TYPE_TIME, SOURCE_COLUMN, 0);
        cursor_add_column(*cursor, "value", TSDB_TYPE_VALUE, SOURCE_COLUMN, 1);
    }
    if (type)
        *type = query->request.step ? TSDB_PROMQL_MATRIX : query->tree.root->type;
    return cursor_deliver(status, cursor);
}
