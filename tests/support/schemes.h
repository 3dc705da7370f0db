/* Tells how a vector's values are coded. */
#ifndef TESTS_SUPPORT_SCHEMES_H
#define TESTS_SUPPORT_SCHEMES_H

#include "codec_gpu/format/vector.h"

/* The choices that the headers of a vector's values show. */
enum scheme {
    DECIMAL = 1 << MAPPING_DECIMAL,
    DECIMAL_FLOAT32 = 1 << MAPPING_DECIMAL_FLOAT32,
    FLOAT32 = 1 << MAPPING_FLOAT32,
    RAW = 1 << MAPPING_RAW,
    NO_CODES = RAW << 1, /* this and the next three follow `enum leaf_coding` */
    PACKED = NO_CODES << LEAF_PACKED,
    RICE = NO_CODES << LEAF_RICE,
    EXP_GOLOMB = NO_CODES << LEAF_EXP_GOLOMB,
    ORDER_0 = EXP_GOLOMB << 1,
    ORDER_1 = ORDER_0 << 1,
    ORDER_2 = ORDER_1 << 1,
    NARROW = ORDER_2 << 1,
    WIDE = NARROW << 1,
    DIVISOR = WIDE << 1,
    SELECTORS = DIVISOR << 1,
    NO_EVENTS = SELECTORS << 1,
    EVENTS_APART = NO_EVENTS << 1,
    EVENTS_PAIRED = EVENTS_APART << 1,
    CORRECTIONS = EVENTS_PAIRED << 1,
    EXCEPTIONS = CORRECTIONS << 1,
    DICTIONARY = EXCEPTIONS << 1,
    FORMAT_1_SCHEMES = (DICTIONARY << 1) - 1,
    RESCALED = DICTIONARY << 1, /* this and the next three follow `enum mapping_kind` */
    RATIO = RESCALED << 1,
    ROUNDED_RATIO = RATIO << 1,
    FLOATING = ROUNDED_RATIO << 1,
    LATTICE = FLOATING << 1,
    EVERY_SCHEME = (LATTICE << 1) - 1,
};

unsigned schemes_of(const uint8_t *chunk, const struct vector *vector);

#endif
