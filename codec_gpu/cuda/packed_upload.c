/* Packs columns on their way into the staging buffers. */
#include "codec_gpu/cuda/packed_upload.h"

#include <string.h>

#include "codec_gpu/runtime/inline.h"

/* Fewer rows than this are copied before threads could be started. */
#define LEAST_PACKED_ROWS ((size_t)1 << 18)

#define HEADERS_BYTES (PACKED_PIECE_BLOCKS * sizeof(struct packed_block))
_Static_assert(HEADERS_BYTES + PACKED_PIECE_WORDS * sizeof(uint64_t) <= STAGING_BYTES, "a piece fits a buffer");

enum column { COLUMN_SERIES, COLUMN_TIMES, COLUMN_VALUES, COLUMNS };

struct uploading {
    const uint64_t *from[COLUMNS];
    uint8_t *to[COLUMNS]; /* the packed pieces, or the values */
    size_t count;
};

static bool steps_are_equal(const uint64_t *words, size_t count, uint64_t step)
{
    uint64_t differs = 0;

    if (words[count - 1] - words[0] != step * (count - 1))
        return false;
    for (size_t i = 1; i < count; i++)
        differs |= (words[i] - words[i - 1]) ^ step;
    return differs == 0;
}

/* Returns whether the halves hold all the differences. */
static bool halves_pack(const uint64_t *restrict words, size_t count, uint32_t *restrict halves)
{
    const uint64_t high_bits = UINT64_C(0xffff0000ffff0000), first = words[0];
    uint64_t differs = words[count - 1] ^ first;

    if (differs & high_bits)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t difference = words[i] ^ first;
        differs |= difference;
        halves[i] = (uint32_t)(difference | difference >> 16);
    }
    return (differs & high_bits) == 0;
}

/* Returns the piece's size. */
static size_t piece_pack(const uint64_t *words, size_t count, uint8_t *piece)
{
    struct packed_block *block = (struct packed_block *)piece;
    size_t at = HEADERS_BYTES;

    for (const uint64_t *end = words + count; words < end; words += count, block++) {
        count = MIN((size_t)(end - words), PACKED_BLOCK_WORDS);
        *block = (struct packed_block){words[0], words[count > 1] - words[0], PACKING_STEPS, (uint32_t)at};
        if (steps_are_equal(words, count, block->step))
            continue;
        block->packing = halves_pack(words, count, (uint32_t *)(piece + at)) ? PACKING_HALVES : PACKING_NONE;
        if (block->packing == PACKING_NONE)
            memcpy(piece + at, words, count * sizeof *words);
        at += count * (block->packing == PACKING_NONE ? sizeof(uint64_t) : sizeof(uint32_t));
    }
    return at;
}

/* The columns' pieces alternate, which keeps the threads and the bus both busy. */
static codec_status piece_fill(void *context, size_t index, uint8_t *buffer, void **to, size_t *bytes)
{
    const struct uploading *uploading = context;
    size_t column = index % COLUMNS, piece = index / COLUMNS, first = piece * PACKED_PIECE_WORDS;
    size_t count = MIN(uploading->count - first, PACKED_PIECE_WORDS);

    if (column == COLUMN_VALUES) {
        *to = uploading->to[column] + first * sizeof(uint64_t);
        *bytes = count * sizeof(uint64_t);
        memcpy(buffer, uploading->from[column] + first, *bytes);
    } else {
        *to = uploading->to[column] + piece * STAGING_BYTES;
        *bytes = piece_pack(uploading->from[column] + first, count, buffer);
    }
    return CODEC_OK;
}

static void packed_upload(struct gpu_job *job, const struct columns *from, const struct columns *to)
{
    size_t pieces = (from->count + PACKED_PIECE_WORDS - 1) / PACKED_PIECE_WORDS;
    uint8_t *series = gpu_alloc(job, pieces, STAGING_BYTES), *times = gpu_alloc(job, pieces, STAGING_BYTES);
    struct uploading uploading = {{from->series, (const uint64_t *)from->times, from->values},
                                  {series, times, (uint8_t *)to->values},
                                  from->count};

    gpu_upload_staged(job, COLUMNS * pieces, piece_fill, &uploading);
    gpu_unpack(job, series, from->count, to->series);
    gpu_unpack(job, times, from->count, (uint64_t *)to->times);
    gpu_free(job, times);
    gpu_free(job, series);
}

struct columns gpu_upload_columns(struct gpu_job *job, const struct columns *from)
{
    struct columns to = gpu_alloc_columns(job, from->count, from->remainders);
    size_t bytes = from->count * sizeof(uint64_t);

    if (from->count >= LEAST_PACKED_ROWS) {
        packed_upload(job, from, &to);
    } else {
        gpu_upload(job, to.series, from->series, bytes);
        gpu_upload(job, to.times, from->times, bytes);
        gpu_upload(job, to.values, from->values, bytes);
    }
    if (from->remainders)
        gpu_upload(job, to.remainders, from->remainders, bytes);
    return to;
}
