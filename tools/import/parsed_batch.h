/* What a parser gets out of one block of text: points, counts and bad rows. A zeroed batch is empty. */
#ifndef TOOLS_IMPORT_PARSED_BATCH_H
#define TOOLS_IMPORT_PARSED_BATCH_H

#include "tools/import/name_index.h"
#include "tools/import/status.h"
#include "tools/text/number.h"

#include <tsdb.h>

struct cell_counts {
    uint64_t missing; /* missing values */
    uint64_t ignored; /* cells and fields of text */
};

struct fault {
    struct slice row; /* the bad row in its block, without its line ending */
    size_t column;    /* from 1: the field in a table, or the byte in other formats; 0 for the whole row */
    bool cut_short;   /* more text could have made it good, as it would a torn last line */
    bool is_limit;    /* the row may be well formed, but is more than tsdb can hold */
    bool is_fatal;    /* the fault shows that other rows are misread too, so skipping the row would not help */
    size_t words;     /* where its message starts in batch.words */
};

struct parsed_batch {
    /* The tags and the metrics, indexed by tsdb_kind. They outlast a block, so that each name is numbered once. */
    struct name_index names[2];
    size_t name_bytes_max; /* a limit on both together, or 0; passing it sets `names_are_full` and `failed` */
    bool names_are_full;

    /* For a server, which goes on past any number of bad rows: unless it is 0, `faults` gets only so many of each kind.
     */
    size_t faults_kept;

    /* Optional. It is called for a field of line protocol that holds a string, at least the first time that one
     * does. */
    void (*string_skipped)(void *context, struct slice measurement, struct slice field);
    void *context;

    size_t count, capacity;
    uint32_t *tags, *metrics; /* numbers in `names` */
    int64_t *times;
    double *values;
    tsdb_integer *integers; /* NULL until a value is a large integer */
    struct cell_counts cells;

    const char *footer; /* where the lines begin that end the input and were passed over, or NULL */
    size_t consumed;    /* the bytes of the block that were taken */
    size_t fault_count, fault_limit;
    size_t bad_rows[2]; /* by fault.is_limit, whether or not they are in `faults` */
    struct fault *faults;
    struct buffer words;
    bool failed; /* memory ran out; it stays set, so that a parser may check once, at its end */
};

/* Empties it of all but the names. Parsers stop after `fault_limit` bad rows, which is at least 1. */
void parsed_batch_begin(struct parsed_batch *batch, size_t fault_limit);

bool parsed_batch_grow(struct parsed_batch *batch, size_t extra);

static inline bool parsed_batch_reserve(struct parsed_batch *batch, size_t extra)
{
    return extra <= batch->capacity - batch->count || parsed_batch_grow(batch, extra);
}

/* Room must have been reserved. If the row turns out to be bad, its points are taken back by lowering `count`. */
static inline void parsed_batch_put(struct parsed_batch *batch, uint32_t tag, uint32_t metric, int64_t time,
                                    double value)
{
    size_t at = batch->count++;

    batch->tags[at] = tag;
    batch->metrics[at] = metric;
    batch->times[at] = time;
    batch->values[at] = value;
    if (batch->integers)
        batch->integers[at] = (tsdb_integer){0};
}

/* Makes the latest point's value a large integer, or sets `failed`. */
void parsed_batch_set_large(struct parsed_batch *batch, tsdb_integer large);

static inline void parsed_batch_put_number(struct parsed_batch *batch, uint32_t tag, uint32_t metric, int64_t time,
                                           struct number value)
{
    parsed_batch_put(batch, tag, metric, time, value.nearest);
    if (!integer_is_zero(value.large))
        parsed_batch_set_large(batch, value.large);
}

/* The points, once their names' numbers have been replaced by ids. */
static inline tsdb_records parsed_batch_records(const struct parsed_batch *batch)
{
    return (tsdb_records){sizeof(tsdb_records), batch->count,  batch->tags,    batch->metrics,
                          batch->times,         batch->values, batch->integers};
}

/* Gives a name's number. Returns NULL, or why the name cannot be stored, worded to follow the quoted name. */
const char *parsed_batch_name(struct parsed_batch *batch, tsdb_kind kind, struct slice name, uint32_t *number);

/* Notes a bad row; `fault.words` is ignored. The message follows "line 7, column 2: " and names the cause and the
 * remedy. Returns false, for the parser to pass on. */
bool parsed_batch_reject(struct parsed_batch *batch, struct fault fault, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline bool parsed_batch_is_stopped(const struct parsed_batch *batch)
{
    return batch->failed || batch->fault_count >= batch->fault_limit;
}

static inline const char *parsed_batch_fault_words(const struct parsed_batch *batch, const struct fault *fault)
{
    return batch->words.bytes + fault->words;
}

/* Leaves it empty and usable. */
void parsed_batch_free(struct parsed_batch *batch);

/* Copies points to the end of a batch. False if memory runs out. */
bool parsed_batch_append(struct parsed_batch *batch, const struct parsed_batch *points);

#endif
