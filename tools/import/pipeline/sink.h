/* A sink receives the points of parsed batches. Each batch numbers its names by itself, so those numbers are first
 * translated into the sink's ids. */
#ifndef TOOLS_IMPORT_PIPELINE_SINK_H
#define TOOLS_IMPORT_PIPELINE_SINK_H

#include "tools/import/parsed_batch.h"

/* The first member of each kind of sink. */
struct sink {
    /* Gives the id of a name, which must have a NUL after it. The id is valid until `discard`. */
    import_status (*name)(struct sink *sink, tsdb_kind kind, struct slice name, uint32_t *id, struct problem *problem);

    /* Takes one or more points whose numbers have been translated, and may change those. `turn` orders the puts:
     * callers take it from `next_turn`, and must put every turn that they take. */
    import_status (*put)(struct sink *sink, uint64_t turn, const struct parsed_batch *points, struct problem *problem);

    /* Forgets what it was given. */
    void (*discard)(struct sink *sink);

    bool concurrent; /* threads may call `put` at once, and during `name`; otherwise the calls must be in order */
    uint64_t next_turn;
};

struct id_map {
    uint32_t *ids;    /* the sink's id for each of the batch's numbers */
    uint32_t *wanted; /* the numbers that have points but no id yet, in the order of their first points */
    size_t count, capacity, known_count, wanted_count;
};

/* The sink's ids for the names of one batch. Only names that have points get one. A zeroed struct knows none. */
struct translation {
    struct id_map kinds[2]; /* by tsdb_kind */
};

/* Lists the names that need an id. It uses no sink, so any thread may call it. False if memory runs out. */
bool translation_prepare(struct translation *translation, const struct parsed_batch *batch);

/* Asks the sink for the ids of those names. */
import_status translation_learn(struct translation *translation, const struct parsed_batch *batch, struct sink *sink,
                                struct problem *problem);

/* Puts ids in place of the batch's numbers. */
void translation_apply(const struct translation *translation, struct parsed_batch *batch);

/* Leaves it empty and usable. */
void translation_free(struct translation *translation);

/* Translates a batch whose names the sink does not know, and puts it. */
import_status sink_take(struct sink *sink, struct parsed_batch *batch, struct problem *problem);

#endif
