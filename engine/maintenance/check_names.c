/* Verifies the names, and that their hashes and their index say the same as they do. */
#include <stdio.h>
#include <xxhash.h>

#include "engine/core/arguments.h"
#include "engine/index/inverted_index.h"
#include "engine/index/labels.h"
#include "engine/maintenance/check.h"
#include "engine/segment/series_index.h"

#define HASHES_AFFECT "finding series by name"
#define INDEX_AFFECTS "selecting series by glob or label"

struct name_check {
    struct check *check;
    struct name_view view;
    uint64_t index_records, stored;
    struct labels labels;
    struct term term;
    struct term_walk walk;
};

/* A hash of one posting. A range's sum of these must be the same from its names as from its index, which compares the
 * two without a sort. */
static uint64_t posting_digest(const void *term, size_t length, uint32_t offset)
{
    return XXH3_64bits_withSeed(term, length, offset);
}

static uint64_t name_digest(struct name_check *names, struct bytes name, uint32_t offset)
{
    uint64_t digest = posting_digest(name.data, name.size, offset);
    const char *label = names->labels.texts;

    if (names->view.kind != TSDB_TAG)
        return digest;
    labels_parse(name, &names->labels);
    for (size_t i = 0; names->labels.is_set && i < names->labels.count; i++) {
        const char *value = label + strlen(label) + 1;
        term_make(label, value, &names->term);
        digest += posting_digest(names->term.text, names->term.length, offset);
        label = value + strlen(value) + 1;
    }
    return digest;
}

static tsdb_status hash_verify(const struct name_view *view, struct bytes name, uint32_t id)
{
    for (uint64_t key = name_hash_key(view->kind, name);; key++) {
        struct bytes record = {NULL, 0};
        store_status found = store_get(view->transaction, TABLE_NAME_HASHES, key, &record);
        if (found != STORE_OK)
            return from_store_required(found, "the hash of name", id);
        if (record.size == sizeof id && memcmp(record.data, &id, sizeof id) == 0)
            return TSDB_OK;
    }
}

static tsdb_status index_verify(struct name_check *names, struct id_range range, uint64_t expected)
{
    struct term_walk *walk = &names->walk;
    struct term *previous = &names->term;
    uint64_t digest = 0;
    struct id_range_header header;
    tsdb_status status = id_range_header_read(&names->view, range, &header);

    if (status == TSDB_OK)
        status = names->view.removed == 0 && header.stored != range.count ? inverted_index_damaged(&names->view)
                                                                          : term_walk_open(&names->view, range, walk);
    term_make(NULL, "", previous);
    if (status == TSDB_OK)
        status = term_walk_seek(walk, previous);
    names->index_records += header.counts.blocks + UINT64_C(1);
    while (status == TSDB_OK && !walk->ended) {
        struct id_reader ids = id_reader_start(walk);
        for (uint32_t offset; id_reader_next(&ids, &offset);)
            digest += posting_digest(walk->term.text, walk->term.length, offset);
        if (ids.bytes.invalid || strcmp(previous->text, walk->term.text) >= 0)
            return inverted_index_damaged(&names->view);
        term_make(NULL, walk->term.text, previous);
        status = term_walk_next(walk);
    }
    return status == TSDB_OK && digest != expected ? inverted_index_damaged(&names->view) : status;
}

bool check_has_name(const struct check *check, tsdb_kind kind, uint64_t id)
{
    return id < check->manifest.names[kind] &&
           (check->manifest.removed[kind] == 0 || check->broken[TABLE_NAMES] || check->broken[TABLE_NAME_INDEX] ||
            id_bitmap_has(&check->named[kind], (uint32_t)id));
}

static void id_range_check(struct name_check *names, struct id_range range)
{
    struct check *check = names->check;
    uint64_t digest = 0;
    struct id_bitmap *named = &check->named[names->view.kind];
    bool whole =
        names->view.removed == 0 || (!check->broken[TABLE_NAME_INDEX] &&
                                     check_step(check, id_range_add_stored(&names->view, range, named), INDEX_AFFECTS));

    /* Without the range's header, a missing name cannot be told from a removed one. */
    if (!whole) {
        check_step(check, id_bitmap_add(named, range.first, range.count), "");
        return;
    }
    for (uint32_t offset = 0; offset < range.count && check_goes_on(check); offset++) {
        struct bytes name;
        uint32_t id = range.first + offset;
        if (!check_has_name(check, names->view.kind, id))
            continue;
        names->stored++;
        tsdb_status status = name_view_read(&names->view, id, &name);
        if (status != TSDB_OK) {
            char affected[64];
            (void)snprintf(affected, sizeof affected, "the series of %s #%u", kind_word(names->view.kind), id);
            whole = check_step(check, status, affected);
            continue;
        }
        digest += name_digest(names, name, offset);
        if (!check->broken[TABLE_NAME_HASHES])
            check_step(check, hash_verify(&names->view, name, id), HASHES_AFFECT);
    }
    if (whole && check_goes_on(check) && !check->broken[TABLE_NAME_INDEX])
        check_step(check, index_verify(names, range, digest), INDEX_AFFECTS);
}

void check_names(struct check *check, double begin, double end)
{
    uint64_t total = check->manifest.names[TSDB_TAG] + check->manifest.names[TSDB_METRIC], done = 0;
    unsigned problems = check->problems;
    struct name_check *names = check->broken[TABLE_NAMES] ? NULL : calloc(1, sizeof *names);

    if (!names) {
        check_step(check, check->broken[TABLE_NAMES] ? TSDB_OK : FAIL_NO_MEMORY(), "");
        return;
    }
    names->check = check;
    for (int kind = 0; kind < KINDS; kind++) {
        uint32_t count = (uint32_t)check->manifest.names[kind];
        names->view = name_view_open(&check->transaction, &check->manifest, kind);
        for (struct id_range range = id_range_at(0, count); range.count > 0 && check_goes_on(check);
             range = id_range_after(range, count)) {
            id_range_check(names, range);
            done += range.count;
            check_progress(check, begin + (end - begin) * (double)done / (double)total);
        }
    }
    /* Counting the records reveals those that nothing refers to. */
    uint64_t stored = total - check->manifest.removed[TSDB_TAG] - check->manifest.removed[TSDB_METRIC];
    if (check->problems == problems && check_goes_on(check)) {
        if (names->stored != stored && !check->broken[TABLE_NAME_INDEX])
            check_step(check, inverted_index_damaged(&names->view), INDEX_AFFECTS);
        check_records_between(check, TABLE_NAMES, 0, SERIES_INDEX_KEYS - 1, stored, "new names");
        if (!check->broken[TABLE_NAME_HASHES])
            check_records(check, TABLE_NAME_HASHES, stored, HASHES_AFFECT);
        if (!check->broken[TABLE_NAME_INDEX])
            check_records(check, TABLE_NAME_INDEX, names->index_records, INDEX_AFFECTS);
    }
    free(names);
}
