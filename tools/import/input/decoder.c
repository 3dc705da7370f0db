/* Decodes 64 KiB at a time. The encoding and the line endings are decided only when a piece shows what they are. */
#include "tools/import/input/decoder.h"

#include "tools/import/block.h"
#include "tools/import/input/bytes.h"
#include "tools/import/input/encoding.h"
#include "tools/text/clock.h"
#include "tools/text/utf8.h"

#include <errno.h>
#include <inttypes.h>

/* Hundreds of rows: enough to judge the encoding by, and few enough to stay in the processor's cache. */
#define PIECE_BYTES ((size_t)64 * 1024)

/* Nearly no encoding grows by more than this factor in UTF-8. If one does, iconv stops early and continues later. */
#define GROWTH_MAX 4

static enum encoding encoding_named(const char *name)
{
    static const char *const latin1[] = {"latin1", "latin-1", "windows-1252", "cp1252"};

    for (size_t i = 0; i < sizeof latin1 / sizeof *latin1; i++)
        if (strcasecmp(name, latin1[i]) == 0)
            return ENCODING_LATIN1;
    return strcasecmp(name, "utf-8") == 0 || strcasecmp(name, "utf8") == 0 ? ENCODING_UTF8 : ENCODING_ICONV;
}

/* NULL if there is none. */
static iconv_t converter_open(const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);

    return (intptr_t)converter == -1 ? NULL : converter;
}

bool decoder_knows(const char *encoding)
{
    if (encoding_named(encoding) != ENCODING_ICONV)
        return true;

    iconv_t converter = *encoding ? converter_open(encoding) : NULL;
    if (converter)
        iconv_close(converter);
    return converter != NULL;
}

void decoder_begin(struct decoder *decoder, struct extent extent, tsdb_snappy *snappy, const char *encoding)
{
    if (decoder->converter)
        iconv_close(decoder->converter);
    *decoder = (struct decoder){.source = decoder->source,
                                .encoding = encoding ? encoding_named(encoding) : ENCODING_ASCII,
                                .encoding_name = encoding,
                                .raw = decoder->raw,
                                .ready = decoder->ready};
    decoder->raw.length = decoder->ready.length = 0;
    source_begin(&decoder->source, extent, snappy);
}

static import_status converter_choose(struct decoder *decoder, struct slice start, struct problem *problem)
{
    if (!decoder->encoding_name) {
        if (!encoding_detect_wide(start, &decoder->encoding_name))
            return PROBLEM_NO_MEMORY(problem);
        decoder->encoding = decoder->encoding_name ? ENCODING_ICONV : ENCODING_ASCII;
    }
    if (decoder->encoding != ENCODING_ICONV)
        return IMPORT_OK;
    decoder->converter = converter_open(decoder->encoding_name);
    if (!decoder->converter)
        return PROBLEM(problem, IMPORT_BAD_FILE, "iconv cannot decode %s here: %s; convert the file to UTF-8",
                       decoder->encoding_name, strerror(errno));
    return IMPORT_OK;
}

static import_status convert(struct decoder *decoder, struct slice *raw, struct problem *problem)
{
    struct buffer *ready = &decoder->ready;
    size_t before = raw->length, room = GROWTH_MAX * (raw->length + GROWTH_MAX);

    if (!buffer_reserve(ready, room))
        return PROBLEM_NO_MEMORY(problem);

    char *in = (char *)raw->bytes, *out = ready->bytes + ready->length;
    int error = iconv(decoder->converter, &in, &raw->length, &out, &room) == (size_t)-1 ? errno : 0;
    raw->bytes = in;
    decoder->converted += before - raw->length;
    if (error == EILSEQ)
        return PROBLEM(problem, IMPORT_BAD_FILE, "byte %" PRIu64 " is not valid %s; name the encoding with --encoding",
                       decoder->converted + 1, decoder->encoding_name);
    if (decoder->source_ended && error != E2BIG) {
        /* Some encodings hold a letter back in case an accent follows. */
        iconv(decoder->converter, NULL, NULL, &out, &room);
        decoder->cut_in_character = bytes_padding_length(*raw) < raw->length;
        *raw = slice_from(*raw, raw->length);
    }
    ready->length = (size_t)(out - ready->bytes);
    return IMPORT_OK;
}

