/* Verifies the segments, decodes every point of their chunks, and sees that each chunk has exactly one owner. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/format/series.h"
#include "engine/index/name_view.h"
#include "engine/maintenance/check.h"
#include "engine/segment/series_index.h"
#include "engine/util/order.h"
#include "engine/util/utf8.h"

/* The most of a name that a message quotes. */
#define NAME_QUOTE_BYTES 100
#define TIME_TEXT_BYTES 48
#define NANOSECONDS 1000000000

struct segment_check {
    struct check *check;
    double begin, length; /* of the progress */
    uint64_t bytes_done, series_index_records;
    struct vector vectors[CHUNK_MAX_VECTORS];
    struct value_bounds bounds[CHUNK_MAX_VECTORS];
    int64_t remainders[VECTOR_ROWS];
    uint64_t series[VECTOR_ROWS + ROWS_SLACK], values[VECTOR_ROWS + ROWS_SLACK];
    int64_t times[VECTOR_ROWS + ROWS_SLACK];
};

/* ---- Saying what is affected ------------------------------------------------------------------------------------- */

struct name_text {
    char text[NAME_QUOTE_BYTES + sizeof "..."];
};

static struct name_text name_text(struct check *check, tsdb_kind kind, uint32_t id)
{
    struct name_view view = name_view_open(&check->transaction, &check->manifest, kind);
    struct name_text quote;
    struct bytes name;

    if (check->broken[TABLE_NAMES] || name_view_read(&view, id, &name) != TSDB_OK) {
        (void)snprintf(quote.text, sizeof quote.text, "#%u", id);
        return quote;
    }
    size_t length = MIN(name.size, (size_t)NAME_QUOTE_BYTES);
    while (length > 0 && length < name.size && utf8_continues((char)name.data[length]))
        length--;
    (void)snprintf(quote.text, sizeof quote.text, "%.*s%s", (int)length, (const char *)name.data,
                   length < name.size ? "..." : "");
    return quote;
}

/* Formats a time in whole seconds, rounded up or down. */
static void time_text(int64_t time, bool up, char *text)
{
    int64_t rest = time % NANOSECONDS;
    time_t seconds = time / NANOSECONDS + (up ? rest > 0 : -(rest < 0));
    struct tm civil;

    if (!gmtime_r(&seconds, &civil) || strftime(text, TIME_TEXT_BYTES, "%Y-%m-%dT%H:%M:%SZ", &civil) == 0)
        text[0] = '\0';
}

static void entry_step(struct check *check, tsdb_status status, const struct index_entry *entry)
{
    const struct box *box = &entry->summary.box;
    char cause[FAILURE_MESSAGE_BYTES], affected[FAILURE_MESSAGE_BYTES], from[TIME_TEXT_BYTES], to[TIME_TEXT_BYTES];

    if (status == TSDB_OK)
        return;
    (void)snprintf(cause, sizeof cause, "%s", failure_message());
    struct name_text tag = name_text(check, TSDB_TAG, series_tag(box->first_series));
    struct name_text metric = name_text(check, TSDB_METRIC, series_metric(box->first_series));
    struct name_text last_tag = name_text(check, TSDB_TAG, series_tag(box->last_series));
    struct name_text last_metric = name_text(check, TSDB_METRIC, series_metric(box->last_series));
    time_text(box->first_time, false, from);
    time_text(box->last_time, true, to);
    if (box->first_series == box->last_series)
        (void)snprintf(affected, sizeof affected, "%u points of the series (%s, %s), from %s to %s",
                       entry->summary.rows, tag.text, metric.text, from, to);
    else
        (void)snprintf(affected, sizeof affected, "%u points of the series (%s, %s) to (%s, %s), from %s to %s",
                       entry->summary.rows, tag.text, metric.text, last_tag.text, last_metric.text, from, to);
    check_step(check, FAIL(status, "%s", cause), affected);
}

/* ---- Chunks and segments ----------------------------------------------------------------------------------------- */

static bool chunk_is_unreachable(const struct check *check, uint64_t id)
{
    for (size_t i = 0; i < check->unreachable.count; i++) {
        if (check->unreachable.items[i].first_key <= id && id <= check->unreachable.items[i].last_key)
            return true;
    }
    return false;
}

/* Whether each remainder is the one that a writer gives its integer. */
static bool remainders_verify(const struct columns *rows)
{
    for (size_t row = 0; row < rows->count; row++) {
        int128 integer = integer_join(rows->values[row], rows->remainders[row]);
        uint64_t bits;
        if (rows->remainders[row] &&
            (!integer_is_storable(integer) || integer_split(integer, &bits) != rows->remainders[row] ||
             bits != rows->values[row]))
            return false;
    }
    return true;
}

