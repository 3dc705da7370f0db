/* The caller's thread cuts the points into pieces, and writes the finished pieces in order. Worker threads format and
 * compress them. The caller's thread prints a table itself, and its pieces are only compressed. */
#include "tools/output/export/exporter.h"

#include "tools/import/status.h"
#include "tools/text/number.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

/* The rough size of a piece's text. It fits a core's cache, and compresses nearly as well as a whole file. */
#define PIECE_BYTES ((size_t)1 << 20)

/* A time, a value and their punctuation. */
#define POINT_BYTES 32
#define PIECE_POINTS (PIECE_BYTES / POINT_BYTES)

/* More workers would only wait for the thread that writes. */
#define WORKERS_MAX 32

/* A worker has one piece in progress, and one that waits to be started or written. */
#define PIECES_PER_WORKER 2

struct piece {
    struct buffer runs;    /* of struct run, whose points are in the arrays below */
    struct buffer printed; /* of a table, in place of runs */
    size_t count, estimate;
    bool first, last, done;

    struct buffer bytes;
    const char *fault; /* what the format cannot hold */
    struct run refused;
    struct problem why; /* why compression failed, or empty */

    int64_t times[PIECE_POINTS];
    double values[PIECE_POINTS];
    tsdb_integer large[PIECE_POINTS]; /* untouched, and so not resident, unless a run has some */
};

struct worker {
    struct exporter *exporter;
    pthread_t thread;
    struct format_scratch scratch;
    struct buffer text;
    struct compressor compressor;
};

struct exporter {
    struct export_plan plan;

    struct piece *pieces; /* a ring */
    size_t piece_count;
    struct worker workers[WORKERS_MAX];
    size_t worker_count, worker_limit;

    pthread_mutex_t lock; /* of the next three, and of each piece's `done` */
    size_t submitted, claimed;
    bool ended;
    pthread_cond_t work_came, work_done;
    size_t written;
    uint64_t points;
};

static struct piece *piece_at(const struct exporter *exporter, size_t number)
{
    return &exporter->pieces[number % exporter->piece_count];
}

/* ---- Workers ----------------------------------------------------------------------------------------------------- */

static void piece_work(struct worker *worker, struct piece *piece)
{
    const struct export_plan *plan = &worker->exporter->plan;
    const struct run *runs = (const struct run *)piece->runs.bytes;
    struct buffer *text = plan->compression ? &worker->text : &piece->bytes;

    text->length = piece->bytes.length = 0;
    if (plan->is_table)
        buffer_add(text, buffer_text(&piece->printed), piece->printed.length);
    else if (piece->first && plan->format->heading)
        plan->format->heading(plan->style, text);
    for (size_t i = 0, refused = 0; !piece->fault && i < piece->runs.length / sizeof *runs; i++) {
        piece->fault = plan->format->write(&worker->scratch, runs[i], text, &refused);
        piece->refused = runs[i];
        piece->refused.times += refused;
    }
    worker->compressor = (struct compressor){{buffer_text(text), text->length}, piece->first, piece->last, plan->snappy,
                                             worker->compressor.state,          &piece->why};
    if (plan->compression && !piece->fault)
        piece->bytes.failed |= text->failed || !plan->compression->compress_piece(&worker->compressor, &piece->bytes);
}

static void *worker_run(void *argument)
{
    struct worker *worker = argument;
    struct exporter *exporter = worker->exporter;

    pthread_mutex_lock(&exporter->lock);
    while (!exporter->ended) {
        if (exporter->claimed == exporter->submitted) {
            pthread_cond_wait(&exporter->work_came, &exporter->lock);
            continue;
        }

        struct piece *piece = piece_at(exporter, exporter->claimed++);
        pthread_mutex_unlock(&exporter->lock);
        piece_work(worker, piece);
        pthread_mutex_lock(&exporter->lock);
        piece->done = true;
        pthread_cond_signal(&exporter->work_done);
    }
    pthread_mutex_unlock(&exporter->lock);
    return NULL;
}

/* A small export starts few threads. One is enough, if the system refuses more. */
static tool_status worker_start(struct exporter *exporter)
{
    if (exporter->worker_count == exporter->worker_limit)
        return TOOL_OK;

    struct worker *worker = &exporter->workers[exporter->worker_count];
    *worker = (struct worker){.exporter = exporter, .scratch.style = exporter->plan.style};

    int error = pthread_create(&worker->thread, NULL, worker_run, worker);
    exporter->worker_count += error == 0;
    return exporter->worker_count > 0
               ? TOOL_OK
               : CHANNEL_FAIL(exporter->plan.style.channel, TOOL_FAILED, "cannot start a thread: %s", strerror(error));
}

