/* Marks the ids that are in use, and removes the names of the others. */
#include "engine/maintenance/sweep.h"

#include "codec_gpu/format/series.h"
#include "engine/index/name_changes.h"
#include "engine/maintenance/merge.h"
#include "engine/segment/series_index.h"
#include "engine/util/order.h"
#include "engine/write/rules.h"

/* Removing a name costs more than this many rows, but a commit's share of upkeep must outrun the names that it brings.
 */
#define ROWS_PER_NAME 4
/* Rewriting a range takes some tens of milliseconds, unless it has so few names. A longer one waits until this part of
 * its names can go. */
#define SHORT_RANGE_NAMES 4096
#define UNUSED_PART 8

/* ---- Marking ----------------------------------------------------------------------------------------------------- */

static tsdb_status id_mark(struct marks *marks, tsdb_kind kind, uint32_t id)
{
    return id >= PROVISIONAL_ID || id_bitmap_has(&marks->ids[kind], id) ? TSDB_OK
                                                                        : id_bitmap_add(&marks->ids[kind], id, 1);
}

static tsdb_status series_mark(void *marks, const struct box *box)
{
    tsdb_status status = id_mark(marks, TSDB_TAG, series_tag(box->first_series));

    return status == TSDB_OK ? id_mark(marks, TSDB_METRIC, series_metric(box->first_series)) : status;
}

tsdb_status marks_add_chunks(struct marks *marks, struct transaction *transaction, int64_t *rows, bool *done)
{
    const uint64_t *indexed = marks->indexed.items, *end = indexed + marks->indexed.count;
    tsdb_status status = TSDB_OK;

    *done = false;
    do {
        struct bytes chunk;
        for (; indexed < end && *indexed <= marks->next_chunk; indexed++)
            marks->next_chunk += *indexed == marks->next_chunk;
        uint64_t id = marks->next_chunk;
        store_status found = store_get_from(transaction, TABLE_CHUNKS, &id, &chunk);
        *done = found == STORE_NOT_FOUND || id == UINT64_MAX;
        if (*done || found != STORE_OK)
            return *done ? TSDB_OK : from_store(found);
        marks->next_chunk = id + 1;
        status = chunk_series_visit(id, chunk, series_mark, marks, rows);
    } while (status == TSDB_OK && *rows > 0);
    return status;
}

void marks_free(struct marks *marks)
{
    for (int kind = 0; kind < KINDS; kind++)
        id_bitmap_free(&marks->ids[kind]);
    free(marks->indexed.items);
    *marks = (struct marks){0};
}

uint64_t sweep_cost(const struct segment_set *set)
{
    uint64_t rows = 0;

    for (size_t place = 0; place < set->segments.count; place++) {
        const struct segment *segment = set->segments.items[place];
        if (!series_index_is_worthwhile(segment))
            rows += (uint64_t)segment->count * DIRECTORY_COST_ROWS +
                    MIN(segment->rows, segment->mixed_vectors * VECTOR_ROWS) / KEYS_PER_COST_ROW;
    }
    return rows;
}

static tsdb_status index_mark(struct marks *marks, struct transaction *transaction, const struct segment *segment)
{
    struct series_index index;
    tsdb_status status = series_index_open(transaction, segment, &index);

    if (status == TSDB_OK)
        status = series_index_visit(&index, NULL, series_mark, marks);
    for (uint32_t i = 0; status == TSDB_OK && index.blocks > 0 && i < segment->count; i++)
        status = LIST_PUSH(&marks->indexed, segment->entries[i].id);
    return status == TSDB_DAMAGED ? TSDB_OK : status;
}

tsdb_status sweep_begin(struct sweep *sweep, struct snapshot *snapshot, bool is_thorough)
{
    struct bytes record;
    tsdb_status status = TSDB_OK;

    *sweep = (struct sweep){.is_running = true, .is_thorough = is_thorough, .start = snapshot->manifest};
    sweep->is_partial = store_get_from(&snapshot->transaction, TABLE_PENDING, &(uint64_t){0}, &record) == STORE_OK;
    for (size_t place = 0; status == TSDB_OK && place < snapshot->set->segments.count; place++)
        status = index_mark(&sweep->marks, &snapshot->transaction, snapshot->set->segments.items[place]);
    if (status != TSDB_OK)
        sweep_end(sweep);
    else if (sweep->marks.indexed.count > 0)
        qsort(sweep->marks.indexed.items, sweep->marks.indexed.count, sizeof(uint64_t), words_compare);
    return status;
}

void sweep_end(struct sweep *sweep)
{
    marks_free(&sweep->marks);
    sweep->is_running = false;
}

/* ---- Removing ---------------------------------------------------------------------------------------------------- */

typedef LIST(uint32_t) id_list;

static tsdb_status lasting_tags_mark(struct marks *marks, struct name_view *view, struct id_range range)
{
    struct term_walk walk;
    struct term prefix;
    tsdb_status status = term_walk_open(view, range, &walk);

    term_make(NULL, TSDB_LASTING_PREFIX, &prefix);
    if (status == TSDB_OK)
        status = term_walk_seek(&walk, &prefix);
    for (uint32_t id; status == TSDB_OK && term_walk_within(&walk, &prefix);) {
        if ((status = term_walk_id(&walk, &id)) == TSDB_OK && (status = id_mark(marks, TSDB_TAG, id)) == TSDB_OK)
            status = term_walk_next(&walk);
    }
    return status;
}