/* `stated` is NULL for a chunk that has no bounds. */
static bool bounds_verify(const struct columns *rows, const struct value_bounds *stated, struct rough_bounds indexed)
{
    struct value_bounds found = value_bounds_empty();

    for (size_t row = 0; row < rows->count; row++)
        value_bounds_add(&found, rows->values[row]);
    return (!stated || (stated->least == found.least && stated->most == found.most && stated->nans == found.nans)) &&
           rough_bounds_of(&found).least >= indexed.least && rough_bounds_of(&found).most <= indexed.most;
}

static tsdb_status vector_verify(struct segment_check *segments, const struct index_entry *entry, const uint8_t *chunk,
                                 const struct vector *vector, const struct value_bounds *bounds)
{
    struct columns rows = {segments->series, segments->times, segments->values, 0, segments->remainders};

    if (!cpu_decode_vector(cpu_codec(), chunk, vector, &rows) || !remainders_verify(&rows))
        return entry_fail_vector(entry);
    if (!bounds_verify(&rows, bounds, entry->summary.values))
        return FAIL_DAMAGED("chunk %llu has values that differ from their bounds", (unsigned long long)entry->id);
    for (size_t row = 0; row < (vector_is_mixed(vector) ? rows.count : 1); row++) {
        if (!check_has_name(segments->check, TSDB_TAG, series_tag(rows.series[row])) ||
            !check_has_name(segments->check, TSDB_METRIC, series_metric(rows.series[row])))
            return FAIL_DAMAGED("chunk %llu has a series without a name", (unsigned long long)entry->id);
    }
    return TSDB_OK;
}

static tsdb_status chunk_verify(struct segment_check *segments, const struct index_entry *entry)
{
    struct check *check = segments->check;
    const uint8_t *chunk = NULL;
    unsigned long long id = entry->id;

    if (chunk_is_unreachable(check, id))
        return FAIL_DAMAGED("chunk %llu lies behind a damaged page", id);
    if (id >= check->manifest.next_chunk)
        return FAIL_DAMAGED("chunk %llu has an id that was never given out", id);
    tsdb_status status = entry_fetch(&check->transaction, entry, &chunk);
    if (status == TSDB_OK)
        status = entry_read(entry, chunk, segments->vectors);
    bool bounded = entry->summary.version > 1;
    if (status == TSDB_OK && bounded && !chunk_read_bounds(chunk, &entry->summary, segments->bounds))
        return FAIL_DAMAGED("chunk %llu has impossible bounds", id);
    for (uint32_t i = 0; status == TSDB_OK && i < entry->summary.vectors; i++)
        status = vector_verify(segments, entry, chunk, &segments->vectors[i], bounded ? &segments->bounds[i] : NULL);
    return status;
}

static tsdb_status segment_verify(const struct manifest *manifest, const struct segment *segment, uint64_t least)
{
    bool sound =
        (segment->tombstone || segment->first_sequence >= least) && segment->last_sequence < manifest->next_sequence;

    for (int kind = 0; segment->tombstone && kind < KINDS; kind++) {
        const struct id_choice *choice = &segment->tombstone->kinds[kind];
        sound &= choice->count == 0 || choice->ids[choice->count - 1] < manifest->names[kind];
    }
    return sound ? TSDB_OK
                 : FAIL_DAMAGED("segment %llu has impossible sequences or ids",
                                (unsigned long long)segment->last_sequence);
}

static void entries_check(struct segment_check *segments, const struct segment *segment)
{
    struct check *check = segments->check;
    unsigned problems = check->problems;

    for (uint32_t i = 0; i < segment->count && check_goes_on(check); i++) {
        const struct index_entry *entry = &segment->entries[i];
        entry_step(check, chunk_verify(segments, entry), entry);
        check_step(check, LIST_PUSH(&check->chunks, entry->id), "");
        segments->bytes_done += entry->summary.bytes;
        check_progress(check,
                       segments->begin + segments->length * (double)segments->bytes_done / (double)check->used_bytes);
    }
    if (check->problems == problems && check_goes_on(check) && !check->broken[TABLE_NAMES])
        segments->series_index_records += check_series_index(check, segment);
}

