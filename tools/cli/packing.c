/* Makes gzip members and Zstandard frames. Another kind of compression needs only a row in the table at the end. */
#include "tools/cli/packing.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* The last of zlib's quick levels. */
#define GZIP_LEVEL 3
#define GZIP_WINDOW_BITS (16 + MAX_WBITS) /* the 16 asks for gzip's header */
#define GZIP_MEMORY_LEVEL 8               /* zlib's default */

static bool gzip_pack(void **state, struct slice piece, struct buffer *out)
{
    z_stream stream = {.next_in = (const Bytef *)piece.bytes, .avail_in = (uInt)piece.length};

    (void)state;
    if (deflateInit2(&stream, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    stream.avail_out = (uInt)deflateBound(&stream, piece.length);

    bool packed = buffer_reserve(out, stream.avail_out);
    if (packed) {
        stream.next_out = (Bytef *)out->bytes + out->length;
        packed = deflate(&stream, Z_FINISH) == Z_STREAM_END;
        out->length += stream.total_out;
    }
    deflateEnd(&stream);
    return packed;
}

static bool zstd_pack(void **state, struct slice piece, struct buffer *out)
{
    size_t room = ZSTD_compressBound(piece.length);

    if (!*state)
        *state = ZSTD_createCCtx();
    if (!*state || !buffer_reserve(out, room) || ZSTD_isError(ZSTD_CCtx_setParameter(*state, ZSTD_c_checksumFlag, 1)))
        return false;

    size_t length = ZSTD_compress2(*state, out->bytes + out->length, room, piece.bytes, piece.length);
    out->length += ZSTD_isError(length) ? 0 : length;
    return !ZSTD_isError(length);
}

static void zstd_free(void *state)
{
    ZSTD_freeCCtx(state);
}

const struct packing packings[] = {{".gz", gzip_pack, NULL}, {".zst", zstd_pack, zstd_free}, {0}};
