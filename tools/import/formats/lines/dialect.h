/* What line protocol, Prometheus's text and Graphite's have in common: a row names its series, and ends in an epoch
 * number. The rules in which they differ are in a struct dialect for each. */
#ifndef TOOLS_IMPORT_FORMATS_LINES_DIALECT_H
#define TOOLS_IMPORT_FORMATS_LINES_DIALECT_H

#include "tools/import/formats/lines/memo.h"
#include "tools/import/formats/reader.h"
#include "tools/text/label_set.h"

/* Where InfluxDB would keep a line. Any of the names may be empty. */
struct origin {
    struct slice database, policy, org;
};

/* What a file's comments say about how to read it. */
struct file_comments {
    bool names_format;
    bool whole_names;      /* see tools/text/line_protocol.h */
    enum time_unit stated; /* a unit that applies whatever the times look like */
    enum time_unit usual;  /* a unit that applies unless the times suggest another */
    struct origin origin;
};

struct line_reader {
    struct reader base;
    const struct dialect *dialect;
    struct import_options options;
    struct file_comments comments;
    struct origin origin;       /* from the file's comments, or from a request */
    const struct label *labels; /* that a request adds to every series */
    size_t label_count;
    struct buffer texts; /* owns the names in comments.origin */
    bool sampled;        /* the reader was inferred from a file's sample, which a server's reader is not */

    enum time_unit unit;
    int64_t factor;                 /* each time is multiplied by this; it is 60 for minutes, whose `unit` is seconds */
    bool guessed;                   /* the unit was inferred, so a time outside 1980-2100 is probably in another unit */
    bool by_magnitude;              /* each time has the unit that its size suggests, as InfluxDB 3 reads it */
    uint64_t least, most;           /* whole numbers in this range are valid times without further checks */
    bool on_trial;                  /* the inference is trying rows, so a time may be any number, or absent */
    int64_t at;                     /* what options.at points to, if it is not NULL */
    struct number missing_values[]; /* options.missing as numbers, or NaN */
};

struct line_parser {
    const struct line_reader *reader;
    struct parsed_batch *batch;

    struct slice row;   /* without its line ending */
    bool torn;          /* the input ends where the row does */
    struct slice stamp; /* on trial, the row's time as it is written */

    struct memo series, fields;
    struct name_index measurements;
    uint32_t latest;     /* the entry in `series` of the latest row */
    struct buffer scope; /* the origin that the series' names also depend on; each key of `series` starts with it */

    struct buffer labels;    /* a struct label for each label of the series that is being read */
    struct buffer unescaped; /* the texts of those labels; room is reserved first, so that they never move */
    struct buffer name, key;
};

struct dialect {
    const struct syntax *syntax;
    const char *name;

    /* Optional. `rest` starts with a row whose first line has a quote or ends in a backslash, and so may span lines.
     * Returns a position in the row's last line, or NULL if that line is not in this block. */
    const char *(*last_line)(struct block rest);

    /* Adds the row's points, or notes one fault. `text` is the row without the blanks around it. */
    bool (*take)(struct line_parser *parser, struct slice text);

    /* Optional. Whether a row is a statement, such as CREATE DATABASE, that holds no point. `take` skips such rows. */
    bool (*is_statement)(struct slice text);

    /* Optional. Updates `comments` with what one comment says. */
    void (*read_comment)(struct slice comment, struct file_comments *comments);
};

extern const struct dialect dialect_influx, dialect_prometheus, dialect_graphite;

/* Carbon takes this for the time of arrival. */
#define TIME_OF_ARRIVAL "-1"

/* The length of the metric and labels that begin a line of Prometheus's. With an open brace or quote, that is all the
 * text. */
size_t prometheus_series_length(struct slice text);

/* ---- line_reader.c ----------------------------------------------------------------------------------------------- */

/* Returns a reader whose unit of time is not yet set, or NULL if memory runs out. */
struct line_reader *lines_create(const struct dialect *dialect, const struct import_options *options);

/* If the unit is `guessed`, a time outside 1980-2100 makes a bad row. */
void lines_set_unit(struct line_reader *reader, enum time_unit unit, bool guessed);

