/* The corpus: a folder of long CSV files, each a set, with times in nanoseconds. */
#ifndef TOOLS_BENCH_CORPUS_H
#define TOOLS_BENCH_CORPUS_H

#include <limits.h>

#include "codec_gpu/runtime/columns.h"
#include "codec_gpu/runtime/memory.h"

struct corpus_set {
    char name[NAME_MAX + 1]; /* the file's, up to its first dot */
    struct columns rows;     /* within the corpus's */
};

/* No two sets share a tag. */
struct corpus {
    struct columns rows; /* sorted, without duplicates */
    LIST(struct corpus_set) sets;
    uint32_t tag_count, metric_count;
};

/* The settings' corpus, which is read on first use. */
const struct corpus *corpus_get(void);

/* Hashes whose sum tells one set of points from another, in whatever order they come. */
uint64_t point_digest(uint64_t series, int64_t time, uint64_t bits);
uint64_t rows_digest(const struct columns *rows);

#endif
