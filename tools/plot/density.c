/* Folds bins into cells, and sorts their counts into the levels of a colour scale. */
#include "tools/plot/density.h"

#include <math.h>
#include <stdlib.h>

/* Beyond this ratio of counts, even levels would give most cells the lowest. */
#define EVEN_RATIO_MAX 30

bool density_begin(struct density *density, const struct density_axis *x, const struct density_axis *y)
{
    size_t most = y ? HEAT_MAP_CELLS_MAX : HISTOGRAM_CELLS_MAX;

    *density = (struct density){.x = *x, .y = y ? *y : (struct density_axis){.bins = 1}};
    density->x.cells = density->x.bins < most ? density->x.bins : most;
    density->y.cells = density->y.bins < most ? density->y.bins : most;
    density->counts = calloc(density->x.cells * density->y.cells, sizeof *density->counts);
    return density->counts != NULL;
}

static size_t cell_of(const struct density_axis *axis, const double edges[2])
{
    if (axis->cells == 1)
        return 0;

    long double middle = ((long double)edges[0] + edges[1]) / 2;
    long double share = (middle - axis->lo) / ((long double)axis->hi - axis->lo);
    return (size_t)fminl(fmaxl(0, share * axis->cells), axis->cells - 1);
}

void density_add(struct density *density, const double *edges, uint64_t count)
{
    uint64_t *cell = &density->counts[cell_of(&density->y, edges + 2) * density->x.cells + cell_of(&density->x, edges)];

    *cell = count > *cell ? count : *cell;
    density->peak = count > density->peak ? count : density->peak;
    density->total += count;
}

uint64_t density_at(const struct density *density, size_t column, size_t columns, size_t row, size_t rows)
{
    size_t left = column * density->x.cells / columns, right = (column + 1) * density->x.cells / columns;
    size_t bottom = row * density->y.cells / rows, top = (row + 1) * density->y.cells / rows;
    uint64_t fullest = 0;

    for (size_t y = bottom; y == bottom || y < top; y++)
        for (size_t x = left; x == left || x < right; x++)
            if (density->counts[y * density->x.cells + x] > fullest)
                fullest = density->counts[y * density->x.cells + x];
    return fullest;
}

void density_free(struct density *density)
{
    free(density->counts);
    density->counts = NULL;
}

/* ---- Levels ------------------------------------------------------------------------------------------------------ */

/* Number `index` of 1, 2, 5, 10, 20 and so on. The largest ones stay at the end of the range. */
static uint64_t round_number(unsigned index)
{
    uint64_t number = index % 3 == 2 ? 5 : index % 3 + 1;

    for (unsigned i = 0; i < index / 3; i++)
        number = number <= INT64_MAX / 10 ? number * 10 : INT64_MAX;
    return number;
}

static void choose_even(struct levels *levels, uint64_t least, uint64_t peak, size_t most)
{
    uint64_t step = 1;

    for (unsigned index = 1; peak / step - least / step >= most; index++)
        step = round_number(index);
    levels->count = peak / step - least / step + 1;
    for (size_t i = 0; i <= levels->count; i++)
        levels->bounds[i] = (least / step + i) * step;
    if (levels->bounds[0] == 0)
        levels->bounds[0] = 1;
}

static void choose_by_factors(struct levels *levels, uint64_t least, uint64_t peak, size_t most)
{
    unsigned low = 0, high = 0, stride = 1;

    while (round_number(low + 1) <= least)
        low++;
    while (round_number(high + 1) <= peak && round_number(high) < INT64_MAX)
        high++;

    /* Every round number, every other one, or else whole powers of ten. */
    while (high / stride - low / stride >= most)
        stride += stride < 3 ? 1 : 3;
    levels->count = high / stride - low / stride + 1;
    for (unsigned i = 0; i <= levels->count; i++)
        levels->bounds[i] = round_number((low / stride + i) * stride);
}

void levels_choose(struct levels *levels, const struct density *density, size_t most)
{
    uint64_t least = density->peak;

    for (size_t i = 0; i < density->x.cells * density->y.cells; i++)
        if (density->counts[i] > 0 && density->counts[i] < least)
            least = density->counts[i];
    if (density->peak / EVEN_RATIO_MAX < least)
        choose_even(levels, least, density->peak, most);
    else
        choose_by_factors(levels, least, density->peak, most);
}

size_t levels_shade(const struct levels *levels, uint64_t count, size_t shades)
{
    size_t level = 0, last = levels->count - 1;

    while (level < last && count >= levels->bounds[level + 1])
        level++;
    return last == 0 ? shades / 2 : (level * (shades - 1) + last / 2) / last;
}
