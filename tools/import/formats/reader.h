/* The interface of a format. A reader holds what is known about one table of an input, such as its schema. Parsers use
 * the reader to turn blocks of text into points, on many threads at once. Readers are made in infer/.
 *
 * A block is UTF-8 as far as the encoding is known, but parsers must not trust it. It begins at the start of a line and
 * ends after an LF, unless it is the last of the input. Lines may end in CRLF. The TEXT_PADDING bytes after a block can
 * be read, and may hold anything. */
#ifndef TOOLS_IMPORT_FORMATS_READER_H
#define TOOLS_IMPORT_FORMATS_READER_H

#include "tools/import/block.h"
#include "tools/import/options.h"
#include "tools/import/parsed_batch.h"

/* The first member of each format's own reader. */
struct reader {
    const struct syntax *syntax;
    size_t start;        /* the bytes of the sample that come before the data, in whole lines */
    bool can_go_on;      /* after IMPORT_AMBIGUOUS, the rows may be parsed even if the ambiguity is never resolved */
    bool tagged_by_stem; /* the tag is the file's name */
    bool names_series;   /* each row names its series, as in line protocol, and may replace a different value */
    bool has_local_times, has_spare_columns; /* as in struct clash_clues */
    const char *clash_advice;                /* the same, or NULL */
    bool is_serial;               /* a block can be parsed only after `accept` has seen all blocks before it */
    enum date_order proven_order; /* set if the dates themselves ruled out all other orders */
    uint64_t signature;           /* a hash of the header, to find files with the same columns; 0 without a header */
};

/* The functions of a format. Those marked optional may be NULL. */
struct syntax {
    /* Returns a parser for one thread, or NULL if memory runs out. A parser may cache the numbers of names, so it must
     * always be used with the same batch, and be freed when that batch forgets its names. */
    void *(*parser_create)(const struct reader *reader);
    void (*parser_free)(void *parser);

    /* Adds the block's points and bad rows to a batch that has been begun. It changes nothing else, so a block that
     * turns out to begin inside a row can be parsed again.
     *
     * IMPORT_OK: The text before batch.consumed is parsed. Parsing stops early at a row that goes on in the next block,
     * as one with an open quote does, or when the batch has reached its limit of faults.
     *
     * IMPORT_NEW_LAYOUT: Another table begins at batch.consumed, and needs another reader. This never happens at the
     * very start of the sample.
     *
     * IMPORT_REREAD: A column turned out to be a key. The caller may ask `late_key` for its name and read the input
     * again, or else report the batch's last fault.
     *
     * IMPORT_FAILED: Memory ran out. */
    import_status (*parse)(const struct reader *reader, void *parser, struct block block, struct parsed_batch *batch);

    /* Optional. Takes each accepted batch, in order, corrects the times that depend on earlier rows, and may add a
     * fatal fault. It may run while other blocks are being parsed. Returns false if memory runs out. */
    bool (*accept)(struct reader *reader, void *parser, struct parsed_batch *batch);

    /* Optional. Holds the schema against what all of the table's rows have shown. IMPORT_REREAD adds to the findings,
     * with which another pass would be right, and describes the problem in case there can be none. */
    import_status (*conclude)(struct reader *reader, struct findings *findings, struct problem *problem);

    /* Optional. After this parser gave IMPORT_REREAD, returns the name of the column that is a key. */
    struct slice (*late_key)(const void *parser);

    /* Adds one line, without a line ending, that says how the table is read. Any further lines are hints. */
    void (*describe)(const struct reader *reader, struct buffer *out);

    /* Optional. Adds the header that rejected rows need above them in order to be imported again. */
    void (*heading)(const struct reader *reader, struct buffer *out);

    /* Optional. Adds a line for each column, for a dry run. */
    void (*list_columns)(const struct reader *reader, struct buffer *out);

    /* Optional. Adds the lines of a profile that would read the table in the same way. */
    void (*spell_out)(const struct reader *reader, struct buffer *out);

    void (*close)(struct reader *reader);
};

extern const struct syntax syntax_csv, syntax_jsonl, syntax_influx, syntax_prometheus, syntax_graphite;

#endif
