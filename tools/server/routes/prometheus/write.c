/* Remote write 1.0 and 2.0: turns series into points, and keeps the valid ones whatever the others are. */
#include "tools/import/formats/lines/memo.h"
#include "tools/server/ingest/ingest.h"
#include "tools/server/routes/prometheus/bucket_index.h"
#include "tools/server/routes/prometheus/histogram.h"
#include "tools/server/routes/prometheus/naming.h"
#include "tools/server/routes/prometheus/protobuf_writer.h"
#include "tools/server/routes/prometheus/snappy_body.h"
#include "tools/server/routes/routes.h"
#include "tools/text/number.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <wire.pb-c.h>

#define FIRST_MESSAGE "prometheus.WriteRequest"
#define LATER_MESSAGE "io.prometheus.write.v2.Request"
#define EXEMPLARS_SKIPPED                                                                                              \
    "exemplars, which tsdb does not store: %" PRIu64 "; the rest is stored. Set send_exemplars to false"
#define WRITTEN_HEADER(what) "X-Prometheus-Remote-Write-" what "-Written"

/* Above the key of any series whose name and labels can be stored. */
#define KEY_BYTES_MAX ((size_t)4 * TSDB_NAME_MAX)

struct remote_write {
    bool is_later; /* the version is 2.0 */
    struct memory_budget budget;
    struct arena request, series;
    struct parser_context *parser;
    struct parsed_batch *batch; /* the parser context's */
    struct memo *memo;          /* from a series' key to its tag and metric */
    struct buffer key;          /* of the current series: for each label its length, and its message in version 1.0 */
    struct buffer labels, tag;
    struct histogram_writer histograms;

    uint64_t sent[ROLE_PART], exemplars; /* the first has the valid samples and histograms */
    size_t place;                        /* of the current series, from 1 */
    size_t invalid, invalid_place;       /* the series, and the latest of them */
    struct problem first_invalid;
};

/* ---- One series -------------------------------------------------------------------------------------------------- */

__attribute__((format(printf, 3, 4))) static void reject(struct remote_write *writing, struct slice metric,
                                                         const char *format, ...)
{
    char cause[PROBLEM_BYTES];
    va_list arguments;

    if (writing->invalid_place == writing->place)
        return;
    writing->invalid_place = writing->place;
    if (writing->invalid++ > 0)
        return;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    problem_describe(&writing->first_invalid, "series %zu (%.*s%s) %s", writing->place,
                     EXCERPT(metric.length > 0 ? metric : slice_of("unnamed")), cause);
}

static struct slice key_of(const struct remote_write *writing)
{
    return (struct slice){writing->key.bytes, writing->key.length};
}

/* Sets the metric apart from the other labels, and counts how often it is given. */
static bool labels_unpack(struct remote_write *writing, struct slice *metric, size_t *namings)
{
    writing->labels.length = 0;
    for (struct slice rest = key_of(writing); rest.length > 0;) {
        uint32_t length = 0;
        memcpy(&length, rest.bytes, sizeof length);

        const Wire__Label *sent = arena_unpack(&writing->series, &wire__label__descriptor,
                                               (struct slice){rest.bytes + sizeof length, length});
        rest = slice_from(rest, sizeof length + length);
        if (!sent)
            return false;

        struct label label = {slice_of_field(sent->name), slice_of_field(sent->value)};
        if (is_metric_label(label.name)) {
            *metric = label.value;
            ++*namings;
        } else {
            buffer_add(&writing->labels, &label, sizeof label);
        }
    }
    return !writing->labels.failed || budget_fail(&writing->budget);
}

static bool name_check(struct remote_write *writing, struct slice metric, struct slice name, const char *what)
{
    const char *fault = naming_fault(name);

    if (fault)
        reject(writing, metric, "has %s in its %s, which must be UTF-8 of at most %d bytes", fault, what,
               TSDB_NAME_MAX);
    return !fault;
}

