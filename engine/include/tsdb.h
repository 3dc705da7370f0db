/* tsdb: an embeddable time-series store that compresses and queries on the GPU, or without one on the CPU.
 *
 * A record is a tag (who), a metric (what), a time in Unix nanoseconds and a value: a double, or a signed or unsigned
 * 64-bit integer. The records with one tag and one metric are a series. A series holds one value for each time: the
 * last one written. Records may arrive in any order, and every value comes back exactly.
 *
 * Errors.     A call that can fail returns a status, and tsdb_last_error() then says why. The library never prints,
 *             exits, or changes the locale.
 * Durability. What a successful commit stored survives a crash. A commit becomes visible whole or not at all.
 * Threads.    Many threads may use one tsdb_db at once. A cursor or a load belongs to one thread at a time, but see
 *             tsdb_load_append_in_turn. Threads that the library starts end before the call returns, unless you ask for
 *             TSDB_OPEN_BACKGROUND.
 * Processes.  Several processes may read and write one database on a local file system.
 * Fork.       A child must open the database again; an inherited handle refuses every call but tsdb_close. A child has
 *             no GPU if its parent had already used one.
 * Growth.     Structs that you pass begin with their size. Set it to sizeof the struct and zero the rest, as
 *             `tsdb_options options = {.size = sizeof options};` does. Zero always means the default.
 */
#ifndef TSDB_H
#define TSDB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TSDB_VERSION "0.2.0"

#define TSDB_API __attribute__((visibility("default")))

/* ---- Statuses ---------------------------------------------------------------------------------------------------- */

typedef enum tsdb_status {
    TSDB_OK = 0,
    TSDB_INVALID = 1,      /* an argument is wrong, or past a documented limit */
    TSDB_NO_MEMORY = 2,    /* on the host */
    TSDB_NOT_FOUND = 3,    /* no such database, name or id */
    TSDB_FOREIGN = 4,      /* the path holds something that is not a tsdb database */
    TSDB_DAMAGED = 5,      /* stored or compressed bytes fail their checks */
    TSDB_NEWER_FORMAT = 6, /* a later version of tsdb wrote this */
    TSDB_IO = 7,           /* the operating system refused */
    TSDB_FULL = 8,         /* the disk, or the address space for the database, is full */
    TSDB_NO_GPU = 9,       /* a GPU was demanded and none is usable */
    TSDB_GPU_FAILED = 10,  /* the demanded GPU failed, or ran out of memory */
    TSDB_READ_ONLY = 11,   /* a write to a database that is open for reading */
    TSDB_EXPIRED = 12,     /* a cursor was left unused for longer than tsdb_options.cursor_seconds */
    TSDB_CANCELLED = 13,   /* the caller's progress function asked for it */
    TSDB_TOO_SMALL = 14,   /* the caller's buffer cannot hold the result */
    TSDB_CLASH = 15,       /* a checked commit or a rename would replace a value with a different one */
    TSDB_BUSY = 16,        /* other writers kept deleting or compacting the points of a rename */
    TSDB_UNANSWERABLE = 17 /* a PromQL query is well formed, but its series do not match up, or it passes a limit */
} tsdb_status;

/* The cause of this thread's last failure. It may quote names and paths as they are, control characters included.
 * Valid until the thread's next call. */
TSDB_API const char *tsdb_last_error(void);

/* ---- The library ------------------------------------------------------------------------------------------------- */

/* The TSDB_VERSION of the library that is running. */
TSDB_API const char *tsdb_version(void);

/* The back ends that were built in: "cpu" or "cpu, cuda". */
TSDB_API const char *tsdb_backends(void);

/* Starts CUDA, which takes about 0.3 s, and gives the GPU's name. TSDB_NO_GPU comes with the reason. */
TSDB_API tsdb_status tsdb_gpu_name(const char **name);

/* ---- Opening ----------------------------------------------------------------------------------------------------- */

typedef struct tsdb_db tsdb_db;

/* Both devices write the same bytes and read each other's. */
typedef enum tsdb_device {
    TSDB_DEVICE_AUTO = 0, /* the GPU for large jobs; if it fails, that is logged and the CPU redoes the work */
    TSDB_DEVICE_CPU = 1,
    TSDB_DEVICE_GPU = 2 /* for every job; without a usable one, tsdb_open fails */
} tsdb_device;

typedef struct tsdb_options {
    size_t size;
    tsdb_device device;
    unsigned threads; /* for one job; default: every processor the process may use, up to 64 */

    /* Roughly the heap that one writer may use, or the handle's running queries together, whatever the size of the
     * data. Records beyond it go to disk before their commit. Long results are made as their cursors advance, and each
     * cursor holds up to a sixteenth of the budget between calls. Default 1 GiB, least 64 KiB. */
    uint64_t memory_bytes;
    uint64_t gpu_cache_bytes; /* for compressed chunks in GPU memory; default: half of that memory */

    /* Commit automatically once so many records wait, or the oldest has waited so long. 0, the default, is never.
     * Without TSDB_OPEN_BACKGROUND, an append makes that commit. If such a commit fails, that is logged, and the
     * records are kept for the next. Only a successful tsdb_commit tells you that records are stored. */
    uint64_t commit_points;
    uint64_t commit_milliseconds;

    /* An open cursor keeps its points in the file, even once they are deleted. A commit through this handle therefore
     * ends any cursor that was left unused this long. Default 600. */
    uint64_t cursor_seconds;

    /* Receives warnings, from any thread. It must not call the library. */
    void (*log)(void *context, const char *message);
    void *log_context;

    uint64_t flags; /* TSDB_OPEN_ flags */
} tsdb_options;

/* Refuse writes, and fail with TSDB_NOT_FOUND where a database would have been created. */
#define TSDB_OPEN_READ_ONLY 1U
/* Keep a thread, until tsdb_close, for upkeep and for the commits above. Without it, a commit ends with a step of
 * upkeep in proportion to its size. */
#define TSDB_OPEN_BACKGROUND 2U
/* Leave all upkeep to tsdb_upkeep and tsdb_compact, or to another handle. */
#define TSDB_OPEN_NO_UPKEEP 4U

/* Opens the database in the directory `path`, creating it if the directory is missing or empty. `options` may be
 * NULL. */
TSDB_API tsdb_status tsdb_open(const char *path, const tsdb_options *options, tsdb_db **db);

/* Commits what was appended and finishes a merge that is nearly done, then frees the handle even if that fails. Close
 * its cursors, snapshots and loads first. NULL is allowed. */
TSDB_API tsdb_status tsdb_close(tsdb_db *db);

/* ---- Names ------------------------------------------------------------------------------------------------------- */

/* A name is 1 to TSDB_NAME_MAX bytes of UTF-8. Tags and metrics have ids of their own, which count up from 0 and never
 * stand for another name.
 *
 * After a delete, which retention makes too, upkeep removes the names that have no points and no rule of retention. An
 * id that the handle has given out, by any call or cursor, or has been given in an append, keeps working until
 * tsdb_close: the handle holds its name in memory, and stores it again under that id when it is needed. If another
 * handle has stored the name again first, it has a new id, which results show, and appends take either. */
#define TSDB_NAME_MAX 16384
/* A tag that begins with this is never removed, so a program can mark a database with one. */
#define TSDB_LASTING_PREFIX "tsdb."

typedef enum tsdb_kind { TSDB_TAG = 0, TSDB_METRIC = 1 } tsdb_kind;

