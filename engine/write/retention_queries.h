/* What retention needs from the query layer, which defines these functions. */
#ifndef ENGINE_WRITE_RETENTION_QUERIES_H
#define ENGINE_WRITE_RETENTION_QUERIES_H

#include "engine/core/core.h"
#include "engine/segment/tombstone.h"

/* Checks a rule's matchers, and gives a number that is the same for the same ones. */
tsdb_status rule_matchers_hash(const char *match, uint64_t *hash);

/* Gives the tags and the metrics that they select. The caller frees the ids, after a failure too. */
tsdb_status rule_matchers_select(const char *match, struct transaction *transaction, const struct manifest *manifest,
                                 struct id_choice choices[KINDS]);

/* The making of the rollups that are due, which one commit exchanges for their points. It also takes the points before
 * `floor`, as retention_press does. */
struct rollup_job;

/* Begins a job if there is none, and reads about so many rows, which it takes off the count. Once the job has ended or
 * failed, it is freed and NULL. */
tsdb_status rollup_job_step(struct core *core, uint64_t revision, int64_t floor, struct rollup_job **running,
                            int64_t *rows);

/* Discards the job's work. NULL is allowed. */
void rollup_job_free(struct rollup_job *job);

#endif
