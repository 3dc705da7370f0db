/* Reads small files ahead, many at once, and gathers the good ones into shared commits. Any other file is read when its
 * turn comes, on all threads, into a commit of its own.
 *
 * The library cannot say which file of a shared commit has a clash. Those files are therefore read again: one to a
 * commit at first, and twice as many after each commit without a clash, which bounds the work that is done again. */
#include "tools/import/pipeline/importer.h"

#include "tools/import/pipeline/buffered_sink.h"
#include "tools/import/pipeline/clash_lines.h"
#include "tools/import/pipeline/date_orders.h"
#include "tools/import/pipeline/rehearsal.h"
#include "tools/import/pipeline/thread_pool.h"
#include "tools/text/clock.h"

#include <stdlib.h>

/* Each may hold some 12 MiB. */
#define SMALL_FILES_AHEAD_MAX 18

/* Bounds the outcomes that wait for a commit, and what a crash would leave to be done again. */
#define COMMIT_FILES 16384
#define COMMIT_SECONDS 5

/* The summaries of a dry run wait for the commit too. This many series take some 20 MiB. */
#define COMMIT_SERIES 262144

struct small_file {
    struct workspace workspace;
    struct buffered_sink buffered;
    struct outcome outcome; /* IMPORT_AGAIN if the file is not small */
};

struct waiting_file {
    struct outcome outcome;
    struct summary_sink summary; /* in a dry run */
};

struct importer {
    const struct import_plan *plan;
    const struct input *inputs;
    struct db_sink *database;
    const struct listener *listener;
    struct date_orders orders;
    atomic_bool stopping;

    size_t first; /* the input of the pool's first job */
    struct small_file ahead[SMALL_FILES_AHEAD_MAX];
    struct workspace workspace;
    uint64_t bytes, points; /* of the files that have been reported */

    /* The files from the index `told` on are waiting for the commit, and have not been reported yet. */
    size_t told, waiting_count, waiting_limit;
    struct waiting_file *waiting;
    uint64_t waiting_bytes, waiting_points, waiting_series;
    uint64_t rejects_length; /* before the waiting files */
    double deadline;
    bool reads_again; /* the waiting files were dropped for a clash */
};

static bool importer_goes_on(void *context, uint64_t bytes, uint64_t points)
{
    struct importer *importer = context;

    return importer->listener->watch(importer->listener->context, importer->bytes + importer->waiting_bytes + bytes,
                                     importer->points + importer->waiting_points + points);
}

static enum date_order order_of(void *context, uint64_t signature)
{
    return date_orders_find(&((struct importer *)context)->orders, signature);
}

static void outcome_fail(struct outcome *outcome, const char *why)
{
    outcome->status = IMPORT_FAILED;
    outcome->is_prose = false;
    outcome->failure.length = 0;
    buffer_add_text(&outcome->failure, why);
}

static bool can_read_again(const struct input *input)
{
    return input->path && S_ISREG(input->file.st_mode);
}

static void small_file_read(void *context, size_t slot, uint64_t job)
{
    struct importer *importer = context;
    struct small_file *small = &importer->ahead[slot];
    const struct input *input = &importer->inputs[importer->first + job];
    uint64_t size = (uint64_t)input->file.st_size;

    small->buffered.sink.discard(&small->buffered.sink);
    outcome_free(&small->outcome);
    small->outcome.status = IMPORT_AGAIN;
    if (!can_read_again(input) || size > importer->plan->tuning.small_bytes)
        return;
    reading_run(&(struct reading){importer->plan, input, READ_ALONE, &small->workspace, &small->buffered.sink, importer,
                                  NULL, order_of, &importer->stopping, NULL},
                &small->outcome);

    /* A file that was not small may have needed much memory to decompress or for a long line, which is now freed. */
    if (small->outcome.status == IMPORT_AGAIN) {
        workspace_free(&small->workspace);
        buffered_sink_free(&small->buffered);
    }
}

/* Of the first waiting file, which has the commit to itself. */
static struct reading reading_on_all_threads(struct importer *importer, struct sink *sink)
{
    return (struct reading){importer->plan,
                            &importer->inputs[importer->told],
                            READ_SHARED,
                            &importer->workspace,
                            sink,
                            importer,
                            importer_goes_on,
                            order_of,
                            NULL,
                            NULL};
}

static void waiting_clear(struct importer *importer)
{
    for (size_t i = 0; i < importer->waiting_count; i++) {
        outcome_free(&importer->waiting[i].outcome);
        summary_sink_free(&importer->waiting[i].summary);
    }
    importer->waiting_count = importer->waiting_bytes = importer->waiting_points = importer->waiting_series = 0;
    importer->rejects_length = importer->plan->rejects ? importer->plan->rejects->length : 0;
}