/* Gives the ids of `count` names, storing those that are new in one write for each 65,536. */
TSDB_API tsdb_status tsdb_intern(tsdb_db *db, tsdb_kind kind, const char *const *names, size_t count, uint32_t *ids);

/* Gives the id of a name that is already stored, or TSDB_NOT_FOUND. */
TSDB_API tsdb_status tsdb_lookup(tsdb_db *db, tsdb_kind kind, const char *name, uint32_t *id);

/* Gives the name of an id, valid until tsdb_close. It is empty if upkeep removed it before this handle held it. Fails
 * with TSDB_NOT_FOUND from the first id not yet given out. */
TSDB_API tsdb_status tsdb_name(tsdb_db *db, tsdb_kind kind, uint32_t id, const char **name);

/* Counts the stored names that one name or glob of a tsdb_selection stands for, and gives the ids of the first `room`
 * of them, in the order of the names. `ids` may be NULL if `room` is 0. */
TSDB_API tsdb_status tsdb_find(tsdb_db *db, tsdb_kind kind, const char *pattern, uint32_t *ids, size_t room,
                               size_t *count);

/* Gives the ids of up to `room` stored names that start with `prefix`, in no particular order, and their number. Its
 * cost follows `room`, however many names there are. */
TSDB_API tsdb_status tsdb_complete(tsdb_db *db, tsdb_kind kind, const char *prefix, uint32_t *ids, size_t room,
                                   size_t *count);

/* For a program that runs for long and meets ever new names. Once it has called these, the ids and the names that its
 * handle gives out are valid only while a hold that began before they were given is open, and the handle frees the
 * names that upkeep removes. Holds may overlap, on any threads, and each must be released with the period that it
 * returned. What was given out in one hold is valid in any other with the same period. tsdb_append and a load's own ids
 * need no hold, and appended records need none while they wait for their commit. */
TSDB_API uint64_t tsdb_hold_names(tsdb_db *db);
TSDB_API void tsdb_release_names(tsdb_db *db, uint64_t period);

/* ---- Labels ------------------------------------------------------------------------------------------------------ */

/* A tag may be a set of labels, spelled as in Prometheus: {host="b", dc='a'}. The order of the labels, the spaces
 * between them, the kind of quotes and labels with an empty value make no difference. Every call that takes a tag puts
 * it in the canonical form {dc="a",host="b"}, in which it is stored and given back. Any other tag has the one label
 * tag="its text". A label set that a database already stores in another spelling stays such a plain tag. */
typedef struct tsdb_label {
    const char *name;
    const char *value;
} tsdb_label;

/* Writes the tag that has these labels, with a terminator; TSDB_NAME_MAX + 1 bytes are always enough room. The one
 * label `tag` makes a plain tag. It is TSDB_INVALID if a name is empty or comes twice, or the result is no valid
 * name. */
TSDB_API tsdb_status tsdb_tag_build(const tsdb_label *labels, size_t count, char *tag, size_t room);

/* Likewise writes a label set in canonical form, and any other tag as it is. */
TSDB_API tsdb_status tsdb_tag_normalize(const char *given, char *tag, size_t room);

/* Gives a tag's labels, sorted by name and without escapes. They last until tsdb_labels_free, which takes NULL too. */
TSDB_API tsdb_status tsdb_tag_split(const char *tag, tsdb_label **labels, size_t *count);
TSDB_API void tsdb_labels_free(tsdb_label *labels);

/* ---- Regular expressions ----------------------------------------------------------------------------------------- */

/* A pattern as matchers take it: in RE2's syntax, which is Prometheus's, over UTF-8, and with a dot that matches a
 * newline. Matching takes time in proportion to the text. Threads may share one. After TSDB_NO_MEMORY it can only be
 * closed. */
typedef struct tsdb_regex tsdb_regex;

/* The most that a pattern may take, as text and when compiled. */
#define TSDB_REGEX_BYTES 8388608

/* Here and below, a text needs no terminator. A pattern that is malformed or too large is TSDB_INVALID. Opening one
 * needs four times TSDB_REGEX_BYTES of free address space. */
TSDB_API tsdb_status tsdb_regex_open(const char *pattern, size_t bytes, tsdb_regex **regex);

/* Tells whether the whole text matches. */
TSDB_API tsdb_status tsdb_regex_match(const tsdb_regex *regex, const char *text, size_t bytes, bool *matches);

/* Finds the first match in a text, or fails with TSDB_NOT_FOUND. Gives the offset and the length of its first group, or
 * of all of it if the pattern has no group. */
TSDB_API tsdb_status tsdb_regex_search(const tsdb_regex *regex, const char *text, size_t bytes, size_t span[2]);

/* NULL is allowed. */
TSDB_API void tsdb_regex_close(tsdb_regex *regex);

/* ---- Time zones -------------------------------------------------------------------------------------------------- */

/* A zone never changes once it is open, so threads may share it. */
typedef struct tsdb_zone tsdb_zone;

/* Takes "UTC", an offset such as "+05:30", "+0530" or "-08", or an IANA name, which is looked up under $TZDIR or
 * /usr/share/zoneinfo. An unknown name is TSDB_INVALID, as is a zone with leap seconds or a file of over 64 KiB. */
TSDB_API tsdb_status tsdb_zone_open(const char *name, tsdb_zone **zone);

/* The seconds that the zone's clocks are ahead of UTC at a time in Unix seconds. */
TSDB_API int32_t tsdb_zone_offset(const tsdb_zone *zone, int64_t seconds);

/* Turns a clock's reading, as seconds since that clock showed 1970-01-01 00:00, into Unix seconds, and returns how
 * often the zone's clocks showed it. If twice, `earlier` and `later` differ. If never, both are the instant at which
 * the clocks jumped over it. */
TSDB_API int tsdb_zone_resolve(const tsdb_zone *zone, int64_t reading, int64_t *earlier, int64_t *later);

/* NULL is allowed. */
TSDB_API void tsdb_zone_close(tsdb_zone *zone);

/* ---- Writing ----------------------------------------------------------------------------------------------------- */

/* The integer high * 2^64 + low. An integer up to TSDB_DOUBLE_INTEGER_MAX in magnitude is stored as the double that
 * equals it, and comes back as that. A *large* integer is one beyond that, which a double might round. Arrays of these
 * stand beside arrays of doubles, and hold 0 in the rows whose value is the double. */
typedef struct tsdb_integer {
    uint64_t low;
    int64_t high;
} tsdb_integer;

#define TSDB_DOUBLE_INTEGER_MAX (INT64_C(1) << 53)

/* Records as arrays of `count` elements. */
typedef struct tsdb_records {
    size_t size;
    size_t count;
    const uint32_t *tags;
    const uint32_t *metrics;
    const int64_t *times;
    const double *values; /* may be NULL if there are `integers`, and then stands for zeros */

    /* NULL, or integers from -2^63 to 2^64 - 1. Each that is not 0 takes the place of its row's double. */
    const tsdb_integer *integers;
} tsdb_records;

/* These copy records into the handle's batch, where queries do not see them until tsdb_commit. A call that fails adds
 * nothing. */
TSDB_API tsdb_status tsdb_append(tsdb_db *db, const char *tag, const char *metric, int64_t time, double value);
TSDB_API tsdb_status tsdb_append_int64(tsdb_db *db, const char *tag, const char *metric, int64_t time, int64_t value);
TSDB_API tsdb_status tsdb_append_uint64(tsdb_db *db, const char *tag, const char *metric, int64_t time, uint64_t value);
TSDB_API tsdb_status tsdb_append_records(tsdb_db *db, const tsdb_records *records);

