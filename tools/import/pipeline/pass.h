/* The state of one pass over an input, which the files of the pipeline share. An input needs a further pass only if a
 * key or a sentinel turns up late.
 *
 * The backlog is the text that has been read but not yet accepted. It starts at the start of a row. Tables are opened
 * on it, and text that cannot be parsed without knowing what came before is parsed from it, on the pass's own
 * thread. */
#ifndef TOOLS_IMPORT_PIPELINE_PASS_H
#define TOOLS_IMPORT_PIPELINE_PASS_H

#include "tools/import/infer/inference.h"
#include "tools/import/pipeline/reading.h"

struct pass {
    const struct reading *reading;
    const struct import_plan *plan;
    struct workspace *workspace;
    struct import_options options;
    struct extent extent;
    const char *encoding; /* NULL to detect it */
    struct outcome *outcome;
    struct problem *problem;

    size_t start;      /* the offset of the backlog in the workspace's buffer */
    size_t awaited;    /* if the backlog's first row has an open quote, the length at which to try it again */
    bool ended;        /* the backlog holds all that is left */
    uint64_t line;     /* the line on which the backlog starts */
    uint64_t kept;     /* the bytes of text before the backlog */
    uint64_t position; /* the offset in the file, for reporting progress */

    const struct inference *inference; /* chosen for the first table, and kept for the others */
    struct reader *reader;
    size_t table_count;
    uint64_t sampled; /* the bytes that the inference has examined, over all tables */
    bool borrowed_order;
    struct buffer tables; /* the descriptions of the first few tables, as lines */

    bool heading_written;
    bool open_ended;               /* the last line is good and has no line ending */
    uint64_t footer_line;          /* the line on which a footer begins, or 0 */
    struct findings *findings;     /* each IMPORT_REREAD adds to these, for the passes after it */
    bool is_last;                  /* there can be no further pass */
    struct parsed_batch *deferred; /* if not NULL, gathers the backlog's points for another thread to put */
};

/* backlog.c */

struct slice backlog_text(const struct pass *pass);
import_status backlog_add(struct pass *pass, struct slice text);

/* Reads until the backlog has this length, or the input ends. */
import_status backlog_fill(struct pass *pass, size_t length);

/* Gives whole lines from an offset in the backlog: the fewest that make up `length`, or as many as there are. A line
 * over the limit is never among them. */
struct block backlog_lines(const struct pass *pass, size_t from, size_t length);

/* Parses and keeps every whole row, or those before IMPORT_NEW_LAYOUT. */
import_status backlog_parse(struct pass *pass);

import_status backlog_refuse_line(struct pass *pass);

/* accept.c */

import_status pass_watch(struct pass *pass);

/* Accepts what a worker has parsed as the next rows: counts them, deals with the bad ones and learns the ids of the
 * names. With IMPORT_OK and IMPORT_NEW_LAYOUT, the points are then ready to be translated and put. */
import_status pass_accept(struct pass *pass, struct worker *worker);

/* Translates the points of an accepted batch, and puts them into the sink or into `deferred`. */
import_status pass_put(struct pass *pass, struct worker *worker);

/* open_table.c */

/* Opens the table at the backlog's start, in place of the one before. IMPORT_END if there is nothing but blanks. */
import_status table_open(struct pass *pass);
void table_close(struct pass *pass);

/* parallel_parser.c */

/* Parses on all threads for as long as it can. Text that it cannot accept is left in the backlog, or unread. */
import_status parallel_parser_run(struct pass *pass);
void parallel_parser_forget(struct block_slot *slots);
void parallel_parser_free(struct block_slot *slots);

#endif
