/* Numbers symbols and sets through hash tables, and edits the draft. */
#include "query/promql/plan/label_sets.h"

/* What a table spends on an entry, besides its text. */
#define ENTRY_BYTES 32

static uint32_t number_of(struct label_sets *labels, struct string_table *table, const void *bytes, size_t length)
{
    const size_t before = table->count;
    uint32_t number = 0;

    if (labels->status == TSDB_OK && !string_table_add(table, bytes, length, &number))
        labels->status = FAIL_NO_MEMORY();
    labels->bytes += (table->count - before) * (length + ENTRY_BYTES);
    return labels->status == TSDB_OK ? number : 0;
}

void label_sets_init(struct label_sets *labels)
{
    static const char *const first[FIRST_SYMBOLS] = {"", TSDB_METRIC_LABEL, "__type__", "__unit__"};

    *labels = (struct label_sets){0};
    for (size_t i = 0; i < FIRST_SYMBOLS; i++)
        symbol_of(labels, first[i]);
    number_of(labels, &labels->sets, "", 0);
}

void label_sets_free(struct label_sets *labels)
{
    string_table_free(&labels->symbols);
    string_table_free(&labels->sets);
    free(labels->draft.items);
}

uint32_t symbol_of_bytes(struct label_sets *labels, const void *text, size_t length)
{
    return number_of(labels, &labels->symbols, text, length);
}

static bool draft_reserve(struct label_sets *labels, size_t more)
{
    if (labels->status == TSDB_OK)
        labels->status = LIST_RESERVE(&labels->draft, more);
    return labels->status == TSDB_OK;
}

void draft_load(struct label_sets *labels, uint32_t set)
{
    size_t bytes = set == EMPTY_SET ? 0 : text_pool_length(labels->sets.strings[set]);

    labels->draft.count = 0;
    labels->draft_number = set;
    if (bytes > 0 && draft_reserve(labels, bytes / sizeof(struct label_pair))) {
        memcpy(labels->draft.items, labels->sets.strings[set], bytes);
        labels->draft.count = bytes / sizeof(struct label_pair);
    }
}

uint32_t draft_save(struct label_sets *labels)
{
    const size_t bytes = labels->draft.count * sizeof(struct label_pair);

    if (bytes == 0 || labels->status != TSDB_OK)
        return EMPTY_SET;
    if (labels->draft_number != NO_SET)
        return labels->draft_number;

    /* The two sides of an operator mostly have the same sets in the same order, and trying the next needs no search. */
    const char *next = string_table_get(&labels->sets, labels->last_saved + 1);
    const bool is_next = next && text_pool_length(next) == bytes && memcmp(next, labels->draft.items, bytes) == 0;
    labels->last_saved =
        is_next ? labels->last_saved + 1 : number_of(labels, &labels->sets, labels->draft.items, bytes);
    return labels->draft_number = labels->last_saved;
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
