/* Generates the sample chunks. */
#include "tests/support/samples.h"

#include "tests/support/harness.h"

static void sample_fill(struct test_batch *batch, enum sample_layout layout, enum time_shape times,
                        enum value_shape values)
{
    static const size_t rows[SAMPLE_LAYOUTS] = {
        [SAMPLE_SHORT] = 21,         [SAMPLE_PARTIAL] = 301,
        [SAMPLE_FULL] = VECTOR_ROWS, [SAMPLE_RUN] = 2 * VECTOR_ROWS + 99,
        [SAMPLE_COLUMNS] = 150,      [SAMPLE_MIXED] = 7,
        [SAMPLE_LARGE] = 90,
    };

    batch_add_run(batch, 0, rows[layout], times, values);
    for (uint32_t metric = 1; layout == SAMPLE_COLUMNS && metric < SAMPLE_IDS; metric++)
        batch_add_column(batch, series_key(metric / 3, metric), rows[layout], (values + metric) % VALUE_SHAPES);
    for (uint32_t i = 1; layout == SAMPLE_MIXED && i < SAMPLE_IDS * SAMPLE_IDS; i++)
        batch_add_run(batch, series_key(i / SAMPLE_IDS, i % SAMPLE_IDS), 1 + random_below(rows[layout]), times, values);
    if (layout == SAMPLE_LARGE)
        batch_scatter_integers(batch, 0, 1 + values);
}

struct chunk_list sample_encode(unsigned number)
{
    struct test_batch batch = {0};
    struct timing timing = timing_start();
    struct chunk_list chunks;
    unsigned values = number % VALUE_SHAPES, layout = number / VALUE_SHAPES;

    random_seed(number);
    sample_fill(&batch, layout, (values + layout) % TIME_SHAPES, values);
    assert_ok(codec_encode(BACKEND_CPU, 1, &batch.rows, &chunks, &timing));
    assert_int_equal(chunks.count, 1);
    columns_free(&batch.rows);
    return chunks;
}
