/* The bytes of a file or a pipe, decompressed. */
#ifndef TOOLS_IMPORT_INPUT_SOURCE_H
#define TOOLS_IMPORT_INPUT_SOURCE_H

#include "tools/import/input/compression.h"
#include "tools/import/input/extent.h"
#include "tools/text/buffer.h"

#include <stdint.h>

/* Short enough that a commit that is due, or Ctrl-C, is not noticeably late. */
#define SOURCE_WAIT_MILLISECONDS 100

/* Zero it at first. Callers read these fields and write only the last two, after source_begin. */
struct source {
    struct extent extent;
    bool seekable;     /* it is a regular file, which is read without moving its own offset */
    uint64_t position; /* the offset of the next byte to be read, from the extent's own */
    bool at_end;       /* the descriptor has no more bytes */

    tsdb_snappy *snappy;
    bool identified;
    const struct compression *compression; /* NULL for plain bytes */
    void *state;
    struct buffer raw;
    struct flow flow; /* its input is the unused part of `raw`, whatever the compression */
    uint64_t given;

    bool allows_binary;  /* archives and other known kinds of binary file are not refused */
    struct buffer *copy; /* if not NULL, it gets all that is read from the descriptor */
};

/* The descriptor and the codec stay the caller's. A source that was used before keeps its memory. */
void source_begin(struct source *source, struct extent extent, tsdb_snappy *snappy);

/* Adds up to `most` bytes, which must be above 0, or gives IMPORT_END. It may succeed with none: it never waits for
 * long, so that the caller can attend to clocks and signals while a pipe is idle. */
import_status source_read(struct source *source, struct buffer *out, size_t most, struct problem *problem);

/* Whether the input itself is compressed. The spool's own compression does not count. */
static inline bool source_is_compressed(const struct source *source)
{
    return source->compression && !source->extent.is_spooled;
}

/* Returns the offset in the file of the next byte to be given out, or to be decompressed. */
static inline uint64_t source_offset(const struct source *source)
{
    return source->position - source->flow.in.length;
}

/* The next two are for plain bytes that are seekable. */
void source_seek(struct source *source, uint64_t offset);

/* Adds up to `most` bytes from an offset, and changes nothing, so threads may call it at once. */
import_status source_read_at(const struct source *source, uint64_t offset, struct buffer *out, size_t most,
                             struct problem *problem);

void source_free(struct source *source);

#endif
