/* Pieces spelled out field by field, each in a sound form and in an impossible one that differs as little as it can.
 * That the sound form is accepted shows that the other is refused for the reason in its name. */
#ifndef TESTS_CODEC_IMPOSSIBLE_PIECES_H
#define TESTS_CODEC_IMPOSSIBLE_PIECES_H

#include "codec_gpu/format/vector.h"

/* All belong to a vector of two blocks, at the times 0, 2, ... 14. A mixed one holds the series 0 to 3. */
#define SPELLED_ROWS 8
#define SPELLED_LAST_TIME 14
#define SPELLED_LAST_SERIES 3
/* Zeros fill a piece up to this size, which is just too small for eight 64-bit codes. */
#define SPELLED_WORDS 16
#define SPELLED_MAX_FIELDS 28

struct field {
    uint64_t sound, impossible;
    uint32_t bits;
};

typedef struct field spelling[SPELLED_MAX_FIELDS];

enum piece_role { TIMES, KEYS, VALUES, INDEXES, DICTIONARY };

struct impossible_piece {
    const char *name;
    enum piece_role role;
    spelling fields;
};

/* clang-format off */
#define EITHER(sound, impossible, bits) {(sound), (impossible), (bits)}
#define FIELD(value, bits) EITHER(value, value, bits)

/* The three flags of a stream. */
enum { WIDE = 0, EVENTS = 1, ZIGZAG = 2, NARROW = 4, FLAG_BITS = 3 };
/* The two flags of numbers. */
enum { EXCEPTIONS = 1, CORRECTIONS = 2 };

#define NUMBERS(kind, repairs) FIELD(kind, MAPPING_KIND_BITS), FIELD(repairs, MAPPING_EXPONENT_BITS + 2)
#define DECIMALS NUMBERS(MAPPING_DECIMAL, 0)
#define RAW NUMBERS(MAPPING_RAW, 0)
#define FURTHER_CODE(kind) (MAPPING_RAW << MAPPING_EXPONENT_BITS | ((kind) - MAPPING_RAW))
#define FURTHER(kind) FIELD(FURTHER_CODE(kind), MAPPING_CODE_BITS), FIELD(0, 2)
#define EXPONENT(exponent) FIELD(exponent, MAPPING_EXPONENT_BITS)
#define SEVEN FIELD(3, LENGTH_BITS), FIELD(7, 3)
#define ON_LATTICE FIELD(LATTICE_CODE, MAPPING_CODE_BITS), FIELD(0, 2)
/* The bits of 1.0 and of LATTICE_LIMIT. */
#define ONE UINT64_C(0x3ff0000000000000)
#define LIMIT UINT64_C(0x7830000000000000)
#define WHOLE_NUMBERS ON_LATTICE, FIELD(ONE, 64), FIELD(0, 64), FIELD(0, 32)
#define WHOLE_DECIMALS WHOLE_NUMBERS, FIELD(0, MAPPING_CODE_BITS)
#define LENGTHS(first, divisor, step) FIELD(first, LENGTH_BITS), FIELD(divisor, LENGTH_BITS), FIELD(step, LENGTH_BITS)
#define STREAM_START(order, flags) FIELD(order, STREAM_ORDER_BITS), FIELD(flags, FLAG_BITS)
#define STREAM(flags) STREAM_START(0, flags), FIELD(0, 3 * LENGTH_BITS)
#define ZEROS FIELD(LEAF_ZERO, LEAF_CODING_BITS)
#define PACKED(width) FIELD(LEAF_PACKED, LEAF_CODING_BITS), FIELD((width) - 1, LEAF_WIDTH_BITS)
#define ENTROPY(coding, k) FIELD(coding, LEAF_CODING_BITS), FIELD(k, LEAF_WIDTH_BITS)
#define SELECTORS(bits) FIELD(bits, LEAF_SELECTOR_SIZE_BITS)
#define TOTAL(total) FIELD(total, LEAF_TOTAL_BITS)
#define APART(events) FIELD((events) - 1, ROWS_BITS), FIELD(0, 1)
#define PAIRED(events) FIELD((events) - 1, ROWS_BITS), FIELD(1, 1)
#define LAST_ROW_OR_NEXT APART(1), ZEROS, PACKED(4), EITHER(SPELLED_ROWS - 1, SPELLED_ROWS, 4)

