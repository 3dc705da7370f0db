/* Marks dead rows as bits, decoding keys only where boxes meet, and then turns the bits back into runs. */
#include "engine/segment/dead_row_search.h"

#include "codec_gpu/cpu/vector_codec.h"
#include "engine/segment/deletion_vector.h"

#define MARK_WORDS (VECTOR_ROWS / 64)

struct marks {
    uint64_t words[MARK_WORDS];
};

/* A vector, whose keys and values are decoded when they are first needed. */
struct keys_of {
    const struct index_entry *entry;
    const uint8_t *chunk;
    const struct vector *vector;
    bool decoded, has_values;
    uint64_t series[VECTOR_ROWS]; /* only if it is mixed */
    int64_t times[VECTOR_ROWS];
    uint64_t values[VECTOR_ROWS + ROWS_SLACK];
    int64_t remainders[VECTOR_ROWS];
};

/* A target chunk's directory and marks, which are made when they are first needed. */
struct opened {
    struct vector *vectors;
    struct marks *marks; /* for each vector */
    bool changed;
};

struct search_scratch {
    struct search *search;
    bool compares; /* the later chunk is one whose replacements are counted */
    struct opened opened[SEARCH_TARGETS];
    struct keys_of older, later;
    struct vector directory[CHUNK_MAX_VECTORS]; /* of the later chunk */
};

static void rows_mark(struct marks *marks, uint32_t begin, uint32_t end)
{
    for (; begin < end; begin = (begin | 63) + 1)
        marks->words[begin / 64] |= low_mask(MIN(end - begin, 64U)) << begin % 64;
}

/* The first row from `row` on whose mark is as wanted, or VECTOR_ROWS if there is none. */
static uint32_t marks_seek(const struct marks *marks, uint32_t row, bool marked)
{
    for (; row < VECTOR_ROWS; row = (row | 63) + 1) {
        uint64_t word = (marked ? marks->words[row / 64] : ~marks->words[row / 64]) >> row % 64;
        if (word != 0)
            return row + trailing_zeros(word);
    }
    return VECTOR_ROWS;
}

static void keys_point_at(struct keys_of *keys, const struct index_entry *entry, const uint8_t *chunk,
                          const struct vector *vector)
{
    keys->entry = entry;
    keys->chunk = chunk;
    keys->vector = vector;
    keys->decoded = keys->has_values = false;
}

static tsdb_status keys_decode(struct keys_of *keys)
{
    keys->decoded = keys->decoded || cpu_codec()->decode_keys(keys->chunk, keys->vector, keys->series, keys->times);
    return keys->decoded ? TSDB_OK : entry_fail_vector(keys->entry);
}

static tsdb_status values_decode(struct keys_of *keys)
{
    struct decoded_values values;

    if (keys->has_values)
        return TSDB_OK;
    if (!cpu_codec()->decode_values(keys->chunk, keys->vector, &values) ||
        !cpu_codec()->decode_remainders(keys->chunk, keys->vector, keys->remainders))
        return entry_fail_vector(keys->entry);
    cpu_codec()->values_to_bits(&values, keys->vector->rows, keys->values);
    keys->has_values = true;
    return TSDB_OK;
}

static uint64_t keys_series(const struct keys_of *keys, uint32_t row)
{
    return vector_is_mixed(keys->vector) ? keys->series[row] : keys->vector->first_series;
}

/* The first row that does not sort before a point. */
static uint32_t keys_seek(const struct keys_of *keys, uint64_t series, int64_t time)
{
    uint32_t row = 0;

    for (uint32_t left = keys->vector->rows + 1U; left > 1; left -= left / 2) {
        uint32_t middle = row + left / 2 - 1;
        uint64_t own = keys_series(keys, middle);
        row += own < series || (own == series && keys->times[middle] < time) ? left / 2 : 0;
    }
    return row;
}

/* Counts a row of the older vector as replaced by one of the later. */
static tsdb_status rows_compare(struct search_scratch *scratch, uint32_t old_row, uint32_t new_row)
{
    struct keys_of *older = &scratch->older, *later = &scratch->later;
    tsdb_status status = values_decode(older);

    if (status == TSDB_OK)
        status = values_decode(later);
    if (status == TSDB_OK)
        replacements_add(&scratch->search->found, keys_series(later, new_row), later->times[new_row],
                         (struct exact_value){older->values[old_row], older->remainders[old_row]},
                         (struct exact_value){later->values[new_row], later->remainders[new_row]});
    return status;
}

