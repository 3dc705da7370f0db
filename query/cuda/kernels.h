/* The launchers of the query kernels. Pointers are to GPU memory, and what is returned belongs to the job. */
#ifndef QUERY_CUDA_KERNELS_H
#define QUERY_CUDA_KERNELS_H

#include "codec_gpu/cuda/resident.h"
#include "query/filter.h"
#include "query/goal.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A batch of resident chunks, and what is wanted from them. */
struct batch_view {
    const struct resident_chunk *chunks;
    const uint32_t *chunk_masks; /* one more than the place of each chunk's mask, or 0; NULL if none has one */
    const struct overlap_mask *masks;
    uint32_t chunk_count, vector_count;
    struct filter filter;
    enum take take;
};

enum task_flag {
    /* A vector that is taken has one of these three, which names the kernel that reduces it. */
    TASK_DIFFERENCES = 1, /* whole, with TRAIT_PLAIN_DIFFERENCES */
    TASK_DECIMALS = 2,    /* other narrow decimals */
    TASK_OTHERS = 4,
    TASK_TAKEN = 7,

    TASK_WHOLE = 8, /* all its rows are wanted, in one slice */
    TASK_KEYS = 16, /* its times or series must be decoded to tell which rows go where */
};

/* One vector of a scan. It repeats what the busiest kernel needs of the vector, to save that a dependent load. */
struct __attribute__((aligned(16))) task {
    const uint8_t *chunk;
    uint16_t values_at, values_end, rows, flags;
    const struct vector *vector;
    uint64_t slot;
};

struct tasks {
    struct task *items;
    uint32_t *starts; /* of each task's slices (fused path) or rows (general path), and then their total */
    uint32_t count;
    uint32_t total;
    uint32_t flags; /* of all together */
};

struct row_range {
    uint16_t begin, end;
};

/* States by cell. */
struct gpu_states {
    uint64_t *cells;
    struct state *states;
    uint32_t count;
};

/* ---- cut.cu ---- */

/* Makes a task of each vector. Their `starts` still hold each one's own count, until tasks_number. */
struct tasks gpu_tasks_make(struct gpu_job *job, const struct batch_view *scan, struct buckets buckets);
void gpu_tasks_number(struct gpu_job *job, struct tasks *tasks);

/* Gives each slice its rows and, if there are `slices->cells`, its cell; under MEASURE_TIMES, also its state. */
void gpu_cut(struct gpu_job *job, const struct batch_view *scan, const struct goal *goal, const struct tasks *tasks,
             struct row_range *ranges, const struct gpu_states *slices);

/* ---- fused_reduce.cu and fused_count.cu ---- */

void gpu_fused_reduce(struct gpu_job *job, const struct tasks *tasks, const struct row_range *ranges,
                      enum measure measure, struct state *states);
void gpu_fused_count(struct gpu_job *job, const struct tasks *tasks, const struct row_range *ranges,
                     const struct bins *bins, uint64_t *counters);

/* ---- gather.cu ---- */

/* Corrects the counts of the tasks that want only some of their rows. */
void gpu_gather_count(struct gpu_job *job, const struct batch_view *scan, const struct tasks *tasks);
void gpu_gather(struct gpu_job *job, const struct batch_view *scan, const struct tasks *tasks, bool keyed_by_slot,
                const struct columns *rows);

/* Replaces each row's series by its cell. */
void gpu_rows_to_cells(struct gpu_job *job, const struct columns *rows, const struct filter *filter,
                       const struct cell_grid *grid);
void gpu_rows_count(struct gpu_job *job, const struct columns *rows, const struct bins *bins, uint64_t *counters);

/* ---- reduce_by_key.cu: each merges neighbours with equal cells, in an order that only the input decides ---- */

/* Cell i belongs to state `order[i]`, or without an order to state i. */
struct gpu_states gpu_reduce_states(struct gpu_job *job, const struct gpu_states *states, const uint32_t *order);
struct gpu_states gpu_reduce_rows(struct gpu_job *job, const struct columns *rows_by_cell, enum measure measure);

/* Gives the cells that have rows and then a column for each output, `*count` to each. */
uint64_t *gpu_states_output(struct gpu_job *job, const struct gpu_states *states, const struct goal *goal,
                            uint32_t *count);

#ifdef __cplusplus
}
#endif

#endif
