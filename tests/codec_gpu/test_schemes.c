/* Each scheme is chosen for the input that it is meant for, and brings that input back. */
#include <float.h>

#include "codec_gpu/encode/vector_plan.h"
#include "tests/support/batches.h"
#include "tests/support/harness.h"
#include "tests/support/schemes.h"

/* A choice should not hang on the luck of one input. */
#define SEEDS 8

static struct vector vectors[CHUNK_MAX_VECTORS];

/* Fills `vectors`, and returns their count. */
static uint32_t vectors_read(const struct chunk *chunk)
{
    assert_ok(chunk_read_expecting(chunk->bytes, chunk->summary.bytes, &chunk->summary, vectors));
    return chunk->summary.vectors;
}

/* ---- Inputs that no shape gives for every seed ------------------------------------------------------------------- */

static double bytes(uint32_t row)
{
    (void)row;
    return (double)random_below(256);
}

static double wide_integers(uint32_t row)
{
    (void)row;
    return (double)random_below(UINT64_C(1) << 40);
}

/* Values seldom repeat in this and the next, or a dictionary would come close. */
static double tenths_with_nans(uint32_t row)
{
    return row % 50 == 7 ? NAN : (double)random_below(1U << 16) / 10;
}

static double spiked_noise(uint32_t row)
{
    return (double)random_below(row % 100 == 50 ? 1U << 27 : 1U << 16);
}

static double thirtieths(uint32_t row)
{
    (void)row;
    return (double)random_below(1U << 16) / 30;
}

/* A period that is a second off now and then must not cost the other rows their divisor. */
static double uneven_rates(uint32_t row)
{
    return (double)random_below(1U << 16) / (row % 100 == 50 ? 29 : 30);
}

static double thousandths_as_products(uint32_t row)
{
    (void)row;
    return (double)random_below(1U << 20) * 0.001;
}

/* As a careless parser leaves a value. */
static double a_little_off(double value)
{
    return bits_double(double_bits(value) + (random_below(4) ? 0 : random_below(7) - 3));
}

static double tenths_a_little_off(uint32_t row)
{
    (void)row;
    return a_little_off((double)(1 + random_below(1U << 16)) / 10);
}

static double float32_a_little_off(uint32_t row)
{
    return a_little_off((float)((double)random_below(1U << 30) * 0x1p-30 * exp2(row % 20)));
}

/* Only a tenth of them have a digit fewer, which is not worth a slower scan. */
static double four_digits_around_ten(uint32_t row)
{
    return row % 10 ? (double)(5000 + random_below(5000)) / 1000 : (double)(1000 + random_below(100)) / 100;
}

static double products_of_counts(uint32_t row)
{
    (void)row;
    return ((double)random_below(1U << 14) - 9000) * (9.80665 / 16384);
}

static double ramp(uint32_t row)
{
    return 0.25 * row;
}

static uint32_t heads_in_a_row(uint32_t most)
{
    uint32_t heads = 0;

    while (heads < most && random_below(2))
        heads++;
    return heads;
}

/* Each further 64 is half as likely, which is what Rice codes assume. */
static double geometric(uint32_t row)
{
    (void)row;
    uint64_t high = heads_in_a_row(64);
    return (double)(64 * high + random_below(64));
}

/* Each further bit is half as likely, which is what Exp-Golomb codes assume. */
static double heavy_tailed(uint32_t row)
{
    (void)row;
    uint64_t size = UINT64_C(4) << heads_in_a_row(20);
    return (double)(size - 4 + random_below(size));
}

/* So few and so short that the header of a second leaf would outweigh them. */
static double three_short_runs(uint32_t row)
{
    return row < 3 ? 0 : row < 7 ? 2 : row < 9 ? 5 : 6;
}

