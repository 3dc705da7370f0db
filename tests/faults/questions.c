/* Asks the questions, and digests their rows. */
#include "tests/faults/questions.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "tests/faults/sheet.h"
#include "tests/faults/twin.h"

const struct question questions[QUESTIONS] = {
    {"read", ASK_READ, .tag = "*h0[0-2]*"},
    {"read_with_a_limit", ASK_READ, .reading.limit = 50},
    {"read_latest", ASK_READ, .reading.flags = TSDB_READ_LATEST},
    {"read_unsorted", ASK_READ, true, .tag = "*h0[0-2]*", .reading.parts = 1},
    {"gaps", ASK_GAPS, true, .tag = "*h0[0-2]*", .value = ">50"},
    {"series", .kind = ASK_SERIES},
    {"stats", .kind = ASK_STATS},
    {"select_by_name", ASK_SERIES, true, .tag = "{host=\"h01\",rack=\"r1\"}"},
    {"select_by_label", ASK_SERIES, true, .match = "rack=\"r1\",host!=\"h04\""},
    {"select_by_regex", ASK_SERIES, true, .match = "host=~\"h0(1|[2-4])+\",rack!~\".*2\""},
    {"list_labels", ASK_LABELS, true, .match = "rack=\"r1\""},
    {"list_values", ASK_VALUES, true, .tag = "*h0[0-2]*"},
    {"find_names", ASK_NAMES, true, .tag = "*r[01]*"},
    {"aggregate", ASK_AGGREGATE, .grouping = {.aggregates = "count,sum,min,max,mean", .every = "500h"}},
    {"aggregate_details", ASK_AGGREGATE, .grouping = {.aggregates = "stddev,first,last,increase,rate", .by = "rack"}},
    {"aggregate_quantiles", ASK_AGGREGATE, .grouping = {.aggregates = "median,p99", .by = "metric"}},
    {"aggregate_by_value", ASK_AGGREGATE, .tag = "*h0[0-2]*", .value = ">50", .grouping = {.aggregates = "sum,median"}},
    {"aggregate_by_calendar", ASK_AGGREGATE, true,
     .grouping = {.aggregates = "max", .by = "none", .every = "1w", .zone = "Europe/Berlin", .fill = "linear"}},
    {"aggregate_by_cycle", ASK_AGGREGATE, true, .tag = "*h00*",
     .grouping = {.aggregates = "integral", .cycle = "month"}},
    {"aggregate_wide", ASK_AGGREGATE, true, .tag = "*h0[0-2]*",
     .grouping = {.aggregates = "max", .by = "host", .every = "1w", .fill = "linear", .flags = TSDB_GROUP_WIDE}},
    {"aggregate_in_a_snapshot", ASK_AGGREGATE, true, .in_snapshot = true, .matcher = {"rack", TSDB_MATCH_EQUAL, "r1"},
     .grouping = {.aggregates = "max", .by = "host", .flags = TSDB_GROUP_WITHOUT}},
    {"histogram", .kind = ASK_HISTOGRAM},
    {"histogram_of_means", ASK_HISTOGRAM, .binning = {.bins = 7, .every = "100h"}},
    {"joint_histogram", ASK_JOINT, .joint_bins = 8},
    {"sparse_joint_histogram", ASK_JOINT, .joint_bins = 1100},
    {"partial_aggregate", ASK_AGGREGATE, true, .in_parts = true,
     .grouping = {.aggregates = "mean,stddev,last,rate", .by = "rack,metric"}},
    {"partial_aggregate_by_calendar", ASK_AGGREGATE, true, .in_parts = true,
     .grouping = {.aggregates = "max", .by = "tag", .every = "1w", .zone = "Europe/Berlin", .fill = "linear"}},
    {"partial_histogram", ASK_HISTOGRAM, .in_parts = true},
    {"partial_joint_histogram", ASK_JOINT, true, .joint_bins = 8, .in_parts = true},
    {"promql", ASK_PROMQL,
     .promql = "sum by (rack) (max_over_time(load[3h:1h])) > on (rack) group_right (a) "
               "topk(2, min_over_time(temperature[11y])) * -1"},
    {"partial_promql", ASK_PROMQL, true, .in_parts = true,
     .promql = "count_values('v', label_replace(load{host=~'h0[12]+'}, 'a', '$1', 'rack', 'r(.)')) or absent(b)"},
};