/* Moves on to the next range that has enough unused names, and lists them. It lists none at the end. */
static tsdb_status unused_find(struct sweep *sweep, struct transaction *transaction, const struct manifest *manifest,
                               struct id_range *range, id_list *unused)
{
    for (unused->count = 0; sweep->kind < KINDS; sweep->kind++, sweep->next_id = 0) {
        struct name_view view = name_view_open(transaction, manifest, sweep->kind);
        const uint32_t end = (uint32_t)MIN(sweep->start.deletable[sweep->kind], view.count);

        for (; sweep->next_id < end; sweep->next_id = range->first + range->count, unused->count = 0) {
            struct id_range_header header;
            *range = id_range_of(sweep->next_id, view.count);
            tsdb_status status = id_range_header_read(&view, *range, &header);
            if (status == TSDB_OK && sweep->kind == TSDB_TAG)
                status = lasting_tags_mark(&sweep->marks, &view, *range);
            if (status == TSDB_OK)
                status = LIST_RESERVE(unused, header.stored);
            if (status != TSDB_OK)
                return status;
            for (struct id_range run; id_range_next_run(&header, &run);) {
                for (uint32_t id = range->first + run.first; id < MIN(range->first + run.first + run.count, end);
                     id++) {
                    if (!id_bitmap_has(&sweep->marks.ids[sweep->kind], id))
                        unused->items[unused->count++] = id;
                }
            }
            if (unused->count > 0 && (sweep->is_thorough || header.stored <= SHORT_RANGE_NAMES ||
                                      unused->count >= header.stored / UNUSED_PART))
                return TSDB_OK;
        }
    }
    return TSDB_OK;
}

static tsdb_status rules_mark(struct marks *marks, struct transaction *transaction)
{
    struct rules rules;
    tsdb_status status = rules_read(transaction, &rules);

    for (size_t i = 0; status == TSDB_OK && rules.list.items[i].metric < PROVISIONAL_ID; i++)
        status = id_mark(marks, TSDB_METRIC, (uint32_t)rules.list.items[i].metric);
    rules_free(&rules);
    return status;
}

/* Removes the unused names of one range, and with the last notes that no sweep is due. A delete whose points went after
 * this sweep began leaves the next one due. */
static tsdb_status range_sweep(struct sweep *sweep, struct transaction *transaction, struct manifest *manifest,
                               int64_t *rows)
{
    struct id_range range = {0, 0};
    id_list unused = {0};
    tsdb_status status = marks_add_chunks(&sweep->marks, transaction, &(int64_t){INT64_MAX}, &(bool){false});

    if (status == TSDB_OK)
        status = rules_mark(&sweep->marks, transaction);
    if (status == TSDB_OK)
        status = unused_find(sweep, transaction, manifest, &range, &unused);
    size_t count = unused.count;
    if (status == TSDB_OK && count > 0) {
        struct name_view view = name_view_open(transaction, manifest, sweep->kind);
        status = names_remove(&view, manifest, range, unused.items, count);
        sweep->next_id = range.first + range.count;
        *rows -= (int64_t)count * ROWS_PER_NAME;
    }
    /* Looking ahead tells whether this range was the last, and so saves a transaction. */
    if (status == TSDB_OK && count > 0)
        status = unused_find(sweep, transaction, manifest, &range, &unused);
    free(unused.items);

    bool settles = sweep->kind == KINDS && !sweep->is_partial && manifest->sweep_due == sweep->start.sweep_due &&
                   manifest->sweep_due > 0;
    manifest->sweep_due = settles ? 0 : manifest->sweep_due;
    if (status == TSDB_OK && count > 0 && store_names_are_pinned(transaction))
        return FAIL(TSDB_EXPIRED, "the names are pinned");
    return status == TSDB_OK && (count > 0 || settles) ? manifest_commit(transaction, manifest) : status;
}

tsdb_status sweep_step(struct sweep *sweep, struct store *store, int64_t *rows)
{
    struct transaction transaction;
    struct manifest manifest;
    const tsdb_kind kind = sweep->kind;
    const uint32_t next_id = sweep->next_id;
    bool marked = false;
    tsdb_status status = manifest_begin(store, ACCESS_READ, &transaction, &manifest);

    if (status == TSDB_OK && store_names_are_pinned(&transaction))
        status = FAIL(TSDB_EXPIRED, "the names are pinned");
    if (status == TSDB_OK)
        status = marks_add_chunks(&sweep->marks, &transaction, rows, &marked);
    store_abort(&transaction);
    if (status == TSDB_OK && marked) {
        *rows -= TRANSACTION_ROWS;
        status = manifest_begin(store, ACCESS_WRITE, &transaction, &manifest);
        if (status == TSDB_OK)
            status = range_sweep(sweep, &transaction, &manifest, rows);
        store_abort(&transaction);
    }
    sweep->is_waiting = status == TSDB_EXPIRED;
    if (sweep->is_waiting) {
        sweep->kind = kind;
        sweep->next_id = next_id;
        return TSDB_OK;
    }
    if (status != TSDB_OK || sweep->kind == KINDS)
        sweep_end(sweep);
    /* A damaged chunk may have any name, and removing names takes room before it gives any. They then all stay. */
    sweep->is_partial |= status != TSDB_OK;
    return status == TSDB_DAMAGED || status == TSDB_FULL ? TSDB_OK : status;
}
