/* Makes, fills and removes the temporary database of a dry run. */
#include "tools/import/pipeline/rehearsal.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

/* The load and the copy of the stored points each have a batch of this size, and together take what an import does. */
#define MEMORY_BYTES ((uint64_t)256 << 20)

/* Enough that the calls to the library cost nothing beside the points. */
#define COPIED_ROWS 2048

/* Gives the load's ids for some rows of a column of names. The rows are sorted, so a name seldom changes. */
static tsdb_status ids_translate(tsdb_db *from, tsdb_load *to, tsdb_kind kind, const uint32_t *given, size_t count,
                                 uint32_t *ids)
{
    tsdb_status status = TSDB_OK;
    const char *name = NULL;

    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        if (i > 0 && given[i] == given[i - 1])
            ids[i] = ids[i - 1];
        else if ((status = tsdb_name(from, kind, given[i], &name)) == TSDB_OK)
            status = tsdb_load_intern(to, kind, name, &ids[i]);
    }
    return status;
}

static tsdb_status points_copy(tsdb_db *from, tsdb_cursor *cursor, tsdb_load *to)
{
    const tsdb_column *values = tsdb_column_at(cursor, 3);
    uint32_t ids[2][COPIED_ROWS];
    tsdb_status status = TSDB_OK;

    for (size_t rows = 0; status == TSDB_OK && (status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0;) {
        for (size_t row = 0; status == TSDB_OK && row < rows; row += COPIED_ROWS) {
            tsdb_records records = {sizeof records,
                                    rows - row < COPIED_ROWS ? rows - row : COPIED_ROWS,
                                    ids[TSDB_TAG],
                                    ids[TSDB_METRIC],
                                    tsdb_column_at(cursor, 2)->integers + row,
                                    values->doubles + row,
                                    values->large ? values->large + row : NULL};

            for (tsdb_kind kind = TSDB_TAG; status == TSDB_OK && kind <= TSDB_METRIC; kind++)
                status =
                    ids_translate(from, to, kind, tsdb_column_at(cursor, kind)->ids + row, records.count, ids[kind]);
            if (status == TSDB_OK)
                status = tsdb_load_append(to, &records);
        }
    }
    return status == TSDB_OK ? tsdb_load_commit(to) : status;
}

import_status rehearsal_copy(struct rehearsal *rehearsal, const struct summary_sink *file, struct problem *problem)
{
    const struct string_table *tags = &file->names[TSDB_TAG].table, *metrics = &file->names[TSDB_METRIC].table;
    int64_t end = file->last < INT64_MAX ? file->last + 1 : INT64_MAX;
    tsdb_selection selection = {.size = sizeof selection,
                                .tags = (const char *const *)tags->strings,
                                .tag_count = tags->count,
                                .metrics = (const char *const *)metrics->strings,
                                .metric_count = metrics->count,
                                .from = &file->first,
                                .to = file->last < end ? &end : NULL,
                                .flags = TSDB_SELECT_EXACT};
    tsdb_cursor *cursor = NULL;
    tsdb_load *load = NULL;
    tsdb_db *real = NULL;

    tsdb_status status = file->series.count > 0 ? rehearsal->open(rehearsal->context, &real) : TSDB_NOT_FOUND;
    if (status == TSDB_NOT_FOUND)
        return IMPORT_OK;
    if (status == TSDB_OK)
        status = tsdb_read(real, &selection, NULL, &cursor);
    if (status == TSDB_OK)
        status = tsdb_load_begin(rehearsal->db, &load);
    if (status == TSDB_OK)
        status = points_copy(real, cursor, load);

    import_status copied = status == TSDB_OK ? IMPORT_OK : PROBLEM(problem, IMPORT_FAILED, "%s", tsdb_last_error());
    tsdb_load_close(load);
    tsdb_cursor_close(cursor);
    return copied;
}

import_status rehearsal_begin(struct rehearsal *rehearsal, struct problem *problem)
{
    tsdb_options options = {
        .size = sizeof options, .device = TSDB_DEVICE_CPU, .threads = rehearsal->threads, .memory_bytes = MEMORY_BYTES};
    const char *folder = getenv("TMPDIR");

    folder = folder && *folder ? folder : P_tmpdir;
    buffer_add_format(&rehearsal->path, "%s/tsdb-dry-run-XXXXXX%c", folder, 0);
    if (rehearsal->path.failed || !mkdtemp(rehearsal->path.bytes)) {
        problem_describe(problem, "a dry run needs a temporary folder, and cannot make one in '%s': %s; set TMPDIR",
                         folder, strerror(errno));
        buffer_free(&rehearsal->path);
        return IMPORT_FAILED;
    }
    return tsdb_open(rehearsal->path.bytes, &options, &rehearsal->db) == TSDB_OK
               ? IMPORT_OK
               : PROBLEM(problem, IMPORT_FAILED, "%s", tsdb_last_error());
}

tsdb_status rehearsal_get(void *context, tsdb_db **db)
{
    *db = ((struct rehearsal *)context)->db;
    return TSDB_OK;
}

static int entry_remove(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file, (void)type, (void)place;
    return remove(path);
}

void rehearsal_end(struct rehearsal *rehearsal)
{
    (void)tsdb_close(rehearsal->db);
    if (rehearsal->path.length > 0)
        (void)nftw(rehearsal->path.bytes, entry_remove, 1, FTW_DEPTH | FTW_PHYS);
    buffer_free(&rehearsal->path);
}
