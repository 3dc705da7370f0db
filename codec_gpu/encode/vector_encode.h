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

TEAM_FUNCTION void words_copy(uint32_t *output, const uint32_t *words, uint32_t count)
{
    TEAM_FOR_LOADS (word, count)
        output[word] = scratch_load(&words[word]);
    team_sync();
}

TEAM_INLINE struct coded_piece piece_emit(const struct encoder *encoder, const uint32_t *words, uint32_t count)
{
    struct coded_piece piece = {team_claim(encoder->output_words, count), count};

    words_copy(encoder->output + piece.at, words, count);
    return piece;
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

/* Adds the values' bounds, and picks their mapping. */
TEAM_INLINE void vector_mapping_choose(struct workspace *space, const struct encoder *encoder, uint32_t index)
{
    const uint32_t rows = encoder->plans[index].rows;
    struct coded *coded = &encoder->coded[index];

    rows_load(space, encoder->rows.values + encoder->plans[index].first_row, rows);
    struct value_bounds bounds = bounds_find(space, rows);
    uint32_t form = bounds_form_choose(&bounds), distinct = distinct_estimate(space, rows, false);
    if (team_member() == 0) {
        coded->bounds = bounds;
        coded->bounds_form = form;
        coded->distinct = (uint16_t)distinct;
    }
    struct mapping mapping = mapping_choose(space->rows, rows, USE_SCANNED);
    if (team_member() == 0) {
        coded->mapping_kind = (uint8_t)mapping.kind;
        coded->exponent = (uint8_t)mapping.exponent;
        coded->mapping_detail = mapping.detail;
        coded->denominator = mapping_is_ratio(&mapping) ? (uint32_t)mapping.scale : 0;
    }
}

TEAM_INLINE struct mapping mapping_chosen(const struct coded *coded)
{
    struct mapping mapping =
        coded->denominator ? mapping_ratio(coded->denominator, 0) : mapping_make(MAPPING_DECIMAL, coded->exponent);

    mapping.kind = coded->mapping_kind;
    mapping.detail = coded->mapping_detail;
    return mapping;
}

/* Adds the values as numbers, and notes whether a lattice or a dictionary might do better. */
TEAM_INLINE void vector_numbers_encode(struct workspace *space, const struct encoder *encoder, uint32_t index)
{
    enum { RAW_HEADER_BITS = 128 };
    const uint32_t rows = encoder->plans[index].rows;
    const uint64_t *values = encoder->rows.values + encoder->plans[index].first_row;
    struct coded *coded = &encoder->coded[index];
    struct bit_writer writer = writer_open(encoder->scratch->piece, PIECE_MAX_WORDS(rows));
    struct mapping mapping = mapping_chosen(coded);

    rows_load(space, values, rows);
    struct numbers_outcome direct = numbers_write(writer, space, values, rows, mapping);
    uint32_t budget = lattice_budget(rows, coded->distinct, &mapping, &direct);
    if (direct.repair_bits > 0 && direct.end > 64U * rows + RAW_HEADER_BITS) {
        rows_load(space, values, rows);
        direct = numbers_write(writer, space, values, rows, mapping_make(MAPPING_RAW, 0));
        budget = 0;
    }
    struct coded_piece piece = piece_emit(encoder, writer.words, (direct.end + 31) / 32);
    if (team_member() == 0) {
        coded->values = piece;
        coded->lattice_words = (uint16_t)(budget / 32);
        coded->promising = dictionary_assess(rows, coded->distinct, &direct);
    }
}

/* Writes the values over their numbers, if they are smaller on a lattice. */
TEAM_INLINE void vector_lattice_try(struct workspace *space, const struct encoder *encoder, uint32_t index)
{
    const uint32_t rows = encoder->plans[index].rows;
    struct coded *coded = &encoder->coded[index];
    struct bit_writer writer = writer_open(encoder->scratch->piece, coded->lattice_words);
    struct numbers_outcome outcome =
        lattice_try(writer, space, encoder->rows.values + encoder->plans[index].first_row, rows, mapping_chosen(coded));

    if (outcome.end > writer.limit)
        return;
    words_copy(encoder->output + coded->values.at, writer.words, (outcome.end + 31) / 32);
    if (team_member() == 0) {
        coded->values.words = (outcome.end + 31) / 32;
        coded->promising = dictionary_assess(rows, coded->distinct, &outcome);
    }
}

TEAM_INLINE uint32_t vector_plans_rows(const struct vector_plan *plans, uint32_t count)
{
    return plans[count - 1].first_row + plans[count - 1].rows - plans[0].first_row;
}

/* Tries one dictionary for `count` vectors from plan `first`. If it pays, it replaces the values of the vectors that
 * gain by it. Returns false only if it would have too many entries. */
TEAM_FUNCTION bool dictionary_try(struct workspace *space, const struct encoder *encoder, uint32_t first,
                                  uint32_t count)
{
    const struct vector_plan *plans = encoder->plans + first;
    const uint64_t *values = encoder->rows.values;
    struct coded *coded = encoder->coded + first;
    struct encoder_scratch *scratch = encoder->scratch;
    uint32_t entries =
        dictionary_build(space, values + plans->first_row, vector_plans_rows(plans, count), scratch->entries);
    uint32_t saved = 0;

    if (entries == 0)
        return false;
    TEAM_ROLLED
    for (uint32_t i = 0; i < count; i++) {
        uint32_t direct = coded[i].values.words;
        struct bit_writer writer = writer_open(scratch->indexes[i], direct);
        writer.at = indexes_write(writer, space, values + plans[i].first_row, plans[i].rows, scratch->entries, entries);
        if (team_member() == 0)
            space->index_words[i] = writer_words(&writer) < direct ? writer_words(&writer) : 0;
        saved += direct - MIN(direct, writer_words(&writer));
    }

    struct bit_writer writer = writer_open(scratch->piece, MIN(saved - MIN(saved, count * DICTIONARY_MARGIN_WORDS + 1),
                                                               (uint32_t)PIECE_MAX_WORDS(VECTOR_ROWS)));
    writer.at = dictionary_write(writer, space, scratch->entries, entries);
    if (writer.at > writer.limit)
        return true;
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
    return true;
}

/* Decides whether a strip's vectors are to try one dictionary, from the first that is promising to the last. */
TEAM_INLINE void strip_share(struct workspace *space, const struct encoder *encoder, uint32_t first)
{
    uint32_t end = first + encoder->plans[first].strip;

    TEAM_ROLLED
    while (first < end && !encoder->coded[first].promising)
        first++;
    TEAM_ROLLED
    while (first < end && !encoder->coded[end - 1].promising)
        end--;

    const struct vector_plan *plans = encoder->plans + first;
    uint32_t count = end - first;
    if (dictionary_shareable(space, encoder->rows.values + plans->first_row, vector_plans_rows(plans, count),
                             encoder->coded + first, count)) {
        TEAM_FOR (i, count) {
            encoder->coded[first + i].sharers = (uint8_t)(i == 0 ? count : 0);
            encoder->coded[first + i].follows = i > 0;
        }
    }
}

/* Tries one dictionary for the sharers, if there are any, and else or failing that one for each vector. */
TEAM_INLINE void dictionaries_try(struct workspace *space, const struct encoder *encoder, uint32_t first)
{
    const uint32_t sharers = encoder->coded[first].sharers;

    if (sharers > 0 && dictionary_try(space, encoder, first, sharers))
        return;
    TEAM_ROLLED
    for (uint32_t index = first; index < first + MAX(sharers, 1); index++) {
        if (encoder->coded[index].promising)
            dictionary_try(space, encoder, index, 1);
    }
}

/* Whether a stage has work for a vector. One thread can tell. */
TEAM_INLINE bool stage_takes(const struct encoder *encoder, enum encode_stage stage, uint32_t index)
{
    const struct coded *coded = &encoder->coded[index];
    uint32_t promising = 0;

    if (stage == STAGE_LATTICE)
        return coded->lattice_words > 0;
    if (stage == STAGE_DICTIONARY)
        return coded->promising && !coded->follows;
    if (stage != STAGE_SHARING)
        return true;
    for (uint32_t i = 0; i < encoder->plans[index].strip; i++)
        promising += coded[i].promising;
    return promising > 1;
}

/* Does a stage's work for a vector that it takes. All vectors of the strip must have been through the stage before. */
TEAM_INLINE void vector_plan_encode(struct workspace *space, const struct encoder *encoder, enum encode_stage stage,
                                    uint32_t index)
{
    if (stage == STAGE_KEYS)
        vector_keys_encode(space, encoder, index);
    else if (stage == STAGE_MAPPING)
        vector_mapping_choose(space, encoder, index);
    else if (stage == STAGE_NUMBERS)
        vector_numbers_encode(space, encoder, index);
    else if (stage == STAGE_LATTICE)
        vector_lattice_try(space, encoder, index);
    else if (stage == STAGE_SHARING)
        strip_share(space, encoder, index);
    else
        dictionaries_try(space, encoder, index);
    team_sync();
}

#endif