/* Leaves the entry as MEMO_NONE if the series is invalid. */
static bool series_learn(struct remote_write *writing, uint32_t *entry)
{
    struct slice metric = slice_of("");
    struct memo_entry names = {0};
    size_t namings = 0;

    /* The cache and the batch each keep a copy, and the tag's escapes may double it. */
    if (!budget_take(&writing->budget, 3 * writing->key.length) || !labels_unpack(writing, &metric, &namings))
        return false;
    writing->tag.length = 0;

    const struct label *bad = label_set_write(&writing->tag, (struct label *)writing->labels.bytes,
                                              writing->labels.length / sizeof(struct label));
    struct slice tag = {writing->tag.bytes, writing->tag.length};
    if (writing->tag.failed)
        return budget_fail(&writing->budget);

    if (namings > 1) {
        reject(writing, metric, "repeats the label " TSDB_METRIC_LABEL);
    } else if (metric.length == 0) {
        reject(writing, metric, "lacks the label " TSDB_METRIC_LABEL);
    } else if (bad && bad->name.length == 0) {
        reject(writing, metric, "has a label with an empty name");
    } else if (bad) {
        reject(writing, metric, "repeats the label %.*s%s", EXCERPT(bad->name));
    } else if (name_check(writing, metric, metric, "name") && name_check(writing, metric, tag, "labels")) {
        if (!parsed_batch_name(writing->batch, TSDB_METRIC, metric, &names.metric) &&
            !parsed_batch_name(writing->batch, TSDB_TAG, tag, &names.tag))
            *entry = memo_add(writing->memo, key_of(writing), names);
        /* If the batch has failed, ingest_commit sends the error. */
        return *entry != MEMO_NONE || writing->batch->failed || budget_fail(&writing->budget);
    }
    return true;
}

static struct slice metric_of(const struct remote_write *writing, const struct memo_entry *names)
{
    return name_index_at(&writing->batch->names[TSDB_METRIC], names->metric);
}

static bool time_take(struct remote_write *writing, const struct memo_entry *names, int64_t milliseconds, int64_t *time)
{
    if (!__builtin_mul_overflow(milliseconds, NANOSECONDS_PER_MILLISECOND, time))
        return true;
    reject(writing, metric_of(writing, names),
           "has the time %" PRId64 ", which in milliseconds is outside the years 1678 to 2261", milliseconds);
    return false;
}

static bool histogram_take(struct remote_write *writing, const Wire__Histogram *histogram,
                           const struct memo_entry *names, enum role role)
{
    const char *fault = NULL;
    int64_t time = 0;

    if (writing->batch->failed || !time_take(writing, names, histogram->milliseconds, &time))
        return true;

    size_t first = writing->batch->count;
    bool going = histogram_write(&writing->histograms, key_of(writing), names, histogram, time, &fault);
    parser_set_role(writing->parser, first, role);
    writing->sent[role] += !fault;
    if (fault)
        reject(writing, metric_of(writing, names), "has a histogram with %s", fault);
    return going;
}

/* An agent ends a histogram as it does any other series, with a sample. */
static bool histogram_end(struct remote_write *writing, const Wire__Sample *sample, const struct memo_entry *names)
{
    Wire__Histogram marker = WIRE__HISTOGRAM__INIT;

    marker.sum_bits = sample->bits;
    marker.milliseconds = sample->milliseconds;
    return histogram_take(writing, &marker, names, ROLE_SAMPLE);
}

static bool samples_take(struct remote_write *writing, const Wire__Series *series, const struct memo_entry *names)
{
    struct parsed_batch *batch = writing->batch;
    bool going = budget_take(&writing->budget, series->n_samples * POINT_BYTES);

    for (size_t i = 0; going && i < series->n_histograms; i++)
        going = histogram_take(writing, series->histograms[i], names, ROLE_HISTOGRAM);
    for (size_t i = 0; going && i < series->n_samples; i++) {
        const Wire__Sample *sample = series->samples[i];
        int64_t time = 0;

        if (sample->bits == STALE_MARKER_BITS &&
            bucket_index_has(writing->budget.http->services->buckets, key_of(writing))) {
            going = histogram_end(writing, sample, names);
        } else if (!parsed_batch_reserve(batch, 1)) {
            going = budget_fail(&writing->budget);
        } else if (time_take(writing, names, sample->milliseconds, &time)) {
            parsed_batch_put(batch, names->tag, names->metric, time, number_of_bits(sample->bits));
            writing->sent[ROLE_SAMPLE]++;
        }
    }
    return going;
}

