/* Orders a chunk's vectors, shares their time vectors, and writes the directory. */
#include "codec_gpu/encode/chunk_write.h"

#include <stdlib.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_series_and_time(const void *left, const void *right)
{
    const struct part *a = *(const struct part *const *)left, *b = *(const struct part *const *)right;
    int order = COMPARE(a->box.first_series, b->box.first_series);

    return order ? order : COMPARE(a->box.first_time, b->box.first_time);
}

/* Compares time vectors by their contents, since their addresses differ between back ends. */
static int by_time_vector(const void *left, const void *right)
{
    const struct part *a = *(const struct part *const *)left, *b = *(const struct part *const *)right;

    if (a->box.first_time != b->box.first_time)
        return COMPARE(a->box.first_time, b->box.first_time);
    if (a->box.last_time != b->box.last_time)
        return COMPARE(a->box.last_time, b->box.last_time);
    if (a->rows != b->rows)
        return COMPARE(a->rows, b->rows);
    if (a->times.count != b->times.count)
        return COMPARE(a->times.count, b->times.count);
    return a->times.words == b->times.words ? 0
                                            : memcmp(a->times.words, b->times.words, a->times.count * sizeof(uint32_t));
}

void part_set_bounds(struct part *part, const struct value_bounds *bounds, uint32_t form)
{
    uint8_t *out = varint_put(part->bounds, (uint64_t)bounds->nans * BOUNDS_FORMS + form);

    if (form != BOUNDS_NONE) {
        struct mapping mapping = bounds_mapping(form);
        int64_t least = 0, most = 0;
        mapping_encode(&mapping, ordered_to_bits(bounds->least), &least);
        mapping_encode(&mapping, ordered_to_bits(bounds->most), &most);
        out = varint_put(varint_put(out, zigzag_encode(least)), (uint64_t)most - (uint64_t)least);
    }
    part->bounds_bytes = (uint8_t)(out - part->bounds);
    part->rough = rough_bounds_of(bounds);
}

static void number_put(struct chunk_plan *plan, uint64_t number)
{
    plan->directory_bytes = (size_t)(varint_put(plan->directory + plan->directory_bytes, number) - plan->directory);
}

static void piece_put(struct chunk_plan *plan, struct piece piece)
{
    plan->pieces[plan->piece_count++] = piece;
    plan->words += piece.count;
}

/* Fills `times` with one part for each distinct time vector, in order, and returns their count. */
static uint32_t time_vectors_collect(const struct part *parts, uint32_t count, const struct part **times)
{
    uint32_t listed = 0, distinct = 0;

    for (uint32_t i = 0; i < count; i++) {
        times[listed] = &parts[i];
        listed += listed == 0 || by_time_vector(&times[listed - 1], &times[listed]) != 0;
    }
    qsort(times, listed, sizeof(const struct part *), by_time_vector);
    for (uint32_t i = 0; i < listed; i++) {
        if (distinct == 0 || by_time_vector(&times[distinct - 1], &times[i]) != 0)
            times[distinct++] = times[i];
    }
    return distinct;
}

static void time_vectors_put(struct chunk_plan *plan, const struct part **times, uint32_t count)
{
    enum { LOOK_BACK = 64 }; /* as far as one byte refers */
    uint64_t unit = 0;
    int64_t previous = time_base(plan->header.time_high_word);

    for (uint32_t i = 0; i < count; i++) {
        unit = greatest_common_divisor(time_offset(times[0]->box.first_time, times[i]->box.first_time), unit);
        unit = greatest_common_divisor(time_offset(times[i]->box.first_time, times[i]->box.last_time), unit);
    }
    unit = MAX(unit, 1);
    number_put(plan, unit);
    for (uint32_t i = 0; i < count; i++) {
        const struct part *time = times[i];
        uint32_t back = 0, reach = MIN(i, LOOK_BACK);

        number_put(plan, time_offset(previous, time->box.first_time) / (i ? unit : 1));
        number_put(plan, time_offset(time->box.first_time, time->box.last_time) / unit);
        number_put(plan, VECTOR_ROWS - time->rows);
        while (back < reach && times[i - 1 - back]->times.words != time->times.words)
            back++;
        number_put(plan, back < reach ? 2 * back + 1 : 2 * time->times.count);
        if (back == reach)
            piece_put(plan, time->times);
        previous = time->box.first_time;
    }
}

static void bounds_put(struct chunk_plan *plan, uint32_t count)
{
    size_t bytes = 0;

    for (uint32_t i = 0; i < count; i++)
        bytes += plan->parts[i]->bounds_bytes;
    number_put(plan, bytes);
    for (uint32_t i = 0; i < count; plan->directory_bytes += plan->parts[i++]->bounds_bytes)
        memcpy(plan->directory + plan->directory_bytes, plan->parts[i]->bounds, sizeof plan->parts[i]->bounds);
}

