/* Finds the points that a load's records replace, and refuses its commit if any would get a different value.
 *
 * Those within a batch are found as it is encoded. The others are the rows that the load's segments would make dead if
 * they were published now, in each other and in the stored segments. */
#include "codec_gpu/format/series.h"
#include "engine/core/arguments.h"
#include "engine/core/integers.h"
#include "engine/segment/dead_row_search.h"
#include "engine/segment/deletion_vector.h"
#include "engine/write/writer.h"

/* The chunks of a batch that is still in memory take ids from here on, which no stored chunk reaches. */
#define UNSTORED_CHUNK (UINT64_C(1) << 63)

/* Some stored segments, and after them those of a load. */
struct preview {
    struct snapshot snapshot;
    size_t stored; /* how many of its segments are */
};

struct findings {
    struct snapshots *snapshots;
    struct replacements own, stored; /* of the load's records, and of stored points */
    uint64_t next_sequence;          /* the first whose segment has not been compared */
};

/* Close the preview even if this fails. It takes the transaction over until then. */
static tsdb_status preview_open(struct preview *preview, struct snapshots *snapshots,
                                const struct transaction *transaction, const struct manifest *manifest)
{
    struct segment_set *set = calloc(1, sizeof *set);

    *preview =
        (struct preview){{.owner = snapshots, .transaction = *transaction, .manifest = *manifest, .set = set}, 0};
    if (!set)
        return FAIL_NO_MEMORY();
    atomic_init(&set->users, 1);
    return TSDB_OK;
}

static void preview_close(struct preview *preview, struct transaction *transaction)
{
    *transaction = preview->snapshot.transaction;
    free(preview->snapshot.copies.items);
    segment_set_release(preview->snapshot.set);
}

/* Takes over one use of the segment, even if it fails. */
static tsdb_status preview_add(struct preview *preview, struct segment *segment)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    tsdb_status status = LIST_PUSH(&preview->snapshot.set->segments, segment);

    if (status != TSDB_OK)
        segment_release(segment);
    return status;
}

static tsdb_status preview_add_entries(struct preview *preview, const entry_list *entries)
{
    struct segment *segment;
    tsdb_status status = segment_of_entries(entries, &segment);

    if (status != TSDB_OK)
        return status;
    segment->first_sequence = segment->last_sequence = segment->applied = preview->snapshot.manifest.next_sequence++;
    return preview_add(preview, segment);
}

/* Ends the stored segments, and adds the staged ones and then those chunks that are still in memory. */
static tsdb_status preview_add_load(struct preview *preview, const struct staging *staging,
                                    const struct chunk_list *chunks)
{
    entry_list entries = {0};
    tsdb_status status = TSDB_OK;

    preview->stored = preview->snapshot.set->segments.count;
    for (size_t i = 0; status == TSDB_OK && i < staging->segments.count; i++)
        status = preview_add_entries(preview, &staging->segments.items[i]);
    for (size_t i = 0; status == TSDB_OK && i < chunks->count; i++) {
        status = LIST_PUSH(&entries, ((struct index_entry){UNSTORED_CHUNK + i, chunks->items[i].summary, false}));
        if (status == TSDB_OK)
            status =
                LIST_PUSH(&preview->snapshot.copies, ((struct chunk_copy){UNSTORED_CHUNK + i, chunks->items[i].bytes}));
    }
    if (status == TSDB_OK && entries.count > 0)
        status = preview_add_entries(preview, &entries);
    free(entries.items);
    return status == TSDB_OK ? segment_set_summarize(preview->snapshot.set) : status;
}

/* Whether any segment from a place on has a chunk that meets the box. */
static bool segments_meet(const struct segment_set *set, size_t from, const struct box *box)
{
    for (size_t i = from; i < set->segments.count && box_intersects(&set->onward[i], box); i++) {
        if (segment_next_in(set->segments.items[i], box, 0) < set->segments.items[i]->count)
            return true;
    }
    return false;
}

/* Finds the rows of one segment that the load's later segments replace. It reads only chunks that meet theirs. */
static tsdb_status segment_compare(struct preview *preview, size_t place, struct replacements *found)
{
    const struct segment_set *set = preview->snapshot.set;
    const struct segment *segment = set->segments.items[place];
    size_t later = MAX(place + 1, preview->stored);
    struct deletion_vector dead[LOOKUP_CHUNKS];
    struct target targets[LOOKUP_CHUNKS];
    tsdb_status status = TSDB_OK;

    for (uint32_t next = 0; status == TSDB_OK && later < set->segments.count && next < segment->count;) {
        size_t count = 0;

        for (; count < LOOKUP_CHUNKS && (next = segment_next_in(segment, &set->onward[later], next)) < segment->count;
             next++) {
            dead[count] = (struct deletion_vector){.through = segment->applied};
            targets[count] = (struct target){.entry = &segment->entries[next], .dead = &dead[count]};
            count += segments_meet(set, later, &segment->entries[next].summary.box);
        }
        status = dead_rows_update(&preview->snapshot, place, targets, count,
                                  &(struct comparison){set->segments.items[later]->last_sequence, found});
    }
    return status;
}

