/* Cuts the rows that a merge rewrites into partitions of about one size, by a sample of their vectors. */
#ifndef ENGINE_MAINTENANCE_PARTITIONS_H
#define ENGINE_MAINTENANCE_PARTITIONS_H

#include "codec_gpu/encode/metric_bands.h"
#include "codec_gpu/format/chunk.h"
#include "codec_gpu/runtime/memory.h"
#include "engine/core/status.h"

struct sample {
    uint64_t series;
    int64_t time;
};

/* The points within both the box and the metrics. */
struct merge_partition {
    struct box box;
    struct metric_range metrics;
};

struct partitioner {
    size_t partition_rows;
    uint64_t rows; /* noted so far */
    uint64_t mixed_rows;
    uint64_t next_sample; /* is taken when the rows reach this */
    uint64_t random;
    LIST(struct sample) samples;
    struct metric_sizes *sizes;              /* of the single-series vectors */
    LIST(struct merge_partition) partitions; /* they cover all keys, and do not meet */
};

static inline struct partitioner partitioner_new(size_t partition_rows)
{
    return (struct partitioner){.partition_rows = partition_rows};
}

tsdb_status partitioner_note(struct partitioner *partitioner, const struct vector *vector);

/* Makes the partitions from the samples. Without rows there are none. */
tsdb_status partitioner_finish(struct partitioner *partitioner);

void partitioner_free(struct partitioner *partitioner);

#endif
