/* Keeps an evaluation's memory, its time and its errors. */
#include "query/promql/run/evaluator.h"

#include <stdio.h>

#include "codec_gpu/runtime/timing.h"

/* A fault has the number of its node, then that of the pairing, and then the row. */
#define PAIRING_BITS 2
/* However much is held, a further node may work in this part of the budget. */
#define LEAST_ROOM_PART 16
#define QUOTE_BYTES 400

bool evaluator_note(struct evaluator *evaluator, tsdb_status status)
{
    if (evaluator_ok(evaluator))
        evaluator->status = status;
    return evaluator_ok(evaluator);
}

tsdb_status evaluator_check(const struct evaluator *evaluator)
{
    if (clock_seconds() > evaluator->deadline)
        return FAIL(TSDB_CANCELLED, "the query ran out of time");
    return pthread_equal(pthread_self(), evaluator->caller) ? progress_report(evaluator->planner->progress, 0)
                                                            : TSDB_OK;
}

tsdb_status evaluator_admit(const struct evaluator *evaluator, double bytes)
{
    if (bytes <= (double)evaluator->limit)
        return TSDB_OK;
    return FAIL(TSDB_UNANSWERABLE,
                "one step of the query needs %.0f MiB at once, and the limit is %llu; shorten its ranges, or select "
                "fewer series",
                bytes / (1 << 20), (unsigned long long)(evaluator->limit >> 20));
}

struct matrix matrix_new(struct evaluator *evaluator, size_t rows, size_t row_bytes, bool zeroed)
{
    if (!evaluator_ok(evaluator) ||
        !evaluator_note(evaluator, evaluator_admit(evaluator, (double)rows * (double)row_bytes)))
        return (struct matrix){0};
    /* An operation may point into a first row that does not exist. */
    struct matrix matrix = {evaluator->executor->allocate(evaluator, MAX(rows, 1U) * MAX(row_bytes, 1U), zeroed),
                            rows * row_bytes, (uint32_t)rows};

    evaluator->held += matrix.bytes;
    return matrix;
}

void matrix_free(struct evaluator *evaluator, struct matrix matrix)
{
    evaluator->held -= matrix.bytes;
    evaluator->executor->release(evaluator, matrix.values);
}

void *evaluator_upload(struct evaluator *evaluator, const void *array, size_t count, size_t size)
{
    void *copy = array && evaluator_ok(evaluator)
                     ? evaluator->executor->allocate(evaluator, MAX(count, 1U) * size, false)
                     : NULL;

    if (copy)
        evaluator->executor->upload(evaluator, copy, array, count * size);
    return copy;
}

uint64_t evaluator_room(const struct evaluator *evaluator)
{
    return MAX(evaluator->budget - MIN(evaluator->held, evaluator->budget), evaluator->budget / LEAST_ROOM_PART);
}

struct operation operation_of(const struct evaluator *evaluator, const struct node *node, enum operation_kind kind,
                              uint32_t rows, struct steps steps)
{
    return (struct operation){.kind = kind,
                              .function = node->function,
                              .rows = rows,
                              .columns = steps.count,
                              .steps = steps,
                              .returns_bool = node->returns_bool,
                              .swapped = node->swapped,
                              .fault = evaluator->fault,
                              .check = (uint64_t)(node->number + 1) << PAIRING_BITS << 32};
}

void operation_run(struct evaluator *evaluator, const struct operation *operation)
{
    if (evaluator_ok(evaluator) && operation->rows > 0 && operation->columns > 0)
        evaluator->executor->run(evaluator, operation);
}

/* Writes a set as in PromQL, cut short if need be. */
static void set_quote(struct label_sets *labels, uint32_t set, char text[QUOTE_BYTES])
{
    draft_load(labels, set);
    tsdb_label *sorted = array_new(labels->draft.count, sizeof *sorted);
    char *end = stpcpy(text, "{");

    if (sorted)
        draft_labels(labels, sorted);
    for (size_t i = 0; sorted && i < labels->draft.count; i++) {
        size_t room = QUOTE_BYTES - (size_t)(end - text);
        if (strlen(sorted[i].name) + strlen(sorted[i].value) + sizeof ",=\"\"...}" > room) {
            end = stpcpy(end, "...");
            break;
        }
        end += snprintf(end, room, "%s%s=\"%s\"", i ? "," : "", sorted[i].name, sorted[i].value);
    }
    memcpy(end, "}", sizeof "}");
    free(sorted);
}

static tsdb_status fault_explain(struct planner *planner, uint64_t fault)
{
    const struct node *node = planner->nodes.items[(fault >> 32 >> PAIRING_BITS) - 1];
    const struct paired_side *side = &node->pairings[fault >> 32 & low_mask(PAIRING_BITS)].sides[0];
    char set[QUOTE_BYTES];

    if (node->kind == NODE_MAP)
        return syntax_fail(planner->request, TSDB_UNANSWERABLE, node->place,
                           "the number of series to keep is NaN, or too large");
    const struct groups *groups = node->kind == NODE_MATCH ? side->groups : &node->groups;
    set_quote(&planner->labels, groups->sets[(uint32_t)fault], set);
    if (groups != &node->groups)
        return syntax_fail(
            planner->request, TSDB_UNANSWERABLE, node->place,
            "several series on the %s match on %s; only the side that group_left or group_right names may have several",
            side->input ? "right" : "left", set);
    return syntax_fail(planner->request, TSDB_UNANSWERABLE, node->place,
                       "this gives several series with the same labels, %s", set);
}

void faults_check(struct evaluator *evaluator)
{
    uint64_t fault = 0;

    if (evaluator_ok(evaluator))
        evaluator->executor->download(evaluator, &fault, evaluator->fault, sizeof fault);
    if (fault && evaluator_ok(evaluator))
        evaluator_note(evaluator, fault_explain(evaluator->planner, fault));
}
