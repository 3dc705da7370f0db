/* Group commit. A request's thread parses its body in a parser context from a pool, and looks up the ids of its names.
 * One further thread commits all the writes that queued during its previous commit, so a busy server makes larger
 * commits rather than more of them. */
#include "tools/server/ingest/ingest.h"

#include "tools/text/clock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* The longest wait for a parser context. It is below the 5 s after which Telegraf sends its batch again. */
#define PARSER_WAIT_SECONDS 3
/* A parser context drops its cached names once they pass the first size. No request may take them past the second. */
#define PARSER_NAME_BYTES ((size_t)64 << 20)
#define PARSER_NAME_BYTES_MAX (4 * PARSER_NAME_BYTES)

/* How many string fields are logged, and how many bytes of a measurement or a field tell them apart. These bound the
 * log and its memory, and are far above what collectors send. */
#define LOGGED_STRINGS_MAX 10000
#define LOGGED_NAME_BYTES 256

#define KINDS 2
#define NO_ID UINT32_MAX

struct pooled_parser {
    struct parser_context parser; /* comes first, so that a pointer to either converts to the other */
    struct buffer ids[KINDS];     /* the database's id for each of the batch's names, or NO_ID */
    uint64_t period;              /* of tsdb_hold_names, in which those ids are valid */
    struct pooled_parser *next;   /* of the free ones */
};

/* A request's points, while they wait for their commit. */
struct pending_write {
    tsdb_records records;
    struct buffer roles;
    struct pending_write *next;
    bool is_done;
    tsdb_status status;
    uint64_t expired; /* in the whole commit */
    struct problem problem;
};

struct ingest {
    tsdb_db *db;
    tsdb_load *load;
    void (*log)(const char *message);
    pthread_t committer;
    /* Requests that arrive together often bring the same new names. Taking turns lets all but the first find them
     * stored, where each would otherwise start a write. */
    pthread_mutex_t names_lock;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t parser_freed, write_queued, commit_ended;
    struct pooled_parser *free_parsers;
    struct pending_write *first, **last;
    struct ingest_counts counts;
    struct name_index logged_strings;
    bool is_ending;
    bool is_failing, is_probing;
    struct problem failure;
    size_t failed_points;

    unsigned parser_count;
    struct pooled_parser parsers[];
};

/* ---- Committing -------------------------------------------------------------------------------------------------- */

static uint64_t expired_so_far(tsdb_db *db)
{
    tsdb_counters counters = {.size = sizeof counters};

    return tsdb_get_counters(db, &counters) == TSDB_OK ? counters.expired_points : 0;
}

/* A load that fails is dropped, since its clients are told to send their points again. */
static tsdb_status group_commit(struct ingest *ingest, const struct pending_write *group, struct problem *problem)
{
    tsdb_status status = ingest->load ? TSDB_OK : tsdb_load_begin(ingest->db, &ingest->load);

    for (; status == TSDB_OK && group; group = group->next)
        status = tsdb_load_append(ingest->load, &group->records);
    if (status == TSDB_OK)
        status = tsdb_load_commit(ingest->load);
    if (status != TSDB_OK) {
        problem_describe(problem, "%s", tsdb_last_error());
        tsdb_load_close(ingest->load);
        ingest->load = NULL;
    }
    return status;
}

static void *committer_run(void *argument)
{
    struct ingest *ingest = argument;
    struct problem problem;

    pthread_mutex_lock(&ingest->lock);
    while (ingest->first || !ingest->is_ending) {
        struct pending_write *group = ingest->first;
        if (!group) {
            pthread_cond_wait(&ingest->write_queued, &ingest->lock);
            continue;
        }
        ingest->first = NULL;
        ingest->last = &ingest->first;
        pthread_mutex_unlock(&ingest->lock);

        uint64_t before = expired_so_far(ingest->db);
        tsdb_status status = group_commit(ingest, group, &problem);
        uint64_t expired = expired_so_far(ingest->db) - before;

        pthread_mutex_lock(&ingest->lock);
        ++*(status == TSDB_OK ? &ingest->counts.commits : &ingest->counts.failed_commits);
        for (struct pending_write *pending = group; pending; pending = pending->next) {
            pending->is_done = true;
            pending->status = status;
            pending->expired = expired;
            if (status != TSDB_OK)
                pending->problem = problem;
        }
        pthread_cond_broadcast(&ingest->commit_ended);
    }
    pthread_mutex_unlock(&ingest->lock);
    return NULL;
}

