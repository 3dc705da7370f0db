/* Looks names up by their hash, and tries a glob on the part of the index that has its literal prefix. */
#include "query/select/by_name.h"

#include <string.h>

#include "engine/arguments.h"
#include "engine/term_index.h"
#include "engine/utf8.h"
#include "query/select/glob.h"

/* Sorting one id takes about as long as clearing and reading a bitmap of this many. */
#define BITS_PER_SORTED_ID 2048

struct picker {
    struct catalog *catalog;
    struct name_view *view;
    LIST(uint32_t) ids; /* in any order, and with repeats */
    bool all;
};

static int id_order(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* Sorts the ids, and drops the repeats. */
static tsdb_status ids_settle(struct picker *picker)
{
    uint32_t *ids = picker->ids.items, words = picker->view->count / 64 + 1;
    size_t count = picker->ids.count, kept = 0;

    if (count < 2)
        return TSDB_OK;
    if (count < picker->view->count / BITS_PER_SORTED_ID) {
        qsort(ids, count, sizeof *ids, id_order);
        for (size_t i = 0; i < count; i++) {
            if (kept == 0 || ids[kept - 1] != ids[i])
                ids[kept++] = ids[i];
        }
    } else {
        uint64_t *bits = calloc(words, sizeof *bits);
        if (!bits)
            return FAIL_NO_MEMORY();
        for (size_t i = 0; i < count; i++)
            bits[ids[i] / 64] |= UINT64_C(1) << ids[i] % 64;
        kept = bitmap_list(bits, words, 0, ids);
        free(bits);
    }
    picker->ids.count = kept;
    return TSDB_OK;
}

static tsdb_status name_pick(struct picker *picker, const char *name, bool *stored)
{
    uint32_t id;
    tsdb_status status = catalog_find(picker->catalog, picker->view, name, &id);

    *stored = id != NO_ID;
    return status == TSDB_OK && *stored ? LIST_PUSH(&picker->ids, id) : status;
}

static tsdb_status span_search(struct picker *picker, struct span span, const struct glob *glob,
                               const struct term *prefix)
{
    struct term_walk walk;
    tsdb_status status = term_walk_open(picker->view, span, &walk);

    if (status == TSDB_OK)
        status = term_walk_seek(&walk, prefix);
    while (status == TSDB_OK && term_walk_within(&walk, prefix)) {
        if (glob_matches(glob, walk.term.text, walk.term.length)) {
            uint32_t id;
            status = term_walk_id(&walk, &id);
            if (status == TSDB_OK)
                status = LIST_PUSH(&picker->ids, id);
        }
        if (status == TSDB_OK)
            status = term_walk_next(&walk);
    }
    return status;
}

static tsdb_status glob_pick(struct picker *picker, const char *pattern)
{
    uint32_t total = picker->view->count;
    struct glob glob;
    struct term prefix;
    bool stored;
    tsdb_status status = glob_compile(pattern, &glob);

    if (status == TSDB_OK && glob_is_literal(&glob)) {
        status = name_pick(picker, glob_prefix(&glob), &stored);
    } else if (status == TSDB_OK && pattern[strspn(pattern, "*")] == '\0') {
        picker->all = true;
    } else if (status == TSDB_OK && term_make(NULL, glob_prefix(&glob), &prefix)) {
        for (struct span span = span_at(0, total); status == TSDB_OK && span.count > 0; span = span_after(span, total))
            status = span_search(picker, span, &glob, &prefix);
    }
    glob_free(&glob);
    return status;
}

static tsdb_status pattern_pick(struct picker *picker, const char *pattern, bool exact)
{
    bool stored;
    tsdb_status status = name_pick(picker, pattern, &stored);

    /* No name is malformed UTF-8, so such a pattern matches none. */
    if (status == TSDB_OK && !stored && !exact && pattern[utf8_valid_length(pattern)] == '\0')
        status = glob_pick(picker, pattern);
    /* Globs that overlap must not pile their ids up. */
    if (status == TSDB_OK && picker->ids.count / 2 > picker->view->count)
        status = ids_settle(picker);
    return status;
}

tsdb_status pick_by_name(struct catalog *catalog, struct name_view *view, const char *const *patterns, size_t count,
                         bool exact, struct id_set *set)
{
    struct picker picker = {.catalog = catalog, .view = view, .all = count == 0};
    tsdb_status status = TSDB_OK;

    *set = (struct id_set){0};
    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        if (!patterns || !patterns[i])
            status = FAIL(TSDB_INVALID, "%s %zu of the selection is NULL", kind_word(view->kind), i);
        else if (!picker.all)
            status = pattern_pick(&picker, patterns[i], exact);
    }
    if (status == TSDB_OK && !picker.all)
        status = ids_settle(&picker);
    id_set_adopt(set, picker.ids.items, picker.all ? view->count : picker.ids.count, view->count);
    return status;
}
