/* Decides where a job runs, and counts what ran where. */
#ifndef ENGINE_CORE_DEVICE_H
#define ENGINE_CORE_DEVICE_H

#include <pthread.h>

#include "codec_gpu/codec.h"
#include "engine/core/status.h"

enum job_kind {
    JOB_ENCODE,
    JOB_REDUCE,   /* a query that aggregates or counts as it decodes */
    JOB_SORT,     /* one that sorts its values */
    JOB_WINDOWS,  /* one in PromQL, whose rows stand for its samples and its values */
    JOB_READ,     /* one that returns its rows */
    JOB_COMPRESS, /* to Snappy, and for this and the next the rows are plain bytes */
    JOB_DECOMPRESS,
};

/* What a handle knows of its jobs so far. */
struct devices {
    const tsdb_options *options;

    pthread_mutex_t lock; /* over the rest */
    tsdb_counters counters;
    double gpu_retry_time;   /* before which `auto` leaves a GPU alone that has failed */
    double forgone_seconds;  /* what the GPU would have saved on the jobs that did not start it */
    double uncached_seconds; /* and on later ones whose chunks it did not have, less the uploads since */
    bool gpu_start_tried;    /* by device_start_if_due */
};

void devices_init(struct devices *devices, const tsdb_options *options);
void devices_free(struct devices *devices);

struct job_size {
    enum job_kind kind;
    uint64_t rows;
    uint64_t all_rows;      /* with those of the jobs that belong with it, which share the cost of starting CUDA */
    uint64_t uncached_rows; /* in the chunks that the GPU would first have to be given */
};

/* As a job's `all_rows`, this makes it use the GPU only if CUDA is running. Starting CUDA is left to
 * device_start_if_due. */
#define NEVER_START 0

/* A job that fails must leave nothing behind, so that it can be run again on either back end. */
typedef tsdb_status (*device_job)(enum backend backend, void *context, struct timing *timing);

/* Runs a job on the device that the options, or else its size, call for. */
tsdb_status device_run(struct devices *devices, struct job_size size, device_job job, void *context);

/* Whether the options call for the GPU, or it is running and would gain on the job. */
bool device_expects_gpu(const struct devices *devices, struct job_size size);

/* Encodes rows as one job, of `all_rows` that belong together. The chunks need freeing after a failure too. */
tsdb_status device_encode(struct devices *devices, struct encode_scratch *scratch, const struct columns *rows,
                          uint64_t all_rows, struct chunk_list *chunks, enum backend *backend);

/* Starts CUDA once jobs on the CPU have lost as much time as the start takes. Only one of a handle's threads waits for
 * it. */
void device_start_if_due(struct devices *devices);

void device_account(struct devices *devices, const struct timing *timing);

#endif
