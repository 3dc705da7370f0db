/* Looks names up by their hash, and tries a glob on the part of the index that has its literal prefix. */
#include "query/select/by_name.h"

#include <string.h>

#include "engine/api/database.h"
#include "engine/core/arguments.h"
#include "engine/index/inverted_index.h"
#include "engine/index/spelling.h"
#include "engine/util/utf8.h"
#include "query/scan/series_search.h"
#include "query/select/glob.h"

/* Sorting one id takes about as long as clearing and reading a bitmap of this many. */
#define BITS_PER_SORTED_ID 2048

struct picker {
    struct snapshot *snapshot;
    struct name_view *view;
    struct name_patterns *patterns;
    unsigned globs;     /* the patterns so far that have the syntax of one */
    size_t most;        /* ids, at which a search of the index stops */
    LIST(uint32_t) ids; /* in any order, and with repeats */
    bool all;
    bool was_stored; /* the name that was last looked up */
};

/* Sorts the ids, and drops the repeats. */
static tsdb_status ids_settle(struct picker *picker)
{
    uint32_t *ids = picker->ids.items, words = picker->view->count / 64 + 1;
    size_t count = picker->ids.count, kept = 0;

    if (count < 2)
        return TSDB_OK;
    if (count < picker->view->count / BITS_PER_SORTED_ID ||
        picker->view->removed / 64 > name_view_stored(picker->view)) {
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

static tsdb_status name_pick(struct picker *picker, const char *name, bool needs_points)
{
    struct name_search search;
    tsdb_status status = catalog_find(picker->view, name, &search);
    bool picked = search.id != NO_ID;

    picker->was_stored = search.was_stored;
    if (status == TSDB_OK && picked && needs_points)
        status = name_has_points(picker->snapshot, picker->view->kind, search.id, &picked);
    return status == TSDB_OK && picked ? LIST_PUSH(&picker->ids, search.id) : status;
}

/* With no glob, picks all the names that have the prefix. */
static tsdb_status id_range_search(struct picker *picker, struct id_range range, const struct glob *glob,
                                   const struct term *prefix)
{
    struct term_walk walk;
    tsdb_status status = term_walk_open(picker->view, range, &walk);

    if (status == TSDB_OK)
        status = term_walk_seek(&walk, prefix);
    while (status == TSDB_OK && picker->ids.count < picker->most && term_walk_within(&walk, prefix)) {
        if (!glob || glob_matches(glob, walk.term.text, walk.term.length)) {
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

static tsdb_status index_search(struct picker *picker, const struct glob *glob, const char *start)
{
    uint32_t total = picker->view->count;
    struct term prefix;
    tsdb_status status = TSDB_OK;

    if (!term_make(NULL, start, &prefix))
        return TSDB_OK;
    for (struct id_range range = id_range_at(0, total);
         status == TSDB_OK && range.count > 0 && picker->ids.count < picker->most; range = id_range_after(range, total))
        status = id_range_search(picker, range, glob, &prefix);
    return status;
}

static tsdb_status glob_pick(struct picker *picker, const char *pattern)
{
    struct glob glob;
    tsdb_status status = glob_compile(pattern, &glob);

    if (status == TSDB_OK && glob_is_literal(&glob))
        status = name_pick(picker, glob_prefix(&glob), false);
    else if (status == TSDB_OK && pattern[strspn(pattern, "*")] == '\0')
        picker->all = true;
    else if (status == TSDB_OK)
        status = index_search(picker, &glob, glob_prefix(&glob));
    glob_free(&glob);
    return status;
}

/* A glob that is spelled as a label set also matches in canonical form. No name is malformed UTF-8. */
static tsdb_status spellings_pick(struct picker *picker, const char *pattern)
{
    char *canonical = NULL;
    tsdb_status status = pattern[utf8_valid_length(pattern)] == '\0' ? glob_pick(picker, pattern) : TSDB_OK;

    if (status == TSDB_OK && picker->view->kind == TSDB_TAG && !strchr(pattern, '\\'))
        status = tag_respell(pattern, &canonical);
    if (canonical)
        status = glob_pick(picker, canonical);
    free(canonical);
    return status;
}

static tsdb_status pattern_pick(struct picker *picker, const char *pattern)
{
    struct name_patterns *patterns = picker->patterns;
    size_t before = picker->ids.count;

    if (patterns->rule == NAME_ALWAYS || !strpbrk(pattern, GLOB_BYTES))
        return name_pick(picker, pattern, false);

    uint64_t bit = UINT64_C(1) << picker->globs++ % 64;
    tsdb_status status =
        patterns->rule == NAME_NEVER ? TSDB_OK : name_pick(picker, pattern, patterns->rule == NAME_IF_IT_HAS_POINTS);
    if (picker->ids.count > before || (patterns->rule == NAME_IF_STORED && picker->was_stored)) {
        patterns->as_names |= bit;
    } else if (status == TSDB_OK) {
        status = spellings_pick(picker, pattern);
        patterns->as_globs |=
            picker->ids.count > before || (picker->all && name_view_stored(picker->view) > 0) ? bit : 0;
    }
    /* Globs that overlap must not pile their ids up. */
    if (status == TSDB_OK && picker->ids.count / 2 > name_view_stored(picker->view))
        status = ids_settle(picker);
    return status;
}

tsdb_status pick_by_name(struct snapshot *snapshot, struct name_view *view, struct name_patterns *patterns,
                         struct id_set *set)
{
    struct picker picker = {snapshot, view, patterns, .most = SIZE_MAX, .all = patterns->count == 0};
    tsdb_status status = TSDB_OK;

    *set = (struct id_set){0};
    for (size_t i = 0; status == TSDB_OK && i < patterns->count; i++) {
        if (!patterns->items || !patterns->items[i])
            status = FAIL(TSDB_INVALID, "%s %zu of the selection is NULL", kind_word(view->kind), i);
        else if (!picker.all)
            status = pattern_pick(&picker, patterns->items[i]);
    }
    if (status == TSDB_OK && !picker.all)
        status = ids_settle(&picker);
    id_set_adopt(set, picker.ids.items, picker.all ? view->count : picker.ids.count, view->count);
    set->count = name_view_stored(view) > 0 ? set->count : 0;
    return status;
}

tsdb_status pick_by_prefix(struct name_view *view, const char *prefix, uint32_t *ids, size_t room, size_t *count)
{
    struct picker picker = {.view = view, .most = room};
    tsdb_status status = index_search(&picker, NULL, prefix);

    *count = status == TSDB_OK ? picker.ids.count : 0;
    if (*count > 0)
        memcpy(ids, picker.ids.items, *count * sizeof *ids);
    free(picker.ids.items);
    return status;
}
