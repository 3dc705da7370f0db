/* Reads a descriptor, tells its compression by the first bytes, and undoes it. */
#include "tools/import/input/source.h"

#include "tools/import/input/signature.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

/* Large enough that system calls cost little, and small enough to stay in the processor's cache. */
#define RAW_BYTES ((size_t)128 * 1024)

/* The most that Linux grants without privilege. A pipe's usual 64 KiB cost a switch of threads each. */
#define PIPE_BYTES (1024 * 1024)

void source_begin(struct source *source, struct extent extent, tsdb_snappy *snappy)
{
    int descriptor = extent.descriptor;
    struct stat file;
    bool known = fstat(descriptor, &file) == 0;

    /* Files under /proc are regular and claim to be empty, and each reading of them differs. */
    off_t start = known && S_ISREG(file.st_mode) && file.st_size > 0 ? lseek(descriptor, 0, SEEK_CUR) : -1;
    start = extent.length > 0 ? 0 : start;

    if (known && S_ISFIFO(file.st_mode))
        fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    if (source->state)
        source->compression->free(source->state);
    *source = (struct source){.extent = extent,
                              .snappy = snappy,
                              .seekable = start >= 0,
                              .position = start >= 0 ? (uint64_t)start : 0,
                              .raw = source->raw};
    source->raw.length = 0;
}

static import_status refuse_reading(struct problem *problem)
{
    return PROBLEM(problem, IMPORT_BAD_FILE, "cannot read: %s", strerror(errno));
}

import_status source_read_at(const struct source *source, uint64_t offset, struct buffer *out, size_t most,
                             struct problem *problem)
{
    const struct extent *extent = &source->extent;

    if (extent->length > 0 && offset + most > extent->length)
        most = offset < extent->length ? extent->length - offset : 0;
    if (!buffer_reserve(out, most))
        return PROBLEM_NO_MEMORY(problem);

    ssize_t count =
        TEMP_FAILURE_RETRY(pread(extent->descriptor, out->bytes + out->length, most, (off_t)(extent->offset + offset)));
    if (count < 0)
        return refuse_reading(problem);
    out->length += (size_t)count;
    return count > 0 ? IMPORT_OK : IMPORT_END;
}

static import_status stream_read(struct extent *extent, struct buffer *out, size_t most, struct problem *problem)
{
    struct pollfd wanted = {.fd = extent->descriptor, .events = POLLIN};

    if (!buffer_reserve(out, most))
        return PROBLEM_NO_MEMORY(problem);
    if (extent->head.length > 0) {
        most = most < extent->head.length ? most : extent->head.length;
        buffer_add(out, extent->head.bytes, most);
        extent->head = slice_from(extent->head, most);
        return IMPORT_OK;
    }

    int ready = poll(&wanted, 1, SOURCE_WAIT_MILLISECONDS);
    ssize_t count = ready > 0 ? read(extent->descriptor, out->bytes + out->length, most) : -1;
    if (count < 0)
        return ready == 0 || errno == EINTR || errno == EAGAIN ? IMPORT_OK : refuse_reading(problem);
    out->length += (size_t)count;
    return count > 0 ? IMPORT_OK : IMPORT_END;
}

static import_status descriptor_read(struct source *source, struct buffer *out, size_t most, struct problem *problem)
{
    size_t before = out->length;
    import_status status = source->seekable ? source_read_at(source, source->position, out, most, problem)
                                            : stream_read(&source->extent, out, most, problem);

    if (source->copy && out->length > before)
        buffer_add(source->copy, out->bytes + before, out->length - before);
    source->position += out->length - before;
    source->at_end = status == IMPORT_END;
    return source->at_end ? IMPORT_OK : status;
}

/* Reads more raw bytes. Until the compression is known, they are added to those that were read before. */
static import_status raw_fill(struct source *source, struct problem *problem)
{
    source->raw.length = source->flow.in.length;
    import_status status = descriptor_read(source, &source->raw, RAW_BYTES, problem);

    source->flow.in = (struct slice){source->raw.bytes, source->raw.length};
    return status;
}

static import_status identify(struct source *source, struct problem *problem)
{
    import_status status = raw_fill(source, problem);

    if (status != IMPORT_OK || (source->flow.in.length < SIGNATURE_BYTES && !source->at_end))
        return status;
    source->identified = true;
    source->compression = compression_detect(source->flow.in);
    if (!source->compression)
        return IMPORT_OK;
    source->state = source->compression->create(source->snappy, source->seekable);
    return source->state ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);
}

static import_status decompress(struct source *source, struct buffer *out, size_t most, struct problem *problem)
{
    struct flow *flow = &source->flow;
    import_status status = flow->in.length == 0 && !source->at_end ? raw_fill(source, problem) : IMPORT_OK;
    bool starved = flow->in.length == 0;

    if (status != IMPORT_OK)
        return status;
    if (starved && flow->at_boundary)
        return source->at_end ? IMPORT_END : IMPORT_OK;
    if (!buffer_reserve(out, most))
        return PROBLEM_NO_MEMORY(problem);

    flow->out = out->bytes + out->length;
    flow->room = most;
    flow->in_ends = source->at_end;
    status = source->compression->decompress(source->state, flow, problem);
    out->length += most - flow->room;
    if (status == IMPORT_OK && starved && source->at_end && flow->room == most && !flow->at_boundary)
        return PROBLEM(problem, IMPORT_BAD_FILE, "the %s data is truncated; get the whole file",
                       source->compression->name);
    return status;
}

static import_status bytes_read(struct source *source, struct buffer *out, size_t most, struct problem *problem)
{
    struct slice *unused = &source->flow.in;
    import_status status = source->identified ? IMPORT_OK : identify(source, problem);

    if (status != IMPORT_OK || !source->identified)
        return status;
    if (source->compression)
        return decompress(source, out, most, problem);
    if (unused->length == 0)
        return source->at_end ? IMPORT_END : descriptor_read(source, out, most, problem);

    size_t count = unused->length < most ? unused->length : most;
    buffer_add(out, unused->bytes, count);
    *unused = slice_from(*unused, count);
    return out->failed ? PROBLEM_NO_MEMORY(problem) : IMPORT_OK;
}

import_status source_read(struct source *source, struct buffer *out, size_t most, struct problem *problem)
{
    size_t before = out->length;
    import_status status = bytes_read(source, out, most, problem);

    if (status != IMPORT_OK || out->length == before)
        return status;
    if (source->given == 0 && !source->allows_binary)
        status = signature_check_text((struct slice){out->bytes + before, out->length - before}, problem);
    source->given += out->length - before;
    return status == IMPORT_OK && source_is_compressed(source)
               ? expansion_check(source_offset(source), source->given, problem)
               : status;
}

void source_seek(struct source *source, uint64_t offset)
{
    source->position = offset;
    source->flow.in.length = 0;
    source->at_end = false;
}

void source_free(struct source *source)
{
    if (source->state)
        source->compression->free(source->state);
    buffer_free(&source->raw);
    *source = (struct source){0};
}