static void series_put(struct chunk_plan *plan, uint64_t previous, uint64_t series)
{
    number_put(plan, series_tag(series) - series_tag(previous));
    number_put(plan, series_metric(series));
}

static void vector_put(struct chunk_plan *plan, const struct part *part, uint64_t previous, size_t time_vector)
{
    uint64_t step = MIN(part->box.first_series - previous, DIRECTORY_NEW_SERIES);
    bool mixed = part->keys.count > 0;
    uint64_t flags = (part->remainders.count ? DIRECTORY_REMAINDERS : step) | (mixed ? DIRECTORY_MIXED : 0) |
                     (part->dictionary.count ? DIRECTORY_DICTIONARY : 0);

    number_put(plan, (uint64_t)part->values.count << DIRECTORY_FLAG_BITS | flags);
    if (part->remainders.count > 0)
        number_put(plan, (uint64_t)part->remainders.count << DIRECTORY_SERIES_BITS | step);
    if (step == DIRECTORY_NEW_SERIES)
        series_put(plan, previous, part->box.first_series);
    if (part->dictionary.count > 0) {
        bool again = part->dictionary.words == plan->dictionary;
        number_put(plan, again ? 0 : part->dictionary.count);
        if (!again)
            piece_put(plan, part->dictionary);
        plan->dictionary = part->dictionary.words;
    }
    if (mixed) {
        series_put(plan, part->box.first_series, part->box.last_series);
        number_put(plan, part->keys.count);
        piece_put(plan, part->keys);
    }
    piece_put(plan, part->values);
    if (part->remainders.count > 0)
        piece_put(plan, part->remainders);
    number_put(plan, time_vector);
}

size_t chunk_plan_bytes(const struct chunk_plan *plan)
{
    return plan->words * sizeof(uint32_t) + plan->directory_bytes + CHUNK_CHECKSUM_BYTES;
}

size_t chunk_plan(struct chunk_plan *plan, const struct part *parts, uint32_t count)
{
    const struct part *times[CHUNK_MAX_VECTORS];
    uint32_t time_vectors = time_vectors_collect(parts, count, times);

    plan->header = (struct chunk_header){
        .magic = {CHUNK_MAGIC[0], CHUNK_MAGIC[1], CHUNK_MAGIC[2]},
        .version = CHUNK_VERSION,
        .vectors = (uint16_t)count,
        .time_vectors = (uint16_t)time_vectors,
        .time_high_word = time_high_word(times[0]->box.first_time),
    };
    plan->piece_count = 0;
    plan->dictionary = NULL;
    plan->words = CHUNK_HEADER_WORDS;
    plan->directory_bytes = 0;

    for (uint32_t i = 0; i < count; i++)
        plan->parts[i] = &parts[i];
    qsort(plan->parts, count, sizeof(const struct part *), by_series_and_time);
    bounds_put(plan, count);
    time_vectors_put(plan, times, time_vectors);
    for (uint32_t i = 0; i < count; i++) {
        const struct part **time =
            bsearch(&plan->parts[i], times, time_vectors, sizeof(const struct part *), by_time_vector);
        vector_put(plan, plan->parts[i], i ? plan->parts[i - 1]->box.last_series : 0, (size_t)(time - times));
    }
    while (plan->directory_bytes + CHUNK_CHECKSUM_BYTES < PIECE_SLACK_BYTES)
        number_put(plan, 0);
    plan->header.directory_at = (uint16_t)plan->words;
    return chunk_plan_bytes(plan);
}

void chunk_write(const struct chunk_plan *plan, uint8_t *chunk, struct chunk_summary *summary)
{
    uint8_t *out = chunk + sizeof plan->header;

    memcpy(chunk, &plan->header, sizeof plan->header);
    for (uint32_t i = 0; i < plan->piece_count; i++) {
        memcpy(out, plan->pieces[i].words, plan->pieces[i].count * sizeof(uint32_t));
        out += plan->pieces[i].count * sizeof(uint32_t);
    }
    memcpy(out, plan->directory, plan->directory_bytes);

    *summary = (struct chunk_summary){
        .bytes = (uint16_t)chunk_plan_bytes(plan), .values = plan->parts[0]->rough, .version = CHUNK_VERSION};
    summary->checksum = chunk_checksum(chunk, summary->bytes);
    memcpy(out + plan->directory_bytes, &summary->checksum, sizeof summary->checksum);
    for (uint32_t i = 0; i < plan->header.vectors; i++) {
        const struct part *part = plan->parts[i];
        struct vector vector = {.first_series = part->box.first_series,
                                .last_series = part->box.last_series,
                                .first_time = part->box.first_time,
                                .last_time = part->box.last_time,
                                .rows = part->rows,
                                .traits = part->remainders.count ? TRAIT_REMAINDERS : 0};
        summary->values = rough_bounds_union(summary->values, part->rough);
        chunk_summary_add(summary, &vector);
    }
}
