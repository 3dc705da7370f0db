/* A table's schema says what each column is for: the time, a part of the tag, the metric's name, or values.
 *
 * It is plain data. The code in infer/ proposes and checks it, and the code in formats/ converts rows by it. */
#ifndef TOOLS_IMPORT_SCHEMA_SCHEMA_H
#define TOOLS_IMPORT_SCHEMA_SCHEMA_H

#include "engine/util/integer_table.h"
#include "tools/import/schema/sentinels.h"
#include "tools/import/schema/time_format.h"
#include "tools/text/number.h"
#include "tools/text/wide_export.h"
#include <stdlib.h>

#define NO_COLUMN SIZE_MAX

/* The most identifying columns: twice the labels that metrics systems allow by default. */
#define KEYS_MAX 64

/* Fits "µg/m³" or " mmHg" and a terminator, but no phrase. */
#define UNIT_BYTES 12

enum use {
    USE_OPEN, /* not yet decided; a finished schema has no such column */
    USE_NONE,
    USE_TIME,
    USE_KEY,         /* identifies the sensor, and so is part of the tag */
    USE_MEASUREMENT, /* names the first part of the metric */
    USE_METRIC,
    USE_VALUE,
    USE_TEXT /* its cells are counted as ignored text */
};

/* How a column writes its numbers. */
struct notation {
    char mark;             /* the decimal mark, or 0 if no number has shown it */
    char likely_mark;      /* where `mark` is 0, the decimal mark to assume in 1,234 or 1.234; 0 if that is ambiguous */
    bool has_hemisphere;   /* N, E, S or W follows each number, and gives its sign */
    char unit[UNIT_BYTES]; /* a unit that may follow each number */
};

/* What a column held in the sample. */
enum content { CONTENT_NOTHING, CONTENT_NUMBERS, CONTENT_MOSTLY_TEXT /* with some numbers */, CONTENT_TEXT };

/* A text that --na names as a missing value. */
struct named_missing {
    size_t column; /* or NO_COLUMN for all */
    struct slice text;
    struct number value; /* the text as a number, or NaN */
};

struct column {
    enum use use;
    enum content content;
    struct notation notation;
    char plain_mark;   /* the decimal mark with which a plain number needs no further check, or 0 */
    bool unnamed;      /* the header has no name for it */
    bool has_own_name; /* its name is the header's, which no earlier column has */
    bool is_stray;     /* it lies beyond the header, and a number in it makes a bad row */
    bool strict;       /* text in it makes a bad row */
    bool nameless;     /* its name is not part of the metric */
    bool is_double;    /* an annotation says so, and digits beyond 2^53 are then no exact integer */
    bool is_position;  /* a key that is a coordinate, which the tag spells as a number whatever its notation */
    bool is_serial;    /* a key that is a whole number, from which a fraction of ".0" is dropped */
    bool is_packed;    /* a key that holds any number of labels, as in dc=east,host=a */
    bool watched;      /* it holds one text throughout the sample, and becomes a key if that text changes later */
    bool is_late;      /* it was watched in an earlier pass, and changed */
    uint32_t constant; /* for the last two, the number of the sample's text in schema.texts */

    struct sentinel_evidence evidence; /* of the sample, and of any earlier pass */
    uint64_t sentinels;                /* those that are missing values */
    uint64_t sentinel_line;            /* the first line of the sample with a sentinel that may be a reading, or 0 */
};

struct schema {
    struct import_options options;
    struct time_format time;

    size_t width;
    struct column *columns;
    struct name_index names;             /* the columns' names, which are distinct and numbered as the columns are */
    struct name_index markers;           /* the words that this table has in place of missing values */
    struct name_index texts;             /* see column.constant */
    struct integer_table numeric_series; /* by schema_series_hash, those that have mostly numbers in the sample */
    struct buffer missing;               /* a struct named_missing for each text of --na */

    size_t keys[KEYS_MAX], key_count;
    size_t metric, measurement; /* the columns with these uses, or NO_COLUMN */
    bool is_native;             /* the columns are tag,metric,time,value, as `query` writes them, or else as below */
    bool is_wide_export;        /* each column of values is a series, named as by --wide */
    bool heads_tags;            /* those names begin with the tags */
    bool is_annotated;          /* the table is InfluxDB's annotated CSV */
    bool is_literal;            /* names come from JSON, so a leading apostrophe is no guard against spreadsheets */
    bool has_watched;           /* some column is watched */

    /* How the times of a series run in the sample. */
    bool descending;     /* backwards */
    bool repeats;        /* a series may have several rows for one time */
    bool is_ordered;     /* nearly all steps go the same way, so that a step back or a leap needs a reason */
    bool is_interleaved; /* that holds for the rows of all series together too */
    int64_t interval;    /* a usual step, in nanoseconds */

    struct buffer notes;        /* lines for the report, each after a line ending */
    struct buffer clash_advice; /* the option that would keep apart the sample's rows that clash, if any would */
};

static inline struct slice schema_column_name(const struct schema *schema, size_t column)
{
    return name_index_at(&schema->names, (uint32_t)column);
}

/* Whether --na names a cell of the column, either as text or, if `value` is not NULL, as that number. */
static inline bool schema_names_missing(const struct schema *schema, size_t column, struct slice text,
                                        const struct number *value)
{
    const struct named_missing *named = (const void *)schema->missing.bytes;

    for (size_t i = 0; i < schema->missing.length / sizeof *named; i++)
        if ((named[i].column == NO_COLUMN || named[i].column == column) &&
            (slice_is_word(text, named[i].text.bytes) || (value && numbers_are_equal(*value, named[i].value))))
            return true;
    return false;
}

/* Returns a hash of the series to which a column of the row belongs. */
static inline uint64_t schema_series_hash(const struct schema *schema, const struct slice *row, size_t column)
{
    uint64_t hash = column;

    for (size_t i = 0; i < schema->key_count + 2; i++) {
        size_t name = i < schema->key_count    ? schema->keys[i]
                      : i == schema->key_count ? schema->metric
                                               : schema->measurement;
        hash = name == NO_COLUMN ? hash : XXH3_64bits_withSeed(row[name].bytes, row[name].length, hash);
    }
    return hash;
}

static inline void schema_free(struct schema *schema)
{
    free(schema->columns);
    name_index_free(&schema->names);
    name_index_free(&schema->markers);
    name_index_free(&schema->texts);
    integer_table_free(&schema->numeric_series);
    buffer_free(&schema->missing);
    buffer_free(&schema->notes);
    buffer_free(&schema->clash_advice);
}

#endif