/* Reports the waiting files to the listener. If `failure` is set, none of them was stored. */
static void waiting_tell(struct importer *importer, const char *failure)
{
    for (struct waiting_file *file = importer->waiting; file < importer->waiting + importer->waiting_count; file++) {
        if (failure && file->outcome.status == IMPORT_OK)
            outcome_fail(&file->outcome, failure);
        importer->listener->file(importer->listener->context, &importer->inputs[importer->told++], &file->outcome,
                                 importer->plan->rehearsal && file->outcome.status == IMPORT_OK ? &file->summary
                                                                                                : NULL);
    }
    importer->bytes += importer->waiting_bytes;
    importer->points += importer->waiting_points;
    waiting_clear(importer);
}

/* Takes back the points and the rejected rows of the waiting files. */
static void waiting_discard(struct importer *importer)
{
    struct sink *sink = db_sink_base(importer->database);

    sink->discard(sink);
    if (importer->plan->rejects)
        rejects_rewind(importer->plan->rejects, importer->rejects_length);
    importer->waiting_points = 0;
}

/* Fails the one waiting file. If the check found no clash, the problem says what kept it from finishing. */
static void clash_refuse(struct importer *importer, const tsdb_clashes *clashes, struct problem *problem)
{
    struct outcome *outcome = &importer->waiting->outcome;
    struct table_clash clash = clash_of(db_sink_database(importer->database), clashes);

    clash.clues = outcome->clues;
    clash.zone = importer->plan->options.zone;
    waiting_discard(importer);
    if (clash.count > 0 && can_read_again(&importer->inputs[importer->told]))
        clash_lines_find(&clash, reading_on_all_threads(importer, NULL));
    outcome->status = clash.count > 0 ? clash_describe(&clash, problem) : IMPORT_BAD_FILE;
    buffer_add_text(&outcome->failure, problem->text);
    if (clash.count == 0)
        buffer_add_text(&outcome->failure, "; or add --overwrite, to store the file over the damaged points");
}

/* This and the two that accept a file return whether to go on with the next. */
static bool waiting_commit(struct importer *importer)
{
    struct outcome *first = &importer->waiting->outcome;
    tsdb_clashes clashes = {.size = sizeof clashes};
    struct problem problem;
    uint64_t expired = 0;
    bool is_due = importer->waiting_points > 0, is_shared = importer->waiting_count > 1;

    import_status status = is_due ? db_sink_commit(importer->database, &expired, &clashes, &problem) : IMPORT_OK;
    if (status == IMPORT_CLASH)
        importer->waiting_limit = 1;
    else if (is_due && importer->waiting_limit < COMMIT_FILES)
        importer->waiting_limit *= 2;

    if (status == IMPORT_CLASH && is_shared) {
        waiting_discard(importer);
        waiting_clear(importer);
        importer->reads_again = true;
        return false;
    }
    if (status == IMPORT_CLASH && first->refuses_clashes)
        clash_refuse(importer, &clashes, &problem);
    else if (status == IMPORT_CLASH)
        status = db_sink_commit(importer->database, &expired, NULL, &problem);

    if (is_due && status == IMPORT_OK && !is_shared) {
        first->expired = expired;
        first->replaced = clashes.own + clashes.stored;
    }
    if (is_due && status == IMPORT_OK)
        importer->listener->commit(importer->listener->context, expired, clashes.replaced);
    waiting_tell(importer, status == IMPORT_FAILED ? problem.text : NULL);
    return status != IMPORT_FAILED;
}

/* Gives the sink for the file that is to wait next. */
static struct sink *sink_prepare(struct importer *importer)
{
    struct summary_sink *summary = &importer->waiting[importer->waiting_count].summary;

    *summary = summary_sink_empty(db_sink_base(importer->database));
    return importer->plan->rehearsal ? &summary->sink : summary->next;
}

/* Takes the outcome over, and writes its rejected rows. */
static struct waiting_file *waiting_add(struct importer *importer, struct outcome *given)
{
    const struct input *input = &importer->inputs[importer->told + importer->waiting_count];
    struct waiting_file *file = &importer->waiting[importer->waiting_count];
    struct outcome *outcome = &file->outcome;
    struct slice rows = {given->rejected_rows.bytes, given->rejected_rows.length};
    struct problem problem;

    if (importer->waiting_count++ == 0)
        importer->deadline = clock_seconds() + COMMIT_SECONDS;
    *outcome = *given;
    *given = (struct outcome){0};
    if (outcome->status == IMPORT_OK && !outcome->is_prose && rows.length > 0 &&
        rejects_add(importer->plan->rejects, rows, &problem) != IMPORT_OK)
        outcome_fail(outcome, problem.text);
    buffer_free(&outcome->rejected_rows);

    importer->waiting_bytes += (uint64_t)input->file.st_size;
    importer->waiting_points += outcome->status == IMPORT_OK ? outcome->points : 0;
    return file;
}