/* Stores, durably, all that any thread appended before this call. On failure no point has changed, and the records
 * are kept for the next commit. Other threads may append meanwhile. */
TSDB_API tsdb_status tsdb_commit(tsdb_db *db);

/* Discards all that any thread has appended and no commit has stored. New names may stay. */
TSDB_API tsdb_status tsdb_rollback(tsdb_db *db);

/* Finds out whether a commit of so many points could be stored now, by writing as many bytes and discarding them. It
 * fails as that commit would, and changes nothing that a query sees. */
TSDB_API tsdb_status tsdb_probe(tsdb_db *db, uint64_t points);

/* A load is a private batch of any size, which is stored whole or not at all. */
typedef struct tsdb_load tsdb_load;

TSDB_API tsdb_status tsdb_load_begin(tsdb_db *db, tsdb_load **load);

/* Gives an id that is valid in this load only, without waiting for the disk. A new name is stored just before the first
 * records that go there, and may stay even if those are discarded. The load keeps its names in memory until it is
 * closed. Ids from tsdb_intern are valid in a load too. */
TSDB_API tsdb_status tsdb_load_intern(tsdb_load *load, tsdb_kind kind, const char *name, uint32_t *id);
TSDB_API tsdb_status tsdb_load_append(tsdb_load *load, const tsdb_records *records);

/* As tsdb_load_append, for many threads at once; they may call tsdb_load_intern too. Records count as written in the
 * order of their turns, which run from 0 through the life of the load. A call waits until all earlier turns have been
 * taken, so none may be left out. A failed call adds nothing, but has taken its turn. The call that fills a batch goes
 * on to store it while others fill the next. If that fails it is logged, and the records are kept for another try. */
TSDB_API tsdb_status tsdb_load_append_in_turn(tsdb_load *load, uint64_t turn, const tsdb_records *records);

/* Counts the load's uncommitted records that a later one of them replaces, having the same tag, metric and time. Call
 * it just before the commit, which reuses its work. Records that retention leaves out are not counted. */
TSDB_API tsdb_status tsdb_load_replaced(tsdb_load *load, uint64_t *count);

/* As tsdb_commit. The load's records win over all that was committed before this call. The load can then be used
 * again. */
TSDB_API tsdb_status tsdb_load_commit(tsdb_load *load);

/* A clash is a record that would replace a different value. Values compare as numbers, so 0 equals -0, but a NaN equals
 * any other. Where a load has three or more records for one point, the counts may be off by their number. They are 0
 * only if there is no clash. */
typedef struct tsdb_clashes {
    size_t size;
    uint64_t replaced; /* as from tsdb_load_replaced, whatever the values */
    uint64_t own;      /* clashes with earlier records of the load */
    uint64_t stored;   /* clashes with stored points */

    /* The clash with the earliest time, and the time of the latest. They are of the first kind, if there is any. */
    uint32_t tag, metric;
    int64_t time;
    double old_value, new_value;
    int64_t last_time;
    tsdb_integer old_integer, new_integer; /* as in tsdb_column.large */
} tsdb_clashes;

/* As tsdb_load_begin, for a load that tsdb_load_commit_checked may commit. It is slower only for a batch that repeats a
 * point. */
TSDB_API tsdb_status tsdb_load_begin_checked(tsdb_db *db, tsdb_load **load);

/* As tsdb_load_commit, but fails with TSDB_CLASH if there is any clash, and then keeps the records, so that
 * tsdb_load_commit can still store them. No other writer can come between the check and the commit. `clashes` is filled
 * in with TSDB_OK and with TSDB_CLASH. */
TSDB_API tsdb_status tsdb_load_commit_checked(tsdb_load *load, tsdb_clashes *clashes);

/* Frees the load, and discards what it has not committed. NULL is allowed. */
TSDB_API void tsdb_load_close(tsdb_load *load);

/* ---- Reading ----------------------------------------------------------------------------------------------------- */

/* The points of a database as of one commit. Queries whose selections name the same snapshot see the same points,
 * whatever is committed, deleted or compacted meanwhile. Any number of threads may use one at once. */
typedef struct tsdb_snapshot tsdb_snapshot;

/* A snapshot keeps its points in the file, and unlike a cursor it never expires. */
TSDB_API tsdb_status tsdb_snapshot_open(tsdb_db *db, tsdb_snapshot **snapshot);

/* Cursors that were started with the snapshot go on working. Once they have ended too, upkeep can free the space that
 * only the snapshot needed. NULL is allowed. */
TSDB_API void tsdb_snapshot_close(tsdb_snapshot *snapshot);

typedef enum tsdb_match_op {
    TSDB_MATCH_EQUAL = 0,     /* = */
    TSDB_MATCH_NOT_EQUAL = 1, /* != */
    TSDB_MATCH_REGEX = 2,     /* =~, as for tsdb_regex_match */
    TSDB_MATCH_NOT_REGEX = 3  /* !~ */
} tsdb_match_op;

/* The label by which a tsdb_matcher names the metric. */
#define TSDB_METRIC_LABEL "__name__"
#define TSDB_MATCHERS_MAX 64

/* A condition on one of a tag's labels, or on the metric. A missing label reads as empty. Both texts are UTF-8, with no
 * quotes or escapes, and the label's name cannot be empty. */
typedef struct tsdb_matcher {
    const char *label;
    tsdb_match_op op;
    const char *value;
} tsdb_matcher;

/* Which points a query covers. NULL, in place of a selection, means all. The strings of this and the structs below need
 * not outlive the call that starts the query. */
typedef struct tsdb_selection {
    size_t size;

    /* Any of these; with a count of 0, every tag. Each is an exact name or, if no point has that name, a glob with *,
     * ?, [a-z], [!a-z] and \ to escape. One that matches nothing selects nothing. To tsdb_delete, a name that was ever
     * stored is never a glob, so a repeated delete removes nothing more. */
    const char *const *tags;
    size_t tag_count;
    const char *const *metrics; /* likewise */
    size_t metric_count;
    const int64_t *from; /* inclusive; NULL for no bound */
    const int64_t *to;   /* exclusive; NULL for no bound */

    /* Matchers on a tag's labels, written as in Prometheus: host=~"web.*",dc!="a". A label whose name is not an
     * identifier is quoted. Here __name__ is a label like any other, and not the metric. NULL for none. */
    const char *match;
    uint64_t flags; /* TSDB_SELECT_ flags */

    /* Called now and then, within the call that starts the query and within tsdb_next, on the caller's thread. `done`
     * rises from 0 to 1. Return false to cancel: that call then fails with TSDB_CANCELLED. It must not call the library
     * with this query's cursor. */
    bool (*progress)(void *context, double done);
    void *progress_context;

    /* All of these must hold, as must those of `match`. Together they may be TSDB_MATCHERS_MAX. */
    const tsdb_matcher *matchers;
    size_t matcher_count;

    tsdb_snapshot *snapshot; /* of the same handle; NULL for the latest commit. tsdb_delete refuses one. */

    /* Only the points whose values pass all of these comparisons, as in ">=0,<50". The operators are =, !=, <, <=, >
     * and >=, and there may be TSDB_COMPARISONS_MAX. Integers compare exactly, and 0 equals -0. A NaN passes only != of
     * a number, and "=NaN". A query answers as if the other points were not stored. NULL for none. */
    const char *value;
} tsdb_selection;

