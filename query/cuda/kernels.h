/* The launchers of the query kernels. Pointers are to GPU memory, and what is returned belongs to the job. */
#ifndef QUERY_CUDA_KERNELS_H
#define QUERY_CUDA_KERNELS_H

#include "codec_gpu/cuda/resident.h"
#include "engine/segment/dead_rows.h"
#include "query/ops/filter.h"
#include "query/scan/result.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A batch of resident chunks, and what is wanted from them. */
struct batch_view {
    const struct resident_chunk *chunks;
    const uint32_t *chunk_masks; /* one more than the place of each chunk's mask, or 0; NULL if none has one */
    const struct overlap_mask *masks;
    const struct dead_rows *dead;    /* of each chunk; NULL if none has any */
    const struct dead_rows *skipped; /* of each vector, with those that fail the value filter; else NULL */
    uint32_t chunk_count, vector_count;
    struct filter filter;
    enum take take;
    bool fusing;          /* whether this is the fused path */
    bool plain;           /* whether that makes plain states of values */
    bool dated, counting; /* whether the fused path measures times, and whether it fills a histogram */
};

enum task_flag {
    /* A vector that is taken has one of these nine, which names the kernel that reduces it. */
    TASK_CODES = 1,            /* whole, with TRAIT_PLAIN_CODES */
    TASK_SLICED_CODES = 2,     /* the same, but all in long slices */
    TASK_DECIMALS = 4,         /* other narrow decimals */
    TASK_RISING = 8,           /* other vectors with TRAIT_RISING, in few slices */
    TASK_DICTIONARY = 16,      /* with TRAIT_TAME_DICTIONARY, of up to SHORT_DICTIONARY entries */
    TASK_LONG_DICTIONARY = 32, /* the same with more */
    TASK_OTHERS = 64,
    TASK_MASKED_CODES = 128,  /* as TASK_CODES, with dead rows in its one slice; only for plain states */
    TASK_TESTED_CODES = 4096, /* as TASK_CODES and TASK_TESTED together */
    TASK_NARROW = TASK_CODES | TASK_SLICED_CODES | TASK_DECIMALS,
    TASK_WIDE = TASK_RISING | TASK_DICTIONARY | TASK_LONG_DICTIONARY | TASK_OTHERS,
    TASK_TAKEN = TASK_NARROW | TASK_WIDE,

    TASK_PARTS = 256,   /* it is not whole: some of its rows are unwanted, or they lie in several slices */
    TASK_KEYS = 512,    /* its times or series must be decoded to tell which rows go where */
    TASK_DEAD = 1024,   /* some of its rows are dead, and split its slices */
    TASK_SHARES = 2048, /* the next task has the same dictionary, and is not listed */
    TASK_TESTED = 8192, /* the kernel must test its values against the filter; only for plain states */
};

/* With more slices than this in a vector, a lane to each is quicker than the whole warp to each in turn. */
#define FEW_SLICES 12
/* So many entries leave room for a vector's indexes in the shared memory of one vector of doubles. */
#define SHORT_DICTIONARY (VECTOR_ROWS / 2)

/* The slower kinds of task lie in clusters, and a warp that met a cluster would finish long after the others. A fused
 * scan therefore lists them, in the order of their flags, and their kernels share out the lists. */
enum task_list {
    LIST_OF_DECIMALS,
    LIST_OF_RISING,
    LIST_OF_DICTIONARIES,
    LIST_OF_LONG_DICTIONARIES,
    LIST_OF_OTHERS,
    TASK_LISTS
};

/* One vector of a scan. It repeats what the busiest kernel needs of the vector, to save that a dependent load. */
struct __attribute__((aligned(16))) task {
    const uint8_t *chunk;
    uint16_t values_at, values_end, rows, flags;
    const struct resident_vector *entry;
    uint64_t group_id;
};

struct tasks {
    struct task *items;
    struct dead_rows *dead; /* for each task that has dead rows */
    uint32_t *starts;       /* of each task's slices (fused path) or rows (general path), and then their total */
    uint32_t count;
    uint32_t total;
    uint32_t flags;  /* of all together */
    uint32_t *lists; /* each with room for all tasks, and in no fixed order */
    uint32_t listed[TASK_LISTS];
};

