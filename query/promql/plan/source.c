/* Lists a selector's series from the series index, and plans the chunks that have their samples. */
#include "codec_gpu/cpu/sort.h"
#include "query/promql/plan/planner.h"
#include "query/scan/series_search.h"

static void series_list(struct planner *planner, struct selector_source *source, struct row_labels *labels)
{
    struct integer_table found = {0};

    planner_note(planner,
                 series_search(planner->snapshot, &source->selection.filter, SERIES_WHOLE, planner->progress, &found));
    uint64_t *series = planner_allocate(planner, found.count, sizeof *series);
    uint32_t *order = planner_allocate(planner, found.count, sizeof *order);
    for (uint32_t i = 0; order && i < found.count; i++)
        order[i] = i;
    if (series && order &&
        planner_note(planner,
                     cpu_sort_indexes(found.keys, false, order, found.count, planner->db->core.options.threads))) {
        for (uint32_t i = 0; i < found.count; i++)
            series[i] = found.keys[order[i]];
        source->series = series;
        *labels = (struct row_labels){.count = found.count, .stored = series};
    }
    integer_table_free(&found);
}

/* A chunk's points are supposed to be shared evenly among the rows that it may hold. */
static void spans_find(struct planner *planner, struct selector_source *source, uint32_t rows)
{
    double *changes = planner_allocate(planner, rows, sizeof *changes), points = 0;

    source->spans = planner_allocate(planner, source->plan.chunks.count, sizeof *source->spans);
    if (!changes || !source->spans)
        return;
    for (uint32_t place = 0; place < source->plan.chunks.count; place++) {
        const struct chunk_summary *summary = plan_summary(&source->plan, place);
        struct row_span span = {series_before(source->series, rows, summary->box.first_series),
                                series_before(source->series, rows, summary->box.last_series + 1)};
        double each = (double)summary->rows / MAX(span.end - span.first, 1U);
        source->spans[place] = span;
        changes[span.first] += each;
        changes[span.end] -= each;
    }
    for (uint32_t row = 0; row < rows; row++) {
        points += changes[row];
        source->most_points = MAX(source->most_points, points);
    }
}

void source_open(struct planner *planner, const struct expression *selector, int64_t from, int64_t to,
                 struct node *node)
{
    const tsdb_selection wanted = {
        .from = &from, .to = &to, .matchers = selector->matchers, .matcher_count = selector->matcher_count};
    struct selector_source *source = node->source = planner_allocate(planner, 0, sizeof *source);

    node->labels = (struct row_labels){.sets = planner_allocate(planner, 0, sizeof(uint32_t))};
    if (!source || !planner_ok(planner))
        return;
    source->plan = (struct plan){.db = planner->db, .snapshot = planner->snapshot, .progress = *planner->progress};
    if (!planner_note(planner, selection_resolve(planner->snapshot, &wanted, GROUP_BY("none"), NAME_ALWAYS,
                                                 &source->selection)) ||
        source->selection.empty)
        return;
    series_list(planner, source, &node->labels);
    if (planner_ok(planner) && planner_note(planner, plan_chunks(&source->plan, &source->selection.filter)) &&
        planner_note(planner, plan_dead_rows(&source->plan, false)))
        spans_find(planner, source, node->labels.count);
}

void source_close(struct selector_source *source)
{
    plan_free(&source->plan);
    selection_free(&source->selection);
}
