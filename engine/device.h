/* Decides where a job runs, and counts what ran where. */
#ifndef ENGINE_DEVICE_H
#define ENGINE_DEVICE_H

#include "codec_gpu/codec.h"
#include "engine/status.h"

enum job_kind {
    JOB_ENCODE,
    JOB_REDUCE, /* a query that aggregates or counts as it decodes */
    JOB_SORT,   /* one that sorts its values */
    JOB_READ,   /* one that returns its rows */
};

struct job_size {
    enum job_kind kind;
    uint64_t rows;
    uint64_t all_rows; /* with those of the jobs that belong with it, which share the cost of starting CUDA */
};

/* As `all_rows`: the job uses the GPU only if CUDA is running, and leaves starting it to device_start_if_due. */
#define NEVER_START 0

/* Must leave nothing behind when it fails, so that the other back end can start afresh. */
typedef tsdb_status (*device_job)(enum backend backend, void *context, struct timing *timing);

/* Runs a job on the device that the options, or else its size, call for. */
tsdb_status device_run(tsdb_db *db, struct job_size size, device_job job, void *context);

/* Encodes rows as one job, of `all_rows` that belong together. The chunks need freeing after a failure too. */
tsdb_status device_encode(tsdb_db *db, struct encoding_room *room, const struct columns *rows, uint64_t all_rows,
                          struct chunk_list *chunks, enum backend *backend);

/* Starts CUDA if jobs have lost as much time for want of it. Only one thread of a handle ever waits for that here. */
void device_start_if_due(tsdb_db *db);

void device_account(tsdb_db *db, const struct timing *timing);

#endif
