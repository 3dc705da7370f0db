/* Decompresses through libraries. A new compression needs four functions and a row in `compressions`. */
#include "tools/import/input/compression.h"

#include "tools/import/input/snappy.h"

#include <bzlib.h>
#include <lzma.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* zlib's way to ask for the gzip wrapper, with its checksum. */
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

/* 128 MiB, which covers zstd --long and --ultra -22. The window is held in memory. */
#define ZSTD_WINDOW_BITS_MAX 27

/* A dictionary of that size, which is twice that of xz -9, and the decoder's own tables. */
#define XZ_MEMORY_BYTES_MAX ((UINT64_C(1) << ZSTD_WINDOW_BITS_MAX) + (1 << 20))

/* Every row of readings has a new time, which takes a byte or more, so even constant readings stay under this factor
 * unless their rows have thousands of columns. Anything may unpack to the size that takes about a second. */
#define EXPANSION_FACTOR_MAX 4000
#define EXPANSION_FREE_BYTES ((uint64_t)256 << 20)

static bool gzip_matches(struct slice start)
{
    return slice_starts_with(start, "\x1f\x8b");
}

static void *gzip_create(tsdb_snappy *snappy, bool is_file)
{
    z_stream *stream = calloc(1, sizeof *stream);

    (void)snappy, (void)is_file;
    if (stream && inflateInit2(stream, GZIP_WINDOW_BITS) == Z_OK)
        return stream;
    free(stream);
    return NULL;
}

static import_status gzip_decompress(void *state, struct flow *flow, struct problem *problem)
{
    z_stream *stream = state;

    /* Tapes and some loggers fill the last block with zeros, which gzip itself accepts. */
    while (flow->at_boundary && flow->in.length > 0 && flow->in.bytes[0] == '\0')
        flow_advance(flow, 1, 0);
    if (flow->at_boundary && flow->in.length == 0)
        return IMPORT_OK;

    stream->next_in = (const unsigned char *)flow->in.bytes;
    stream->avail_in = (uInt)flow->in.length;
    stream->next_out = (unsigned char *)flow->out;
    stream->avail_out = (uInt)flow->room;
    int result = inflate(stream, Z_NO_FLUSH);
    flow_advance(flow, flow->in.length - stream->avail_in, flow->room - stream->avail_out);
    flow->at_boundary = result == Z_STREAM_END;
    if (flow->at_boundary)
        result = inflateReset(stream);
    if (result == Z_MEM_ERROR)
        return PROBLEM_NO_MEMORY(problem);
    if (result != Z_OK && result != Z_BUF_ERROR)
        return PROBLEM(problem, IMPORT_BAD_FILE, "the gzip data is damaged (%s); get the file again",
                       stream->msg ? stream->msg : "no reason given");
    return IMPORT_OK;
}

static void gzip_free(void *state)
{
    inflateEnd(state);
    free(state);
}

/* pzstd begins with a frame that is to be skipped. */
static bool zstd_matches(struct slice start)
{
    return slice_starts_with(start, "\x28\xb5\x2f\xfd") ||
           (start.length > 0 && (start.bytes[0] & 0xf0) == 0x50 && slice_starts_with(slice_from(start, 1), "*M\x18"));
}

static void *zstd_create(tsdb_snappy *snappy, bool is_file)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();

    (void)snappy, (void)is_file;
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, ZSTD_WINDOW_BITS_MAX);
    return context;
}

static import_status zstd_decompress(void *state, struct flow *flow, struct problem *problem)
{
    ZSTD_inBuffer in = {flow->in.bytes, flow->in.length, 0};
    ZSTD_outBuffer out = {flow->out, flow->room, 0};
    size_t result = ZSTD_decompressStream(state, &out, &in);

    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
        return PROBLEM_NO_MEMORY(problem);
    if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "the zstd data needs a window of more than %d MiB, which is the limit; pipe it in through "
                       "zstd -dc --long=31",
                       1 << (ZSTD_WINDOW_BITS_MAX - 20));
    if (ZSTD_isError(result))
        return PROBLEM(problem, IMPORT_BAD_FILE, "the zstd data is damaged (%s); get the file again",
                       ZSTD_getErrorName(result));
    flow_advance(flow, in.pos, out.pos);
    flow->at_boundary = result == 0;
    return IMPORT_OK;
}

static void zstd_free(void *state)
{
    ZSTD_freeDCtx(state);
}

static bool xz_matches(struct slice start)
{
    return slice_starts_with(start, "\xfd\x37zXZ");
}