/* Takes what it can from the start of `raw`. */
static import_status decode(struct decoder *decoder, struct slice *raw, struct problem *problem)
{
    size_t length = raw->length;

    if (decoder->encoding == ENCODING_ICONV)
        return convert(decoder, raw, problem);
    if (decoder->encoding == ENCODING_ASCII) {
        size_t plain = bytes_ascii_length(*raw);

        /* The encoding is judged when a byte beyond ASCII starts a piece, or lies in the first half of the first
         * piece. */
        if (plain < length && (plain == 0 || decoder->source_ended || (!decoder->started && plain < length / 2))) {
            bool is_utf8 = false;
            if (!encoding_detect_utf8(slice_from(*raw, plain), &is_utf8))
                return PROBLEM_NO_MEMORY(problem);
            decoder->encoding = is_utf8 ? ENCODING_UTF8 : ENCODING_LATIN1;
        } else {
            length = plain;
        }
    }
    if (decoder->encoding == ENCODING_LATIN1)
        windows_1252_decode(&decoder->ready, *raw);
    else
        buffer_add(&decoder->ready, raw->bytes, length);
    *raw = slice_from(*raw, length);
    return decoder->ready.failed ? PROBLEM_NO_MEMORY(problem) : IMPORT_OK;
}

static import_status start_judge(struct decoder *decoder, struct problem *problem)
{
    struct slice start = {decoder->ready.bytes, decoder->ready.length};

    decoder->started = true;
    if (slice_starts_with(start, UTF8_BYTE_ORDER_MARK))
        decoder->given = strlen(UTF8_BYTE_ORDER_MARK);
    if (bytes_look_binary(start))
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "this is a binary file; export its data as text, or name its encoding with --encoding");
    return IMPORT_OK;
}

/* Deals with the line endings and the padding of the text that became ready from an offset on. */
static void fresh_tidy(struct decoder *decoder, size_t from)
{
    struct buffer *ready = &decoder->ready;
    struct slice fresh = {ready->bytes + from, ready->length - from};

    if (decoder->lines == LINES_UNSEEN && bytes_end_lines_in_cr(fresh))
        decoder->lines = LINES_CR;
    if (decoder->lines == LINES_UNSEEN && memchr(fresh.bytes, '\n', fresh.length))
        decoder->lines = LINES_LF;
    if (decoder->lines == LINES_CR)
        bytes_mend_line_ends(ready, from, &decoder->after_cr);

    fresh.length = ready->length - from;
    size_t padding = bytes_padding_length(fresh);
    if (padding < fresh.length)
        decoder->dropped = decoder->padding = 0;
    if (decoder->padding > ROW_BYTES_MAX) {
        decoder->dropped += padding;
        ready->length -= padding;
    } else {
        decoder->padding += padding;
    }
}

/* Reads once, and decodes if that completes a piece. All decoded text but the padding must have been given out. */
static import_status advance(struct decoder *decoder, struct problem *problem)
{
    struct buffer *raw = &decoder->raw, *ready = &decoder->ready;
    import_status status = source_read(&decoder->source, raw, PIECE_BYTES - raw->length, problem);

    decoder->source_ended = status == IMPORT_END;
    if (status == IMPORT_OK && decoder->bytes_max > 0 && decoder->source.given > decoder->bytes_max)
        return IMPORT_AGAIN;
    /* Padding holds no information, however poorly it was compressed. */
    if (status == IMPORT_OK && decoder->source.compression)
        status = expansion_check(0, decoder->dropped, problem);
    if (!decoder->source_ended && (status != IMPORT_OK || raw->length < PIECE_BYTES))
        return status;
    if (!buffer_reserve(raw, 0) || !buffer_reserve(ready, 0))
        return PROBLEM_NO_MEMORY(problem);
    if (decoder->given > 0)
        memmove(ready->bytes, ready->bytes + decoder->given, decoder->padding);
    ready->length = decoder->padding;
    decoder->given = 0;

    struct slice rest = {raw->bytes, raw->length};
    status = decoder->started ? IMPORT_OK : converter_choose(decoder, rest, problem);
    if (status == IMPORT_OK)
        status = decode(decoder, &rest, problem);
    if (status == IMPORT_OK && !decoder->started)
        status = start_judge(decoder, problem);
    if (status == IMPORT_OK)
        fresh_tidy(decoder, decoder->padding);
    memmove(raw->bytes, rest.bytes, rest.length);
    raw->length = rest.length;
    decoder->ended = decoder->source_ended && rest.length == 0;
    return status;
}

