/* Decides where a job runs, and counts what ran where. */
#ifndef ENGINE_DEVICE_H
#define ENGINE_DEVICE_H

#include "codec_gpu/codec.h"
#include "engine/status.h"

enum job_kind { JOB_ENCODE, JOB_QUERY };

/* Must leave nothing behind when it fails, so that the other back end can start afresh. */
typedef tsdb_status (*device_job)(enum backend backend, void *context, struct timing *timing);

/* Runs a job of so many rows on the device that the options, or else its size, call for. */
tsdb_status device_run(tsdb_db *db, enum job_kind kind, uint64_t rows, device_job job, void *context);

void device_account(tsdb_db *db, const struct timing *timing);

#endif