static void each_scheme_is_chosen_where_it_wins(void **state)
{
    static const struct {
        const char *name;
        unsigned schemes;
        enum value_shape shape;
        double (*value)(uint32_t row); /* in place of a shape */
    } cases[] = {
        {"decimals", DECIMAL | NARROW | ORDER_1, .shape = VALUES_WALK},
        {"a rate over 30 seconds", DECIMAL | NARROW | DIVISOR, .value = thirtieths},
        {"decimals that were float32", DECIMAL_FLOAT32, .shape = VALUES_WIDENED},
        {"float32", FLOAT32, .shape = VALUES_FLOAT32},
        {"raw bits", RAW | WIDE | PACKED, .shape = VALUES_RANDOM_BITS},
        {"corrections", DECIMAL | CORRECTIONS, .value = tenths_a_little_off},
        {"exceptions", DECIMAL | EXCEPTIONS, .value = tenths_with_nans},
        {"exceptions among fractions", DECIMAL | EXCEPTIONS | DIVISOR, .value = uneven_rates},
        {"float32 with corrections", FLOAT32 | CORRECTIONS, .value = float32_a_little_off},
        {"rescaled decimals", RESCALED | NARROW, .shape = VALUES_RESCALED},
        {"products", RESCALED | NARROW, .value = thousandths_as_products},
        {"ratios", RATIO | NARROW, .shape = VALUES_RATIOS},
        {"rounded ratios", ROUNDED_RATIO | NARROW, .shape = VALUES_MEANS},
        {"floating decimals", FLOATING | NARROW, .shape = VALUES_PRINTED},
        {"narrow decimals that barely float", DECIMAL | NARROW, .value = four_digits_around_ten},
        {"a lattice", LATTICE, .shape = VALUES_LATTICE},
        {"a lattice that drifts", LATTICE | DECIMAL, .shape = VALUES_DRIFTING},
        {"second differences", ORDER_2, .shape = VALUES_SMOOTH},
        {"a common divisor", DIVISOR | NARROW, .shape = VALUES_PAGES},
        {"a constant", ORDER_0 | NO_CODES | NO_EVENTS, .shape = VALUES_CONSTANT},
        {"a constant step", ORDER_1 | NO_CODES | NO_EVENTS, .value = ramp},
        {"narrow packing", ORDER_0 | NARROW | PACKED | NO_EVENTS, .value = bytes},
        {"wide packing", DECIMAL | ORDER_0 | WIDE | PACKED | NO_EVENTS, .value = wide_integers},
        {"packing with patches", PACKED | EVENTS_APART, .value = spiked_noise},
        {"Rice", RICE, .value = geometric},
        {"Exp-Golomb", EXP_GOLOMB, .value = heavy_tailed},
        {"selectors", SELECTORS, .shape = VALUES_GUSTY_WALK},
        {"run lengths", NO_CODES | EVENTS_APART, .shape = VALUES_STAIRS},
        {"paired run lengths", NO_CODES | EVENTS_PAIRED, .value = three_short_runs},
        {"a dictionary", DICTIONARY | NARROW, .shape = VALUES_LEVELS},
    };
    unsigned misses = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases) * SEEDS; i++) {
        size_t number = i / SEEDS;
        struct test_batch batch = {0};

        random_seed(i % SEEDS);
        batch_add_run(&batch, 0, VECTOR_ROWS, TIMES_REGULAR, cases[number].shape);
        for (uint32_t row = 0; cases[number].value && row < VECTOR_ROWS; row++)
            batch.rows.values[row] = double_bits(cases[number].value(row));
        struct chunk_list chunks = batch_round_trip(&batch);
        assert_int_equal(vectors_read(chunks.items), 1);
        unsigned chosen = schemes_of(chunks.items->bytes, vectors), wanted = cases[number].schemes;
        if ((chosen & wanted) != wanted) {
            print_error("%s, seed %zu: %#x lacks %#x\n", cases[number].name, i % SEEDS, chosen, wanted & ~chosen);
            misses++;
        }
        chunk_list_free(&chunks);
    }
    assert_int_equal(misses, 0);
}

/* The counts take 14 bits, and the doubles themselves over 50. */
static void a_converters_values_take_little_more_than_its_counts(void **state)
{
    (void)state;
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        struct test_batch batch = {0};

        random_seed(seed);
        for (uint32_t row = 0; row < VECTOR_ROWS; row++)
            batch_add_row(&batch, 0, row, double_bits(products_of_counts(row)));
        struct chunk_list chunks = batch_round_trip(&batch);
        assert_in_range(8 * chunks_bytes(&chunks), 14 * VECTOR_ROWS, 15 * VECTOR_ROWS);
        chunk_list_free(&chunks);
    }
}

/* The searches divide, and round to integers. Every encoder must still agree where that overflows or gives a NaN. */
static void the_searches_survive_extreme_values(void **state)
{
    static const double extremes[] = {0, -0.0, 5e-324, 1e-300, 1e15, 1e22, -1e300, DBL_MAX, INFINITY, NAN};
    static const double factors[] = {1, 1, 1, 1e-310, 0x1p-900, 1e-20, 1e9, 0x1p895, 1e300};

    (void)state;
    for (unsigned round = 0; round < test_rounds(200); round++) {
        struct test_batch batch = {0};

        random_seed(round);
        batch_add_run(&batch, 0, 128 + random_below(VECTOR_ROWS - 127), TIMES_REGULAR,
                      VALUES_RESCALED + round % (VALUES_DRIFTING - VALUES_RESCALED + 1));
        double factor = RANDOM_OF(factors);
        uint64_t rarity = UINT64_C(2) << random_below(9);
        for (uint64_t *bits = batch.rows.values; bits < batch.rows.values + batch.rows.count; bits++)
            *bits = double_bits(random_below(rarity) ? bits_double(*bits) * factor : RANDOM_OF(extremes));
        struct chunk_list chunks = batch_round_trip(&batch);
        chunk_list_free(&chunks);
    }
}