/* The series' labels are in the key. */
static bool series_take(struct remote_write *writing, const Wire__Series *series)
{
    uint32_t entry = MEMO_NONE;

    writing->exemplars += series->n_exemplars;
    if (writing->key.failed)
        return budget_fail(&writing->budget);
    if (series->n_samples + series->n_histograms == 0)
        return true;
    if (writing->key.length > 0)
        entry = memo_find(writing->memo, key_of(writing));
    return (entry != MEMO_NONE || series_learn(writing, &entry)) &&
           (entry == MEMO_NONE || samples_take(writing, series, memo_entry(writing->memo, entry)));
}

static bool first_series_take(struct remote_write *writing, struct slice packed)
{
    const Wire__Series *series = arena_unpack(&writing->series, &wire__series__descriptor, packed);

    for (size_t i = 0; series && i < series->n_labels; i++) {
        uint32_t length = (uint32_t)series->labels[i].len;
        buffer_add(&writing->key, &length, sizeof length);
        buffer_add(&writing->key, series->labels[i].data, length);
    }
    return series && series_take(writing, series);
}

/* A symbol counts against the budget each time that it is used, as it would in version 1.0. Else a short request could
 * stand for terabytes of labels. */
static bool later_series_take(struct remote_write *writing, const Wire__Write *request, struct slice packed)
{
    const Wire__LaterSeries *later = arena_unpack(&writing->series, &wire__later_series__descriptor, packed);

    for (size_t i = 0; later && i < later->n_references; i += 2) {
        if (i + 1 == later->n_references || later->references[i] >= request->n_symbols ||
            later->references[i + 1] >= request->n_symbols) {
            reject(writing, slice_of(""), "has a label whose name or value is not among the symbols");
            return true;
        }

        const ProtobufCBinaryData name = request->symbols[later->references[i]],
                                  value = request->symbols[later->references[i + 1]];
        uint32_t length = (uint32_t)(field_size(name.len) + field_size(value.len));
        if (writing->key.length + name.len + value.len > KEY_BYTES_MAX) {
            reject(writing, slice_of(""), "has too many bytes in its labels, which may have %d", TSDB_NAME_MAX);
            return true;
        }
        if (!budget_take(&writing->budget, sizeof length + length))
            return false;
        buffer_add(&writing->key, &length, sizeof length);
        field_add(&writing->key, FIRST_BYTES, slice_of_field(name));
        field_add(&writing->key, SECOND_BYTES, slice_of_field(value));
    }
    return later && series_take(writing, &(Wire__Series){.n_samples = later->n_samples,
                                                         .samples = later->samples,
                                                         .n_exemplars = later->n_exemplars,
                                                         .n_histograms = later->n_histograms,
                                                         .histograms = later->histograms});
}

/* ---- The request ------------------------------------------------------------------------------------------------- */

static size_t series_count(const Wire__Write *request)
{
    return request->n_series + request->n_later_series;
}

static bool batch_fill(struct remote_write *writing, const Wire__Write *request)
{
    struct parsed_batch *batch = writing->batch = &writing->parser->batch;
    bool going = (writing->memo = parser_memo(writing->parser, PROTOCOL_PROMETHEUS)) != NULL;

    if (!going)
        return budget_fail(&writing->budget);
    writing->histograms = (struct histogram_writer){.budget = &writing->budget, .batch = batch};
    for (size_t i = 0; going && !batch->failed && i < series_count(request); i++) {
        arena_rewind(&writing->series);
        writing->key.length = 0;
        writing->place = i + 1;
        going = writing->is_later ? later_series_take(writing, request, slice_of_field(request->later_series[i]))
                                  : first_series_take(writing, slice_of_field(request->series[i]));
    }
    batch->cells.ignored += request->n_metadata + writing->exemplars;
    /* A cache that ran out of memory would go on failing. */
    if (writing->budget.refused || memo_is_full(writing->memo))
        memo_free(writing->memo);
    return going;
}

/* Version 2.0 allows no success where exemplars are not stored. Version 1.0 does not know them, and a sender would
 * take a refusal for the loss of all the samples. */
