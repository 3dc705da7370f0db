/* Keeps a plan's memory, and makes its nodes and tables. */
#include "query/promql/plan/planner.h"

/* A small memory_bytes still allows a plan of this size, and a result of this many values. */
#define LEAST_PLAN_BYTES (UINT64_C(64) << 20)
#define LEAST_RESULT_VALUES 1000000
#define BYTES_PER_RESULT_VALUE 16

bool planner_note(struct planner *planner, tsdb_status status)
{
    if (planner_ok(planner))
        planner->labels.status = status;
    return planner_ok(planner);
}

static bool planner_has_room(struct planner *planner)
{
    if (planner_ok(planner) &&
        planner->allocated_bytes + planner->labels.bytes > MAX(planner->memory_bytes, LEAST_PLAN_BYTES))
        planner_note(planner, FAIL(TSDB_UNANSWERABLE,
                                   "the query has too many series, or pairs of them, for its memory; select fewer"));
    return planner_ok(planner);
}

void planner_check(struct planner *planner)
{
    if (planner_has_room(planner))
        planner_note(planner, progress_report(planner->progress, 0));
}

void *planner_allocate(struct planner *planner, size_t count, size_t size)
{
    planner->allocated_bytes += count * size;
    if (!planner_has_room(planner) || !planner_note(planner, LIST_RESERVE(&planner->allocations, 1)))
        return NULL;
    void *memory = planner->allocations.items[planner->allocations.count++] = calloc(count + 1, size);
    planner_note(planner, FAIL_UNLESS_ALLOCATED(memory));
    return memory;
}

struct node *node_new(struct planner *planner, enum node_kind kind, enum function function, size_t place,
                      struct node *input)
{
    if (planner_ok(planner))
        planner_note(planner, progress_report(planner->progress, 0));
    struct node *node = planner_allocate(planner, 0, sizeof *node);

    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    if (!node || !planner_note(planner, LIST_PUSH(&planner->nodes, node)))
        return NULL;
    *node = (struct node){.kind = kind,
                          .function = function,
                          .number = (uint32_t)planner->nodes.count - 1,
                          .place = place,
                          .inputs = {input}};
    if (input) {
        node->steps = input->steps;
        node->labels = input->labels;
        node->by_rows = input->by_rows && (kind == NODE_LABELS || kind == NODE_MAP || kind == NODE_WINDOWS);
    }
    return node;
}

struct node *node_fill(struct planner *planner, enum function function, double value, struct steps steps)
{
    static const uint32_t no_labels = EMPTY_SET;
    struct node *node = node_new(planner, NODE_FILL, function, 0, NULL);

    if (node) {
        node->steps = steps;
        node->labels = (struct row_labels){.count = 1, .sets = &no_labels};
        node->value = value;
    }
    return node;
}

struct node *node_of_table(struct planner *planner, enum node_kind kind, size_t place, struct series_table *table)
{
    uint32_t *sets = planner_allocate(planner, table->rows.count, sizeof *sets);
    struct node *node = node_new(planner, kind, FUNCTION_COPY, place, NULL);

    if (!node || !sets) {
        table_free(table);
        return NULL;
    }
    for (size_t row = 0; row < table->rows.count; row++)
        sets[row] = table->rows.items[row].set;
    node->table = *table;
    node->steps = table->steps;
    node->labels = (struct row_labels){.count = (uint32_t)table->rows.count, .sets = sets};
    node->by_rows = true;
    return node;
}

struct table_row *table_add(struct planner *planner, struct series_table *table, uint32_t set, uint32_t count,
                            bool with_times, uint64_t *total)
{
    const uint64_t limit = MAX(planner->memory_bytes / BYTES_PER_RESULT_VALUE, LEAST_RESULT_VALUES);

    *total += count;
    if (planner_ok(planner) && *total > limit)
        planner_note(planner, FAIL(TSDB_UNANSWERABLE,
                                   "the result has over %llu values; aggregate its series, or take a longer step",
                                   (unsigned long long)limit));
    if (!planner_ok(planner) || !planner_note(planner, LIST_RESERVE(&table->rows, 1)))
        return NULL;
    struct table_row *row = &table->rows.items[table->rows.count++];
    *row = (struct table_row){set, count, array_new(count, sizeof *row->values),
                              with_times ? array_new(count, sizeof *row->times) : NULL};
    if (!row->values || (with_times && !row->times)) {
        planner_note(planner, FAIL_NO_MEMORY());
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++)
        row->values[i] = absent();
    return row;
}

void planner_free(struct planner *planner)
{
    for (size_t i = 0; i < planner->nodes.count; i++) {
        table_free(&planner->nodes.items[i]->table);
        if (planner->nodes.items[i]->source)
            source_close(planner->nodes.items[i]->source);
    }
    for (size_t i = 0; i < planner->allocations.count; i++)
        free(planner->allocations.items[i]);
    free((void *)planner->allocations.items);
    free((void *)planner->nodes.items);
    label_sets_free(&planner->labels);
}
