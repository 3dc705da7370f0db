/* Reducing a vector's rows in registers gives what adding them one by one does, in every variant of the codec. */
#include <float.h>

#include "query/cpu/reduce.h"
#include "query/ops/aggregates/outputs.h"
#include "tests/support/batches.h"
#include "tests/support/harness.h"

static struct state one_by_one(const uint64_t *bits, uint32_t begin, uint32_t end, enum measure measure)
{
    struct state state = state_empty();

    for (uint32_t row = begin; row < end; row++) {
        struct state point = state_of_point(measure, 0, bits[row]);
        state_merge(&state, &point);
    }
    return state;
}

static void range_check(const struct decoded_values *values, const uint64_t *bits, uint32_t begin, uint32_t end,
                        enum measure measure)
{
    struct state found = values_reduce(values, begin, end, measure), expected = one_by_one(bits, begin, end, measure);

    assert_int_equal(found.rows, expected.rows);
    assert_int_equal(found.count, expected.count);
    assert_int_equal(found.min, expected.min);
    assert_int_equal(found.max, expected.max);
    if (state_output(&found, 0, OUTPUT_MEAN) != state_output(&expected, 0, OUTPUT_MEAN)) {
        double largest = fmax(-bits_double(ordered_to_bits(found.min)), bits_double(ordered_to_bits(found.max)));
        double gap =
            bits_double(state_output(&found, 0, OUTPUT_MEAN)) - bits_double(state_output(&expected, 0, OUTPUT_MEAN));
        assert_true(isfinite(largest) && fabs(gap) <= 4 * DBL_EPSILON * largest);
    }
}

static void any_range_of_any_shape_reduces_as_its_rows_do(void **state)
{
    static struct vector vectors[CHUNK_MAX_VECTORS];
    static struct decoded_values values;
    const struct cpu_codec *variants[CPU_VARIANTS];
    size_t variant_count = cpu_codec_variants(variants);

    (void)state;
    for (unsigned round = 0; round < test_rounds(10 * VALUE_SHAPES); round++) {
        struct test_batch batch = {0};
        uint64_t bits[VECTOR_ROWS];
        random_seed(round);
        uint32_t rows = random_below(4) ? 1 + (uint32_t)random_below(VECTOR_ROWS) : VECTOR_ROWS;
        batch_add_run(&batch, 0, rows, TIMES_REGULAR, round % VALUE_SHAPES);
        memcpy(bits, batch.rows.values, rows * sizeof *bits);
        struct chunk_list chunks = batch_round_trip(&batch);
        const struct chunk *chunk = &chunks.items[0];
        assert_ok(chunk_read_expecting(chunk->bytes, chunk->summary.bytes, &chunk->summary, vectors));

        for (size_t i = 0; i < variant_count; i++) {
            assert_true(variants[i]->decode_values(chunk->bytes, &vectors[0], &values));
            range_check(&values, bits, 0, rows, MEASURE_VALUES);
            range_check(&values, bits, 0, rows, MEASURE_FINITE);
            for (uint32_t longest = 1; longest <= VECTOR_ROWS; longest *= 2) {
                uint32_t begin = (uint32_t)random_below(rows), length = 1 + (uint32_t)random_below(longest);
                range_check(&values, bits, begin, MIN(begin + length, rows),
                            random_below(2) ? MEASURE_VALUES : MEASURE_FINITE);
            }
        }
        chunk_list_free(&chunks);
    }
}

static void the_variants_total_the_greatest_sums_exactly(void **state)
{
    const struct cpu_codec *variants[CPU_VARIANTS];
    size_t variant_count = cpu_codec_variants(variants);
    int32_t sums[VECTOR_ROWS + ROWS_SLACK];

    (void)state;
    for (int32_t sign = -1; sign <= 1; sign += 2) {
        int64_t total = 0;
        for (int32_t row = 0; row < VECTOR_ROWS + ROWS_SLACK; row++)
            sums[row] = sign * (int32_t)(NARROW_LIMIT - 1 - row);
        for (uint32_t count = 1; count <= VECTOR_ROWS; count++) {
            total += sums[count - 1];
            for (size_t i = 0; i < variant_count; i++) {
                struct sums_summary summary = variants[i]->sums_summarize(sums, count);
                assert_int_equal(summary.total, total);
                assert_int_equal(summary.least, MIN(sums[0], sums[count - 1]));
                assert_int_equal(summary.most, MAX(sums[0], sums[count - 1]));
            }
        }
    }
}

