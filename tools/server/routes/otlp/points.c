/* Walks a request's resources, scopes and metrics. Each data point is stored whole, or rejected whole. */
#include "tools/server/routes/otlp/points.h"

#include "tools/server/routes/otlp/exponential.h"
#include "tools/server/routes/otlp/names.h"
#include "tools/server/routes/otlp/tags.h"
#include "tools/server/routes/prometheus/buckets.h"
#include "tools/server/routes/prometheus/histogram.h"
#include "tools/server/routes/prometheus/naming.h"
#include "tools/text/timestamp.h"

#include <math.h>
#include <stdlib.h>

#define TARGET_METRIC "target_info"
#define QUANTILE_LABEL "quantile"

/* Half of PromQL's usual lookback, as in Prometheus, so that a query which sees a point also sees its target_info. */
#define TARGET_NANOSECONDS (INT64_C(150) * UNIT_S)

/* A claim, and its place in a table that grows by doubling. */
#define CLAIM_BYTES 64

/* Of a data point: its series have ended. */
#define FLAG_NO_RECORDED_VALUE 1U

enum suffix { SUFFIX_NONE, SUFFIX_COUNT, SUFFIX_SUM, SUFFIX_BUCKET, SUFFIX_MIN, SUFFIX_MAX, SUFFIXES };

struct walk {
    struct memory_budget *budget;
    struct parser_context *parser;
    struct otlp_tally *tally;
    struct tagger tagger;
    struct histogram_writer histograms;
    struct arena of_metric;
    struct buffer text;
    struct buffer times;      /* of the resource's points */
    struct name_index claims; /* each series and time that a data point has taken */

    /* Of the current metric. */
    struct slice sent_name;
    struct buffer name;
    uint32_t metrics[SUFFIXES]; /* the batch's numbers plus 1, or 0 until they are needed */
    const char *metric_fault;

    /* Of the current data point. Once it has a fault, nothing more is added. */
    struct attributes attributes;
    int64_t time;
    bool has_ended;
    size_t first;
    uint32_t first_claim;
    const char *fault;
    bool is_in_attributes; /* the fault */
};

/* ---- One data point ---------------------------------------------------------------------------------------------- */

static void fault_note(struct walk *walk, struct slice metric, const char *fault, bool is_in_attributes)
{
    if (walk->tally->first_fault.text[0] == '\0')
        problem_describe(&walk->tally->first_fault, "the metric '%.*s%s' has %s%s", EXCERPT(metric), fault,
                         is_in_attributes ? " in its attributes" : "");
}

static void point_begin(struct walk *walk, struct attributes attributes, uint64_t time, uint32_t flags)
{
    walk->attributes = attributes;
    walk->time = (int64_t)time;
    walk->has_ended = flags & FLAG_NO_RECORDED_VALUE;
    walk->first = walk->parser->batch.count;
    walk->first_claim = walk->claims.count;
    walk->is_in_attributes = false;
    walk->fault = walk->metric_fault ? walk->metric_fault
                  : walk->time == 0  ? "a data point without a time"
                  : walk->time < 0   ? "a time after the year 2261"
                                     : NULL;
}

static void point_require(struct walk *walk, bool condition, const char *fault)
{
    if (!condition && !walk->fault)
        walk->fault = fault;
}

/* Returns whether to go on with the request. */
static bool point_end(struct walk *walk, size_t exemplars)
{
    struct parsed_batch *batch = &walk->parser->batch;
    const int64_t *times = (const int64_t *)walk->times.bytes;

    if (walk->fault) {
        batch->count = walk->first;
        walk->tally->rejected++;
        fault_note(walk, walk->sent_name, walk->fault, walk->is_in_attributes);
        return !batch->failed;
    }
    walk->tally->taken++;
    walk->tally->exemplars += exemplars;
    if (batch->count > walk->first + 1)
        parser_set_role(walk->parser, walk->first, ROLE_SAMPLE);
    if (walk->times.length == 0 || times[walk->times.length / sizeof *times - 1] != walk->time)
        buffer_add(&walk->times, &walk->time, sizeof walk->time);
    batch->failed |= walk->times.failed;
    return !batch->failed;
}

/* Gives the numbers of a series of the data point, unless that has a fault or the batch has failed. */
static bool series_find(struct walk *walk, enum suffix suffix, struct label own, struct memo_entry *names)
{
    static const char *const suffixes[SUFFIXES] = {"", "_count", "_sum", "_bucket", "_min", "_max"};
    struct parsed_batch *batch = &walk->parser->batch;
    struct tagging tagging = {0};

    if (walk->fault)
        return true;
    if (!tagger_find(&walk->tagger, walk->attributes, own, &tagging))
        return false;
    walk->fault = tagging.fault;
    walk->is_in_attributes = tagging.fault != NULL;
    if (walk->metrics[suffix] == 0) {
        size_t length = walk->name.length;
        buffer_add_text(&walk->name, suffixes[suffix]);
        batch->failed |= walk->name.failed ||
                         parsed_batch_name(batch, TSDB_METRIC, (struct slice){walk->name.bytes, walk->name.length},
                                           &walk->metrics[suffix]) != NULL;
        walk->metrics[suffix]++;
        walk->name.length = length;
    }
    *names = (struct memo_entry){.tag = tagging.tag, .metric = walk->metrics[suffix] - 1};
    return true;
}

