/* Collects records and commits them. A handle has one writer, shared by its threads, and each load is another. */
#ifndef ENGINE_WRITE_WRITER_H
#define ENGINE_WRITE_WRITER_H

#include <pthread.h>

#include "engine/index/id_bitmap.h"
#include "engine/segment/snapshot.h"
#include "engine/util/string_table.h"
#include "engine/write/batch.h"
#include "engine/write/staging.h"

/* Turns share so many condition variables, so that passing one seldom wakes any thread but the next. */
#define TURN_SIGNALS 32
/* After a failure, how long a writer waits before it tries the disk again unasked. */
#define WRITER_RETRY_SECONDS 1

/* Hears of a writer's work, so that upkeep can follow it. */
struct write_listener {
    /* After a commit of so many rows, or with 0 after a refusal for want of space. */
    void (*after_commit)(void *context, uint64_t rows);
    /* The time of the next commit by size or age has changed. Only a handle with a background thread calls this. */
    void (*due_changed)(void *context);
    void *context;
};

/* The names that a writer was given as text. */
struct own_names {
    struct string_table texts[KINDS]; /* by provisional id */
    LIST(uint32_t) stored_ids[KINDS]; /* of the first so many of those */
    uint64_t removed_at;              /* how many names the database had lost when these began */
};

/* The ids that had names in a generation. From a kind's bound on, all that were given out had. */
struct stored_ids {
    struct id_bitmap ids[KINDS];
    uint32_t bounds[KINDS];
    uint64_t generation, removed;
};

/* Records move from `filling` to `sealed`, perhaps to `encoded`, and to `staging`, so the oldest are always furthest
 * along. The locks are taken in the order in which they stand here. */
struct tsdb_load {
    struct core *core;
    struct snapshots *snapshots;
    struct write_listener listener;
    bool is_shared;     /* it is the handle's own, and not a load */
    bool is_checked;    /* it compares the values of the records that repeat a point within a batch */
    bool keeps_expired; /* it leaves records that are too old for retention to delete later */

    pthread_mutex_t encode_lock; /* over the next eight */
    struct encode_scratch scratch;
    struct batch sealed;           /* being encoded, or kept after a failure */
    struct replacements repeats;   /* the uncommitted records that a later one of the same batch has replaced */
    double full_until;             /* before which an append that needs room takes the disk to be still full */
    bool pipelined;                /* batches are filled while others are encoded, and none should wait for CUDA */
    struct own_names sealed_names; /* those that only the sealed batch may still need */
    struct stored_ids stored;
    int names_pin; /* or -1 */

    pthread_mutex_t store_lock; /* over the next two */
    struct chunk_list encoded;  /* being stored, or kept for the commit or after a failure */
    struct staging staging;

    pthread_mutex_t append_lock; /* over the rest */
    struct batch filling;
    struct own_names names;
    uint64_t waiting;     /* the records that no commit has yet taken up */
    double waiting_since; /* if there is a limit on their age */
    double retry_time;    /* before which no commit is made unasked */
    uint64_t turn;        /* the next to be taken */
    bool turn_taken;      /* by a call that is making room */
    unsigned copiers;     /* calls that fill their places in the batch, and read `stored_ids`, unlocked */
    pthread_cond_t turn_passed[TURN_SIGNALS], copied;
};

/* The stored ids of the writer's names. They stay in place while the append lock is held, or there is a copier. */
static inline struct id_tables writer_id_tables(const struct tsdb_load *writer)
{
    struct id_tables tables;

    for (int kind = 0; kind < KINDS; kind++) {
        tables.ids[kind] = writer->names.stored_ids[kind].items;
        tables.counts[kind] = (uint32_t)writer->names.stored_ids[kind].count;
    }
    return tables;
}

/* ---- writer.c ---------------------------------------------------------------------------------------------------- */

void writer_init(struct tsdb_load *writer, struct snapshots *snapshots, struct write_listener listener, bool is_shared);
void writer_free(struct tsdb_load *writer);

/* Under the append lock, which it releases while it waits for the calls that are copying records. */
void writer_copiers_await(struct tsdb_load *writer);

