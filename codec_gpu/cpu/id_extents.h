/* Finds the least and greatest of many ids. The oldest processors lack the instructions that make this quick. */
#ifndef CODEC_CPU_ID_EXTENTS_H
#define CODEC_CPU_ID_EXTENTS_H

#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/format/series.h"

static struct id_box series_box(const uint64_t *series, size_t count)
{
    struct id_box box = {UINT32_MAX, 0, UINT32_MAX, 0};

    for (size_t row = 0; row < count; row++) {
        uint32_t tag = series_tag(series[row]), metric = series_metric(series[row]);
        box = id_box_union(box, (struct id_box){tag, tag, metric, metric});
    }
    return box;
}

static void ids_greatest(const uint32_t *ids, size_t count, uint32_t *as_unsigned, int32_t *as_signed)
{
    uint32_t most = 0;
    int32_t most_signed = INT32_MIN;

    for (size_t i = 0; i < count; i++) {
        most = MAX(most, ids[i]);
        most_signed = MAX(most_signed, (int32_t)ids[i]);
    }
    *as_unsigned = most;
    *as_signed = most_signed;
}

#endif