static void the_variants_take_just_the_rows_in_an_interval(void **state)
{
    const struct cpu_codec *variants[CPU_VARIANTS];
    size_t variant_count = cpu_codec_variants(variants);
    int32_t sums[VECTOR_ROWS + ROWS_SLACK];
    uint64_t bits[VECTOR_ROWS + ROWS_SLACK], expected[VECTOR_ROWS], kept[VECTOR_ROWS + ROWS_SLACK];

    (void)state;
    for (uint32_t count = 1; count <= VECTOR_ROWS; count += 1 + count / 8) {
        const int32_t reach = count % 3 ? 20 : (int32_t)NARROW_LIMIT - 1;
        const int32_t least = -(int32_t)random_below(reach), most = (int32_t)random_below(reach);
        const struct value_interval interval = {least, most, 0, 0, count % 2};
        struct sums_summary right = {0, INT32_MAX, INT32_MIN};
        uint32_t passing = 0;

        for (uint32_t row = 0; row < VECTOR_ROWS + ROWS_SLACK; row++) {
            sums[row] = (int32_t)random_below(2 * (uint64_t)reach) - reach;
            bits[row] = double_bits(sums[row]);
            if (row < count && (sums[row] >= least && sums[row] <= most) != interval.negated) {
                right = (struct sums_summary){right.total + sums[row], MIN(right.least, sums[row]),
                                              MAX(right.most, sums[row])};
                expected[passing++] = bits[row];
            }
        }
        for (size_t i = 0; i < variant_count; i++) {
            uint32_t taken = count;
            const struct sums_summary found = variants[i]->sums_summarize_within(
                sums, &taken, sum_interval_between(least, most + 1, interval.negated));
            assert_int_equal(taken, passing);
            assert_memory_equal(&found, &right, sizeof right);
            assert_int_equal(variants[i]->doubles_keep(bits, count, &interval, kept), passing);
            assert_memory_equal(kept, expected, passing * sizeof *kept);
        }
    }
}

static void the_variants_round_doubles_alike(void **state)
{
    const struct cpu_codec *variants[CPU_VARIANTS];
    size_t variant_count = cpu_codec_variants(variants);
    double doubles[VECTOR_ROWS + ROWS_SLACK];
    uint64_t bits[VECTOR_ROWS + ROWS_SLACK];

    (void)state;
    for (unsigned round = 0; round < test_rounds(20 * VALUE_SHAPES); round++) {
        struct doubles_summary summaries[CPU_VARIANTS];
        random_seed(round);
        values_fill(round % VALUE_SHAPES, doubles, COUNT_OF(doubles));
        memcpy(bits, doubles, sizeof bits);
        uint32_t count = 1 + (uint32_t)random_below(VECTOR_ROWS);
        double limit = random_below(2) ? DBL_MAX : INFINITY, scale = random_below(2) ? 1 : 1 / HUGE_SCALE;
        for (size_t i = 0; i < variant_count; i++) {
            variants[i]->doubles_summarize(bits, count, limit, scale, &summaries[i]);
            assert_memory_equal(&summaries[i], &summaries[0], sizeof summaries[0]);
        }
    }
}

/* Reduces rows that hold `filler`, but for a few at random places. */
static struct state scattered_reduce(const double *few, uint32_t count, double filler)
{
    static struct decoded_values values;

    values.rows = count + (uint32_t)random_below(40);
    for (uint32_t row = 0; row < values.rows; row++) {
        uint64_t other = random_below(row + 1);
        values.bits[row] = values.bits[other];
        values.bits[other] = double_bits(row < count ? few[row] : filler);
    }
    return values_reduce(&values, 0, values.rows, MEASURE_VALUES);
}

static void small_terms_and_signed_zeros_survive_in_any_order(void **state)
{
    static const double cancelling[] = {1e16, 1, 1, -1e16}, zeros[] = {0.0, -0.0};

    (void)state;
    random_seed(1);
    for (unsigned round = 0; round < test_rounds(2000); round++) {
        struct state found = scattered_reduce(cancelling, COUNT_OF(cancelling), round % 2 ? 0 : NAN);
        assert_int_equal(state_output(&found, 0, OUTPUT_SUM), double_bits(2));
        found = scattered_reduce(zeros, COUNT_OF(zeros), NAN);
        assert_int_equal(state_output(&found, 0, OUTPUT_COUNT), 2);
        assert_int_equal(state_output(&found, 0, OUTPUT_MIN), double_bits(-0.0));
        assert_int_equal(state_output(&found, 0, OUTPUT_MAX), double_bits(0.0));
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_range_of_any_shape_reduces_as_its_rows_do),
        cmocka_unit_test(the_variants_total_the_greatest_sums_exactly),
        cmocka_unit_test(the_variants_take_just_the_rows_in_an_interval),
        cmocka_unit_test(the_variants_round_doubles_alike),
        cmocka_unit_test(small_terms_and_signed_zeros_survive_in_any_order),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
