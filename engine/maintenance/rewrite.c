/* Decodes the live rows of one partition of a merge. No point is among them twice, since overwritten rows are dead. */
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/runtime/threads.h"
#include "engine/maintenance/merge.h"
#include "engine/segment/deletion_vector.h"

/* About half a millisecond of decoding. */
#define CHUNKS_PER_THREAD 4

/* One chunk of the partition, and the rows that were decoded from it. */
struct part {
    const struct index_entry *entry;
    const uint8_t *bytes;
    struct columns rows;
};

struct gathering {
    const struct merge_partition *partition;
    size_t count;
    struct part parts[LOOKUP_CHUNKS];
    struct dead_extent extents[LOOKUP_CHUNKS];
    run_list runs;
};

static bool partition_meets(const struct merge_partition *partition, const struct box *box, struct metric_range metrics)
{
    return box_intersects(box, &partition->box) && metric_ranges_meet(metrics, partition->metrics);
}

static bool partition_holds(const struct merge_partition *partition, const struct box *box)
{
    struct merge_partition both = {box_union(*box, partition->box),
                                   metric_range_union(box_metrics(box), partition->metrics)};

    return memcmp(&both, partition, sizeof both) == 0;
}

/* Of the rows from `first` on, which are those of one vector, keeps the ones that are alive and in the partition. */
static void rows_filter(struct columns *rows, size_t first, struct dead_rows dead,
                        const struct merge_partition *partition)
{
    uint32_t count = (uint32_t)(rows->count - first);

    rows->count = first;
    for (uint32_t begin = 0, end; (end = live_rows_next(&dead, &begin, count)) > begin; begin = end) {
        for (size_t row = first + begin; row < first + end; row++) {
            struct box point = {rows->series[row], rows->series[row], rows->times[row], rows->times[row]};
            columns_move_row(rows, row, rows->count);
            rows->count += partition_meets(partition, &point, box_metrics(&point));
        }
    }
}

static codec_status part_decode(void *context, size_t index, unsigned worker)
{
    struct gathering *gathering = context;
    struct part *part = &gathering->parts[index];
    struct dead_rows chunk_dead = dead_rows_in(&gathering->runs, gathering->extents[index]);
    struct vector vectors[CHUNK_MAX_VECTORS];
    size_t capacity = 0;
    tsdb_status status = entry_read(part->entry, part->bytes, vectors);

    (void)worker;
    for (uint32_t i = 0; status == TSDB_OK && i < part->entry->summary.vectors; i++) {
        struct box box = vector_box(&vectors[i]);
        struct dead_rows dead = dead_rows_of_vector(chunk_dead, i);
        size_t first = part->rows.count;
        if (!partition_meets(gathering->partition, &box, box_metrics(&box)) || dead_rows_are_all(dead, 1))
            continue;
        status = columns_reserve(&part->rows, &capacity, first + VECTOR_ROWS);
        if (status == TSDB_OK && (vectors[i].traits & TRAIT_REMAINDERS))
            status = columns_add_remainders(&part->rows, capacity);
        if (status == TSDB_OK && !cpu_decode_vector(cpu_codec(), part->bytes, &vectors[i], &part->rows))
            status = entry_fail_vector(part->entry);
        if (status == TSDB_OK && (dead.count > 0 || !partition_holds(gathering->partition, &box)))
            rows_filter(&part->rows, first, dead, gathering->partition);
    }
    return status;
}

static tsdb_status parts_join(struct gathering *gathering, unsigned threads, struct columns *rows, size_t *capacity)
{
    tsdb_status status = parallel_for(threads_for(threads, gathering->count, CHUNKS_PER_THREAD), gathering->count,
                                      part_decode, gathering);

    for (struct part *part = gathering->parts; part < gathering->parts + gathering->count; part++) {
        if (status == TSDB_OK && part->rows.count > 0)
            status = columns_append(rows, capacity, &part->rows);
        columns_free(&part->rows);
    }
    gathering->count = gathering->runs.count = 0;
    return status;
}

/* Adds the partition's next chunks of one input, from place `*next` among the rewritten ones. */
static tsdb_status parts_add(struct gathering *gathering, const struct merge *merge, struct snapshot *snapshot,
                             const size_t *places, size_t *next)
{
    uint32_t input = merge->rewritten.items[*next].input, chunks[LOOKUP_CHUNKS];
    size_t first = gathering->count;
    tsdb_status status = TSDB_OK;

    for (; status == TSDB_OK && gathering->count < LOOKUP_CHUNKS && *next < merge->rewritten.count &&
           merge->rewritten.items[*next].input == input;
         ++*next) {
        struct part part = {.entry = origin_entry(merge, merge->rewritten.items[*next])};
        if (!partition_meets(gathering->partition, &part.entry->summary.box, part.entry->summary.metrics))
            continue;
        status = snapshot_chunk(snapshot, part.entry, &part.bytes);
        chunks[gathering->count - first] = merge->rewritten.items[*next].chunk;
        gathering->parts[gathering->count++] = part;
    }
    if (status != TSDB_OK)
        return status;
    return dead_rows_look_up(snapshot, places[input], chunks, gathering->count - first, &gathering->runs,
                             gathering->extents + first);
}

tsdb_status merge_gather(const struct merge *merge, struct snapshot *snapshot, const size_t *places,
                         const struct merge_partition *partition, struct columns *rows)
{
    struct gathering gathering;
    size_t capacity = 0;
    tsdb_status status =
        columns_reserve(rows, &capacity, MIN(merge->partitioner.rows, merge->partitioner.partition_rows / 4 * 5));

    gathering.partition = partition;
    gathering.count = 0;
    gathering.runs = (run_list){0};
    for (size_t next = 0; status == TSDB_OK && next < merge->rewritten.count;) {
        status = parts_add(&gathering, merge, snapshot, places, &next);
        if (status == TSDB_OK && (gathering.count == LOOKUP_CHUNKS || next == merge->rewritten.count))
            status = parts_join(&gathering, merge->core->options.threads, rows, &capacity);
    }
    free(gathering.runs.items);
    return status;
}