static void workers_end(struct exporter *exporter)
{
    pthread_mutex_lock(&exporter->lock);
    exporter->ended = true;
    pthread_cond_broadcast(&exporter->work_came);
    pthread_mutex_unlock(&exporter->lock);

    for (size_t i = 0; i < exporter->worker_count; i++) {
        struct worker *worker = &exporter->workers[i];
        pthread_join(worker->thread, NULL);
        format_scratch_free(&worker->scratch);
        buffer_free(&worker->text);
        if (exporter->plan.compression && exporter->plan.compression->free)
            exporter->plan.compression->free(worker->compressor.state);
    }
}

/* ---- The caller's thread ----------------------------------------------------------------------------------------- */

static tool_status refuse(const struct exporter *exporter, const struct piece *piece)
{
    struct slice tag = slice_of(piece->refused.tag), metric = slice_of(piece->refused.metric);
    char time[TIME_TEXT_BYTES];

    (void)time_format_in_zone(piece->refused.times[0], exporter->plan.style.zone, time);
    return CHANNEL_FAIL(exporter->plan.style.channel, TOOL_FAILED,
                        "%s cannot hold %s: tag '%.*s%s', metric '%.*s%s', at %s; export to .csv instead",
                        exporter->plan.format->ending, piece->fault, EXCERPT(tag), EXCERPT(metric), time);
}

/* Waits for the oldest piece, writes it, and leaves it empty. */
static tool_status piece_write(struct exporter *exporter)
{
    struct piece *piece = piece_at(exporter, exporter->written++);

    pthread_mutex_lock(&exporter->lock);
    while (!piece->done)
        pthread_cond_wait(&exporter->work_done, &exporter->lock);
    piece->done = false;
    pthread_mutex_unlock(&exporter->lock);

    if (piece->fault)
        return refuse(exporter, piece);
    if (piece->why.text[0] != '\0')
        return CHANNEL_FAIL(exporter->plan.style.channel, TOOL_FAILED, "%s", piece->why.text);
    if (piece->runs.failed || piece->printed.failed || piece->bytes.failed)
        return CHANNEL_NO_MEMORY(exporter->plan.style.channel);
    piece->runs.length = piece->printed.length = piece->count = piece->estimate = 0;
    return channel_write(exporter->plan.style.channel, (struct slice){piece->bytes.bytes, piece->bytes.length});
}

/* Hands over the piece that is being filled, and makes sure that the next is free. */
static tool_status piece_submit(struct exporter *exporter, bool last)
{
    piece_at(exporter, exporter->submitted)->last = last;
    piece_at(exporter, exporter->submitted)->first = exporter->submitted == 0;
    pthread_mutex_lock(&exporter->lock);
    exporter->submitted++;
    pthread_cond_signal(&exporter->work_came);
    pthread_mutex_unlock(&exporter->lock);

    tool_status status = worker_start(exporter);
    if (status == TOOL_OK && exporter->submitted - exporter->written == exporter->piece_count)
        status = piece_write(exporter);
    return status;
}

static tool_status run_add(struct exporter *exporter, struct run rest)
{
    size_t line_bytes = strlen(rest.tag) + strlen(rest.metric) + POINT_BYTES;
    tool_status status = TOOL_OK;

    while (status == TOOL_OK && rest.count > 0) {
        struct piece *piece = piece_at(exporter, exporter->submitted);
        size_t room = (PIECE_BYTES - piece->estimate) / line_bytes;
        struct run run = {rest.tag,
                          rest.metric,
                          piece->times + piece->count,
                          piece->values + piece->count,
                          rest.large ? piece->large + piece->count : NULL,
                          rest.count < room ? rest.count : room};

        if (room == 0) {
            status = piece_submit(exporter, false);
            continue;
        }
        memcpy(piece->times + piece->count, rest.times, run.count * sizeof *rest.times);
        memcpy(piece->values + piece->count, rest.values, run.count * sizeof *rest.values);
        if (rest.large) {
            memcpy(piece->large + piece->count, rest.large, run.count * sizeof *rest.large);
            rest.large += run.count;
        }
        buffer_add(&piece->runs, &run, sizeof run);
        piece->count += run.count;
        piece->estimate += run.count * line_bytes;
        rest.times += run.count;
        rest.values += run.count;
        rest.count -= run.count;
    }
    return status;
}

