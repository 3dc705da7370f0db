/* The names of the ids that a handle has given out. They stay in memory, so that those ids keep working once upkeep has
 * removed the names from the database.
 *
 * Names are held in periods. Whatever is given out goes into the current period, even if the one before has it. Only a
 * program that calls tsdb_hold_names lets periods pass, and the names of the last but one are then freed. */
#ifndef ENGINE_INDEX_HELD_NAMES_H
#define ENGINE_INDEX_HELD_NAMES_H

#include "codec_gpu/runtime/memory.h"
#include "engine/index/id_bitmap.h"
#include "engine/index/name_view.h"
#include "engine/util/integer_table.h"
#include "engine/util/string_table.h"

/* Neighbouring ids are mostly held together, so they share a block. */
#define HELD_BLOCK_IDS 32

struct held_block {
    const char *names[HELD_BLOCK_IDS];
};

/* The id that a name had when it was last seen in the database, and in which generation that was. */
struct sighting {
    uint64_t generation;
    uint32_t id;
};

/* The names of one kind in one period. */
struct held_set {
    struct string_table texts;
    LIST(struct sighting) sightings; /* by the number of the text */
    struct integer_table block_numbers;
    LIST(struct held_block) blocks;
    struct id_bitmap ids;
    uint32_t all_below; /* every id below this is held */
};

/* Starts as all zeros. Its user locks it. */
struct held_names {
    struct held_set current[KINDS], previous[KINDS];
    uint64_t period;
    uint64_t holds[2];       /* by the lowest bit of their period */
    bool periods_pass;       /* the program has called tsdb_hold_names */
    uint64_t removed[KINDS]; /* the most names that the database was seen to have lost, */
    uint64_t removed_at;     /* and their sum when the period began */
};

void held_names_free(struct held_names *held);

/* Gives an id's name, or NULL, and holds it in the current period if the one before has it. */
tsdb_status held_names_get(struct held_names *held, tsdb_kind kind, uint32_t id, const char **name);

/* Gives a name's last sighting, whose id is NO_ID if there is none. */
struct sighting held_names_find(const struct held_names *held, tsdb_kind kind, struct bytes name);

tsdb_status held_names_add(struct held_names *held, tsdb_kind kind, struct bytes name, struct sighting sighting);

static inline void held_names_note_removed(struct held_names *held, const struct name_view *view)
{
    if (view->removed > held->removed[view->kind])
        held->removed[view->kind] = view->removed;
}

/* A hold keeps the names of the current period and of later ones. The first gives that period. */
uint64_t held_names_hold(struct held_names *held);
void held_names_release(struct held_names *held, uint64_t period);

/* Whether a cache of so many names is worth starting afresh, now that the database has lost so many. */
bool names_have_churned(uint64_t cached, uint64_t removed_since);

#endif