/* Returns whether every segment could be read. */
static bool segments_walk(struct segment_check *segments)
{
    struct check *check = segments->check;
    uint64_t count = 0, digest = 0;
    bool whole = true;

    for (uint64_t sequence = 0, least = 0; check_goes_on(check); sequence++) {
        struct bytes record;
        struct segment *segment = NULL;
        store_status found = store_get_from(&check->transaction, TABLE_SEGMENTS, &sequence, &record);
        if (found == STORE_NOT_FOUND)
            break;
        tsdb_status status = found == STORE_OK ? segment_parse(sequence, record, &segment) : from_store(found);
        if (status == TSDB_OK)
            status = segment_verify(&check->manifest, segment, least);
        whole &= check_step(check, status, "all series, as every query needs every segment");
        if (segment) {
            entries_check(segments, segment);
            /* A merged segment's range spans the tombstones that it applied, until those are collected. */
            least = segment->tombstone ? least : sequence + 1;
            count++;
            digest += segment->digest;
            segment_release(segment);
        }
        if (sequence == UINT64_MAX)
            break;
    }
    if (whole && (count != check->manifest.segments || digest != check->manifest.segments_digest))
        whole = check_step(check,
                           FAIL_DAMAGED("its segments are not the %llu that were committed",
                                        (unsigned long long)check->manifest.segments),
                           "all series");
    return whole;
}

/* ---- Owners ------------------------------------------------------------------------------------------------------ */

bool check_lists_chunk(const struct check *check, uint64_t id)
{
    return check->chunks.count > 0 && bsearch(&id, check->chunks.items, check->chunks.count, sizeof id, words_compare);
}

/* Verifies a pending record. If a segment listed one of its chunks too, reclaiming the record would delete live points.
 */
static tsdb_status pending_verify(struct segment_check *segments, uint64_t first, struct bytes record, uint64_t *count)
{
    struct check *check = segments->check;
    tsdb_status status = TSDB_OK;

    *count = 0;
    if (record.size == sizeof *count)
        memcpy(count, record.data, sizeof *count);
    if (*count == 0 || first >= check->manifest.next_chunk || *count > check->manifest.next_chunk - first)
        return FAIL_DAMAGED("its record of pending chunk %llu is impossible", (unsigned long long)first);
    for (uint64_t id = first; status == TSDB_OK && id < first + *count; id++) {
        struct bytes chunk = {NULL, 0};
        struct chunk_summary summary;
        if (check_lists_chunk(check, id))
            return FAIL_DAMAGED("chunk %llu is both pending and in a segment", (unsigned long long)id);
        status = from_store_required(store_get(&check->transaction, TABLE_CHUNKS, id, &chunk), "pending chunk", id);
        if (status == TSDB_OK && chunk_read(chunk.data, chunk.size, segments->vectors, &summary) != CODEC_OK)
            status = FAIL_DAMAGED("pending chunk %llu fails its checks", (unsigned long long)id);
    }
    return status;
}

/* Goes through the stored chunks in order. One that no segment lists must start a pending record. */
static void owners_check(struct segment_check *segments)
{
    struct check *check = segments->check;
    uint64_t pending_records = 0;
    unsigned problems = check->problems;
    struct bytes record;

    for (uint64_t id = 0, count; check_goes_on(check); id += count) {
        store_status found = store_get_from(&check->transaction, TABLE_CHUNKS, &id, &record);
        if (found == STORE_NOT_FOUND || !check_step(check, from_store(found), "some chunks"))
            break;
        count = 1;
        if (!check_lists_chunk(check, id)) {
            found = store_get(&check->transaction, TABLE_PENDING, id, &record);
            pending_records++;
            if (found != STORE_OK)
                check_step(check,
                           found == STORE_NOT_FOUND
                               ? FAIL_DAMAGED("chunk %llu belongs to no segment or load", (unsigned long long)id)
                               : from_store(found),
                           "no point that a query sees");
            else if (!check_step(check, pending_verify(segments, id, record, &count), "an unfinished load"))
                break;
        }
        if (id == UINT64_MAX)
            break;
    }
    if (check->problems == problems && check_goes_on(check))
        check_records(check, TABLE_PENDING, pending_records, "the chunks that would be reclaimed as pending");
}

void check_segments(struct check *check, double begin, double end)
{
    struct segment_check *segments = calloc(1, sizeof *segments);

    if (!segments) {
        check_step(check, FAIL_NO_MEMORY(), "");
        return;
    }
    segments->check = check;
    segments->begin = begin;
    segments->length = end - begin;
    bool whole = segments_walk(segments);
    if (check->problems == 0 && check_goes_on(check))
        check_records_between(check, TABLE_NAMES, SERIES_INDEX_KEYS, UINT64_MAX, segments->series_index_records,
                              SERIES_INDEX_AFFECTS);
    const uint64_t *ids = check->chunks.items;
    if (ids)
        qsort(check->chunks.items, check->chunks.count, sizeof *ids, words_compare);
    for (size_t i = 1; ids && i < check->chunks.count; i++) {
        if (ids[i] == ids[i - 1])
            check_step(check, FAIL_DAMAGED("chunk %llu is listed twice", (unsigned long long)ids[i]),
                       "its points, which a merge would lose");
    }
    if (whole && !check->broken[TABLE_CHUNKS] && !check->broken[TABLE_PENDING])
        owners_check(segments);
    free(segments);
}
