/* Rows Q5 and Q5b: joint histograms of the fleet's first metrics. Each value of each axis counts as a point. */
#include <stdatomic.h>

#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/memory.h"
#include "codec_gpu/runtime/threads.h"
#include "tools/bench/fleet.h"
#include "tools/bench/peer_cub.h"
#include "tools/bench/peer_thrust.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"
#include "tools/bench/scans.h"

#define DENSE_BINS 32
/* With this many on each axis, nearly every row has a cell to itself. */
#define SPARSE_BINS 100

/* The raw columns of a histogram, and its cells once they are checked. */
struct joint {
    size_t axes, bins, scrapes;
    double *columns[TSDB_AXES_MAX];
    double edges[TSDB_AXES_MAX][SPARSE_BINS + 1];
    LIST(struct cell) cells;
    _Atomic uint64_t *tallies; /* the oracle's count for each */
};

static struct joint joint_make(size_t axes, size_t bins, size_t scrapes)
{
    struct joint joint = {.axes = axes, .bins = bins, .scrapes = scrapes};

    for (uint32_t axis = 0; axis < axes; axis++)
        joint.columns[axis] = fleet_column(axis, scrapes);
    return joint;
}

static void joint_free(struct joint *joint)
{
    for (size_t axis = 0; axis < joint->axes; axis++)
        free(joint->columns[axis]);
    free(joint->cells.items);
}

/* Sets the bins' edges. They span the values that occur in this fleet if `found`, and otherwise 0 to 100. */
static void edges_place(struct joint *joint, const struct workload *fleet, bool found)
{
    for (uint32_t axis = 0; axis < joint->axes; axis++) {
        struct truth all = truth_empty();
        for (uint32_t host = 0; host < fleet->tag_count; host++)
            truth_merge(&all, fleet->truth(fleet, host, axis));
        double lo = found ? all.min : FLEET_LEAST, hi = found ? all.max : FLEET_MOST;
        for (size_t i = 0; i <= joint->bins; i++)
            joint->edges[axis][i] = lo + (hi - lo) * (double)i / (double)joint->bins;
    }
}

static size_t bin_find(const struct joint *joint, size_t axis, double value)
{
    size_t bin = 0;

    for (size_t left = joint->bins; left > 1; left -= left / 2)
        bin += joint->edges[axis][bin + left / 2] <= value ? left / 2 : 0;
    return bin;
}

/* Reads the result's rows as cells, and finds each cell's key from its bins' lower edges. */
static void cells_read(struct joint *joint, const struct request *request)
{
    joint->cells.count = 0;
    for (struct rows rows = {.cursor = request_start(request)}; rows_step(&rows);) {
        struct cell cell = {0, rows_bits(&rows, 2 * joint->axes)};
        size_t before = joint->cells.count;
        for (size_t axis = 0; axis < joint->axes; axis++) {
            double lo = rows_number(&rows, 2 * axis);
            size_t bin = bin_find(joint, axis, lo);
            if (lo != joint->edges[axis][bin])
                die("wrong edge in row %zu of a joint histogram", before);
            cell.key = cell.key * joint->bins + bin;
        }
        if (cell.count == 0 || (before > 0 && cell.key <= joint->cells.items[before - 1].key))
            die("row %zu of a joint histogram is empty or out of order", before);
        must(LIST_PUSH(&joint->cells, cell));
    }
}

static codec_status host_tally(void *context, size_t host, unsigned worker)
{
    const struct joint *joint = context;
    const struct cell *cells = joint->cells.items;

    (void)worker;
    for (size_t row = host * joint->scrapes; row < (host + 1) * joint->scrapes; row++) {
        uint64_t key = 0;
        size_t place = 0;
        for (size_t axis = 0; axis < joint->axes; axis++)
            key = key * joint->bins + bin_find(joint, axis, joint->columns[axis][row]);
        for (size_t left = joint->cells.count; left > 1; left -= left / 2)
            place += cells[place + left / 2].key <= key ? left / 2 : 0;
        if (joint->cells.count == 0 || cells[place].key != key)
            return FAIL(CODEC_DAMAGED, "a joint histogram lacks cell %llu", (unsigned long long)key);
        atomic_fetch_add_explicit(&joint->tallies[place], 1, memory_order_relaxed);
    }
    return CODEC_OK;
}