/* What stands in the vector's other pieces. */
static const spelling plain_times = {STREAM_START(1, NARROW), LENGTHS(0, 0, 3), FIELD(4, 3), ZEROS};
static const spelling plain_values = {DECIMALS, STREAM(NARROW), ZEROS};
static const spelling plain_indexes = {STREAM(NARROW), ZEROS};
static const spelling three_entries = {FIELD(3 - 1, ROWS_BITS), DECIMALS, STREAM(NARROW), ZEROS};

static const struct impossible_piece impossible_pieces[] = {
    {"an order of 3", VALUES, {DECIMALS, EITHER(2, 3, STREAM_ORDER_BITS), FIELD(NARROW, FLAG_BITS)}},
    {"a step without an order", VALUES,
     {DECIMALS, EITHER(1, 0, STREAM_ORDER_BITS), FIELD(NARROW, FLAG_BITS), LENGTHS(0, 0, 2), FIELD(2, 2)}},
    {"a number of 65 bits", VALUES, {RAW, STREAM_START(0, WIDE), EITHER(64, 65, LENGTH_BITS)}},
    {"a divisor of 0", VALUES, {RAW, STREAM_START(0, WIDE), LENGTHS(0, 64, 0), EITHER(UINT64_MAX - 1, UINT64_MAX, 64)}},

    {"a width too large for a narrow stream", VALUES,
     {DECIMALS, STREAM(NARROW), FIELD(LEAF_PACKED, LEAF_CODING_BITS), EITHER(31 - 1, 32 - 1, LEAF_WIDTH_BITS)}},
    {"a leaf longer than its piece", VALUES,
     {RAW, STREAM(WIDE), FIELD(LEAF_PACKED, LEAF_CODING_BITS), EITHER(58 - 1, 59 - 1, LEAF_WIDTH_BITS)}},
    {"a selector that makes k too large", VALUES,
     {DECIMALS, STREAM(NARROW), ENTROPY(LEAF_RICE, 30), SELECTORS(2), TOTAL(0), EITHER(4, 8, LEAF_TOTAL_BITS),
      EITHER(1, 2, 2), FIELD(0, 2), FIELD(0xff, 8)}},
    {"a selector sum too large", VALUES,
     {DECIMALS, STREAM(NARROW), ENTROPY(LEAF_RICE, 0), SELECTORS(1), TOTAL(0), EITHER(4, 5, LEAF_TOTAL_BITS),
      FIELD(1, 2), FIELD(0xff, 8)}},
    {"a selector sum too small", VALUES,
     {RAW, STREAM(WIDE), ENTROPY(LEAF_RICE, 0), SELECTORS(1), TOTAL(0), EITHER(4, 3, LEAF_TOTAL_BITS),
      FIELD(1, 2), FIELD(0xff, 8)}},
    {"too few unary codes", VALUES,
     {DECIMALS, STREAM(NARROW), ENTROPY(LEAF_RICE, 2), SELECTORS(0), TOTAL(0), EITHER(0xff, 0xfb, 8)}},
    {"too many unary codes", VALUES,
     {DECIMALS, STREAM(NARROW), ENTROPY(LEAF_RICE, 2), SELECTORS(0), TOTAL(1), EITHER(0x0ff, 0x1ff, 9)}},
    {"a unary part longer than its codes", VALUES,
     {DECIMALS, STREAM(NARROW), ENTROPY(LEAF_RICE, 2), SELECTORS(0), TOTAL(1), EITHER(0x0ff, 0x1fe, 9)}},
    {"a unary part longer than its piece", VALUES,
     {DECIMALS, STREAM(NARROW), ENTROPY(LEAF_RICE, 2), SELECTORS(0), EITHER(0, 8191, LEAF_TOTAL_BITS), FIELD(0xff, 8)}},
    {"a class too large for its own block's k", VALUES,
     {DECIMALS, STREAM(NARROW), ENTROPY(LEAF_EXP_GOLOMB, 20), SELECTORS(3), TOTAL(5), TOTAL(UINT64_C(4) * 7), FIELD(7, 3),
      FIELD(0, 3), EITHER(0x1e0f, 0x00ff, 13)}},
    {"an Exp-Golomb class of 64", VALUES,
     {RAW, STREAM(WIDE), ENTROPY(LEAF_EXP_GOLOMB, 0), SELECTORS(0), EITHER(63, 64, LEAF_TOTAL_BITS), FIELD(0, 63),
      EITHER(0x1fe, 0x0ff, 9)}},

    {"more events than rows", VALUES,
     {DECIMALS, STREAM(NARROW | EVENTS), ZEROS, EITHER(SPELLED_ROWS - 1, SPELLED_ROWS, ROWS_BITS)}},
    {"an event past the last row", VALUES, {DECIMALS, STREAM(NARROW | EVENTS), ZEROS, LAST_ROW_OR_NEXT}},
    {"a paired event past the last row", VALUES,
     {DECIMALS, STREAM(NARROW | EVENTS), ZEROS, PAIRED(1), PACKED(8), EITHER(49, 64, 8)}},
    {"gaps that add up past the last row", VALUES,
     {RAW, STREAM(WIDE | EVENTS), ZEROS, APART(2), ZEROS, PACKED(4), EITHER(0x33, 0x34, 8)}},
    {"a gap that wraps round 32 bits", VALUES,
     {RAW, STREAM(WIDE | EVENTS), ZEROS, APART(1), ZEROS, PACKED(33), EITHER(1, (UINT64_C(1) << 32) + 1, 33)}},
    {"a Rice gap whose quotient wraps round 32 bits", VALUES,
     {RAW, STREAM(WIDE | EVENTS), ZEROS, APART(1), ZEROS, ENTROPY(LEAF_RICE, 31), SELECTORS(0),
      EITHER(0, 2, LEAF_TOTAL_BITS), EITHER(4, 1, 3)}},
    {"a gap that wraps round 64 bits", VALUES,
     {RAW, STREAM(WIDE | EVENTS), ZEROS, APART(2), ZEROS, PACKED(64), FIELD(3, 64), EITHER(0, UINT64_MAX - 1, 64)}},
    {"events with selectors", VALUES,
     {DECIMALS, STREAM(NARROW | EVENTS), ZEROS, APART(1), ENTROPY(LEAF_RICE, 0), EITHER(0, 1, LEAF_SELECTOR_SIZE_BITS),
      TOTAL(0), EITHER(1 << (LEAF_TOTAL_BITS + 1), 1, LEAF_TOTAL_BITS + 2)}},
    {"patches on a Rice leaf", VALUES,
     {DECIMALS, FIELD(0, STREAM_ORDER_BITS), EITHER(NARROW, NARROW | EVENTS, FLAG_BITS), LENGTHS(0, 0, 0),
      ENTROPY(LEAF_RICE, 0), SELECTORS(0), TOTAL(0), FIELD(0xff, 8)}},
    {"a correction past the last row", VALUES,
     {NUMBERS(MAPPING_DECIMAL, CORRECTIONS), STREAM(NARROW), ZEROS, LAST_ROW_OR_NEXT}},
    {"an exception past the last row", VALUES,
     {NUMBERS(MAPPING_DECIMAL, EXCEPTIONS), STREAM(NARROW), ZEROS, FIELD(0, 64), LAST_ROW_OR_NEXT}},

    {"a narrow sum too large", VALUES,
     {DECIMALS, STREAM(NARROW), PACKED(30), EITHER(NARROW_LIMIT - 1, NARROW_LIMIT, 30)}},
    {"a narrow sum too small", VALUES,
     {RAW, STREAM(NARROW | ZIGZAG), PACKED(30), EITHER(2 * NARROW_LIMIT - 3, 2 * NARROW_LIMIT - 1, 30)}},
    {"narrow steps that add up too far", VALUES,
     {DECIMALS, STREAM_START(1, NARROW), LENGTHS(0, 0, 30),
      EITHER(2 * (NARROW_LIMIT / 7), 2 * (NARROW_LIMIT / 7 + 1), 30)}},
    {"a narrow decimal too large", VALUES,
     {DECIMALS, STREAM_START(0, NARROW), LENGTHS(0, 40, 0), FIELD((DECIMAL_LIMIT >> 11) - 1, 40), PACKED(12),
      EITHER(2047, 2048, 12)}},
    {"a corrected decimal too large", VALUES,
     {NUMBERS(MAPPING_DECIMAL, CORRECTIONS), STREAM_START(0, NARROW), LENGTHS(0, 40, 0),
      FIELD((DECIMAL_LIMIT >> 11) - 1, 40), PACKED(12), EITHER(2047, 2048, 12)}},
    {"a wide decimal too large", VALUES,
     {DECIMALS, STREAM(WIDE), PACKED(52), EITHER(DECIMAL_LIMIT - 1, DECIMAL_LIMIT, 52)}},
    {"a float32 that is not finite", VALUES,
     {NUMBERS(MAPPING_FLOAT32, 0), STREAM(WIDE), PACKED(32), EITHER(FLOAT32_LIMIT, FLOAT32_LIMIT + 1, 32)}},

    {"an unknown code of the raw mapping", VALUES,
     {EITHER(FURTHER_CODE(MAPPING_KINDS - 1), FURTHER_CODE(MAPPING_KINDS), MAPPING_CODE_BITS), FIELD(0, 2), EXPONENT(3),
      SEVEN}},
    {"an unknown code of float32", VALUES,
     {EITHER(FURTHER_CODE(MAPPING_RATIO), LATTICE_CODE + 1, MAPPING_CODE_BITS), FIELD(0, 2), SEVEN}},
    {"a rescaled fraction", VALUES,
     {FURTHER(MAPPING_RESCALED), EITHER(22, 23, MAPPING_EXPONENT_BITS), FIELD(1, RESCALED_DETAIL_BITS), STREAM(NARROW)}},
    {"a first division by 1", VALUES,
     {FURTHER(MAPPING_RESCALED), EXPONENT(3), EITHER(2, 3, RESCALED_DETAIL_BITS), STREAM(NARROW)}},
    {"a second division by 1", VALUES, {FURTHER(MAPPING_RESCALED), EXPONENT(3), EITHER(1, 0, RESCALED_DETAIL_BITS)}},
    {"a rescaled decimal too large", VALUES,
     {FURTHER(MAPPING_RESCALED), EXPONENT(1), FIELD(RESCALED_PRODUCT, RESCALED_DETAIL_BITS), STREAM_START(0, NARROW),
      LENGTHS(0, 40, 0), FIELD((DECIMAL_LIMIT >> 11) - 1, 40), PACKED(12), EITHER(2047, 2048, 12)}},
    {"a denominator of 0", VALUES, {FURTHER(MAPPING_RATIO), FIELD(1, LENGTH_BITS), EITHER(1, 0, 1)}},
    {"a denominator of 33 bits", VALUES,
     {FURTHER(MAPPING_RATIO), FIELD(33, LENGTH_BITS), EITHER(UINT32_MAX, (UINT64_C(1) << 32) + 1, 33)}},
    {"a numerator too large", VALUES,
     {FURTHER(MAPPING_RATIO), SEVEN, STREAM(WIDE), PACKED(52), EITHER(DECIMAL_LIMIT - 1, DECIMAL_LIMIT, 52)}},
    {"a ratio rounded to no digits", VALUES, {FURTHER(MAPPING_ROUNDED_RATIO), EITHER(1, 0, MAPPING_EXPONENT_BITS), SEVEN}},
    {"a ratio rounded to 16 digits", VALUES,
     {FURTHER(MAPPING_ROUNDED_RATIO), EITHER(15, 16, MAPPING_EXPONENT_BITS), SEVEN}},
    {"a floating fraction", VALUES, {FURTHER(MAPPING_FLOATING), EITHER(22, 23, MAPPING_EXPONENT_BITS), SEVEN}},
    {"a least significand of 0", VALUES,
     {FURTHER(MAPPING_FLOATING), EXPONENT(0), FIELD(1, LENGTH_BITS), EITHER(1, 0, 1)}},
    /* 22 and 23, with 14 zeros. */
    {"a floating decimal too large", VALUES,
     {FURTHER(MAPPING_FLOATING), EXPONENT(0), SEVEN, STREAM(NARROW), PACKED(10), EITHER(22 + 14 * 63, 23 + 14 * 63, 10)}},
    {"a floating decimal beyond every scale", VALUES,
     {FURTHER(MAPPING_FLOATING), EXPONENT(0), SEVEN, STREAM_START(0, WIDE), LENGTHS(64, 0, 0),
      EITHER(0, UINT64_C(0x7ffe) << 48, 64)}},

    {"a step too long", VALUES, {ON_LATTICE, EITHER(LIMIT, LIMIT + 1, 64), FIELD(0, 64), FIELD(0, 39), STREAM(NARROW)}},
    {"an offset that is no number", VALUES,
     {ON_LATTICE, FIELD(ONE, 64), EITHER(LIMIT, UINT64_MAX, 64), FIELD(0, 39), STREAM(NARROW)}},
    {"a lattice on a lattice", VALUES,
     {WHOLE_NUMBERS, EITHER(FURTHER_CODE(MAPPING_RESCALED), LATTICE_CODE, MAPPING_CODE_BITS), EXPONENT(3),
      FIELD(1, RESCALED_DETAIL_BITS), STREAM(NARROW)}},
    {"wide points", VALUES, {WHOLE_DECIMALS, FIELD(0, STREAM_ORDER_BITS), EITHER(NARROW, WIDE, FLAG_BITS)}},
    {"a point past the lattice", VALUES,
     {WHOLE_DECIMALS, STREAM(NARROW), PACKED(17), EITHER(LATTICE_POINTS - 1, LATTICE_POINTS, 17)}},
    {"a point below 0", VALUES, {WHOLE_DECIMALS, STREAM_START(0, NARROW), LENGTHS(2, 0, 0), EITHER(2, 1, 2)}},
    {"residuals of order 3", VALUES, {WHOLE_DECIMALS, STREAM(NARROW), ZEROS, EITHER(2, 3, STREAM_ORDER_BITS)}},
    {"a residual that takes its point too far", VALUES,
     {WHOLE_DECIMALS, STREAM(NARROW), PACKED(1), FIELD(1, SPELLED_ROWS), STREAM_START(0, WIDE), LENGTHS(52, 0, 0),
      EITHER(2 * (DECIMAL_LIMIT - 2), 2 * (DECIMAL_LIMIT - 1), 52)}},
    /* Read as float32, the zeros that are the lattice's step and offset make an empty stream. */
    {"a dictionary on a lattice", DICTIONARY,
     {FIELD(3 - 1, ROWS_BITS), EITHER(LATTICE_CODE - 1, LATTICE_CODE, MAPPING_CODE_BITS), FIELD(0, 2), FIELD(0, 64),
      FIELD(0, 64), FIELD(0, 39), STREAM(NARROW)}},

    {"an index past the dictionary", INDEXES, {STREAM(NARROW), PACKED(2), EITHER(2, 3, 2)}},
    {"an index that a divisor takes past the dictionary", INDEXES,
     {STREAM_START(0, NARROW), LENGTHS(0, 1, 0), FIELD(2 - 1, 1), PACKED(2), EITHER(1, 2, 2)}},
    {"an index below 0", INDEXES, {STREAM_START(0, NARROW), LENGTHS(2, 0, 0), EITHER(2, 1, 2)}},
    {"an index that wraps round 32 bits", INDEXES,
     {STREAM_START(0, NARROW), LENGTHS(34, 0, 0), EITHER(0, UINT64_C(1) << 33, 34)}},
    {"wide indexes", INDEXES, {FIELD(0, STREAM_ORDER_BITS), EITHER(NARROW, WIDE, FLAG_BITS)}},
    {"more entries than the dictionary holds", DICTIONARY,
     {EITHER(2, VECTOR_ROWS - 1, ROWS_BITS), DECIMALS, STREAM(NARROW), PACKED(8)}},

    {"times out of order", TIMES, {STREAM(NARROW), PACKED(4), EITHER(0x02468ace, 0x02486ace, 32)}},
    {"a time twice", TIMES, {STREAM(WIDE), PACKED(4), EITHER(0x02468ace, 0x02268ace, 32)}},
    {"a first time that is not the directory's", TIMES, {STREAM(NARROW), PACKED(4), EITHER(0x02468ace, 0x12468ace, 32)}},
    {"a last time that is not the directory's", TIMES, {STREAM(NARROW), PACKED(4), EITHER(0x02468ace, 0x02468acf, 32)}},
    {"regular times that overshoot", TIMES, {STREAM_START(1, NARROW), LENGTHS(0, 0, 3), EITHER(4, 6, 3)}},

    {"series out of order", KEYS,
     {FIELD(0, LENGTH_BITS), FIELD(2, LENGTH_BITS), FIELD(3, 2), STREAM(NARROW), PACKED(2), EITHER(0x05af, 0x096f, 16)}},
    {"a last series that is not the directory's", KEYS,
     {FIELD(0, LENGTH_BITS), FIELD(2, LENGTH_BITS), FIELD(3, 2), STREAM(NARROW), PACKED(2), EITHER(0x05af, 0x05aa, 16)}},
    {"a metric of 33 bits", KEYS,
     {FIELD(33, LENGTH_BITS), EITHER(0, UINT64_C(1) << 32, 33), FIELD(2, LENGTH_BITS), FIELD(3, 2), STREAM(NARROW),
      PACKED(2), FIELD(0x05af, 16)}},
};
/* clang-format on */

#endif
