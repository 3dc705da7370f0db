/* Makes gzip members, and Zstandard and Snappy frames. Another kind of compression needs only a row in the table at the
 * end. */
#include "tools/cli/exporting/packing.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* The last of zlib's quick levels. */
#define GZIP_LEVEL 3
#define GZIP_WINDOW_BITS (16 + MAX_WBITS) /* the 16 asks for gzip's header */
#define GZIP_MEMORY_LEVEL 8               /* zlib's default */

static bool gzip_pack(struct packer *packer, struct buffer *out)
{
    z_stream stream = {.next_in = (const Bytef *)packer->text.bytes, .avail_in = (uInt)packer->text.length};

    if (deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    stream.avail_out = (uInt)deflateBound(&stream, packer->text.length);

    bool packed = buffer_reserve(out, stream.avail_out);
    if (packed) {
        stream.next_out = (Bytef *)out->bytes + out->length;
        packed = deflate(&stream, Z_FINISH) == Z_STREAM_END;
        out->length += stream.total_out;
    }
    deflateEnd(&stream);
    return packed;
}

static bool zstd_pack(struct packer *packer, struct buffer *out)
{
    size_t room = ZSTD_compressBound(packer->text.length);

    if (!packer->state)
        packer->state = ZSTD_createCCtx();
    if (!packer->state || !buffer_reserve(out, room) ||
        ZSTD_isError(ZSTD_CCtx_setParameter(packer->state, ZSTD_c_checksumFlag, 1)))
        return false;

    size_t length =
        ZSTD_compress2(packer->state, out->bytes + out->length, room, packer->text.bytes, packer->text.length);
    out->length += ZSTD_isError(length) ? 0 : length;
    return !ZSTD_isError(length);
}

static void zstd_free(void *state)
{
    ZSTD_freeCCtx(state);
}

static bool snappy_pack(struct packer *packer, struct buffer *out)
{
    size_t room = tsdb_snappy_bound(packer->text.length);

    if (!buffer_reserve(out, room))
        return false;

    tsdb_snappy_stream stream = {.size = sizeof stream,
                                 .in = packer->text.bytes,
                                 .in_bytes = packer->text.length,
                                 .out = out->bytes + out->length,
                                 .room = room,
                                 .flags =
                                     (packer->first ? TSDB_SNAPPY_FIRST : 0) | (packer->last ? TSDB_SNAPPY_LAST : 0)};
    if (tsdb_snappy_compress(packer->snappy, &stream) != TSDB_OK)
        return PROBLEM(packer->why, false, "%s", tsdb_last_error());
    out->length += room - stream.room;
    return true;
}

const struct packing packings[] = {
    {".gz", gzip_pack, NULL}, {".zst", zstd_pack, zstd_free}, {".sz", snappy_pack, NULL}, {0}};
