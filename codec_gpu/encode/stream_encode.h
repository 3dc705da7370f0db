/* Encodes an array of integers: takes out their common divisor, picks an order of differences from counts, and
 * writes the residuals as a leaf, as runs, or packed with patches. */
#ifndef CODEC_ENCODE_STREAM_ENCODE_H
#define CODEC_ENCODE_STREAM_ENCODE_H

#include "codec_gpu/encode/events_encode.h"

/* Rows that span less than this have second differences under 2^31 when zigzagged, as a narrow stream needs. */
#define NARROW_SPAN (UINT64_C(1) << 28)

/* Predictors are judged on one row in this many: a prime, so that it falls in step with few signals. */
#define PREDICTOR_STRIDE 7
/* An event takes several times as long to decode as a row, so events must save this much each. */
#define EVENT_PENALTY_EIGHTHS 20
/* Second differences take the GPU two more passes over the rows, so they must promise to save a bit in this many. */
#define SECOND_ORDER_MARGIN 2
/* Events are tried only where one code in this many is 0, or where the longest exceeds a leaf's bits a row by so many.
 */
#define SPARSE_PART 8
#define OUTLIER_BITS 2

TEAM_INLINE int64_t row_difference(const uint64_t *rows, uint32_t row)
{
    return (int64_t)(rows[TEAM_AT(row)] - rows[TEAM_AT(row - 1)]);
}

/* Whether the rows rise or fall by equal steps, as regular times do. Most others show at their ends that they do not.
 */
TEAM_INLINE bool steps_are_equal(const uint64_t *rows, uint32_t count, int64_t step)
{
    uint64_t differs = 0, expected = rows[0] + team_member() * (uint64_t)step;

    if (magnitude(step) > INT64_MAX / VECTOR_ROWS || rows[TEAM_AT(count - 1)] - rows[0] != (uint64_t)step * (count - 1))
        return false;
    TEAM_FOR_ROWS (row, at, count) {
        differs |= rows[at] ^ expected;
        expected += TEAM_SIZE * (uint64_t)step;
    }
    return !team_any(differs != 0);
}

/* The greatest common divisor of the rows' distances from the first, or 0 if all are equal. */
TEAM_INLINE uint64_t common_divisor(const uint64_t *rows, uint32_t count)
{
    uint64_t divisor = 0;
    struct exact_divider divider = {1, 0, 0}; /* divides nothing but 0 */

    TEAM_FOR_ALL (row, count) {
        uint64_t distance = row < count ? magnitude((int64_t)(rows[TEAM_AT(row)] - rows[0])) : 0;
        bool remains = !exact_divider_divides(&divider, distance);
        while (team_any(remains)) {
            divisor = greatest_common_divisor(team_pick(remains, distance), divisor);
            if (divisor == 1)
                return 1;
            divider = exact_divider_for(divisor);
            remains = !exact_divider_divides(&divider, distance);
        }
    }
    return divisor;
}

/* The medians of evenly spread samples of the rows, and of their differences. */
TEAM_INLINE void medians_sample(struct workspace *space, uint32_t count, int64_t medians[2])
{
    enum { SAMPLES = 15, ROOM = SAMPLES + 1 }; /* The sample that is left over lies above the others. */
    int64_t of_rows = INT64_MIN, of_differences = INT64_MIN;

    TEAM_FOR (sample, 2 * ROOM) {
        uint32_t order = sample / ROOM, number = sample % ROOM;
        uint32_t row = order + (2 * MIN(number, SAMPLES - 1U) + 1) * (count - order) / (2 * SAMPLES);
        uint64_t picked = space->rows[TEAM_AT(row)] - (order ? space->rows[TEAM_AT(row - 1)] : 0);
        space->samples[sample] = number < SAMPLES ? (int64_t)picked : INT64_MAX;
    }
    team_sync();
    TEAM_FOR (sample, 2 * ROOM) {
        const int64_t candidate = space->samples[sample], *others = space->samples + (sample - sample % ROOM);
        uint64_t below = 0;
        TEAM_LOADING
        for (size_t other = 0; other < ROOM; other++)
            below += others[other] < candidate;
        int64_t taken = below <= SAMPLES / 2 ? candidate : INT64_MIN;
        of_rows = MAX(of_rows, sample < ROOM ? taken : INT64_MIN);
        of_differences = MAX(of_differences, sample < ROOM ? INT64_MIN : taken);
    }
    team_sync();
    medians[0] = team_max(of_rows);
    medians[1] = team_max(of_differences);
}

/* A way to turn rows into codes. */
struct predictor {
    int64_t centre; /* what is taken from each row (order 0) or difference (order 1); the first difference (order 2) */
    uint32_t order;
    bool zigzag;
    bool sparse; /* many of its codes are 0 */
};

