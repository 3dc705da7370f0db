/* Picks the tags and metrics, and lays their ranks side by side as the bit fields of a group id. */
#include "query/select/selection.h"

#include "query/select/by_label.h"
#include "query/select/comparisons.h"

#define GROUP_ID_BITS 64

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

static tsdb_status names_pick(struct snapshot *snapshot, struct name_view *views, const tsdb_selection *wanted,
                              enum name_rule rule, struct selection *selection)
{
    uint64_t flags = wanted->flags;
    struct matchers matchers;

    if (flags & ~(uint64_t)(TSDB_SELECT_EXACT | TSDB_SELECT_GLOBS | TSDB_SELECT_EXACT_METRICS | TSDB_SELECT_AS_DELETE))
        return FAIL(TSDB_INVALID, "tsdb_selection has an unknown flag");
    if ((flags & TSDB_SELECT_EXACT) && (flags & TSDB_SELECT_GLOBS))
        return FAIL(TSDB_INVALID, "TSDB_SELECT_EXACT contradicts TSDB_SELECT_GLOBS; keep one of them");
    rule = flags & TSDB_SELECT_AS_DELETE ? NAME_IF_STORED : rule;
    rule = flags & TSDB_SELECT_EXACT ? NAME_ALWAYS : flags & TSDB_SELECT_GLOBS ? NAME_NEVER : rule;

    struct name_patterns patterns[KINDS] = {
        {wanted->tags, wanted->tag_count, .rule = rule},
        {wanted->metrics, wanted->metric_count, .rule = flags & TSDB_SELECT_EXACT_METRICS ? NAME_ALWAYS : rule}};
    tsdb_status status = matchers_compile(wanted, &matchers);
    for (int kind = 0; status == TSDB_OK && kind < KINDS; kind++) {
        status = pick_by_name(snapshot, &views[kind], &patterns[kind], &selection->sets[kind]);
        selection->as_names[kind] = patterns[kind].as_names;
        selection->as_globs[kind] = patterns[kind].as_globs;
        selection->has_conditions[kind] = patterns[kind].count > 0 || matchers.lists[kind].count > 0;
        if (status == TSDB_OK)
            status = pick_by_label(&views[kind], &matchers.lists[kind], &selection->sets[kind]);
        if (status == TSDB_OK && selection->has_conditions[kind])
            status = id_set_keep_named(&selection->sets[kind], &views[kind]);
    }
    selection->matchers_hash = matchers.hash + value_filter_hash(&selection->filter.values);
    matchers_free(&matchers);
    return status;
}

/* Keys that follow the whole tag cannot change the order, so they join its field and take no bits. */
static void fields_assign(struct selection *selection)
{
    enum field_place current = FIELD_BEFORE_METRIC;
    bool whole_tag = false;

    for (unsigned key = 0; key < selection->keys.count; key++) {
        tsdb_type type = selection->keys.items[key].type;
        selection->field_of[key] = type == TSDB_TYPE_METRIC ? FIELD_METRIC : current;
        whole_tag |= type == TSDB_TYPE_TAG;
        if (type == TSDB_TYPE_METRIC && !whole_tag)
            current = FIELD_AFTER_METRIC;
    }
}

static tsdb_status field_make(struct catalog *catalog, struct name_view *views, enum field_place place,
                              struct selection *selection)
{
    tsdb_kind kind = place == FIELD_METRIC ? TSDB_METRIC : TSDB_TAG;
    struct key keys[TSDB_KEYS_MAX];
    unsigned count = 0;

    for (unsigned key = 0; key < selection->keys.count; key++) {
        if (selection->field_of[key] == place) {
            selection->values_of[key] = (uint8_t)(selection->value_count + count);
            keys[count++] = selection->keys.items[key];
        }
    }
    struct key_values *values = selection->values + selection->value_count;
    selection->value_count += count;
    tsdb_status status = count > 0 ? id_set_keep_named(&selection->sets[kind], &views[kind]) : TSDB_OK;
    return status == TSDB_OK && count > 0 ? group_field_rank(catalog, &views[kind], &selection->sets[kind], keys, count,
                                                             &selection->fields[place], values)
                                          : status;
}

