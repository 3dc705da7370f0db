/* The format's arithmetic, which host and device share. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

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
        struct mapping mapping = round % 2
                                     ? mapping_make(MAPPING_DECIMAL, (uint32_t)random_below(FRACTION_MAX_EXPONENT + 1))
                                     : mapping_ratio((uint32_t)random_number() | 1, 0);
        int64_t integer = (int64_t)(random_bits() >> (13 + random_below(2) * random_below(50)));
        double whole = (double)integer, quotient = whole * mapping.reciprocal;
        assert_true(fma(fma(-quotient, mapping.scale, whole), mapping.reciprocal, quotient) == whole / mapping.scale);
        assert_true(decimal_value(&mapping, -integer) == -whole / mapping.scale);
    }
}

static double value_of(struct mapping mapping, int64_t integer)
{
    assert_true(mapping_accepts(&mapping, integer));
    return bits_double(mapping_decode(&mapping, integer));
}

static void rescaled_decimals_are_what_programs_compute(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t integer = (int64_t)random_bits() >> (13 + random_below(50));
        assert_true(value_of(mapping_rescaled(3, RESCALED_PRODUCT), integer) == (double)integer * 0.001);
        assert_true(value_of(mapping_rescaled(3, 2), integer) == (double)integer / 10 / 100);
        assert_true(value_of(mapping_rescaled(22, 6), integer) == (double)integer / 1e16 / 1e6);
    }
}

/* A denominator with no factor 2 or 5 leaves no ties, and one this small leaves nothing near a tie. */
static void rounded_ratios_are_what_printf_gives(void **state)
{
    (void)state;
    for (int round = 0; round < ROUNDS / 4; round++) {
        int digits = 6 + (int)random_below(7);
        int64_t integer = (int64_t)random_bits() >> (44 + random_below(20));
        double denominator = (double)(3 + 10 * random_below(10));
        char text[32];

        (void)snprintf(text, sizeof text, "%.*g", digits, (double)integer / denominator);
        assert_true(value_of(mapping_ratio(denominator, (uint32_t)digits), integer) == strtod(text, NULL));
    }
}

static void floating_decimals_are_counted_in_order(void **state)
{
    static const uint32_t least_significands[] = {1, 10, 77, 800};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(least_significands); i++) {
        const int64_t least = least_significands[i];
        const struct mapping mapping = mapping_floating(7, (uint32_t)least);
        int64_t ordinal = 0, significand = 0, found = 0;
        char text[48];

        for (int64_t power = 1; significand * power < DECIMAL_LIMIT; ordinal++) {
            (void)snprintf(text, sizeof text, "%" PRId64 "e-7", significand * power);
            double value = strtod(text, NULL);
            assert_true(value_of(mapping, ordinal) == value && value_of(mapping, -ordinal) == -value);
            if (significand * power < DECIMAL_LIMIT / 2) {
                assert_true(mapping_encode(&mapping, double_bits(-value), &found));
                assert_int_equal(found, -ordinal);
            }
            if (++significand == 10 * least) {
                significand = least;
                power *= 10;
            }
        }
        assert_false(mapping_accepts(&mapping, ordinal) || mapping_accepts(&mapping, -ordinal));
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
        cmocka_unit_test(rescaled_decimals_are_what_programs_compute),
        cmocka_unit_test(rounded_ratios_are_what_printf_gives),
        cmocka_unit_test(floating_decimals_are_counted_in_order),
        cmocka_unit_test(ordered_bits_sort_as_doubles_do),
        cmocka_unit_test(varints_come_back_or_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
