/* Decodes a vector's values on the CPU. */
#ifndef CODEC_CPU_VALUES_DECODE_H
#define CODEC_CPU_VALUES_DECODE_H

#include "codec_gpu/cpu/stream_decode.h"
#include "codec_gpu/format/chunk.h"

/* Replaces integers by the bits of their values. */
CODEC_INLINE bool integers_to_bits(struct mapping mapping, uint64_t *integers, uint32_t count)
{
    uint64_t refused = 0;

    for (uint32_t row = 0; row < count; row++) {
        refused |= !mapping_accepts(&mapping, (int64_t)integers[row]);
        integers[row] = mapping_decode(&mapping, (int64_t)integers[row]);
    }
    return !refused;
}

CODEC_INLINE void mapped_sums_write(struct stream stream, struct mapping mapping, const int32_t *sums, uint32_t count,
                                    uint64_t *restrict bits)
{
    if (stream.divisor == 1) { /* Few processors multiply 64-bit lanes quickly. */
        for (uint32_t row = 0; row < count; row++)
            bits[row] = mapping_decode(&mapping, (int64_t)((uint64_t)stream.first + (uint64_t)sums[row]));
    } else {
        for (uint32_t row = 0; row < count; row++)
            bits[row] = mapping_decode(&mapping, stream_value(&stream, sums[row]));
    }
}

/* The sums have passed narrow_decimals_fit, so no row needs a check. */
static void sums_to_bits(const struct stream *stream, struct mapping mapping, const int32_t *sums, uint32_t count,
                         uint64_t *bits)
{
    MAPPING_SWITCH(mapping, mapped_sums_write(*stream, mapping, sums, count, bits))
}

/* Whether a stream's integers are all below `count`. */
static bool indexes_fit(const struct stream *stream, const struct sums_summary *summary, const int32_t *sums,
                        uint32_t rows, uint32_t count)
{
    bool fit = true;

    /* With a divisor of 1 the indexes lie between those of the extreme sums, which are too close to wrap around. */
    if (stream->divisor == 1)
        return (uint64_t)stream_value(stream, summary->least) < count &&
               (uint64_t)stream_value(stream, summary->most) < count;
    for (uint32_t row = 0; row < rows; row++)
        fit &= (uint64_t)stream_value(stream, sums[row]) < count;
    return fit;
}

CODEC_INLINE void points_add(struct lattice lattice, struct mapping mapping, const struct stream *points,
                             const int32_t *sums, uint32_t count, uint64_t *restrict integers)
{
    uint32_t first = (uint32_t)points->first, divisor = (uint32_t)points->divisor;

    for (uint32_t row = 0; row < count; row++)
        integers[row] += (uint64_t)lattice_integer(&lattice, &mapping, first + divisor * (uint32_t)sums[row]);
}

/* Decodes the integers of numbers on a lattice, whose stream of points has just had its header read. */
static bool lattice_decode(struct bit_reader *reader, const struct numbers *numbers, const struct stream *points,
                           uint32_t count, uint64_t *integers)
{
    int32_t sums[VECTOR_ROWS + ROWS_SLACK] ROWS_ALIGNED;
    struct mapping mapping = numbers->mapping;
    struct sums_summary summary;

    if (!points->narrow || !narrow_sums_decode(reader, points, count, sums, &summary) ||
        !indexes_fit(points, &summary, sums, count, LATTICE_POINTS))
        return false;
    struct stream residuals = stream_read(reader, count);
    if (!stream_decode(reader, &residuals, count, integers))
        return false;
    MAPPING_SWITCH(mapping, points_add(numbers->lattice, mapping, points, sums, count, integers))
    return true;
}