/* Marks the rows of the older vector that the later one has too. */
static tsdb_status vectors_compare(struct search_scratch *scratch, struct marks *marks, bool *changed)
{
    struct keys_of *older = &scratch->older, *later = &scratch->later;
    const struct vector *own = older->vector;
    bool single = !vector_is_mixed(own);

    if (!scratch->compares && single && !vector_is_mixed(later->vector) &&
        vectors_share_times(older->chunk, own, later->chunk, later->vector)) {
        rows_mark(marks, 0, own->rows);
        *changed = true;
        return TSDB_OK;
    }
    tsdb_status status = keys_decode(later);
    uint64_t step = UINT64_MAX; /* until a row needs it */

    for (uint32_t row = status == TSDB_OK ? keys_seek(later, own->first_series, own->first_time) : VECTOR_ROWS;
         status == TSDB_OK && row < later->vector->rows; row++) {
        uint64_t series = keys_series(later, row);
        int64_t time = later->times[row];
        if (series > own->last_series || (series == own->last_series && time > own->last_time))
            break;
        if (time < own->first_time || time > own->last_time)
            continue;
        step = step != UINT64_MAX ? step : single ? vector_time_step(older->chunk, own) : 0;
        uint32_t found = VECTOR_ROWS;
        if (step && time_offset(own->first_time, time) % step == 0) {
            found = (uint32_t)(time_offset(own->first_time, time) / step);
        } else if (!step && (status = keys_decode(older)) == TSDB_OK) {
            found = keys_seek(older, series, time);
            found = found < own->rows && keys_series(older, found) == series && older->times[found] == time
                        ? found
                        : VECTOR_ROWS;
        }
        if (found < VECTOR_ROWS) {
            if (scratch->compares && !(marks->words[found / 64] >> found % 64 & 1))
                status = rows_compare(scratch, found, row);
            rows_mark(marks, found, found + 1);
            *changed = true;
        }
    }
    return status;
}

/* `passing` tells how many of the vector's values the tombstone takes. */
static tsdb_status tombstone_compare(struct keys_of *older, const struct tombstone *tombstone, enum passing passing,
                                     struct marks *marks)
{
    const struct box box = vector_box(older->vector);
    const bool has_keys = tombstone_covers_keys(tombstone, &box);
    uint8_t passes[VECTOR_ROWS];
    bool has_series = false;

    if (has_keys && passing == ALL_PASS) {
        rows_mark(marks, 0, older->vector->rows);
        return TSDB_OK;
    }
    if (passing == ALL_PASS)
        memset(passes, 1, sizeof passes);
    else if (!rows_passing(&tombstone->values, older->chunk, older->vector, NULL, passes))
        return entry_fail_vector(older->entry);
    tsdb_status status = has_keys ? TSDB_OK : keys_decode(older);
    for (uint32_t row = 0; status == TSDB_OK && !has_keys && row < older->vector->rows; row++) {
        if (row == 0 || keys_series(older, row) != keys_series(older, row - 1))
            has_series = tombstone_has_series(tombstone, keys_series(older, row));
        passes[row] &=
            has_series && older->times[row] >= tombstone->first_time && older->times[row] <= tombstone->last_time;
    }
    for (uint32_t row = 0; status == TSDB_OK && row < older->vector->rows; row++)
        marks->words[row / 64] |= (uint64_t)passes[row] << row % 64;
    return status;
}

static tsdb_status target_open(const struct target *target, struct opened *opened)
{
    uint32_t vectors = target->entry->summary.vectors;

    if (opened->vectors)
        return TSDB_OK;
    opened->vectors = array_new(CHUNK_MAX_VECTORS, sizeof *opened->vectors);
    opened->marks = calloc(vectors, sizeof *opened->marks);
    if (!opened->vectors || !opened->marks)
        return FAIL_NO_MEMORY();
    for (uint32_t i = 0; i < target->dead->count; i++) {
        uint32_t run = target->dead->runs[i];
        rows_mark(&opened->marks[dead_run_vector(run)], dead_run_begin(run), dead_run_end(run));
    }
    return entry_read(target->entry, target->bytes, opened->vectors);
}

/* Whether any row of a vector lies in a box. A few late points stretch a vector's own box over most older chunks,
 * though its rows lie in hardly any of them. */
static tsdb_status keys_reach(struct keys_of *keys, const struct box *box, bool *reach)
{
    tsdb_status status = keys_decode(keys);

    *reach = false;
    for (uint32_t row = status == TSDB_OK ? keys_seek(keys, box->first_series, box->first_time) : VECTOR_ROWS;
         !*reach && row < keys->vector->rows && keys_series(keys, row) <= box->last_series; row++)
        *reach = keys->times[row] >= box->first_time && keys->times[row] <= box->last_time;
    return status;
}

