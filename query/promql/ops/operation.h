/* An operation computes a matrix of series by steps from others. It is a grid of independent items, which the GPU gives
 * a thread each, and the CPU shares among its threads. For host and device. */
#ifndef QUERY_PROMQL_OPS_OPERATION_H
#define QUERY_PROMQL_OPS_OPERATION_H

#include "query/ops/aggregates/state.h"
#include "query/promql/ops/functions.h"

#define NO_ROW UINT32_MAX
/* Marks the target of the first row that a scan folds into a part, whose states are not set before that. */
#define FIRST_OF_PART (1U << 31)

/* A matrix holds Prometheus's stale marker where a series has no value, since that is never a value itself. */
CODEC_INLINE double absent(void)
{
    return bits_double(STALE_BITS);
}

CODEC_INLINE bool is_absent(double value)
{
    return double_bits(value) == STALE_BITS;
}

CODEC_INLINE double seconds_of(int64_t nanoseconds)
{
    const int64_t second = 1000000000, whole = nanoseconds / second;

    /* One division rounds once, and so gives what Prometheus gets from milliseconds. */
    if (nanoseconds % 1000000 == 0)
        return (double)(int64_t)(nanoseconds / 1000000) / 1000;
    return (double)whole + (double)(nanoseconds % second) / (double)second;
}

/* Evenly spaced times. */
struct steps {
    int64_t start, step;
    uint32_t count;
};

CODEC_INLINE int64_t steps_at(const struct steps *steps, uint32_t index)
{
    return time_at_offset(steps->start, (uint64_t)steps->step * index);
}

CODEC_INLINE int64_t steps_last(const struct steps *steps)
{
    return steps_at(steps, MAX(steps->count, 1U) - 1);
}

/* A matrix has its rows end to end. */
struct operand {
    const double *values; /* or NULL */
    const uint32_t *rows; /* the row to take for each of the operation's, or NO_ROW; NULL for the same row */
    bool is_scalar;       /* its one row serves all */
};

/* The samples of some series. Those of row i lie from begins[i] up to ends[i], and ascend in time. */
struct samples {
    int64_t *times;
    double *values;
    uint32_t *begins, *ends;
    uint32_t *flags; /* by row; or NULL, where any row may fall */
};

/* The flag of a series in which some value is less than the one before. */
#define SAMPLES_FALL 1U

/* A merge may write a vector whose rows lie on both sides of chunks that it kept. In a chunk that overlaps others, a
 * run therefore ends at a gap of over this part of its vector's times, so that sorting the runs sorts their rows. */
#define GAP_PART 32U

CODEC_INLINE uint64_t gap_least(int64_t first_time, int64_t last_time, bool overlapping)
{
    return overlapping ? time_offset(first_time, last_time) / GAP_PART + 1 : UINT64_MAX;
}

struct fold_state {
    double value, error;
    double scaled; /* the sum over HUGE_SCALE, for a mean whose sum overflows */
    double count;
};

/* X(kind, the function that computes one item) */
#define OPERATIONS(X)                                                                                                  \
    X(OPERATION_FILL, fill_item)                                                                                       \
    X(OPERATION_MAP, map_item)                                                                                         \
    X(OPERATION_PASTE, paste_item)                                                                                     \
    X(OPERATION_TRANSPOSE, transpose_item)                                                                             \
    X(OPERATION_MARK_ROWS, mark_item)                                                                                  \
    X(OPERATION_TO_SAMPLES, samples_item)                                                                              \
    X(OPERATION_FOLD, fold_item)                                                                                       \
    X(OPERATION_MERGE, merge_item)                                                                                     \
    X(OPERATION_FINISH, finish_item)                                                                                   \
    X(OPERATION_QUANTILE, quantile_item)                                                                               \
    X(OPERATION_TOP, top_item)                                                                                         \
    X(OPERATION_BUCKETS, buckets_item)                                                                                 \
    X(OPERATION_WINDOW_ENDS, window_ends_item)                                                                         \
    X(OPERATION_WINDOW_QUANTILES, window_quantiles_item)                                                               \
    X(OPERATION_WINDOW_DROPS, window_drops_item)                                                                       \
    X(OPERATION_WINDOW_CHANGES, window_changes_item)                                                                   \
    X(OPERATION_WINDOW_EXTREMES, window_extremes_item)                                                                 \
    X(OPERATION_WINDOW_SUMS, window_sums_item)                                                                         \
    X(OPERATION_WINDOW_MOMENTS, window_moments_item)

#define OPERATION_NAME(kind, item) kind,
enum operation_kind { OPERATIONS(OPERATION_NAME) };

/* A classic bucket counts all up to its upper bound, and has a NaN as its lower. A native one counts only its range. */
struct bucket_bounds {
    double lower, upper;
};

/* Its pointers are to the memory of the device that runs it. */
struct operation {
    enum operation_kind kind;
    enum function function;
    uint32_t rows, columns; /* of the grid of items */
    struct steps steps;     /* at which the matrices have values */
    double *out;
    struct operand a, b, c;

    double number;
    bool returns_bool;
    bool swapped;       /* the function's left side is `b` */
    uint32_t out_steps; /* of a wider matrix that is pasted into */
    uint32_t *marks;

    /* Item row i has the group of the members from starts[i] up to starts[i + 1]. */
    const uint32_t *starts, *members;
    const uint32_t *targets;            /* for each item row, the group or the part that it is folded into; or NULL */
    const struct bucket_bounds *bounds; /* of each member that is a histogram's bucket */
    struct fold_state *states, *totals;
    enum function fold;        /* by which windows go into `states` */
    uint32_t part_span;        /* the rows of a part then lie within one run of this many */
    uint32_t grouped, largest; /* the rows in all groups, and in the largest */
    bool by_warps;             /* an item has a warp of the GPU, and not a thread */

    /* A window reaches back by the range from its end, and includes only the end. An item has `run` windows. */
    struct samples samples;
    struct steps ends;
    int64_t range;
    uint32_t run;
    double *scratch; /* as many further matrices as window_scratch asks for */

    /* An operation that finds an error writes `check` there, plus the row. */
    uint64_t *fault;
    uint64_t check;
};

CODEC_INLINE size_t cell_at(const struct operation *operation, uint32_t row, uint32_t step)
{
    return (size_t)row * operation->steps.count + step;
}

/* Or NULL, where the operand has no such row. */
CODEC_INLINE const double *operand_row(const struct operation *operation, const struct operand *operand, uint32_t row)
{
    uint32_t own = operand->is_scalar ? 0 : operand->rows ? operand->rows[row] : row;

    return operand->values && own != NO_ROW ? operand->values + cell_at(operation, own, 0) : NULL;
}

CODEC_INLINE double operand_at(const struct operation *operation, const struct operand *operand, uint32_t row,
                               uint32_t step)
{
    const double *values = operand_row(operation, operand, row);

    return values ? values[step] : absent();
}

/* Several threads may write at once, and any one of their faults will do. */
CODEC_INLINE void fault_note(const struct operation *operation, uint32_t row)
{
#ifdef __CUDACC__
    *operation->fault = operation->check + row;
#else
    __atomic_store_n(operation->fault, operation->check + row, __ATOMIC_RELAXED);
#endif
}

#endif
