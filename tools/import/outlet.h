/* Where the points of a harvest go, and how its numbers of names become the ids that are wanted there. */
#ifndef TOOLS_IMPORT_OUTLET_H
#define TOOLS_IMPORT_OUTLET_H

#include "tools/import/harvest.h"

/* The first member of each kind of outlet. */
struct outlet {
    /* The name has a NUL after it. Its id holds until the outlet is discarded. */
    import_status (*name)(struct outlet *outlet, tsdb_kind kind, struct slice name, uint32_t *id,
                          struct problem *problem);

    /* Takes one point or more, with ids in place of their numbers. Each turn that was drawn must be put. */
    import_status (*put)(struct outlet *outlet, uint64_t turn, const struct harvest *points, struct problem *problem);

    /* Forgets what it was given. */
    void (*discard)(struct outlet *outlet);

    bool concurrent; /* threads may put at once, beside the one that names; else they go in the order of the turns */
    uint64_t next_turn;
};

struct id_map {
    uint32_t *ids;    /* by number */
    uint32_t *wanted; /* numbers that have points and no id, as they first appear */
    size_t count, capacity, known_count, wanted_count;
};

/* The outlet's ids for the names of one harvest. Only names that have points get one. A zeroed struct knows none. */
struct translation {
    struct id_map kinds[2]; /* by tsdb_kind */
};

/* Finds the wanted names. It needs no outlet, so it can run before the harvest's turn. False if memory runs out. */
bool translation_prepare(struct translation *translation, const struct harvest *harvest);

/* Gets the ids of the wanted names. */
import_status translation_learn(struct translation *translation, const struct harvest *harvest, struct outlet *outlet,
                                struct problem *problem);

/* Puts ids in place of the harvest's numbers. */
void translation_apply(const struct translation *translation, struct harvest *harvest);

/* Leaves it empty and usable. */
void translation_free(struct translation *translation);

/* Translates a harvest whose names the outlet does not know, and puts it. */
import_status outlet_take(struct outlet *outlet, struct harvest *harvest, struct problem *problem);

/* Copies points to the end of a harvest. False if memory runs out. */
bool points_append(struct harvest *harvest, const struct harvest *points);

#endif