static void conclude(const struct remote_write *writing, const Wire__Write *request, struct expiry expired)
{
    struct http_context *http = writing->budget.http;

    if (writing->invalid > 0) {
        http_error(http, HTTP_BAD_REQUEST,
                   "partial write: %s; invalid series: %zu of %zu; samples too old for the retention: %" PRIu64
                   "; the rest is stored",
                   writing->first_invalid.text, writing->invalid, series_count(request), expired.points);
    } else if (expired.points > 0) {
        http_error(http, HTTP_BAD_REQUEST,
                   "partial write: samples too old for the retention: %" PRIu64 "; the rest is stored", expired.points);
    } else if (writing->exemplars > 0 && writing->is_later) {
        http_error(http, HTTP_BAD_REQUEST, "partial write: " EXEMPLARS_SKIPPED, writing->exemplars);
    } else {
        if (writing->exemplars > 0)
            http_log(http, HTTP_NO_CONTENT, EXEMPLARS_SKIPPED, writing->exemplars);
        http_respond(http, HTTP_NO_CONTENT, NULL, NULL);
    }
}

static void written_add(struct http_context *http, const char *header, uint64_t count)
{
    char text[NUMBER_TEXT_BYTES];

    integer_format((int64_t)count, text);
    http_add_header(http, header, text);
}

static void store(struct remote_write *writing, const Wire__Write *request)
{
    struct http_context *http = writing->budget.http;
    struct expiry expired = {0};
    bool is_stored = false;

    writing->parser = ingest_begin(http->services->ingest, http);
    if (writing->parser && batch_fill(writing, request))
        is_stored = ingest_commit(http->services->ingest, http, writing->parser, &expired);
    else if (writing->parser)
        ingest_discard(http->services->ingest, writing->parser);

    written_add(http, WRITTEN_HEADER("Samples"),
                is_stored ? writing->sent[ROLE_SAMPLE] - expired.by_role[ROLE_SAMPLE] : 0);
    written_add(http, WRITTEN_HEADER("Histograms"),
                is_stored ? writing->sent[ROLE_HISTOGRAM] - expired.by_role[ROLE_HISTOGRAM] : 0);
    written_add(http, WRITTEN_HEADER("Exemplars"), 0);
    if (is_stored)
        conclude(writing, request, expired);
}

/* The type names the message, or else it is version 1.0's. */
static bool version_read(struct http_context *http, bool *is_later)
{
    const char *type = http_header(http, "Content-Type"), *named = type ? strcasestr(type, "proto=") : NULL;

    if (!named)
        return true;
    named += strlen("proto=");
    named += *named == '"';

    const struct slice name = {named, strcspn(named, "\"; \t")};
    *is_later = slices_are_equal(name, slice_of(LATER_MESSAGE));
    if (*is_later || slices_are_equal(name, slice_of(FIRST_MESSAGE)))
        return true;
    http_error(http, HTTP_WRONG_TYPE, "the message '%.*s%s' is not known; send " FIRST_MESSAGE " or " LATER_MESSAGE,
               EXCERPT(name));
    return false;
}

void prometheus_write(struct http_context *http)
{
    struct remote_write writing = {.budget = {.http = http, .remedy = "send fewer samples at a time"}};

    if (!version_read(http, &writing.is_later))
        return;
    writing.request.budget = writing.series.budget = &writing.budget;

    /* Either version's message would read as an empty one of the other. */
    const Wire__Write *request = snappy_body_unpack(&writing.request, &wire__write__descriptor);
    if (request && (writing.is_later ? request->n_series : request->n_later_series) > 0)
        http_error(http, HTTP_WRONG_TYPE, "the body is of remote write %s; end its Content-Type with ;proto=%s",
                   writing.is_later ? "1.0" : "2.0", writing.is_later ? FIRST_MESSAGE : LATER_MESSAGE);
    else if (request)
        store(&writing, request);

    arena_free(&writing.request);
    arena_free(&writing.series);
    buffer_free(&writing.key);
    buffer_free(&writing.labels);
    buffer_free(&writing.tag);
    histogram_writer_free(&writing.histograms);
}
