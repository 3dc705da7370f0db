/* Compresses into a draft beside the file, and renames that. */
#include "tools/cli/outfile.h"

#include "tools/cli/signals.h"
#include "tools/text/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#define PACKED_BYTES 131072
#define GZIP_LEVEL 3
#define GZIP_WINDOW_BITS (16 + MAX_WBITS) /* the 16 asks for gzip's header */
#define GZIP_MEMORY_LEVEL 8
/* Hidden, so that an import of the directory passes over one that a crash has left. */
#define DRAFT_NAME ".tsdb-export-XXXXXX"

struct outfile {
    const char *path;    /* as given */
    char *target;        /* with links followed */
    struct buffer draft; /* its path */
    size_t directory_length;
    int descriptor; /* -1 if there is no draft */
    enum packing packing;
    z_stream gzip;
    ZSTD_CCtx *zstd;
    unsigned char packed[PACKED_BYTES];
};

static cli_status fail_because(const struct outfile *file, const char *cause)
{
    return FAIL(CLI_FAILED, "cannot write '%s': %s", file->path, cause);
}

static cli_status draft_create(struct outfile *file)
{
    struct stat old;
    bool exists = stat(file->path, &old) == 0;
    mode_t mask = umask(0);

    umask(mask);
    if (exists && !S_ISREG(old.st_mode))
        return fail_because(file, "it exists, and is not a regular file");
    if (exists ? access(file->path, W_OK) != 0 : errno != ENOENT)
        return fail_because(file, strerror(errno));
    file->target = exists ? realpath(file->path, NULL) : strdup(file->path);
    if (!file->target)
        return fail_because(file, strerror(errno));

    const char *slash = strrchr(file->target, '/');
    file->directory_length = slash ? (size_t)(slash + 1 - file->target) : 0;
    buffer_add(&file->draft, file->target, file->directory_length);
    buffer_add(&file->draft, DRAFT_NAME, sizeof DRAFT_NAME);
    if (file->draft.failed)
        return FAIL_NO_MEMORY();
    file->descriptor = mkstemp(file->draft.bytes);
    if (file->descriptor < 0)
        return fail_because(file, strerror(errno));
    /* Some file systems have no modes. */
    (void)fchmod(file->descriptor, exists ? old.st_mode & ACCESSPERMS : DEFFILEMODE & ~mask);
    return CLI_OK;
}

static bool packer_start(struct outfile *file)
{
    if (file->packing == PACKING_GZIP)
        return deflateInit2(&file->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                            Z_DEFAULT_STRATEGY) == Z_OK;
    if (file->packing == PACKING_ZSTD)
        return (file->zstd = ZSTD_createCCtx()) &&
               !ZSTD_isError(ZSTD_CCtx_setParameter(file->zstd, ZSTD_c_checksumFlag, 1));
    return true;
}

cli_status outfile_open(const char *path, enum packing packing, struct outfile **file)
{
    *file = calloc(1, sizeof **file);
    if (!*file)
        return FAIL_NO_MEMORY();
    (*file)->path = path;
    (*file)->packing = packing;
    (*file)->descriptor = -1;
    signals_defer();
    return packer_start(*file) ? draft_create(*file) : FAIL_NO_MEMORY();
}

static cli_status draft_write(struct outfile *file, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(file->descriptor, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return fail_because(file, strerror(errno));
        done += written > 0 ? (size_t)written : 0;
    }
    return CLI_OK;
}

static cli_status gzip_write(struct outfile *file, struct slice bytes, bool last)
{
    cli_status status = CLI_OK;

    file->gzip.next_in = (const Bytef *)bytes.bytes;
    file->gzip.avail_in = (uInt)bytes.length;
    do {
        file->gzip.next_out = file->packed;
        file->gzip.avail_out = PACKED_BYTES;
        if (deflate(&file->gzip, last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_ERROR)
            return fail_because(file, "gzip failed");
        status = draft_write(file, file->packed, PACKED_BYTES - file->gzip.avail_out);
    } while (status == CLI_OK && file->gzip.avail_out == 0);
    return status;
}

static cli_status zstd_write(struct outfile *file, struct slice bytes, bool last)
{
    ZSTD_inBuffer in = {bytes.bytes, bytes.length, 0};
    cli_status status = CLI_OK;
    size_t unflushed = 0;

    do {
        ZSTD_outBuffer out = {file->packed, PACKED_BYTES, 0};
        unflushed = ZSTD_compressStream2(file->zstd, &out, &in, last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(unflushed))
            return fail_because(file, ZSTD_getErrorName(unflushed));
        status = draft_write(file, file->packed, out.pos);
    } while (status == CLI_OK && (last ? unflushed > 0 : in.pos < in.size));
    return status;
}

static cli_status packed_write(struct outfile *file, struct slice bytes, bool last)
{
    if (signals_pending())
        return fail_because(file, "interrupted");
    if (file->packing == PACKING_NONE)
        return draft_write(file, bytes.bytes, bytes.length);
    return file->packing == PACKING_GZIP ? gzip_write(file, bytes, last) : zstd_write(file, bytes, last);
}

cli_status outfile_write(struct outfile *file, struct slice bytes)
{
    return packed_write(file, bytes, false);
}

/* People delete what they have exported, so the new name too must outlast a crash. A directory that may not be read
 * cannot be synced. */
static cli_status directory_sync(struct outfile *file)
{
    file->target[file->directory_length] = '\0';

    int directory = open(file->directory_length > 0 ? file->target : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return CLI_OK;
    cli_status status = fsync(directory) == 0 || errno == EINVAL ? CLI_OK : fail_because(file, strerror(errno));
    close(directory);
    return status;
}

cli_status outfile_close(struct outfile *file, cli_status status)
{
    if (!file)
        return status;
    if (status == CLI_OK)
        status = packed_write(file, slice_of(""), true);
    if (status == CLI_OK && (fsync(file->descriptor) != 0 || rename(file->draft.bytes, file->target) != 0))
        status = fail_because(file, strerror(errno));
    if (status == CLI_OK)
        status = directory_sync(file);
    else if (file->descriptor >= 0)
        (void)unlink(file->draft.bytes);

    if (file->descriptor >= 0)
        close(file->descriptor);
    deflateEnd(&file->gzip);
    ZSTD_freeCCtx(file->zstd);
    buffer_free(&file->draft);
    free(file->target);
    free(file);
    return status;
}