static void the_vectors_of_a_run_share_a_dictionary(void **state)
{
    struct test_batch batch = {0};

    (void)state;
    random_seed(1);
    batch_add_run(&batch, 0, (size_t)STRIP_VECTORS * VECTOR_ROWS, TIMES_REGULAR, VALUES_LEVELS);
    struct chunk_list chunks = batch_round_trip(&batch);
    assert_int_equal(vectors_read(chunks.items), STRIP_VECTORS);
    assert_int_not_equal(vectors[0].dictionary_at, 0);
    for (uint32_t i = 1; i < STRIP_VECTORS; i++)
        assert_int_equal(vectors[i].dictionary_at, vectors[0].dictionary_at);
    chunk_list_free(&chunks);
}

static void series_with_the_same_times_share_a_time_vector(void **state)
{
    struct test_batch batch = {0};
    struct chunk_header header;

    (void)state;
    random_seed(2);
    batch_add_run(&batch, 0, VECTOR_ROWS, TIMES_JITTERED, VALUES_WALK);
    batch_add_column(&batch, 1, VECTOR_ROWS, VALUES_WALK);
    batch_add_run(&batch, 2, VECTOR_ROWS, TIMES_JITTERED, VALUES_WALK);
    struct chunk_list chunks = batch_round_trip(&batch);
    assert_int_equal(vectors_read(chunks.items), 3);
    memcpy(&header, chunks.items->bytes, sizeof header);
    assert_int_equal(header.time_vectors, 2);
    assert_int_equal(vectors[1].times_at, vectors[0].times_at);
    assert_int_not_equal(vectors[2].times_at, vectors[0].times_at);
    chunk_list_free(&chunks);
}

static void short_runs_share_a_mixed_vector(void **state)
{
    enum { SERIES = 100, ROWS = 3 };
    struct test_batch batch = {0};

    (void)state;
    random_seed(3);
    for (uint32_t i = 0; i < SERIES; i++)
        batch_add_run(&batch, series_key(i / 10, i % 10), ROWS, TIMES_JITTERED, VALUES_WALK);
    struct chunk_list chunks = batch_round_trip(&batch);
    assert_int_equal(vectors_read(chunks.items), 1);
    assert_true(vector_is_mixed(&vectors[0]));
    assert_int_equal(vectors[0].rows, SERIES * ROWS);
    chunk_list_free(&chunks);
}

static void random_bits_grow_by_under_two_percent(void **state)
{
    enum { ROWS = 100000 };
    struct test_batch batch = {0};

    (void)state;
    random_seed(4);
    batch_add_run(&batch, 0, ROWS, TIMES_REGULAR, VALUES_RANDOM_BITS);
    struct chunk_list chunks = batch_round_trip(&batch);
    print_message("%zu bytes hold %zu\n", chunks_bytes(&chunks), ROWS * sizeof(double));
    assert_in_range(chunks_bytes(&chunks), ROWS * sizeof(double), ROWS * sizeof(double) * 102 / 100 - 1);
    chunk_list_free(&chunks);
}

/* The bytes of all pieces of times, for a table whose columns share jittered times. */
static size_t table_time_bytes(uint32_t columns, size_t rows)
{
    struct test_batch batch = {0};
    size_t words = 0;

    random_seed(5);
    batch_add_run(&batch, 0, rows, TIMES_JITTERED, VALUES_WALK);
    for (uint32_t column = 1; column < columns; column++)
        batch_add_column(&batch, column, rows, VALUES_WALK);
    struct chunk_list chunks = batch_round_trip(&batch);
    for (size_t i = 0; i < chunks.count; i++) {
        uint32_t end = CHUNK_HEADER_WORDS; /* Times come first in a chunk. */
        for (uint32_t left = vectors_read(&chunks.items[i]); left-- > 0;)
            end = MAX(end, vectors[left].times_end);
        words += end - CHUNK_HEADER_WORDS;
    }
    chunk_list_free(&chunks);
    return words * sizeof(uint32_t);
}

static void nine_columns_pay_for_their_times_about_once(void **state)
{
    enum { MOST_THOUSANDS = 2000 }; /* Longer runs would need gigabytes, and show no more. */
    size_t rows = (size_t)1000 * MIN(test_rounds(1000), MOST_THOUSANDS);
    size_t alone = table_time_bytes(1, rows), together = table_time_bytes(9, rows);

    (void)state;
    print_message("times take %zu bytes for one column and %zu for nine\n", alone, together);
    /* Each chunk stands alone, so times are stored again where a chunk ends among the columns. */
    assert_in_range(together, alone, alone * 3 / 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_scheme_is_chosen_where_it_wins),
        cmocka_unit_test(a_converters_values_take_little_more_than_its_counts),
        cmocka_unit_test(the_searches_survive_extreme_values),
        cmocka_unit_test(the_vectors_of_a_run_share_a_dictionary),
        cmocka_unit_test(series_with_the_same_times_share_a_time_vector),
        cmocka_unit_test(short_runs_share_a_mixed_vector),
        cmocka_unit_test(random_bits_grow_by_under_two_percent),
        cmocka_unit_test(nine_columns_pay_for_their_times_about_once),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
