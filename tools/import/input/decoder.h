/* The text of an input: in UTF-8, with lines that end in LF or CRLF, and without a byte-order mark at its start or
 * padding at its end. */
#ifndef TOOLS_IMPORT_INPUT_DECODER_H
#define TOOLS_IMPORT_INPUT_DECODER_H

#include "tools/import/input/source.h"

#include <iconv.h>

enum encoding { ENCODING_ASCII /* so far */, ENCODING_UTF8, ENCODING_LATIN1, ENCODING_ICONV };

/* Zero it at first. Callers read these fields and write none. */
struct decoder {
    struct source source;
    bool source_ended;
    bool started; /* the first bytes have been judged */
    bool ended;   /* nothing more will become ready */

    enum encoding encoding;
    const char *encoding_name; /* if it was given, or is for iconv */
    iconv_t converter;
    uint64_t converted; /* bytes */
    bool cut_in_character;

    enum { LINES_UNSEEN, LINES_LF, LINES_CR } lines;
    bool after_cr;

    struct buffer raw;   /* not yet decoded */
    struct buffer ready; /* decoded */
    size_t given;        /* of those, from the start */
    size_t padding;      /* of those, at the end; they are held back until text follows them */
    uint64_t dropped;    /* further padding, beyond what a row could hold */
};

/* Whether an encoding can be given to decoder_begin. */
bool decoder_knows(const char *encoding);

/* As source_begin. With NULL, the encoding is detected. */
void decoder_begin(struct decoder *decoder, int descriptor, tsdb_snappy *snappy, const char *encoding);

/* Adds `most` bytes, or fewer if they are slow to come. IMPORT_END comes with the last of them. */
import_status decoder_read(struct decoder *decoder, struct buffer *out, size_t most, struct problem *problem);

/* Whether each part of what is left can be read by itself, with decoder_read_at. */
bool decoder_allows_jumps(const struct decoder *decoder);

/* Adds the text that was read ahead, and gives the offset in the file of what follows it. */
uint64_t decoder_flush(struct decoder *decoder, struct buffer *out);

/* Adds the text of `length` bytes of the file. Threads may call it at once, each with its own scratch. IMPORT_AGAIN
 * leaves these bytes to decoder_read: they are the last, or may be padding, or are the first that are not ASCII. */
import_status decoder_read_at(const struct decoder *decoder, uint64_t offset, size_t length, struct buffer *out,
                              struct buffer *scratch, struct problem *problem);

/* Makes decoder_read go on from an offset, after decoder_flush. */
void decoder_seek(struct decoder *decoder, uint64_t offset);

/* Adds whatever sets the input apart from plain UTF-8, each item followed by a comma and a space. */
void decoder_describe(const struct decoder *decoder, struct buffer *out);

void decoder_free(struct decoder *decoder);

#endif