static void pending_await(struct ingest *ingest, struct pending_write *pending)
{
    pthread_mutex_lock(&ingest->lock);
    *ingest->last = pending;
    ingest->last = &pending->next;
    ingest->counts.waiting++;
    pthread_cond_signal(&ingest->write_queued);
    while (!pending->is_done)
        pthread_cond_wait(&ingest->commit_ended, &ingest->lock);
    ingest->counts.waiting--;
    pthread_mutex_unlock(&ingest->lock);
}

/* The library counts what a commit leaves out, but not whose it was. */
static struct expiry pending_count_expired(tsdb_db *db, const struct pending_write *pending)
{
    const tsdb_records *records = &pending->records;
    int64_t now = clock_now(), span = TSDB_RETAIN_FOREVER;
    struct expiry expired = {0};

    if (pending->expired == 0)
        return expired;
    for (size_t i = 0; i < records->count && expired.points < pending->expired; i++) {
        const char *metric = NULL;
        if ((i == 0 || records->metrics[i] != records->metrics[i - 1]) &&
            (tsdb_name(db, TSDB_METRIC, records->metrics[i], &metric) != TSDB_OK ||
             tsdb_get_age_limit(db, metric, &span) != TSDB_OK))
            span = TSDB_RETAIN_FOREVER;
        if (span != TSDB_RETAIN_FOREVER && records->times[i] < now - span) {
            expired.points++;
            expired.by_role[i < pending->roles.length ? (enum role)pending->roles.bytes[i] : ROLE_SAMPLE]++;
        }
    }
    return expired;
}

/* ---- Parser contexts --------------------------------------------------------------------------------------------- */

static void parser_clear(struct pooled_parser *pooled)
{
    parser_context_clear(&pooled->parser);
    for (int kind = 0; kind < KINDS; kind++)
        buffer_free(&pooled->ids[kind]);
}

