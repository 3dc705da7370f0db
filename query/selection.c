/* Looks names up, and ranks them in the order of the results. */
#include "query/selection.h"

#include "engine/arguments.h"

struct named_id {
    const char *name;
    uint32_t id;
    uint32_t rank;
};

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct named_id *)left)->name, ((const struct named_id *)right)->name);
}

static int by_id(const void *left, const void *right)
{
    uint32_t a = ((const struct named_id *)left)->id, b = ((const struct named_id *)right)->id;
    return (a > b) - (a < b);
}

/* Fills `found` with the distinct names that the snapshot has, ranked, in the order of their ids. */
static tsdb_status names_find(struct snapshot *snapshot, tsdb_kind kind, const char *const *names, size_t count,
                              struct named_id *found, uint32_t *found_count)
{
    for (size_t i = 0; i < count; i++) {
        if (!names || !names[i])
            return FAIL(TSDB_INVALID, "%s %zu of the selection is NULL", kind_word(kind), i);
        found[i].name = names[i];
    }
    qsort(found, count, sizeof *found, by_name);

    *found_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct named_id next = {found[i].name, NO_ID, *found_count};
        tsdb_status status = catalog_find(&snapshot->db->catalog, &snapshot->transaction, kind, next.name, &next.id);
        if (status != TSDB_OK)
            return status;
        if (next.id < snapshot->manifest.names[kind] && (*found_count == 0 || found[*found_count - 1].id != next.id))
            found[(*found_count)++] = next;
    }
    qsort(found, *found_count, sizeof *found, by_id);
    return TSDB_OK;
}

static tsdb_status select_named(struct snapshot *snapshot, tsdb_kind kind, const char *const *names, size_t count,
                                struct selected_ids *selected, uint32_t *selected_count)
{
    struct named_id *found = array_new(count, sizeof *found);

    selected->ids = array_new(count, sizeof *selected->ids);
    selected->ranks = array_new(count, sizeof *selected->ranks);
    selected->by_rank = array_new(count, sizeof *selected->by_rank);
    tsdb_status status = found && selected->ids && selected->ranks && selected->by_rank
                             ? names_find(snapshot, kind, names, count, found, selected_count)
                             : FAIL_NO_MEMORY();

    for (uint32_t i = 0; status == TSDB_OK && i < *selected_count; i++) {
        selected->ids[i] = selected->by_rank[found[i].rank] = found[i].id;
        selected->ranks[i] = found[i].rank;
    }
    free(found);
    return status;
}

static tsdb_status rank_all(struct snapshot *snapshot, tsdb_kind kind, uint32_t count, struct selected_ids *selected)
{
    selected->ranks = array_new(count, sizeof *selected->ranks);
    selected->by_rank = array_new(count, sizeof *selected->by_rank);
    if (!selected->ranks || !selected->by_rank)
        return FAIL_NO_MEMORY();

    tsdb_status status = catalog_sorted(&snapshot->db->catalog, &snapshot->transaction, kind, count, selected->by_rank);
    for (uint32_t rank = 0; status == TSDB_OK && rank < count; rank++)
        selected->ranks[selected->by_rank[rank]] = rank;
    return status;
}

static tsdb_kind key_kind(const struct selection *selection, unsigned key)
{
    return selection_key_type(selection, key) == TSDB_TYPE_METRIC ? TSDB_METRIC : TSDB_TAG;
}

static tsdb_status kind_resolve(struct snapshot *snapshot, tsdb_kind kind, const char *const *names, size_t count,
                                struct selection *selection, struct id_map *map)
{
    struct selected_ids *selected = &selection->kinds[kind];
    tsdb_status status = TSDB_OK;
    bool is_key = false;

    for (unsigned i = 0; i < selection->keys.count; i++)
        is_key |= key_kind(selection, i) == kind;
    map->count = (uint32_t)snapshot->manifest.names[kind];
    if (count > 0)
        status = select_named(snapshot, kind, names, count, selected, &map->count);
    else if (is_key)
        status = rank_all(snapshot, kind, map->count, selected);

