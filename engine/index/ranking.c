/* Makes rankings: from the index's order, from an earlier ranking, or from the names. */
#include "engine/index/ranking.h"

#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "engine/index/labels.h"
#include "engine/index/term_merge.h"
#include "engine/util/text_sort.h"

/* Placing a new name among ranked ones by bisection takes about as long as merging this many from the index. */
#define NAMES_PER_INSERTION 256
#define UNRANKED UINT32_MAX

static tsdb_status ranking_new(tsdb_kind kind, const char *label, uint32_t count, struct ranking **made)
{
    struct ranking *ranking = *made = calloc(1, sizeof *ranking);

    if (!ranking)
        return FAIL_NO_MEMORY();
    atomic_init(&ranking->users, 1);
    ranking->kind = kind;
    ranking->count = count;
    ranking->ranks = array_new(count, sizeof *ranking->ranks);
    if (label)
        ranking->label = text_pool_copy(&ranking->pool, label, strlen(label));
    else
        ranking->ids = array_new(count, sizeof *ranking->ids);
    return ranking->ranks && (ranking->label || ranking->ids) ? TSDB_OK : FAIL_NO_MEMORY();
}

struct ranking *ranking_share(struct ranking *ranking)
{
    if (ranking)
        atomic_fetch_add(&ranking->users, 1);
    return ranking;
}

void ranking_release(struct ranking *ranking)
{
    if (!ranking || atomic_fetch_sub(&ranking->users, 1) > 1)
        return;
    text_pool_free(&ranking->pool);
    free(ranking->values.items);
    free(ranking->ids);
    free(ranking->ranks);
    free(ranking->members);
    free(ranking);
}

/* Takes values in rising order, and gives a rank to each that differs from the one before. */
static tsdb_status value_add(struct ranking *ranking, const char *value)
{
    if (ranking->distinct > 0 && strcmp(ranking->values.items[ranking->distinct - 1], value) == 0)
        return TSDB_OK;

    const char *copy = text_pool_copy(&ranking->pool, value, strlen(value));
    if (!copy)
        return FAIL_NO_MEMORY();
    ranking->distinct++;
    return LIST_PUSH(&ranking->values, copy);
}

/* ---- All names --------------------------------------------------------------------------------------------------- */

