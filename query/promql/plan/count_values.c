/* Plans count_values. Its labels are made from values, so its argument is evaluated now, and counted on the host. */
#include "engine/util/integer_table.h"
#include "query/promql/plan/numbers.h"
#include "query/promql/plan/planner.h"

struct counting {
    struct planner *planner;
    uint32_t label;
    struct name_list names;
    struct integer_table rows; /* by set */
    struct series_table counts;
    uint64_t total;
};

/* Gives the counts of a row's group under a value, or NULL after a failure. */
static double *counts_of(struct counting *counting, uint32_t set, double value)
{
    struct planner *planner = counting->planner;
    struct label_sets *labels = &planner->labels;
    char text[NUMBER_LABEL_BYTES];
    uint32_t number;

    const uint32_t symbol = symbol_of_bytes(labels, text, number_to_label(value, text));
    draft_load(labels, set);
    draft_set(labels, counting->label, symbol);
    draft_keep(labels, &counting->names);
    draft_set(labels, counting->names.inverted ? SYMBOL_NAME : counting->label,
              counting->names.inverted ? SYMBOL_EMPTY : symbol);
    set = draft_save(labels);
    if (counting->counts.rows.count > 0 && integer_table_find(&counting->rows, set, &number))
        return counting->counts.rows.items[number].values;

    struct table_row *row =
        table_add(planner, &counting->counts, set, counting->counts.steps.count, false, &counting->total);
    return row && planner_note(planner, FAIL_UNLESS_ALLOCATED(integer_table_add(&counting->rows, set))) ? row->values
                                                                                                        : NULL;
}

static void row_count(struct counting *counting, const struct table_row *row, size_t *work)
{
    double *counts = NULL;

    for (uint32_t step = 0, last = 0; step < row->count && planner_goes_on(counting->planner, ++*work); step++) {
        if (is_absent(row->values[step]))
            continue;
        if (!counts || double_bits(row->values[step]) != double_bits(row->values[last]))
            counts = counts_of(counting, row->set, row->values[step]);
        if (counts)
            counts[step] = is_absent(counts[step]) ? 1 : counts[step] + 1;
        last = step;
    }
}

struct node *plan_count_values(struct planner *planner, const struct expression *aggregate, struct node *input)
{
    const struct expression *label = aggregate->arguments[0];
    struct counting counting = {.planner = planner,
                                .label = symbol_of(&planner->labels, label->string),
                                .names = names_of(planner, &aggregate->labels),
                                .counts.steps = input->steps};
    struct series_table values = {0};

    if (planner_ok(planner) && !*label->string)
        planner_note(planner,
                     syntax_fail(planner->request, TSDB_UNANSWERABLE, label->place, "a label's name cannot be empty"));
    if (planner_ok(planner))
        planner_note(planner, planner->evaluate(planner, input, &values));
    for (size_t row = 0, work = 0; row < values.rows.count; row++)
        row_count(&counting, &values.rows.items[row], &work);
    table_free(&values);
    integer_table_free(&counting.rows);
    return node_of_table(planner, NODE_TABLE, aggregate->place, &counting.counts);
}
