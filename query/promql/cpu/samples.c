/* Lists the runs of each row, and then decodes a row's runs one after another. A run is a whole vector, or else some
 * rows of a vector that is mixed, partly dead or has gaps. Such a vector is decoded once, while it is listed. */
#include "query/promql/cpu/samples.h"

#include "codec_gpu/cpu/row_groups.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "query/cpu/tasks.h"

#define NO_RUN UINT32_MAX
/* About a millisecond of decoding. */
#define VECTORS_PER_CHECK 1024

struct run {
    uint32_t next; /* of the same row, or NO_RUN */
    uint32_t count;
    uint32_t at; /* among the whole vectors, or else among the decoded rows */
    bool is_whole;
};

struct whole_vector {
    struct vector vector;
    uint32_t place;
};

struct row_runs {
    uint32_t first, last;
    uint64_t points;
    bool is_unsorted; /* some run starts before the one that it follows */
};

struct timed_run {
    int64_t time;
    uint32_t run;
};

struct series_reader {
    const struct evaluator *evaluator;
    const struct selector_source *source;
    struct row_span rows;
    bool skips_stale;
    uint32_t sought; /* the row at which the last series was looked for */
    uint32_t visits;

    struct row_runs *of_row;
    LIST(struct run) runs;
    LIST(struct whole_vector) wholes;
    LIST(struct timed_run) sorted;
    LIST(int64_t) decoded_times;
    LIST(uint64_t) decoded_values;

    /* The last series. Its runs tell which vectors the times came from, unless those were moved afterwards. */
    LIST(int64_t) times;
    LIST(uint64_t) values;
    uint32_t times_run;

    uint64_t keys[VECTOR_ROWS + ROWS_SLACK], vector_bits[VECTOR_ROWS + ROWS_SLACK];
    int64_t vector_times[VECTOR_ROWS + ROWS_SLACK];
    struct decoded_values vector_values;
};

static const uint8_t *chunk_at(const struct series_reader *reader, uint32_t place)
{
    return reader->source->plan.chunks.items[place].bytes;
}

static bool chunk_overlaps(const struct series_reader *reader, uint32_t place)
{
    return reader->source->plan.chunks.items[place].entry->overlapping;
}

static tsdb_status visit_count(struct series_reader *reader)
{
    return ++reader->visits % VECTORS_PER_CHECK ? TSDB_OK : evaluator_check(reader->evaluator);
}

static bool values_decode(struct series_reader *reader, uint32_t place, const struct vector *vector, uint64_t *bits)
{
    if (!cpu_codec()->decode_values(chunk_at(reader, place), vector, &reader->vector_values))
        return false;
    cpu_codec()->values_to_bits(&reader->vector_values, vector->rows, bits);
    return true;
}

/* ---- Listing ----------------------------------------------------------------------------------------------------- */

/* Gives NULL for a series that is none of the reader's rows. */
static struct row_runs *row_find(struct series_reader *reader, uint64_t key)
{
    const uint64_t *series = reader->source->series + reader->rows.first;
    const uint32_t count = reader->rows.end - reader->rows.first;

    reader->sought = series_seek(series, count, reader->sought, key);
    return reader->sought < count && series[reader->sought] == key ? &reader->of_row[reader->sought] : NULL;
}

static int64_t run_time(const struct series_reader *reader, const struct run *run)
{
    return run->is_whole ? reader->wholes.items[run->at].vector.first_time : reader->decoded_times.items[run->at];
}

/* Its vector or its rows must be listed already. */
static tsdb_status run_add(struct series_reader *reader, struct row_runs *row, struct run run)
{
    row->is_unsorted |= row->points && run_time(reader, &run) < run_time(reader, &reader->runs.items[row->last]);
    *(row->points ? &reader->runs.items[row->last].next : &row->first) = (uint32_t)reader->runs.count;
    row->last = (uint32_t)reader->runs.count;
    row->points += run.count;
    return LIST_PUSH(&reader->runs, run);
}

static tsdb_status parts_list(struct series_reader *reader, uint32_t place, const struct vector *vector,
                              struct dead_rows dead)
{
    const bool mixed = vector_is_mixed(vector);
    const uint64_t gap = gap_least(vector->first_time, vector->last_time, chunk_overlaps(reader, place));
    const int64_t *times = reader->vector_times;
    bool has_values = false;
    tsdb_status status = evaluator_admit(reader->evaluator, (double)reader->decoded_times.count * SAMPLE_BYTES);