uint32_t ranking_place(const struct ranking *ranking, uint32_t id)
{
    if (!ranking->members || id >= ranking->bound)
        return id < ranking->bound ? id : NO_ID;

    /* The place is below the id by no more than the ids that are missing. */
    uint32_t low = id - MIN(id, ranking->bound - ranking->count), high = MIN(id, ranking->count);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (ranking->members[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < ranking->count && ranking->members[low] == id ? low : NO_ID;
}

/* Copies ids from the earlier ranking, starting at `*taken`, for as long as their names sort below `name`. */
static tsdb_status earlier_take(struct name_view *view, const struct ranking *earlier, const struct term *name,
                                uint32_t *taken, struct ranking *ranking)
{
    uint32_t low = name ? *taken : earlier->count, high = earlier->count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        struct bytes other;
        tsdb_status status = name_view_read(view, earlier->ids[middle], &other);
        if (status != TSDB_OK)
            return status;
        if (memcmp(other.data, name->text, MIN(other.size, name->length + 1)) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    memcpy(ranking->ids + ranking->distinct, earlier->ids + *taken, (low - *taken) * sizeof *ranking->ids);
    ranking->distinct += low - *taken;
    *taken = low;
    return TSDB_OK;
}

static tsdb_status ranks_from_ids(const struct name_view *view, struct ranking *ranking)
{
    uint32_t *ranks = ranking->ranks;
    bool whole = ranking->distinct == ranking->count;

    memset(ranks, 0xff, ranking->count * sizeof *ranks);
    for (uint32_t rank = 0; rank < ranking->distinct; rank++) {
        uint32_t place = ranking_place(ranking, ranking->ids[rank]);
        if (place != NO_ID)
            ranks[place] = rank;
    }
    for (uint32_t place = 0; place < ranking->count; place++)
        whole &= ranks[place] != UNRANKED;
    return whole ? TSDB_OK : inverted_index_damaged(view);
}

static tsdb_status names_rank(struct name_view *view, const struct ranking *earlier, struct ranking *ranking)
{
    uint32_t known = earlier ? earlier->bound : 0, taken = 0, fresh = 0, id;
    struct term_merge merge;
    tsdb_status status = term_merge_open(view, NULL, known, &merge);

    for (const struct term_walk *walk; status == TSDB_OK && (walk = term_merge_least(&merge));) {
        status = term_walk_id(walk, &id);
        if (status == TSDB_OK && id >= known) {
            if (fresh++ == ranking->count - (earlier ? earlier->count : 0))
                status = inverted_index_damaged(view);
            else if (earlier)
                status = earlier_take(view, earlier, &walk->term, &taken, ranking);
            if (status == TSDB_OK)
                ranking->ids[ranking->distinct++] = id;
        }
        if (status == TSDB_OK)
            status = term_merge_next(&merge);
    }
    term_merge_close(&merge);
    if (status == TSDB_OK && earlier)
        status = earlier_take(view, earlier, NULL, &taken, ranking);
    return status == TSDB_OK ? ranks_from_ids(view, ranking) : status;
}

/* Rank 0 is kept for the empty value. If every name has the label, this gives that rank to the least value. */
static void empty_value_drop(struct ranking *ranking)
{
    uint32_t *ranks = ranking->ranks, count = ranking->count;

    for (uint32_t id = 0; id < count; id++) {
        if (ranks[id] == 0)
            return;
    }
    for (uint32_t id = 0; id < count; id++)
        ranks[id]--;
    ranking->values.count = --ranking->distinct;
    memmove(ranking->values.items, ranking->values.items + 1, ranking->distinct * sizeof *ranking->values.items);
}

static tsdb_status values_rank(struct name_view *view, struct ranking *ranking)
{
    struct term_merge merge;
    tsdb_status status = term_merge_open(view, ranking->label, 0, &merge);

    memset(ranking->ranks, 0, ranking->count * sizeof *ranking->ranks);
    if (status == TSDB_OK)
        status = value_add(ranking, "");
    for (const struct term_walk *walk; status == TSDB_OK && (walk = term_merge_least(&merge));) {
        struct id_reader reader = id_reader_start(walk);

        status = value_add(ranking, walk->term.text + merge.prefix.length);
        for (uint32_t offset, rank = ranking->distinct - 1; id_reader_next(&reader, &offset);) {
            uint32_t place = ranking_place(ranking, walk->range.first + offset);
            reader.bytes.invalid |= place == NO_ID;
            if (place != NO_ID)
                ranking->ranks[place] = rank;
        }
        if (status == TSDB_OK)
            status = id_reader_finish(&reader, walk);
        if (status == TSDB_OK)
            status = term_merge_next(&merge);
    }
    term_merge_close(&merge);
    if (status == TSDB_OK)
        empty_value_drop(ranking);
    return status;
}

tsdb_status ranking_of_all(struct name_view *view, const char *label, const struct ranking *earlier,
                           struct ranking **ranking)
{
    tsdb_status status = ranking_new(view->kind, label, name_view_stored(view), ranking);

    if (status == TSDB_OK && view->removed > 0)
        status = stored_ids_list(view, &(*ranking)->members);
    if (status != TSDB_OK)
        return status;
    (*ranking)->generation = view->generation;
    (*ranking)->bound = view->count;
    if (label)
        return values_rank(view, *ranking);
    bool few_are_new = earlier && view->count - earlier->bound <= earlier->count / NAMES_PER_INSERTION;
    return names_rank(view, few_are_new ? earlier : NULL, *ranking);
}

/* ---- Some names -------------------------------------------------------------------------------------------------- */

/* Copies a name, or its value for a label, into the pool. */
static tsdb_status text_fetch(struct name_view *view, const char *label, uint32_t id, struct text_pool *pool,
                              const char **text)
{
    struct labels labels;
    struct bytes name;
    tsdb_status status = name_view_read(view, id, &name);

    if (status != TSDB_OK)
        return status;
    if (label) {
        labels_parse(name, &labels);
        const char *value = labels_value(&labels, label);
        name = (struct bytes){(const uint8_t *)value, strlen(value)};
    }
    *text = text_pool_copy(pool, name.data, name.size);
    return *text ? TSDB_OK : FAIL_NO_MEMORY();
}

tsdb_status ranking_of_list(struct name_view *view, const char *label, const uint32_t *ids, uint32_t count,
                            struct ranking **ranking)
{
    struct numbered_text *texts = array_new(count, sizeof *texts);
    struct text_pool pool = {0};
    tsdb_status status = ranking_new(view->kind, label, count, ranking);

    if (status == TSDB_OK && !texts)
        status = FAIL_NO_MEMORY();
    for (uint32_t place = 0; status == TSDB_OK && place < count; place++) {
        texts[place].number = place;
        status = text_fetch(view, label, ids ? ids[place] : place, &pool, &texts[place].text);
    }
    if (status == TSDB_OK)
        texts_sort(texts, count);
    for (uint32_t i = 0; status == TSDB_OK && i < count; i++) {
        uint32_t place = texts[i].number;
        if (label)
            status = value_add(*ranking, texts[i].text);
        else
            (*ranking)->ids[(*ranking)->distinct++] = ids ? ids[place] : place;
        (*ranking)->ranks[place] = (*ranking)->distinct - 1;
    }
    text_pool_free(&pool);
    free(texts);
    return status;
}