/* Decodes a stream whose header was just read, and maps its integers. */
static bool mapped_decode(struct bit_reader *reader, const struct numbers *numbers, const struct stream *stream,
                          uint32_t count, uint64_t *bits)
{
    struct mapping mapping = numbers->mapping;
    bool accepted;

    if (numbers->on_lattice) {
        if (!lattice_decode(reader, numbers, stream, count, bits))
            return false;
    } else if (stream->narrow) {
        int32_t sums[VECTOR_ROWS + ROWS_SLACK] ROWS_ALIGNED;
        struct sums_summary summary;
        if (!narrow_sums_decode(reader, stream, count, sums, &summary))
            return false;
        if (narrow_decimals_fit(stream, &mapping, summary.least, summary.most)) {
            sums_to_bits(stream, mapping, sums, count, bits);
            return true;
        }
        sums_to_integers(stream, sums, count, bits);
    } else if (!stream_decode(reader, stream, count, bits)) {
        return false;
    }
    MAPPING_SWITCH(mapping, accepted = integers_to_bits(mapping, bits, count))
    return accepted;
}

/* Decodes numbers whose two headers were just read. */
static bool numbers_decode(struct bit_reader *reader, const struct numbers *numbers, const struct stream *stream,
                           uint32_t count, uint64_t *bits)
{
    struct event_list events;

    if (!mapped_decode(reader, numbers, stream, count, bits))
        return false;
    if (numbers->has_corrections) {
        if (!events_decode(reader, count, false, &events))
            return false;
        for (uint32_t i = 0; i < events.count; i++)
            bits[events.rows[i]] = correction_apply(bits[events.rows[i]], events.amounts[i]);
    }
    if (numbers->has_exceptions) {
        uint64_t base = reader_number(reader, 64);
        if (!events_decode(reader, count, false, &events))
            return false;
        for (uint32_t i = 0; i < events.count; i++)
            bits[events.rows[i]] = base + events.amounts[i];
    }
    return true;
}

/* These two give the entries that a stream's sums stand for. The compiler would build each register from single loads,
 * which Intel's processors do at half the speed of a gather. */
static void bits_look_up(uint32_t first, uint32_t divisor, const int32_t *sums, size_t rows, const uint64_t *entries,
                         uint64_t *restrict found)
{
    size_t row = 0;

#if LANE_COUNT == 16
    for (; row + WIDE_LANE_COUNT <= rows; row += WIDE_LANE_COUNT) {
        const __m256i places = _mm512_castsi512_si256((__m512i)(lanes_load(sums + row) * divisor + first));
        lanes_store(found + row, (lanes)_mm512_i32gather_epi64(places, entries, sizeof *entries));
    }
#endif
    for (; row < rows; row++)
        found[row] = entries[first + divisor * (uint32_t)sums[row]];
}

static void sums_look_up(uint32_t first, uint32_t divisor, const int32_t *sums, size_t rows, const int32_t *entries,
                         int32_t *restrict found)
{
    size_t row = 0;

#if LANE_COUNT == 16
    for (; row + LANE_COUNT <= rows; row += LANE_COUNT)
        lanes_store(found + row, (lanes)_mm512_i32gather_epi32((__m512i)(lanes_load(sums + row) * divisor + first),
                                                               entries, sizeof *entries));
#endif
    for (; row < rows; row++)
        found[row] = entries[first + divisor * (uint32_t)sums[row]];
}

/* If the entries are narrow decimals, so are the rows. */
static bool dictionary_decode(const uint8_t *chunk, const struct vector *vector, struct bit_reader *reader,
                              struct decoded_values *values)
{
    int32_t sums[VECTOR_ROWS + ROWS_SLACK] ROWS_ALIGNED, entry_sums[VECTOR_ROWS + ROWS_SLACK] ROWS_ALIGNED;
    uint64_t entries[VECTOR_ROWS] ROWS_ALIGNED;
    struct sums_summary summary;
    uint32_t count;
    struct stream indexes = stream_read(reader, vector->rows);

    if (!indexes.narrow || !narrow_sums_decode(reader, &indexes, vector->rows, sums, &summary))
        return false;
    *reader = dictionary_open(chunk, vector, &count);
    struct numbers numbers = numbers_read(reader);
    struct stream stream = stream_read(reader, count);
    if (numbers.on_lattice || !indexes_fit(&indexes, &summary, sums, vector->rows, count))
        return false;

