/* The step that a rename adds to the transaction which publishes its copies.
 *
 * Its tombstones must not take the points that others have committed since the source was read. Starting again would
 * never end beside a collector, so those later segments are given new sequences, after the tombstones. Their chunks
 * stay where they are. For the old series, the rename has then happened just when the source was read. */
#include "engine/write/move.h"

#include "engine/write/retention_clock.h"

tsdb_status move_claim(struct store *store, uint64_t next_sequence, int *claim)
{
    struct transaction transaction = {0};
    struct manifest manifest = {.next_sequence = next_sequence};
    tsdb_status status = next_sequence == 0 ? manifest_begin(store, ACCESS_WRITE, &transaction, &manifest) : TSDB_OK;

    *claim = -1;
    if (status == TSDB_OK && manifest.next_sequence > 0)
        status = from_store(store_claim(store, manifest.next_sequence - 1, claim));
    store_abort(&transaction);
    return status;
}

tsdb_status move_retention_check(const rule_list *rules, uint32_t metric, uint32_t new_metric)
{
    int64_t span = retention_span(rules, metric), new_span = retention_span(rules, new_metric);

    if (new_span == TSDB_RETAIN_FOREVER || (span != TSDB_RETAIN_FOREVER && span <= new_span))
        return TSDB_OK;
    return FAIL(TSDB_INVALID,
                "the new metric keeps points for %lld seconds, which is less than an old one does; lengthen its "
                "retention, or allow that (tsdb-cli rename --shorter-retention)",
                (long long)(new_span / NANOSECONDS_PER_SECOND));
}

/* A rule may have been set since the rename began. */
static tsdb_status rules_check(const struct move *move, struct transaction *transaction)
{
    rule_list rules = {0};
    tsdb_status status = retention_read(transaction, &rules);

    for (size_t i = 0; i < move->count; i++) {
        const struct id_choice *metrics = &move->tombstones[i].kinds[TSDB_METRIC];
        for (uint32_t place = 0; status == TSDB_OK && place < metrics->count; place++)
            status = move_retention_check(&rules, metrics->ids[place], move->metric);
    }
    free(rules.items);
    return status;
}

/* Whether a segment may have some of the moved series' points, or a tombstone may remove some. */
static bool move_meets(const struct move *move, const struct segment *segment)
{
    for (const struct tombstone *own = move->tombstones; own < move->tombstones + move->count; own++) {
        struct box box = tombstone_box(own);
        if (segment->tombstone && tombstones_meet(own, segment->tombstone))
            return true;
        for (uint32_t i = 0; (i = segment_next_in(segment, &box, i)) < segment->count; i++) {
            if (tombstone_touches(own, &segment->entries[i].summary.box))
                return true;
        }
    }
    return false;
}

static tsdb_status busy_fail(void)
{
    return FAIL(TSDB_BUSY, "other writers keep deleting or compacting the selected points; try again, or select less");
}

/* A merge may have mixed later points into the source's, or applied a tombstone that has since been removed. */
static tsdb_status source_check(const struct move *move, struct transaction *transaction)
{
    const struct segment_set *set = move->source->set;
    tsdb_status status = TSDB_OK;

    for (size_t place = 0; status == TSDB_OK && place < set->segments.count; place++) {
        const struct segment *segment = set->segments.items[place];
        bool stored = true;
        if (!segment->tombstone)
            status = segment_is_stored(transaction, segment, &stored);
        if (status == TSDB_OK && !stored && move_meets(move, segment))
            status = busy_fail();
    }
    return status;
}

static tsdb_status segment_postpone(struct transaction *transaction, struct manifest *manifest,
                                    const struct segment *segment)
{
    tsdb_status status = segment_remove(transaction, manifest, segment);

    if (status != TSDB_OK || segment->tombstone)
        return status == TSDB_OK ? tombstone_store(transaction, manifest, segment->tombstone) : status;
    uint64_t sequence = manifest->next_sequence++;
    return segment_store(transaction, manifest, (struct segment_header){sequence, sequence, sequence, false},
                         &(entry_list){segment->entries, segment->count, segment->count});
}

/* Goes through the records from the source's commit up to `end`. From the first that the tombstones would reach, all
 * are postponed, which keeps their order. */
static tsdb_status newcomers_postpone(const struct move *move, uint64_t end, struct transaction *transaction,
                                      struct manifest *manifest)
{
    tsdb_status status = TSDB_OK;
    bool postponing = false;

    for (uint64_t sequence = move->source->manifest.next_sequence; status == TSDB_OK && sequence < end; sequence++) {
        struct segment *segment;
        struct bytes record;
        store_status found = store_get_from(transaction, TABLE_SEGMENTS, &sequence, &record);

        if (found != STORE_OK)
            return from_store_required(found, "segment", end);
        if (sequence >= end)
            break;
        if ((status = segment_parse(sequence, record, &segment)) != TSDB_OK)
            break;
        bool meets = move_meets(move, segment);
        postponing |= meets;
        if (meets && segment->tombstone)
            status = busy_fail();
        else if (postponing)
            status = segment_postpone(transaction, manifest, segment);
        segment_release(segment);
    }
    return status;
}

static tsdb_status move_prelude(void *context, const struct staging *staging, struct transaction *transaction,
                                struct manifest *manifest)
{
    const struct move *move = context;
    uint64_t end = manifest->next_sequence;
    tsdb_status status = move->metric != NO_ID ? rules_check(move, transaction) : TSDB_OK;

    (void)staging;
    if (status == TSDB_OK)
        status = source_check(move, transaction);
    for (size_t i = 0; status == TSDB_OK && i < move->count; i++)
        status = tombstone_store(transaction, manifest, &move->tombstones[i]);
    return status == TSDB_OK ? newcomers_postpone(move, end, transaction, manifest) : status;
}

void move_attach(struct move *move, struct tsdb_load *load)
{
    load->staging.prelude = (struct staging_guard){move_prelude, move};
}
