/* Checks bins and ranges, and lays out edges. */
#include "query/requests/axes.h"

#include <float.h>

#include "codec_gpu/runtime/memory.h"

#define DEFAULT_BINS 20

_Static_assert(JOINT_MAX_AXES == TSDB_AXES_MAX, "the header states the limit");

tsdb_status axes_add(struct axes *axes, size_t bins, const double *range)
{
    struct joint *joint = &axes->joint;

    bins = bins ? bins : DEFAULT_BINS;
    if (bins > TSDB_BINS_MAX)
        return FAIL(TSDB_INVALID, "a histogram may have up to %d bins on an axis", TSDB_BINS_MAX);
    if (range && !(isfinite(range[0]) && isfinite(range[1]) && range[0] < range[1]))
        return FAIL(TSDB_INVALID, "a histogram's range needs two finite numbers, the lower first");
    if (__builtin_mul_overflow(joint->axis_count ? joint->cells : 1, bins, &joint->cells))
        return FAIL(TSDB_INVALID, "the cells of a joint histogram must fit a key of 64 bits, so the limit on the "
                                  "product of its bins is 2^64 - 1; use fewer bins or metrics");
    axes->given[joint->axis_count] = range;
    joint->axes[joint->axis_count++] =
        (struct bins){.lo = range ? range[0] : INFINITY, .hi = range ? range[1] : -INFINITY, .count = (uint32_t)bins};
    return TSDB_OK;
}

bool axes_have_ranges(const struct axes *axes)
{
    for (uint32_t axis = 0; axis < axes->joint.axis_count; axis++) {
        if (axes->joint.axes[axis].lo > axes->joint.axes[axis].hi)
            return false;
    }
    return true;
}

void axes_include(struct axes *axes, uint32_t axis, double value)
{
    struct bins *bins = &axes->joint.axes[axis];

    if (!axes->given[axis] && isfinite(value)) {
        bins->lo = MIN(value, bins->lo);
        bins->hi = MAX(value, bins->hi);
    }
}

static void range_widen(struct bins *bins)
{
    if (bins->lo > bins->hi)
        bins->lo = bins->hi = 0;
    if (bins->lo == bins->hi) {
        /* Half a unit each way, or for large values enough to leave every bin many ULPs wide. */
        double margin = fmax(0.5, fabs(bins->lo) * 0x1p-24);
        bins->lo = fmax(bins->lo - margin, -DBL_MAX);
        bins->hi = fmin(bins->hi + margin, DBL_MAX);
    }
}

static void edges_fill(struct bins *bins, double *edges)
{
    /* A power of two changes no digit, and keeps the widest range times the most bins finite. */
    double shrink = isfinite((bins->hi - bins->lo) * bins->count) ? 1 : 0x1p-24;
    double lo = bins->lo * shrink, span = bins->hi * shrink - lo;

    edges[0] = bins->lo;
    for (uint32_t i = 1; i < bins->count; i++)
        edges[i] = fmin((lo + span * i / bins->count) / shrink, bins->hi);
    edges[bins->count] = bins->hi;
    bins->edges = edges;
    bins->scale = bins->count / span * shrink;
}

tsdb_status axes_lay_out(struct axes *axes)
{
    struct joint *joint = &axes->joint;
    size_t count = 0;

    for (uint32_t axis = 0; axis < joint->axis_count; axis++)
        count += joint->axes[axis].count + 1;
    double *edges = axes->edges = array_new(count, sizeof *edges);
    if (!edges)
        return FAIL_NO_MEMORY();
    for (struct bins *bins = joint->axes; bins < joint->axes + joint->axis_count; edges += bins++->count + 1) {
        range_widen(bins);
        edges_fill(bins, edges);
    }
    return TSDB_OK;
}
