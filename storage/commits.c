/* Validates the pages of a commit that LMDB reads unasked, before a transaction may use that commit. */
#include <stdlib.h>

#include "storage/pages.h"

/* A tree is audited before a process first relies on it, and then as often as costs each commit about so many pages:
 * some ten microseconds for the list of free pages, and a hundred for a table, which only a commit that deletes pays.
 */
#define FREE_LIST_PAGES_PER_COMMIT 4
#define TABLE_PAGES_PER_COMMIT 32

void commit_release(struct commit *commit)
{
    if (!commit || atomic_fetch_sub(&commit->users, 1) > 1)
        return;
    free(commit->free_pages);
    free(commit);
}

static bool audit_is_due(const _Atomic uint64_t *audited, const struct commit *commit, uint64_t interval)
{
    uint64_t last = atomic_load(audited);

    return last == 0 || commit->meta.commit - last >= interval;
}

/* If the last page's number or a list's length is damaged, LMDB would hand out pages that are in use. */
static store_status pages_account(const struct store *store, const struct commit *commit)
{
    const struct meta_page *meta = &commit->meta;
    uint64_t pages = META_PAGES + commit->free_count + meta->tables.branch_pages + meta->tables.leaf_pages;

    for (int table = 0; table < TABLES; table++)
        pages += tree_pages(&commit->tables[table]);
    if (pages != meta->last_page + 1)
        return STORE_FAIL(STORE_DAMAGED, "%s is damaged: it accounts for %llu of its %llu pages", store->path,
                          (unsigned long long)pages, (unsigned long long)meta->last_page + 1);
    return STORE_OK;
}

static store_status commit_read(struct transaction *transaction, struct commit *commit)
{
    struct store *store = transaction->store;
    _Atomic uint64_t *audited = &store->free_pages_audited[transaction->writes];
    store_status status = meta_pin(transaction, META_OWN, &commit->meta);

    if (status != STORE_OK)
        return status;
    commit_measure(store, commit);
    if (commit->meta.last_page >= map_bytes_now(store) / commit->meta.free.page_bytes)
        return store_fail_with(store, MDB_CORRUPTED, "read");
    if (audit_is_due(audited, commit, tree_pages(&commit->meta.free) / FREE_LIST_PAGES_PER_COMMIT))
        status = free_pages_walk(store, commit);
    /* Only a write takes pages from the list. */
    if (status == STORE_OK || (status == STORE_DAMAGED && !transaction->writes))
        status = roots_walk(store, commit);
    if (status == STORE_OK && commit->free_pages && transaction->writes)
        status = pages_account(store, commit);
    if (status == STORE_OK && commit->free_pages)
        atomic_store(audited, commit->meta.commit);
    return status;
}

static struct commit *commit_share(struct store *store, uint64_t number)
{
    pthread_mutex_lock(&store->lock);
    struct commit *commit = store->latest_commit;
    if (commit && commit->meta.commit == number &&
        memcmp(store->map + number % 2 * commit->meta.free.page_bytes, &commit->meta, sizeof commit->meta) == 0)
        atomic_fetch_add(&commit->users, 1);
    else
        commit = NULL;
    pthread_mutex_unlock(&store->lock);
    return commit;
}

store_status commit_attach(struct transaction *transaction)
{
    struct store *store = transaction->store;

    /* A write always looks again, since it would spread damage that has arisen meanwhile. */
    if (!transaction->writes && (transaction->commit = commit_share(store, mdb_txn_id(transaction->handle))))
        return STORE_OK;
    struct commit *commit = transaction->commit = calloc(1, sizeof *commit);
    if (!commit)
        return STORE_FAIL(STORE_NO_MEMORY, "out of memory");
    atomic_init(&commit->users, 1);
    store_status status = commit_read(transaction, commit);
    if (status != STORE_OK)
        return status;

    atomic_fetch_add(&commit->users, 1);
    pthread_mutex_lock(&store->lock);
    struct commit *earlier = store->latest_commit;
    store->latest_commit = commit;
    pthread_mutex_unlock(&store->lock);
    commit_release(earlier);
    return STORE_OK;
}

struct store_usage store_measure(const struct transaction *transaction)
{
    const struct meta_page *meta = &transaction->commit->meta;
    uint64_t own_pages = META_PAGES + tree_pages(&meta->free) + meta->tables.branch_pages + meta->tables.leaf_pages;
    struct store_usage usage = {.used = own_pages * meta->free.page_bytes};

    for (int table = 0; table < TABLES; table++) {
        usage.tables[table] = tree_pages(&transaction->commit->tables[table]) * meta->free.page_bytes;
        usage.used += usage.tables[table];
    }
    return usage;
}

store_status commit_audit_table(struct transaction *transaction, enum table table)
{
    const struct commit *commit = transaction->commit;
    const struct tree *tree = &commit->tables[table];
    _Atomic uint64_t *audited = &transaction->store->tables_audited[table];

    if (transaction->audited[table] ||
        !audit_is_due(audited, commit, (tree->branch_pages + tree->leaf_pages) / TABLE_PAGES_PER_COMMIT))
        return STORE_OK;
    store_status status = table_walk(transaction->store, commit, table);
    transaction->audited[table] = status == STORE_OK;
    if (status == STORE_OK)
        atomic_store(audited, commit->meta.commit);
    return status;
}
