/* Drives an executor through a window: the fused path in batches, then the general path in windows of its own. */
#include "query/pass.h"

#include "engine/device.h"
#include "query/windows.h"

struct driver {
    struct pass pass;
    const struct scope *window;
    struct result *result;

    const struct executor *executor;
    void *work;
    struct batch_limits limits;
};

size_t cell_budget(const tsdb_db *db)
{
    /* A cell's key, state and outputs take about twice what a row does, and they are copied once as they merge. */
    return database_row_budget(db) / 4;
}

tsdb_status result_allocate(struct result *result, const struct goal *goal, size_t count)
{
    uint32_t columns = goal->sink == SINK_STATES ? goal->output_count : 2;

    *result = (struct result){.count = count, .joined = goal->sink != SINK_HISTOGRAM};
    if (!result->joined)
        return (result->columns[0] = array_new(count, sizeof(uint64_t))) ? TSDB_OK : FAIL_NO_MEMORY();
    result->keys = array_new(count, (1 + columns) * sizeof(uint64_t));
    for (uint32_t i = 0; result->keys && i < columns; i++)
        result->columns[i] = result->keys + (i + 1) * count;
    return result->keys ? TSDB_OK : FAIL_NO_MEMORY();
}

void result_free(struct result *result)
{
    free(result->keys);
    for (int i = 0; !result->joined && i < OUTPUTS; i++)
        free(result->columns[i]);
    *result = (struct result){0};
}

/* Hands the scope's chunks to `step`, in batches within the executor's limits. */
static tsdb_status batches_run(const struct driver *driver, const struct scope *scope,
                               tsdb_status (*step)(void *work, const struct scope *batch))
{
    struct scope batch = *scope;
    tsdb_status status = TSDB_OK;

    for (size_t done = 0; status == TSDB_OK && done < scope->places.count; done += batch.places.count) {
        uint64_t bytes = 0, slices = 0;
        batch.places = (chunk_places){scope->places.items + done, 0, 0};
        for (; done + batch.places.count < scope->places.count; batch.places.count++) {
            const struct chunk_summary *summary = plan_summary(scope->plan, batch.places.items[batch.places.count]);
            bytes += summary->bytes + summary->vectors * sizeof(struct vector);
            slices +=
                scope->take == TAKE_FUSED ? chunk_cells(summary, driver->pass.goal.grid.buckets) : summary->vectors;
            if (batch.places.count > 0 && (bytes > driver->limits.bytes || slices > driver->limits.slices))
                break;
        }
        status = step(driver->work, &batch);
    }
    return status;
}

/* Gives the part of the window that one path takes. The caller frees its places. */
static tsdb_status path_scope(const struct scope *window, enum take take, struct scope *part)
{
    *part = *window;
    part->places = (chunk_places){0};
    part->take = take;
    part->by_series = true;

    tsdb_status status = LIST_RESERVE(&part->places, window->places.count);
    for (size_t i = 0; status == TSDB_OK && i < window->places.count; i++) {
        const struct planned_chunk *chunk = &window->plan->chunks.items[window->places.items[i]];
        if (take == TAKE_GENERAL ? chunk->general_rows > 0
                                 : chunk->entry->summary.mixed_vectors < chunk->entry->summary.vectors)
            part->places.items[part->places.count++] = window->places.items[i];
    }
    return status;
}

static tsdb_status fused_run(const struct driver *driver)
{
    struct scope scope;
    tsdb_status status = path_scope(driver->window, TAKE_FUSED, &scope);

    if (status == TSDB_OK)
        status = batches_run(driver, &scope, driver->executor->fuse);
    free(scope.places.items);
    return status;
}

static tsdb_status rows_run(const struct driver *driver, const struct scope *scope)
{
    tsdb_status status = batches_run(driver, scope, driver->executor->gather);
    return status == TSDB_OK ? driver->executor->settle(driver->work, &scope->filter) : status;
}

static tsdb_status general_run(const struct driver *driver)
{
    struct windows windows = {0};
    struct scope scope;
    tsdb_status status = path_scope(driver->window, TAKE_GENERAL, &scope);

    if (status == TSDB_OK)
        status = windows_cut(&scope, (struct buckets){0}, database_row_budget(driver->pass.db) / 2, &windows);
    for (size_t i = 0; status == TSDB_OK && i < windows.boxes.count; i++) {
        struct scope part;
        status = window_scope(&scope, &windows, i, &part);
        if (status == TSDB_OK)
            status = rows_run(driver, &part);
        free(part.places.items);
    }
    windows_free(&windows);
    free(scope.places.items);
    return status;
}

static tsdb_status pass_run_on(enum backend backend, void *context, struct timing *timing)
{
    struct driver *driver = context;

    result_free(driver->result);
    driver->executor = backend == BACKEND_GPU ? &gpu_executor : &cpu_executor;
    driver->work = NULL;
    tsdb_status status = driver->executor->begin(&driver->pass, timing, &driver->work, &driver->limits);
    if (status == TSDB_OK && driver->pass.goal.sink == SINK_ROWS) {
        status = rows_run(driver, driver->window);
    } else if (status == TSDB_OK) {
        status = fused_run(driver);
        if (status == TSDB_OK)
            status = general_run(driver);
    }
    if (status == TSDB_OK)
        status = driver->executor->finish(driver->work, driver->result);
    if (driver->work)
        driver->executor->end(driver->work);
    return status;
}

tsdb_status pass_run(tsdb_db *db, const struct scope *window, const struct goal *goal, struct result *result)
{
    struct driver driver = {.pass = {db, window->plan, *goal, cell_budget(db)}, .window = window, .result = result};
    uint64_t rows = 0;

    for (size_t i = 0; i < window->places.count; i++)
        rows += plan_summary(window->plan, window->places.items[i])->rows;
    return device_run(db, JOB_QUERY, rows, pass_run_on, &driver);
}
