/* Cuts a merge into partitions, first by band of metrics. Within each, short series are cut into ranges of series. Long
 * ones are first grouped into bands of neighbours, and each band is cut in time, so that its chunks share their times
 * as those of a bulk load do. */
#include "engine/maintenance/partitions.h"

#include "engine/util/order.h"

/* Partitions then come out within about an eighth of their size. */
#define SAMPLES_PER_PARTITION 64
/* The series in a band: as many as can share their times in one chunk. */
#define BAND_SERIES 32
/* Each series ends a partition with a short vector. A band is narrowed until each of its series has this many rows
 * there. */
#define LEAST_SERIES_ROWS 8192
/* A band of metrics with fewer rows than this would fill too few of its pages. */
#define LEAST_BAND_ROWS 32768

tsdb_status partitioner_note(struct partitioner *partitioner, const struct vector *vector)
{
    tsdb_status status = TSDB_OK;

    if (!partitioner->sizes && !(partitioner->sizes = calloc(1, sizeof *partitioner->sizes)))
        return FAIL_NO_MEMORY();
    if (vector_is_mixed(vector))
        partitioner->mixed_rows += vector->rows;
    else
        metric_sizes_add(partitioner->sizes, series_metric(vector->first_series),
                         vector->values_end - vector->values_at);
    /* Samples are taken at random gaps, since even gaps could hit the same series in every segment. */
    for (partitioner->rows += vector->rows; status == TSDB_OK && partitioner->next_sample < partitioner->rows;) {
        partitioner->random = partitioner->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        partitioner->next_sample +=
            1 + (partitioner->random >> 32) % (2 * partitioner->partition_rows / SAMPLES_PER_PARTITION + 1);
        status = LIST_PUSH(&partitioner->samples, ((struct sample){vector->first_series, vector->first_time}));
    }
    return status;
}

static int by_time(const void *left, const void *right)
{
    int64_t a = ((const struct sample *)left)->time, b = ((const struct sample *)right)->time;
    return (a > b) - (a < b);
}

static tsdb_status band_cut(struct partitioner *partitioner, struct merge_partition band, struct sample *samples,
                            size_t count)
{
    size_t parts = MAX((count + SAMPLES_PER_PARTITION / 2) / SAMPLES_PER_PARTITION, 1);
    tsdb_status status = TSDB_OK;

    qsort(samples, count, sizeof *samples, by_time);
    for (size_t part = 1; status == TSDB_OK && part < parts; part++) {
        struct merge_partition earlier = band;
        int64_t cut = samples[count * part / parts].time;
        if (cut > MAX(band.box.first_time, samples[0].time)) {
            earlier.box.last_time = cut - 1;
            status = LIST_PUSH(&partitioner->partitions, earlier);
            band.box.first_time = cut;
        }
    }
    return status == TSDB_OK ? LIST_PUSH(&partitioner->partitions, band) : status;
}

/* Cuts the series of some metrics, whose samples these are. */
static tsdb_status metrics_cut(struct partitioner *partitioner, struct metric_range metrics, struct sample *samples,
                               size_t count)
{
    size_t least_series = MIN(partitioner->partition_rows / LEAST_SERIES_ROWS, BAND_SERIES);
    struct merge_partition band = {{0, UINT64_MAX, INT64_MIN, INT64_MAX}, metrics};
    tsdb_status status = count > 0 ? TSDB_OK : LIST_PUSH(&partitioner->partitions, band);

    if (count > 0)
        qsort(samples, count, sizeof *samples, words_compare);
    for (size_t first = 0, end; status == TSDB_OK && first < count; first = end) {
        size_t series = 1;
        for (end = first + 1; end < count; end++) {
            bool fresh = samples[end].series != samples[end - 1].series;
            if (fresh && series >= least_series && end - first >= SAMPLES_PER_PARTITION &&
                count - end >= SAMPLES_PER_PARTITION / 4)
                break;
            series += fresh;
        }
        band.box.last_series = end < count ? samples[end].series - 1 : UINT64_MAX;
        status = band_cut(partitioner, band, samples + first, end - first);
        band.box.first_series = band.box.last_series + 1;
    }
    return status;
}

/* Moves the samples of the metrics up to one to the front, and counts them. */
static size_t samples_pick(struct sample *samples, size_t count, uint32_t last_metric)
{
    size_t picked = 0;

    for (size_t i = 0; i < count; i++) {
        struct sample sample = samples[i];
        if (series_metric(sample.series) <= last_metric) {
            samples[i] = samples[picked];
            samples[picked++] = sample;
        }
    }
    return picked;
}

tsdb_status partitioner_finish(struct partitioner *partitioner)
{
    struct sample *samples = partitioner->samples.items;
    size_t left = partitioner->samples.count;
    tsdb_status status = TSDB_OK;

    if (partitioner->rows <= partitioner->partition_rows)
        return partitioner->rows ? metrics_cut(partitioner, (struct metric_range){0, UINT32_MAX}, NULL, 0) : TSDB_OK;

    /* Every band would decode all of the mixed vectors, which must not more than double the work. */
    bool banded = partitioner->mixed_rows * MOST_METRIC_BANDS <= partitioner->rows;
    struct metric_bands bands = metric_bands_cut(partitioner->sizes, banded ? partitioner->rows / LEAST_BAND_ROWS : 1);
    for (uint32_t band = 0; status == TSDB_OK && band < bands.count; band++) {
        struct metric_range metrics = {band ? bands.lasts[band - 1] + 1 : 0, bands.lasts[band]};
        size_t count = samples_pick(samples, left, metrics.last);
        status = metrics_cut(partitioner, metrics, samples, count);
        samples += count;
        left -= count;
    }
    return status;
}

void partitioner_free(struct partitioner *partitioner)
{
    free(partitioner->sizes);
    free(partitioner->samples.items);
    free(partitioner->partitions.items);
}
