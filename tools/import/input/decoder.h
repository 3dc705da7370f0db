/* The text of an input: in UTF-8, with lines that end in LF or CRLF, and without a byte-order mark at its start or
 * padding at its end. */
#ifndef TOOLS_IMPORT_INPUT_DECODER_H
#define TOOLS_IMPORT_INPUT_DECODER_H

#include "tools/import/input/source.h"

#include <iconv.h>

enum encoding { ENCODING_ASCII /* so far */, ENCODING_UTF8, ENCODING_LATIN1, ENCODING_ICONV };

/* Zero it at first. Callers read these fields and write only the last, after decoder_begin. */
struct decoder {
    struct source source;
    bool source_ended;
    bool started; /* the first bytes have been judged */
    bool ended;   /* nothing more will become ready */

    enum encoding encoding;
    const char *encoding_name; /* set if --encoding was given, or if iconv is used */
    iconv_t converter;
    uint64_t converted; /* the bytes that iconv has consumed */
    bool cut_in_character;

    enum { LINES_UNSEEN, LINES_LF, LINES_CR } lines;
    bool after_cr;

    struct buffer raw;   /* not yet decoded */
    struct buffer ready; /* decoded */
    size_t given;        /* the bytes at the start of `ready` that have been given out */
    size_t padding;      /* the NUL and Ctrl-Z bytes at the end of `ready`, held back until text follows them */
    uint64_t dropped;    /* further padding, beyond what a row could hold */

    uint64_t bytes_max; /* if not 0, reading more than this gives IMPORT_AGAIN */
};

/* Whether an encoding can be given to decoder_begin. */
bool decoder_knows(const char *encoding);

/* Takes the arguments of source_begin. If `encoding` is NULL, it is detected. */
void decoder_begin(struct decoder *decoder, struct extent extent, tsdb_snappy *snappy, const char *encoding);

/* Adds `most` bytes, or fewer if they are slow to come. IMPORT_END comes with the last of them. */
import_status decoder_read(struct decoder *decoder, struct buffer *out, size_t most, struct problem *problem);

/* Whether the rest of the file can be decoded from any offset, with decoder_read_at. */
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
