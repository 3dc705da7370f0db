/* Reads a descriptor, tells its compression by the first bytes, and inflates it. */
#include "tools/import/source.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

/* Large enough that system calls cost little, and small enough to stay in the processor's cache. */
#define RAW_BYTES (128 * 1024)

/* Short enough that a commit that is due, or Ctrl-C, is not noticeably late. */
#define WAIT_MILLISECONDS 100

/* The longest signature below. No row is shorter, so waiting for this many delays none. */
#define SIGNATURE_BYTES 4

/* zlib's way to ask for the gzip wrapper, with its checksum. */
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

struct source {
    int descriptor;
    enum { CODING_UNKNOWN, CODING_PLAIN, CODING_GZIP } coding;
    bool at_end;    /* of the descriptor */
    bool in_member; /* a gzip member has begun and not ended */
    uint64_t position;
    z_stream stream; /* next_in and avail_in mark the unused part of `raw`, whatever the coding */
    unsigned char raw[RAW_BYTES];
};

/* Files that people mistake for CSV, or that hold one. */
static const struct {
    const char *signature;
    const char *advice;
} unreadable[] = {
    {"\xff\xfe", "UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8"},
    {"\xfe\xff", "UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8"},
    {"PK\x03\x04", "a zip archive or a workbook; extract the CSV, or save the sheet as CSV"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd; pipe it in through zstd -dc"},
    {"\xfd\x37\x7a\x58", "compressed with xz; pipe it in through xz -dc"},
};

struct source *source_create(int descriptor)
{
    struct source *source = calloc(1, sizeof *source);

    if (source) {
        source->descriptor = descriptor;
        source->stream.next_in = source->raw;
    }
    return source;
}

static import_status fill(struct source *source, struct problem *problem)
{
    struct pollfd wanted = {.fd = source->descriptor, .events = POLLIN};
    size_t kept = source->stream.avail_in;

    memmove(source->raw, source->stream.next_in, kept);
    source->stream.next_in = source->raw;

    int ready = poll(&wanted, 1, WAIT_MILLISECONDS);
    ssize_t count = ready > 0 ? read(source->descriptor, source->raw + kept, sizeof source->raw - kept) : -1;
    if (count < 0) {
        bool idle = ready == 0 || errno == EINTR || errno == EAGAIN;
        return idle ? IMPORT_OK : PROBLEM(problem, IMPORT_BAD_FILE, "cannot read: %s", strerror(errno));
    }
    source->at_end = count == 0;
    source->stream.avail_in += (uInt)count;
    source->position += (uint64_t)count;
    return IMPORT_OK;
}

static import_status choose_coding(struct source *source, struct problem *problem)
{
    struct slice start = {(const char *)source->stream.next_in, source->stream.avail_in};

    if (start.length < SIGNATURE_BYTES && !source->at_end)
        return IMPORT_OK;
    for (size_t i = 0; i < sizeof unreadable / sizeof *unreadable; i++)
        if (slice_starts_with(start, unreadable[i].signature))
            return PROBLEM(problem, IMPORT_BAD_FILE, "this is %s", unreadable[i].advice);

    bool gzip = slice_starts_with(start, "\x1f\x8b");
    if (gzip && inflateInit2(&source->stream, GZIP_WINDOW_BITS) != Z_OK)
        return PROBLEM_NO_MEMORY(problem);
    source->coding = gzip ? CODING_GZIP : CODING_PLAIN;
    return IMPORT_OK;
}

static import_status inflate_some(struct source *source, struct problem *problem)
{
    z_stream *stream = &source->stream;
    uInt room = stream->avail_out;

    if (!source->in_member && stream->avail_in == 0)
        return source->at_end ? IMPORT_END : IMPORT_OK;

    int result = inflate(stream, Z_NO_FLUSH);
    source->in_member = result != Z_STREAM_END;
    if (result == Z_STREAM_END)
        result = inflateReset(stream);
    if (result == Z_MEM_ERROR)
        return PROBLEM_NO_MEMORY(problem);
    if (result != Z_OK && result != Z_BUF_ERROR)
        return PROBLEM(problem, IMPORT_BAD_FILE, "the gzip data is damaged (%s); get the file again",
                       stream->msg ? stream->msg : "no reason given");
    if (source->in_member && source->at_end && stream->avail_in == 0 && stream->avail_out == room)
        return PROBLEM(problem, IMPORT_BAD_FILE, "the gzip data is truncated; get the whole file");
    return IMPORT_OK;
}

static import_status copy_some(struct source *source)
{
    z_stream *stream = &source->stream;
    uInt count = stream->avail_in < stream->avail_out ? stream->avail_in : stream->avail_out;

    memcpy(stream->next_out, stream->next_in, count);
    stream->next_in += count;
    stream->avail_in -= count;
    stream->avail_out -= count;
    return count == 0 && source->at_end ? IMPORT_END : IMPORT_OK;
}

import_status source_read(struct source *source, char *bytes, size_t capacity, size_t *length, struct problem *problem)
{
    uInt room = capacity < sizeof source->raw ? (uInt)capacity : (uInt)sizeof source->raw;
    import_status status = IMPORT_OK;

    source->stream.next_out = (unsigned char *)bytes;
    source->stream.avail_out = room;
    if (!source->at_end && (source->stream.avail_in == 0 || source->coding == CODING_UNKNOWN))
        status = fill(source, problem);
    if (status == IMPORT_OK && source->coding == CODING_UNKNOWN)
        status = choose_coding(source, problem);
    if (status == IMPORT_OK && source->coding != CODING_UNKNOWN)
        status = source->coding == CODING_GZIP ? inflate_some(source, problem) : copy_some(source);

    *length = room - source->stream.avail_out;
    return status;
}

bool source_is_gzip(const struct source *source)
{
    return source->coding == CODING_GZIP;
}

uint64_t source_position(const struct source *source)
{
    return source->position;
}

void source_free(struct source *source)
{
    if (source && source->coding == CODING_GZIP)
        inflateEnd(&source->stream);
    free(source);
}
