/* Writes patches to a sheet and to a database, and reads a database back as a sheet. */
#include "tests/faults/sheet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Values are whole numbers, whose sums are exact on both devices: the version times this, and noise below it. */
#define VERSION_UNIT 1000
#define TAG_PREFIX "{host=\"h"
#define ASIDE_LABEL "aside"
#define ASIDE_PREFIX "{" ASIDE_LABEL "=\"1\","
#define MOST_TAGS 64
/* No sheet needs as many steps; upkeep that does is going round in circles. */
#define MOST_UPKEEP_STEPS 1000

const char *const sheet_metrics[SHEET_METRICS] = {"load", "temperature"};

uint64_t bits_mix(uint64_t bits)
{
    for (int round = 0; round < 3; round++)
        bits = ((bits ^ bits >> 29) + 1) * UINT64_C(0xd1342543de82ef95);
    return bits >> 16;
}

static size_t cell_of(const struct sheet *sheet, uint32_t tag, uint32_t metric, uint32_t hour)
{
    return ((size_t)tag * SHEET_METRICS + metric) * sheet->hours + hour;
}

static size_t sheet_bytes(const struct sheet *sheet)
{
    return cell_of(sheet, sheet->tags, 0, 0) * sizeof *sheet->versions;
}

static double value_of(size_t cell, uint32_t version)
{
    return (double)((uint64_t)version * VERSION_UNIT + bits_mix((uint64_t)cell << 32 | version) % VERSION_UNIT);
}

struct sheet sheet_new(uint32_t tags, uint32_t hours)
{
    struct sheet sheet = {tags, hours, time(NULL) * SECOND - hours * HOUR, NULL};

    sheet.versions = calloc(1, sheet_bytes(&sheet));
    if (!sheet.versions || tags > MOST_TAGS)
        abort();
    return sheet;
}

struct sheet sheet_copy(const struct sheet *sheet)
{
    struct sheet copy = sheet_new(sheet->tags, sheet->hours);

    copy.origin = sheet->origin;
    memcpy(copy.versions, sheet->versions, sheet_bytes(sheet));
    return copy;
}

void sheet_free(struct sheet *sheet)
{
    free(sheet->versions);
    sheet->versions = NULL;
}

void sheet_apply(struct sheet *sheet, struct patch patch)
{
    for (uint32_t tag = patch.first_tag; tag < patch.end_tag; tag++) {
        for (uint32_t metric = 0; metric < SHEET_METRICS; metric++) {
            for (uint32_t hour = patch.first_hour; hour < patch.end_hour; hour++)
                sheet->versions[cell_of(sheet, tag, metric, hour)] = patch.version;
        }
    }
}

bool sheet_equal(const struct sheet *a, const struct sheet *b)
{
    return memcmp(a->versions, b->versions, sheet_bytes(a)) == 0;
}

void sheet_tag_name(uint32_t tag, char name[SHEET_NAME_BYTES])
{
    (void)snprintf(name, SHEET_NAME_BYTES, TAG_PREFIX "%02u\",rack=\"r%u\"}", tag, tag % 3);
}

int64_t sheet_time(const struct sheet *sheet, uint32_t hour)
{
    return sheet->origin + hour * HOUR;
}

/* ---- Reading ----------------------------------------------------------------------------------------------------- */

struct tag_list {
    char names[MOST_TAGS][SHEET_NAME_BYTES];
    const char *pointers[MOST_TAGS];
};

static tsdb_selection tags_select(uint32_t first, uint32_t end, struct tag_list *list)
{
    for (uint32_t tag = first; tag < end; tag++) {
        sheet_tag_name(tag, list->names[tag - first]);
        list->pointers[tag - first] = list->names[tag - first];
    }
    return (tsdb_selection){.size = sizeof(tsdb_selection), .tags = list->pointers, .tag_count = end - first};
}