static tool_status batch_add(struct exporter *exporter, struct result *result, size_t rows)
{
    const tsdb_column *tags = tsdb_column_at(result->cursor, COLUMN_TAG);
    const tsdb_column *metrics = tsdb_column_at(result->cursor, COLUMN_METRIC);
    const int64_t *times = tsdb_column_at(result->cursor, COLUMN_TIME)->integers;
    const double *values = tsdb_column_at(result->cursor, COLUMN_VALUE)->doubles;
    const tsdb_integer *large = tsdb_column_at(result->cursor, COLUMN_VALUE)->large;
    bool takes_all = exporter->plan.format->holds_stale_markers;
    tool_status status = TOOL_OK;

    for (size_t start = 0, end = 0; status == TOOL_OK && start < rows; start = end) {
        while (end < rows && tags->ids[end] == tags->ids[start] && metrics->ids[end] == metrics->ids[start] &&
               (takes_all || !is_stale_marker(values[end])))
            end++;
        if (end == start) {
            end++;
            continue;
        }
        exporter->points += end - start;

        struct run run = {.times = times + start,
                          .values = values + start,
                          .large = large ? large + start : NULL,
                          .count = end - start};
        status = result_name(result, tags, start, &run.tag);
        if (status == TOOL_OK)
            status = result_name(result, metrics, start, &run.metric);
        if (status == TOOL_OK)
            status = run_add(exporter, run);
    }
    return status;
}

static tool_status points_add(struct exporter *exporter, struct result *result)
{
    tool_status status = TOOL_OK;

    for (size_t rows = 1; status == TOOL_OK && rows > 0;) {
        status = result_next(result, &rows);
        if (status == TOOL_OK)
            status = batch_add(exporter, result, rows);
    }
    return status;
}

static tool_status printed_add(void *context, struct slice text)
{
    struct exporter *exporter = context;
    struct piece *piece = piece_at(exporter, exporter->submitted);

    buffer_add(&piece->printed, text.bytes, text.length);
    return piece->printed.length >= PIECE_BYTES || piece->printed.failed ? piece_submit(exporter, false) : TOOL_OK;
}

static void message_pass_on(void *context, enum message_kind kind, const char *line)
{
    const struct channel *channel = ((const struct exporter *)context)->plan.style.channel;

    channel->message(channel->context, kind, line);
}

static tool_status table_add(struct exporter *exporter, struct result *result)
{
    const struct channel channel = {.write = printed_add, .message = message_pass_on, .context = exporter};
    struct style style = exporter->plan.style;

    style.channel = &channel;
    return result_print(result, style);
}

static size_t usable_cores(void)
{
    cpu_set_t cores;

    /* The call fails if there are more than the set holds. */
    int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : WORKERS_MAX;
    return count < WORKERS_MAX ? (size_t)count : WORKERS_MAX;
}

tool_status exporter_run(struct export_plan plan, struct result *result, uint64_t *rows)
{
    struct exporter exporter = {.plan = plan,
                                .worker_limit = usable_cores(),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .work_came = PTHREAD_COND_INITIALIZER,
                                .work_done = PTHREAD_COND_INITIALIZER};

    /* The caller's thread fills one more piece. */
    exporter.piece_count = exporter.worker_limit * PIECES_PER_WORKER + 1;
    exporter.pieces = calloc(exporter.piece_count, sizeof *exporter.pieces);
    if (!exporter.pieces)
        return CHANNEL_NO_MEMORY(plan.style.channel);
    tool_status status = (plan.is_table ? table_add : points_add)(&exporter, result);
    if (status == TOOL_OK)
        status = piece_submit(&exporter, true);
    while (status == TOOL_OK && exporter.written < exporter.submitted)
        status = piece_write(&exporter);

    *rows = plan.is_table ? result->rows_given : exporter.points;
    workers_end(&exporter);
    for (size_t i = 0; i < exporter.piece_count; i++) {
        buffer_free(&exporter.pieces[i].runs);
        buffer_free(&exporter.pieces[i].printed);
        buffer_free(&exporter.pieces[i].bytes);
    }
    free(exporter.pieces);
    return status;
}
