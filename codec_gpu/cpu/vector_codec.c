/* Encodes and decodes one vector. The build compiles this file once for each variant that CPU_VARIANT names. */
#include "codec_gpu/cpu/stream_decode.h"
#include "codec_gpu/encode/vector_encode.h"

static void encode(struct workspace *space, const struct encoder *encoder, uint32_t first)
{
    for (enum encode_stage stage = 0; stage < ENCODE_STAGES; stage++) {
        for (uint32_t i = 0; i < encoder->drafts[first].strip; i++)
            draft_encode(space, encoder, stage, first + i);
    }
}

static bool series_decode(const uint8_t *chunk, const struct vector *vector, uint64_t *series)
{
    struct bit_reader reader = reader_open(chunk, vector->keys_at, vector->values_at);
    struct key_grid grid = key_grid_read(&reader);
    struct stream stream = stream_read(&reader, vector->rows);

    if (!stream_decode(&reader, &stream, vector->rows, series))
        return false;
    for (uint32_t row = 0; row < vector->rows; row++)
        series[row] = key_expand(grid, series[row]);
    return series[0] == vector->first_series && series[vector->rows - 1] == vector->last_series;
}

/* Whether the rows ascend strictly by series and time, and span exactly the times that the directory states. */
static bool keys_in_order(const struct vector *vector, const uint64_t *series, const uint64_t *offsets)
{
    uint32_t rows = vector->rows;
    uint64_t least = offsets[0], most = offsets[rows - 1], disorder = 0;

    if (vector_is_mixed(vector)) {
        most = offsets[0];
        for (uint32_t row = 1; row < rows; row++) {
            disorder |=
                series[row] < series[row - 1] || (series[row] == series[row - 1] && offsets[row] <= offsets[row - 1]);
            least = MIN(least, offsets[row]);
            most = MAX(most, offsets[row]);
        }
    } else {
        for (uint32_t row = 1; row < rows; row++)
            disorder |= offsets[row] <= offsets[row - 1];
    }
    return !disorder && least == 0 && most == time_offset(vector->first_time, vector->last_time);
}

static bool decode_keys(const uint8_t *chunk, const struct vector *vector, uint64_t *series, int64_t *times)
{
    struct bit_reader reader = reader_open(chunk, vector->times_at, vector->times_end);
    struct stream stream = stream_read(&reader, vector->rows);
    uint64_t *offsets = (uint64_t *)times;
    int64_t first_time = vector->first_time;

    if (!stream_decode(&reader, &stream, vector->rows, offsets) ||
        (vector_is_mixed(vector) && !series_decode(chunk, vector, series)) || !keys_in_order(vector, series, offsets))
        return false;
    for (uint32_t row = 0; row < vector->rows; row++)
        times[row] = time_at_offset(first_time, offsets[row]);
    return true;
}

/* Replaces integers by the bits of their values. `kind` is a constant, which leaves the loop without branches. */
CODEC_INLINE bool integers_to_bits(struct mapping mapping, uint32_t kind, uint64_t *integers, uint32_t count)
{
    uint64_t refused = 0;

    mapping.kind = kind;
    for (uint32_t row = 0; row < count; row++) {
        refused |= !mapping_accepts(&mapping, (int64_t)integers[row]);
        integers[row] = mapping_decode(&mapping, (int64_t)integers[row]);
    }
    return !refused;
}

/* Decodes numbers whose two headers were just read. */
static bool numbers_decode(struct bit_reader *reader, const struct numbers *numbers, const struct stream *stream,
                           uint32_t count, uint64_t *bits)
{
    struct mapping mapping = numbers->mapping;
    struct event_list events;

    if (!stream_decode(reader, stream, count, bits) ||
        !(mapping.kind == MAPPING_DECIMAL ? integers_to_bits(mapping, MAPPING_DECIMAL, bits, count)
                                          : integers_to_bits(mapping, mapping.kind, bits, count)))
        return false;
    if (numbers->has_corrections) {
        if (!events_decode(reader, count, &events))
            return false;
        for (uint32_t i = 0; i < events.count; i++)
            bits[events.rows[i]] = correction_apply(bits[events.rows[i]], events.amounts[i]);
    }
    if (numbers->has_exceptions) {
        uint64_t base = reader_number(reader, 64);
        if (!events_decode(reader, count, &events))
            return false;
        for (uint32_t i = 0; i < events.count; i++)
            bits[events.rows[i]] = base + events.amounts[i];
    }
    return true;
}

static bool dictionary_decode(const uint8_t *chunk, const struct vector *vector, struct bit_reader *reader,
                              uint64_t *bits)
{
    uint64_t entries[VECTOR_ROWS];
    uint32_t rows = vector->rows, count;
    struct stream stream = stream_read(reader, rows);

    if (!stream.narrow || !stream_decode(reader, &stream, rows, bits))
        return false;
    *reader = dictionary_open(chunk, vector, &count);
    struct numbers numbers = numbers_read(reader);
    stream = stream_read(reader, count);
    if (!numbers_decode(reader, &numbers, &stream, count, entries))
        return false;
    for (uint32_t row = 0; row < rows; row++) {
        if (bits[row] >= count)
            return false;
        bits[row] = entries[bits[row]];
    }
    return true;
}

static bool decode_values(const uint8_t *chunk, const struct vector *vector, struct decoded_values *values)
{
    struct bit_reader reader = reader_open(chunk, vector->values_at, vector->values_end);
    int32_t least, most;

    values->narrow_decimal = false;
    if (vector->dictionary_at)
        return dictionary_decode(chunk, vector, &reader, values->bits);

    struct numbers numbers = numbers_read(&reader);
    values->mapping = numbers.mapping;
    values->stream = stream_read(&reader, vector->rows);
    values->narrow_decimal = numbers_are_narrow_decimals(&numbers, &values->stream);
    if (!values->narrow_decimal)
        return numbers_decode(&reader, &numbers, &values->stream, vector->rows, values->bits);
    return narrow_sums_decode(&reader, &values->stream, vector->rows, values->sums, &least, &most) &&
           narrow_decimals_fit(&values->stream, &values->mapping, least, most);
}

static void values_to_bits(const struct decoded_values *values, uint32_t rows, uint64_t *bits)
{
    if (values->narrow_decimal) {
        sums_to_integers(&values->stream, values->sums, rows, bits);
        integers_to_bits(values->mapping, MAPPING_DECIMAL, bits, rows);
    } else {
        memmove(bits, values->bits, rows * sizeof *bits);
    }
}

#define VARIANT_TABLE(variant) VARIANT_TABLE_NAMED(variant)
#define VARIANT_TABLE_NAMED(variant)                                                                                   \
    const struct cpu_codec cpu_codec_##variant = {#variant, encode, decode_keys, decode_values, values_to_bits}

VARIANT_TABLE(CPU_VARIANT);