/* The code of a row, from that row and the two before it. Masks stand in for branches. */
TEAM_INLINE uint64_t predictor_code(struct predictor predictor, uint64_t earlier, uint64_t previous, uint64_t row,
                                    bool narrow)
{
    const uint64_t first = 0 - (uint64_t)(predictor.order > 0), second = 0 - (uint64_t)(predictor.order > 1);
    uint64_t residual =
        row - (previous & first) - ((previous - earlier) & second) - ((uint64_t)predictor.centre & ~second);
    int64_t sign = narrow && TEAM_SIZE > 1 ? (int32_t)residual >> 31 : (int64_t)residual >> 63;
    uint64_t code = residual ^ ((residual ^ residual << 1 ^ (uint64_t)sign) & (0 - (uint64_t)predictor.zigzag));

    return code_cut(code, narrow && TEAM_SIZE > 1);
}

struct extent {
    int64_t least, most;
};

TEAM_INLINE uint64_t extent_span(struct extent extent)
{
    return (uint64_t)extent.most - (uint64_t)extent.least;
}

/* Replaces the rows by their distances from the first, divided. */
TEAM_INLINE void rows_divide(uint64_t *rows, uint32_t count, uint64_t divisor)
{
    struct exact_divider divider = exact_divider_for(divisor);
    uint64_t first = rows[0];

    team_sync();
    TEAM_FOR_ROWS (row, at, count)
        rows[at] = (uint64_t)exact_divider_divide(&divider, (int64_t)(rows[at] - first));
    team_sync();
}

/* Finds the extents of two or more rows and of their differences. */
TEAM_INLINE void rows_measure(const uint64_t *rows, uint32_t count, struct extent *values, struct extent *differences)
{
    struct extent value = {(int64_t)rows[0], (int64_t)rows[0]}, difference = {INT64_MAX, INT64_MIN};

    TEAM_FOR (before, count - 1) {
        int64_t row = (int64_t)rows[TEAM_AT(before + 1)], step = row_difference(rows, before + 1);
        value.least = MIN(value.least, row);
        value.most = MAX(value.most, row);
        difference.least = MIN(difference.least, step);
        difference.most = MAX(difference.most, step);
    }
    values->least = team_min(value.least);
    values->most = team_max(value.most);
    differences->least = team_min(difference.least);
    differences->most = team_max(difference.most);
}

/* The same in 32 bits, which fails unless the rows lie near the first. */
TEAM_INLINE bool rows_measure_narrow(const uint64_t *rows, uint32_t count, struct extent *values,
                                     struct extent *differences)
{
    const uint64_t base = rows[0] - NARROW_SPAN, *seconds = rows + TEAM_AT(team_member() + 1) - team_member();
    int32_t least = NARROW_SPAN, most = NARROW_SPAN, least_step = INT32_MAX, most_step = INT32_MIN;
    uint64_t all = rows[TEAM_AT(count - 1)] - base;

    if (all >= 2 * NARROW_SPAN || magnitude((int64_t)rows[0]) > INT64_MAX / 2)
        return false;
    TEAM_FOR_ROWS (before, at, count - 1) {
        uint64_t height = seconds[at] - base;
        int32_t step = (int32_t)(seconds[at] - rows[at]);
        all |= height;
        least = MIN(least, (int32_t)height);
        most = MAX(most, (int32_t)height);
        least_step = MIN(least_step, step);
        most_step = MAX(most_step, step);
    }
    values->least = (int64_t)base + team_min32(least);
    values->most = (int64_t)base + team_max32(most);
    differences->least = team_min32(least_step);
    differences->most = team_max32(most_step);
    return !team_any(all >= 2 * NARROW_SPAN);
}

enum {
    PREDICTORS = 6,
    TALLY_NONZERO = 1 << 20, /* A tally holds the count of codes above 0 here, and their lengths' sum below. */
};

TEAM_INLINE void predictors_tally(const uint64_t *rows, uint32_t samples, uint32_t stride,
                                  const struct predictor candidates[PREDICTORS], uint32_t tallies[PREDICTORS],
                                  bool narrow)
{
    uint64_t sums[PREDICTORS] = {0};

    TEAM_FOR (sample, samples) {
        size_t row = (size_t)sample * stride;
        uint64_t earlier = rows[TEAM_AT(row)], previous = rows[TEAM_AT(row + 1)], own = rows[TEAM_AT(row + 2)];
        TEAM_UNROLL
        for (int i = 0; i < PREDICTORS; i++) {
            uint64_t code = predictor_code(candidates[i], earlier, previous, own, narrow);
            sums[i] += code_length(code, narrow) + (code ? TALLY_NONZERO : 0);
        }
    }
    TEAM_UNROLL
    for (int i = 0; i < PREDICTORS; i++)
        tallies[i] = (uint32_t)sums[i];
}

