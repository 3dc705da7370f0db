/* Reads the headers of a vector's values. */
#include "tests/support/schemes.h"

unsigned schemes_of(const uint8_t *chunk, const struct vector *vector)
{
    struct bit_reader reader = reader_open(chunk, vector->values_at, vector->values_end);
    unsigned schemes = DICTIONARY;

    if (!vector->dictionary_at) {
        struct numbers numbers = numbers_read(&reader);
        uint32_t kind = numbers.mapping.kind;
        schemes = (kind <= MAPPING_RAW ? DECIMAL << kind : RESCALED << (kind - MAPPING_RESCALED)) |
                  (numbers.on_lattice ? LATTICE : 0) | (numbers.has_corrections ? CORRECTIONS : 0) |
                  (numbers.has_exceptions ? EXCEPTIONS : 0);
    }
    struct stream stream = stream_read(&reader, vector->rows);
    schemes |= NO_CODES << stream.leaf.coding | ORDER_0 << stream.order | (stream.narrow ? NARROW : WIDE) |
               (stream.divisor > 1 ? DIVISOR : 0) | (stream.leaf.selector_bits ? SELECTORS : 0);
    if (!stream.has_events)
        return schemes | NO_EVENTS;
    return schemes | (events_read(&reader, vector->rows).paired ? EVENTS_PAIRED : EVENTS_APART);
}
