/* Lets many threads feed one load. Each call reserves its rows of the batch in its turn, and copies its records there
 * without the lock. */
#include "engine/core/arguments.h"
#include "engine/core/device.h"
#include "engine/write/writer.h"

/* Once a batch outgrows this part of its limit, it is given room for the whole limit, since each reallocation holds up
 * all threads. */
#define GROWING_PART 64

/* One call's records, and where they go. */
struct arrival {
    tsdb_records records;
    struct id_bounds bounds;
    struct id_tables tables;
    struct columns place;
    bool large;   /* some record is a large integer */
    bool placed;  /* it is one of the copiers */
    bool sealing; /* it holds the encode lock */
};

/* ---- Under the append lock --------------------------------------------------------------------------------------- */

static tsdb_status turn_take(tsdb_load *load, uint64_t turn)
{
    while (load->turn < turn)
        pthread_cond_wait(&load->turn_passed[turn % TURN_SIGNALS], &load->append_lock);
    if (load->turn > turn || load->turn_taken)
        return FAIL(TSDB_INVALID, "turn %llu of this load has been taken already", (unsigned long long)turn);
    load->turn_taken = true;
    return TSDB_OK;
}

static void turn_pass(tsdb_load *load)
{
    load->turn_taken = false;
    pthread_cond_broadcast(&load->turn_passed[++load->turn % TURN_SIGNALS]);
}

/* Waits until the batch before is encoded, seals this one, and returns with the encode lock held. */
static tsdb_status batch_seal(tsdb_load *load, struct arrival *arrival)
{
    pthread_mutex_unlock(&load->append_lock);
    pthread_mutex_lock(&load->encode_lock);
    load->pipelined = true;
    tsdb_status status = writer_seal(load);
    arrival->sealing = true;
    pthread_mutex_lock(&load->append_lock);
    return status;
}

/* Appends more records than a batch holds. No other call can run meanwhile. */
static tsdb_status oversized_append(tsdb_load *load, const tsdb_records *records)
{
    pthread_mutex_unlock(&load->append_lock);
    tsdb_status status = writer_append(load, records, true);
    pthread_mutex_lock(&load->append_lock);
    return status;
}

static tsdb_status place_take(tsdb_load *load, struct arrival *arrival)
{
    struct batch *batch = &load->filling;
    size_t limit = core_row_budget(load->core), count = arrival->records.count;
    tsdb_status status = writer_ids_check(load, batch, &arrival->records, &arrival->bounds, true);

    if (status == TSDB_OK && count > limit)
        return oversized_append(load, &arrival->records);
    /* The hold on the names goes with a batch that is sealed, so the next batch needs its own. */
    if (status == TSDB_OK && count > limit - batch->rows.count && (status = batch_seal(load, arrival)) == TSDB_OK)
        status = writer_ids_check(load, batch, &arrival->records, &arrival->bounds, true);
    size_t needed = batch->rows.count + count;
    if (status == TSDB_OK && needed > batch->capacity) {
        writer_copiers_await(load);
        status = columns_reserve(&batch->rows, &batch->capacity, needed > limit / GROWING_PART ? limit : needed);
    }
    if (status == TSDB_OK && arrival->large)
        status = columns_add_remainders(&batch->rows, batch->capacity);
    if (status != TSDB_OK)
        return status;
    arrival->tables = writer_id_tables(load);
    arrival->place = batch_end(batch);
    arrival->placed = true;
    batch_accept(batch, count, &arrival->bounds, arrival->tables);
    load->waiting += count;
    load->copiers++;
    return TSDB_OK;
}

/* ---- Not under it ------------------------------------------------------------------------------------------------ */

static void place_fill(tsdb_load *load, const struct arrival *arrival)
{
    records_copy(&arrival->records, &arrival->bounds, arrival->tables, arrival->place);
    pthread_mutex_lock(&load->append_lock);
    if (--load->copiers == 0)
        pthread_cond_broadcast(&load->copied);
    pthread_mutex_unlock(&load->append_lock);
}

/* Encodes and stages the sealed batch. It releases the encode lock in between, so that the next batch is encoded while
 * this one is written. */
static void sealed_stage(tsdb_load *load)
{
    tsdb_status status = writer_encode(load);

    pthread_mutex_lock(&load->store_lock);
    pthread_mutex_unlock(&load->encode_lock);
    if (status == TSDB_OK)
        status = writer_stage(load);
    pthread_mutex_unlock(&load->store_lock);
    if (status == TSDB_OK)
        device_start_if_due(&load->core->devices);
    else
        core_warn(load->core, "a full batch could not be stored, and is kept for another try");
}

tsdb_status writer_append_in_turn(tsdb_load *load, uint64_t turn, const tsdb_records *records)
{
    struct arrival arrival = {0};
    tsdb_status status = core_check(load->core, ACCESS_WRITE);

    if (status != TSDB_OK)
        return status;
    status = records ? writer_records_read(load, records, &arrival.records)
                     : FAIL(TSDB_INVALID, "tsdb_load_append_in_turn needs records");
    if (status == TSDB_OK) {
        arrival.bounds = records_bound(&arrival.records);
        arrival.large = records_are_large(&arrival.records);
    }

    pthread_mutex_lock(&load->append_lock);
    if (turn_take(load, turn) == TSDB_OK) {
        if (status == TSDB_OK && arrival.records.count > 0)
            status = place_take(load, &arrival);
        turn_pass(load);
    } else {
        status = TSDB_INVALID;
    }
    pthread_mutex_unlock(&load->append_lock);

    if (arrival.placed)
        place_fill(load, &arrival);
    if (arrival.sealing && status == TSDB_OK)
        sealed_stage(load);
    else if (arrival.sealing)
        pthread_mutex_unlock(&load->encode_lock);
    if (status == TSDB_FULL)
        writer_follow(load, 0);
    return status;
}
