/* Gives the splitter the whole lines of a buffer, and reads on when they are used up. */
#include "tools/import/formats/csv/row_stream.h"

#include "tools/import/input/bytes.h"
#include "tools/text/utf8.h"

#include <inttypes.h>

/* All that a pipe can hold, so that one read after a signal takes the lines that are in it. */
#define READ_BYTES ((size_t)1 << 20)

void row_stream_open(struct row_stream *stream, int descriptor)
{
    *stream = (struct row_stream){.next_line = 1, .starved = true};
    /* If this fails for want of memory, so does Snappy input. */
    (void)tsdb_snappy_open(&(tsdb_options){.size = sizeof(tsdb_options), .device = TSDB_DEVICE_CPU}, &stream->snappy);
    source_begin(&stream->source, (struct extent){.descriptor = descriptor}, stream->snappy);
}

/* Turns a CR that ends a line by itself into LF, and leaves those in quotes. The buffer begins with a row. */
static void line_ends_mend(struct row_stream *stream)
{
    char *at = stream->text.bytes, *end = at + stream->text.length;
    bool quoted = false, may_open = true;

    if (!memchr(at, '\r', stream->text.length))
        return;
    for (; at < end; at++) {
        if (*at == '"' && (quoted || may_open)) {
            quoted = !quoted;
            may_open = true;
            continue;
        }
        if (*at == '\r' && !quoted && (at + 1 == end || at[1] != '\n')) {
            *at = '\n';
            stream->after_cr = at + 1 == end;
        }
        may_open = *at == ',' || *at == '\n' || (may_open && (is_blank(*at) || strchr(UTF8_BYTE_ORDER_MARK, *at)));
    }
}

static import_status refill(struct row_stream *stream, struct problem *problem)
{
    struct buffer *text = &stream->text;
    size_t kept = text->length - stream->row.at;

    if (kept > ROW_BYTES_MAX)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "line %" PRIu64 " is longer than the limit of %zu MiB, or a quote in it is never closed",
                       stream->next_line, ROW_BYTES_MAX >> 20);
    if (!buffer_reserve(text, READ_BYTES + TEXT_PADDING))
        return PROBLEM_NO_MEMORY(problem);
    memmove(text->bytes, text->bytes + stream->row.at, kept);
    text->length = kept;

    import_status status = source_read(&stream->source, text, READ_BYTES, problem);
    if (stream->after_cr && text->length > kept) {
        if (text->bytes[kept] == '\n')
            memmove(text->bytes + kept, text->bytes + kept + 1, --text->length - kept);
        stream->after_cr = false;
    }
    line_ends_mend(stream);

    const char *end = memrchr(text->bytes, '\n', text->length);
    size_t whole = status == IMPORT_END ? text->length : end ? (size_t)(end + 1 - text->bytes) : 0;
    splitter_begin(&stream->row, (struct block){{text->bytes, whole}, status == IMPORT_END}, ',');
    return status == IMPORT_END ? IMPORT_OK : status;
}

static import_status row_split(struct row_stream *stream, struct problem *problem)
{
    struct splitter *row = &stream->row;

    if (slice_starts_with(slice_from(row->block.text, row->at), UTF8_BYTE_ORDER_MARK))
        splitter_seek(row, row->at + strlen(UTF8_BYTE_ORDER_MARK));

    enum split split = splitter_next(row);
    if (split == SPLIT_END || split == SPLIT_OPEN)
        return row->block.last ? IMPORT_END : IMPORT_AGAIN;
    if (split == SPLIT_NO_MEMORY)
        return PROBLEM_NO_MEMORY(problem);

    stream->ended = row->block.text.bytes[row->at - 1] == '\n';
    stream->is_unclosed = split == SPLIT_UNCLOSED;
    stream->line = stream->next_line;
    stream->next_line += 1 + bytes_count(row->raw, '\n');
    if (memchr(row->raw.bytes, '\0', row->raw.length))
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "line %" PRIu64 ": a NUL byte, so this is UTF-16 or a binary file; give CSV in UTF-8",
                       stream->line);
    if (split != SPLIT_ROW)
        return PROBLEM(problem, IMPORT_BAD_ROW, "line %" PRIu64 ": %s", stream->line, split_fault(split));
    return IMPORT_OK;
}

static bool is_empty(const struct splitter *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (row->fields[i].length > 0)
            return false;
    return true;
}

import_status row_stream_next(struct row_stream *stream, struct problem *problem)
{
    import_status status = stream->starved ? refill(stream, problem) : IMPORT_OK;

    while (status == IMPORT_OK) {
        status = row_split(stream, problem);
        if (status == IMPORT_OK && !is_empty(&stream->row))
            break;
    }
    stream->starved = status == IMPORT_AGAIN;
    return status;
}

void row_stream_close(struct row_stream *stream)
{
    splitter_free(&stream->row);
    source_free(&stream->source);
    tsdb_snappy_close(stream->snappy);
    stream->snappy = NULL;
    buffer_free(&stream->text);
}
