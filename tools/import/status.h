/* The statuses of the importer's functions, and the message that goes with a failure. */
#ifndef TOOLS_IMPORT_STATUS_H
#define TOOLS_IMPORT_STATUS_H

#include "tools/text/slice.h"

#include <inttypes.h>

typedef enum import_status {
    IMPORT_OK,
    IMPORT_AGAIN, /* every whole row so far has been given out; the next call waits a moment for more */
    IMPORT_END,
    IMPORT_AMBIGUOUS,  /* the text so far can be read in two ways */
    IMPORT_NEW_LAYOUT, /* another table begins */
    IMPORT_REREAD,     /* a key turned up after the sample, so the input must be read again */
    IMPORT_BAD_ROW,    /* reading can go on with the next row */
    IMPORT_BAD_FILE,   /* the rest of this input cannot be read */
    IMPORT_CLASH,      /* rows of this input would replace different values */
    IMPORT_BAD_OPTION, /* an option or an operand is wrong, which is found before anything is read */
    IMPORT_FAILED      /* the database or the host failed, and would for any other input too */
} import_status;

/* Room for a message of the library's with some context around it. */
#define PROBLEM_BYTES 2048

/* The text quotes input as it is, so whoever shows it must escape it. */
struct problem {
    char text[PROBLEM_BYTES];
};

void problem_describe(struct problem *problem, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Describes the problem and yields the status. */
#define PROBLEM(problem, status, ...) (problem_describe(problem, __VA_ARGS__), (status))
#define PROBLEM_NO_MEMORY(problem) PROBLEM(problem, IMPORT_FAILED, "out of memory")

/* What is said of an input that ends in the middle of a line: a good one, and an incomplete one. */
#define OPEN_LINE_NOTE "the last line has no line ending; it is kept, but may be cut"
#define TORN_LINE_WARNING "the last line is torn; skipped"

/* The format of the warning for points that are too old. It takes a count and its plural. */
#define EXPIRY_WARNING                                                                                                 \
    "warning: %" PRIu64 " point%s not stored: too old for the retention, which tsdb-cli retain shows and changes"

/* Enough of a field to recognise it by, while the remedy stays in sight. */
#define EXCERPT_BYTES 60

/* The arguments of "%.*s%s" for the start of a slice. */
#define EXCERPT(text)                                                                                                  \
    (int)((text).length < EXCERPT_BYTES ? (text).length : EXCERPT_BYTES), (text).bytes,                                \
        (text).length > EXCERPT_BYTES ? "..." : ""

#endif
