/* A salvage: copies what is sound in a damaged database to a new one, and reports the rest. */
#ifndef ENGINE_MAINTENANCE_SALVAGE_H
#define ENGINE_MAINTENANCE_SALVAGE_H

#include "engine/maintenance/sweep.h"

struct rescue {
    tsdb_watch watch;
    struct transaction source;
    struct manifest stated; /* the source's, or as much of it as the records show */
    bool has_manifest;

    struct store *target;
    LIST(char *) names[KINDS]; /* by id, as they are in the copy; NULL where one was removed */
    struct marks marks;        /* of the source's chunks, once they are needed */
};

/* As tsdb_salvage. */
tsdb_status salvage_run(const char *path, const char *copy, tsdb_watch watch);

/* Tells the watch of something that is lost and is not a set of points. */
void rescue_report(const struct rescue *rescue, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Gives a name in the copy to each id that had one. */
tsdb_status rescue_names(struct rescue *rescue, tsdb_kind kind);

/* Copies the traces of removed names. */
tsdb_status rescue_traces(struct rescue *rescue, struct transaction *copy);

/* Tells the watch which series and times a lost chunk had. */
tsdb_status rescue_report_chunk(struct rescue *rescue, const struct index_entry *entry);

#endif