/* Marks the target's rows within a box that the tombstone deletes or, without one, that the later vector overwrites. */
static tsdb_status target_compare(struct search_scratch *scratch, size_t index, const struct box *box,
                                  const struct tombstone *tombstone)
{
    const struct target *target = &scratch->search->targets[index];
    struct opened *opened = &scratch->opened[index];
    uint32_t count = target->entry->summary.vectors, place = 0;
    uint8_t passing[CHUNK_MAX_VECTORS];

    if (!target->bytes || !box_intersects(&target->entry->summary.box, box))
        return TSDB_OK;
    bool reach = tombstone || opened->vectors;
    tsdb_status status = reach ? TSDB_OK : keys_reach(&scratch->later, &target->entry->summary.box, &reach);
    if (!reach)
        return status;
    status = target_open(target, opened);
    if (status == TSDB_OK && tombstone)
        chunk_passing(&tombstone->values, target->bytes, &target->entry->summary, passing);
    for (uint32_t left = count + 1; status == TSDB_OK && left > 1; left -= left / 2)
        place += opened->vectors[place + left / 2 - 1].last_series < box->first_series ? left / 2 : 0;
    for (; status == TSDB_OK && place < count && opened->vectors[place].first_series <= box->last_series; place++) {
        struct box own = vector_box(&opened->vectors[place]);
        if (!(tombstone ? passing[place] != NONE_PASS && tombstone_touches(tombstone, &own)
                        : box_intersects(&own, box)))
            continue;
        keys_point_at(&scratch->older, target->entry, target->bytes, &opened->vectors[place]);
        opened->changed |= tombstone != NULL;
        status = tombstone ? tombstone_compare(&scratch->older, tombstone, passing[place], &opened->marks[place])
                           : vectors_compare(scratch, &opened->marks[place], &opened->changed);
    }
    return status;
}

static tsdb_status targets_compare(struct search_scratch *scratch, struct box box, const struct tombstone *tombstone)
{
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < scratch->search->count && box_intersects(&box, &scratch->search->box);
         i++)
        status = target_compare(scratch, i, &box, tombstone);
    return status;
}

static tsdb_status record_compare(struct search_scratch *scratch, const struct later_record *record)
{
    if (record->tombstone)
        return targets_compare(scratch, tombstone_box(record->tombstone), record->tombstone);
    scratch->compares = record->is_compared;
    tsdb_status status = entry_read(record->entry, record->bytes, scratch->directory);
    for (uint32_t i = 0; status == TSDB_OK && i < record->entry->summary.vectors; i++) {
        keys_point_at(&scratch->later, record->entry, record->bytes, &scratch->directory[i]);
        status = targets_compare(scratch, vector_box(&scratch->directory[i]), NULL);
    }
    return status;
}

static tsdb_status deletion_vector_replace(const struct target *target, const struct opened *opened)
{
    run_list runs = {0};
    tsdb_status status = TSDB_OK;

    for (uint32_t vector = 0; status == TSDB_OK && vector < target->entry->summary.vectors; vector++) {
        if (target->covered || marks_seek(&opened->marks[vector], 0, false) >= opened->vectors[vector].rows) {
            status = LIST_PUSH(&runs, dead_run(vector, 0, VECTOR_ROWS));
            continue;
        }
        const struct marks *marks = &opened->marks[vector];
        for (uint32_t begin, end = 0; status == TSDB_OK && (begin = marks_seek(marks, end, true)) < VECTOR_ROWS;) {
            end = marks_seek(marks, begin, false);
            status = LIST_PUSH(&runs, dead_run(vector, begin, end));
        }
    }
    free(status == TSDB_OK ? target->dead->runs : runs.items);
    if (status == TSDB_OK) {
        uint32_t *fitted = runs.count > 0 ? realloc(runs.items, runs.count * sizeof *fitted) : NULL;
        target->dead->runs = fitted ? fitted : runs.items;
        target->dead->count = (uint32_t)runs.count;
    }
    return status;
}

tsdb_status dead_rows_search(struct search *search)
{
    struct search_scratch *scratch = malloc(sizeof *scratch);
    tsdb_status status = TSDB_OK;

    if (!scratch)
        return FAIL_NO_MEMORY();
    scratch->search = search;
    memset(scratch->opened, 0, sizeof scratch->opened);
    for (size_t i = 0; status == TSDB_OK && i < search->later_records.count; i++)
        status = record_compare(scratch, &search->later_records.items[i]);
    for (size_t i = 0; i < search->count; i++) {
        if (status == TSDB_OK && !search->only_compares && (search->targets[i].covered || scratch->opened[i].changed))
            status = deletion_vector_replace(&search->targets[i], &scratch->opened[i]);
        free(scratch->opened[i].vectors);
        free(scratch->opened[i].marks);
    }
    free(scratch);
    return status;
}
