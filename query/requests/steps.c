/* One pass gives a full state for each series and bucket, with the steps inside it. What is left for the host is the
 * step into each from the one before, the division by time, and the merging of series into groups. */
#include "query/requests/steps.h"

#include "query/cpu/partials.h"
#include "query/pass.h"
#include "query/windows.h"

#define NANOSECONDS 1e9

struct stepping {
    const struct scope *window;
    struct goal goal; /* of the passes */
    struct cell_grid grid;
    struct partials groups;

    struct carries before, *after; /* `after` is NULL if no later window can continue these series */
    size_t next_before;

    /* The series and bucket in hand, which the next pass may continue. */
    bool open;
    uint64_t series;
    int64_t bucket;
    struct full_state state;
    struct end previous; /* the series' last point before the bucket */
};

static tsdb_status bucket_close(struct stepping *stepping)
{
    struct full_state *state = &stepping->state;
    uint64_t slot = 0;

    if (state->first.order) {
        const struct end *start = stepping->previous.order ? &stepping->previous : &state->first;
        if (stepping->previous.order)
            steps_take(&state->steps, start->bits, state->first.bits);
        if (state->steps.count > 0)
            state->steps.rate =
                steps_increase(&state->steps) / ((double)time_offset(start->time, state->last.time) / NANOSECONDS);
        stepping->previous = state->last;
    }
    filter_slot(&stepping->window->filter, stepping->series, &slot);
    return partials_add(&stepping->groups, cell_of(&stepping->grid, slot, stepping->bucket), &state->base);
}

/* Leaves the series in hand for a later one, or with UINT64_MAX for none, and passes on the carries between the two. */
static tsdb_status series_move(struct stepping *stepping, uint64_t order)
{
    struct carries *after = stepping->after;
    tsdb_status status = after && stepping->previous.order ? LIST_PUSH(after, stepping->previous) : TSDB_OK;

    stepping->previous = (struct end){0};
    for (; status == TSDB_OK && stepping->next_before < stepping->before.count; stepping->next_before++) {
        struct end carry = stepping->before.items[stepping->next_before];
        if (carry.order > order)
            break;
        if (carry.order == order)
            stepping->previous = carry;
        else if (after)
            status = LIST_PUSH(after, carry);
    }
    return status;
}

static tsdb_status state_take(struct stepping *stepping, uint64_t series, int64_t bucket,
                              const struct full_state *state)
{
    bool same_series = stepping->open && series == stepping->series;

    if (same_series && bucket == stepping->bucket) {
        full_state_merge(&stepping->state, state, stepping->goal.details);
        return TSDB_OK;
    }
    tsdb_status status = stepping->open ? bucket_close(stepping) : TSDB_OK;
    if (status == TSDB_OK && !same_series)
        status = series_move(stepping, series + 1);
    stepping->open = true;
    stepping->series = series;
    stepping->bucket = bucket;
    stepping->state = *state;
    return status;
}

static tsdb_status part_run(void *context, const struct scope *part)
{
    struct stepping *stepping = context;
    struct result result = {0};
    tsdb_status status = pass_run(part, &stepping->goal, &result);

    for (size_t i = 0; status == TSDB_OK && i < result.count; i++)
        status = state_take(stepping, cell_slot(&result.grid, result.keys[i]),
                            cell_bucket(&result.grid, result.keys[i]), &result_states(&result)[i]);
    result_free(&result);
    return status == TSDB_OK ? partials_bound(&stepping->groups) : status;
}

tsdb_status steps_run(const struct scope *window, const struct goal *goal, struct carries *carries,
                      struct result *result)
{
    const tsdb_db *db = window->plan->snapshot->db;
    const struct filter *filter = &window->filter;
    const struct budget budget = {COST_PIECES, cell_budget(db, goal->details), goal->grid.buckets};
    struct scope scope = scope_borrow(window);
    struct stepping stepping = {
        .window = window,
        .goal = {.sink = SINK_STATES, .grid = goal->grid, .details = goal->details},
        .grid = scope_grid(window, goal->grid.buckets),
        .groups =
            partials_new((goal->details & ~(uint32_t)DETAIL_STEPS) | DETAIL_RATES, budget.amount, db->options.threads),
        .before = *carries,
        .after = goal->grid.buckets.width && filter->first_slot == filter->last_slot ? carries : NULL,
    };

    stepping.before.count = carries->slot == filter->first_slot ? carries->count : 0;
    *carries = (struct carries){.slot = filter->first_slot};
    scope.by_series = true;
    tsdb_status status = windows_visit(&scope, budget, part_run, &stepping);
    if (status == TSDB_OK && stepping.open)
        status = bucket_close(&stepping);
    if (status == TSDB_OK)
        status = series_move(&stepping, UINT64_MAX);
    if (status == TSDB_OK)
        status = partials_output(&stepping.groups, goal, result);
    result->grid = stepping.grid;
    partials_free(&stepping.groups);
    free(stepping.before.items);
    return status;
}
