/* Decodes the live rows of one partition of a merge. No point is among them twice, since overwritten rows are dead.
 *
 * Threads first count each chunk's rows, and then decode them to their places. */
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/runtime/threads.h"
#include "engine/maintenance/merge.h"
#include "engine/segment/deletion_vector.h"

/* About 0.2 ms of reading directories, and of decoding. */
#define CHUNKS_PER_THREAD 16
#define ROWS_PER_THREAD 32768

/* The next partition is often a little larger. */
#define SPARE_PART 8

/* A vector that may have rows in the partition. */
struct source {
    struct vector vector;
    struct dead_rows dead;
    bool is_whole; /* all its rows are alive and in the partition */
};

/* One chunk of the partition. */
struct part {
    const struct index_entry *entry;
    const uint8_t *bytes;
    struct dead_extent dead;
    LIST(struct source) sources;
    size_t first_row, rows;
    bool has_remainders;
};

struct gathering {
    const struct merge_partition *partition;
    LIST(struct part) parts;
    run_list runs;
    struct merge_memory *memory;
};

struct vector_rows {
    uint64_t series[VECTOR_ROWS], values[VECTOR_ROWS];
    int64_t times[VECTOR_ROWS], remainders[VECTOR_ROWS];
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

/* Keeps those of one vector's rows that are alive and in the partition. */
static void rows_filter(struct columns *rows, struct dead_rows dead, const struct merge_partition *partition)
{
    uint32_t count = (uint32_t)rows->count;

    rows->count = 0;
    for (uint32_t begin = 0, end; (end = live_rows_next(&dead, &begin, count)) > begin; begin = end) {
        for (size_t row = begin; row < end; row++) {
            struct box point = {rows->series[row], rows->series[row], rows->times[row], rows->times[row]};
            columns_move_row(rows, row, rows->count);
            rows->count += partition_meets(partition, &point, box_metrics(&point));
        }
    }
}

static tsdb_status source_decode(const struct gathering *gathering, const struct part *part,
                                 const struct source *source, struct vector_rows *room, struct columns *rows)
{
    *rows = (struct columns){room->series, room->times, room->values, 0,
                             source->vector.traits & TRAIT_REMAINDERS ? room->remainders : NULL};
    if (!cpu_decode_vector(cpu_codec(), part->bytes, &source->vector, rows))
        return entry_fail_vector(part->entry);
    if (!source->is_whole)
        rows_filter(rows, source->dead, gathering->partition);
    return TSDB_OK;
}

static codec_status part_count(void *context, size_t index, unsigned worker)
{
    const struct gathering *gathering = context;
    struct part part = gathering->parts.items[index]; /* Its neighbours share its cache lines. */
    struct dead_rows chunk_dead = dead_rows_in(&gathering->runs, part.dead);
    struct vector vectors[CHUNK_MAX_VECTORS];
    struct vector_rows room;
    tsdb_status status = entry_read(part.entry, part.bytes, vectors);

    (void)worker;
    for (uint32_t i = 0; status == TSDB_OK && i < part.entry->summary.vectors; i++) {
        struct box box = vector_box(&vectors[i]);
        struct source source = {vectors[i], dead_rows_of_vector(chunk_dead, i), false};
        struct columns rows = {.count = vectors[i].rows};
        if (!partition_meets(gathering->partition, &box, box_metrics(&box)) || dead_rows_are_all(source.dead, 1))
            continue;
        source.is_whole = source.dead.count == 0 && partition_holds(gathering->partition, &box);
        if (!source.is_whole)
            status = source_decode(gathering, &part, &source, &room, &rows);
        if (status == TSDB_OK && rows.count > 0)
            status = LIST_PUSH(&part.sources, source);
        part.rows += rows.count;
        part.has_remainders |= (vectors[i].traits & TRAIT_REMAINDERS) != 0;
    }
    gathering->parts.items[index] = part;
    return status;
}

static codec_status part_decode(void *context, size_t index, unsigned worker)
{
    const struct gathering *gathering = context;
    const struct part *part = &gathering->parts.items[index];
    struct vector_rows room;
    struct columns rows;

    (void)worker;
    for (size_t i = 0, at = part->first_row; i < part->sources.count; i++, at += rows.count) {
        tsdb_status status = source_decode(gathering, part, &part->sources.items[i], &room, &rows);
        if (status != TSDB_OK)
            return status;
        struct columns to = columns_from(gathering->memory->rows, at);
        memcpy(to.series, rows.series, rows.count * sizeof *to.series);
        memcpy(to.times, rows.times, rows.count * sizeof *to.times);
        memcpy(to.values, rows.values, rows.count * sizeof *to.values);
        if (rows.remainders && to.remainders)
            memcpy(to.remainders, rows.remainders, rows.count * sizeof *to.remainders);
    }
    return TSDB_OK;
}

static tsdb_status parts_decode(struct gathering *gathering, unsigned threads)
{
    struct merge_memory *memory = gathering->memory;
    size_t parts = gathering->parts.count, total = 0;
    bool has_remainders = false;
    tsdb_status status = parallel_for(threads_for(threads, parts, CHUNKS_PER_THREAD), parts, part_count, gathering);

    for (size_t i = 0; i < parts; total += gathering->parts.items[i++].rows) {
        gathering->parts.items[i].first_row = total;
        has_remainders |= gathering->parts.items[i].has_remainders;
    }
    if (total > memory->capacity)
        merge_memory_free(memory);
    if (status == TSDB_OK)
        status = columns_reserve(&memory->rows, &memory->capacity,
                                 total > memory->capacity ? total + total / SPARE_PART : total);
    if (status == TSDB_OK && has_remainders)
        status = columns_add_remainders(&memory->rows, memory->capacity);
    if (status != TSDB_OK)
        return status;
    memory->rows.count = total;
    return parallel_for(threads_for(threads, total, ROWS_PER_THREAD), parts, part_decode, gathering);
}

/* Adds the partition's next chunks of one input, from place `*next` among the rewritten ones. */
static tsdb_status parts_add(struct gathering *gathering, const struct merge *merge, struct snapshot *snapshot,
                             const size_t *places, size_t *next)
{
    uint32_t input = merge->rewritten.items[*next].input, chunks[LOOKUP_CHUNKS];
    struct dead_extent extents[LOOKUP_CHUNKS];
    size_t count = 0;
    tsdb_status status = LIST_RESERVE(&gathering->parts, LOOKUP_CHUNKS);

    for (; status == TSDB_OK && count < LOOKUP_CHUNKS && *next < merge->rewritten.count &&
           merge->rewritten.items[*next].input == input;
         ++*next) {
        struct part part = {.entry = origin_entry(merge, merge->rewritten.items[*next])};
        if (!partition_meets(gathering->partition, &part.entry->summary.box, part.entry->summary.metrics))
            continue;
        status = snapshot_chunk(snapshot, part.entry, &part.bytes);
        chunks[count] = merge->rewritten.items[*next].chunk;
        gathering->parts.items[gathering->parts.count + count++] = part;
    }
    if (status == TSDB_OK)
        status = dead_rows_look_up(snapshot, places[input], chunks, count, &gathering->runs, extents);
    for (size_t i = 0; status == TSDB_OK && i < count; i++)
        gathering->parts.items[gathering->parts.count++].dead = extents[i];
    return status;
}

tsdb_status merge_gather(const struct merge *merge, struct snapshot *snapshot, const size_t *places,
                         const struct merge_partition *partition, struct merge_memory *memory)
{
    struct gathering gathering = {.partition = partition, .memory = memory};
    tsdb_status status = TSDB_OK;

    for (size_t next = 0; status == TSDB_OK && next < merge->rewritten.count;)
        status = parts_add(&gathering, merge, snapshot, places, &next);
    if (status == TSDB_OK)
        status = parts_decode(&gathering, merge->core->options.threads);
    for (size_t i = 0; i < gathering.parts.count; i++)
        free(gathering.parts.items[i].sources.items);
    free(gathering.parts.items);
    free(gathering.runs.items);
    return status;
}