/* Gives the first cell of the series with these ids, or SIZE_MAX for one that is aside. */
static tsdb_status series_find(tsdb_db *db, const struct sheet *sheet, uint32_t tag_id, uint32_t metric_id,
                               size_t *cell)
{
    const char *tag_name = "", *metric_name = "";
    char expected[SHEET_NAME_BYTES];
    tsdb_status status = tsdb_name(db, TSDB_TAG, tag_id, &tag_name);

    if (status == TSDB_OK)
        status = tsdb_name(db, TSDB_METRIC, metric_id, &metric_name);
    if (status != TSDB_OK || strlen(tag_name) < sizeof TAG_PREFIX)
        return status ? status : SHEET_WRONG_DATA;
    if (strncmp(tag_name, ASIDE_PREFIX, strlen(ASIDE_PREFIX)) == 0) {
        *cell = SIZE_MAX;
        return TSDB_OK;
    }
    uint32_t tag = (uint32_t)strtoul(tag_name + strlen(TAG_PREFIX), NULL, 10);
    uint32_t metric = strcmp(metric_name, sheet_metrics[0]) != 0;
    sheet_tag_name(tag, expected);
    *cell = cell_of(sheet, tag, metric, 0);
    return tag < sheet->tags && strcmp(tag_name, expected) == 0 && strcmp(metric_name, sheet_metrics[metric]) == 0
               ? TSDB_OK
               : SHEET_WRONG_DATA;
}

/* `next` is the least cell that a row may still have. */
static tsdb_status rows_take(tsdb_db *db, const tsdb_cursor *cursor, size_t rows, struct sheet *sheet, size_t *next)
{
    const uint32_t *tags = tsdb_column_at(cursor, 0)->ids, *metrics = tsdb_column_at(cursor, 1)->ids;
    const int64_t *times = tsdb_column_at(cursor, 2)->integers;
    const double *values = tsdb_column_at(cursor, 3)->doubles;
    size_t first = 0;

    for (size_t row = 0; row < rows; row++) {
        if (row == 0 || tags[row] != tags[row - 1] || metrics[row] != metrics[row - 1]) {
            tsdb_status status = series_find(db, sheet, tags[row], metrics[row], &first);
            if (status != TSDB_OK)
                return status;
        }
        if (first == SIZE_MAX)
            continue;
        uint64_t age = (uint64_t)times[row] - (uint64_t)sheet->origin;
        size_t cell = first + age / HOUR;
        if (age % HOUR != 0 || age / HOUR >= sheet->hours || cell < *next ||
            !(values[row] >= VERSION_UNIT && values[row] < UINT32_MAX))
            return SHEET_WRONG_DATA;
        sheet->versions[cell] = (uint32_t)values[row] / VERSION_UNIT;
        if (values[row] != value_of(cell, sheet->versions[cell]))
            return SHEET_WRONG_DATA;
        *next = cell + 1;
    }
    return TSDB_OK;
}

