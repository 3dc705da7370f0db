/* Reads a chunk's series from its directory, and from the keys of its mixed vectors. */
#include "engine/segment/chunk_series.h"

#include "codec_gpu/cpu/vector_codec.h"

static tsdb_status mixed_visit(const struct index_entry *entry, const uint8_t *chunk, const struct vector *vector,
                               series_visitor visit, void *context)
{
    uint64_t series[VECTOR_ROWS + ROWS_SLACK];
    int64_t times[VECTOR_ROWS + ROWS_SLACK];
    tsdb_status status = cpu_codec()->decode_keys(chunk, vector, series, times) ? TSDB_OK : entry_fail_vector(entry);

    for (uint32_t first = 0, row = 0; status == TSDB_OK && row < vector->rows; row++) {
        if (row + 1 < vector->rows && series[row + 1] == series[row])
            continue;
        status = visit(context, &(struct box){series[row], series[row], times[first], times[row]});
        first = row + 1;
    }
    return status;
}

tsdb_status chunk_series_visit(uint64_t id, struct bytes chunk, series_visitor visit, void *context, int64_t *work)
{
    struct vector vectors[CHUNK_MAX_VECTORS];
    struct index_entry entry = {.id = id};
    tsdb_status status = chunk_read(chunk.data, chunk.size, vectors, &entry.summary);

    if (status == TSDB_DAMAGED)
        return FAIL_DAMAGED("chunk %llu fails its checks", (unsigned long long)id);
    *work -= DIRECTORY_COST_ROWS;
    for (uint32_t i = 0; status == TSDB_OK && i < entry.summary.vectors; i++) {
        struct box box = vector_box(&vectors[i]);
        *work -= vector_is_mixed(&vectors[i]) ? vectors[i].rows / KEYS_PER_COST_ROW : 0;
        status = vector_is_mixed(&vectors[i]) ? mixed_visit(&entry, chunk.data, &vectors[i], visit, context)
                                              : visit(context, &box);
    }
    return status;
}