#define TSDB_COMPARISONS_MAX 16

/* Take every name as it is, never as a glob. */
#define TSDB_SELECT_EXACT 1U
/* Take every name as a glob, whatever is stored. An exact name then needs a \ before each *, ?, [ and \. */
#define TSDB_SELECT_GLOBS 2U
/* Take the metrics as they are, whatever holds for the tags. */
#define TSDB_SELECT_EXACT_METRICS 4U
/* Tell names from globs as tsdb_delete does, unless one of the flags above says otherwise. */
#define TSDB_SELECT_AS_DELETE 8U

/* A query sees its selection's snapshot, or else the database as it was when the query began. Its result is a table,
 * which a cursor yields in batches of rows. Names sort bytewise. */
typedef struct tsdb_cursor tsdb_cursor;

typedef struct tsdb_reading {
    size_t size;
    uint64_t limit; /* only the first so many rows; 0 for all */
    uint64_t flags; /* TSDB_READ_ flags */

    /* If `parts` is not 0, the points are dealt into so many parts, and only the one numbered `part`, from 0, is read.
     * Its rows are not sorted, and are decoded as they are asked for, on the caller's thread alone and never from the
     * GPU. With more than one part, each needs the same selection, and that needs a snapshot. There may be no flags. */
    uint64_t part, parts;
} tsdb_reading;

/* Only the latest selected point of each series, even if that is a NaN. A series is left out if that point is
 * Prometheus's stale marker, the NaN with the bits 0x7ff0000000000002, which says that the series has ended. */
#define TSDB_READ_LATEST 1U
/* A wide table: the column time, and then a TSDB_TYPE_NULLABLE column for each series in the order of their names, with
 * a row for each time at which any has a point. It does not go with TSDB_READ_LATEST.
 *
 * A column is named after its metric if all have one tag, and else tag::metric. A part of a name stands in double
 * quotes, with its own doubled, if it is empty, holds ::, begins with a quote, begins or ends with a colon or a space,
 * or would give two columns one name, as the metric "time" would. */
#define TSDB_READ_WIDE 2U

/* The most columns that a wide table may have besides its times or cycles. A spreadsheet holds a few more. */
#define TSDB_WIDE_COLUMNS_MAX 16000

/* Points: the columns tag, metric, time and value, sorted by the first three. `reading` may be NULL. */
TSDB_API tsdb_status tsdb_read(tsdb_db *db, const tsdb_selection *selection, const tsdb_reading *reading,
                               tsdb_cursor **cursor);

/* The series that have points: the columns tag, metric, count, first and last (two times), sorted by the first two.
 * This count includes NaN values. */
TSDB_API tsdb_status tsdb_series(tsdb_db *db, const tsdb_selection *selection, tsdb_cursor **cursor);

/* The gaps between neighbouring points of a series that are longer than `nanoseconds`: the columns tag, metric, from
 * and to (the times of the two points) and seconds, sorted by the first three. A NaN is no point here. */
TSDB_API tsdb_status tsdb_gaps(tsdb_db *db, const tsdb_selection *selection, int64_t nanoseconds, tsdb_cursor **cursor);

/* These list what has a point within the selection, from the series index; only a value filter decodes values. The
 * rows are sorted. Series have the columns tag and metric, and metrics the column metric. Labels have the one column
 * label, which leaves out TSDB_METRIC_LABEL unless a tag has it. The values of a label have one column, named after it,
 * and none is empty. The last two columns are of TSDB_TYPE_LABEL. */
TSDB_API tsdb_status tsdb_list_series(tsdb_db *db, const tsdb_selection *selection, tsdb_cursor **cursor);
TSDB_API tsdb_status tsdb_list_metrics(tsdb_db *db, const tsdb_selection *selection, tsdb_cursor **cursor);
TSDB_API tsdb_status tsdb_list_labels(tsdb_db *db, const tsdb_selection *selection, tsdb_cursor **cursor);
TSDB_API tsdb_status tsdb_list_label_values(tsdb_db *db, const tsdb_selection *selection, const char *label,
                                            tsdb_cursor **cursor);

#define TSDB_AGGREGATES_MAX 128
#define TSDB_KEYS_MAX 16
/* The buckets that a fill may span. */
#define TSDB_FILL_MAX 1000000000

/* tsdb_grouping.aggregates defines each of these. */
typedef enum tsdb_aggregate_kind {
    TSDB_AGGREGATE_COUNT = 0,
    TSDB_AGGREGATE_SUM = 1,
    TSDB_AGGREGATE_MIN = 2,
    TSDB_AGGREGATE_MAX = 3,
    TSDB_AGGREGATE_MEAN = 4,
    TSDB_AGGREGATE_STDDEV = 5,
    TSDB_AGGREGATE_FIRST = 6,
    TSDB_AGGREGATE_LAST = 7,
    TSDB_AGGREGATE_INCREASE = 8,
    TSDB_AGGREGATE_RATE = 9,
    TSDB_AGGREGATE_QUANTILE = 10,
    TSDB_AGGREGATE_DELTA = 11,
    TSDB_AGGREGATE_INTEGRAL = 12,
    TSDB_AGGREGATE_CIRCULAR_MEAN = 13
} tsdb_aggregate_kind;

/* Its column is named as in the text form: "mean", or "p99.9" for a share of 0.999, with up to 12 decimals. */
typedef struct tsdb_aggregate_spec {
    tsdb_aggregate_kind kind;
    double share; /* from 0 to 1 for a quantile, and else 0 */
} tsdb_aggregate_spec;

typedef enum tsdb_key_kind { TSDB_KEY_TAG = 0, TSDB_KEY_METRIC = 1, TSDB_KEY_LABEL = 2 } tsdb_key_kind;

/* Something to group by: the whole tag, the metric, or one of the tag's labels. */
typedef struct tsdb_key {
    tsdb_key_kind kind;
    const char *label; /* the name, for TSDB_KEY_LABEL, and else NULL */
} tsdb_key;

