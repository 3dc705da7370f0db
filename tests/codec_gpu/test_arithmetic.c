/* The format's arithmetic, which host and device share. */
#include "codec_gpu/format/varint.h"
#include "codec_gpu/format/vector.h"
#include "tests/support/harness.h"

#define ROUNDS 100000

/* Of every length, and often next to a power of two. */
static uint64_t random_number(void)
{
    uint64_t number = random_below(4) ? random_bits() : UINT64_MAX;
    return (number >> random_below(64)) + random_below(3) - 1;
}

static void zigzag_keeps_small_magnitudes_small(void **state)
{
    static const int64_t in_order[] = {0, -1, 1, -2, 2};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(in_order); i++)
        assert_int_equal(zigzag_encode(in_order[i]), i);
    assert_int_equal(zigzag_encode(INT64_MIN), UINT64_MAX);
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t code = random_number();
        assert_int_equal(zigzag_encode(zigzag_decode(code)), code);
    }
}

static void assert_unpairs(uint32_t a, uint32_t b)
{
    uint32_t first, second;

    pair_decode(pair_encode(a, b), &first, &second);
    assert_int_equal(first, a);
    assert_int_equal(second, b);
}

static void unpairing_is_exact_up_to_the_largest_ids(void **state)
{
    (void)state;
    assert_int_equal(pair_encode(UINT32_MAX, UINT32_MAX), UINT64_MAX);
    for (uint32_t a = 0; a < 50; a++) {
        for (uint32_t b = 0; b < 50; b++) {
            assert_unpairs(a, b);
            assert_unpairs(UINT32_MAX - a, b);
            assert_unpairs(a, UINT32_MAX - b);
            assert_unpairs(UINT32_MAX - a, UINT32_MAX - b);
        }
    }
    for (int round = 0; round < ROUNDS; round++)
        assert_unpairs((uint32_t)random_number(), (uint32_t)random_number());
}

static void exact_division_agrees_with_the_processor(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t divisor = random_number() >> 1, value = random_number() >> 1;
        if (divisor == 0)
            continue;
        struct exact_divider divider = exact_divider_for(divisor);
        assert_int_equal(exact_divider_divides(&divider, value), value % divisor == 0);
        assert_true(exact_divider_divides(&divider, value - value % divisor));
        assert_int_equal(exact_divider_divide(&divider, -(int64_t)(value - value % divisor)),
                         -(int64_t)(value / divisor));
    }
}

static void squeezed_keys_keep_their_order_and_come_back(void **state)
{
    const struct key_grid grids[] = {{10, 5}, {1, UINT32_MAX}, {UINT64_C(1) << 32, 0}};

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        struct key_grid grid = RANDOM_OF(grids);
        uint64_t a = series_key((uint32_t)random_number(), grid.first_metric + (uint32_t)random_below(grid.metrics));
        uint64_t b = series_key((uint32_t)random_number(), grid.first_metric + (uint32_t)random_below(grid.metrics));
        assert_int_equal(key_expand(grid, key_squeeze(grid, a)), a);
        assert_int_equal(key_squeeze(grid, a) < key_squeeze(grid, b), a < b);
    }
}

/* The steps that decimal_value takes where there is a fused multiply-add. */
static void a_corrected_product_equals_the_division(void **state)
{
    (void)state;
    for (int round = 0; round < 10 * ROUNDS; round++) {
        struct mapping mapping = mapping_make(MAPPING_DECIMAL, (uint32_t)random_below(FRACTION_MAX_EXPONENT + 1));
        int64_t integer = (int64_t)(random_bits() >> (13 + random_below(2) * random_below(50)));
        double whole = (double)integer, quotient = whole * mapping.reciprocal;
        assert_true(fma(fma(-quotient, mapping.scale, whole), mapping.reciprocal, quotient) == whole / mapping.scale);
        assert_true(decimal_value(&mapping, -integer) == -whole / mapping.scale);
    }
}

static void ordered_bits_sort_as_doubles_do(void **state)
{
    static const double ascending[] = {-INFINITY, -1e300, -1, -5e-324, -0.0, 0.0, 5e-324, 1, INFINITY};

    (void)state;
    for (size_t i = 1; i < COUNT_OF(ascending); i++) {
        int64_t ordered = bits_to_ordered(double_bits(ascending[i]));
        assert_true(bits_to_ordered(double_bits(ascending[i - 1])) < ordered);
        assert_int_equal(ordered_to_bits(ordered), double_bits(ascending[i]));
    }
}

static void varints_come_back_or_are_refused(void **state)
{
    static const uint8_t too_long[] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 2};
    uint8_t bytes[VARINT_MAX_BYTES];
    struct varint_reader overflowing = {too_long, too_long + sizeof too_long, false};

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t number = random_number();
        struct varint_reader whole = {bytes, varint_put(bytes, number), false}, cut = whole, limited = whole;
        cut.end--;
        assert_int_equal(varint_get(&whole, number), number);
        varint_get(&cut, UINT64_MAX);
        varint_get(&limited, number - 1);
        assert_true(!whole.invalid && cut.invalid && limited.invalid == (number > 0));
    }
    varint_get(&overflowing, UINT64_MAX);
    assert_true(overflowing.invalid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(zigzag_keeps_small_magnitudes_small),
        cmocka_unit_test(unpairing_is_exact_up_to_the_largest_ids),
        cmocka_unit_test(exact_division_agrees_with_the_processor),
        cmocka_unit_test(squeezed_keys_keep_their_order_and_come_back),
        cmocka_unit_test(a_corrected_product_equals_the_division),
        cmocka_unit_test(ordered_bits_sort_as_doubles_do),
        cmocka_unit_test(varints_come_back_or_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
