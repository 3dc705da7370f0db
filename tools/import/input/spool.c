/* Appends to a temporary file, with a zstd frame for each extent of text. */
#include "tools/import/input/spool.h"

#include "tools/import/input/compression.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

/* The fastest level that still codes digits by their frequency. */
#define COMPRESSION_LEVEL 1

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : P_tmpdir;
}

static import_status refuse_writing(struct problem *problem)
{
    return PROBLEM(problem, IMPORT_BAD_FILE, "cannot write a temporary file in %s: %s; set TMPDIR to another folder",
                   temporary_folder(), strerror(errno));
}

static import_status spool_open(struct spool *spool, struct problem *problem)
{
    char *path = NULL;

    spool->compressor = spool->compressor ? spool->compressor : ZSTD_createCCtx();
    if (!spool->compressor || !buffer_reserve(&spool->compressed, ZSTD_CStreamOutSize()) ||
        asprintf(&path, "%s/tsdb-XXXXXX", temporary_folder()) < 0)
        return PROBLEM_NO_MEMORY(problem);
    ZSTD_CCtx_setParameter(spool->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
    spool->extent.descriptor = mkostemp(path, O_CLOEXEC);
    spool->is_open = spool->extent.descriptor >= 0;

    import_status status = spool->is_open && unlink(path) == 0 ? IMPORT_OK : refuse_writing(problem);
    free(path);
    return status;
}

import_status spool_begin(struct spool *spool, bool compresses, struct problem *problem)
{
    import_status status = spool->is_open ? IMPORT_OK : spool_open(spool, problem);

    if (status != IMPORT_OK)
        return status;
    ZSTD_CCtx_reset(spool->compressor, ZSTD_reset_session_only);
    spool->extent.offset += spool->extent.length;
    spool->extent.length = 0;
    spool->extent.is_spooled = compresses;
    return IMPORT_OK;
}

static import_status bytes_write(struct spool *spool, struct slice bytes, struct problem *problem)
{
    struct extent *extent = &spool->extent;

    while (bytes.length > 0) {
        ssize_t count = TEMP_FAILURE_RETRY(
            pwrite(extent->descriptor, bytes.bytes, bytes.length, (off_t)(extent->offset + extent->length)));
        if (count < 0)
            return refuse_writing(problem);
        extent->length += (size_t)count;
        spool->expansion.written += (size_t)count;
        bytes = slice_from(bytes, (size_t)count);
    }
    return IMPORT_OK;
}

static import_status text_write(struct spool *spool, struct slice text, ZSTD_EndDirective directive,
                                struct problem *problem)
{
    ZSTD_inBuffer in = {text.bytes, text.length, 0};
    import_status status = IMPORT_OK;
    size_t left = 0;

    do {
        ZSTD_outBuffer out = {spool->compressed.bytes, spool->compressed.capacity, 0};
        left = ZSTD_compressStream2(spool->compressor, &out, &in, directive);
        status = ZSTD_isError(left) ? PROBLEM_NO_MEMORY(problem)
                                    : bytes_write(spool, (struct slice){out.dst, out.pos}, problem);
    } while (status == IMPORT_OK && (directive == ZSTD_e_end ? left > 0 : in.pos < in.size));
    return status;
}

/* Deflate cannot pass 1,032 to 1, so a bomb in a zip archive shows only in how well zstd compresses it again. */
import_status spool_count(struct spool *spool, size_t bytes, struct problem *problem)
{
    struct expansion *expansion = &spool->expansion;

    expansion->unpacked += bytes;
    import_status status = expansion_check(expansion->packed, expansion->unpacked, problem);
    if (status == IMPORT_OK)
        status = expansion_check(expansion->written, expansion->added, problem);
    expansion->is_excessive |= status != IMPORT_OK;
    return status;
}

import_status spool_add(struct spool *spool, struct slice bytes, struct problem *problem)
{
    import_status status = spool->extent.is_spooled ? text_write(spool, bytes, ZSTD_e_continue, problem)
                                                    : bytes_write(spool, bytes, problem);

    spool->expansion.added += bytes.length;
    return status == IMPORT_OK ? spool_count(spool, bytes.length, problem) : status;
}

import_status spool_end(struct spool *spool, struct problem *problem)
{
    return spool->extent.is_spooled ? text_write(spool, slice_of(""), ZSTD_e_end, problem) : IMPORT_OK;
}

void spool_free(struct spool *spool)
{
    if (spool->is_open)
        close(spool->extent.descriptor);
    ZSTD_freeCCtx(spool->compressor);
    buffer_free(&spool->compressed);
    *spool = (struct spool){0};
}