/* The aggregates, the keys and the buckets can each be given as text or as data, but not as both. */
typedef struct tsdb_grouping {
    size_t size;

    /* A comma-separated list of these. All skip NaN.
     *   count, sum, mean   A sum is within 1e-12 of the sum of the values' magnitudes from the exact one.
     *   min, max           -0 is less than +0.
     *   stddev             The sample's.
     *   first, last        By time. Of values with equal times, first takes the least and last the greatest.
     *   median, p0...p100  Such as p95 or p99.9. Exact, and interpolated linearly between neighbours.
     *   increase           The series' deltas from one point to the next, added up in the later point's bucket. The
     *                      earlier point may lie before `from`. A fall of an eighth or more, to a value that is not
     *                      negative, is a restart from zero. Undefined without a delta.
     *   rate               A series' increase over the seconds that its deltas span. A group's is the sum of its
     *                      series' rates. If series begin or end more than one sampling interval apart, as when one
     *                      replaces another, each counts for the share of the group's time in which it has points.
     *   delta              A series' last value less its first, within the bucket. A group's is the sum of its series'.
     *   integral           The area under the straight lines between a series' points, in value x seconds. A group's
     *                      is the sum of its series'. A line is cut at `from`, at `to`, and where the bucket of its
     *                      earlier point ends. The rest of it, over any empty buckets too, counts in the bucket of its
     *                      later point, so the buckets add up to the whole.
     *   circular_mean      Of angles in degrees: the direction of the sum of their unit vectors, from 0 up to 360, to
     *                      9 decimals. Undefined if their mean vector is shorter than 1e-9, as for 90 and 270. */
    const char *aggregates;

    /* A comma-separated list of tag, metric and names of labels, or "none". Default "tag,metric". */
    const char *by;

    /* The length of time buckets: a whole number and a unit. NULL for no buckets. Those in d, w (from Monday), mo and y
     * follow the zone's calendar, counted from 1970. Those in ns, us, ms, s, m and h follow its clocks from midnight if
     * they divide a day, and otherwise align to the epoch. A bucket lasts up to 292 years, and one that would start
     * before the earliest time starts there. If the zone's changes shift the buckets, there may be up to 2^24. */
    const char *every;
    const char *zone;   /* as for tsdb_zone_open; default "UTC" */
    const char *closed; /* the edge that a bucket includes: "left" (the default) or "right" */

    /* What buckets without points hold. "none", the default, leaves them out. With the others their count is 0, and
     * their other aggregates are undefined ("null"), 0 ("zero"), those of the bucket before ("previous") or on the line
     * between the buckets around ("linear"; a circular_mean takes the shorter way round). Each group that has points is
     * filled from the selection's `from` to its `to`; where it has no bound, from its first point or to its last. */
    const char *fill;

    const tsdb_aggregate_spec *aggregate_specs; /* in place of `aggregates` */
    size_t aggregate_count;
    const tsdb_key *keys; /* in place of `by`; with a count of 0, any pointer but NULL means "none" */
    size_t key_count;

    /* In place of `every` and `zone`: buckets of `width` nanoseconds, one of which has its left edge at `origin`. */
    int64_t width;
    int64_t origin;

    uint64_t flags; /* TSDB_GROUP_ flags */

    /* How much later, on the zone's clocks, the buckets of `every` or `cycle` start. It has the units of `every`, and
     * may have a sign and several parts, as in "6h", "-30m" or "9mo9h". Only buckets of months or years take mo and y.
     * A bucket whose start the clocks skip begins when they jump, and a day whose start they repeat begins at the
     * first. */
    const char *offset;

    /* In place of `every`, a comma-separated list of "hour" (0 to 23), "weekday" (1 for Monday to 7) and "month" (1 to
     * 12) on the zone's clocks. Each is a further key, of TSDB_TYPE_INTEGER. A row joins the buckets of 1h, 1d or 1mo,
     * whichever is the shortest listed, that have its keys; `closed` and `offset` apply to those, and the offset must
     * be shorter than they are. Their increases, deltas and integrals are added up. A rate needs groups that are single
     * series, and there is no fill. */
    const char *cycle;

    /* A span such as "2h". Where more empty buckets follow each other than fit in it, `fill` closes none of them, and
     * acts as "null". Here every day counts as 24 hours, and every month as a twelfth of a mean year. */
    const char *fill_limit;
} tsdb_grouping;

/* Group by everything but the keys, of which there are then none by default. The result's keys are tag and metric,
 * unless those are listed. That tag is a TSDB_TYPE_LABEL column, with what tsdb_tag_build makes of the labels that are
 * not listed. PromQL's `without (a)` is the keys a and metric. */
#define TSDB_GROUP_WITHOUT 1U
/* A wide table, as with TSDB_READ_WIDE, which needs buckets or cycles: a row for each of those, and a column for each
 * group and aggregate. Its name has the group's keys, less a tag that all share, and then the aggregate if there are
 * several. Where a group has no row, its count is 0 and the rest are undefined. With a fill, no bucket between the
 * first and the last is left out. */
#define TSDB_GROUP_WIDE 2U

/* One row for each group and bucket. The columns are the keys as listed in `by`, then time (the bucket's start) if
 * there are buckets or else any cycles, then the aggregates as listed; sorted by all that come before those. */
TSDB_API tsdb_status tsdb_aggregate(tsdb_db *db, const tsdb_selection *selection, const tsdb_grouping *grouping,
                                    tsdb_cursor **cursor);

/* Whether an aggregate has no value, as the mean of nothing but NaN. This is a NaN that no arithmetic yields; a sum of
 * both infinities is an ordinary one. */
TSDB_API bool tsdb_is_undefined(double aggregate);

#define TSDB_BINS_MAX 1000000

typedef struct tsdb_binning {
    size_t size;
    size_t bins; /* default 20 */

    /* Two finite numbers, lo < hi. With NULL, the least and greatest finite value selected; if those are equal, a range
     * around them. */
    const double *range;

    /* With buckets, as in tsdb_grouping, what is counted is each series' mean in each bucket. */
    const char *every;
    const char *zone;
    int64_t width;
    int64_t origin;
} tsdb_binning;

/* A histogram of the selected values: the columns lo, hi and count, with a row for every bin. Edge i of n is
 * lo + (hi - lo) * i / n. Bins are closed on the left, and the last on both sides. With no range and no finite value
 * there are no rows. `binning` may be NULL. */
TSDB_API tsdb_status tsdb_histogram(tsdb_db *db, const tsdb_selection *selection, const tsdb_binning *binning,
                                    tsdb_cursor **cursor);

#define TSDB_AXES_MAX 8

/* As tsdb_binning, with an axis for each of the selection's metrics, in their order. */
typedef struct tsdb_joint_binning {
    size_t size;
    const size_t *bins;   /* one for each axis, with a product below 2^64; NULL or 0 for the default */
    const double *ranges; /* lo and hi for each axis; NULL, or a pair of NaNs, for the metric's own range */
    const char *every;
    const char *zone;
    int64_t width;
    int64_t origin;
} tsdb_joint_binning;

/* A joint histogram of the selection's 2 to TSDB_AXES_MAX metrics, which must be exact names. It counts each tag and
 * time (or bucket) at which all of them have a point. The columns are A_lo and A_hi for each metric A, and then count.
 * Only occupied cells have a row, and the rows are sorted by their edges. `binning` may be NULL. */
TSDB_API tsdb_status tsdb_joint_histogram(tsdb_db *db, const tsdb_selection *selection,
                                          const tsdb_joint_binning *binning, tsdb_cursor **cursor);

/* Gives the bins and the range of a histogram's axis, as asked for or as found. Fails if there is no such axis. */
TSDB_API tsdb_status tsdb_histogram_axis(const tsdb_cursor *cursor, size_t axis, size_t *bins, double range[2]);

/* What a histogram counted in no bin. With several axes, a NaN on any counts as NaN, and else a value below on any as
 * below. All 0 for other cursors. Any of the outputs may be NULL. */
TSDB_API void tsdb_histogram_outside(const tsdb_cursor *cursor, uint64_t *below, uint64_t *above, uint64_t *nan);

typedef enum tsdb_type {
    TSDB_TYPE_TAG = 0,     /* in `ids`; see tsdb_name */
    TSDB_TYPE_METRIC = 1,  /* in `ids` */
    TSDB_TYPE_TIME = 2,    /* in `integers` */
    TSDB_TYPE_INTEGER = 3, /* in `integers` */
    TSDB_TYPE_VALUE = 4,   /* in `doubles`, as stored */
    TSDB_TYPE_RESULT = 5,  /* in `doubles`, computed; see tsdb_is_undefined */
    TSDB_TYPE_LABEL = 6,   /* in `texts`: a label's value, or "" where the tags lack the label */

    /* In `doubles`: as stored, or undefined where there is no point. A stored NaN that has the very bits which
     * tsdb_is_undefined looks for becomes a plain NaN. */
    TSDB_TYPE_NULLABLE = 7
} tsdb_type;