/* Estimates the size under each predictor from the bit lengths of its codes, and returns the best. */
TEAM_INLINE struct predictor predictor_choose(struct workspace *space, uint32_t count, struct extent values,
                                              struct extent differences)
{
    int64_t medians[2];

    medians_sample(space, count, medians);
    /* The first of equals wins, so the ones that decode fastest lead. */
    const struct predictor candidates[PREDICTORS] = {
        {values.least, 0, false, false}, {0, 1, true, false},          {differences.least, 1, false, false},
        {medians[1], 1, true, false},    {medians[0], 0, true, false}, {row_difference(space->rows, 1), 2, true, false},
    };
    uint32_t tallies[PREDICTORS], best_bits = UINT32_MAX;
    struct predictor best = candidates[0];
    uint32_t stride = count > 4 * VECTOR_BLOCKS ? PREDICTOR_STRIDE : 1, samples = (count - 2 + stride - 1) / stride;

    if (extent_span(values) < NARROW_SPAN)
        predictors_tally(space->rows, samples, stride, candidates, tallies, true);
    else
        predictors_tally(space->rows, samples, stride, candidates, tallies, false);
    TEAM_UNROLL
    for (int i = 0; i < PREDICTORS; i++) {
        uint32_t tally = team_sum(tallies[i]), nonzero = MIN(tally / TALLY_NONZERO * stride, count),
                 length_sum = tally % TALLY_NONZERO * stride;
        uint32_t bits = MIN(length_sum + count + nonzero / 2, events_estimate(count, nonzero, length_sum));
        if (!candidates[i].zigzag)
            bits = MIN(bits, count * bit_length(extent_span(candidates[i].order ? differences : values)));
        bits += candidates[i].order ? bit_length(zigzag_encode(candidates[i].centre)) : 0;
        bits += candidates[i].order == 2 ? count / SECOND_ORDER_MARGIN : 0;
        if (bits < best_bits) {
            best_bits = bits;
            best = candidates[i];
            best.sparse = nonzero < count - count / SPARSE_PART;
        }
    }
    return best;
}

/* Replaces the rows by their codes, from the last so that each still sees its predecessors. Zeros fill up the last
 * quad. Returns the length of the longest code. */
TEAM_INLINE uint32_t rows_to_codes(uint64_t *rows, uint32_t count, struct predictor predictor, bool narrow)
{
    const uint32_t quads = (count + QUAD_ROWS - 1) / QUAD_ROWS;
    uint64_t all = 0;

#if TEAM_SIZE == 1
    for (size_t row = count - 1; row >= 2; row--)
        all |= rows[row] = predictor_code(predictor, rows[row - 2], rows[row - 1], rows[row], narrow);
    for (size_t row = 2; row-- > 0;)
        all |= rows[row] = row < predictor.order ? 0 : predictor_code(predictor, 0, rows[0], rows[row], narrow);
    memset(rows + count, 0, ((size_t)quads * QUAD_ROWS - count) * sizeof *rows);
#else
    TEAM_FOR_ALL (back, quads) {
        uint32_t first = (quads - 1 - MIN(back, quads - 1)) * QUAD_ROWS, before = TEAM_AT(MAX(first, 2) - 2);
        uint64_t *quad = rows + TEAM_AT(first), codes[QUAD_ROWS];
        const uint64_t near[2 + QUAD_ROWS] = {rows[before], rows[before + 1], quad[0], quad[1], quad[2], quad[3]};
        TEAM_UNROLL
        for (uint32_t i = 0; i < QUAD_ROWS; i++) {
            uint64_t code = predictor_code(predictor, near[i], near[i + 1], near[i + 2], narrow);
            codes[i] = first + i - predictor.order < count - predictor.order ? code : 0;
            all |= codes[i];
        }
        team_sync();
        TEAM_UNROLL
        for (uint32_t i = 0; i < QUAD_ROWS && back < quads; i++)
            quad[i] = codes[i];
    }
    team_sync();
#endif
    return bit_length(team_or(all));
}

/* Counts the codes of each length above 0. */
TEAM_INLINE void lengths_count(struct workspace *space, uint32_t count, uint32_t longest)
{
    TEAM_FOR (length, longest + 1)
        space->length_counts[length] = 0;
    team_sync();
    if (TEAM_SIZE > 1 && longest <= NARROW_CODE_BITS) {
        uint32_t begin = team_member() * block_rows(count);
        BLOCK_FOR (at, begin, MIN(begin + block_rows(count), count))
            shared_increment(&space->length_counts[code_length(space->rows[at], true)]);
    } else {
        TEAM_FOR (row, count) {
            if (space->rows[TEAM_AT(row)] != 0)
                shared_increment(&space->length_counts[bit_length(space->rows[TEAM_AT(row)])]);
        }
    }
    team_sync();
}