struct row_range {
    uint16_t begin, end;
};

/* States by cell: plain ones, or with any details full ones or group states. */
struct gpu_states {
    uint64_t *cells;
    struct state *states;
    uint32_t count;
    uint32_t details;
};

static inline struct gpu_states gpu_states_new(struct gpu_job *job, uint32_t count, uint32_t details)
{
    struct gpu_states made = {(uint64_t *)gpu_alloc(job, count, sizeof(uint64_t)),
                              (struct state *)gpu_alloc(job, count, state_bytes(details)), count, details};
    return made;
}

static inline void gpu_states_free(struct gpu_job *job, const struct gpu_states *states)
{
    gpu_free(job, states->states);
    gpu_free(job, states->cells);
}

/* ---- failing_rows.cu ---- */

/* Gives a batch's `skipped`, in one allocation with the runs. */
const struct dead_rows *gpu_failing_rows_find(struct gpu_job *job, const struct batch_view *scan, uint64_t most_runs);

/* ---- cut.cu ---- */

/* Makes a task of each vector. Their `starts` still hold each one's own count, until tasks_number. */
struct tasks gpu_tasks_make(struct gpu_job *job, const struct batch_view *scan, struct buckets buckets);
void gpu_tasks_number(struct gpu_job *job, struct tasks *tasks);

/* Gives each slice its rows and, if there are `slices->cells`, its cell; under MEASURE_TIMES, also its state. */
void gpu_cut(struct gpu_job *job, const struct batch_view *scan, const struct scan_spec *spec,
             const struct tasks *tasks, struct row_range *ranges, const struct gpu_states *slices);

/* ---- fused_decimals.cu, fused_doubles.cu, fused_details.cu and fused_count.cu ---- */

/* gpu_fused_decimals and gpu_fused_doubles together give each slice its plain state. gpu_fused_details alone gives it a
 * full state. The interval is in the host's memory, and is that of the value filter if any task is tested. */
void gpu_fused_decimals(struct gpu_job *job, const struct tasks *tasks, const struct row_range *ranges,
                        const struct value_interval *interval, struct state *states);
void gpu_fused_doubles(struct gpu_job *job, const struct tasks *tasks, const struct row_range *ranges,
                       const struct value_interval *interval, enum measure measure, struct state *states);
void gpu_fused_details(struct gpu_job *job, const struct tasks *tasks, const struct row_range *ranges,
                       bool with_remainders, const struct gpu_states *slices);
void gpu_fused_count(struct gpu_job *job, const struct tasks *tasks, const struct row_range *ranges,
                     const struct bins *bins, uint64_t *counters);

/* ---- join.cu ---- */

/* Where a joint histogram's rows go: to the counters if the cells are dense or the row is outside them, and else to a
 * list of the keys up to `last_key`, in any order. */
struct joint_cells {
    uint64_t *counters;
    uint64_t last_key;
    uint64_t *keys;
    uint32_t *key_count;
};

/* Makes room for the keys that so many points may have. */
void gpu_joint_cells_open(struct gpu_job *job, const struct joint *joint, size_t points, struct joint_cells *cells);

/* Gives a state for each distinct key that was listed. */
struct gpu_states gpu_joint_cells_close(struct gpu_job *job, const struct joint *joint, struct joint_cells *cells);

/* Joins rows that are sorted by series and time. */
void gpu_join(struct gpu_job *job, const struct columns *rows, const struct joint *joint,
              const struct joint_cells *cells);

/* ---- joint_sets.cu and fused_joint.cu ---- */

/* A set's kind is the most specialised class of vector that all of its members belong to. */
enum set_kind { SETS_CODES, SETS_DECIMALS, SETS_OTHERS, SET_KINDS };

/* Sets of vectors that share a tag and their times, one on each axis. */
struct joint_sets {
    uint32_t *members[SET_KINDS]; /* the tasks of each set, axis by axis; all in the first's allocation */
    uint32_t counts[SET_KINDS];
    uint16_t *left_over; /* the rows of each task that is taken and in no set, and else 0 */
    uint32_t left_over_count;
};