/* A column of a result. The array for its type holds the current batch, until the next tsdb_next; the others are
 * NULL. */
typedef struct tsdb_column {
    const char *name;
    tsdb_type type;
    const uint32_t *ids;
    const int64_t *integers;
    const double *doubles;
    const char *const *texts; /* each stays valid until the cursor is closed */

    /* Beside `doubles`: the rows that are large integers, for which `doubles` has the nearest double. Other rows have
     * 0. It may be NULL for a batch that has none. Values have them, and so do min, max, first, last, sum, delta
     * and increase. */
    const tsdb_integer *large;
} tsdb_column;

TSDB_API size_t tsdb_column_count(const tsdb_cursor *cursor);

/* Valid until the cursor is closed. NULL if there is no such column. */
TSDB_API const tsdb_column *tsdb_column_at(const tsdb_cursor *cursor, size_t index);

/* Advances to the next batch and gives its number of rows, which is 0 at the end. After a failure, the cursor can only
 * be closed. */
TSDB_API tsdb_status tsdb_next(tsdb_cursor *cursor, size_t *rows);

/* Gives a lower bound on the rows that follow the current batch, for sizing arrays. For a result of up to a million
 * rows that has no fill, it is usually exact from the start. */
TSDB_API size_t tsdb_rows_ready(const tsdb_cursor *cursor);

/* NULL is allowed. */
TSDB_API void tsdb_cursor_close(tsdb_cursor *cursor);

/* ---- Several databases ------------------------------------------------------------------------------------------- */

/* A partial result is one database's contribution to a query over several: its aggregates' states, or its counts. The
 * bytes are opaque, checksummed and versioned, and may be copied anywhere. They are all in memory at once, whatever
 * memory_bytes says.
 *
 * Each series must be whole in one database; for a joint histogram, each tag. The answer is then that of a single
 * database with all of the points. */
typedef struct tsdb_partial {
    const void *data;
    size_t bytes;
} tsdb_partial;

/* As tsdb_aggregate. */
TSDB_API tsdb_status tsdb_partial_aggregate(tsdb_db *db, const tsdb_selection *selection, const tsdb_grouping *grouping,
                                            tsdb_partial *partial);

/* As tsdb_histogram and tsdb_joint_histogram. If an axis has no range, it takes two rounds. With `survey` NULL, these
 * give a survey of the database's extremes. Merge the surveys, and ask each database again with the result. */
TSDB_API tsdb_status tsdb_partial_histogram(tsdb_db *db, const tsdb_selection *selection, const tsdb_binning *binning,
                                            const tsdb_partial *survey, tsdb_partial *partial);
TSDB_API tsdb_status tsdb_partial_joint_histogram(tsdb_db *db, const tsdb_selection *selection,
                                                  const tsdb_joint_binning *binning, const tsdb_partial *survey,
                                                  tsdb_partial *partial);

/* The result can be merged further, and the same parts in the same order give the same bits. It is TSDB_INVALID if the
 * parts answer different questions, if one comes twice, if a name was exact in one and a glob that matched in another,
 * or if they ask for quantiles of a group that has values in more than one of them. */
TSDB_API tsdb_status tsdb_partial_merge(const tsdb_partial *parts, size_t count, tsdb_partial *merged);

/* Gives the rows of the question, with any fill. Every key is a TSDB_TYPE_LABEL column, as there are no ids. The cursor
 * does not need the partial result afterwards. */
TSDB_API tsdb_status tsdb_partial_answer(const tsdb_partial *partial, tsdb_cursor **cursor);

/* Frees a partial result from one of the calls above, and zeroes it. A zeroed one is allowed, as is NULL. */
TSDB_API void tsdb_partial_free(tsdb_partial *partial);

/* ---- PromQL ------------------------------------------------------------------------------------------------------ */

/* The language is that of Prometheus 3, without its experimental parts. A series' labels are those of its tag, and its
 * metric is __name__. Integers are read as the nearest doubles. */

/* The most bytes of text, depth of nesting, and steps of a query or a subquery. */
#define TSDB_PROMQL_BYTES_MAX 65536
#define TSDB_PROMQL_DEPTH_MAX 256
#define TSDB_PROMQL_STEPS_MAX 10000000

/* Times and spans are in nanoseconds. */
typedef struct tsdb_promql_request {
    size_t size;
    const char *text;

    /* With a step of 0 it is an instant query at `start`. Otherwise it is evaluated at `start`, `start + step` and so
     * on, up to and including `end`. */
    int64_t start, end, step;
    int64_t lookback;      /* how far back an instant selector looks for a sample; default 5 minutes */
    int64_t subquery_step; /* for a subquery that names none; default 1 minute */
    int64_t timeout;       /* after which it fails with TSDB_CANCELLED; default 2 minutes */

    bool (*progress)(void *context, double done); /* as in tsdb_selection */
    void *progress_context;
    tsdb_snapshot *snapshot; /* of the same handle; NULL for the latest commit */

    /* If not NULL, a failure that has a place in the text sets this to its offset in bytes. Its message then starts
     * with the line and the column, as in "1:15: ". */
    size_t *error_at;
} tsdb_promql_request;

typedef enum tsdb_promql_type {
    TSDB_PROMQL_SCALAR = 0,
    TSDB_PROMQL_STRING = 1,
    TSDB_PROMQL_VECTOR = 2, /* an instant vector */
    TSDB_PROMQL_MATRIX = 3  /* a range vector, or the result of any query that has a step */
} tsdb_promql_type;

/* Evaluates a query on one snapshot. Text that is not valid is TSDB_INVALID. The result is whole before the call
 * returns, and is TSDB_UNANSWERABLE if its series times its steps pass a sixteenth of memory_bytes, or a million if
 * that is more. `type` may be NULL.
 *
 * The columns are tag, metric, time and value. The first two are of TSDB_TYPE_LABEL: the tag is what tsdb_tag_build
 * makes of the labels other than __name__, and the metric is "" where there is none. A series' rows lie together, in
 * the order of time, and no other series has the same pointer to its tag. The series are sorted by their labels, unless
 * an instant query sorts them. A scalar is a series without labels, and a string is the tag of one row. */
TSDB_API tsdb_status tsdb_promql(tsdb_db *db, const tsdb_promql_request *request, tsdb_promql_type *type,
                                 tsdb_cursor **cursor);

/* For several databases, each series of which is whole in one. The first call evaluates one database's selectors and
 * the functions of their windows. The second takes the same request and every database's part, and evaluates the rest
 * on the CPU. These parts are not for tsdb_partial_merge. */
TSDB_API tsdb_status tsdb_partial_promql(tsdb_db *db, const tsdb_promql_request *request, tsdb_partial *partial);
TSDB_API tsdb_status tsdb_promql_answer(const tsdb_promql_request *request, const tsdb_partial *parts, size_t count,
                                        tsdb_promql_type *type, tsdb_cursor **cursor);

/* Parses a lone instant selector, such as the match[] of Prometheus's API, into matchers for a tsdb_selection. They
 * last until tsdb_matchers_free, which takes NULL too. */
TSDB_API tsdb_status tsdb_promql_selector(const char *text, tsdb_matcher **matchers, size_t *count);
TSDB_API void tsdb_matchers_free(tsdb_matcher *matchers);

