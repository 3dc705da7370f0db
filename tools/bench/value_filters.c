/* Row Q11: a sum under a value filter, beside the plain sum of the same points.
 *
 * Bounds settle most vectors under any one filter, since the corpus's series have very different ranges. So the row
 * takes the threshold that most vectors straddle, and only the series in which at least half of them do. */
#include <stdio.h>

#include "codec_gpu/format/decimal.h"
#include "codec_gpu/format/stream.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"
#include "tools/bench/workload.h"

#define FULL_POINTS UINT64_C(1000000000)
#define SET_POINTS UINT64_C(400000000)
/* Values that are tried as the threshold. */
#define CANDIDATES 256

/* Rows that the encoder is likely to make a vector of. */
struct stretch {
    size_t begin, end;
    double least, most;
};

typedef LIST(struct stretch) stretch_list;

static stretch_list stretches_list(const struct columns *rows)
{
    stretch_list stretches = {0};

    for (size_t begin = 0, end = 0; begin < rows->count; begin = end) {
        double least = INFINITY, most = -INFINITY;
        for (; end < MIN(rows->count, begin + VECTOR_ROWS) && rows->series[end] == rows->series[begin]; end++) {
            least = fmin(least, bits_double(rows->values[end]));
            most = fmax(most, bits_double(rows->values[end]));
        }
        must(LIST_PUSH(&stretches, ((struct stretch){begin, end, least, most})));
    }
    return stretches;
}

static size_t straddling_rows(const struct stretch *stretches, size_t count, double threshold)
{
    size_t rows = 0;

    for (const struct stretch *own = stretches; own < stretches + count; own++)
        rows += own->least < threshold && threshold <= own->most ? own->end - own->begin : 0;
    return rows;
}

static double threshold_choose(const struct columns *rows, const stretch_list *stretches)
{
    double best = 0;

    for (size_t i = 0, most = 0; i < CANDIDATES; i++) {
        const double threshold = bits_double(rows->values[rows->count * i / CANDIDATES]);
        const size_t straddling = straddling_rows(stretches->items, stretches->count, threshold);
        best = straddling > most ? threshold : best;
        most = MAX(most, straddling);
    }
    return best;
}

/* Copies the series that mostly straddle the threshold, and returns how many of their rows are in such vectors. */
static size_t series_keep(const struct columns *rows, const stretch_list *list, double threshold, struct columns *kept)
{
    const struct stretch *stretches = list->items;
    size_t total = 0;

    must(columns_reserve(kept, &(size_t){0}, rows->count));
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        const size_t begin = stretches[first].begin;
        while (end < list->count && rows->series[stretches[end].begin] == rows->series[begin])
            end++;
        const size_t count = stretches[end - 1].end - begin;
        const size_t straddling = straddling_rows(stretches + first, end - first, threshold);
        if (2 * straddling < count)
            continue;
        memcpy(kept->series + kept->count, rows->series + begin, count * sizeof *rows->series);
        memcpy(kept->times + kept->count, rows->times + begin, count * sizeof *rows->times);
        memcpy(kept->values + kept->count, rows->values + begin, count * sizeof *rows->values);
        kept->count += count;
        total += straddling;
    }
    return total;
}

/* Checks the sum of the values from a threshold on, and gives its time. */
static double sum_seconds(const struct workload *workload, tsdb_db *db, const char *filter, double threshold)
{
    const tsdb_selection selection = {.size = sizeof selection, .value = filter};
    const tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = "sum", .by = "none"};
    struct request request = {.db = db, .selection = &selection, .grouping = &grouping};
    struct truth truth = truth_empty();

    for (size_t i = 0; i < workload->occurrence_count; i++) {
        const struct occurrence one = workload->occurrence(workload, i);
        const long double sum = (long double)one.value * one.count;
        if (one.value >= threshold)
            truth_merge(&truth, (struct truth){one.count, sum, fabsl(sum), one.value, one.value});
    }
    tsdb_cursor *cursor = request_start(&request);
    if (rows_next(cursor) != 1 || !sum_agrees(tsdb_column_at(cursor, 0)->doubles[0], &truth, SUM_TOLERANCE))
        die("wrong sum of %s under the filter %s", workload->name, filter ? filter : "of none");
    tsdb_cursor_close(cursor);
    return request_seconds(&request);
}

static void set_measure(struct corpus_set set, uint64_t points)
{
    const struct columns all = set.rows;
    stretch_list stretches = stretches_list(&all);
    const double threshold = threshold_choose(&all, &stretches);
    char filter[32], note[96];

    set.rows = (struct columns){0};
    const size_t straddling = series_keep(&all, &stretches, threshold, &set.rows);
    if (straddling > 0) {
        struct workload *workload = corpus_new(&set, points, LOAD_BATCH_POINTS);
        tsdb_db *db = workload_load(workload, NULL, NULL);
        (void)snprintf(filter, sizeof filter, ">=%.17g", threshold);
        (void)snprintf(note, sizeof note, ">=%g straddled by %.0f%%, in %.0f%% of the set", threshold,
                       100.0 * (double)straddling / (double)set.rows.count,
                       100.0 * (double)set.rows.count / (double)all.count);
        const double plain = sum_seconds(workload, db, NULL, -INFINITY);
        report_rate((struct timed){"Q11", workload->name, "sum under a value filter", workload->points,
                                   sum_seconds(workload, db, filter, threshold), "plain sum", plain, .note = note});
        scratch_close(db);
        workload_free(workload);
    }
    columns_free(&set.rows);
    free(stretches.items);
}

void value_filters_run(void)
{
    const struct corpus *corpus = corpus_get();

    if (!settings.workload || strcmp(settings.workload, "sets") != 0) {
        set_measure((struct corpus_set){"corpus", corpus->rows}, row_points(FULL_POINTS));
        return;
    }
    for (size_t i = 0; i < corpus->sets.count; i++)
        set_measure(corpus->sets.items[i], row_points(SET_POINTS));
}