/* Every raw row must find its cell in the result, and every cell must be found as often as it says. */
static void joint_check(struct joint *joint, const struct request *request)
{
    cells_read(joint, request);
    joint->tallies = must_allocate(joint->cells.count, sizeof *joint->tallies);
    for (size_t i = 0; i < joint->cells.count; i++)
        atomic_init(&joint->tallies[i], 0);
    must(parallel_for(threads_available(), FLEET_HOSTS, host_tally, joint));
    for (size_t i = 0; i < joint->cells.count; i++) {
        if (joint->tallies[i] != joint->cells.items[i].count)
            die("wrong count in row %zu of a joint histogram", i);
    }
    free((void *)joint->tallies);
}

/* Checks tsdb's histogram of the first `joint->scrapes` scrapes, and returns its median time. */
static double joint_seconds(struct joint *joint, const struct workload *fleet, tsdb_db *db, bool ranges_found)
{
    char names[TSDB_AXES_MAX][WORKLOAD_NAME_BYTES];
    const char *metrics[TSDB_AXES_MAX];
    size_t bins[TSDB_AXES_MAX];
    double ranges[2 * TSDB_AXES_MAX];
    const int64_t to = fleet_time(joint->scrapes);
    const tsdb_selection selection = {.size = sizeof selection,
                                      .metrics = metrics,
                                      .metric_count = joint->axes,
                                      .to = joint->scrapes < fleet_scrapes(fleet) ? &to : NULL};
    const tsdb_joint_binning binning = {.size = sizeof binning, .bins = bins, .ranges = ranges_found ? NULL : ranges};
    struct request request = {.db = db, .selection = &selection, .joint_binning = &binning};

    for (size_t axis = 0; axis < joint->axes; axis++) {
        workload_name(TSDB_METRIC, (uint32_t)axis, names[axis]);
        metrics[axis] = names[axis];
        bins[axis] = joint->bins;
        ranges[2 * axis] = FLEET_LEAST;
        ranges[2 * axis + 1] = FLEET_MOST;
    }
    edges_place(joint, fleet, ranges_found);
    joint_check(joint, &request);
    return request_seconds(&request);
}

static void joint_report(const struct joint *joint, const char *what, double seconds, struct peer_time peer)
{
    report_rate((struct timed){joint->axes == DENSE_AXES ? "Q5" : "Q5b", "fleet", what,
                               joint->axes * joint->scrapes * FLEET_HOSTS, seconds, peer.name, peer.seconds,
                               .note = spelled("%zu cells", joint->cells.count)});
}

/* The cells must have been checked, since they are the peer's oracle. */
static struct peer_time peer_measure(const struct joint *joint)
{
#if TSDB_HAS_CUDA
    const struct joint_problem problem = {.columns = joint->columns,
                                          .rows = joint->scrapes * FLEET_HOSTS,
                                          .bins = (uint32_t)joint->bins,
                                          .lo = FLEET_LEAST,
                                          .hi = FLEET_MOST,
                                          .cells = joint->cells.items,
                                          .cell_count = joint->cells.count};

    if (settings.gpu && joint->axes == DENSE_AXES)
        return peer_joint_time(&problem);
    if (settings.gpu)
        return (struct peer_time){"Thrust sort and reduce_by_key", thrust_joint_seconds(&problem)};
#endif
    (void)joint;
    return (struct peer_time){0};
}

void joint_measure(const struct workload *fleet, tsdb_db *db)
{
    struct joint dense = joint_make(DENSE_AXES, DENSE_BINS, fleet_scrapes(fleet));
    double seconds = joint_seconds(&dense, fleet, db, false);

    joint_report(&dense, "joint histogram, 3 x 32", seconds, peer_measure(&dense));
    joint_report(&dense, "the same, ranges found", joint_seconds(&dense, fleet, db, true), (struct peer_time){0});
    joint_free(&dense);

    struct joint sparse = joint_make(SPARSE_AXES, SPARSE_BINS, MIN(fleet_scrapes(fleet), HOUR_SCRAPES));
    seconds = joint_seconds(&sparse, fleet, db, false);
    joint_report(&sparse, "8 x 100, the first hour", seconds, peer_measure(&sparse));
    joint_free(&sparse);
}
