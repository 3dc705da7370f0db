/* Encodes one vector of sorted rows into its pieces: times, series keys if it is mixed, and values. */
#ifndef CODEC_ENCODE_VECTOR_ENCODE_H
#define CODEC_ENCODE_VECTOR_ENCODE_H

#include "codec_gpu/encode/dictionary_encode.h"
#include "codec_gpu/encode/draft.h"

TEAM_INLINE bool times_match(const int64_t *times, const int64_t *others, uint32_t count)
{
    bool differs = false;

    if (times[count - 1] != others[count - 1])
        return false;
    TEAM_FOR (row, count)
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
    struct bit_writer writer = writer_open(words, piece_max_words(count));

    team_sync();
    TEAM_FOR (row, count)
        space->rows[TEAM_AT(row)] = time_offset(earliest, times[row]);
    writer.at = stream_write(writer, space, count).end;
    return writer_words(&writer);
}

TEAM_INLINE uint32_t keys_encode(struct workspace *space, const uint64_t *series, uint32_t count, uint32_t *words)
{
    struct bit_writer writer = writer_open(words, piece_max_words(count));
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

/* Encodes the values through a dictionary of their own. The result is valid only if it is under `limit` words. */
TEAM_INLINE uint32_t values_encode_dictionary(struct workspace *space, const uint64_t *values, uint32_t count,
                                              uint32_t *words, uint32_t limit)
{
    struct bit_writer writer = writer_open(words, limit);
    uint32_t entries = dictionary_build(space, values, count);

    writer_field(&writer, VALUES_DICTIONARY << ROWS_BITS | (entries - 1), VALUES_SCHEME_BITS + ROWS_BITS);
    writer.at = indexes_write(writer, space, values, count, entries);
    writer.at = entries_write(writer, space, entries);
    return writer_words(&writer);
}

TEAM_INLINE uint32_t values_encode(struct workspace *space, const uint64_t *values, uint32_t count, uint32_t *words)
{
    enum { RAW_HEADER_BITS = 128 };
    struct bit_writer start = writer_open(words, piece_max_words(count));

    writer_field(&start, VALUES_DIRECT, VALUES_SCHEME_BITS);
    struct numbers_outcome direct = numbers_write(start, space, values, count, false);
    if (direct.repair_bits > 0 && direct.end > 64 * count + RAW_HEADER_BITS) {
        start.at = 0;
        writer_field(&start, VALUES_DIRECT, VALUES_SCHEME_BITS);
        direct = numbers_write(start, space, values, count, true);
    }
    uint32_t size = (direct.end + 31) / 32;
    if (!dictionary_promising(space, values, count, &direct))
        return size;

    /* A dictionary takes longer to decode, so it must save a word in 64. */
    uint32_t attempt = values_encode_dictionary(space, values, count, words + size, size);
    if (attempt + size / 64 >= size)
        return size;
    TEAM_FOR (word, attempt)
        words[word] = scratch_load(&words[size + word]);
    team_sync();
    return attempt;
}

/* Encodes the draft at `index` into `words`, which has room for DRAFT_SCRATCH_WORDS. */
TEAM_INLINE struct coded vector_encode(struct workspace *space, const struct columns *rows, const struct draft *drafts,
                                       uint32_t index, uint32_t *words)
{
    const struct draft draft = drafts[index];
    const uint64_t *series = rows->series + draft.first_row;
    const int64_t *times = rows->times + draft.first_row;
    struct extent extent = times_extent(times, &draft);
    struct coded coded = {series[0], series[draft.rows - 1], extent.least, extent.most, 0, 0, 0, 0};

    if (draft.neighbour == NO_DRAFT || !times_match(times, rows->times + drafts[draft.neighbour].first_row, draft.rows))
        coded.times_words = (uint16_t)times_encode(space, times, draft.rows, extent.least, words);
    if (draft.mixed)
        coded.keys_words = (uint16_t)keys_encode(space, series, draft.rows, words + coded_words(&coded));
    coded.values_words =
        (uint16_t)values_encode(space, rows->values + draft.first_row, draft.rows, words + coded_words(&coded));
    return coded;
}

#endif
