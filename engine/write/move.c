/* The step that a move adds to the transaction which publishes its load.
 *
 * Its tombstones must not take the points that others have committed since the source was read. Starting again would
 * never end beside a collector, so those later segments are given new sequences, after the tombstones. Their chunks
 * stay where they are. For the old series, the move has then happened just when the source was read. */
#include "engine/write/move.h"

#include "engine/util/order.h"
#include "engine/write/deletion.h"

tsdb_status removal_add_series(struct removal *removal, const uint32_t ids[KINDS])
{
    tsdb_status status = LIST_PUSH(&removal->ids[TSDB_TAG], ids[TSDB_TAG]);

    return status == TSDB_OK ? LIST_PUSH(&removal->ids[TSDB_METRIC], ids[TSDB_METRIC]) : status;
}

void removal_add_times(struct removal *removal, int64_t first, int64_t last)
{
    removal->first_time = MIN(removal->first_time, first);
    removal->last_time = MAX(removal->last_time, last);
}

void removal_free(struct removal *removal)
{
    free(removal->ids[TSDB_TAG].items);
    free(removal->ids[TSDB_METRIC].items);
}

static struct id_choice ids_settle(uint32_t *ids, size_t count)
{
    uint32_t kept = 0;

    qsort(ids, count, sizeof *ids, id_order);
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || ids[i] != ids[kept - 1])
            ids[kept++] = ids[i];
    }
    return (struct id_choice){ids, kept, false};
}

tsdb_status move_add(struct move *move, struct removal *removal)
{
    struct tombstone tombstone = {.first_time = removal->first_time, .last_time = removal->last_time};

    if (removal->ids[TSDB_TAG].count == 0)
        return TSDB_OK;
    for (int kind = 0; kind < KINDS; kind++)
        tombstone.kinds[kind] = ids_settle(removal->ids[kind].items, removal->ids[kind].count);
    tsdb_status status = LIST_PUSH(&move->tombstones, tombstone);
    if (status == TSDB_OK)
        *removal = removal_empty();
    return status;
}

void move_free(struct move *move)
{
    for (size_t i = 0; i < move->tombstones.count * KINDS; i++)
        free((void *)move->tombstones.items[i / KINDS].kinds[i % KINDS].ids);
    free(move->tombstones.items);
    store_unlock(move->claims[0]);
    store_unlock(move->claims[1]);
}

/* Upkeep follows only once the claims and the snapshot have been given up. */
static void commit_ignore(void *context, uint64_t rows)
{
    (void)context, (void)rows;
}

void move_load_init(struct tsdb_load *load, struct snapshots *snapshots)
{
    writer_init(load, snapshots, (struct write_listener){.after_commit = commit_ignore}, false);
    load->keeps_expired = true;
}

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

/* Whether a segment may have some of the moved series' points, or a tombstone may remove some. */
static bool move_meets(const struct move *move, const struct segment *segment)
{
    if (segment->tombstone && tombstones_meet(&move->merged, segment->tombstone))
        return true;
    for (size_t number = 0; number < move->tombstones.count; number++) {
        const struct tombstone *own = &move->tombstones.items[number];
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

static tsdb_status move_write(const void *context, struct transaction *transaction, struct manifest *manifest)
{
    const struct move *move = context;
    uint64_t end = manifest->next_sequence;
    tsdb_status status = move->check ? move->check(move->context, transaction, manifest) : TSDB_OK;

    if (status != TSDB_OK || move->tombstones.count == 0)
        return status;
    status = source_check(move, transaction);
    for (size_t i = 0; status == TSDB_OK && i < move->tombstones.count; i++)
        status = tombstone_store(transaction, manifest, &move->tombstones.items[i]);
    return status == TSDB_OK ? newcomers_postpone(move, end, transaction, manifest) : status;
}

static tsdb_status move_prelude(void *move, const struct staging *staging, struct transaction *transaction,
                                struct manifest *manifest)
{
    (void)staging;
    return move_write(move, transaction, manifest);
}

tsdb_status move_commit_alone(struct move *move, struct core *core)
{
    return deletion_commit(core, move_write, move);
}

void move_attach(struct move *move, struct tsdb_load *load)
{
    load->staging.prelude = (struct staging_guard){move_prelude, move};
}
