/* Series keys, and the dense numbering that a mixed vector stores them in. */
#ifndef CODEC_FORMAT_SERIES_H
#define CODEC_FORMAT_SERIES_H

#include "codec_gpu/runtime/inline.h"

CODEC_INLINE uint64_t series_key(uint32_t tag, uint32_t metric)
{
    return (uint64_t)tag << 32 | metric;
}

CODEC_INLINE uint32_t series_tag(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

CODEC_INLINE uint32_t series_metric(uint64_t key)
{
    return (uint32_t)key;
}

/* How many of some ascending keys lie before one. */
CODEC_INLINE uint32_t series_before(const uint64_t *series, uint32_t count, uint64_t key)
{
    uint32_t before = 0;

    for (uint32_t left = count + 1; left > 1; left -= left / 2)
        before += series[before + left / 2 - 1] < key ? left / 2 : 0;
    return before;
}

/* The same, but sooner if the answer is a little after an earlier one. */
CODEC_INLINE uint32_t series_seek(const uint64_t *series, uint32_t count, uint32_t earlier, uint64_t key)
{
    uint32_t low = earlier, high = earlier;

    if (earlier > 0 && series[earlier - 1] >= key)
        return series_before(series, earlier, key);
    for (uint32_t stride = 1; high < count && series[high] < key; stride *= 2) {
        low = high + 1;
        high += MIN(stride, count - high);
    }
    return low == high ? low : low + series_before(series + low, high - low, key);
}

/* The range of metrics among some keys. Numbering the keys within it keeps their order and drops their unused bits. */
struct key_grid {
    uint64_t metrics; /* 1 to 2^32 */
    uint32_t first_metric;
};

CODEC_INLINE uint64_t key_squeeze(struct key_grid grid, uint64_t key)
{
    return series_tag(key) * grid.metrics + (series_metric(key) - grid.first_metric);
}

CODEC_INLINE uint64_t key_expand(struct key_grid grid, uint64_t number)
{
    return series_key((uint32_t)(number / grid.metrics), (uint32_t)(number % grid.metrics) + grid.first_metric);
}

#endif
