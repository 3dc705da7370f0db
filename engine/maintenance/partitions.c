/* Cuts a merge into partitions. Short series are cut into ranges of series. Long ones are first grouped into bands of
 * neighbours, and each band is cut in time, so that its chunks share their times as those of a bulk load do. */
#include "engine/maintenance/partitions.h"

#include "engine/util/order.h"

/* Partitions then come out within about an eighth of their size. */
#define SAMPLES_PER_PARTITION 64
/* The series in a band: as many as can share their times in one chunk. */
#define BAND_SERIES 32
/* Each series ends a partition with a short vector. A band is narrowed until each of its series has this many rows
 * there. */
#define LEAST_SERIES_ROWS 8192

tsdb_status partitioner_note(struct partitioner *partitioner, uint64_t series, int64_t time, uint32_t rows)
{
    tsdb_status status = TSDB_OK;

    /* Samples are taken at random gaps, since even gaps could hit the same series in every segment. */
    for (partitioner->rows += rows; status == TSDB_OK && partitioner->next_sample < partitioner->rows;) {
        partitioner->random = partitioner->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        partitioner->next_sample +=
            1 + (partitioner->random >> 32) % (2 * partitioner->partition_rows / SAMPLES_PER_PARTITION + 1);
        status = LIST_PUSH(&partitioner->samples, ((struct sample){series, time}));
    }
    return status;
}

static int by_time(const void *left, const void *right)
{
    int64_t a = ((const struct sample *)left)->time, b = ((const struct sample *)right)->time;
    return (a > b) - (a < b);
}

static tsdb_status band_cut(struct partitioner *partitioner, struct box band, struct sample *samples, size_t count)
{
    size_t parts = MAX((count + SAMPLES_PER_PARTITION / 2) / SAMPLES_PER_PARTITION, 1);
    tsdb_status status = TSDB_OK;

    qsort(samples, count, sizeof *samples, by_time);
    for (size_t part = 1; status == TSDB_OK && part < parts; part++) {
        int64_t cut = samples[count * part / parts].time;
        if (cut > MAX(band.first_time, samples[0].time)) {
            status = LIST_PUSH(&partitioner->partitions,
                               ((struct box){band.first_series, band.last_series, band.first_time, cut - 1}));
            band.first_time = cut;
        }
    }
    return status == TSDB_OK ? LIST_PUSH(&partitioner->partitions, band) : status;
}

tsdb_status partitioner_finish(struct partitioner *partitioner)
{
    struct sample *samples = partitioner->samples.items;
    size_t count = partitioner->samples.count,
           least_series = MIN(partitioner->partition_rows / LEAST_SERIES_ROWS, BAND_SERIES);
    struct box band = {0, UINT64_MAX, INT64_MIN, INT64_MAX};
    tsdb_status status = TSDB_OK;

    if (partitioner->rows <= partitioner->partition_rows)
        return partitioner->rows ? LIST_PUSH(&partitioner->partitions, band) : TSDB_OK;
    qsort(samples, count, sizeof *samples, words_compare);
    for (size_t first = 0, end; status == TSDB_OK && first < count; first = end) {
        size_t series = 1;
        for (end = first + 1; end < count; end++) {
            bool fresh = samples[end].series != samples[end - 1].series;
            if (fresh && series >= least_series && end - first >= SAMPLES_PER_PARTITION)
                break;
            series += fresh;
        }
        band.last_series = end < count ? samples[end].series - 1 : UINT64_MAX;
        status = band_cut(partitioner, band, samples + first, end - first);
        band.first_series = band.last_series + 1;
    }
    return status;
}

void partitioner_free(struct partitioner *partitioner)
{
    free(partitioner->samples.items);
    free(partitioner->partitions.items);
}
