/* Flips a bit in LMDB's own live pages, which have no checksums, and then salvages, queries, commits, merges and
 * compacts. Nothing may crash, and each answer must be right or TSDB_DAMAGED. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "codec_gpu/runtime/memory.h"
#include "storage/pages.h"
#include "tests/faults/damage.h"

#define HOURS 600
#define FLIPS 200
/* These many names and commits give the tables branches. */
#define SPARE_NAMES 400
#define SMALL_COMMITS 100
#define LATER_COMMITS 6
#define RETENTION (10000 * DAY)

struct stretch_of_file {
    uint64_t start, bytes;
};

typedef LIST(struct stretch_of_file) stretch_list;

static struct specimen specimen;
static struct answer expected[QUESTIONS];
static uint32_t page_bytes, first_spare;
/* The parts of the live pages that LMDB follows: all of them, and apart from those the numbers of pages. */
static stretch_list structures, pointers;

static void stretch_add(stretch_list *list, const void *start, size_t bytes)
{
    assert_ok(LIST_PUSH(list, ((struct stretch_of_file){(uint64_t)((const uint8_t *)start - specimen.file), bytes})));
}

/* NOLINTNEXTLINE(misc-no-recursion): the trees are shallow */
static void tree_list(uint64_t number, int tree)
{
    const uint8_t *page = specimen.file + number * page_bytes;
    const struct page_header *header = (const void *)page;

    stretch_add(&structures, page, sizeof *header);
    stretch_add(&structures, page, header->offsets_end);
    /* A few nodes of each page, so that the large tables do not get all the flips. */
    for (size_t i = 0, count = node_count(page, page_bytes); i < count; i++) {
        struct node node = node_at(page, i);
        const uint8_t *start = page + node_offset(page, i);
        struct tree table;
        uint64_t first;
        if (random_below(count) < 8)
            stretch_add(&structures, start, (size_t)(node.value - start));
        if (header->kind == PAGE_BRANCH) {
            stretch_add(&pointers, start, 1);
            tree_list(node_child(node.header), tree);
        } else if (node.header.kind == NODE_TREE) {
            memcpy(&table, node.value, sizeof table);
            stretch_add(&structures, node.value, sizeof table);
            stretch_add(&pointers, node.value + offsetof(struct tree, root), 1);
            if (table.depth > 0)
                tree_list(table.root, TABLE_META);
        } else if (node.header.kind == NODE_OVERFLOW) {
            memcpy(&first, node.value, sizeof first);
            stretch_add(&pointers, node.value, 1);
            stretch_add(&structures, specimen.file + first * page_bytes, sizeof *header);
        }
        for (size_t at = 0; tree == TREE_OF_FREE_PAGES && node.header.kind == NODE_PLAIN && header->kind == PAGE_LEAF &&
                            at < node.header.size;
             at += sizeof first)
            stretch_add(&pointers, node.value + at, 1);
    }
}

static void spare_name(uint32_t number, char name[SHEET_NAME_BYTES])
{
    (void)snprintf(name, SHEET_NAME_BYTES, TSDB_LASTING_PREFIX "spare %" PRIu32, number);
}

static void specimen_grow(void)
{
    tsdb_db *db = db_open((tsdb_options){.device = TSDB_DEVICE_CPU, .flags = TSDB_OPEN_NO_UPKEEP});
    char name[SHEET_NAME_BYTES];
    uint32_t id;

    for (uint32_t i = 0; i < SPARE_NAMES; i++) {
        spare_name(i, name);
        assert_ok(tsdb_intern(db, TSDB_TAG, (const char *[]){name}, 1, &id));
    }
    first_spare = id + 1 - SPARE_NAMES;
    assert_ok(tsdb_retain(db, NULL, RETENTION));
    for (uint32_t i = 0; i < SMALL_COMMITS; i++) {
        struct patch patch = {0, 2, i, i + 1, 4};
        assert_ok(patch_commit(db, &specimen.sheet, patch));
        sheet_apply(&specimen.sheet, patch);
    }
    assert_ok(tsdb_close(db));
    specimen_take(&specimen);
}