    map->ids = selected->ids;
    map->ranks = is_key ? selected->ranks : NULL;
    selected->bits = is_key && map->count > 0 ? bit_length(map->count - 1) : 0;
    selection->empty |= map->count == 0;
    return status;
}

static tsdb_status times_resolve(const tsdb_selection *wanted, struct selection *selection)
{
    struct box *box = &selection->filter.box;

    box->first_time = wanted->from ? *wanted->from : INT64_MIN;
    box->last_time = INT64_MAX;
    if (wanted->to && *wanted->to < box->first_time)
        return FAIL(TSDB_INVALID, "the time range ends before it starts");
    if (wanted->to && *wanted->to == box->first_time)
        selection->empty = true;
    else if (wanted->to)
        box->last_time = *wanted->to - 1;
    return TSDB_OK;
}

static uint32_t first_id(const struct id_map *map)
{
    return map->ids ? map->ids[0] : 0;
}

static uint32_t last_id(const struct id_map *map)
{
    return map->ids ? map->ids[map->count - 1] : map->count - 1;
}

tsdb_status selection_resolve(struct snapshot *snapshot, const tsdb_selection *wanted, const char *by,
                              struct selection *selection)
{
    struct filter *filter = &selection->filter;
    uint32_t slot_bits = 0;

    *selection = (struct selection){0};
    tsdb_status status = keys_parse(by, &selection->keys);
    selection->key_count = selection->keys.count;
    for (unsigned i = 0; status == TSDB_OK && i < selection->key_count; i++) {
        if (selection_key_type(selection, i) == TSDB_TYPE_LABEL)
            status = FAIL(TSDB_INVALID, "unknown key \"%s\"", selection_key_name(selection, i));
    }
    if (status == TSDB_OK)
        status = times_resolve(wanted, selection);
    if (status == TSDB_OK)
        status = kind_resolve(snapshot, TSDB_TAG, wanted->tags, wanted->tag_count, selection, &filter->tags);
    if (status == TSDB_OK)
        status =
            kind_resolve(snapshot, TSDB_METRIC, wanted->metrics, wanted->metric_count, selection, &filter->metrics);
    if (status != TSDB_OK || selection->empty)
        return status;

    for (unsigned i = selection->key_count; i-- > 0;) {
        selection->kinds[key_kind(selection, i)].shift = slot_bits;
        slot_bits += selection->kinds[key_kind(selection, i)].bits;
    }
    filter->tags.shift = (uint16_t)selection->kinds[TSDB_TAG].shift;
    filter->metrics.shift = (uint16_t)selection->kinds[TSDB_METRIC].shift;
    filter->last_slot = low_mask(slot_bits);
    filter->box.first_series = series_key(first_id(&filter->tags), first_id(&filter->metrics));
    filter->box.last_series = series_key(last_id(&filter->tags), last_id(&filter->metrics));
    return TSDB_OK;
}

void selection_free(struct selection *selection)
{
    keys_free(&selection->keys);
    for (int kind = 0; kind < KINDS; kind++) {
        free(selection->kinds[kind].ids);
        free(selection->kinds[kind].ranks);
        free(selection->kinds[kind].by_rank);
    }
}

const char *selection_key_name(const struct selection *selection, unsigned key)
{
    return selection->keys.items[key].name;
}

tsdb_type selection_key_type(const struct selection *selection, unsigned key)
{
    return selection->keys.items[key].type;
}

void selection_unfold_ids(const struct selection *selection, unsigned key, const uint64_t *slots, size_t count,
                          uint32_t *ids)
{
    const struct selected_ids *selected = &selection->kinds[key_kind(selection, key)];

    for (size_t i = 0; i < count; i++)
        ids[i] = selected->by_rank[slots[i] >> selected->shift & low_mask(selected->bits)];
}

void selection_unfold_labels(const struct selection *selection, unsigned key, const uint64_t *slots, size_t count,
                             const char **texts)
{
    (void)selection, (void)key, (void)slots;
    for (size_t i = 0; i < count; i++)
        texts[i] = "";
}
