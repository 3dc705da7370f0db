/* Cuts the rows that a merge rewrites into windows of about one size, by a sample of their vectors. */
#ifndef ENGINE_UPKEEP_CUTS_H
#define ENGINE_UPKEEP_CUTS_H

#include "codec_gpu/format/chunk.h"
#include "codec_gpu/runtime/memory.h"
#include "engine/status.h"

struct sample {
    uint64_t series;
    int64_t time;
};

struct cuts {
    size_t window_rows;
    uint64_t rows;        /* noted so far */
    uint64_t next_sample; /* is taken when the rows reach this */
    uint64_t random;
    LIST(struct sample) samples;
    LIST(struct box) windows; /* they cover all keys, and do not meet */
};

static inline struct cuts cuts_new(size_t window_rows)
{
    return (struct cuts){.window_rows = window_rows};
}

/* Notes so many rows that start at a series and a time. */
tsdb_status cuts_note(struct cuts *cuts, uint64_t series, int64_t time, uint32_t rows);

/* Makes the windows, of which there are none without rows. */
tsdb_status cuts_finish(struct cuts *cuts);

void cuts_free(struct cuts *cuts);

#endif