static int specimen_begin(void **state)
{
    int result = scratch_enter(state);

    specimen = specimen_make(HOURS);
    specimen_grow();
    answers_expect(expected);
    page_bytes = ((const struct meta_page *)(const void *)specimen.file)->free.page_bytes;
    const struct meta_page *metas[] = {(const void *)specimen.file, (const void *)(specimen.file + page_bytes)};
    const struct meta_page *last = metas[metas[1]->commit > metas[0]->commit];
    for (int page = 0; page < META_PAGES; page++)
        stretch_add(&structures, metas[page], sizeof *last);
    stretch_add(&pointers, &last->tables.root, 1);
    stretch_add(&pointers, &last->free.root, 1);
    stretch_add(&pointers, &last->last_page, 1);
    tree_list(last->tables.root, TREE_OF_TABLES);
    tree_list(last->free.root, TREE_OF_FREE_PAGES);
    return result;
}

static int specimen_end(void **state)
{
    free(structures.items);
    free(pointers.items);
    specimen_free(&specimen);
    return scratch_leave(state);
}

/* A name that went missing would be stored again under another id, and a missing rule would let the file grow. */
static void names_and_rules_compare(tsdb_db *db)
{
    char name[SHEET_NAME_BYTES];
    int64_t span;
    uint32_t id;

    for (uint32_t i = 0; i < SPARE_NAMES; i++) {
        spare_name(i, name);
        if (succeeded(tsdb_lookup(db, TSDB_TAG, name, &id)))
            assert_int_equal(id, first_spare + i);
    }
    if (succeeded(tsdb_get_retention(db, NULL, &span)))
        assert_int_equal(span, RETENTION);
}

static void bit_flip(uint64_t bit)
{
    uint8_t byte = 0;
    int file = open("db/data.mdb", O_RDWR | O_CLOEXEC);

    print_message("bit %" PRIu64 " of page %" PRIu64 "\n", bit % (UINT64_C(8) * page_bytes), bit / 8 / page_bytes);
    assert_int_equal(pread(file, &byte, 1, (off_t)(bit / 8)), 1);
    byte ^= 1U << bit % 8;
    assert_true(pwrite(file, &byte, 1, (off_t)(bit / 8)) == 1 && close(file) == 0);
}

/* Returns whether the database is sound in the end. */
static bool flip_live_with(uint64_t bit, bool while_open)
{
    const tsdb_options options = {sizeof options, .device = test_device};
    struct sheet sheet = sheet_copy(&specimen.sheet);
    tsdb_db *db = NULL;

    specimen_restore(&specimen);
    if (while_open) {
        assert_ok(tsdb_open("db", &options, &db));
        assert_ok(sheet_verify(db, &sheet));
    }
    bit_flip(bit);
    if (!while_open)
        assert_salvageable(&sheet);
    if (while_open || succeeded(tsdb_open("db", &options, &db))) {
        answers_compare(db, expected);
        names_and_rules_compare(db);
        succeeded(tsdb_intern(db, TSDB_TAG, (const char *[]){"new"}, 1, &(uint32_t){0}));
        life_goes_on(db, &sheet, LATER_COMMITS, false);
        names_and_rules_compare(db);
        succeeded(tsdb_close(db));
    }
    bool unharmed = db && succeeded(tsdb_check("db", NULL));
    if (unharmed)
        assert_holds("db", &sheet);
    sheet_free(&sheet);
    return unharmed;
}

static void damaged_page_is_never_followed(void **state)
{
    unsigned harmed = 0;

    (void)state;
    for (unsigned round = 0; round < test_rounds(FLIPS); round++) {
        const stretch_list *list = round % 3 ? &structures : &pointers;
        struct stretch_of_file stretch = list->items[random_below(list->count)];
        harmed += !flip_live_with(8 * stretch.start + random_below(8 * stretch.bytes), round % 4 == 0);
    }
    print_message("%u of %u flips were refused\n", harmed, test_rounds(FLIPS));
    assert_true(harmed > test_rounds(FLIPS) / 2);
}

static void no_damaged_number_hides_the_last_commit(void **state)
{
    static const unsigned bits[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 31, 63};

    (void)state;
    for (size_t i = 0; i < META_PAGES * COUNT_OF(bits); i++) {
        uint64_t number = i % META_PAGES * page_bytes + offsetof(struct meta_page, commit);
        flip_live_with(8 * number + bits[i / META_PAGES], false);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_damaged_number_hides_the_last_commit),
        cmocka_unit_test(damaged_page_is_never_followed),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, specimen_begin, specimen_end);
}