static void digest_add(struct answer *answer, uint64_t word)
{
    answer->digest = (answer->digest ^ answer->digest >> 31 ^ word) * UINT64_C(0xd1342543de82ef95) + 1;
}

static void text_add(struct answer *answer, const char *text)
{
    do
        digest_add(answer, (unsigned char)*text);
    while (*text++);
}

static tsdb_status name_add(tsdb_db *db, tsdb_kind kind, uint32_t id, struct answer *answer)
{
    const char *name = "";
    tsdb_status status = tsdb_name(db, kind, id, &name);

    if (status == TSDB_OK)
        text_add(answer, name);
    return status;
}

/* A name counts where it changes, which `previous` tells across batches. */
static tsdb_status field_add(tsdb_db *db, const tsdb_column *column, size_t row, uint32_t *previous,
                             struct answer *answer)
{
    enum { WEIGHTS = 61 };
    uint64_t bits;

    if (column->ids && column->ids[row] + 1 != *previous) {
        *previous = column->ids[row] + 1;
        return name_add(db, column->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC, column->ids[row], answer);
    }
    if (column->texts)
        text_add(answer, column->texts[row]);
    if (column->integers)
        digest_add(answer, (uint64_t)column->integers[row]);
    if (column->doubles && column->type == TSDB_TYPE_RESULT && isfinite(column->doubles[row])) {
        answer->computed += fabs(column->doubles[row]) * (double)(1 + answer->rows % WEIGHTS);
    } else if (column->doubles) {
        memcpy(&bits, &column->doubles[row], sizeof bits);
        digest_add(answer, bits);
    }
    return TSDB_OK;
}

