/* Validates LMDB's trees through pread. LMDB follows whatever a page says, so this has to come first. */
#include <endian.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "storage/pages.h"

#define KEY_BYTES sizeof(uint64_t)
/* Reads between two reports of progress. */
#define PROGRESS_READS 256
#define FREE_PAGES_PER_READ 512

/* Besides the tables, there are LMDB's own two trees. */
enum { TREE_OF_TABLES = TABLES, TREE_OF_FREE_PAGES };

/* The keys that a page may hold: from `low` and below `high`. One without data is no bound. */
struct key_range {
    struct bytes low, high;
};

struct walk {
    const struct store *store;
    const struct store_watch *watch;
    int descriptor;
    uint32_t page_bytes;
    uint64_t pages, pages_present; /* by the meta page, and in the file */
    uint8_t *seen;                 /* a bit for each page */
    uint64_t seen_count, reads;
    uint8_t *buffers;     /* a page for each level */
    uint16_t *node_sizes; /* by offset, within the page being validated */
    struct tree tables[TABLES];
    bool found[TABLES];

    int tree; /* the one being walked */
    struct tree counted;
    uint64_t problems;
    bool stopped;
};

static uint64_t key_number(struct bytes key)
{
    return key.size == KEY_BYTES ? key_decode(key.data) : 0;
}

__attribute__((format(printf, 3, 4))) static void damage(struct walk *walk, struct key_range range, const char *format,
                                                         ...)
{
    char what[160];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    store_error_record("%s is damaged: in %s, %s", walk->store->path,
                       walk->tree < TABLES            ? table_names[walk->tree]
                       : walk->tree == TREE_OF_TABLES ? "the list of its tables"
                                                      : "the list of its free pages",
                       what);
    walk->problems++;
    if (!walk->watch || !walk->watch->damage) {
        walk->stopped = true;
        return;
    }
    struct store_damage found = {.table = walk->tree < TABLES ? (enum table)walk->tree : TABLES,
                                 .first_key = key_number(range.low),
                                 .last_key = key_number(range.high) - 1,
                                 .everything = walk->tree == TREE_OF_TABLES};
    walk->stopped |= !walk->watch->damage(walk->watch->context, &found);
}

/* Marks pages as accounted for, or says what is wrong with them. */
static const char *pages_take(struct walk *walk, uint64_t first, uint64_t count, bool in_use)
{
    if (first < META_PAGES || first >= walk->pages || count > walk->pages - first)
        return "does not exist";
    if (in_use && first + count > walk->pages_present)
        return "is missing, as " DATA_FILE " was cut short";
    for (uint64_t page = first; page < first + count; page++) {
        if (walk->seen[page / 8] & 1U << page % 8)
            return in_use ? "is used twice" : "is listed as free, but is in use or listed twice";
        walk->seen[page / 8] |= 1U << page % 8;
    }
    walk->seen_count += count;
    return NULL;
}

static bool page_read(struct walk *walk, void *bytes, size_t size, uint64_t page, uint64_t offset)
{
    const struct store_watch *watch = walk->watch;

    if (++walk->reads % PROGRESS_READS == 0 && watch && watch->progress)
        walk->stopped |= !watch->progress(watch->context, (double)walk->seen_count / (double)walk->pages);
    return page < walk->pages_present && file_read(walk->descriptor, bytes, size, page * walk->page_bytes + offset);
}