static tsdb_status fields_lay_out(struct selection *selection)
{
    uint32_t used = 0;

    for (int place = FIELDS; place-- > 0;) {
        struct group_field *field = &selection->fields[place];
        uint32_t bits = bit_length(field->last_rank);
        if (used + bits > GROUP_ID_BITS)
            return FAIL(TSDB_INVALID, "the keys have too many combinations; list metric first or last, or select less");
        field->shift = (uint16_t)(bits > 0 ? used : 0);
        selection->filter.last_group |= (uint64_t)field->last_rank << field->shift;
        used += bits;
    }
    return TSDB_OK;
}

static void filter_fill(struct selection *selection)
{
    const struct id_set *tags = &selection->sets[TSDB_TAG], *metrics = &selection->sets[TSDB_METRIC];
    const struct group_field *before = &selection->fields[FIELD_BEFORE_METRIC],
                             *after = &selection->fields[FIELD_AFTER_METRIC];
    const struct group_field *metric = &selection->fields[FIELD_METRIC], *minor = after->ranks ? after : before;
    struct filter *filter = &selection->filter;

    filter->tags =
        (struct id_map){.ids = tags->ids, .count = tags->count, .ranks = minor->ranks, .shift = minor->shift};
    if (minor == after) {
        filter->tags.majors = before->ranks;
        filter->tags.major_shift = before->shift;
    }
    filter->metrics =
        (struct id_map){.ids = metrics->ids, .count = metrics->count, .ranks = metric->ranks, .shift = metric->shift};
    filter->box.first_series = series_key(id_set_at(tags, 0), id_set_at(metrics, 0));
    filter->box.last_series = series_key(id_set_at(tags, tags->count - 1), id_set_at(metrics, metrics->count - 1));
}

static tsdb_status group_ids_make(struct catalog *catalog, struct name_view *views, struct selection *selection)
{
    tsdb_status status = TSDB_OK;

    fields_assign(selection);
    for (int place = 0; status == TSDB_OK && place < FIELDS; place++)
        status = field_make(catalog, views, place, selection);
    if (status == TSDB_OK)
        status = fields_lay_out(selection);
    if (status == TSDB_OK)
        filter_fill(selection);
    return status;
}

tsdb_status selection_resolve(struct snapshot *snapshot, const tsdb_selection *wanted, const tsdb_grouping *by,
                              enum name_rule rule, struct selection *selection)
{
    struct catalog *catalog = snapshot->owner->catalog;
    struct name_view views[KINDS];

    *selection = (struct selection){0};
    for (int kind = 0; kind < KINDS; kind++)
        views[kind] = name_view_open(&snapshot->transaction, &snapshot->manifest, kind);

    tsdb_status status = keys_read(by, &selection->keys);
    if (status == TSDB_OK)
        status = times_resolve(wanted, selection);
    if (status == TSDB_OK)
        status = comparisons_read(wanted->value, &selection->filter.values);
    if (status == TSDB_OK)
        status = names_pick(snapshot, views, wanted, rule, selection);
    selection->empty |= selection->sets[TSDB_TAG].count == 0 || selection->sets[TSDB_METRIC].count == 0;
    if (status == TSDB_OK && !selection->empty)
        status = group_ids_make(catalog, views, selection);

    for (int kind = 0; kind < KINDS; kind++)
        catalog_view_close(catalog, &views[kind]);
    return status;
}

tsdb_status selection_regroup(struct snapshot *snapshot, const struct id_set sets[KINDS], const struct key *keys,
                              unsigned key_count, struct selection *selection)
{
    struct catalog *catalog = snapshot->owner->catalog;
    struct name_view views[KINDS];

    selection_free(selection);
    for (int kind = 0; kind < KINDS; kind++) {
        views[kind] = name_view_open(&snapshot->transaction, &snapshot->manifest, kind);
        id_set_adopt(&selection->sets[kind], sets[kind].ids, sets[kind].count, views[kind].count);
        selection->empty |= sets[kind].count == 0;
    }
    tsdb_status status = TSDB_OK;
    for (unsigned i = 0; status == TSDB_OK && i < key_count; i++) {
        const char *name = text_pool_copy(&selection->keys.names, keys[i].name, strlen(keys[i].name));
        selection->keys.items[selection->keys.count++] = (struct key){keys[i].type, name, NULL};
        status = FAIL_UNLESS_ALLOCATED(name);
    }
    if (status == TSDB_OK && !selection->empty)
        status = group_ids_make(catalog, views, selection);
    for (int kind = 0; kind < KINDS; kind++)
        catalog_view_close(catalog, &views[kind]);
    return status;
}

