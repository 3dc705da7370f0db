/* The corpus as a workload: copies of it, each under tags of its own. */
#include "codec_gpu/format/mapping.h"
#include "codec_gpu/format/series.h"
#include "codec_gpu/runtime/threads.h"
#include "tools/bench/corpus.h"
#include "tools/bench/workload.h"

struct repeated {
    struct workload workload;
    struct corpus corpus; /* the whole, or one set */
    uint32_t first_tag;
    uint32_t copies, done;
    struct truth *truths; /* by the corpus's own tag and metric */
};

static codec_status copy_fill(void *context, size_t copy, unsigned worker)
{
    const struct repeated *repeated = context;
    const struct corpus *corpus = &repeated->corpus;

    (void)worker;
    workload_batch_fill(&repeated->workload.batch, copy * corpus->rows.count, &corpus->rows,
                        (repeated->done + (uint32_t)copy) * corpus->tag_count - repeated->first_tag);
    return CODEC_OK;
}

static bool repeated_next(struct workload *workload)
{
    struct repeated *repeated = (struct repeated *)workload;
    size_t each = repeated->corpus.rows.count;
    uint32_t copies = MIN((uint32_t)(workload->batch_points / each), repeated->copies - repeated->done);

    must(parallel_for(threads_available(), copies, copy_fill, repeated));
    repeated->done += copies;
    workload->batch.count = copies * each;
    return copies > 0;
}

static struct truth *truth_place(const struct repeated *repeated, uint32_t tag, uint32_t metric)
{
    return &repeated->truths[(size_t)(tag % repeated->corpus.tag_count) * repeated->corpus.metric_count + metric];
}

static struct truth repeated_truth(const struct workload *workload, uint32_t tag, uint32_t metric)
{
    return *truth_place((const struct repeated *)workload, tag, metric);
}

static struct occurrence repeated_occurrence(const struct workload *workload, size_t index)
{
    const struct repeated *repeated = (const struct repeated *)workload;
    return (struct occurrence){bits_double(repeated->corpus.rows.values[index]), repeated->copies};
}

static void repeated_destroy(struct workload *workload)
{
    free(((struct repeated *)workload)->truths);
    free(workload);
}

/* Returns the number of series. */
static size_t truths_find(struct repeated *repeated)
{
    const struct columns *rows = &repeated->corpus.rows;
    size_t places = (size_t)repeated->corpus.tag_count * repeated->corpus.metric_count, series = 0;

    repeated->truths = must_allocate(places, sizeof *repeated->truths);
    for (size_t i = 0; i < places; i++)
        repeated->truths[i] = truth_empty();
    for (size_t row = 0; row < rows->count; row++) {
        double value = bits_double(rows->values[row]);
        truth_merge(truth_place(repeated, series_tag(rows->series[row]) - repeated->first_tag,
                                series_metric(rows->series[row])),
                    (struct truth){1, value, fabs(value), value, value});
        series += row == 0 || rows->series[row] != rows->series[row - 1];
    }
    return series;
}

struct workload *corpus_new(const struct corpus_set *set, uint64_t points, size_t batch_points)
{
    struct repeated *repeated = must_allocate(1, sizeof *repeated);
    struct corpus *corpus = &repeated->corpus;

    *repeated = (struct repeated){.corpus = *corpus_get()};
    if (set) {
        corpus->rows = set->rows;
        repeated->first_tag = series_tag(set->rows.series[0]);
        corpus->tag_count = series_tag(set->rows.series[set->rows.count - 1]) - repeated->first_tag + 1;
    }
    size_t each = corpus->rows.count;
    uint32_t copies = repeated->copies = (uint32_t)MAX((points + each / 2) / each, 1);
    repeated->workload = (struct workload){
        .name = set ? set->name : "corpus",
        .points = copies * each,
        .tag_count = copies * corpus->tag_count,
        .metric_count = corpus->metric_count,
        .series_count = copies * truths_find(repeated),
        .batch_points = MIN(MAX(batch_points / each, 1), copies) * each,
        .batch.interleaved = 1,
        .next = repeated_next,
        .truth = repeated_truth,
        .occurrence = repeated_occurrence,
        .occurrence_count = each,
        .destroy = repeated_destroy,
    };
    workload_allocate_batch(&repeated->workload);
    return &repeated->workload;
}
