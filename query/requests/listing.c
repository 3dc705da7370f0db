/* The public calls that list series, metrics, labels and labels' values. Each finds the series that have points, and
 * only then reads and sorts their names. */
#include "codec_gpu/cpu/sort.h"
#include "engine/core/arguments.h"
#include "engine/index/labels.h"
#include "engine/util/text_sort.h"
#include "engine/util/utf8.h"
#include "query/requests/cursor.h"
#include "query/scan/series_search.h"

struct listing {
    tsdb_cursor cursor;
    struct integer_table found;

    struct string_table labels;
    struct numbered_text *sorted_labels;
};

static void listing_free(tsdb_cursor *cursor)
{
    struct listing *listing = (struct listing *)cursor;

    integer_table_free(&listing->found);
    string_table_free(&listing->labels);
    free(listing->sorted_labels);
}

static tsdb_status listing_open(const struct request *request, tsdb_db *db, const tsdb_selection *given, uint64_t mask,
                                tsdb_cursor **cursor)
{
    tsdb_selection wanted;

    *cursor = NULL;
    tsdb_status status = selection_read(given, &wanted);
    if (status == TSDB_OK)
        status = cursor_create(request, cursor);
    if (status != TSDB_OK)
        return status;
    struct listing *listing = (struct listing *)*cursor;
    struct query *query = &listing->cursor.query;

    listing->cursor.db = db;
    status = query_select(db, &wanted, GROUP_BY("none"), query);
    if (status == TSDB_OK)
        status = progress_report(&query->plan.progress, 0);
    return status == TSDB_OK && !query->selection.empty
               ? series_search(&query->snapshot, &query->selection.filter, mask, &query->plan.progress, &listing->found)
               : status;
}

static tsdb_status keys_allocate(tsdb_cursor *cursor, size_t count)
{
    cursor->done = true;
    cursor->result.keys = array_new(count, sizeof *cursor->result.keys);
    return FAIL_UNLESS_ALLOCATED(cursor->result.keys);
}

/* ---- Series, metrics and values ---------------------------------------------------------------------------------- */

/* Gives the distinct ids of one kind among the found series. A kind that the mask drops has only the id 0. */
static tsdb_status ids_collect(const struct integer_table *found, tsdb_kind kind, struct id_set *set)
{
    struct id_bitmap seen = {0};
    tsdb_status status = TSDB_OK;

    for (uint32_t i = 0; status == TSDB_OK && i < found->count; i++) {
        uint32_t id = kind == TSDB_TAG ? series_tag(found->keys[i]) : series_metric(found->keys[i]);
        if (!id_bitmap_has(&seen, id) && (status = id_bitmap_add(&seen, id, 1)) == TSDB_OK)
            set->count++;
    }
    if (status == TSDB_OK)
        status = FAIL_UNLESS_ALLOCATED(set->ids = array_new(set->count, sizeof *set->ids));
    for (size_t page = 0, listed = 0; status == TSDB_OK && page < seen.pages.count; page++) {
        if (seen.pages.items[page])
            listed += bitmap_list(seen.pages.items[page], BITMAP_PAGE_IDS / 64, (uint32_t)page * BITMAP_PAGE_IDS,
                                  set->ids + listed);
    }
    id_bitmap_free(&seen);
    return status;
}

/* Yields the distinct groups of the found series, but for that of an empty value. */
static tsdb_status groups_produce(tsdb_cursor *cursor)
{
    const struct selection *selection = &cursor->query.selection;
    struct integer_table *found = &((struct listing *)cursor)->found;
    struct result *result = &cursor->result;
    uint32_t *order = array_new(found->count, sizeof *order);
    tsdb_status status = order ? keys_allocate(cursor, found->count) : FAIL_NO_MEMORY();

    for (uint32_t i = 0; status == TSDB_OK && i < found->count; i++) {
        order[i] = i;
        filter_group(&selection->filter, found->keys[i], &found->keys[i]);
    }
    if (status == TSDB_OK && found->count > 0)
        status = cpu_sort_indexes(found->keys, false, order, found->count, cursor->db->core.options.threads);
    for (uint32_t i = 0; status == TSDB_OK && i < found->count; i++) {
        const uint64_t group_id = found->keys[order[i]];
        const char *value = NULL;
        if (selection->keys.items[0].type == TSDB_TYPE_LABEL)
            selection_unfold_labels(selection, 0, &group_id, 1, &value);
        if ((i == 0 || group_id != found->keys[order[i - 1]]) && (!value || *value))
            result->keys[result->count++] = group_id;
    }
    free(order);
    integer_table_free(found);
    return status;
}

