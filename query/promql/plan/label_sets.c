/* Numbers symbols and sets through hash tables, and edits the draft. */
#include "query/promql/plan/label_sets.h"

/* What a table spends on an entry, besides its text. */
#define ENTRY_BYTES 32

/* Adds the draft as a new set. */
static uint32_t set_add(struct label_sets *labels, uint64_t key)
{
    if (LIST_RESERVE(&labels->pairs, labels->draft.count) != CODEC_OK || LIST_RESERVE(&labels->starts, 2) != CODEC_OK ||
        labels->pairs.count > UINT32_MAX - labels->draft.count || !integer_table_add(&labels->sets, key)) {
        labels->status = FAIL_NO_MEMORY();
        return EMPTY_SET;
    }
    labels->starts.items[labels->starts.count++] = (uint32_t)labels->pairs.count;
    for (size_t i = 0; i < labels->draft.count; i++)
        labels->pairs.items[labels->pairs.count++] = labels->draft.items[i];
    labels->starts.items[labels->starts.count] = (uint32_t)labels->pairs.count;
    labels->bytes += labels->draft.count * sizeof(struct label_pair) + ENTRY_BYTES;
    return labels->sets.count - 1;
}

void label_sets_init(struct label_sets *labels)
{
    static const char *const first[FIRST_SYMBOLS] = {"", TSDB_METRIC_LABEL, "__type__", "__unit__"};

    *labels = (struct label_sets){0};
    for (size_t i = 0; i < FIRST_SYMBOLS; i++)
        symbol_of(labels, first[i]);
    set_add(labels, 0);
}

void label_sets_free(struct label_sets *labels)
{
    string_table_free(&labels->symbols);
    integer_table_free(&labels->sets);
    free(labels->pairs.items);
    free(labels->starts.items);
    free(labels->draft.items);
}

uint32_t symbol_of_bytes(struct label_sets *labels, const void *text, size_t length)
{
    const size_t before = labels->symbols.count;
    uint32_t symbol = SYMBOL_EMPTY;

    if (labels->status == TSDB_OK && !string_table_add(&labels->symbols, text, length, &symbol))
        labels->status = FAIL_NO_MEMORY();
    labels->bytes += (labels->symbols.count - before) * (length + ENTRY_BYTES);
    return labels->status == TSDB_OK ? symbol : SYMBOL_EMPTY;
}

static bool draft_reserve(struct label_sets *labels, size_t more)
{
    if (labels->status == TSDB_OK)
        labels->status = LIST_RESERVE(&labels->draft, more);
    return labels->status == TSDB_OK;
}

static size_t set_size(const struct label_sets *labels, uint32_t set)
{
    return set == EMPTY_SET ? 0 : labels->starts.items[set + 1] - labels->starts.items[set];
}

void draft_load(struct label_sets *labels, uint32_t set)
{
    const size_t count = set_size(labels, set);

    labels->draft.count = 0;
    labels->draft_number = set;
    if (count > 0 && draft_reserve(labels, count)) {
        memcpy(labels->draft.items, labels->pairs.items + labels->starts.items[set], count * sizeof(struct label_pair));
        labels->draft.count = count;
    }
}

static bool draft_equals(const struct label_sets *labels, uint32_t set)
{
    return set_size(labels, set) == labels->draft.count &&
           memcmp(labels->pairs.items + labels->starts.items[set], labels->draft.items,
                  labels->draft.count * sizeof(struct label_pair)) == 0;
}

static uint32_t draft_search(struct label_sets *labels)
{
    uint64_t key = XXH3_64bits(labels->draft.items, labels->draft.count * sizeof(struct label_pair));

    for (uint32_t set; integer_table_find(&labels->sets, key, &set); key++) {
        if (draft_equals(labels, set))
            return set;
    }
    return set_add(labels, key);
}

uint32_t draft_save(struct label_sets *labels)
{
    /* The two sides of an operator mostly have the same sets in the same order, and trying the next needs no search. */
    const uint32_t next = labels->last_saved + 1;

    if (labels->draft.count == 0 || labels->status != TSDB_OK)
        return EMPTY_SET;
    if (labels->draft_number == NO_SET)
        labels->draft_number = labels->last_saved =
            next < labels->sets.count && draft_equals(labels, next) ? next : draft_search(labels);
    return labels->draft_number;
}

static size_t draft_seek(const struct label_sets *labels, uint32_t name)
{
    size_t place = 0;

    while (place < labels->draft.count && labels->draft.items[place].name < name)
        place++;
    return place;
}

uint32_t draft_get(const struct label_sets *labels, uint32_t name)
{
    size_t place = draft_seek(labels, name);

    return place < labels->draft.count && labels->draft.items[place].name == name ? labels->draft.items[place].value
                                                                                  : SYMBOL_EMPTY;
}

void draft_set(struct label_sets *labels, uint32_t name, uint32_t value)
{
    const size_t place = draft_seek(labels, name), has = value != SYMBOL_EMPTY,
                 had = place < labels->draft.count && labels->draft.items[place].name == name;

    if ((had ? labels->draft.items[place].value == value : !has) || !draft_reserve(labels, 1))
        return;
    struct label_pair *pair = labels->draft.items + place;
    if (has != had && place + had < labels->draft.count)
        memmove(pair + has, pair + had, (labels->draft.count - place - had) * sizeof *pair);
    labels->draft_number = NO_SET;
    labels->draft.count += has - had;
    if (has)
        *pair = (struct label_pair){name, value};
}

void draft_keep(struct label_sets *labels, const struct name_list *list)
{
    size_t kept = 0;

    for (size_t place = 0; place < labels->draft.count; place++) {
        bool listed = false;
        for (size_t i = 0; i < list->count; i++)
            listed |= list->names[i] == labels->draft.items[place].name;
        if (listed != list->inverted)
            labels->draft.items[kept++] = labels->draft.items[place];
    }
    labels->draft_number = kept == labels->draft.count ? labels->draft_number : NO_SET;
    labels->draft.count = kept;
}

void draft_drop_metric(struct label_sets *labels)
{
    static const uint32_t names[] = {SYMBOL_NAME, SYMBOL_TYPE, SYMBOL_UNIT};

    draft_keep(labels, &(struct name_list){names, sizeof names / sizeof *names, true});
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const tsdb_label *)left)->name, ((const tsdb_label *)right)->name);
}

void draft_labels(const struct label_sets *labels, tsdb_label *sorted)
{
    for (size_t i = 0; i < labels->draft.count; i++)
        sorted[i] = (tsdb_label){symbol_text(labels, labels->draft.items[i].name),
                                 symbol_text(labels, labels->draft.items[i].value)};
    qsort(sorted, labels->draft.count, sizeof *sorted, by_name);
}
