/* Verifies a database from its pages up, and reports what is wrong with it. */
#include "engine/maintenance/check.h"

#include <stdio.h>
#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "engine/core/arguments.h"
#include "engine/write/rules.h"

/* The progress at which the checks of pages and of names end. Decoding the points takes the rest. */
#define PAGES_DONE 0.1
#define NAMES_DONE 0.2

bool check_goes_on(const struct check *check)
{
    return check->failure == TSDB_OK && check->problems < CHECK_MAX_PROBLEMS;
}

bool check_progress(struct check *check, double done)
{
    check->done = MAX(check->done, MIN(done, 1.0) * check->share);
    if (check->failure == TSDB_OK && check->watch.progress && !check->watch.progress(check->watch.context, check->done))
        check->failure = TSDB_CANCELLED;
    return check_goes_on(check);
}

bool check_step(struct check *check, tsdb_status status, const char *affected)
{
    char message[FAILURE_MESSAGE_BYTES];

    if (status == TSDB_OK || !check_goes_on(check))
        return status == TSDB_OK;
    if (status != TSDB_DAMAGED) {
        check->failure = status;
        return false;
    }
    const char *cause = failure_message(), *advice = strstr(cause, DAMAGE_ADVICE);
    int length = (int)(advice ? (size_t)(advice - cause) : strlen(cause));
    (void)snprintf(message, sizeof message, "%.*s; this affects %s", length, cause, affected);
    if (check->problems++ == 0)
        memcpy(check->first_problem, message, strlen(message) + 1);
    if (check->watch.problem)
        check->watch.problem(check->watch.context, message);
    return false;
}

void check_records(struct check *check, enum table table, uint64_t expected, const char *affected)
{
    check_records_between(check, table, 0, UINT64_MAX, expected, affected);
}

void check_records_between(struct check *check, enum table table, uint64_t first, uint64_t last, uint64_t expected,
                           const char *affected)
{
    uint64_t count = 0;
    struct bytes record;
    store_status found = STORE_OK;

    for (uint64_t key = first; found == STORE_OK; key++) {
        found = store_get_from(&check->transaction, table, &key, &record);
        count += found == STORE_OK && key <= last && (record.size > 0 || table != TABLE_NAME_HASHES);
        if (key > last || (found == STORE_OK && key == last))
            found = STORE_NOT_FOUND;
    }
    if (found != STORE_NOT_FOUND)
        check_step(check, from_store(found), affected);
    else if (count != expected)
        check_step(check,
                   FAIL_DAMAGED("%s has %llu records in place of %llu", table_names[table], (unsigned long long)count,
                                (unsigned long long)expected),
                   affected);
}

static bool pages_progress(void *check, double done)
{
    return check_progress(check, done * PAGES_DONE);
}

static bool pages_damage(void *context, const struct store_damage *damage)
{
    static const char *const affected[TABLES + 1] = {
        [TABLE_META] = "all series",
        [TABLE_NAMES] = "the names of series",
        [TABLE_NAME_HASHES] = "finding series by name",
        [TABLE_SEGMENTS] = "all series",
        [TABLE_PENDING] = "unfinished loads",
        [TABLE_CHUNKS] = "the chunks that it leads to",
        [TABLE_NAME_INDEX] = "selecting series by glob or label",
        [TABLES] = "later writes, which could overwrite points",
    };
    struct check *check = context;

    check_step(check, from_store(STORE_DAMAGED), damage->everything ? "all series" : affected[damage->table]);
    for (int table = 0; table < TABLES; table++)
        check->broken[table] |= damage->everything || damage->table == (enum table)table;
    if (damage->table == TABLE_CHUNKS)
        check_step(check, LIST_PUSH(&check->unreachable, *damage), "");
    return check_goes_on(check);
}

static void retention_check(struct check *check)
{
    struct rules rules;
    struct bytes record;
    tsdb_status status = rules_read(&check->transaction, &rules);

    for (size_t i = 0; status == TSDB_OK && i < rules.list.count; i++) {
        uint64_t metric = rules.list.items[i].metric;
        if (metric < PROVISIONAL_ID && !check_has_name(check, TSDB_METRIC, metric))
            status = FAIL_DAMAGED("metric %llu has a retention but no name", (unsigned long long)metric);
    }
    rules_free(&rules);
    /* The meta table has the format, the manifest and perhaps the rules. Any further record is the rules under a
     * damaged key. */
    if (check_step(check, status, "retention, and so every commit"))
        check_records(check, TABLE_META,
                      META_RETENTION +
                          (store_get(&check->transaction, TABLE_META, META_RETENTION, &record) == STORE_OK),
                      "retention");
}

static tsdb_status check_verdict(const struct check *check)
{
    if (check->failure == TSDB_CANCELLED)
        return FAIL(TSDB_CANCELLED, "it was cancelled");
    if (check->problems > 0)
        return FAIL(TSDB_DAMAGED, "%s" DAMAGE_ADVICE, check->first_problem);
    return check->failure;
}

tsdb_status check_run(struct check *check, struct store *store)
{
    const struct store_watch watch = {.progress = pages_progress, .damage = pages_damage, .context = check};
    store_status status = store_begin(store, ACCESS_READ, &check->transaction);

    if (status == STORE_OK && check_progress(check, 0))
        status = store_verify(&check->transaction, &watch, &check->used_bytes);
    if (status != STORE_DAMAGED || check->problems == 0)
        check_step(check, from_store(status), "all series");
    if (status != STORE_OK && check->problems == 0)
        return check_verdict(check);

    if (check_goes_on(check) && !check->broken[TABLE_META] &&
        check_step(check, manifest_read(&check->transaction, &check->manifest), "all series")) {
        check_names(check, PAGES_DONE, NAMES_DONE);
        if (check_goes_on(check))
            retention_check(check);
        if (check_goes_on(check) && !check->broken[TABLE_SEGMENTS])
            check_segments(check, NAMES_DONE, 1);
    }
    check_progress(check, 1);
    if (store_confirm(&check->transaction) != STORE_OK)
        return from_store(STORE_IO);
    return check_verdict(check);
}

void check_free(struct check *check)
{
    store_abort(&check->transaction);
    free(check->unreachable.items);
    free(check->chunks.items);
    for (int kind = 0; kind < KINDS; kind++)
        id_bitmap_free(&check->named[kind]);
}

tsdb_status check_path(const char *path, tsdb_watch watch)
{
    struct check check = {.watch = watch, .share = 1};
    struct store *store = NULL;
    const struct store_options options = manifest_store_options(false);
    tsdb_status status = from_store(store_open(path, &options, &store));

    status = check_step(&check, status, "all series") ? check_run(&check, store) : check_verdict(&check);
    check_free(&check);
    store_close(store);
    return status;
}
