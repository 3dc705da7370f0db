/* Lists the rows that fail a value filter among a vector's dead ones, so that a scan on the CPU skips both alike. */
#include "query/scan/plan.h"

/* The first row from `row` on whose byte is as wanted, or `rows` if there is none. */
static uint32_t row_seek(const uint8_t *passes, uint32_t row, uint32_t rows, int wanted)
{
    const uint8_t *found = memchr(passes + row, wanted, rows - row);
    return found ? (uint32_t)(found - passes) : rows;
}

tsdb_status plan_vector_skipped(const struct plan *plan, uint32_t place, const struct filter *filter,
                                const struct vector *vector, uint32_t index, const struct decoded_values *values,
                                struct skipped_rows *skipped)
{
    const struct dead_rows dead = skipped->rows = plan_vector_dead(plan, place, index);
    const uint32_t rows = vector->rows;
    uint8_t passes[VECTOR_ROWS];
    uint32_t count = 0;

    if (!(vector->traits & TRAIT_STRADDLES))
        return TSDB_OK;
    if (!rows_passing(&filter->values, plan->chunks.items[place].bytes, vector, values, passes))
        return plan_fail_vector(plan, place);
    for (const uint32_t *run = dead.runs; dead.count > 0 && run < dead.runs + dead.count; run++)
        memset(passes + dead_run_begin(*run), 0, dead_run_end(*run) - dead_run_begin(*run));
    for (uint32_t begin, end = 0; (begin = row_seek(passes, end, rows, 0)) < rows;) {
        end = row_seek(passes, begin, rows, 1);
        skipped->room[count++] = dead_run(index, begin, end - begin == rows ? VECTOR_ROWS : end);
    }
    skipped->rows = (struct dead_rows){skipped->room, count};
    return TSDB_OK;
}
