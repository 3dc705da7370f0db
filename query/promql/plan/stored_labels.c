/* Finds the labels of stored series, in the query's snapshot. */
#include "engine/util/integer_table.h"
#include "query/promql/plan/planner.h"

/* Tells the set {tag="a"} from the plain tag a, where a selector finds both. It has the stored metric and tag, and is
 * what remote read shows. */
#define ORIGIN_LABEL "tsdb_series"

/* Maps integers to the symbols or sets that have been worked out for them. */
struct memo {
    struct integer_table keys;
    LIST(uint32_t) values;
};

static bool memo_find(const struct memo *memo, uint64_t key, uint32_t *value)
{
    uint32_t number;
    bool found = memo->values.count > 0 && integer_table_find(&memo->keys, key, &number);

    *value = found ? memo->values.items[number] : 0;
    return found;
}

static uint32_t memo_add(struct planner *planner, struct memo *memo, uint64_t key, uint32_t value)
{
    if (planner_ok(planner) && planner_note(planner, LIST_PUSH(&memo->values, value)))
        planner_note(planner, FAIL_UNLESS_ALLOCATED(integer_table_add(&memo->keys, key)));
    return value;
}

static void memo_free(struct memo *memo)
{
    integer_table_free(&memo->keys);
    free(memo->values.items);
}

struct name_reader {
    struct planner *planner;
    struct name_view views[KINDS];
    struct memo metrics;
};

static struct name_reader reader_begin(struct planner *planner)
{
    struct name_reader reader = {.planner = planner};

    for (int kind = 0; kind < KINDS; kind++)
        reader.views[kind] = name_view_open(&planner->snapshot->transaction, &planner->snapshot->manifest, kind);
    return reader;
}

static void reader_end(struct name_reader *reader)
{
    for (int kind = 0; kind < KINDS; kind++)
        catalog_view_close(reader->planner->snapshot->owner->catalog, &reader->views[kind]);
    memo_free(&reader->metrics);
}

static uint32_t metric_symbol(struct name_reader *reader, uint32_t metric)
{
    struct planner *planner = reader->planner;
    uint32_t symbol = SYMBOL_EMPTY;
    struct bytes name;

    if (!planner_ok(planner) || memo_find(&reader->metrics, metric, &symbol) ||
        !planner_note(planner, name_view_read(&reader->views[TSDB_METRIC], metric, &name)))
        return symbol;
    return memo_add(planner, &reader->metrics, metric, symbol_of_bytes(&planner->labels, name.data, name.size));
}

static void origins_add(struct name_reader *reader, const struct row_labels *labels, uint32_t *sets)
{
    struct planner *planner = reader->planner;
    struct label_sets *all = &planner->labels;
    const struct groups alike = groups_by_sets(planner, sets, labels->count);
    char *origin = planner_allocate(planner, 2, TSDB_NAME_MAX + 1);

    for (uint32_t row = 0; origin && row < labels->count && planner_goes_on(planner, row); row++) {
        const uint32_t group = alike.of_row[row], tag = series_tag(labels->stored[row]);
        struct bytes text;
        if (alike.starts[group + 1] - alike.starts[group] < 2 ||
            !planner_note(planner, name_view_read(&reader->views[TSDB_TAG], tag, &text)) || !tag_looks_plain(text))
            continue;
        char *end =
            stpcpy(stpcpy(origin, symbol_text(all, metric_symbol(reader, series_metric(labels->stored[row])))), " ");
        memcpy(end, text.data, text.size);
        draft_load(all, sets[row]);
        draft_set(all, symbol_of(all, ORIGIN_LABEL), symbol_of_bytes(all, origin, (size_t)(end - origin) + text.size));
        sets[row] = draft_save(all);
    }
}

/* `symbols` has the plan's symbol for each of the tags' own, or 0 until that is needed. */
static uint32_t symbol_adopt(struct label_sets *labels, const struct parsed_tags *tags, uint32_t *symbols, uint32_t own)
{
    if (symbols[own] == 0)
        symbols[own] = symbol_of(labels, symbol_text(&tags->labels, own));
    return symbols[own];
}

static void sets_make(struct name_reader *reader, const struct row_labels *labels, const struct parsed_tags *tags,
                      uint32_t *sets)
{
    struct planner *planner = reader->planner;
    struct label_sets *all = &planner->labels;
    uint32_t *symbols = planner_allocate(planner, tags->labels.symbols.count, sizeof *symbols);

    for (uint32_t row = 0, tag = 0, pair = 0; symbols && row < labels->count && planner_goes_on(planner, row); row++) {
        const uint64_t series = labels->stored[row];
        if (row == 0 || series_tag(series) != series_tag(labels->stored[row - 1])) {
            draft_load(all, EMPTY_SET);
            for (const uint32_t end = tags->ends.items[tag++]; pair < end; pair++) {
                const uint32_t name = symbol_adopt(all, tags, symbols, tags->pairs.items[pair].name);
                draft_set(all, name, symbol_adopt(all, tags, symbols, tags->pairs.items[pair].value));
            }
        }
        if (!labels->nameless)
            draft_set(all, SYMBOL_NAME, metric_symbol(reader, series_metric(series)));
        sets[row] = draft_save(all);
    }
    if (tags->any_looks_plain && planner_ok(planner))
        origins_add(reader, labels, sets);
}

