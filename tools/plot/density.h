/* The counts of a histogram of one or two axes, in no more cells than a chart can show. */
#ifndef TOOLS_PLOT_DENSITY_H
#define TOOLS_PLOT_DENSITY_H

#include "tools/plot/axis.h"

/* A cell for each pixel column of a histogram. In a heat map a cell is a few pixels, which keeps its SVG near 1 MB. */
#define HISTOGRAM_CELLS_MAX 800
#define HEAT_MAP_CELLS_MAX 150

struct density_axis {
    const char *name; /* it must outlive the density */
    double lo, hi;
    size_t bins;
    size_t cells; /* set by density_begin */
};

/* Where there are more bins than cells, a cell holds the fullest of its bins, so that every count shown is a real one.
 */
struct density {
    struct density_axis x, y;
    uint64_t *counts;
    uint64_t total, peak;
};

/* A histogram has no `y`. Returns false for want of memory. */
bool density_begin(struct density *density, const struct density_axis *x, const struct density_axis *y);

/* `edges` are the bin's lo and hi on x, and then on y if there is one. */
void density_add(struct density *density, const double *edges, uint64_t count);

/* The count at a place in a picture of any size. Row 0 is the lowest. */
uint64_t density_at(const struct density *density, size_t column, size_t columns, size_t row, size_t rows);

void density_free(struct density *density);

/* As many shades as the eye can match with a key. */
#define LEVELS_MAX 10

/* The classes of a colour scale. Level i holds the counts from bounds[i] up to, but without, bounds[i + 1]. */
struct levels {
    size_t count;
    uint64_t bounds[LEVELS_MAX + 1];
};

/* Round bounds for a density that is not empty: evenly spaced, or by factors if its counts differ widely. `most` is
 * from 5 to LEVELS_MAX. */
void levels_choose(struct levels *levels, const struct density *density, size_t most);

/* Which of `shades` shows a count, with the levels spread over them all. */
size_t levels_shade(const struct levels *levels, uint64_t count, size_t shades);

#endif