/* Finds a packed width that beats `plan` when the high bits of longer codes move into events. At width 0 only events
 * are left, so a run of equal values or equal steps costs one pair of an amount and a length. */
TEAM_INLINE bool patches_choose(struct workspace *space, uint32_t count, struct leaf_plan *plan)
{
    uint32_t longer = 0, excess = 0, best_bits = plan->bits;
    bool chosen = false;

    lengths_count(space, count, plan->longest);
    TEAM_ROLLED
    for (uint32_t width = plan->longest; width-- > 0;) {
        longer += space->length_counts[width + 1];
        excess += longer;
        if (count * width + excess >= best_bits)
            continue;
        uint32_t bits = count * width + events_estimate(count, longer, excess) + longer * EVENT_PENALTY_EIGHTHS / 8;
        if (bits < best_bits && (longer < count || width > 0)) {
            best_bits = bits;
            *plan = leaf_plan_packed(count, width);
            chosen = true;
        }
    }
    return chosen;
}

TEAM_INLINE void stream_header_write(struct bit_writer *writer, const struct stream *stream)
{
    uint64_t first = zigzag_encode(stream->first), divisor = stream->divisor - 1, step = zigzag_encode(stream->step);
    uint32_t fields =
        stream->order << 3 | (uint32_t)stream->narrow << 2 | (uint32_t)stream->zigzag << 1 | stream->has_events;

    fields = (fields << LENGTH_BITS | bit_length(first)) << LENGTH_BITS | bit_length(divisor);
    writer_field(writer, fields << LENGTH_BITS | bit_length(step), STREAM_FIELD_BITS);
    writer_number(writer, first, bit_length(first));
    writer_number(writer, divisor, bit_length(divisor));
    writer_number(writer, step, bit_length(step));
}

struct stream_outcome {
    uint32_t end;  /* the position after the stream */
    uint64_t span; /* of the rows, in units of their divisor */
};

/* Encodes the first `count` of the workspace's rows, and destroys them. */
TEAM_FUNCTION struct stream_outcome stream_write(struct bit_writer writer, struct workspace *space, uint32_t count)
{
    struct stream stream = {0, 1, 0, 0, true, false, false, {0, 0, 0, 0, 0, 0, 0, 0}};
    struct stream_outcome outcome = {0, 0};
    struct leaf_plan plan = leaf_plan_packed(count, 0);

    team_sync();
    stream.first = (int64_t)space->rows[0];
    int64_t step = count > 1 ? row_difference(space->rows, 1) : 0;
    if (steps_are_equal(space->rows, count, step)) {
        stream.divisor = MAX(magnitude(step), 1);
        stream.order = step != 0;
        stream.step = (step > 0) - (step < 0);
        outcome.span = step ? count - 1 : 0;
    } else {
        uint64_t divisor = common_divisor(space->rows, count);
        struct extent values, differences;
        if (divisor > 1)
            rows_divide(space->rows, count, divisor);
        uint64_t origin = space->rows[0];
        if (!rows_measure_narrow(space->rows, count, &values, &differences))
            rows_measure(space->rows, count, &values, &differences);
        outcome.span = extent_span(values);
        stream.divisor = divisor;
        stream.narrow = outcome.span < NARROW_SPAN;
        stream.order = 1;
        stream.step = differences.least;
        if (extent_span(differences) > 0) {
            struct predictor predictor = predictor_choose(space, count, values, differences);
            stream.order = predictor.order;
            stream.zigzag = predictor.zigzag;
            stream.step = predictor.order ? predictor.centre : 0;
            stream.first = stream_value(&stream, predictor.order ? 0 : (int64_t)((uint64_t)predictor.centre - origin));
            uint32_t longest = stream.narrow ? rows_to_codes(space->rows, count, predictor, true)
                                             : rows_to_codes(space->rows, count, predictor, false);
            plan = leaf_plan(space, space->rows, count, longest, true);
            stream.has_events = (predictor.sparse || plan.bits + OUTLIER_BITS * count <= longest * count) &&
                                patches_choose(space, count, &plan);
        }
    }
    stream_header_write(&writer, &stream);
    outcome.end = writer.at = leaf_write(writer, space, space->rows, count, plan);
    if (stream.has_events) {
        uint32_t events = 0;
        TEAM_FOR_ALL (row, count) {
            uint64_t high = row < count ? space->rows[TEAM_AT(row)] >> plan.width : 0;
            events_add(space, &events, high != 0, row, high - 1);
        }
        outcome.end = events_write(writer, space, events);
    }
    return outcome;
}

#endif
