/* Tallies the metrics' sizes in a fixed number of slots, and cuts the bands between slots. */
#include "codec_gpu/encode/metric_bands.h"

#include "codec_gpu/runtime/inline.h"

void metric_sizes_add(struct metric_sizes *sizes, uint32_t metric, uint32_t words)
{
    for (; metric >> sizes->shift >= METRIC_SLOTS; sizes->shift++) {
        for (size_t slot = 0; slot < METRIC_SLOTS; slot++)
            sizes->words[slot] = slot < METRIC_SLOTS / 2 ? sizes->words[2 * slot] + sizes->words[2 * slot + 1] : 0;
    }
    sizes->words[metric >> sizes->shift] += words;
}

struct metric_bands metric_bands_cut(const struct metric_sizes *sizes, size_t most)
{
    struct metric_bands bands = {0};
    uint64_t left = 0, taken = 0, metrics = 0;

    for (size_t slot = 0; slot < METRIC_SLOTS; slot++) {
        left += sizes->words[slot];
        metrics += sizes->words[slot] > 0;
    }
    size_t count = MIN(MIN(most, (size_t)MOST_METRIC_BANDS), (metrics + BAND_METRICS / 2) / BAND_METRICS);

    /* A band ends before the slot that would take it further from its share of what is left. */
    for (uint32_t slot = 0; slot < METRIC_SLOTS && bands.count + 1 < count; slot++) {
        uint64_t words = sizes->words[slot];
        if (taken > 0 && words > 0 && taken + words / 2 > left / (count - bands.count)) {
            bands.lasts[bands.count++] = (slot << sizes->shift) - 1;
            left -= taken;
            taken = 0;
        }
        taken += words;
    }
    bands.lasts[bands.count++] = UINT32_MAX;
    return bands;
}
