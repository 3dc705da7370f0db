/* Encodes vectors of sorted rows into pieces: times, series keys, dictionaries, values and remainders. */
#ifndef CODEC_ENCODE_VECTOR_ENCODE_H
#define CODEC_ENCODE_VECTOR_ENCODE_H

#include "codec_gpu/encode/bounds_encode.h"
#include "codec_gpu/encode/dictionary_encode.h"
#include "codec_gpu/encode/lattice_encode.h"
#include "codec_gpu/encode/vector_plan.h"
#include "codec_gpu/format/vector.h"

TEAM_INLINE bool times_match(const int64_t *times, const int64_t *others, uint32_t count)
{
    uint64_t differs = 0;

    if (times[count - 1] != others[count - 1])
        return false;
    TEAM_FOR_LOADS (row, count)
        differs |= (uint64_t)(times[row] ^ others[row]);
    return !team_any(differs != 0);
}

TEAM_INLINE struct extent times_extent(const int64_t *times, const struct vector_plan *plan)
{
    struct extent extent = {times[0], times[plan->rows - 1]};

    if (plan->mixed) {
        TEAM_FOR (row, plan->rows) {
            extent.least = MIN(extent.least, times[row]);
            extent.most = MAX(extent.most, times[row]);
        }
        extent.least = team_min(extent.least);
        extent.most = team_max(extent.most);
    }
    return extent;
}

/* Encodes integers as their distances from a base. */
TEAM_FUNCTION uint32_t offsets_encode(struct workspace *space, const int64_t *integers, uint32_t count, int64_t base,
                                      uint32_t *words)
{
    struct bit_writer writer = writer_open(words, PIECE_MAX_WORDS(count));

    rows_load(space, (const uint64_t *)integers, count);
    TEAM_FOR (row, count)
        space->rows[TEAM_AT(row)] -= (uint64_t)base;
    writer.at = stream_write(writer, space, count).end;
    return writer_words(&writer);
}

TEAM_INLINE uint32_t keys_encode(struct workspace *space, const uint64_t *series, uint32_t count, uint32_t *words)
{
    struct bit_writer writer = writer_open(words, PIECE_MAX_WORDS(count));
    int64_t least = UINT32_MAX, most = 0;

    TEAM_FOR (row, count) {
        least = MIN(least, (int64_t)series_metric(series[row]));
        most = MAX(most, (int64_t)series_metric(series[row]));
    }
    least = team_min(least);
    struct key_grid grid = {(uint64_t)(team_max(most) - least) + 1, (uint32_t)least};

    writer_sized_number(&writer, grid.first_metric);
    writer_sized_number(&writer, grid.metrics - 1);
    team_sync();
    TEAM_FOR (row, count)
        space->rows[TEAM_AT(row)] = key_squeeze(grid, series[row]);
    writer.at = stream_write(writer, space, count).end;
    return writer_words(&writer);
}

TEAM_INLINE bool remainders_any(const int64_t *remainders, uint32_t count)
{
    int64_t any = 0;

    TEAM_FOR (row, count)
        any |= remainders[row];
    return team_any(any != 0);
}

TEAM_FUNCTION struct coded_piece piece_emit(const struct encoder *encoder, const uint32_t *words, uint32_t count)
{
    struct coded_piece piece = {team_claim(encoder->output_words, count), count};
    uint32_t *output = encoder->output + piece.at;

    TEAM_FOR_LOADS (word, count)
        output[word] = scratch_load(&words[word]);
    team_sync();
    return piece;
}

/* Writes the values that the workspace's rows hold as numbers, to `*words`. If they are smaller on a lattice, it points
 * `*words` at `spare`, where they then are. */
TEAM_INLINE struct numbers_outcome values_write(uint32_t **words, uint32_t *spare, struct workspace *space,
                                                const uint64_t *values, uint32_t count, uint32_t distinct)
{
    enum { RAW_HEADER_BITS = 128 };
    struct bit_writer writer = writer_open(*words, PIECE_MAX_WORDS(count));
    struct mapping mapping = mapping_choose(space->rows, count, USE_SCANNED);
    struct numbers_outcome direct = numbers_write(writer, space, values, count, mapping);

    if (direct.repair_bits > 0 && direct.end > 64U * count + RAW_HEADER_BITS) {
        rows_load(space, values, count);
        return numbers_write(writer, space, values, count, mapping_make(MAPPING_RAW, 0));
    }
    uint32_t budget = lattice_budget(count, distinct, &mapping, &direct);
    if (budget == 0)
        return direct;
    struct numbers_outcome on_lattice = lattice_try(writer_open(spare, budget / 32), space, values, count, mapping);
    if (on_lattice.end > budget / 32 * 32)
        return direct;
    *words = spare;
    return on_lattice;
}

/* Starts a vector's record with all but its values. */
TEAM_INLINE void vector_keys_encode(struct workspace *space, const struct encoder *encoder, uint32_t index)
{
    const struct vector_plan plan = encoder->plans[index];
    const uint64_t *series = encoder->rows.series + TEAM_SERIES_AT(plan.first_row);
    const int64_t *times = encoder->rows.times + plan.first_row;
    uint32_t *words = encoder->scratch->piece;
    struct extent extent = times_extent(times, &plan);
    struct coded coded;

    memset(&coded, 0, sizeof coded);
    coded.first_series = series[0];
    coded.last_series = series[plan.rows - 1];
    coded.first_time = extent.least;
    coded.last_time = extent.most;
    if (plan.neighbour == NO_VECTOR ||
        !times_match(times, encoder->rows.times + encoder->plans[plan.neighbour].first_row, plan.rows))
        coded.times = piece_emit(encoder, words, offsets_encode(space, times, plan.rows, extent.least, words));
    if (plan.mixed)
        coded.keys = piece_emit(encoder, words, keys_encode(space, series, plan.rows, words));
    if (encoder->rows.remainders && remainders_any(encoder->rows.remainders + plan.first_row, plan.rows))
        coded.remainders = piece_emit(
            encoder, words, offsets_encode(space, encoder->rows.remainders + plan.first_row, plan.rows, 0, words));
    if (team_member() == 0)
        encoder->coded[index] = coded;
}

