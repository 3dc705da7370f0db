/* Encodes a strip of vectors of sorted rows into pieces: times, series keys, dictionaries and values. */
#ifndef CODEC_ENCODE_VECTOR_ENCODE_H
#define CODEC_ENCODE_VECTOR_ENCODE_H

#include "codec_gpu/encode/dictionary_encode.h"
#include "codec_gpu/encode/draft.h"

TEAM_INLINE bool times_match(const int64_t *times, const int64_t *others, uint32_t count)
{
    bool differs = false;

    if (times[count - 1] != others[count - 1])
        return false;
    TEAM_FOR_LOADS (row, count)
        differs |= times[row] != others[row];
    return !team_any(differs);
}

TEAM_INLINE struct extent times_extent(const int64_t *times, const struct draft *draft)
{
    struct extent extent = {times[0], times[draft->rows - 1]};

    if (draft->mixed) {
        TEAM_FOR (row, draft->rows) {
            extent.least = MIN(extent.least, times[row]);
            extent.most = MAX(extent.most, times[row]);
        }
        extent.least = team_min(extent.least);
        extent.most = team_max(extent.most);
    }
    return extent;
}

TEAM_INLINE uint32_t times_encode(struct workspace *space, const int64_t *times, uint32_t count, int64_t earliest,
                                  uint32_t *words)
{
    struct bit_writer writer = writer_open(words, PIECE_MAX_WORDS(count));

    rows_load(space, (const uint64_t *)times, count);
    TEAM_FOR (row, count)
        space->rows[TEAM_AT(row)] -= (uint64_t)earliest;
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

TEAM_FUNCTION struct coded_piece piece_emit(const struct encoder *encoder, const uint32_t *words, uint32_t count)
{
    struct coded_piece piece = {team_claim(encoder->output_words, count), count};
    uint32_t *output = encoder->output + piece.at;

    TEAM_FOR_LOADS (word, count)
        output[word] = scratch_load(&words[word]);
    team_sync();
    return piece;
}

/* Encodes all of a vector but its values. */
TEAM_INLINE void vector_start(struct workspace *space, const struct encoder *encoder, uint32_t index)
{
    const struct draft draft = encoder->drafts[index];
    const uint64_t *series = encoder->rows.series + draft.first_row;
    const int64_t *times = encoder->rows.times + draft.first_row;
    uint32_t *words = encoder->scratch->piece;
    struct extent extent = times_extent(times, &draft);
    struct coded coded = {series[0], series[draft.rows - 1], extent.least, extent.most, {0, 0}, {0, 0}, {0, 0}, {0, 0}};

    if (draft.neighbour == NO_DRAFT ||
        !times_match(times, encoder->rows.times + encoder->drafts[draft.neighbour].first_row, draft.rows))
        coded.times = piece_emit(encoder, words, times_encode(space, times, draft.rows, extent.least, words));
    if (draft.mixed)
        coded.keys = piece_emit(encoder, words, keys_encode(space, series, draft.rows, words));
    if (team_member() == 0)
        encoder->coded[index] = coded;
}

TEAM_INLINE struct strip_vector numbers_encode(struct workspace *space, const uint64_t *values, uint32_t count,
                                               uint32_t *words)
{
    enum { RAW_HEADER_BITS = 128 };
    struct bit_writer writer = writer_open(words, PIECE_MAX_WORDS(count));

    rows_load(space, values, count);
    uint32_t distinct = distinct_estimate(space, count, false);
    struct numbers_outcome direct = numbers_write(writer, space, values, count, false);
    if (direct.repair_bits > 0 && direct.end > 64 * count + RAW_HEADER_BITS) {
        rows_load(space, values, count);
        direct = numbers_write(writer, space, values, count, true);
    }
    return dictionary_assess(count, distinct, &direct);
}

/* Tries one dictionary for a strip's vectors from `first` to `end`. If it pays, emits it and the indexes of the vectors
 * that gain by it, whose `words` then become 0. Returns false if the dictionary would be too large. */
TEAM_FUNCTION bool dictionary_try(struct workspace *space, const struct encoder *encoder, uint32_t strip,
                                  uint32_t first, uint32_t end)
{
    const struct draft *drafts = encoder->drafts + strip;
    struct encoder_scratch *scratch = encoder->scratch;
    uint32_t rows = drafts[end - 1].first_row + drafts[end - 1].rows - drafts[first].first_row, saved = 0, total = 0;
    uint32_t entries = dictionary_build(space, encoder->rows.values + drafts[first].first_row, rows, scratch->entries);

    if (entries == 0)
        return false;
    TEAM_ROLLED
    for (uint32_t i = first; i < end; i++) {
        uint32_t direct = space->strip[i].words;
        struct bit_writer writer = writer_open(scratch->indexes[i], direct);
        writer.at = indexes_write(writer, space, encoder->rows.values + drafts[i].first_row, drafts[i].rows,
                                  scratch->entries, entries);
        if (team_member() == 0)
            space->strip[i].index_words = writer_words(&writer);
        saved += direct - MIN(direct, writer_words(&writer));
        total += direct;
    }

    /* A dictionary takes longer to decode, so it must save a word in 64. */
    struct bit_writer writer =
        writer_open(scratch->piece, MIN(saved - MIN(saved, total / 64 + 1), (uint32_t)PIECE_MAX_WORDS(VECTOR_ROWS)));
    writer.at = dictionary_write(writer, space, scratch->entries, entries);
    if (writer.at > writer.limit)
        return true;
    struct coded_piece dictionary = piece_emit(encoder, scratch->piece, writer_words(&writer));
    TEAM_ROLLED
    for (uint32_t i = first; i < end; i++) {
        if (space->strip[i].index_words >= space->strip[i].words)
            continue;
        struct coded_piece indexes = piece_emit(encoder, scratch->indexes[i], space->strip[i].index_words);
        if (team_member() == 0) {
            encoder->coded[strip + i].dictionary = dictionary;
            encoder->coded[strip + i].values = indexes;
            space->strip[i].words = 0;
        }
    }
    team_sync();
    return true;
}

/* Tries a dictionary for the promising vectors together, or else one for each. */
TEAM_INLINE void dictionaries_try(struct workspace *space, const struct encoder *encoder, uint32_t strip)
{
    const struct draft *drafts = encoder->drafts + strip;
    uint32_t first = 0, end = drafts->strip;

    TEAM_ROLLED
    while (first < end && space->strip[first].distinct == 0)
        first++;
    TEAM_ROLLED
    while (first < end && space->strip[end - 1].distinct == 0)
        end--;
    if (end - first > 1 &&
        dictionary_shareable(space, encoder->rows.values + drafts[first].first_row,
                             drafts[end - 1].first_row + drafts[end - 1].rows - drafts[first].first_row, first, end) &&
        dictionary_try(space, encoder, strip, first, end))
        return;
    TEAM_ROLLED
    for (uint32_t i = first; i < end; i++) {
        if (space->strip[i].distinct > 0)
            dictionary_try(space, encoder, strip, i, i + 1);
    }
}

/* Encodes the strip that starts at draft `strip`. */
TEAM_INLINE void strip_encode(struct workspace *space, const struct encoder *encoder, uint32_t strip)
{
    const struct draft *drafts = encoder->drafts + strip;
    uint32_t count = drafts->strip;

    TEAM_ROLLED
    for (uint32_t i = 0; i < count; i++) {
        vector_start(space, encoder, strip + i);
        struct strip_vector vector = numbers_encode(space, encoder->rows.values + drafts[i].first_row, drafts[i].rows,
                                                    encoder->scratch->numbers[i]);
        if (team_member() == 0)
            space->strip[i] = vector;
    }
    team_sync();
    dictionaries_try(space, encoder, strip);
    TEAM_ROLLED
    for (uint32_t i = 0; i < count; i++) {
        if (space->strip[i].words == 0)
            continue;
        struct coded_piece numbers = piece_emit(encoder, encoder->scratch->numbers[i], space->strip[i].words);
        if (team_member() == 0)
            encoder->coded[strip + i].values = numbers;
    }
    team_sync();
}

#endif
