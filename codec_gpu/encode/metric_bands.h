/* Cuts the metrics into bands of neighbouring ids and about equal size. No chunk mixes two bands, so a query for one
 * metric of many reads one band, and not every chunk of every tag. */
#ifndef CODEC_ENCODE_METRIC_BANDS_H
#define CODEC_ENCODE_METRIC_BANDS_H

#include <stddef.h>
#include <stdint.h>

/* Each band repeats the times that a tag's series share, and adds a chunk to a query for one tag. So there are only
 * enough bands that one is under a tenth of the data, and no more than one for about this many metrics. */
#define MOST_METRIC_BANDS 12
#define BAND_METRICS 24
#define METRIC_SLOTS 4096

/* How much data each metric has. It starts as all zeros. */
struct metric_sizes {
    uint64_t words[METRIC_SLOTS]; /* by id >> shift */
    uint32_t shift;
};

struct metric_bands {
    uint32_t count;
    uint32_t lasts[MOST_METRIC_BANDS]; /* the last metric of each */
};

void metric_sizes_add(struct metric_sizes *sizes, uint32_t metric, uint32_t words);

/* Gives one band or more, and no more than `most`. Together they cover all ids. */
struct metric_bands metric_bands_cut(const struct metric_sizes *sizes, size_t most);

static inline uint32_t metric_band_of(const struct metric_bands *bands, uint32_t metric)
{
    uint32_t band = 0;

    for (uint32_t i = 0; i + 1 < bands->count; i++)
        band += metric > bands->lasts[i];
    return band;
}

#endif