    struct bit_reader again = *reader;
    if (numbers_are_narrow_decimals(&numbers, &stream) &&
        narrow_sums_decode(&again, &stream, count, entry_sums, &summary) &&
        narrow_decimals_fit(&stream, &numbers.mapping, summary.least, summary.most)) {
        sums_look_up((uint32_t)indexes.first, (uint32_t)indexes.divisor, sums, vector->rows, entry_sums, values->sums);
        values->narrow_decimal = true;
        values->mapping = numbers.mapping;
        values->stream = stream;
        values->summary = sums_summarize(values->sums, vector->rows);
        return true;
    }
    if (!numbers_decode(reader, &numbers, &stream, count, entries))
        return false;
    bits_look_up((uint32_t)indexes.first, (uint32_t)indexes.divisor, sums, vector->rows, entries, values->bits);
    return true;
}

#define CACHE_LINE_BYTES 64

/* A scan's next chunk mostly lies one full chunk further on in the map, and its checksum would have to wait for memory.
 * Each vector therefore prefetches as many bytes of that chunk as its own values take. A wrong guess costs only
 * bandwidth, since a prefetch cannot fault. */
CODEC_INLINE void next_chunk_prefetch(const uint8_t *chunk, const struct vector *vector)
{
    enum { FOR_READING = 0, SECOND_LEVEL = 2 };
    const size_t line_words = CACHE_LINE_BYTES / sizeof(uint32_t);

    for (size_t word = vector->values_at; word < vector->values_end; word += line_words) {
        uintptr_t ahead = (uintptr_t)chunk + CHUNK_MAX_BYTES + word * sizeof(uint32_t); /* outside the chunk */
        __builtin_prefetch((const void *)ahead, FOR_READING, SECOND_LEVEL); /* NOLINT(performance-no-int-to-ptr) */
    }
}

/* Decodes a vector's values. The sums of narrow decimals go to `sums`, which may be NULL. */
static bool values_take(const uint8_t *chunk, const struct vector *vector, int32_t *sums, struct decoded_values *values)
{
    struct bit_reader reader = reader_open(chunk, vector->values_at, vector->values_end);

    next_chunk_prefetch(chunk, vector);
    values->rows = vector->rows;
    values->narrow_decimal = false;
    if (vector->dictionary_at)
        return dictionary_decode(chunk, vector, &reader, values);

    struct numbers numbers = numbers_read(&reader);
    values->mapping = numbers.mapping;
    values->stream = stream_read(&reader, vector->rows);
    values->narrow_decimal = numbers_are_narrow_decimals(&numbers, &values->stream);
    if (!values->narrow_decimal) {
        const struct numbers copy = numbers; /* so that the usual case keeps the other in registers */
        return numbers_decode(&reader, &copy, &values->stream, vector->rows, values->bits);
    }
    return narrow_sums_decode(&reader, &values->stream, vector->rows, sums, &values->summary) &&
           narrow_decimals_fit(&values->stream, &values->mapping, values->summary.least, values->summary.most);
}

static bool decode_values(const uint8_t *chunk, const struct vector *vector, struct decoded_values *values)
{
    return values_take(chunk, vector, values->sums, values);
}

static bool summarize_values(const uint8_t *chunk, const struct vector *vector, struct decoded_values *values)
{
    return values_take(chunk, vector, NULL, values);
}

static void values_to_bits(const struct decoded_values *values, uint32_t rows, uint64_t *bits)
{
    if (!values->narrow_decimal) {
        memmove(bits, values->bits, rows * sizeof *bits);
    } else if (values->summary.least < values->summary.most) {
        sums_to_bits(&values->stream, values->mapping, values->sums, rows, bits);
    } else { /* Much of what a server reports is constant. */
        const uint64_t constant =
            double_bits(decimal_value(&values->mapping, stream_value(&values->stream, values->summary.least)));
        for (size_t row = 0; row < rows; row++)
            bits[row] = constant;
    }
}

#endif
