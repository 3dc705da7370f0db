/* Each thread takes parts of one snapshot, and has a cursor for one at a time. Only a read of points has several. */
#include "tools/duckdb/scan.h"

#include "tools/duckdb/call.h"

#include <sched.h>
#include <stdlib.h>

/* More parts than threads let those finish together, but each part looks up the selection again. */
#define PARTS_PER_PROCESSOR 2
/* A part of fewer chunks takes under a millisecond. */
#define PART_CHUNKS 8

/* DuckDB frees a scan and its threads' states in any order. */
struct scan {
    atomic_uint users;
    struct handle *handle;
    struct request request;
    bool is_cut;
    size_t parts;
    atomic_size_t next_part;
    size_t column_count;
    struct sql_column columns[]; /* those that the statement uses */
};

struct scan_thread {
    struct scan *scan; /* NULL until its first rows */
    struct failure failure;
    struct channel channel;
    struct query_context context;
    struct result result;
    size_t row, rows; /* of the cursor's batch */
};

static void scan_release(void *opaque)
{
    struct scan *scan = opaque;

    if (!scan || atomic_fetch_sub(&scan->users, 1) > 1)
        return;
    tsdb_snapshot_close(scan->request.selection.points.snapshot);
    handle_release(scan->handle);
    free(scan);
}

/* DuckDB does not tell how many threads it has. */
static bool parts_choose(struct scan *scan, struct failure *failure)
{
    tsdb_stats sizes = {.size = sizeof sizes};
    cpu_set_t allowed;
    const size_t processors =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed) : CPU_SETSIZE;

    if (!library_succeeded(failure, tsdb_get_sizes(scan->handle->db, &sizes)))
        return false;
    scan->parts = sizes.chunks / PART_CHUNKS + 1;
    if (scan->parts > processors * PARTS_PER_PROCESSOR)
        scan->parts = processors * PARTS_PER_PROCESSOR;
    return library_succeeded(failure, tsdb_snapshot_open(scan->handle->db, &scan->request.selection.points.snapshot));
}

static bool scan_plan(struct scan *scan, const struct call *call, struct failure *failure)
{
    if (!call_request(call, &scan->request, failure) || !(scan->handle = call_handle(call, failure)))
        return false;
    scan->is_cut = call->function->kind == FUNCTION_READ && !scan->request.is_latest;
    scan->parts = 1;
    return !scan->is_cut || parts_choose(scan, failure);
}

void scan_begin(duckdb_init_info info)
{
    const struct call *call = duckdb_init_get_bind_data(info);
    const size_t count = duckdb_init_get_column_count(info);
    struct scan *scan = calloc(1, sizeof *scan + count * sizeof *scan->columns);
    struct failure failure;

    if (memory_sufficed(&failure, scan)) {
        atomic_init(&scan->users, 1);
        duckdb_init_set_init_data(info, scan, scan_release);
    }
    if (!scan || !scan_plan(scan, call, &failure)) {
        duckdb_init_set_error(info, failure.text);
        return;
    }
    /* A statement that only counts rows may ask for a column that is not ours, and never reads it. */
    for (; scan->column_count < count; scan->column_count++) {
        const idx_t index = duckdb_init_get_column_index(info, scan->column_count);
        scan->columns[scan->column_count] =
            index < call->columns.count ? call->columns.items[index] : (struct sql_column){SIZE_MAX, FORM_PLAIN};
    }
    duckdb_init_set_max_threads(info, scan->parts);
}

static void thread_free(void *opaque)
{
    struct scan_thread *thread = opaque;

    tsdb_cursor_close(thread->result.cursor);
    scan_release(thread->scan);
    free(thread);
}

void scan_begin_thread(duckdb_init_info info)
{
    struct scan_thread *thread = calloc(1, sizeof *thread);

    if (!thread) {
        duckdb_init_set_error(info, "out of memory");
        return;
    }
    thread->channel = failure_channel(&thread->failure);
    thread->context.channel = &thread->channel;
    thread->result.context = &thread->context;
    duckdb_init_set_init_data(info, thread, thread_free);
}

/* Leaves the thread without rows only if no part is left. */
static bool batch_fetch(struct scan_thread *thread)
{
    struct scan *scan = thread->scan;
    tsdb_cursor **cursor = &thread->result.cursor;

    for (thread->row = thread->rows = 0;;) {
        if (*cursor && !library_succeeded(&thread->failure, tsdb_next(*cursor, &thread->rows)))
            return false;
        if (thread->rows > 0)
            return true;
        tsdb_cursor_close(*cursor);
        *cursor = NULL;

        const tsdb_reading reading = {
            .size = sizeof reading, .part = atomic_fetch_add(&scan->next_part, 1), .parts = scan->parts};
        if (reading.part >= reading.parts)
            return true;
        tsdb_status status = scan->is_cut
                                 ? tsdb_read(scan->handle->db, &scan->request.selection.points, &reading, cursor)
                                 : request_start(&scan->request, scan->handle->db, NULL, cursor);
        if (!library_succeeded(&thread->failure, status))
            return false;
    }
}

void scan_next(duckdb_function_info info, duckdb_data_chunk chunk)
{
    struct scan_thread *thread = duckdb_function_get_local_init_data(info);
    struct scan *scan = duckdb_function_get_init_data(info);

    if (!thread->scan) {
        atomic_fetch_add(&scan->users, 1);
        thread->scan = scan;
        thread->context.db = scan->handle->db;
    }
    bool is_sound = thread->row < thread->rows || batch_fetch(thread);
    const size_t left = thread->rows - thread->row, count = left < duckdb_vector_size() ? left : duckdb_vector_size();

    for (size_t i = 0; is_sound && count > 0 && i < scan->column_count; i++) {
        if (scan->columns[i].source != SIZE_MAX)
            is_sound = column_fill(&thread->result, scan->columns[i], thread->row, count,
                                   duckdb_data_chunk_get_vector(chunk, i), &thread->failure);
    }
    thread->row += count;
    if (is_sound)
        duckdb_data_chunk_set_size(chunk, count);
    else
        duckdb_function_set_error(info, thread->failure.text);
}