tsdb_status selection_hold_all(struct snapshot *snapshot, const struct selection *selection, tsdb_kind kind)
{
    const struct id_set *set = &selection->sets[kind];
    struct catalog *catalog = snapshot->owner->catalog;
    struct name_view view = name_view_open(&snapshot->transaction, &snapshot->manifest, kind);
    tsdb_status status = catalog_hold_viewed(catalog, &view, set->ids, set->count);

    catalog_view_close(catalog, &view);
    return status;
}

tsdb_status selection_hold_key(struct snapshot *snapshot, const struct selection *selection, unsigned key,
                               const uint64_t *keys, size_t count, struct cell_grid grid)
{
    enum { SHARE = 512 };
    const tsdb_kind kind = selection->keys.items[key].type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC;

    if (selection->sets[kind].count <= count)
        return selection_hold_all(snapshot, selection, kind);
    struct catalog *catalog = snapshot->owner->catalog;
    struct name_view view = name_view_open(&snapshot->transaction, &snapshot->manifest, kind);
    tsdb_status status = TSDB_OK;

    for (size_t done = 0; status == TSDB_OK && done < count; done += SHARE) {
        uint64_t group_ids[SHARE];
        uint32_t ids[SHARE];
        size_t share = MIN(count - done, (size_t)SHARE);
        for (size_t i = 0; i < share; i++)
            group_ids[i] = cell_group(&grid, keys[done + i]);
        selection_unfold_ids(selection, key, group_ids, share, ids);
        status = catalog_hold_viewed(catalog, &view, ids, share);
    }
    catalog_view_close(catalog, &view);
    return status;
}

void selection_free(struct selection *selection)
{
    for (unsigned i = 0; i < selection->value_count; i++)
        key_values_free(&selection->values[i]);
    for (int place = 0; place < FIELDS; place++)
        group_field_free(&selection->fields[place]);
    for (int kind = 0; kind < KINDS; kind++)
        free(selection->sets[kind].ids);
    keys_free(&selection->keys);
    *selection = (struct selection){0};
}

void selection_unfold_ids(const struct selection *selection, unsigned key, const uint64_t *group_ids, size_t count,
                          uint32_t *ids)
{
    const struct group_field *field = &selection->fields[selection->field_of[key]];
    const uint32_t *by_rank = selection->values[selection->values_of[key]].ids;
    uint64_t mask = low_mask(bit_length(field->last_rank)), shift = field->shift;

    size_t i = 0;

    /* Group ids ascend, and with buckets or several metrics, most neighbours share their key. */
    for (; i + 4 <= count; i += 4) {
        uint64_t first = group_ids[i] >> shift, last = group_ids[i + 3] >> shift;
        uint32_t id = by_rank[first & mask];
        if (first == last) {
            ids[i] = ids[i + 1] = ids[i + 2] = ids[i + 3] = id;
            continue;
        }
        ids[i] = id;
        ids[i + 1] = by_rank[group_ids[i + 1] >> shift & mask];
        ids[i + 2] = by_rank[group_ids[i + 2] >> shift & mask];
        ids[i + 3] = by_rank[last & mask];
    }
    for (; i < count; i++)
        ids[i] = by_rank[group_ids[i] >> shift & mask];
}

void selection_unfold_labels(const struct selection *selection, unsigned key, const uint64_t *group_ids, size_t count,
                             const char **texts)
{
    const struct group_field *field = &selection->fields[selection->field_of[key]];
    const char *const *by_rank = selection->values[selection->values_of[key]].texts;
    uint64_t mask = low_mask(bit_length(field->last_rank)), shift = field->shift;

    for (size_t i = 0; i < count; i++)
        texts[i] = by_rank[group_ids[i] >> shift & mask];
}