static size_t ready_length(const struct decoder *decoder)
{
    return decoder->ready.length - decoder->padding - decoder->given;
}

import_status decoder_read(struct decoder *decoder, struct buffer *out, size_t most, struct problem *problem)
{
    double deadline = clock_seconds() + SOURCE_WAIT_MILLISECONDS / 1000.0;
    import_status status = IMPORT_OK;

    while (status == IMPORT_OK) {
        size_t count = ready_length(decoder) < most ? ready_length(decoder) : most;
        if (count > 0)
            buffer_add(out, decoder->ready.bytes + decoder->given, count);
        decoder->given += count;
        most -= count;
        if (out->failed)
            return PROBLEM_NO_MEMORY(problem);
        if (decoder->ended && ready_length(decoder) == 0)
            return IMPORT_END;
        if (most == 0 || clock_seconds() > deadline)
            break;
        status = advance(decoder, problem);
    }
    return status;
}

bool decoder_allows_jumps(const struct decoder *decoder)
{
    return decoder->source.seekable && !decoder->source.compression && decoder->encoding != ENCODING_ICONV &&
           decoder->lines == LINES_LF && decoder->padding == 0 && !decoder->source_ended;
}

uint64_t decoder_flush(struct decoder *decoder, struct buffer *out)
{
    buffer_add(out, decoder->ready.bytes + decoder->given, ready_length(decoder));
    decoder->given = decoder->ready.length;
    return source_offset(&decoder->source) - decoder->raw.length;
}

import_status decoder_read_at(const struct decoder *decoder, uint64_t offset, size_t length, struct buffer *out,
                              struct buffer *scratch, struct problem *problem)
{
    struct buffer *raw = decoder->encoding == ENCODING_LATIN1 ? scratch : out;

    scratch->length = 0;
    size_t from = raw->length;
    import_status status = source_read_at(&decoder->source, offset, raw, length, problem);
    if (status != IMPORT_OK)
        return status == IMPORT_END ? IMPORT_AGAIN : status;

    struct slice bytes = {raw->bytes + from, raw->length - from};
    if (bytes.length < length || bytes_padding_length(bytes) > 0 ||
        (decoder->encoding == ENCODING_ASCII && bytes_ascii_length(bytes) < length))
        return IMPORT_AGAIN;
    if (raw == scratch)
        windows_1252_decode(out, bytes);
    return out->failed ? PROBLEM_NO_MEMORY(problem) : IMPORT_OK;
}

void decoder_seek(struct decoder *decoder, uint64_t offset)
{
    source_seek(&decoder->source, offset);
    decoder->raw.length = 0;
}

void decoder_describe(const struct decoder *decoder, struct buffer *out)
{
    if (source_is_compressed(&decoder->source))
        buffer_add_format(out, "%s, ", decoder->source.compression->name);
    if (decoder->encoding_name || decoder->encoding == ENCODING_LATIN1)
        buffer_add_format(out, "%s, ", decoder->encoding_name ? decoder->encoding_name : "Latin-1");
    if (decoder->lines == LINES_CR)
        buffer_add_text(out, "lines end in CR, ");
}

void decoder_free(struct decoder *decoder)
{
    if (decoder->converter)
        iconv_close(decoder->converter);
    source_free(&decoder->source);
    buffer_free(&decoder->raw);
    buffer_free(&decoder->ready);
    *decoder = (struct decoder){0};
}