/* ---- Maintenance ------------------------------------------------------------------------------------------------- */

/* Removes the selected points, durably and at once; NULL selects all. Points committed later stay. What was appended to
 * this handle is committed first. Upkeep frees the space. It works with damaged chunks, and on a full disk, where it
 * covers the records that could not be committed too; a value filter that may select those gives TSDB_FULL. */
TSDB_API tsdb_status tsdb_delete(tsdb_db *db, const tsdb_selection *selection);

/* The selected points of one series, and the series that a rename gives them to. */
typedef struct tsdb_renamed {
    const char *tag, *metric;
    const char *new_tag, *new_metric;
    uint64_t points;
} tsdb_renamed;

/* At least one of the tag, the metric and the labels must be given. */
typedef struct tsdb_renaming {
    size_t size;
    const char *tag;    /* the new tag of every series, or NULL to keep its own */
    const char *metric; /* likewise */

    /* Then each of these is set in the tag, as tsdb_tag_split and tsdb_tag_build do it. An empty value removes one. */
    const tsdb_label *labels;
    size_t label_count;
    uint64_t flags; /* TSDB_RENAME_ flags */

    /* Optional. Once the rename has succeeded, it is called for each series whose name changed, in the order of the
     * old names. The names last for that call. */
    void (*renamed)(void *context, const tsdb_renamed *series);
    void *context;
} tsdb_renaming;

/* Replace different values. A renamed point wins over a stored one, and over one whose old name sorts earlier. */
#define TSDB_RENAME_OVERWRITE 1U
/* Allow a new name whose points are kept for less time. Without this, that is TSDB_INVALID. */
#define TSDB_RENAME_SHORTER_RETENTION 2U
/* Only call `renamed`. This works on a read-only handle, commits nothing, and does not look for clashes. */
#define TSDB_RENAME_DRY_RUN 4U

/* Moves the selected points to other series, bit for bit, in one commit; series that get the same name are joined. The
 * selection is as for tsdb_delete, but without a value filter, and what was appended to this handle is committed first.
 * It needs free space for a copy of the points, and upkeep then frees that of the old ones.
 *
 * It fails with TSDB_CLASH if a point would replace a different value, be that stored or renamed too. `clashes` may be
 * NULL, and is filled in as by tsdb_load_commit_checked. After any failure no point has changed, but new names may
 * stay.
 *
 * Others may write meanwhile, and what they commit stays under the name that they gave it. If they delete or compact
 * some of the selected points, the rename starts again. After eight tries it fails with TSDB_BUSY. */
TSDB_API tsdb_status tsdb_rename(tsdb_db *db, const tsdb_selection *selection, const tsdb_renaming *renaming,
                                 tsdb_clashes *clashes);

#define TSDB_RETAIN_FOREVER INT64_C(0)
/* For a metric: whatever holds for the database. */
#define TSDB_RETAIN_DEFAULT INT64_C(-1)

/* Stores how long a metric's points are kept, or with NULL those of all metrics that have no rule of their own. Age
 * goes by the system's clock, and `nanoseconds` is at least a second. Older points are deleted now, and then by upkeep
 * each time that a 32nd of the period has passed. A commit leaves out the records that are already too old: that is
 * logged, and counted in tsdb_counters.expired_points.
 *
 * This call trusts the clock. Upkeep and commits do not: if the clock leaps by over an eighth of the retention period,
 * they log that, and ignore the leap until a whole period has passed. A program that starts unattended should therefore
 * call this only if tsdb_get_retention gives another period. */
TSDB_API tsdb_status tsdb_retain(tsdb_db *db, const char *metric, int64_t nanoseconds);

/* Gives what tsdb_retain last stored; if nothing, TSDB_RETAIN_FOREVER for the database and TSDB_RETAIN_DEFAULT for a
 * metric. */
TSDB_API tsdb_status tsdb_get_retention(tsdb_db *db, const char *metric, int64_t *nanoseconds);

/* The age beyond which a commit leaves a metric's records out. Once a database has had a rule with rollups, and while
 * it has one with matchers, that is TSDB_RETAIN_FOREVER: old records are stored, and go when their rule is next
 * applied. */
TSDB_API tsdb_status tsdb_get_age_limit(tsdb_db *db, const char *metric, int64_t *nanoseconds);

/* What stays of points that grow too old. For buckets of `every` nanoseconds from the epoch, the metric cpu gives the
 * metrics cpu:1h:count, :min, :max, :mean, :last and :last_at, under the same tags and at the buckets' starts. The last
 * has the seconds from there to the last point. They skip NaNs. A further metric, cpu:1h:times, has the points' times.
 *
 * Upkeep stores them in the commit that removes their points, which wait for their longest bucket to be too old as a
 * whole. A late point is added to its stored bucket. One that comes again is counted once, and changes the mean only
 * if all of the bucket's do. */
typedef struct tsdb_rollup {
    int64_t every; /* whole seconds, up to 366 days, and a multiple of the rollup's before */

    /* How long all rollups with this length of bucket are kept, unless another rule keeps them for longer. Without any
     * such rule they stay for ever, and no other rule applies to them but one for their very metric. */
    int64_t nanoseconds;
} tsdb_rollup;

#define TSDB_ROLLUPS_MAX 4
#define TSDB_MATCH_RULES_MAX 64

/* A rule for a metric, for the series that matchers select, or with neither for all series that no other rule selects.
 * Of several that select a series, the one that keeps points for longest applies. */
typedef struct tsdb_rule {
    size_t size;
    const char *metric;
    const char *match;   /* as in tsdb_selection, but __name__ is the metric; up to TSDB_NAME_MAX bytes */
    int64_t nanoseconds; /* as for tsdb_retain; TSDB_RETAIN_DEFAULT removes the rule */

    const tsdb_rollup *rollups; /* NULL for those that the rule has; with a count of 0, any other pointer means none */
    size_t rollup_count;
} tsdb_rule;

/* As tsdb_retain, which is this without matchers or rollups. It replaces a rule with the same matchers in any order.
 * Points that are to be rolled up go only as upkeep gets to them. */
TSDB_API tsdb_status tsdb_set_rule(tsdb_db *db, const tsdb_rule *rule);

/* Counts the points that would be too old if that rule were set, and changes nothing. */
TSDB_API tsdb_status tsdb_count_expiring(tsdb_db *db, const tsdb_rule *rule, uint64_t *points);

/* Calls `visit` for each rule, the database's last. A rule lasts for that call. */
TSDB_API tsdb_status tsdb_list_rules(tsdb_db *db, void (*visit)(void *context, const tsdb_rule *rule), void *context);

#define TSDB_CAP_LEAST 1048576

/* Stores a cap on tsdb_stats.chunk_bytes, or with 0 removes it. Above it, upkeep removes the oldest points, after
 * making any rollups of them. It spares rollups, series whose own rule keeps them for ever, and the latest points that
 * take a quarter of the cap, and logs it if those do not fit. */
TSDB_API tsdb_status tsdb_set_cap(tsdb_db *db, uint64_t bytes);
TSDB_API tsdb_status tsdb_get_cap(tsdb_db *db, uint64_t *bytes);

/* Upkeep merges small commits, so that they compress as well as large ones, applies retention, and frees the space of
 * deleted and overwritten points and of their names. It never changes what a query answers, other than by retention.
 * This takes one step of it, of a few hundred thousand points, and tells whether more is due. */
