/* How inputs are to be read. */
#ifndef TOOLS_IMPORT_PIPELINE_PLAN_H
#define TOOLS_IMPORT_PIPELINE_PLAN_H

#include "tools/import/options.h"
#include "tools/import/pipeline/rejects.h"

/* Sizes that affect speed and memory. The last two also decide how much text the inference sees. */
struct tuning {
    unsigned threads;
    size_t slots; /* blocks in flight */
    size_t block_bytes;
    size_t name_bytes;      /* the bytes of names that a worker may cache */
    size_t small_bytes;     /* a file up to this size is read on one thread, beside others, and shares their commit */
    size_t small_points;    /* unless it has more points than this */
    uint64_t commit_points; /* the points that small files gather before they are committed */
    size_t sample_bytes;
    size_t hold_bytes; /* the most text of a pipe that is held while its format is ambiguous */
};

/* If `processors` is 0, it tunes for all that this process may use. */
struct tuning tuning_for(unsigned processors);

struct rehearsal;

struct import_plan {
    struct import_options options; /* each input supplies the stem */
    const char *encoding;          /* NULL to detect it */
    tsdb_snappy *snappy;           /* without it, Snappy input fails */
    bool skip_bad;
    struct rejects *rejects;     /* where rejected rows are written, or NULL */
    struct rehearsal *rehearsal; /* NULL unless this is a dry run */
    bool wants_columns, wants_profile;
    struct tuning tuning;
};

#endif