static bool small_file_accept(struct importer *importer, struct small_file *small)
{
    struct parsed_batch *points = &small->buffered.points;
    struct rehearsal *rehearsal = importer->plan->rehearsal;
    struct sink *sink = sink_prepare(importer);
    struct problem problem;

    if (!importer_goes_on(importer, 0, 0))
        outcome_fail(&small->outcome, "interrupted");

    struct waiting_file *file = waiting_add(importer, &small->outcome);
    if (file->outcome.status == IMPORT_FAILED) {
        waiting_commit(importer);
        return false;
    }
    if (file->outcome.status == IMPORT_OK &&
        (db_sink_count_expired(importer->database, points, &file->outcome.expired, &problem) != IMPORT_OK ||
         sink_take(sink, points, &problem) != IMPORT_OK ||
         (rehearsal && rehearsal_copy(rehearsal, &file->summary, &problem) != IMPORT_OK))) {
        waiting_tell(importer, problem.text);
        return false;
    }
    importer->waiting_series += file->summary.series.count;

    bool due = importer->waiting_count >= importer->waiting_limit || importer->waiting_series >= COMMIT_SERIES ||
               importer->waiting_points >= importer->plan->tuning.commit_points || clock_seconds() > importer->deadline;
    return !due || waiting_commit(importer);
}

static bool large_file_accept(struct importer *importer)
{
    struct rehearsal *rehearsal = importer->plan->rehearsal;
    struct outcome read = {0};
    struct problem problem;

    if (!waiting_commit(importer))
        return false;

    struct reading reading = reading_on_all_threads(importer, sink_prepare(importer));
    reading_run(&reading, &read);
    if (read.status == IMPORT_OK && rehearsal &&
        rehearsal_copy(rehearsal, &importer->waiting->summary, &problem) != IMPORT_OK)
        outcome_fail(&read, problem.text);

    import_status status = waiting_add(importer, &read)->outcome.status;
    if (status != IMPORT_OK)
        waiting_discard(importer);
    return waiting_commit(importer) && status != IMPORT_FAILED;
}

/* Imports the inputs from `told` on, until they end, one fails for all, or some must be read again. */
static import_status importer_run(struct importer *importer, size_t count, struct problem *problem)
{
    const struct tuning *tuning = &importer->plan->tuning;
    size_t slots = tuning->slots < SMALL_FILES_AHEAD_MAX ? tuning->slots : SMALL_FILES_AHEAD_MAX;
    bool going = true;

    importer->first = importer->told;
    importer->reads_again = false;
    struct thread_pool *pool = thread_pool_start(
        &(struct thread_pool_plan){.threads = tuning->threads < slots ? tuning->threads : (unsigned)slots,
                                   .slots = slots,
                                   .jobs = count - importer->first,
                                   .context = importer,
                                   .work = small_file_read});
    if (!pool)
        return PROBLEM(problem, IMPORT_FAILED, "cannot start a thread; raise the limit on processes or memory");
    for (size_t slot = 0; going && thread_pool_next(pool, &slot); thread_pool_release(pool)) {
        struct small_file *small = &importer->ahead[slot];

        going =
            small->outcome.status == IMPORT_AGAIN ? large_file_accept(importer) : small_file_accept(importer, small);
        importer->stopping = !going && !importer->reads_again;
    }
    thread_pool_end(pool);
    waiting_commit(importer);
    return importer->reads_again ? IMPORT_AGAIN : IMPORT_OK;
}

import_status import_inputs(const struct import_plan *plan, const struct input *inputs, size_t count,
                            struct db_sink *database, const struct listener *listener, struct problem *problem)
{
    struct importer importer = {.plan = plan,
                                .inputs = inputs,
                                .database = database,
                                .waiting_limit = COMMIT_FILES,
                                .listener = listener,
                                .orders = {plan, inputs, count, &importer.stopping, .lock = PTHREAD_MUTEX_INITIALIZER}};

    if (count == 0)
        return IMPORT_OK;
    for (size_t i = 0; i < SMALL_FILES_AHEAD_MAX; i++)
        importer.ahead[i].buffered = buffered_sink_empty(plan->tuning.small_points);
    importer.waiting = calloc(count < COMMIT_FILES ? count : COMMIT_FILES, sizeof *importer.waiting);

    import_status status = importer.waiting ? IMPORT_AGAIN : PROBLEM_NO_MEMORY(problem);
    while (status == IMPORT_AGAIN)
        status = importer_run(&importer, count, problem);
    for (size_t i = 0; i < SMALL_FILES_AHEAD_MAX; i++) {
        workspace_free(&importer.ahead[i].workspace);
        buffered_sink_free(&importer.ahead[i].buffered);
        outcome_free(&importer.ahead[i].outcome);
    }
    workspace_free(&importer.workspace);
    date_orders_free(&importer.orders);
    free(importer.waiting);
    return status;
}