/* Under the encode lock: seals what has been appended, leaving an empty batch for further appends. */
tsdb_status writer_seal(struct tsdb_load *writer);

/* Under the encode lock: turns the sealed batch into the encoded one. On failure it stays sealed. */
tsdb_status writer_encode(struct tsdb_load *writer);

/* Under the store lock: stages the encoded batch, if there is one. On failure that is kept. */
tsdb_status writer_stage(struct tsdb_load *writer);

/* Under the encode lock: stages all that has been appended, or all that has been sealed. On failure it is kept. */
tsdb_status writer_spill(struct tsdb_load *writer);
tsdb_status writer_sealed_spill(struct tsdb_load *writer);

/* Under no lock: commits without any upkeep, and gives the number of rows that upkeep should follow. */
tsdb_status writer_commit(struct tsdb_load *writer, uint64_t *rows);

/* Under no lock: the same, and then tells the listener. */
tsdb_status writer_commit_and_follow(struct tsdb_load *writer);

static inline void writer_follow(const struct tsdb_load *writer, uint64_t rows)
{
    writer->listener.after_commit(writer->listener.context, rows);
}

/* Under no lock: discards all that no commit has stored. */
void writer_rollback(struct tsdb_load *writer);

/* ---- writer_names.c ---------------------------------------------------------------------------------------------- */

void own_names_free(struct own_names *names);

/* Has the handle keep the names that it holds now, until the batch is emptied. */
void batch_hold_names(const struct tsdb_load *writer, struct batch *batch);

/* Under the append lock: waits for the copiers, stores the writer's new names, and puts their ids in the batch. */
tsdb_status writer_names_store(struct tsdb_load *writer, struct batch *batch);

/* Under the encode and the append lock, just after sealing: lets the handle's own writer start its names afresh, if
 * many may have been removed. */
void writer_names_renew(struct tsdb_load *writer);

/* Under the encode lock. The first stores a batch's removed names again, and may pin the names for that. For the
 * batch that is filling, it needs the append lock too. */
tsdb_status writer_names_restore(struct tsdb_load *writer, struct batch *batch);
tsdb_status writer_names_pin(struct tsdb_load *writer);
void writer_names_unpin(struct tsdb_load *writer);

/* ---- append.c ---------------------------------------------------------------------------------------------------- */

/* Checks a caller's struct, and that the handle may write. */
tsdb_status writer_records_read(const struct tsdb_load *writer, const tsdb_records *given, tsdb_records *records);

/* Under the append lock: fails if an id has no name, and else has the handle hold the names for as long as the batch.
 */
tsdb_status writer_ids_check(struct tsdb_load *writer, struct batch *batch, const tsdb_records *records,
                             const struct id_bounds *bounds, bool provisional_allowed);

/* Under no lock: appends one record, whose ids it takes from the names. */
tsdb_status writer_append_named(struct tsdb_load *writer, const char *tag, const char *metric, tsdb_records record);

/* Under no lock. The last takes a caller's struct, which it checks. */
tsdb_status writer_intern(struct tsdb_load *writer, tsdb_kind kind, const char *name, uint32_t *id);
tsdb_status writer_append(struct tsdb_load *writer, const tsdb_records *records, bool provisional_allowed);
tsdb_status writer_append_given(struct tsdb_load *writer, const tsdb_records *given, bool provisional_allowed);

/* Under no lock: commits if the options' limit on size or age says so, and logs a failure. Returns the time, by
 * clock_seconds, at which it should be called again. */
double writer_commit_if_due(struct tsdb_load *writer);

/* ---- turns.c, replaced.c and probe.c: as the public calls of those names ----------------------------------------- */

tsdb_status writer_append_in_turn(struct tsdb_load *load, uint64_t turn, const tsdb_records *records);
tsdb_status writer_count_replaced(struct tsdb_load *load, uint64_t *count);
tsdb_status writer_commit_checked(struct tsdb_load *load, tsdb_clashes *given);
tsdb_status probe_write(struct store *store, uint64_t points);

#endif