const uint32_t *labels_read(struct planner *planner, struct row_labels *labels)
{
    if (labels->sets || !planner_ok(planner))
        return planner_ok(planner) ? labels->sets : NULL;
    uint32_t *sets = planner_allocate(planner, labels->count, sizeof *sets);
    struct name_reader reader = reader_begin(planner);
    struct parsed_tags *tags = labels->matched ? labels->matched->tags : NULL, *own = NULL, *none = NULL;

    if (sets && !tags)
        planner_note(planner,
                     parsed_tags_read(&reader.views[TSDB_TAG], labels->stored, labels->count, planner->progress, &own));
    if (sets && (tags || own))
        sets_make(&reader, labels, tags ? tags : own, sets);
    if (!labels->matched || !atomic_compare_exchange_strong(&labels->matched->tags, &none, own))
        parsed_tags_free(own);
    reader_end(&reader);
    return labels->sets = planner_ok(planner) ? sets : NULL;
}

/* The distinct tags of some stored series, ranked by some labels. */
struct ranked_tags {
    struct id_set set;
    struct group_field field;
    struct key keys[TSDB_KEYS_MAX];
    struct key_values values[TSDB_KEYS_MAX];
    uint32_t symbols[TSDB_KEYS_MAX]; /* of the keys */
    unsigned count;
};

static tsdb_status tags_rank(struct name_reader *reader, const struct row_labels *labels, struct ranked_tags *tags)
{
    struct name_view *view = &reader->views[TSDB_TAG];
    uint32_t *ids = array_new(labels->count, sizeof *ids), count = 0;

    if (!ids)
        return FAIL_NO_MEMORY();
    for (uint32_t row = 0; row < labels->count; row++) {
        ids[count] = series_tag(labels->stored[row]);
        count += count == 0 || ids[count] != ids[count - 1];
    }
    id_set_adopt(&tags->set, ids, count, view->count);
    return group_field_rank(reader->planner->snapshot->owner->catalog, view, &tags->set, tags->keys, tags->count,
                            &tags->field, tags->values);
}

void labels_keep_stored(struct planner *planner, const struct row_labels *labels, const struct name_list *list,
                        uint32_t *sets)
{
    struct name_reader reader = reader_begin(planner);
    struct ranked_tags tags = {0};
    struct memo kept = {0};
    uint64_t metric_mask = 0;

    for (size_t i = 0; i < list->count; i++) {
        const char *name = symbol_text(&planner->labels, list->names[i]);
        metric_mask |= list->names[i] == SYMBOL_NAME && !labels->nameless ? UINT32_MAX : 0;
        tags.symbols[tags.count] = list->names[i];
        tags.keys[tags.count] =
            (struct key){TSDB_TYPE_LABEL, strcmp(name, RENAMED_METRIC_LABEL) ? name : TSDB_METRIC_LABEL, NULL};
        tags.count += list->names[i] != SYMBOL_NAME && *name;
    }
    const tsdb_status status = tags.count > 0 ? tags_rank(&reader, labels, &tags) : TSDB_OK;
    uint32_t *by_rank =
        planner_note(planner, status) ? planner_allocate(planner, tags.field.last_rank, sizeof *by_rank) : NULL;
    for (uint32_t row = 0, place = 0; status == TSDB_OK && by_rank && row < labels->count && planner_ok(planner);
         row++) {
        place += row > 0 && series_tag(labels->stored[row]) != series_tag(labels->stored[row - 1]);
        const uint32_t rank = tags.field.ranks ? tags.field.ranks[place] : 0;
        const uint64_t key = (uint64_t)rank << 32 | (labels->stored[row] & metric_mask);
        if (metric_mask ? memo_find(&kept, key, &sets[row]) : (sets[row] = by_rank[rank]) != EMPTY_SET)
            continue;
        draft_load(&planner->labels, EMPTY_SET);
        for (unsigned i = 0; i < tags.count; i++)
            draft_set(&planner->labels, tags.symbols[i], symbol_of(&planner->labels, tags.values[i].texts[rank]));
        if (metric_mask)
            draft_set(&planner->labels, SYMBOL_NAME, metric_symbol(&reader, series_metric(key)));
        sets[row] = by_rank[rank] = draft_save(&planner->labels);
        if (metric_mask)
            memo_add(planner, &kept, key, sets[row]);
    }
    memo_free(&kept);
    for (unsigned i = 0; i < tags.count; i++)
        key_values_free(&tags.values[i]);
    group_field_free(&tags.field);
    free(tags.set.ids);
    reader_end(&reader);
}

bool metadata_is_stored(struct planner *planner)
{
    for (uint32_t name = SYMBOL_TYPE;
         planner_ok(planner) && planner->metadata == METADATA_UNKNOWN && name <= SYMBOL_UNIT; name++) {
        const tsdb_matcher matcher = {symbol_text(&planner->labels, name), TSDB_MATCH_NOT_EQUAL, ""};
        struct selection selection;
        if (planner_note(planner, selection_resolve(planner->snapshot,
                                                    &(tsdb_selection){.matchers = &matcher, .matcher_count = 1},
                                                    GROUP_BY("none"), NAME_ALWAYS, &selection)) &&
            !selection.empty)
            planner->metadata = METADATA_STORED;
        selection_free(&selection);
    }
    planner->metadata = MAX(planner->metadata, METADATA_NONE);
    return planner->metadata == METADATA_STORED;
}

bool labels_need_only_tags(struct planner *planner, const struct row_labels *labels)
{
    for (uint32_t row = 1; row < labels->count; row++) {
        if (series_tag(labels->stored[row]) == series_tag(labels->stored[row - 1]))
            return false;
    }
    return !metadata_is_stored(planner);
}
