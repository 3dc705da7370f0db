/* Finds out whether a commit could be stored, by staging noise as a load would and then discarding it. */
#include "engine/write/writer.h"

/* About 100 KB on disk, which leaves room for a small commit's names and index too. */
#define PROBE_ROWS 16384

tsdb_status probe_write(struct store *store, uint64_t points)
{
    struct columns rows = {array_new(PROBE_ROWS, sizeof(uint64_t)), array_new(PROBE_ROWS, sizeof(int64_t)),
                           array_new(PROBE_ROWS, sizeof(uint64_t)), PROBE_ROWS, NULL};
    struct chunk_list chunks = {0};
    struct timing timing = timing_start();
    struct staging staging;
    unsigned short noise[3] = {0};
    tsdb_status status = rows.series && rows.times && rows.values ? TSDB_OK : FAIL_NO_MEMORY();

    for (size_t row = 0; status == TSDB_OK && row < PROBE_ROWS; row++) {
        rows.series[row] = 0;
        rows.times[row] = (int64_t)row;
        rows.values[row] = (uint64_t)nrand48(noise) << 31;
        rows.values[row] |= (uint64_t)nrand48(noise);
    }
    if (status == TSDB_OK)
        status = codec_encode(BACKEND_CPU, 1, &rows, &chunks, &timing);
    staging_init(&staging, store);
    for (uint64_t left = points / PROBE_ROWS + 1; status == TSDB_OK && left > 0; left--)
        status = staging_add(&staging, &chunks);
    staging_free(&staging);
    chunk_list_free(&chunks);
    columns_free(&rows);
    return status;
}
