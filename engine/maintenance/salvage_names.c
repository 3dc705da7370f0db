/* Rescues names under their ids, and names the series of lost chunks. */
#include <stdio.h>
#include <string.h>

#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/format/series.h"
#include "engine/core/arguments.h"
#include "engine/index/name_changes.h"
#include "engine/maintenance/salvage.h"

/* The index has a second copy of every name. */
static bool name_find_in_index(struct name_view *view, uint32_t id, struct term_walk *walk)
{
    static const struct term first;
    uint32_t found = NO_ID;
    bool sound =
        term_walk_open(view, id_range_of(id, view->count), walk) == TSDB_OK && term_walk_seek(walk, &first) == TSDB_OK;

    while (sound && !walk->ended && walk->term.text[0] != TERM_MARK && term_walk_id(walk, &found) == TSDB_OK &&
           found != id)
        sound = term_walk_next(walk) == TSDB_OK;
    return found != NO_ID && found == id;
}

/* Gives NULL for want of memory. */
static char *name_rescue(struct rescue *rescue, struct name_view *view, uint32_t id)
{
    struct term_walk walk;
    struct bytes stored;
    char *name;

    if (name_view_read(view, id, &stored) == TSDB_OK)
        return strndup((const char *)stored.data, stored.size);
    if (name_find_in_index(view, id, &walk))
        return strndup(walk.term.text, walk.term.length);
    /* The count of names keeps this apart from any that an earlier salvage made up. */
    if (asprintf(&name, "lost-%s-%u-of-%u", kind_word(view->kind), id, view->count) < 0)
        return NULL;
    rescue_report(rescue, "a %s's name is lost; the copy has its points under %s", kind_word(view->kind), name);
    return name;
}

/* Finds the ids of a range that should have names. Where the range's header is lost, they are those that still have one
 * and those that a sound chunk uses. */
static tsdb_status named_find(struct rescue *rescue, struct name_view *view, struct id_range range,
                              struct id_bitmap *named)
{
    struct bytes name;

    if (rescue->has_manifest && view->removed == 0)
        return id_bitmap_add(named, range.first, range.count);
    tsdb_status status = id_range_add_stored(view, range, named);
    if (status != TSDB_DAMAGED)
        return status;
    for (bool done = false; status == TSDB_DAMAGED && !done;)
        status = marks_add_chunks(&rescue->marks, &rescue->source, &(int64_t){INT64_MAX}, &done);
    for (uint32_t id = range.first; status == TSDB_OK && id < range.first + range.count; id++) {
        if (id_bitmap_has(&rescue->marks.ids[view->kind], id) || name_view_try(view, id, &name) != TSDB_OK || name.data)
            status = id_bitmap_add(named, id, 1);
    }
    return status;
}

tsdb_status rescue_names(struct rescue *rescue, tsdb_kind kind)
{
    struct name_view view = name_view_open(&rescue->source, &rescue->stated, kind);
    struct id_bitmap named = {0};
    tsdb_status status = LIST_RESERVE(&rescue->names[kind], view.count);

    for (struct id_range range = id_range_at(0, view.count); status == TSDB_OK && range.count > 0;
         range = id_range_after(range, view.count))
        status = named_find(rescue, &view, range, &named);
    for (uint32_t id = 0; status == TSDB_OK && id < view.count; id++) {
        char *name = id_bitmap_has(&named, id) ? name_rescue(rescue, &view, id) : NULL;
        rescue->names[kind].items[rescue->names[kind].count++] = name;
        status = name || !id_bitmap_has(&named, id) ? TSDB_OK : FAIL_NO_MEMORY();
    }
    id_bitmap_free(&named);
    return status == TSDB_OK
               ? names_append(rescue->target, kind, (const char *const *)rescue->names[kind].items, view.count)
               : status;
}

