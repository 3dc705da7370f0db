/* A chunk: a header, the pieces of its vectors, a directory and a checksum. docs/format.md specifies it. */
#ifndef CODEC_FORMAT_CHUNK_H
#define CODEC_FORMAT_CHUNK_H

#include "codec_gpu/format/bounds.h"
#include "codec_gpu/format/large_integer.h"
#include "codec_gpu/format/vector.h"
#include "codec_gpu/runtime/status.h"

/* Chunks are written in this version, and read in all versions up to it. */
#define CHUNK_VERSION 2
/* Sixteen 4 KiB pages less LMDB's page header. */
#define CHUNK_MAX_BYTES 65520
/* Bounds the work and the memory that one chunk of tiny vectors can ask for. */
#define CHUNK_MAX_VECTORS 1024
#define CHUNK_HEADER_WORDS 4
#define CHUNK_CHECKSUM_BYTES 8

struct chunk_header {
    char magic[3];
    uint8_t version;
    uint16_t reserved; /* 0 */
    uint16_t vectors;
    uint16_t time_vectors;
    uint16_t directory_at; /* in words */
    uint32_t time_high_word;
};

#define CHUNK_MAGIC "TSC"

/* The low bits of a vector's first number in the directory. */
enum directory_flags {
    DIRECTORY_SAME_SERIES = 0,
    DIRECTORY_NEXT_METRIC = 1,
    DIRECTORY_NEW_SERIES = 2,
    DIRECTORY_REMAINDERS = 3, /* the next number has the words of the remainders, and then one of the above */
    DIRECTORY_SERIES_MASK = 3,
    DIRECTORY_SERIES_BITS = 2,
    DIRECTORY_MIXED = 4,
    DIRECTORY_DICTIONARY = 8,
    DIRECTORY_FLAG_BITS = 4,
};

/* A rectangle of series and times, edges included. */
struct box {
    uint64_t first_series, last_series;
    int64_t first_time, last_time;
};

CODEC_INLINE bool box_intersects(const struct box *a, const struct box *b)
{
    return a->first_series <= b->last_series && b->first_series <= a->last_series && a->first_time <= b->last_time &&
           b->first_time <= a->last_time;
}

CODEC_INLINE struct box box_union(struct box a, struct box b)
{
    struct box both = {MIN(a.first_series, b.first_series), MAX(a.last_series, b.last_series),
                       MIN(a.first_time, b.first_time), MAX(a.last_time, b.last_time)};
    return both;
}

CODEC_INLINE struct box vector_box(const struct vector *vector)
{
    struct box box = {vector->first_series, vector->last_series, vector->first_time, vector->last_time};
    return box;
}

/* A vector's remainders may reach as far as the directory. */
CODEC_INLINE struct bit_reader remainders_open(const uint8_t *chunk, const struct vector *vector)
{
    uint16_t directory_at;

    memcpy(&directory_at, chunk + offsetof(struct chunk_header, directory_at), sizeof directory_at);
    return reader_open(chunk, vector->values_end, directory_at);
}

/* Metrics from one id to another, both included. */
struct metric_range {
    uint32_t first, last;
};

/* A range of series that spans several tags may have any metric. */
CODEC_INLINE struct metric_range box_metrics(const struct box *box)
{
    bool one_tag = series_tag(box->first_series) == series_tag(box->last_series);
    struct metric_range metrics = {one_tag ? series_metric(box->first_series) : 0,
                                   one_tag ? series_metric(box->last_series) : UINT32_MAX};
    return metrics;
}

CODEC_INLINE struct metric_range metric_range_union(struct metric_range a, struct metric_range b)
{
    struct metric_range both = {MIN(a.first, b.first), MAX(a.last, b.last)};
    return both;
}

CODEC_INLINE bool metric_ranges_meet(struct metric_range a, struct metric_range b)
{
    return a.first <= b.last && b.first <= a.last;
}

/* What an index holds of a chunk: enough to plan a query, and to tell that the right chunk was fetched. */
struct chunk_summary {
    struct box box;
    uint64_t checksum;
    struct metric_range metrics; /* these two may be wider than they need be */
    struct rough_bounds values;
    uint32_t rows;
    uint16_t bytes;
    uint16_t vectors;
    uint16_t mixed_vectors;
    uint8_t version;
    bool has_remainders;
};

/* The checksum that a chunk of this size must end with. Its code depends on the processor: see cpu/dispatch.c. */
uint64_t chunk_checksum(const uint8_t *chunk, size_t bytes);

/* Verifies the checksum, and reads the directory into `vectors`, which has room for CHUNK_MAX_VECTORS. Every piece
 * named there lies within the chunk, with its slack. What the pieces hold is left to the decoders to verify. The
 * summary's bounds are those of any values. */
codec_status chunk_read(const uint8_t *chunk, size_t bytes, struct vector *vectors, struct chunk_summary *summary);

/* As chunk_read, and fails unless this is the chunk that `expected` describes. */
codec_status chunk_read_expecting(const uint8_t *chunk, size_t bytes, const struct chunk_summary *expected,
                                  struct vector *vectors);

/* As chunk_read_expecting, but reads the directory only as far as a series, and gives the number of vectors that start
 * no later. It takes the checksum as proof that it is the expected one. */
codec_status chunk_read_through(const uint8_t *chunk, const struct chunk_summary *expected, uint64_t last_series,
                                struct vector *vectors, uint32_t *count);

/* Gives the bounds of each vector of a chunk that chunk_read has accepted. Returns false if the chunk has none, as in
 * version 1, or if they are impossible. */
bool chunk_read_bounds(const uint8_t *chunk, const struct chunk_summary *summary, struct value_bounds *bounds);

/* Adds a vector to a summary, which starts as all zeros. */
void chunk_summary_add(struct chunk_summary *summary, const struct vector *vector);

#endif