    if (status == TSDB_OK && (LIST_RESERVE(&reader->decoded_times, vector->rows) != CODEC_OK ||
                              LIST_RESERVE(&reader->decoded_values, vector->rows) != CODEC_OK))
        status = TSDB_NO_MEMORY;
    if (status == TSDB_OK &&
        !cpu_codec()->decode_keys(chunk_at(reader, place), vector, reader->keys, reader->vector_times))
        status = plan_fail_vector(&reader->source->plan, place);
    for (uint32_t begin = 0, limit;
         status == TSDB_OK && (limit = live_rows_next(&dead, &begin, vector->rows)) > begin;) {
        for (uint32_t end; status == TSDB_OK && begin < limit; begin = end) {
            for (end = begin + 1; end < limit && (!mixed || reader->keys[end] == reader->keys[begin]) &&
                                  time_offset(times[end - 1], times[end]) < gap;)
                end++;
            struct row_runs *row = row_find(reader, mixed ? reader->keys[begin] : vector->first_series);
            if (!row)
                continue;
            if (!has_values && !(has_values = values_decode(reader, place, vector, reader->vector_bits)))
                return plan_fail_vector(&reader->source->plan, place);
            const struct run run = {NO_RUN, end - begin, (uint32_t)reader->decoded_times.count, false};
            for (uint32_t i = begin; i < end; i++) {
                reader->decoded_times.items[reader->decoded_times.count++] = reader->vector_times[i];
                reader->decoded_values.items[reader->decoded_values.count++] = reader->vector_bits[i];
            }
            status = run_add(reader, row, run);
        }
    }
    return status;
}

static tsdb_status vector_list(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct series_reader *reader = context;
    const struct dead_rows dead = plan_vector_dead(&reader->source->plan, place, index);
    struct row_runs *row = row_find(reader, vector->first_series);

    if (vector_is_mixed(vector) ||
        (row &&
         (dead.count > 0 || (chunk_overlaps(reader, place) && vector_time_step(chunk_at(reader, place), vector) == 0))))
        return parts_list(reader, place, vector, dead);
    if (!row)
        return TSDB_OK;
    const struct run run = {NO_RUN, vector->rows, (uint32_t)reader->wholes.count, true};
    tsdb_status status = LIST_PUSH(&reader->wholes, ((struct whole_vector){*vector, place}));
    return status == TSDB_OK ? run_add(reader, row, run) : status;
}

tsdb_status series_reader_open(const struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                               const struct operation *operation, const chunk_places *fetched,
                               struct series_reader **opened)
{
    struct series_reader *reader = *opened = malloc(sizeof *reader);
    struct scan_range range;

    if (!reader)
        return FAIL_NO_MEMORY();
    /* The rest is large, and is set before each use. */
    memset(reader, 0, offsetof(struct series_reader, keys));
    reader->evaluator = evaluator;
    reader->source = source;
    reader->rows = rows;
    reader->skips_stale = operation_skips_stale(operation);
    reader->times_run = NO_RUN;
    reader->of_row = calloc(rows.end - rows.first, sizeof *reader->of_row);

    tsdb_status status = source_range(source, rows, operation, fetched, &range);
    if (status == TSDB_OK)
        status = reader->of_row ? evaluator_check(evaluator) : FAIL_NO_MEMORY();
    if (status == TSDB_OK && !fetched)
        status = batch_fetch(&range);
    plan_count_reads(range.plan, range.places.count);
    for (size_t i = 0; status == TSDB_OK && i < range.places.count; i++) {
        status = plan_visit(range.plan, range.places.items[i], &range.filter, TAKE_ALL, vector_list, reader);
        status = status == TSDB_OK ? visit_count(reader) : status;
    }
    scan_range_free(&range);
    return status;
}

void series_reader_close(struct series_reader *reader)
{
    if (!reader)
        return;
    free(reader->of_row);
    free(reader->runs.items);
    free(reader->wholes.items);
    free(reader->sorted.items);
    free(reader->decoded_times.items);
    free(reader->decoded_values.items);
    free(reader->times.items);
    free(reader->values.items);
    free(reader);
}

/* ---- Reading ----------------------------------------------------------------------------------------------------- */

/* What is known of a series while its runs are read. */
struct reading {
    uint32_t count;
    uint32_t earlier_run; /* the one of the series before whose times lie at the count, or NO_RUN */
    bool has_same_times, is_in_order, has_stale;
};

static void times_put(struct series_reader *reader, struct reading *reading, const int64_t *times, uint32_t count)
{
    int64_t *to = reader->times.items + reading->count;

    reading->has_same_times = reading->has_same_times && memcmp(to, times, count * sizeof *to) == 0;
    if (!reading->has_same_times)
        memcpy(to, times, count * sizeof *to);
}

static bool stale_find(const uint64_t *bits, uint32_t count)
{
    uint64_t any = 0;

    for (uint32_t i = 0; i < count; i++)
        any |= bits[i] == STALE_BITS;
    return any;
}