tsdb_status rescue_traces(struct rescue *rescue, struct transaction *copy)
{
    store_status status = STORE_OK;
    struct bytes record, other;

    for (uint64_t key = 0; status == STORE_OK && key != UINT64_MAX; key += key != UINT64_MAX) {
        store_status found = store_get_from(&rescue->source, TABLE_NAME_HASHES, &key, &record);
        if (found == STORE_NOT_FOUND)
            break;
        if (found == STORE_OK && record.size == 0 &&
            (status = store_get(copy, TABLE_NAME_HASHES, key, &other)) == STORE_NOT_FOUND)
            status = store_put(copy, TABLE_NAME_HASHES, key, record);
    }
    return from_store(status);
}

static bool has_name(const struct rescue *rescue, tsdb_kind kind, uint32_t id)
{
    return id < rescue->names[kind].count && rescue->names[kind].items[id];
}

struct lost_chunk {
    uint8_t bytes[CHUNK_MAX_BYTES];
    struct vector vectors[CHUNK_MAX_VECTORS];
    uint64_t keys[VECTOR_ROWS + ROWS_SLACK];
    int64_t times[VECTOR_ROWS + ROWS_SLACK];
    LIST(uint64_t) series;
};

static bool series_add(const struct rescue *rescue, struct lost_chunk *lost, uint64_t series)
{
    if (lost->series.count > 0 && lost->series.items[lost->series.count - 1] == series)
        return true;
    return has_name(rescue, TSDB_TAG, series_tag(series)) && has_name(rescue, TSDB_METRIC, series_metric(series)) &&
           LIST_PUSH(&lost->series, series) == CODEC_OK;
}

/* Most damage spares a chunk's directory and keys. They are believed if they agree with its entry in the index. */
static bool series_list(struct rescue *rescue, const struct index_entry *entry, struct lost_chunk *lost)
{
    struct chunk_summary summary = entry->summary;
    const uint8_t *bytes = NULL;

    if (entry_fetch(&rescue->source, entry, &bytes) != TSDB_OK || summary.bytes < sizeof summary.checksum)
        return false;
    memcpy(lost->bytes, bytes, summary.bytes);
    summary.checksum = chunk_checksum(lost->bytes, summary.bytes);
    memcpy(lost->bytes + summary.bytes - sizeof summary.checksum, &summary.checksum, sizeof summary.checksum);
    bool sound = chunk_read_expecting(lost->bytes, summary.bytes, &summary, lost->vectors) == CODEC_OK;
    for (const struct vector *vector = lost->vectors; sound && vector < lost->vectors + summary.vectors; vector++) {
        bool mixed = vector_is_mixed(vector);
        sound = !mixed || cpu_codec()->decode_keys(lost->bytes, vector, lost->keys, lost->times);
        for (uint32_t row = 0; sound && row < (mixed ? vector->rows : 1U); row++)
            sound = series_add(rescue, lost, mixed ? lost->keys[row] : vector->first_series);
    }
    return sound;
}

tsdb_status rescue_report_chunk(struct rescue *rescue, const struct index_entry *entry)
{
    const struct box *box = &entry->summary.box;
    char *const *tags = rescue->names[TSDB_TAG].items, *const *metrics = rescue->names[TSDB_METRIC].items;
    struct lost_chunk *lost = calloc(1, sizeof *lost);

    if (!lost)
        return FAIL_NO_MEMORY();
    bool known = box->first_series == box->last_series ? series_add(rescue, lost, box->first_series)
                                                       : series_list(rescue, entry, lost);
    for (size_t i = 0; rescue->watch.lost && known && i < lost->series.count; i++)
        rescue->watch.lost(rescue->watch.context, tags[series_tag(lost->series.items[i])],
                           metrics[series_metric(lost->series.items[i])], box->first_time, box->last_time);
    for (size_t tag = series_tag(box->first_series);
         rescue->watch.lost && !known && tag <= series_tag(box->last_series) && tag < rescue->names[TSDB_TAG].count;
         tag++) {
        if (tags[tag])
            rescue->watch.lost(rescue->watch.context, tags[tag], NULL, box->first_time, box->last_time);
    }
    free(lost->series.items);
    free(lost);
    return TSDB_OK;
}