static tsdb_status rows_add(tsdb_db *db, tsdb_cursor *cursor, struct answer *answer)
{
    uint32_t previous[TSDB_KEYS_MAX] = {0};
    size_t rows = 0, columns = tsdb_column_count(cursor);
    tsdb_status status = TSDB_OK;

    while (status == TSDB_OK && (status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0) {
        for (size_t row = 0; status == TSDB_OK && row < rows; row++, answer->rows++) {
            for (size_t i = 0; status == TSDB_OK && i < columns; i++)
                status = field_add(db, tsdb_column_at(cursor, i), row, &previous[i % TSDB_KEYS_MAX], answer);
        }
    }
    return status;
}

static tsdb_status names_ask(tsdb_db *db, const char *pattern, struct answer *answer)
{
    uint32_t ids[64], metric = 0;
    size_t count = 0;
    tsdb_status status = tsdb_find(db, TSDB_TAG, pattern, ids, COUNT_OF(ids), &count);

    for (; status == TSDB_OK && answer->rows < count && answer->rows < COUNT_OF(ids); answer->rows++)
        status = name_add(db, TSDB_TAG, ids[answer->rows], answer);
    if (status == TSDB_OK)
        status = tsdb_lookup(db, TSDB_METRIC, sheet_metrics[1], &metric);
    digest_add(answer, metric);
    return status;
}

static tsdb_status stats_ask(tsdb_db *db, struct answer *answer)
{
    tsdb_stats stats = {.size = sizeof stats};
    tsdb_status status = tsdb_get_stats(db, &stats);

    *answer = (struct answer){stats.series, stats.points, 0};
    return status;
}

/* One database stands for every part. `survey` may be `merged`. */
static tsdb_status parts_merge(tsdb_db *db, const struct question *question, const tsdb_selection *selection,
                               const tsdb_joint_binning *joint, const tsdb_partial *survey, tsdb_partial *merged)
{
    tsdb_partial parts[3] = {{0}};
    tsdb_status status;

    if (question->kind == ASK_AGGREGATE)
        status = tsdb_partial_aggregate(db, selection, &question->grouping, parts);
    else if (question->kind == ASK_HISTOGRAM)
        status = tsdb_partial_histogram(db, selection, &question->binning, survey, parts);
    else
        status = tsdb_partial_joint_histogram(db, selection, joint, survey, parts);
    tsdb_partial_free(merged);
    for (size_t i = 1; status == TSDB_OK && i < COUNT_OF(parts); i++)
        status = partial_twin(parts[i - 1], &parts[i]);
    if (status == TSDB_OK)
        status = tsdb_partial_merge(parts, COUNT_OF(parts), merged);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        tsdb_partial_free(&parts[i]);
    return status;
}

/* The histograms have no ranges, and so take two rounds. */
static tsdb_status parts_open(tsdb_db *db, const struct question *question, const tsdb_selection *selection,
                              const tsdb_joint_binning *joint, tsdb_cursor **cursor)
{
    tsdb_partial merged = {0};
    tsdb_status status = parts_merge(db, question, selection, joint, NULL, &merged);

    if (status == TSDB_OK && question->kind != ASK_AGGREGATE)
        status = parts_merge(db, question, selection, joint, &merged, &merged);
    if (status == TSDB_OK)
        status = tsdb_partial_answer(&merged, cursor);
    tsdb_partial_free(&merged);
    return status;
}

/* A time among the specimen's points, which end about now. It stays the same, as the answers must. */
static const int64_t *day_ago(void)
{
    static int64_t found;

    found = found ? found : time(NULL) * SECOND - DAY;
    return &found;
}

static tsdb_status promql_open(tsdb_db *db, const struct question *question, tsdb_cursor **cursor)
{
    const tsdb_promql_request request = {.size = sizeof request,
                                         .text = question->promql,
                                         .start = *day_ago(),
                                         .end = *day_ago() + DAY,
                                         .step = 6 * HOUR,
                                         .lookback = DAY};
    tsdb_partial part = {0};

    if (!question->in_parts)
        return tsdb_promql(db, &request, NULL, cursor);
    tsdb_status status = tsdb_partial_promql(db, &request, &part);
    if (status == TSDB_OK)
        status = tsdb_promql_answer(&request, &part, 1, NULL, cursor);
    tsdb_partial_free(&part);
    return status;
}

static tsdb_status cursor_open(tsdb_db *db, struct question question, tsdb_snapshot *snapshot, tsdb_cursor **cursor)
{
    tsdb_selection selection = {
        .size = sizeof selection, .tags = &question.tag, .tag_count = question.tag != NULL, .match = question.match};
    const size_t bins[SHEET_METRICS] = {question.joint_bins, question.joint_bins};
    const tsdb_joint_binning joint = {.size = sizeof joint, .bins = bins};

    selection.snapshot = snapshot;
    selection.value = question.value;
    selection.matchers = &question.matcher;
    selection.matcher_count = question.matcher.label != NULL;
    question.reading.size = sizeof question.reading;
    question.grouping.size = sizeof question.grouping;
    question.binning.size = sizeof question.binning;
    if (question.kind == ASK_JOINT) {
        selection.metrics = sheet_metrics;
        selection.metric_count = SHEET_METRICS;
    }
    if (question.kind == ASK_PROMQL)
        return promql_open(db, &question, cursor);
    /* A rate then searches for the points before the selection. */
    if (question.in_parts && question.kind == ASK_AGGREGATE)
        selection.from = day_ago();
    if (question.in_parts)
        return parts_open(db, &question, &selection, &joint, cursor);
    switch (question.kind) {
    case ASK_READ:
        return tsdb_read(db, &selection, &question.reading, cursor);
    case ASK_GAPS:
        return tsdb_gaps(db, &selection, HOUR, cursor);
    case ASK_SERIES:
        return tsdb_series(db, &selection, cursor);
    case ASK_LABELS:
        return tsdb_list_labels(db, &selection, cursor);
    case ASK_VALUES:
        return tsdb_list_label_values(db, &selection, "host", cursor);
    case ASK_AGGREGATE:
        return tsdb_aggregate(db, &selection, &question.grouping, cursor);
    case ASK_HISTOGRAM:
        return tsdb_histogram(db, &selection, &question.binning, cursor);
    default:
        return tsdb_joint_histogram(db, &selection, &joint, cursor);
    }
}

tsdb_status question_ask(tsdb_db *db, const struct question *question, struct answer *answer)
{
    tsdb_snapshot *snapshot = NULL;
    tsdb_cursor *cursor = NULL;

    *answer = (struct answer){0};
    if (question->kind == ASK_STATS)
        return stats_ask(db, answer);
    if (question->kind == ASK_NAMES)
        return names_ask(db, question->tag, answer);
    tsdb_status status = question->in_snapshot ? tsdb_snapshot_open(db, &snapshot) : TSDB_OK;
    if (status == TSDB_OK)
        status = cursor_open(db, *question, snapshot, &cursor);
    tsdb_snapshot_close(snapshot);
    if (status == TSDB_OK)
        status = rows_add(db, cursor, answer);
    tsdb_cursor_close(cursor);
    return status;
}

bool answers_agree(struct answer a, struct answer b)
{
    return a.rows == b.rows && a.digest == b.digest && fabs(a.computed - b.computed) <= 1e-10 * a.computed;
}
