/* Lists a selector's series from the series index, and plans the chunks that have their samples. */
#include "query/promql/plan/planner.h"

/* A chunk's points are supposed to be shared evenly among the rows that it may hold. */
static void spans_find(struct planner *planner, struct selector_source *source, uint32_t rows)
{
    double *changes = planner_allocate(planner, rows, sizeof *changes), points = 0;
    struct row_span span = {0, 0};

    source->spans = planner_allocate(planner, source->plan.chunks.count, sizeof *source->spans);
    if (!changes || !source->spans)
        return;
    for (uint32_t place = 0; place < source->plan.chunks.count; place++) {
        const struct chunk_summary *summary = plan_summary(&source->plan, place);
        span.first = series_seek(source->series, rows, span.first, summary->box.first_series);
        span.end = series_seek(source->series, rows, span.first, summary->box.last_series + 1);
        double each = (double)summary->rows / MAX(span.end - span.first, 1U);
        source->spans[place] = span;
        changes[span.first] += each;
        changes[span.end] -= each;
    }
    for (uint32_t row = 0; row < rows; row++) {
        points += changes[row];
        source->most_points = MAX(source->most_points, points);
        changes[row] = points;
    }
    source->points = changes;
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
    if (!planner_note(planner, series_match(planner->db, planner->snapshot, selector, &source->selection.filter,
                                            planner->progress, &source->matched)))
        return;
    source->series = source->matched->series;
    node->labels =
        (struct row_labels){.count = source->matched->count, .stored = source->series, .matched = source->matched};
    if (planner_note(planner, plan_chunks(&source->plan, &source->selection.filter)) &&
        planner_note(planner, plan_dead_rows(&source->plan, false)))
        spans_find(planner, source, node->labels.count);
}

void source_close(struct selector_source *source)
{
    matched_series_release(source->matched);
    plan_free(&source->plan);
    selection_free(&source->selection);
}