static int keys_compare(const struct walk *walk, struct bytes a, struct bytes b)
{
    if (walk->tree == TREE_OF_FREE_PAGES) {
        uint64_t x = htobe64(key_number(a)), y = htobe64(key_number(b)); /* these are in the host's order */
        return (x > y) - (x < y);
    }
    int order = memcmp(a.data, b.data, a.size < b.size ? a.size : b.size);
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

struct node {
    struct node_header header;
    struct bytes key;
    const uint8_t *value;
};

static uint16_t node_offset(const uint8_t *page, size_t index)
{
    uint16_t offset;

    memcpy(&offset, page + sizeof(struct page_header) + index * sizeof offset, sizeof offset);
    return offset;
}

static struct node node_at(const uint8_t *page, size_t index)
{
    const uint8_t *start = page + node_offset(page, index);
    struct node node;

    memcpy(&node.header, start, sizeof node.header);
    node.key = (struct bytes){start + sizeof node.header, node.header.key_size};
    node.value = node.key.data + node.key.size;
    return node;
}

/* The nodes must fill the end of the page exactly, as LMDB moves them by their sizes when it writes. */
static bool nodes_fit(struct walk *walk, const uint8_t *page, const struct page_header *header, size_t count)
{
    size_t at = header->nodes_start, met = 0;

    memset(walk->node_sizes, 0, walk->page_bytes * sizeof *walk->node_sizes);
    for (size_t i = 0; i < count; i++) {
        size_t offset = node_offset(page, i);
        if (offset + sizeof(struct node_header) > walk->page_bytes)
            return false;
        struct node_header node = node_at(page, i).header;
        size_t size = sizeof node + node.key_size;
        if (header->kind == PAGE_LEAF)
            size += node.kind == NODE_OVERFLOW ? sizeof(uint64_t) : node.size;
        size += size % 2;
        if (size > walk->page_bytes - offset)
            return false;
        walk->node_sizes[offset] = (uint16_t)size;
    }
    for (; at < walk->page_bytes && walk->node_sizes[at] > 0; met++)
        at += walk->node_sizes[at];
    return at == walk->page_bytes && met == count;
}

/* A branch's first key is never looked at. */
static bool keys_ordered(const struct walk *walk, const uint8_t *page, size_t first, size_t count,
                         struct key_range range)
{
    struct bytes previous = range.low;

    for (size_t i = first; i < count; i++) {
        struct bytes key = node_at(page, i).key;
        if (walk->tree != TREE_OF_TABLES && key.size != KEY_BYTES)
            return false;
        if (previous.data && keys_compare(walk, key, previous) < (i > 0))
            return false;
        if (range.high.data && keys_compare(walk, key, range.high) >= 0)
            return false;
        previous = key;
    }
    return true;
}

/* Reads a branch or a leaf and gives the count of its nodes, or says what is wrong with it. */
static const char *page_load(struct walk *walk, uint64_t number, enum page_kind kind, struct key_range range,
                             uint8_t *page, size_t *count)
{
    struct page_header header;
    const char *fault = pages_take(walk, number, 1, true);

    if (fault)
        return fault;
    if (!page_read(walk, page, walk->page_bytes, number, 0))
        return "cannot be read";
    memcpy(&header, page, sizeof header);
    if (header.number != number || header.kind != kind || header.offsets_end <= sizeof header ||
        header.offsets_end % 2 != 0 || header.offsets_end > header.nodes_start || header.nodes_start > walk->page_bytes)
        return "has an impossible header";
    *count = (header.offsets_end - sizeof header) / sizeof(uint16_t);
    if ((kind == PAGE_BRANCH && *count < 2 && walk->tree != TREE_OF_FREE_PAGES) ||
        !nodes_fit(walk, page, &header, *count))
        return "has impossible entries";
    return keys_ordered(walk, page, kind == PAGE_BRANCH, *count, range) ? NULL : "has keys out of order";
}

static const char *overflow_take(struct walk *walk, uint64_t first, uint32_t size)
{
    struct page_header header;

    if (!page_read(walk, &header, sizeof header, first, 0))
        return first >= walk->pages_present ? pages_take(walk, first, 1, true) : "cannot be read";
    if (header.number != first || header.kind != PAGE_OVERFLOW ||
        (uint64_t)header.overflow_pages * walk->page_bytes < sizeof header + size)
        return "has an impossible header";
    walk->counted.overflow_pages += header.overflow_pages;
    return pages_take(walk, first, header.overflow_pages, true);
}

/* The value lies at `offset` in a page. It is a count, and that many numbers of pages in falling order. */
static void free_list_take(struct walk *walk, uint64_t page, uint64_t offset, uint32_t size)
{
    uint64_t numbers[FREE_PAGES_PER_READ], count = 0, previous = NO_PAGE;
    bool possible = page_read(walk, &count, sizeof count, page, offset) && count < size / sizeof count;

    for (uint64_t i = 0; possible && !walk->stopped && i < count; i++) {
        if (i % FREE_PAGES_PER_READ == 0) {
            size_t share = count - i < FREE_PAGES_PER_READ ? count - i : FREE_PAGES_PER_READ;
            possible = page_read(walk, numbers, share * sizeof count, page, offset + (i + 1) * sizeof count);
        }
        possible = possible && numbers[i % FREE_PAGES_PER_READ] < previous;
        if (!possible)
            break;
        previous = numbers[i % FREE_PAGES_PER_READ];
        const char *fault = pages_take(walk, previous, 1, false);
        if (fault) {
            damage(walk, (struct key_range){0}, "page %llu %s", (unsigned long long)previous, fault);
            return;
        }
    }
    if (!possible)
        damage(walk, (struct key_range){0}, "page %llu holds an impossible list", (unsigned long long)page);
}

/* Entries that are not tsdb's tables are left for the caller to judge, as the file may be another program's. */
static void table_note(struct walk *walk, const struct node *node)
{
    for (int table = 0; table < TABLES; table++) {
        if (node->key.size != strlen(table_names[table]) ||
            memcmp(node->key.data, table_names[table], node->key.size) != 0)
            continue;
        walk->found[table] = node->header.kind == NODE_TREE && node->header.size == sizeof(struct tree);
        if (walk->found[table])
            memcpy(&walk->tables[table], node->value, sizeof(struct tree));
        else
            damage(walk, (struct key_range){0}, "the entry of %s is impossible", table_names[table]);
    }
}

static void record_visit(struct walk *walk, const uint8_t *page, uint64_t number, const struct node *node)
{
    uint64_t offset = (uint64_t)(node->value - page), next_key = htobe64(key_number(node->key) + 1);
    const char *fault = NULL;

    walk->counted.entries++;
    if (walk->tree == TREE_OF_TABLES) {
        table_note(walk, node);
    } else if (node->header.kind == NODE_OVERFLOW) {
        memcpy(&number, node->value, sizeof number);
        offset = sizeof(struct page_header);
        fault = overflow_take(walk, number, node->header.size);
    } else if (node->header.kind != NODE_PLAIN) {
        fault = "has an entry of an unknown kind";
    }
    if (fault)
        damage(walk, (struct key_range){node->key, {(const uint8_t *)&next_key, sizeof next_key}}, "page %llu %s",
               (unsigned long long)number, fault);
    else if (walk->tree == TREE_OF_FREE_PAGES)
        free_list_take(walk, number, offset, node->header.size);
}

/* NOLINTNEXTLINE(misc-no-recursion): the height is below MAX_DEPTH */
static void page_visit(struct walk *walk, uint64_t number, unsigned height, struct key_range range)
{
    uint8_t *page = walk->buffers + (size_t)height * walk->page_bytes;
    size_t count = 0;
    const char *fault = page_load(walk, number, height > 0 ? PAGE_BRANCH : PAGE_LEAF, range, page, &count);

    if (fault) {
        damage(walk, range, "page %llu %s", (unsigned long long)number, fault);
        return;
    }
    ++*(height > 0 ? &walk->counted.branch_pages : &walk->counted.leaf_pages);
    for (size_t i = 0; i < count && !walk->stopped; i++) {
        struct node node = node_at(page, i);
        struct key_range below = {i > 0 ? node.key : range.low, i + 1 < count ? node_at(page, i + 1).key : range.high};
        if (height > 0)
            page_visit(walk, node.header.size | (uint64_t)node.header.kind << 32, height - 1, below);
        else
            record_visit(walk, page, number, &node);
    }
}

static void tree_visit(struct walk *walk, int which, const struct tree *tree)
{
    const struct key_range all = {0};
    const struct tree *counted = &walk->counted;
    uint64_t problems = walk->problems;

    if (walk->stopped)
        return;
    walk->tree = which;
    walk->counted = (struct tree){0};
    if ((which != TREE_OF_FREE_PAGES && tree->flags != 0) || tree->depth >= MAX_DEPTH ||
        (tree->depth == 0) != (tree->root == NO_PAGE))
        damage(walk, all, "the root is impossible");
    else if (tree->depth > 0)
        page_visit(walk, tree->root, tree->depth - 1U, all);
    if (!walk->stopped && walk->problems == problems &&
        (counted->entries != tree->entries || counted->branch_pages != tree->branch_pages ||
         counted->leaf_pages != tree->leaf_pages ||
         (which != TREE_OF_TABLES && counted->overflow_pages != tree->overflow_pages)))
        damage(walk, all, "the counts of pages and records are wrong");
}

static void trees_visit(struct walk *walk, const struct meta_page *meta, enum walk_reach reach, uint64_t *used_bytes)
{
    int found = 0;

    tree_visit(walk, TREE_OF_TABLES, &meta->tables);
    for (int table = 0; table < TABLES; table++)
        found += walk->found[table];
    /* With none of the tables the file is foreign, and a newer format may have other tables beside its meta table. */
    if (walk->problems == 0 &&
        (reach == WALK_ALL ? found < TABLES || meta->tables.entries != TABLES : found > 0 && !walk->found[TABLE_META]))
        damage(walk, (struct key_range){0}, "the tables are not those of tsdb");
    if (walk->problems > 0)
        return;

    for (int table = 0; table < TABLES; table++) {
        if (walk->found[table] && (reach == WALK_ALL || table == TABLE_META))
            tree_visit(walk, table, &walk->tables[table]);
    }
    if (used_bytes)
        *used_bytes = walk->seen_count * walk->page_bytes;
    if (reach != WALK_ALL)
        return;
    tree_visit(walk, TREE_OF_FREE_PAGES, &meta->free);
    if (!walk->stopped && walk->problems == 0 && walk->seen_count != walk->pages)
        damage(walk, (struct key_range){0}, "%llu unused pages are missing",
               (unsigned long long)(walk->pages - walk->seen_count));
}

store_status pages_walk(const struct store *store, const struct meta_page *meta, enum walk_reach reach,
                        const struct store_watch *watch, uint64_t *used_bytes)
{
    uint32_t page_bytes = meta->free.page_bytes;
    struct walk walk = {
        .store = store,
        .watch = watch,
        .descriptor = store_descriptor(store),
        .page_bytes = page_bytes,
        .pages = meta->last_page + 1,
        .pages_present = store_file_bytes(store) / page_bytes,
        .seen = calloc(meta->last_page / 8 + 1, 1),
        .seen_count = META_PAGES,
        .buffers = malloc((size_t)MAX_DEPTH * page_bytes),
        .node_sizes = malloc(page_bytes * sizeof(uint16_t)),
    };
    store_status status =
        walk.seen && walk.buffers && walk.node_sizes ? STORE_OK : STORE_FAIL(STORE_NO_MEMORY, "out of memory");

    if (status == STORE_OK)
        trees_visit(&walk, meta, reach, used_bytes);
    if (walk.problems > 0)
        status = STORE_DAMAGED;
    else if (walk.stopped)
        status = STORE_FAIL(STORE_CANCELLED, "it was cancelled");
    free(walk.node_sizes);
    free(walk.buffers);
    free(walk.seen);
    return status;
}

store_status store_verify(struct transaction *transaction, const struct store_watch *watch, uint64_t *used_bytes)
{
    struct meta_page meta;
    store_status status = meta_pin(transaction, true, &meta);

    if (status == STORE_DAMAGED && watch && watch->damage)
        watch->damage(watch->context, &(struct store_damage){.table = TABLES, .everything = true});
    return status == STORE_OK ? pages_walk(transaction->store, &meta, WALK_ALL, watch, used_bytes) : status;
}