/* Series that are scraped together have the same times, which are then left where they are. */
static tsdb_status run_read(struct series_reader *reader, const struct run *run, struct reading *reading)
{
    const struct run *earlier = reading->earlier_run == NO_RUN ? NULL : &reader->runs.items[reading->earlier_run];
    uint64_t *bits = reader->values.items + reading->count;

    if (run->is_whole) {
        const struct whole_vector *own = &reader->wholes.items[run->at],
                                  *other = earlier && earlier->is_whole ? &reader->wholes.items[earlier->at] : NULL;
        const uint8_t *chunk = chunk_at(reader, own->place);

        if (!other || !vectors_share_times(chunk, &own->vector, chunk_at(reader, other->place), &other->vector)) {
            if (!cpu_codec()->decode_keys(chunk, &own->vector, NULL, reader->vector_times))
                return plan_fail_vector(&reader->source->plan, own->place);
            times_put(reader, reading, reader->vector_times, run->count);
        }
        if (!values_decode(reader, own->place, &own->vector, bits))
            return plan_fail_vector(&reader->source->plan, own->place);
    } else {
        times_put(reader, reading, reader->decoded_times.items + run->at, run->count);
        memcpy(bits, reader->decoded_values.items + run->at, run->count * sizeof *bits);
    }
    if (reader->skips_stale && !(run->is_whole && reader->vector_values.narrow_decimal))
        reading->has_stale |= stale_find(bits, run->count);
    reading->is_in_order &=
        reading->count == 0 || reader->times.items[reading->count - 1] < reader->times.items[reading->count];
    reading->earlier_run = earlier && earlier->count == run->count ? earlier->next : NO_RUN;
    reading->count += run->count;
    return visit_count(reader);
}

static tsdb_status samples_tidy(struct series_reader *reader, const struct reading *reading)
{
    int64_t *times = reader->times.items;
    uint64_t *bits = reader->values.items;
    struct grouped_rows rows = {times, bits, NULL, reading->count, {&(struct row_group){0, 0, reading->count}, 1, 1}};
    tsdb_status status = reading->is_in_order ? TSDB_OK : (tsdb_status)row_groups_order_times(&rows, 1);

    reader->times.count = reading->has_stale ? 0 : rows.groups.items->end;
    for (uint32_t i = 0; reading->has_stale && i < rows.groups.items->end; i++) {
        times[reader->times.count] = times[i];
        bits[reader->times.count] = bits[i];
        reader->times.count += bits[i] != STALE_BITS;
    }
    return status;
}

static int by_time(const void *left, const void *right)
{
    const int64_t a = ((const struct timed_run *)left)->time, b = ((const struct timed_run *)right)->time;
    return (a > b) - (a < b);
}

/* A merge lists the chunks that it kept before those that it wrote, and a backfill comes after later points. */
static tsdb_status runs_sort(struct series_reader *reader, struct row_runs *row)
{
    struct run *runs = reader->runs.items;

    reader->sorted.count = 0;
    for (uint32_t run = row->first; run != NO_RUN; run = runs[run].next) {
        if (LIST_PUSH(&reader->sorted, ((struct timed_run){run_time(reader, &runs[run]), run})) != CODEC_OK)
            return TSDB_NO_MEMORY;
    }
    qsort(reader->sorted.items, reader->sorted.count, sizeof *reader->sorted.items, by_time);
    row->first = NO_RUN;
    for (size_t i = reader->sorted.count; i-- > 0; row->first = reader->sorted.items[i].run)
        runs[reader->sorted.items[i].run].next = row->first;
    return TSDB_OK;
}

tsdb_status series_read(struct series_reader *reader, uint32_t row, struct series_samples *samples)
{
    struct row_runs *runs = &reader->of_row[row - reader->rows.first];
    tsdb_status status = runs->is_unsorted ? runs_sort(reader, runs) : TSDB_OK;
    const uint32_t first = runs->points ? runs->first : NO_RUN;
    struct reading reading = {0, reader->times_run, reader->times.items && reader->times.count == runs->points, true,
                              false};

    if (status == TSDB_OK)
        status = evaluator_admit(reader->evaluator, (double)runs->points * SAMPLE_BYTES);
    reader->times.count = 0;
    if (status == TSDB_OK && (LIST_RESERVE(&reader->times, runs->points) != CODEC_OK ||
                              LIST_RENEW(&reader->values, runs->points + ROWS_SLACK) != CODEC_OK))
        status = TSDB_NO_MEMORY;
    for (uint32_t run = first; status == TSDB_OK && run != NO_RUN; run = reader->runs.items[run].next)
        status = run_read(reader, &reader->runs.items[run], &reading);

    const bool is_tidy = reading.is_in_order && !reading.has_stale;
    reader->times.count = reading.count;
    reader->times_run = is_tidy ? first : NO_RUN;
    if (status == TSDB_OK && !is_tidy)
        status = samples_tidy(reader, &reading);
    *samples = (struct series_samples){reader->times.items, (double *)reader->values.items,
                                       (uint32_t)reader->times.count, is_tidy && reading.has_same_times};
    return status;
}