static void *xz_create(tsdb_snappy *snappy, bool is_file)
{
    lzma_stream *stream = calloc(1, sizeof *stream);

    (void)snappy, (void)is_file;
    if (stream && lzma_stream_decoder(stream, XZ_MEMORY_BYTES_MAX, LZMA_CONCATENATED) == LZMA_OK)
        return stream;
    free(stream);
    return NULL;
}

static import_status xz_decompress(void *state, struct flow *flow, struct problem *problem)
{
    lzma_stream *stream = state;

    stream->next_in = (const uint8_t *)flow->in.bytes;
    stream->avail_in = flow->in.length;
    stream->next_out = (uint8_t *)flow->out;
    stream->avail_out = flow->room;
    lzma_ret result = lzma_code(stream, flow->in_ends ? LZMA_FINISH : LZMA_RUN);
    flow_advance(flow, flow->in.length - stream->avail_in, flow->room - stream->avail_out);
    flow->at_boundary = result == LZMA_STREAM_END;
    if (result == LZMA_MEM_ERROR)
        return PROBLEM_NO_MEMORY(problem);
    if (result == LZMA_MEMLIMIT_ERROR)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "the xz data needs a dictionary of more than %d MiB, which is the limit; pipe it in through "
                       "xz -dc",
                       1 << (ZSTD_WINDOW_BITS_MAX - 20));
    if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR)
        return PROBLEM(problem, IMPORT_BAD_FILE, "the xz data is damaged; get the file again");
    return IMPORT_OK;
}

static void xz_free(void *state)
{
    lzma_end(state);
    free(state);
}

/* The size of the blocks is followed by the signature of the first one, or of the end. */
static bool bzip2_matches(struct slice start)
{
    return start.length >= SIGNATURE_BYTES && slice_starts_with(start, "BZh") && is_digit(start.bytes[3]) &&
           (start.bytes[4] == '1' || start.bytes[4] == '\x17');
}

static void *bzip2_create(tsdb_snappy *snappy, bool is_file)
{
    (void)snappy, (void)is_file;
    return calloc(1, sizeof(bz_stream));
}

/* Each of several streams, such as pbzip2 writes, needs the decompressor to begin anew. */
static import_status bzip2_decompress(void *state, struct flow *flow, struct problem *problem)
{
    bz_stream *stream = state;
    int result = stream->state ? BZ_OK : BZ2_bzDecompressInit(stream, 0, 0);

    stream->next_in = (char *)flow->in.bytes;
    stream->avail_in = (unsigned)flow->in.length;
    stream->next_out = flow->out;
    stream->avail_out = (unsigned)flow->room;
    result = result == BZ_OK ? BZ2_bzDecompress(stream) : result;
    flow_advance(flow, flow->in.length - stream->avail_in, flow->room - stream->avail_out);
    flow->at_boundary = result == BZ_STREAM_END;
    if (flow->at_boundary)
        result = BZ2_bzDecompressEnd(stream);
    if (result == BZ_MEM_ERROR)
        return PROBLEM_NO_MEMORY(problem);
    return result == BZ_OK ? IMPORT_OK
                           : PROBLEM(problem, IMPORT_BAD_FILE, "the bzip2 data is damaged; get the file again");
}

static void bzip2_free(void *state)
{
    BZ2_bzDecompressEnd(state);
    free(state);
}

const struct compression compressions[] = {
    {"gzip", ".gz", gzip_matches, gzip_create, gzip_decompress, gzip_free},
    {"zstd", ".zst", zstd_matches, zstd_create, zstd_decompress, zstd_free},
    {"xz", ".xz", xz_matches, xz_create, xz_decompress, xz_free},
    {"bzip2", ".bz2", bzip2_matches, bzip2_create, bzip2_decompress, bzip2_free},
    {"Snappy", ".sz", snappy_matches, snappy_create, snappy_decompress, snappy_free},
    {0},
};

const struct compression *compression_detect(struct slice start)
{
    for (const struct compression *compression = compressions; compression->name; compression++)
        if (compression->matches(start))
            return compression;
    return NULL;
}

import_status expansion_check(uint64_t packed, uint64_t unpacked, struct problem *problem)
{
    if (unpacked <= EXPANSION_FREE_BYTES || unpacked / EXPANSION_FACTOR_MAX <= packed)
        return IMPORT_OK;
    return PROBLEM(problem, IMPORT_BAD_FILE,
                   "it unpacks to more than %d MiB and compresses by more than %d to 1, which is the limit; if it "
                   "does hold readings, unpack it first",
                   (int)(EXPANSION_FREE_BYTES >> 20), EXPANSION_FACTOR_MAX);
}