/* As series_find, for a series that is to get a point. Names that were sent apart may be translated alike, and the
 * later point would then replace the earlier unnoticed. */
static bool series_claim(struct walk *walk, enum suffix suffix, struct label own, struct memo_entry *names)
{
    uint32_t number = 0;

    if (!series_find(walk, suffix, own, names))
        return false;
    if (walk->fault || walk->parser->batch.failed)
        return true;

    const uint64_t claim[] = {(uint64_t)names->tag << 32 | names->metric, (uint64_t)walk->time};
    if (!name_index_add(&walk->claims, (struct slice){(const char *)claim, sizeof claim}, &number))
        return budget_fail(walk->budget);
    point_require(walk, number >= walk->first_claim,
                  "a data point with the same time as an earlier one, and after translation the same name and labels");
    return budget_take(walk->budget, CLAIM_BYTES);
}

static bool sample_put(struct walk *walk, enum suffix suffix, struct label own, struct number value)
{
    struct parsed_batch *batch = &walk->parser->batch;
    struct memo_entry names = {0};

    /* Each of a histogram's series looks up all the attributes, which bounds that work too. */
    if (!series_claim(walk, suffix, own, &names) ||
        !budget_take(walk->budget, POINT_BYTES + (own.value.length > 0 ? walk->tagger.key.length : 0)))
        return false;
    if (!walk->fault && !batch->failed && parsed_batch_reserve(batch, 1))
        parsed_batch_put_number(batch, names.tag, names.metric, walk->time,
                                walk->has_ended ? (struct number){.nearest = number_of_bits(STALE_MARKER_BITS)}
                                                : value);
    return true;
}

static struct number of_double(double value)
{
    return (struct number){.nearest = value};
}

static struct number of_count(uint64_t count)
{
    return (struct number){(double)count, {count > TSDB_DOUBLE_INTEGER_MAX ? count : 0, 0}};
}

static struct number of_integer(int64_t integer)
{
    return integer >= 0                          ? of_count((uint64_t)integer)
           : integer >= -TSDB_DOUBLE_INTEGER_MAX ? of_double((double)integer)
                                                 : (struct number){(double)integer, {(uint64_t)integer, -1}};
}

static struct label label_without_value(const char *name)
{
    return (struct label){slice_of(name), slice_of("")};
}

/* It is valid until the next call. */
static struct label label_of_bound(struct walk *walk, const char *name, double bound)
{
    walk->text.length = 0;
    bound_format(&walk->text, bound);
    walk->parser->batch.failed |= walk->text.failed;
    return (struct label){slice_of(name), slice_of(buffer_text(&walk->text))};
}

/* A data point that ends a histogram need not say which of these it had. */
static bool optional_put(struct walk *walk, enum suffix suffix, struct label own, bool is_given, double value)
{
    return !(is_given || walk->has_ended) || sample_put(walk, suffix, own, of_double(value));
}

/* ---- The kinds of data points ------------------------------------------------------------------------------------ */

#define POINT_BEGIN(walk, point)                                                                                       \
    point_begin(walk, (struct attributes){(point)->attributes, (point)->n_attributes}, (point)->time_unix_nano,        \
                (point)->flags)

static bool number_take(struct walk *walk, const Otlp__NumberPoint *point)
{
    POINT_BEGIN(walk, point);
    point_require(walk, point->has_as_int || point->has_as_double || walk->has_ended, "a data point without a value");
    return sample_put(walk, SUFFIX_NONE, label_without_value(""),
                      point->has_as_int ? of_integer(point->as_int) : of_double(point->as_double)) &&
           point_end(walk, point->n_exemplars);
}