struct joint_sets gpu_sets_find(struct gpu_job *job, const struct tasks *tasks, const struct joint *joint);
void gpu_fused_joint(struct gpu_job *job, const struct tasks *tasks, const struct row_range *ranges,
                     const struct joint_sets *sets, const struct joint *joint, const struct joint_cells *cells);

/* ---- gather.cu ---- */

/* Corrects the counts of the tasks that want only some of their rows. */
void gpu_gather_count(struct gpu_job *job, const struct batch_view *scan, const struct tasks *tasks);
void gpu_gather(struct gpu_job *job, const struct batch_view *scan, const struct tasks *tasks, bool keyed_by_group,
                const struct columns *rows);

void gpu_rows_to_cells(struct gpu_job *job, const struct columns *rows, const struct filter *filter,
                       const struct cell_grid *grid, uint64_t *cells);
void gpu_rows_count(struct gpu_job *job, const struct columns *rows, struct buckets buckets, const struct bins *bins,
                    uint64_t *counters);

/* ---- runs.cu ---- */

/* Runs of equal keys. */
struct gpu_runs {
    uint32_t *starts; /* and then the count of items; NULL if each item stands alone */
    uint64_t *keys;
    uint32_t count, items;
    bool split; /* whether any run is in several pieces, each listed as a run */
};

/* Splits long runs, so that no thread has much to do. */
struct gpu_runs gpu_runs_find(struct gpu_job *job, const uint64_t *keys, uint32_t count);
void gpu_runs_free(struct gpu_job *job, const struct gpu_runs *runs);

/* ---- reduce_by_key.cu: each gives a state for each whole run, merged in an order that only the input decides ---- */

/* Under MEASURE_TIMES the values are times, or NULL just to count. */
struct gpu_states gpu_runs_reduce(struct gpu_job *job, const struct gpu_runs *runs, const uint64_t *values,
                                  enum measure measure);
struct gpu_states gpu_runs_reduce_points(struct gpu_job *job, const struct gpu_runs *runs, const struct columns *rows,
                                         uint32_t details);

/* Cell i belongs to state `order[i]`, or without an order to state i. */
struct gpu_states gpu_reduce_states(struct gpu_job *job, const struct gpu_states *states, const uint32_t *order);

/* Whether states whose cells ascend also have, within each cell, their first points in the order of time. */
bool gpu_states_in_time_order(struct gpu_job *job, const struct gpu_states *states, const uint32_t *order);

/* ---- rates.cu ---- */

/* Completes the merged states of series, whose cells are in `grid`, and gives each its group's cell. */
struct gpu_states gpu_series_group(struct gpu_job *job, const struct gpu_states *states, const struct cell_grid *grid,
                                   const struct series_grouping *grouping);

/* ---- tables.cu ---- */

/* Gives a result's words, with a row for each of the `*count` cells that have points. */
uint64_t *gpu_states_table(struct gpu_job *job, const struct gpu_states *states, const struct scan_spec *spec,
                           uint32_t *count);

/* ---- quantiles.cu ---- */

struct held_notes {
    uint32_t large_count;
    uint32_t miscounted; /* whether the rows differ from those that were counted, as only damage can cause */
};

/* A pass's values, cell by cell. */
struct gpu_held {
    uint64_t *cells;
    uint32_t *starts; /* of each cell's values, and then their total */
    uint32_t *filled; /* how many of each cell's have come */
    uint32_t *large;  /* the indexes of the cells that have many */
    int64_t *values;
    struct held_notes *notes;
    uint32_t count;
};

struct gpu_held gpu_held_new(struct gpu_job *job, const struct scan_spec *spec);

/* These take the cell of each slice, which they overwrite, or of each row. */
void gpu_fused_hold(struct gpu_job *job, const struct gpu_held *held, const struct tasks *tasks,
                    const struct row_range *ranges, uint64_t *cells);
void gpu_rows_hold(struct gpu_job *job, const struct gpu_held *held, const uint64_t *cells, const struct columns *rows,
                   struct buckets buckets);

/* As gpu_states_table. It gives no rows if those were miscounted. */
uint64_t *gpu_quantiles_table(struct gpu_job *job, const struct gpu_held *held, const struct scan_spec *spec,
                              uint32_t *count);

#ifdef __cplusplus
}
#endif

#endif