tsdb_status sheet_read_tags(tsdb_db *db, uint32_t first_tag, uint32_t end_tag, struct sheet *sheet)
{
    struct tag_list list;
    tsdb_selection selection = tags_select(first_tag, end_tag, &list);
    tsdb_cursor *cursor = NULL;
    size_t rows = 0, next = 0;
    tsdb_status status = tsdb_read(db, &selection, NULL, &cursor);

    memset(sheet->versions, 0, sheet_bytes(sheet));
    while (status == TSDB_OK && (status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0)
        status = rows_take(db, cursor, rows, sheet, &next);
    tsdb_cursor_close(cursor);
    return status;
}

tsdb_status sheet_read(tsdb_db *db, struct sheet *sheet)
{
    return sheet_read_tags(db, 0, 0, sheet);
}

tsdb_status sheet_verify(tsdb_db *db, const struct sheet *sheet)
{
    struct sheet found = sheet_copy(sheet);
    tsdb_status status = sheet_read(db, &found);

    if (status == TSDB_OK && !sheet_equal(&found, sheet))
        status = SHEET_WRONG_DATA;
    sheet_free(&found);
    return status;
}

/* ---- Writing ----------------------------------------------------------------------------------------------------- */

size_t patch_points(struct patch patch)
{
    return (size_t)(patch.end_tag - patch.first_tag) * SHEET_METRICS * (patch.end_hour - patch.first_hour);
}

/* Hour by hour, as a collector sends them. */
struct patch_point patch_point_at(const struct sheet *sheet, struct patch patch, size_t index)
{
    size_t series = (size_t)(patch.end_tag - patch.first_tag) * SHEET_METRICS;
    uint32_t tag = patch.first_tag + (uint32_t)(index % series) / SHEET_METRICS, metric = index % SHEET_METRICS;
    uint32_t hour = patch.first_hour + (uint32_t)(index / series);

    return (struct patch_point){tag, metric, sheet_time(sheet, hour),
                                value_of(cell_of(sheet, tag, metric, hour), patch.version)};
}

struct patch patch_random(const struct sheet *sheet, uint32_t first_tag, uint32_t end_tag, uint64_t seed)
{
    enum { VERSIONS = 1000000, SCALES = 8 };
    struct patch patch = {.version = 1 + (uint32_t)((seed = bits_mix(seed)) % VERSIONS)};

    patch.first_tag = first_tag + (uint32_t)((seed = bits_mix(seed)) % (end_tag - first_tag));
    patch.end_tag = patch.first_tag + 1 + (uint32_t)((seed = bits_mix(seed)) % (end_tag - patch.first_tag));
    patch.first_hour = (uint32_t)((seed = bits_mix(seed)) % sheet->hours);
    patch.end_hour = patch.first_hour + 1 + ((sheet->hours - patch.first_hour - 1) >> bits_mix(seed) % SCALES);
    return patch;
}

tsdb_status patch_append(tsdb_db *db, const struct sheet *sheet, struct patch patch, size_t *done)
{
    struct tag_list list;

    tags_select(patch.first_tag, patch.end_tag, &list);
    for (; *done < patch_points(patch); ++*done) {
        struct patch_point point = patch_point_at(sheet, patch, *done);
        tsdb_status status = tsdb_append(db, list.names[point.tag - patch.first_tag], sheet_metrics[point.metric],
                                         point.time, point.value);
        if (status != TSDB_OK)
            return status;
    }
    return TSDB_OK;
}

static tsdb_status names_intern(tsdb_db *db, tsdb_load *load, tsdb_kind kind, const char *const *names, size_t count,
                                uint32_t *ids)
{
    tsdb_status status = load ? TSDB_OK : tsdb_intern(db, kind, names, count, ids);

    for (size_t i = 0; load && status == TSDB_OK && i < count; i++)
        status = tsdb_load_intern(load, kind, names[i], &ids[i]);
    return status;
}

tsdb_status patch_append_records(tsdb_db *db, tsdb_load *load, const struct sheet *sheet, struct patch patch)
{
    struct tag_list list;
    tsdb_selection names = tags_select(patch.first_tag, patch.end_tag, &list);
    uint32_t tag_ids[MOST_TAGS] = {0}, metric_ids[SHEET_METRICS] = {0};
    tsdb_status status = names_intern(db, load, TSDB_TAG, names.tags, names.tag_count, tag_ids);

    if (status == TSDB_OK)
        status = names_intern(db, load, TSDB_METRIC, sheet_metrics, SHEET_METRICS, metric_ids);
    if (status != TSDB_OK)
        return status;

    /* No wrapper covers this allocator, so only the library's own allocations fail. */
    size_t count = patch_points(patch);
    double *values = aligned_alloc(sizeof *values, count * (sizeof(double) + sizeof(int64_t) + 2 * sizeof(uint32_t)));
    if (!values)
        abort();
    int64_t *times = (int64_t *)(values + count);
    uint32_t *tags = (uint32_t *)(times + count), *metrics = tags + count;
    for (size_t i = 0; i < count; i++) {
        struct patch_point point = patch_point_at(sheet, patch, i);
        tags[i] = tag_ids[point.tag - patch.first_tag];
        metrics[i] = metric_ids[point.metric];
        times[i] = point.time;
        values[i] = point.value;
    }
    tsdb_records records = {sizeof records, count, tags, metrics, times, values, NULL};
    status = load ? tsdb_load_append(load, &records) : tsdb_append_records(db, &records);
    free(values);
    return status;
}

size_t patch_slices(struct patch patch)
{
    return (patch_points(patch) + SLICE_POINTS - 1) / SLICE_POINTS;
}

tsdb_status patch_append_slice(tsdb_load *load, uint64_t turn, const struct sheet *sheet, struct patch patch,
                               size_t slice)
{
    uint32_t tags[SLICE_POINTS], metrics[SLICE_POINTS];
    int64_t times[SLICE_POINTS];
    double values[SLICE_POINTS];
    size_t count = 0;
    tsdb_status status = TSDB_OK;

    for (size_t i = slice * SLICE_POINTS; status == TSDB_OK && count < SLICE_POINTS && i < patch_points(patch); i++) {
        struct patch_point point = patch_point_at(sheet, patch, i);
        char name[SHEET_NAME_BYTES];
        sheet_tag_name(point.tag, name);
        status = tsdb_load_intern(load, TSDB_TAG, name, &tags[count]);
        if (status == TSDB_OK)
            status = tsdb_load_intern(load, TSDB_METRIC, sheet_metrics[point.metric], &metrics[count]);
        times[count] = point.time;
        values[count++] = point.value;
    }
    tsdb_records records = {sizeof records, status == TSDB_OK ? count : 0, tags, metrics, times, values, NULL};
    tsdb_status appended = tsdb_load_append_in_turn(load, turn, &records);
    return status == TSDB_OK ? appended : status;
}

tsdb_status patch_commit(tsdb_db *db, const struct sheet *sheet, struct patch patch)
{
    tsdb_status status = patch_append_records(db, NULL, sheet, patch);
    return status == TSDB_OK ? tsdb_commit(db) : status;
}

tsdb_status patch_load(tsdb_db *db, const struct sheet *sheet, struct patch patch)
{
    tsdb_load *load = NULL;
    tsdb_status status = tsdb_load_begin(db, &load);

    if (status == TSDB_OK)
        status = patch_append_records(db, load, sheet, patch);
    if (status == TSDB_OK)
        status = tsdb_load_commit(load);
    tsdb_load_close(load);
    return status;
}

tsdb_status patch_delete_by_value(tsdb_db *db, const struct sheet *sheet, struct patch patch, const char *filter)
{
    struct tag_list list;
    tsdb_selection selection = tags_select(patch.first_tag, patch.end_tag, &list);
    int64_t from = sheet_time(sheet, patch.first_hour), to = sheet_time(sheet, patch.end_hour);

    selection.from = &from;
    selection.to = &to;
    selection.value = filter;
    return tsdb_delete(db, &selection);
}

tsdb_status patch_delete(tsdb_db *db, const struct sheet *sheet, struct patch patch)
{
    return patch_delete_by_value(db, sheet, patch, NULL);
}

tsdb_status patch_put_aside(tsdb_db *db, const struct sheet *sheet, struct patch patch)
{
    char own[SHEET_NAME_BYTES], name[sizeof ASIDE_PREFIX + SHEET_NAME_BYTES];
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < patch_points(patch); i++) {
        struct patch_point point = patch_point_at(sheet, patch, i);
        sheet_tag_name(point.tag, own);
        (void)snprintf(name, sizeof name, ASIDE_PREFIX "%s", own + 1);
        status = tsdb_append(db, name, sheet_metrics[point.metric], point.time, point.value);
    }
    return status == TSDB_OK ? tsdb_commit(db) : status;
}

static const tsdb_selection aside = {.size = sizeof aside, .match = ASIDE_LABEL "=\"1\""};
static const tsdb_label aside_removed = {ASIDE_LABEL, ""};

tsdb_status aside_rename(tsdb_db *db)
{
    tsdb_renaming renaming = {sizeof renaming, .labels = &aside_removed, 1, TSDB_RENAME_OVERWRITE};

    return tsdb_rename(db, &aside, &renaming, NULL);
}

static void points_add(void *points, const tsdb_renamed *series)
{
    *(uint64_t *)points += series->points;
}

tsdb_status aside_count(tsdb_db *db, uint64_t *points)
{
    tsdb_renaming renaming = {sizeof renaming, .labels = &aside_removed, 1, TSDB_RENAME_DRY_RUN, points_add, points};

    *points = 0;
    return tsdb_rename(db, &aside, &renaming, NULL);
}

tsdb_status upkeep_exhaust(tsdb_db *db)
{
    tsdb_status status = TSDB_OK;
    bool more = true;

    for (int step = 0; status == TSDB_OK && more; step++)
        status = step < MOST_UPKEEP_STEPS ? tsdb_upkeep(db, &more) : SHEET_WRONG_DATA;
    return status;
}