static bool histogram_take(struct walk *walk, const Otlp__HistogramPoint *point)
{
    const struct label plain = label_without_value(BOUND_LABEL);
    const double *bounds = point->explicit_bounds;
    size_t count = point->n_explicit_bounds;
    uint64_t below = 0;

    POINT_BEGIN(walk, point);
    point_require(walk, point->n_bucket_counts == count + 1 || point->n_bucket_counts + count == 0 || walk->has_ended,
                  "a histogram whose buckets do not match its bounds");

    bool going = sample_put(walk, SUFFIX_COUNT, plain, of_count(point->count)) &&
                 optional_put(walk, SUFFIX_SUM, plain, point->has_sum, point->sum) &&
                 optional_put(walk, SUFFIX_MIN, plain, point->has_min, point->min) &&
                 optional_put(walk, SUFFIX_MAX, plain, point->has_max, point->max);
    for (size_t i = 0; going && !walk->fault && i < count; i++) {
        point_require(walk, i == 0 ? !isnan(bounds[i]) : bounds[i] > bounds[i - 1], "bounds that do not ascend");
        point_require(walk, walk->has_ended || !__builtin_add_overflow(below, point->bucket_counts[i], &below),
                      "buckets whose counts add up to over 64 bits");
        going = sample_put(walk, SUFFIX_BUCKET, label_of_bound(walk, BOUND_LABEL, bounds[i]), of_count(below));
    }
    return going &&
           sample_put(walk, SUFFIX_BUCKET, label_of_bound(walk, BOUND_LABEL, INFINITY), of_count(point->count)) &&
           point_end(walk, point->n_exemplars);
}

static bool exponential_take(struct walk *walk, const Otlp__ExponentialPoint *point)
{
    const struct label plain = label_without_value(BOUND_LABEL);
    const struct parsed_batch *batch = &walk->parser->batch;
    struct memo_entry names = {0};
    Wire__Histogram histogram;

    POINT_BEGIN(walk, point);
    if (!series_claim(walk, SUFFIX_COUNT, plain, &names) || !series_claim(walk, SUFFIX_SUM, plain, &names) ||
        !series_find(walk, SUFFIX_NONE, plain, &names) || !exponential_convert(&walk->of_metric, point, &histogram))
        return false;
    if (walk->fault || batch->failed)
        return point_end(walk, 0);

    double sum = walk->has_ended ? number_of_bits(STALE_MARKER_BITS) : point->has_sum ? point->sum : NAN;
    const struct slice tag = name_index_at(&batch->names[TSDB_TAG], names.tag);
    memcpy(&histogram.sum_bits, &sum, sizeof sum);
    walk->text.length = 0;
    buffer_add(&walk->text, walk->name.bytes, walk->name.length);
    buffer_add_byte(&walk->text, ' ');
    buffer_add(&walk->text, tag.bytes, tag.length);
    return (!walk->text.failed || budget_fail(walk->budget)) &&
           histogram_write(&walk->histograms, (struct slice){walk->text.bytes, walk->text.length}, &names, &histogram,
                           walk->time, &walk->fault) &&
           optional_put(walk, SUFFIX_MIN, plain, point->has_min, point->min) &&
           optional_put(walk, SUFFIX_MAX, plain, point->has_max, point->max) && point_end(walk, point->n_exemplars);
}

static bool summary_take(struct walk *walk, const Otlp__SummaryPoint *point)
{
    const struct label plain = label_without_value(QUANTILE_LABEL);

    POINT_BEGIN(walk, point);

    bool going = sample_put(walk, SUFFIX_COUNT, plain, of_count(point->count)) &&
                 sample_put(walk, SUFFIX_SUM, plain, of_double(point->sum));
    for (size_t i = 0; going && !walk->fault && i < point->n_quantile_values; i++)
        going = sample_put(walk, SUFFIX_NONE, label_of_bound(walk, QUANTILE_LABEL, point->quantile_values[i]->quantile),
                           of_double(point->quantile_values[i]->value));
    return going && point_end(walk, 0);
}

/* ---- Metrics and resources --------------------------------------------------------------------------------------- */

/* Stored as they are, deltas would give a wrong rate(). Added up here, they would count twice when a client repeats a
 * request. */
static const char *temporality_fault(const Otlp__Metric *metric)
{
    const Otlp__Temporality cumulative = OTLP__TEMPORALITY__AGGREGATION_TEMPORALITY_CUMULATIVE;

    if ((metric->sum && metric->sum->aggregation_temporality != cumulative) ||
        (metric->histogram && metric->histogram->aggregation_temporality != cumulative) ||
        (metric->exponential_histogram && metric->exponential_histogram->aggregation_temporality != cumulative))
        return "a temporality that is not cumulative; set "
               "OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE=cumulative, "
               "or use the collector's deltatocumulative";
    return NULL;
}