/* What a request says about its body. A comment from `export` in the body overrides the unit, and the comments of an
 * InfluxDB dump supply the parts of the origin that are empty here. */
struct line_request {
    enum time_unit unit; /* UNIT_NONE to go by each time's magnitude */
    int64_t factor, at;
    struct origin origin;
    const struct label *labels; /* for every series */
    size_t label_count;
};

/* Prepares a server's reader, which was created with an `at`, and its only parser for a request's body. Parsing then
 * begins at reader.start. The request's names and the body must last until parsing ends. False if memory runs out. */
bool lines_begin_request(struct reader *reader, void *state, struct line_request request, struct block body);

void lines_describe(const struct reader *reader, struct buffer *out);
void lines_close(struct reader *reader);

/* ---- rows.c ------------------------------------------------------------------------------------------------------ */

void *lines_parser_create(const struct reader *reader);
void lines_parser_free(void *state);
import_status lines_parse(const struct reader *reader, void *state, struct block block, struct parsed_batch *batch);

/* An iterator over a block's rows. Set `rest` and zero the others. */
struct walk {
    struct block rest;
    const char *quote; /* the next quote, or the block's end */
};

/* Sets parser->row to the next row. False at the block's end, and at a row that continues in the next block. */
bool row_next(struct line_parser *parser, struct walk *walk);

/* Moves past the comments and statements that come next, and records what they say in `comments`. */
void comments_read(struct line_parser *parser, struct walk *walk, struct file_comments *comments);

/* Whether a comment changes how rows are read, as where two exports are joined or a dump's next database begins. */
bool comment_overturns(const struct dialect *dialect, struct slice comment, const struct file_comments *comments);

/* Adds all points of a row that is not a comment, or none of them. `text` is as for dialect.take. */
bool row_take(struct line_parser *parser, struct slice text);

/* Notes a fault in a part of the row, and yields false. */
#define ROW_REJECT(parser, part, ...) parsed_batch_reject((parser)->batch, row_fault(parser, part), __VA_ARGS__)
struct fault row_fault(const struct line_parser *parser, struct slice part);

/* Likewise, where the fault is a limit of tsdb's and not of the format. */
#define ROW_REJECT_BY_LIMIT(parser, part, ...)                                                                         \
    parsed_batch_reject((parser)->batch, row_limit(parser, part), __VA_ARGS__)
struct fault row_limit(const struct line_parser *parser, struct slice part);

/* ---- series.c ---------------------------------------------------------------------------------------------------- */

/* Begins a new series, whose unescaped names take at most `bytes`. False if memory runs out. */
bool series_begin(struct line_parser *parser, size_t bytes);

void series_add_label(struct line_parser *parser, struct slice name, struct slice value);

/* Gives the batch's number for the metric `name`. `raw` is its text in the row, for messages. */
bool series_metric(struct line_parser *parser, struct slice raw, struct slice name, uint32_t *metric);

/* Builds the tag from the labels, and adds the entry to the memo. Returns its number, or MEMO_NONE after a fault. */
uint32_t series_end(struct line_parser *parser, struct slice raw, struct memo_entry entry);

/* Guesses that the row has the series that followed the latest one last time. If the text begins with that series and a
 * space, makes it the latest and returns its length. Otherwise returns 0. */
static inline size_t series_predict(struct line_parser *parser, struct slice text)
{
    uint32_t next = memo_predict(&parser->series, parser->latest);
    if (next == MEMO_NONE)
        return 0;

    /* Prometheus allows blanks between a name and its labels. */
    struct slice raw = slice_from(memo_text(&parser->series, next), parser->scope.length);
    if (raw.length + 1 >= text.length || text.bytes[raw.length] != ' ' || is_blank(text.bytes[raw.length + 1]) ||
        text.bytes[raw.length + 1] == '{' || memcmp(text.bytes, raw.bytes, raw.length) != 0)
        return 0;
    parser->latest = next;
    return raw.length;
}

/* Looks a series up, and makes it the latest. A new one is read by `learn`, which calls series_begin and series_end. */
bool series_find(struct line_parser *parser, struct slice raw,
                 uint32_t (*learn)(struct line_parser *parser, struct slice raw));

#endif