/* Compares the load with itself, and with the stored points if `with_stored`, as of a new snapshot. */
static tsdb_status snapshot_compare(tsdb_load *load, bool with_stored, struct findings *findings)
{
    struct snapshot stored;
    struct preview preview;

    tsdb_status status = snapshot_open(load->snapshots, &stored);
    if (status != TSDB_OK) {
        snapshot_close(&stored);
        return status;
    }
    findings->next_sequence = stored.manifest.next_sequence;
    status = preview_open(&preview, load->snapshots, &stored.transaction, &stored.manifest);
    for (size_t i = 0; status == TSDB_OK && with_stored && i < stored.set->segments.count; i++) {
        atomic_fetch_add(&stored.set->segments.items[i]->users, 1);
        status = preview_add(&preview, stored.set->segments.items[i]);
    }
    if (status == TSDB_OK)
        status = preview_add_load(&preview, &load->staging, &load->encoded);
    for (size_t place = 0; status == TSDB_OK && place < preview.snapshot.set->segments.count; place++)
        status = segment_compare(&preview, place, place < preview.stored ? &findings->stored : &findings->own);
    preview_close(&preview, &stored.transaction);
    snapshot_close(&stored);
    return status;
}

/* Encodes what has been appended. The last batch stays in memory, so a lone one still commits in one transaction. */
static tsdb_status load_compare(tsdb_load *load, bool with_stored, struct findings *findings)
{
    tsdb_status status = core_check(load->core, ACCESS_WRITE);

    *findings = (struct findings){.snapshots = load->snapshots};
    if (status != TSDB_OK)
        return status;
    pthread_mutex_lock(&load->encode_lock);
    status = writer_seal(load);
    if (status == TSDB_OK)
        status = writer_encode(load);
    findings->own = load->repeats;

    pthread_mutex_lock(&load->store_lock);
    if (status == TSDB_OK && (with_stored || load->staging.segments.count > 0))
        status = snapshot_compare(load, with_stored, findings);
    pthread_mutex_unlock(&load->store_lock);
    pthread_mutex_unlock(&load->encode_lock);
    return status;
}

tsdb_status writer_count_replaced(tsdb_load *load, uint64_t *count)
{
    struct findings findings;
    tsdb_status status = load_compare(load, false, &findings);

    *count = status == TSDB_OK ? findings.own.count : 0;
    return status;
}

static tsdb_status findings_judge(const struct findings *findings)
{
    unsigned long long clashes = findings->own.clashes + findings->stored.clashes;

    return clashes == 0 ? TSDB_OK : FAIL(TSDB_CLASH, "%llu of the records would replace a different value", clashes);
}

/* Compares the load with what other writers have committed since its snapshot. This runs in the transaction that
 * publishes, so that none can come between. */
static tsdb_status newcomers_compare(void *context, const struct staging *staging, struct transaction *transaction,
                                     struct manifest *manifest)
{
    struct findings *findings = context;
    struct preview preview;

    if (manifest->next_sequence == findings->next_sequence)
        return TSDB_OK;
    tsdb_status status = preview_open(&preview, findings->snapshots, transaction, manifest);
    for (uint64_t sequence = findings->next_sequence; status == TSDB_OK; sequence++) {
        struct segment *segment;
        struct bytes record;
        store_status found = store_get_from(&preview.snapshot.transaction, TABLE_SEGMENTS, &sequence, &record);

        if (found == STORE_NOT_FOUND)
            break;
        status = found == STORE_OK ? segment_parse(sequence, record, &segment) : from_store(found);
        if (found == STORE_OK && status == TSDB_OK)
            status = preview_add(&preview, segment);
    }
    if (status == TSDB_OK)
        status = preview_add_load(&preview, staging, &(struct chunk_list){0});
    for (size_t place = 0; status == TSDB_OK && place < preview.stored; place++)
        status = segment_compare(&preview, place, &findings->stored);
    preview_close(&preview, transaction);
    return status == TSDB_OK ? findings_judge(findings) : status;
}

tsdb_status writer_commit_checked(tsdb_load *load, tsdb_clashes *given)
{
    struct findings findings = {0};
    tsdb_status status = sized_write(given, &(tsdb_clashes){0}, sizeof(tsdb_clashes), "tsdb_clashes");

    if (status == TSDB_OK)
        status = load_compare(load, true, &findings);
    if (status == TSDB_OK)
        status = findings_judge(&findings);
    if (status == TSDB_OK) {
        load->staging.guard = (struct staging_guard){newcomers_compare, &findings};
        status = writer_commit_and_follow(load);
        load->staging.guard = (struct staging_guard){0};
    }
    if (status != TSDB_OK && status != TSDB_CLASH)
        return status;

    const struct replacements *shown = findings.own.clashes > 0 ? &findings.own : &findings.stored;
    tsdb_clashes clashes = {
        .replaced = findings.own.count,
        .own = findings.own.clashes,
        .stored = findings.stored.clashes,
        .tag = series_tag(shown->first.series),
        .metric = series_metric(shown->first.series),
        .time = shown->first.time,
        .old_value = bits_double(shown->first.old_value.bits),
        .new_value = bits_double(shown->first.new_value.bits),
        .last_time = shown->last_time,
        .old_integer = integer_to_public(shown->first.old_value.bits, shown->first.old_value.remainder),
        .new_integer = integer_to_public(shown->first.new_value.bits, shown->first.new_value.remainder)};
    /* The handle must hold the names of the ids that it gives out. */
    if (clashes.own + clashes.stored > 0) {
        (void)catalog_name(load->snapshots->catalog, TSDB_TAG, clashes.tag, &(const char *){NULL});
        (void)catalog_name(load->snapshots->catalog, TSDB_METRIC, clashes.metric, &(const char *){NULL});
    }
    (void)sized_write(given, &clashes, sizeof clashes, "tsdb_clashes");
    return status;
}