static bool metric_take(struct walk *walk, struct slice packed)
{
    arena_rewind(&walk->of_metric);

    const Otlp__Metric *metric = arena_unpack(&walk->of_metric, &otlp__metric__descriptor, packed);
    if (!metric)
        return false;

    const Otlp__Numbers *numbers = metric->gauge ? metric->gauge : metric->sum;
    const Otlp__ExponentialHistogram *exponential = metric->exponential_histogram;
    int kinds = !!metric->gauge + !!metric->sum + !!metric->histogram + !!exponential + !!metric->summary;
    walk->sent_name = slice_of_field(metric->name);
    otlp_metric_name(&walk->name, walk->sent_name, slice_of_field(metric->unit),
                     metric->gauge                      ? METRIC_GAUGE
                     : numbers && numbers->is_monotonic ? METRIC_COUNTER
                                                        : METRIC_OTHER);
    if (walk->name.failed)
        return budget_fail(walk->budget);
    memset(walk->metrics, 0, sizeof walk->metrics);
    walk->metric_fault = kinds != 1               ? "data of no known kind, or of several"
                         : walk->name.length == 0 ? "no ASCII letter or digit in its name"
                         : walk->name.length + strlen("_bucket") > TSDB_NAME_MAX ? "too long a name"
                                                                                 : temporality_fault(metric);
    if (kinds == 0)
        fault_note(walk, walk->sent_name, walk->metric_fault, false);

    bool going = true;
    for (size_t i = 0; going && numbers && i < numbers->n_data_points; i++)
        going = number_take(walk, numbers->data_points[i]);
    for (size_t i = 0; going && metric->histogram && i < metric->histogram->n_data_points; i++)
        going = histogram_take(walk, metric->histogram->data_points[i]);
    for (size_t i = 0; going && exponential && i < exponential->n_data_points; i++)
        going = exponential_take(walk, exponential->data_points[i]);
    for (size_t i = 0; going && metric->summary && i < metric->summary->n_data_points; i++)
        going = summary_take(walk, metric->summary->data_points[i]);
    return going;
}

static int times_compare(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) - (*(const int64_t *)left < *(const int64_t *)right);
}

/* target_info has the resource's attributes, and the value 1 while the resource has points. */
static bool target_put(struct walk *walk)
{
    struct parsed_batch *batch = &walk->parser->batch;
    int64_t *times = (int64_t *)walk->times.bytes, latest = 0;
    size_t count = walk->times.length / sizeof *times, first = batch->count;
    struct tagging tagging = {0};
    uint32_t metric = 0;

    if (count == 0 || walk->tagger.target.length == 0)
        return true;
    if (!tagger_find_target(&walk->tagger, &tagging) || !budget_take(walk->budget, count * POINT_BYTES))
        return false;
    if (tagging.fault)
        fault_note(walk, slice_of(TARGET_METRIC), tagging.fault, true);
    if (tagging.fault || batch->failed || parsed_batch_name(batch, TSDB_METRIC, slice_of(TARGET_METRIC), &metric) ||
        !parsed_batch_reserve(batch, count))
        return !batch->failed;

    qsort(times, count, sizeof *times, times_compare);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || times[i] - latest >= TARGET_NANOSECONDS || (i + 1 == count && times[i] > latest))
            parsed_batch_put(batch, tagging.tag, metric, latest = times[i], 1);
    parser_set_role(walk->parser, first, ROLE_PART);
    return !batch->failed;
}

static bool resource_take(struct walk *walk, const Otlp__ResourceMetrics *resource)
{
    bool going = tagger_enter_resource(&walk->tagger, slice_of_field(resource->resource));

    walk->times.length = 0;
    for (size_t i = 0; going && i < resource->n_scope_metrics; i++) {
        const Otlp__ScopeMetrics *scope = resource->scope_metrics[i];
        going = tagger_enter_scope(&walk->tagger, scope);
        for (size_t j = 0; going && j < scope->n_metrics; j++)
            going = metric_take(walk, slice_of_field(scope->metrics[j]));
    }
    return going && target_put(walk);
}

bool otlp_points_add(struct memory_budget *budget, struct parser_context *parser, const Otlp__Export *request,
                     struct otlp_tally *tally)
{
    struct memo *memo = parser_memo(parser, PROTOCOL_OTLP);
    struct walk walk = {
        .budget = budget,
        .parser = parser,
        .tally = tally,
        .tagger = {budget, &parser->batch, memo, .of_resource.budget = budget, .of_point.budget = budget},
        .histograms = {.budget = budget, .batch = &parser->batch},
        .of_metric.budget = budget};
    bool going = true;

    if (!memo)
        return budget_fail(budget);
    for (size_t i = 0; going && i < request->n_resource_metrics; i++)
        going = resource_take(&walk, request->resource_metrics[i]);
    parser->batch.cells.ignored += tally->exemplars;

    /* A cache that ran out of memory would go on failing. */
    if (budget->refused || memo_is_full(memo))
        memo_free(memo);
    tagger_free(&walk.tagger);
    histogram_writer_free(&walk.histograms);
    arena_free(&walk.of_metric);
    name_index_free(&walk.claims);
    buffer_free(&walk.text);
    buffer_free(&walk.times);
    buffer_free(&walk.name);

    /* If only the batch has failed, ingest_commit sends the error. */
    return !budget->refused;
}
