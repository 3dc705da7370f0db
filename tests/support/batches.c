/* Round trips through the codec. */
#include "tests/support/batches.h"

#include "codec_gpu/runtime/memory.h"
#include "tests/support/decoders.h"
#include "tests/support/harness.h"

void batch_add_row(struct test_batch *batch, uint64_t series, int64_t time, uint64_t bits)
{
    struct columns *rows = &batch->rows;

    assert_ok(columns_reserve(rows, &batch->capacity, rows->count + 1));
    rows->series[rows->count] = series;
    rows->times[rows->count] = time;
    if (rows->remainders)
        rows->remainders[rows->count] = 0;
    rows->values[rows->count++] = bits;
}

void batch_scatter_integers(struct test_batch *batch, size_t first, unsigned rarity)
{
    struct columns *rows = &batch->rows;

    assert_ok(columns_add_remainders(rows, batch->capacity));
    for (size_t row = first; row < rows->count; row += 1 + random_below(2 * rarity - 1)) {
        int128 integer = rarity % 2 ? (int128)(UINT64_MAX - row / 3) : (int128)(int64_t)random_bits();
        rows->remainders[row] = integer_split(integer, &rows->values[row]);
    }
}

void batch_add_run(struct test_batch *batch, uint64_t series, size_t rows, enum time_shape times,
                   enum value_shape values)
{
    int64_t *time = array_new(rows, sizeof *time);
    double *value = array_new(rows, sizeof *value);

    times_fill(times, 1700000000 * SECOND, 10 * SECOND, time, rows);
    values_fill(values, value, rows);
    for (size_t row = 0; row < rows; row++)
        batch_add_row(batch, series, time[row], double_bits(value[row]));
    free(value);
    free(time);
}

void batch_add_column(struct test_batch *batch, uint64_t series, size_t rows, enum value_shape values)
{
    double *value = array_new(rows, sizeof *value);

    values_fill(values, value, rows);
    for (size_t row = 0; row < rows; row++)
        batch_add_row(batch, series, batch->rows.times[row], double_bits(value[row]));
    free(value);
}

void batch_add_random(struct test_batch *batch, size_t runs, size_t longest)
{
    uint32_t ids = random_below(8) ? 12 : UINT32_MAX;

    while (runs-- > 0) {
        uint64_t series = series_key((uint32_t)random_below(ids), (uint32_t)random_below(ids));
        size_t rows = 1 + random_below(random_below(3) ? longest : 40);
        enum time_shape times = random_below(TIME_SHAPES);
        batch_add_run(batch, series, rows, times, random_below(VALUE_SHAPES));
    }
    if (batch->rows.count % 4 == 1)
        batch_scatter_integers(batch, random_below(batch->rows.count), 1U << random_below(10));
}

static int by_place_and_arrival(const void *left, const void *right, void *context)
{
    const struct columns *rows = context;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;

    if (rows->series[a] != rows->series[b])
        return COMPARE(rows->series[a], rows->series[b]);
    return rows->times[a] != rows->times[b] ? COMPARE(rows->times[a], rows->times[b]) : COMPARE(a, b);
}

static size_t *rows_order(struct columns *rows)
{
    size_t *order = array_new(rows->count, sizeof *order);

    for (size_t i = 0; i < rows->count; i++)
        order[i] = i;
    qsort_r(order, rows->count, sizeof *order, by_place_and_arrival, rows);
    return order;
}

static void assert_last_writes(struct columns *written, struct columns *decoded)
{
    size_t *from = rows_order(written), *to = rows_order(decoded), matched = 0;

    for (size_t i = 0; i < written->count; i++) {
        size_t row = from[i], next = from[MIN(i + 1, written->count - 1)];
        if (next != row && written->series[next] == written->series[row] && written->times[next] == written->times[row])
            continue;
        assert_true(matched < decoded->count);
        assert_int_equal(decoded->series[to[matched]], written->series[row]);
        assert_int_equal(decoded->times[to[matched]], written->times[row]);
        assert_int_equal(decoded->remainders[to[matched]], remainder_at(written->remainders, row));
        assert_int_equal(decoded->values[to[matched++]], written->values[row]);
    }
    assert_int_equal(matched, decoded->count);
    free(to);
    free(from);
}

/* Compares a chunk's bounds with its decoded values, and returns the values after those. */
static const uint64_t *assert_bounds(const struct chunk *chunk, const uint64_t *values)
{
    static struct vector vectors[CHUNK_MAX_VECTORS];
    static struct value_bounds bounds[CHUNK_MAX_VECTORS];

    assert_ok(chunk_read_expecting(chunk->bytes, chunk->summary.bytes, &chunk->summary, vectors));
    assert_true(chunk_read_bounds(chunk->bytes, &chunk->summary, bounds));
    for (uint32_t i = 0; i < chunk->summary.vectors; i++) {
        int64_t least = INT64_MAX, most = INT64_MIN, nans = 0;
        for (uint32_t row = 0; row < vectors[i].rows; row++, values++) {
            bool is_nan = isnan(bits_double(*values));
            nans += is_nan;
            least = is_nan ? least : MIN(least, bits_to_ordered(*values));
            most = is_nan ? most : MAX(most, bits_to_ordered(*values));
            assert_true(is_nan || fabs(bits_double(*values)) <= rough_bounds_reach(chunk->summary.values));
        }
        assert_int_equal(bounds[i].least, least);
        assert_int_equal(bounds[i].most, most);
        assert_int_equal(bounds[i].nans, nans);
    }
    return values;
}

struct chunk_list batch_round_trip(struct test_batch *batch)
{
    struct timing timing = timing_start();
    struct chunk_list chunks, others;
    struct columns decoded;

    assert_ok(codec_encode(BACKEND_CPU, 1, &batch->rows, &chunks, &timing));
    assert_ok(
        codec_encode(test_device == TSDB_DEVICE_GPU ? BACKEND_GPU : BACKEND_CPU, 3, &batch->rows, &others, &timing));
    assert_int_equal(chunks.count, others.count);
    for (size_t i = 0; i < chunks.count; i++) {
        assert_int_equal(chunks.items[i].summary.bytes, others.items[i].summary.bytes);
        assert_true(memcmp(chunks.items[i].bytes, others.items[i].bytes, chunks.items[i].summary.bytes) == 0);
    }
    assert_int_equal(decoders_agree(&chunks, &decoded), 0);
    assert_last_writes(&batch->rows, &decoded);
    const uint64_t *values = decoded.values;
    for (size_t i = 0; i < chunks.count; i++)
        values = assert_bounds(&chunks.items[i], values);

    columns_free(&decoded);
    chunk_list_free(&others);
    columns_free(&batch->rows);
    batch->capacity = 0;
    return chunks;
}

size_t chunks_bytes(const struct chunk_list *chunks)
{
    size_t bytes = 0;

    for (size_t i = 0; i < chunks->count; i++)
        bytes += chunks->items[i].summary.bytes;
    return bytes;
}