TSDB_API tsdb_status tsdb_upkeep(tsdb_db *db, bool *more);

/* Callbacks for work that can take long. NULL stands for all zeros. */
typedef struct tsdb_watch {
    size_t size;
    bool (*progress)(void *context, double done);        /* as in tsdb_selection */
    void (*problem)(void *context, const char *message); /* called for each problem that tsdb_check finds */
    void *context;

    /* Called for each series that tsdb_salvage could not copy whole, with the first and the last time at which its
     * points may be missing, or be those from before an overwrite. `metric` is NULL where it may be any of the
     * tag's. */
    void (*lost)(void *context, const char *tag, const char *metric, int64_t first, int64_t last);
} tsdb_watch;

/* Commits, and merges all that is committed. Others may read and write meanwhile. It needs free space for what it
 * rewrites. If no other handle has the database open, and this one has no cursor, snapshot or load, it then shrinks the
 * file, and says so in `shrunk`, which may be NULL. Else, or if that would gain very little, the freed space is kept
 * for later writes. */
TSDB_API tsdb_status tsdb_compact(tsdb_db *db, const tsdb_watch *watch, bool *shrunk);

/* Copies the database, as of one commit, to a directory that is missing or empty. Others may write meanwhile. The copy
 * appears whole and durable, or not at all. It is checked first, and a damaged database is not copied. */
TSDB_API tsdb_status tsdb_backup(tsdb_db *db, const char *path, const tsdb_watch *watch);

/* Verifies all of the database at `path`, down to each point, and changes no data. It stops at 100 problems, and
 * TSDB_DAMAGED comes with the first. It takes a path because a damaged database may not open. */
TSDB_API tsdb_status tsdb_check(const char *path, const tsdb_watch *watch);

/* As tsdb_backup, for a database that is damaged, even one that does not open. The copy is sound, has every undamaged
 * chunk, and keeps the ids of names. The watch's `lost` is called for the points that the copy lacks, and `problem` for
 * any other loss. */
TSDB_API tsdb_status tsdb_salvage(const char *path, const char *copy, const tsdb_watch *watch);

/* ---- Measuring --------------------------------------------------------------------------------------------------- */

typedef struct tsdb_stats {
    size_t size;
    uint64_t points; /* those that a query sees: an overwritten one is not counted */
    uint64_t series;
    uint64_t segments; /* one for each commit or delete, until upkeep merges them */
    uint64_t chunks;
    uint64_t chunk_bytes; /* every byte of every chunk, and the segments' indexes */
    uint64_t file_bytes;
    uint64_t tags, metrics; /* the names that are stored */

    /* These four and chunk_bytes add up to file_bytes. */
    uint64_t name_bytes;  /* names and their hashes */
    uint64_t index_bytes; /* the inverted index of names, and the series index */
    uint64_t free_bytes;  /* pages that later writes will use */
    uint64_t other_bytes; /* LMDB's own pages, the slack around chunks, and chunks that are in no segment */
} tsdb_stats;

/* Reads every chunk, to count points and series. */
TSDB_API tsdb_status tsdb_get_stats(tsdb_db *db, tsdb_stats *stats);

/* Reads no chunk, and gives 0 for the points and series. */
TSDB_API tsdb_status tsdb_get_sizes(tsdb_db *db, tsdb_stats *stats);

/* Totals since the handle was opened. */
typedef struct tsdb_counters {
    size_t size;
    uint64_t gpu_jobs; /* batches encoded, and passes of queries */
    uint64_t cpu_jobs;
    uint64_t gpu_cache_bytes; /* in use now */
    double allocate_seconds;  /* starting CUDA and getting GPU memory */
    double copy_in_seconds;   /* to the GPU */
    double run_seconds;       /* sorting, coding and reducing */
    double copy_out_seconds;  /* from the GPU */
    double store_seconds;     /* writing to disk */
    uint64_t chunks_read;     /* by queries, from the file or from the GPU's cache, counted at each reading */
    uint64_t names_read;      /* names and labels' values, from the file or its index, counted at each reading */
    uint64_t commits;         /* that had records */
    uint64_t merges;          /* that were finished and published */
    uint64_t merged_points;   /* rewritten by upkeep and compaction */
    uint64_t gpu_merge_jobs;  /* those of the gpu_jobs that were steps of a merge */
    uint64_t expired_points;  /* left out of commits, as too old for the retention */
} tsdb_counters;

TSDB_API tsdb_status tsdb_get_counters(tsdb_db *db, tsdb_counters *counters);

/* The jobs that this thread's calls have run, on any handle. The change over a query tells which device answered it,
 * whatever other threads do meanwhile. Either output may be NULL. */
TSDB_API void tsdb_get_thread_jobs(uint64_t *cpu_jobs, uint64_t *gpu_jobs);

/* ---- Snappy ------------------------------------------------------------------------------------------------------ */

/* Compresses any bytes to the framed Snappy of .sz files, and back. It needs no database, and many threads may use one
 * at once. The GPU and the CPU read each other's streams and anyone else's, but do not write the same bytes. */
typedef struct tsdb_snappy tsdb_snappy;

/* Of the options, which may be NULL, it takes the device, the threads and the log. A GPU that is demanded and is not
 * there fails the first call that needs it. */
TSDB_API tsdb_status tsdb_snappy_open(const tsdb_options *options, tsdb_snappy **snappy);

/* A call advances `in` and `out`, and lowers their sizes. One that fails changes no field, but may write to `out`. */
typedef struct tsdb_snappy_stream {
    size_t size;
    const void *in;
    size_t in_bytes;
    void *out;
    size_t room;
    uint64_t flags;    /* TSDB_SNAPPY_ flags */
    uint64_t state[2]; /* zero at the start of a stream, and then the library's */
} tsdb_snappy_stream;

/* The input begins the stream. Only compressing needs to be told. */
#define TSDB_SNAPPY_FIRST 1U
/* The input ends the stream. */
#define TSDB_SNAPPY_LAST 2U

/* The most that a frame decompresses to, and the most input that one can need. */
#define TSDB_SNAPPY_BLOCK_MAX 65536
#define TSDB_SNAPPY_FRAME_MAX 524288

/* Compresses all of the input, or fails with TSDB_TOO_SMALL; room for its bound is always enough. It keeps no state, so
 * the pieces of a stream may be compressed in any order. If both flags are used, tsdb's reader detects a truncated
 * stream even if it ends between two frames. */
TSDB_API tsdb_status tsdb_snappy_compress(tsdb_snappy *snappy, tsdb_snappy_stream *stream);
TSDB_API size_t tsdb_snappy_bound(size_t bytes);

/* Decompresses the input's whole frames, as far as they fit, and leaves the rest for a later call. Joined streams read
 * as one. It fails with TSDB_TOO_SMALL if not even one frame fits, and with TSDB_DAMAGED, and the offset in the stream,
 * if the input is invalid or is the last and ends too soon. */
TSDB_API tsdb_status tsdb_snappy_decompress(tsdb_snappy *snappy, tsdb_snappy_stream *stream);

/* The jobs and their seconds. The other counters stay 0. */
TSDB_API tsdb_status tsdb_snappy_get_counters(tsdb_snappy *snappy, tsdb_counters *counters);

/* NULL is allowed. */
TSDB_API void tsdb_snappy_close(tsdb_snappy *snappy);

#ifdef __cplusplus
}
#endif

#endif