static tsdb_status groups_list(tsdb_db *db, const tsdb_selection *selection, uint64_t mask, const struct key *keys,
                               unsigned key_count, tsdb_cursor **cursor)
{
    static const struct request request = {sizeof(struct listing), groups_produce, listing_free, NULL};
    struct id_set sets[KINDS] = {{0}};
    tsdb_status status = listing_open(&request, db, selection, mask, cursor);

    for (int kind = 0; status == TSDB_OK && kind < KINDS; kind++)
        status = ids_collect(&((struct listing *)*cursor)->found, kind, &sets[kind]);
    if (status == TSDB_OK) {
        status = selection_regroup(&(*cursor)->query.snapshot, sets, keys, key_count, &(*cursor)->query.selection);
    } else {
        free(sets[TSDB_TAG].ids);
        free(sets[TSDB_METRIC].ids);
    }
    if (status == TSDB_OK)
        cursor_add_keys(*cursor);
    return cursor_deliver(status, cursor);
}

static const struct key series_keys[KINDS] = {{TSDB_TYPE_TAG, "tag", NULL}, {TSDB_TYPE_METRIC, "metric", NULL}};

tsdb_status tsdb_list_series(tsdb_db *db, const tsdb_selection *selection, tsdb_cursor **cursor)
{
    REQUIRE(db && cursor);
    return groups_list(db, selection, SERIES_WHOLE, series_keys, KINDS, cursor);
}

tsdb_status tsdb_list_metrics(tsdb_db *db, const tsdb_selection *selection, tsdb_cursor **cursor)
{
    REQUIRE(db && cursor);
    return groups_list(db, selection, SERIES_METRIC, &series_keys[TSDB_METRIC], 1, cursor);
}

tsdb_status tsdb_list_label_values(tsdb_db *db, const tsdb_selection *selection, const char *label,
                                   tsdb_cursor **cursor)
{
    REQUIRE(db && label && cursor);
    *cursor = NULL;
    if (!*label || label[utf8_valid_length(label)])
        return FAIL(TSDB_INVALID, "a label's name must be UTF-8, and cannot be empty");
    return groups_list(db, selection, SERIES_TAG, &(struct key){TSDB_TYPE_LABEL, label, NULL}, 1, cursor);
}

/* ---- Labels ------------------------------------------------------------------------------------------------------ */

static tsdb_status labels_collect(struct listing *listing, struct name_view *view)
{
    enum { TAGS_PER_REPORT = 16384 }; /* about 10 ms */
    struct labels labels;
    tsdb_status status = TSDB_OK;

    for (uint32_t i = 0; status == TSDB_OK && i < listing->found.count; i++) {
        struct bytes tag;
        if ((status = name_view_read(view, series_tag(listing->found.keys[i]), &tag)) != TSDB_OK)
            break;
        labels_parse(tag, &labels);
        const char *label = labels.texts;
        for (size_t j = 0; status == TSDB_OK && j < labels.count; j++) {
            const char *value = label + strlen(label) + 1;
            status = FAIL_UNLESS_ALLOCATED(string_table_add(&listing->labels, label, strlen(label), &(uint32_t){0}));
            label = value + strlen(value) + 1;
        }
        if (status == TSDB_OK && (i + 1) % TAGS_PER_REPORT == 0)
            status = progress_report(&listing->cursor.query.plan.progress, 0);
    }
    return status;
}

static tsdb_status labels_produce(tsdb_cursor *cursor)
{
    struct listing *listing = (struct listing *)cursor;
    struct snapshot *snapshot = &cursor->query.snapshot;
    struct name_view view = name_view_open(&snapshot->transaction, &snapshot->manifest, TSDB_TAG);
    tsdb_status status = labels_collect(listing, &view);
    const size_t count = listing->labels.count;

    catalog_view_close(snapshot->owner->catalog, &view);
    if (status == TSDB_OK)
        status = keys_allocate(cursor, count);
    if (status != TSDB_OK || !(listing->sorted_labels = array_new(count, sizeof *listing->sorted_labels)))
        return status == TSDB_OK ? FAIL_NO_MEMORY() : status;
    for (uint32_t i = 0; i < count; i++) {
        listing->sorted_labels[i] = (struct numbered_text){listing->labels.strings[i], i};
        cursor->result.keys[cursor->result.count++] = i;
    }
    texts_sort(listing->sorted_labels, count);
    return TSDB_OK;
}

static const char *label_text(const tsdb_cursor *cursor, unsigned key, uint64_t group_id)
{
    (void)key;
    return ((const struct listing *)cursor)->sorted_labels[group_id].text;
}

tsdb_status tsdb_list_labels(tsdb_db *db, const tsdb_selection *selection, tsdb_cursor **cursor)
{
    REQUIRE(db && cursor);
    static const struct request request = {sizeof(struct listing), labels_produce, listing_free, label_text};
    tsdb_status status = listing_open(&request, db, selection, SERIES_TAG, cursor);

    if (status == TSDB_OK)
        cursor_add_column(*cursor, "label", TSDB_TYPE_LABEL, SOURCE_TEXT, 0);
    return cursor_deliver(status, cursor);
}
