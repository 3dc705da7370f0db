/* The layout of LMDB 0.9's file on a 64-bit host, for the code that reads it without trusting it. */
#ifndef STORAGE_PAGES_H
#define STORAGE_PAGES_H

#include "storage/internal.h"

#define META_PAGES 2
#define NO_PAGE UINT64_MAX
/* The stack of an LMDB cursor. */
#define MAX_DEPTH 32

enum page_kind { PAGE_BRANCH = 1, PAGE_LEAF = 2, PAGE_OVERFLOW = 4, PAGE_META = 8 };
enum node_kind { NODE_PLAIN = 0, NODE_OVERFLOW = 1, NODE_TREE = 2 };

struct page_header {
    uint64_t number;
    uint16_t unused, kind;
    union {
        struct {
            uint16_t offsets_end, nodes_start; /* a branch or a leaf has 16-bit offsets of its nodes, then a gap */
        };
        uint32_t overflow_pages;
    };
};

/* The key follows, and in a leaf the value or the number of its first overflow page. */
struct node_header {
    uint32_t size; /* of the value; in a branch, the low bits of the child's number */
    uint16_t kind; /* in a branch, the high bits */
    uint16_t key_size;
};

struct tree {
    uint32_t page_bytes; /* only in the tree of free pages */
    uint16_t flags, depth;
    uint64_t branch_pages, leaf_pages, overflow_pages, entries, root;
};

/* Commit n is described by page n % 2. */
struct meta_page {
    struct page_header header;
    uint32_t magic, version;
    uint64_t address, map_bytes;
    struct tree free;   /* maps a commit's number to the pages that it freed */
    struct tree tables; /* maps a table's name to its tree */
    uint64_t last_page, commit;
};

/* Whether all of the bytes were there. */
bool file_read(int descriptor, void *bytes, size_t size, uint64_t offset);

/* Refuses a data file whose meta pages would crash mdb_env_open. */
store_status metas_check(const struct store *store);

/* Gives the meta page of a read transaction, which this may move on to a later commit. With `both`, it also refuses
 * damage that makes the older commit pass for the newer. */
store_status meta_pin(struct transaction *transaction, bool both, struct meta_page *meta);

/* WALK_OPENING covers only the pages that an open touches. */
enum walk_reach { WALK_OPENING, WALK_ALL };

/* Validates the pages of a pinned commit. `watch` and `used_bytes` may be NULL. */
store_status pages_walk(const struct store *store, const struct meta_page *meta, enum walk_reach reach,
                        const struct store_watch *watch, uint64_t *used_bytes);

#endif