/* Adds the values as numbers, and notes whether a dictionary might do better. Each result goes straight to the record,
 * since the GPU has no registers to keep it in across the calls. */
TEAM_INLINE void vector_values_encode(struct workspace *space, const struct encoder *encoder, uint32_t index)
{
    const uint32_t rows = encoder->plans[index].rows;
    const uint64_t *values = encoder->rows.values + encoder->plans[index].first_row;
    uint32_t *words = encoder->scratch->piece;

    rows_load(space, values, rows);
    struct value_bounds bounds = bounds_find(space, rows);
    uint32_t form = bounds_form_choose(&bounds);
    if (team_member() == 0) {
        encoder->coded[index].bounds = bounds;
        encoder->coded[index].bounds_form = form;
    }
    uint32_t distinct = distinct_estimate(space, rows, false);
    struct numbers_outcome direct = values_write(&words, encoder->scratch->indexes[0], space, values, rows, distinct);
    struct coded_piece piece = piece_emit(encoder, words, (direct.end + 31) / 32);
    if (team_member() == 0) {
        encoder->coded[index].values = piece;
        dictionary_assess(rows, distinct, &direct, &encoder->coded[index]);
    }
}

TEAM_INLINE uint32_t vector_plans_rows(const struct vector_plan *plans, uint32_t count)
{
    return plans[count - 1].first_row + plans[count - 1].rows - plans[0].first_row;
}

/* Tries one dictionary for `count` vectors from plan `first`. If it pays, it replaces the values of the vectors that
 * gain by it. No other dictionary is then tried for them, unless this one would have been too large. */
TEAM_FUNCTION void dictionary_try(struct workspace *space, const struct encoder *encoder, uint32_t first,
                                  uint32_t count)
{
    const struct vector_plan *plans = encoder->plans + first;
    const uint64_t *values = encoder->rows.values;
    struct coded *coded = encoder->coded + first;
    struct encoder_scratch *scratch = encoder->scratch;
    uint32_t entries =
        dictionary_build(space, values + plans->first_row, vector_plans_rows(plans, count), scratch->entries);
    uint32_t saved = 0, total = 0;

    if (entries == 0)
        return;
    TEAM_ROLLED
    for (uint32_t i = 0; i < count; i++) {
        uint32_t direct = coded[i].values.words;
        struct bit_writer writer = writer_open(scratch->indexes[i], direct);
        writer.at = indexes_write(writer, space, values + plans[i].first_row, plans[i].rows, scratch->entries, entries);
        if (team_member() == 0) {
            space->index_words[i] = writer_words(&writer) < direct ? writer_words(&writer) : 0;
            coded[i].distinct = 0;
        }
        saved += direct - MIN(direct, writer_words(&writer));
        total += direct;
    }

    /* A dictionary takes longer to decode, so it must save a word in 64. */
    struct bit_writer writer =
        writer_open(scratch->piece, MIN(saved - MIN(saved, total / 64 + 1), (uint32_t)PIECE_MAX_WORDS(VECTOR_ROWS)));
    writer.at = dictionary_write(writer, space, scratch->entries, entries);
    if (writer.at > writer.limit)
        return;
    struct coded_piece dictionary = piece_emit(encoder, scratch->piece, writer_words(&writer));
    TEAM_ROLLED
    for (uint32_t i = 0; i < count; i++) {
        if (space->index_words[i] == 0)
            continue;
        struct coded_piece indexes = piece_emit(encoder, scratch->indexes[i], space->index_words[i]);
        if (team_member() == 0) {
            coded[i].dictionary = dictionary;
            coded[i].values = indexes;
        }
    }
}

/* Tries one dictionary for a strip's vectors, from the first that is promising to the last. */
TEAM_INLINE void strip_share(struct workspace *space, const struct encoder *encoder, uint32_t first)
{
    uint32_t end = first + encoder->plans[first].strip;

    TEAM_ROLLED
    while (first < end && encoder->coded[first].distinct == 0)
        first++;
    TEAM_ROLLED
    while (first < end && encoder->coded[end - 1].distinct == 0)
        end--;

    const struct vector_plan *plans = encoder->plans + first;
    uint32_t count = end - first;
    if (count > 1 && dictionary_shareable(space, encoder->rows.values + plans->first_row,
                                          vector_plans_rows(plans, count), encoder->coded + first, count))
        dictionary_try(space, encoder, first, count);
}

/* Takes one planned vector through a stage. All vectors of its strip must have been through the stage before. */
TEAM_INLINE void vector_plan_encode(struct workspace *space, const struct encoder *encoder, enum encode_stage stage,
                                    uint32_t index)
{
    if (stage == STAGE_NUMBERS) {
        vector_keys_encode(space, encoder, index);
        vector_values_encode(space, encoder, index);
    } else if (stage == STAGE_SHARED_DICTIONARY) {
        strip_share(space, encoder, index);
    } else if (encoder->coded[index].distinct > 0) {
        dictionary_try(space, encoder, index, 1);
    }
    team_sync();
}

#endif