struct parser_context *ingest_begin(struct ingest *ingest, struct http_context *http)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PARSER_WAIT_SECONDS;
    pthread_mutex_lock(&ingest->lock);
    while (!ingest->free_parsers &&
           pthread_cond_clockwait(&ingest->parser_freed, &ingest->lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
    struct pooled_parser *pooled = ingest->free_parsers;
    ingest->free_parsers = pooled ? pooled->next : NULL;
    pthread_mutex_unlock(&ingest->lock);

    if (!pooled) {
        http_error(http, HTTP_UNAVAILABLE, "the server has more writes than it can keep up with");
        return NULL;
    }
    if (pooled->period != http->hold)
        parser_clear(pooled);
    pooled->period = http->hold;
    parsed_batch_begin(&pooled->parser.batch, SIZE_MAX);
    pooled->parser.roles.length = 0;
    pooled->parser.batch.faults_kept = 1;
    pooled->parser.batch.name_bytes_max = PARSER_NAME_BYTES_MAX;
    return &pooled->parser;
}

void ingest_discard(struct ingest *ingest, struct parser_context *parser)
{
    struct pooled_parser *pooled = (struct pooled_parser *)parser;
    const struct parsed_batch *batch = &parser->batch;

    if (batch->failed || batch->names[TSDB_TAG].bytes + batch->names[TSDB_METRIC].bytes > PARSER_NAME_BYTES)
        parser_clear(pooled);
    pthread_mutex_lock(&ingest->lock);
    pooled->next = ingest->free_parsers;
    ingest->free_parsers = pooled;
    pthread_cond_signal(&ingest->parser_freed);
    pthread_mutex_unlock(&ingest->lock);
}

/* Stores, in one write, the names that points use and that have no id yet. Those of bad lines stay out. */
static tsdb_status names_intern(struct ingest *ingest, tsdb_kind kind, const struct parsed_batch *batch, uint32_t *ids)
{
    const struct name_index *names = &batch->names[kind];
    const uint32_t *numbers = kind == TSDB_TAG ? batch->tags : batch->metrics;
    struct buffer wanted = {0}, texts = {0};

    for (size_t i = 0; i < batch->count; i++) {
        if (ids[numbers[i]] != NO_ID)
            continue;
        const char *name = name_index_at(names, numbers[i]).bytes;
        ids[numbers[i]] = NO_ID - 1;
        buffer_add(&wanted, &numbers[i], sizeof *numbers);
        buffer_add(&texts, (const void *)&name, sizeof name);
    }

    size_t count = wanted.length / sizeof *numbers;
    uint32_t *found = count > 0 ? calloc(count, sizeof *found) : NULL;
    tsdb_status status = wanted.failed || texts.failed || (count > 0 && !found) ? TSDB_NO_MEMORY : TSDB_OK;
    if (status == TSDB_OK && count > 0) {
        pthread_mutex_lock(&ingest->names_lock);
        status = tsdb_intern(ingest->db, kind, (const char *const *)texts.bytes, count, found);
        pthread_mutex_unlock(&ingest->names_lock);
    }
    for (size_t i = 0; status == TSDB_OK && i < count; i++)
        ids[((const uint32_t *)wanted.bytes)[i]] = found[i];
    free(found);
    buffer_free(&wanted);
    buffer_free(&texts);
    return status;
}

static tsdb_status parser_translate(struct ingest *ingest, struct pooled_parser *pooled, tsdb_kind kind)
{
    struct parsed_batch *batch = &pooled->parser.batch;
    uint32_t *numbers = kind == TSDB_TAG ? batch->tags : batch->metrics;

    while (!pooled->ids[kind].failed && pooled->ids[kind].length / sizeof(uint32_t) < batch->names[kind].count)
        buffer_add(&pooled->ids[kind], &(uint32_t){NO_ID}, sizeof(uint32_t));

    uint32_t *ids = (uint32_t *)pooled->ids[kind].bytes;
    tsdb_status status = pooled->ids[kind].failed || !ids ? TSDB_NO_MEMORY : names_intern(ingest, kind, batch, ids);
    for (size_t i = 0; status == TSDB_OK && i < batch->count; i++)
        numbers[i] = ids[numbers[i]];
    batch->failed |= status != TSDB_OK;
    return status;
}

/* ---- Storing ----------------------------------------------------------------------------------------------------- */

/* Moves the batch's arrays to the pending write, so that the parser context can serve other requests while this one
 * waits. */
static void pending_pack(struct ingest *ingest, struct pooled_parser *pooled, struct pending_write *pending)
{
    struct parsed_batch *batch = &pooled->parser.batch;

    pending->status = batch->failed ? TSDB_NO_MEMORY : TSDB_OK;
    for (int kind = 0; pending->status == TSDB_OK && batch->count > 0 && kind < KINDS; kind++)
        pending->status = parser_translate(ingest, pooled, (tsdb_kind)kind);
    if (pending->status != TSDB_OK)
        problem_describe(&pending->problem, "%s",
                         pending->status == TSDB_NO_MEMORY ? "the server is out of memory" : tsdb_last_error());
    pending->records = parsed_batch_records(batch);
    pending->roles = pooled->parser.roles;
    pooled->parser.roles = (struct buffer){0};
    batch->tags = batch->metrics = NULL;
    batch->times = NULL;
    batch->values = NULL;
    batch->integers = NULL;
    batch->count = batch->capacity = 0;
}

bool ingest_commit(struct ingest *ingest, struct http_context *http, struct parser_context *parser,
                   struct expiry *expired)
{
    struct cell_counts cells = parser->batch.cells;
    struct pending_write pending = {.status = TSDB_OK};
    size_t point_bytes = POINT_BYTES + (parser->batch.integers ? sizeof(tsdb_integer) : 0);
    bool admitted = !parser->batch.names_are_full && http_reserve_memory(http, parser->batch.capacity * point_bytes);

    if (parser->batch.names_are_full)
        http_error(http, HTTP_TOO_LARGE, "the request's names take more than %zu bytes; send smaller batches",
                   PARSER_NAME_BYTES_MAX - PARSER_NAME_BYTES);
    parser->batch.count = admitted ? parser->batch.count : 0;
    pending_pack(ingest, (struct pooled_parser *)parser, &pending);
    ingest_discard(ingest, parser);
    if (pending.status == TSDB_OK && pending.records.count > 0)
        pending_await(ingest, &pending);

    bool stored = admitted && pending.status == TSDB_OK;
    *expired = stored ? pending_count_expired(ingest->db, &pending) : (struct expiry){0};

    pthread_mutex_lock(&ingest->lock);
    if (pending.records.count > expired->points) {
        ingest->is_failing = !stored;
        ingest->failed_points = pending.records.count;
        if (!stored)
            ingest->failure = pending.problem;
    }
    if (stored) {
        ingest->counts.points += pending.records.count - expired->points;
        ingest->counts.expired += expired->points;
        ingest->counts.ignored += cells.ignored;
    }
    pthread_mutex_unlock(&ingest->lock);
    if (admitted && !stored)
        http_error(http,
                   pending.status == TSDB_FULL || pending.status == TSDB_NO_MEMORY ? HTTP_UNAVAILABLE : HTTP_FAILED,
                   "nothing is stored: %s", pending.problem.text);
    buffer_free(&pending.roles);
    free((void *)pending.records.tags);
    free((void *)pending.records.metrics);
    free((void *)pending.records.times);
    free((void *)pending.records.values);
    free((void *)pending.records.integers);
    return stored;
}

void ingest_log_string(void *context, struct slice measurement, struct slice field)
{
    struct ingest *ingest = context;
    struct problem message;
    uint32_t number = 0;

    problem_describe(&message, "skipping the field '%.*s' of the measurement '%.*s', which holds strings",
                     (int)MIN(field.length, LOGGED_NAME_BYTES), field.bytes,
                     (int)MIN(measurement.length, LOGGED_NAME_BYTES), measurement.bytes);
    pthread_mutex_lock(&ingest->lock);
    uint32_t count = ingest->logged_strings.count;
    bool is_new = count < LOGGED_STRINGS_MAX &&
                  name_index_add(&ingest->logged_strings, slice_of(message.text), &number) && number == count;
    pthread_mutex_unlock(&ingest->lock);
    if (is_new)
        ingest->log(message.text);
    if (is_new && count + 1 == LOGGED_STRINGS_MAX)
        ingest->log("further fields of strings are skipped without being named");
}

/* The probe is as large as the write that failed. A smaller one might fit into the file's free pages. */
bool ingest_is_healthy(struct ingest *ingest, struct problem *cause)
{
    pthread_mutex_lock(&ingest->lock);
    if (ingest->is_failing && !ingest->is_probing) {
        size_t points = ingest->failed_points;

        ingest->is_probing = true;
        pthread_mutex_unlock(&ingest->lock);
        bool stored = tsdb_probe(ingest->db, points) == TSDB_OK;
        pthread_mutex_lock(&ingest->lock);
        ingest->is_probing = false;
        ingest->is_failing &= !stored;
        if (!stored)
            problem_describe(&ingest->failure, "%s", tsdb_last_error());
    }

    bool is_failing = ingest->is_failing;
    *cause = ingest->failure;
    pthread_mutex_unlock(&ingest->lock);
    return !is_failing;
}

struct ingest_counts ingest_counts(struct ingest *ingest)
{
    pthread_mutex_lock(&ingest->lock);
    struct ingest_counts counts = ingest->counts;
    pthread_mutex_unlock(&ingest->lock);
    return counts;
}

struct ingest *ingest_create(tsdb_db *db, unsigned parsers, void (*log)(const char *message))
{
    struct ingest *ingest = calloc(1, sizeof *ingest + parsers * sizeof *ingest->parsers);

    if (!ingest)
        return NULL;
    *ingest = (struct ingest){.db = db,
                              .log = log,
                              .names_lock = PTHREAD_MUTEX_INITIALIZER,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .parser_freed = PTHREAD_COND_INITIALIZER,
                              .write_queued = PTHREAD_COND_INITIALIZER,
                              .commit_ended = PTHREAD_COND_INITIALIZER,
                              .last = &ingest->first,
                              .parser_count = parsers};
    for (unsigned i = 0; i < parsers; i++) {
        ingest->parsers[i].next = ingest->free_parsers;
        ingest->free_parsers = &ingest->parsers[i];
    }
    if (pthread_create(&ingest->committer, NULL, committer_run, ingest) == 0)
        return ingest;
    free(ingest);
    return NULL;
}

void ingest_free(struct ingest *ingest)
{
    if (!ingest)
        return;
    pthread_mutex_lock(&ingest->lock);
    ingest->is_ending = true;
    pthread_cond_signal(&ingest->write_queued);
    pthread_mutex_unlock(&ingest->lock);
    pthread_join(ingest->committer, NULL);
    tsdb_load_close(ingest->load);
    for (unsigned i = 0; i < ingest->parser_count; i++)
        parser_clear(&ingest->parsers[i]);
    name_index_free(&ingest->logged_strings);
    free(ingest);
}
