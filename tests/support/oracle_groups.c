/* Sorts the oracle's points into groups and buckets, fills the gaps, and compares the rows with a query's. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "tests/support/oracle_aggregates.h"
#include "tests/support/oracle_buckets.h"

/* Room for a list of aggregates, and for the keys of a group. */
#define LIST_BYTES 2048
#define KEYS_BYTES 128
/* Ends each key. It sorts below all that a test's names hold, so that joined keys sort as the keys do. */
#define KEY_END "\1"
#define FIELD_BASE 100

struct words {
    char text[LIST_BYTES];
    const char *items[TSDB_AGGREGATES_MAX];
    size_t count;
};

struct keys {
    char text[KEYS_BYTES];
};

/* A point, with where it belongs. */
struct entry {
    const struct keys *keys;
    struct bucket bucket; /* in a cycle, its start has the fields as digits */
    struct member member;
};

struct comparison {
    struct reader reader;
    tsdb_selection selection;
    tsdb_grouping grouping;
    struct words by, cycle, aggregates;
    struct calendar calendar;

    struct member *members; /* room for those of any one row */
    double *sorted;
    LIST(wide_time) gap;                /* the starts of the empty buckets since the last row with points */
    LIST(double) filled;                /* and what the query gave for them */
    double before[TSDB_AGGREGATES_MAX]; /* that row */
    wide_time before_start;
    bool has_before;
};

static bool has_buckets(const struct comparison *comparison)
{
    return comparison->grouping.every || comparison->grouping.width;
}

/* Those of a cycle too. */
static bool cuts_times(const struct comparison *comparison)
{
    return has_buckets(comparison) || comparison->cycle.count > 0;
}

static void words_split(const char *list, struct words *words)
{
    char *rest;

    assert_in_range(snprintf(words->text, sizeof words->text, "%s", list), 0, sizeof words->text - 1);
    words->count = 0;
    for (char *word = strtok_r(words->text, ",", &rest); word; word = strtok_r(NULL, ",", &rest))
        words->items[words->count++] = word;
}

static void keys_append(struct keys *keys, const char *text, size_t length)
{
    size_t used = strlen(keys->text), room = sizeof keys->text - used;

    assert_in_range(snprintf(keys->text + used, room, "%.*s" KEY_END, (int)length, text), 1, room - 1);
}

/* Gives the text from the start of a label's value, which a quote ends. */
static const char *label_find(const char *tag, const char *label)
{
    size_t length = strlen(label);

    for (const char *at = tag; tag[0] == '{' && at; at = strchr(at + 1, ',')) {
        if (strncmp(at + 1, label, length) == 0 && at[length + 1] == '=')
            return at + length + strlen(",=\"");
    }
    return "";
}

static tsdb_type key_type(const char *key)
{
    return strcmp(key, "tag") == 0 ? TSDB_TYPE_TAG : strcmp(key, "metric") == 0 ? TSDB_TYPE_METRIC : TSDB_TYPE_LABEL;
}

static struct keys keys_of(const struct words *by, const struct point *point)
{
    struct keys keys = {""};

    for (size_t i = 0; i < by->count; i++) {
        tsdb_type type = key_type(by->items[i]);
        const char *text = type == TSDB_TYPE_TAG      ? point->tag
                           : type == TSDB_TYPE_METRIC ? point->metric
                                                      : label_find(point->tag, by->items[i]);
        keys_append(&keys, text, strcspn(text, type == TSDB_TYPE_LABEL ? "\"" : ""));
    }
    return keys;
}

static int group_compare(const struct entry *a, const struct entry *b)
{
    return a->keys == b->keys ? 0 : strcmp(a->keys->text, b->keys->text);
}

static int row_compare(const struct entry *a, const struct entry *b)
{
    int order = group_compare(a, b);
    return order ? order : COMPARE(a->bucket.start, b->bucket.start);
}

static int by_row_series_and_time(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    int order = row_compare(a, b);
    order = order ? order : COMPARE(a->member.series, b->member.series);
    return order ? order : COMPARE(a->member.time, b->member.time);
}

/* Shares the area between two neighbouring points among the entries of those that are selected. */
static void area_share(const struct point *earlier, const struct point *later, struct entry *one, struct entry *other,
                       wide_time first, wide_time last)
{
    wide_time cut = !one ? first : !other ? last + 1 : other->member.opens ? one->bucket.end : later->time;

    if (one)
        area_add(&one->member.area, earlier, later, earlier->time, (long double)cut);
    if (other)
        area_add(&other->member.area, earlier, later, (long double)cut, later->time);
}

static void entries_fold(const struct comparison *comparison, struct entry *entries, size_t count)
{
    for (struct entry *entry = entries; comparison->cycle.count > 0 && entry < entries + count; entry++) {
        wide_time digits = 0;
        for (size_t i = 0; i < comparison->cycle.count; i++)
            digits =
                digits * FIELD_BASE + bucket_field(&comparison->calendar, entry->bucket, comparison->cycle.items[i]);
        entry->bucket = (struct bucket){digits, digits + 1};
    }
}

/* Gives an entry for each of one series' points that lies within the selected times, and returns their number. */
static size_t series_enter(struct comparison *comparison, const struct point *points, size_t count,
                           const struct keys *keys, struct entry *entries)
{
    const int64_t *from = comparison->selection.from, *to = comparison->selection.to;
    const wide_time first = from ? *from : INT64_MIN, last = to ? (wide_time)*to - 1 : INT64_MAX;
    struct member member = {.earlier_value = NAN};
    const struct point *earlier = NULL;
    struct entry *earlier_entry = NULL;
    size_t entered = 0, numbers_end = count;
    uint32_t tag, metric;

    assert_ok(tsdb_lookup(comparison->reader.db, TSDB_TAG, points->tag, &tag));
    assert_ok(tsdb_lookup(comparison->reader.db, TSDB_METRIC, points->metric, &metric));
    member.series = (uint64_t)tag << 32 | metric;
    while (numbers_end > 0 && isnan(points[numbers_end - 1].value))
        numbers_end--;
    for (size_t i = 0; i < count; i++) {
        struct entry *entry = NULL;
        member.time = member.live_from = member.live_until = points[i].time;
        member.value = points[i].value;
        if (member.time >= first && member.time <= last) {
            struct bucket bucket = bucket_around(&comparison->calendar, member.time);
            wide_time right = comparison->calendar.closed_right;
            if (!isnan(member.earlier_value))
                member.live_from = (int64_t)(cuts_times(comparison) ? MAX(first, bucket.start + right) : first);
            if (i + 1 < numbers_end)
                member.live_until = (int64_t)(cuts_times(comparison) ? MIN(last, bucket.end + right - 1) : last);
            member.opens = !earlier_entry || earlier_entry->bucket.start != bucket.start;
            entry = &entries[entered++];
            *entry = (struct entry){keys, bucket, member};
        }
        if (!isnan(member.value)) {
            if (earlier)
                area_share(earlier, &points[i], earlier_entry, entry, first, last);
            earlier = &points[i];
            earlier_entry = entry;
            member.earlier_time = member.time;
            member.earlier_value = member.value;
        }
    }
    return entered;
}

/* Takes the selected series' points of all times, and returns the number of entries. `keys` has room for every series.
 */
static size_t entries_fill(struct comparison *comparison, const struct point *points, size_t count, struct keys *keys,
                           struct entry *entries)
{
    size_t entered = 0;

    for (size_t begin = 0, end = 0; begin < count; begin = end, keys++) {
        while (end < count && series_compare(&points[begin], &points[end]) == 0)
            end++;
        *keys = keys_of(&comparison->by, &points[begin]);
        entered += series_enter(comparison, points + begin, end - begin, keys, entries + entered);
    }
    entries_fold(comparison, entries, entered);
    qsort(entries, entered, sizeof *entries, by_row_series_and_time);
    return entered;
}

static void columns_check(const struct comparison *comparison)
{
    const struct reader *reader = &comparison->reader;
    size_t column = 0;

    for (size_t i = 0; i < comparison->by.count; i++)
        assert_column(reader, column++, comparison->by.items[i], key_type(comparison->by.items[i]));
    for (size_t i = 0; i < comparison->cycle.count; i++)
        assert_column(reader, column++, comparison->cycle.items[i], TSDB_TYPE_INTEGER);
    if (has_buckets(comparison))
        assert_column(reader, column++, "time", TSDB_TYPE_TIME);
    for (size_t i = 0; i < comparison->aggregates.count; i++)
        assert_string_equal(tsdb_column_at(reader->cursor, column++)->name, comparison->aggregates.items[i]);
    assert_int_equal(tsdb_column_count(reader->cursor), column);
}

/* Takes the query's next row, which must have these keys and this bucket, and gives its aggregates. */
static void row_take(struct comparison *comparison, const struct keys *keys, struct bucket bucket, double *actual)
{
    struct reader *reader = &comparison->reader;
    struct keys given = {""};
    size_t column = 0;

    assert_true(reader_next(reader));
    for (; column < comparison->by.count; column++)
        keys_append(&given, reader_name(reader, column), strlen(reader_name(reader, column)));
    assert_string_equal(given.text, keys->text);
    int64_t label = has_buckets(comparison) ? reader_integer(reader, column++) : 0;
    for (size_t i = 0; i < comparison->cycle.count; i++)
        label = label * FIELD_BASE + reader_integer(reader, column++);
    assert_int_equal(label, bucket_label(bucket));
    for (size_t i = 0; i < comparison->aggregates.count; i++, column++)
        actual[i] = strcmp(comparison->aggregates.items[i], "count") == 0 ? (double)reader_integer(reader, column)
                                                                          : reader_double(reader, column);
}

static void value_check(const struct comparison *comparison, const struct keys *keys, wide_time start, size_t aggregate,
                        struct expected expected, double actual)
{
    if (!expected_allows(expected, actual))
        fail_msg("%s of \"%s\" at %lld is %.17g%s, not %.20Lg%s", comparison->aggregates.items[aggregate], keys->text,
                 (long long)start, actual, tsdb_is_undefined(actual) ? " (undefined)" : "", expected.value,
                 expected.kind == EXPECT_UNDEFINED ? " (undefined)" : "");
}

/* `after` is the row that ends the gap, or NULL. */
static struct expected fill_expected(const struct comparison *comparison, size_t aggregate, wide_time start,
                                     const double *after, wide_time after_start)
{
    const char *limit = comparison->grouping.fill_limit, *name = comparison->aggregates.items[aggregate];
    const bool too_long = limit && comparison->gap.count > buckets_in_limit(&comparison->calendar, limit);
    const char *fill = too_long ? "null" : comparison->grouping.fill;
    double before = comparison->before[aggregate];
    bool has_before = comparison->has_before && !tsdb_is_undefined(before);

    if (strcmp(name, "count") == 0 || strcmp(fill, "zero") == 0)
        return (struct expected){.value = 0, .kind = EXPECT_SAME_BITS};
    if (strcmp(fill, "previous") == 0 && has_before)
        return (struct expected){.value = before, .kind = EXPECT_SAME_BITS};
    if (strcmp(fill, "linear") == 0 && has_before && after && !tsdb_is_undefined(after[aggregate]))
        return (strcmp(name, "circular_mean") == 0 ? expected_angle_between : expected_between)(
            before, after[aggregate],
            (long double)(start - comparison->before_start) / (long double)(after_start - comparison->before_start));
    return (struct expected){.kind = EXPECT_UNDEFINED};
}

static void gap_check(struct comparison *comparison, const struct keys *keys, const double *after,
                      wide_time after_start)
{
    size_t width = comparison->aggregates.count;

    for (size_t i = 0; i < comparison->filled.count; i++) {
        wide_time start = comparison->gap.items[i / width];
        value_check(comparison, keys, start, i % width, fill_expected(comparison, i % width, start, after, after_start),
                    comparison->filled.items[i]);
    }
    comparison->gap.count = comparison->filled.count = 0;
}

/* Takes the rows from one bucket up to the start of another. */
static void gap_take(struct comparison *comparison, const struct keys *keys, struct bucket bucket, wide_time end)
{
    for (; bucket.start < end; bucket = bucket_after(&comparison->calendar, bucket)) {
        assert_ok(LIST_PUSH(&comparison->gap, bucket.start));
        assert_ok(LIST_RESERVE(&comparison->filled, comparison->aggregates.count));
        row_take(comparison, keys, bucket, comparison->filled.items + comparison->filled.count);
        comparison->filled.count += comparison->aggregates.count;
    }
}

static void row_check(struct comparison *comparison, const struct entry *entries, size_t size)
{
    double actual[TSDB_AGGREGATES_MAX] = {0};
    size_t count = 0;

    for (size_t i = 0; i < size; i++) {
        comparison->members[count] = entries[i].member;
        comparison->sorted[count] = entries[i].member.value;
        count += !isnan(entries[i].member.value);
    }
    values_sort(comparison->sorted, count);
    row_take(comparison, entries->keys, entries->bucket, actual);
    for (size_t i = 0; i < comparison->aggregates.count; i++)
        value_check(comparison, entries->keys, entries->bucket.start, i,
                    aggregate_expected(comparison->aggregates.items[i], comparison->members, comparison->sorted, count),
                    actual[i]);

    gap_check(comparison, entries->keys, actual, entries->bucket.start);
    memcpy(comparison->before, actual, comparison->aggregates.count * sizeof *actual);
    comparison->before_start = MAX(entries->bucket.start, (wide_time)INT64_MIN - comparison->calendar.closed_right);
    comparison->has_before = true;
}

static void group_check(struct comparison *comparison, const struct entry *entries, size_t count)
{
    const int64_t *from = comparison->selection.from, *to = comparison->selection.to;
    bool fills = comparison->grouping.fill && strcmp(comparison->grouping.fill, "none") != 0;
    struct bucket next = from ? bucket_around(&comparison->calendar, *from) : entries->bucket;

    comparison->has_before = false;
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && row_compare(&entries[begin], &entries[end]) == 0)
            end++;
        if (fills) {
            gap_take(comparison, entries->keys, next, entries[begin].bucket.start);
            next = bucket_after(&comparison->calendar, entries[begin].bucket);
        }
        row_check(comparison, entries + begin, end - begin);
    }
    if (fills && to) {
        gap_take(comparison, entries->keys, next, bucket_around(&comparison->calendar, *to - 1).end);
        gap_check(comparison, entries->keys, NULL, 0);
    }
}

void assert_grouping_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection,
                             tsdb_grouping grouping)
{
    struct comparison comparison = {.reader.db = db, .grouping = grouping};
    size_t count, series = 1;
    tsdb_selection all_times = selection ? *selection : (tsdb_selection){0};

    comparison.selection = all_times;
    all_times.from = all_times.to = NULL;
    struct point *points = oracle_select(oracle, &all_times, &count);

    for (size_t i = 1; i < count; i++)
        series += series_compare(&points[i - 1], &points[i]) != 0;
    struct keys *keys = array_new(series, sizeof *keys);
    struct entry *entries = array_new(count, sizeof *entries);

    comparison.calendar = calendar_of(grouping);
    comparison.members = array_new(count, sizeof *comparison.members);
    comparison.sorted = array_new(count, sizeof *comparison.sorted);
    words_split(!grouping.by ? "tag,metric" : strcmp(grouping.by, "none") == 0 ? "" : grouping.by, &comparison.by);
    words_split(grouping.cycle ? grouping.cycle : "", &comparison.cycle);
    words_split(grouping.aggregates, &comparison.aggregates);
    count = entries_fill(&comparison, points, count, keys, entries);

    grouping.size = sizeof grouping;
    assert_ok(tsdb_aggregate(db, selection, &grouping, &comparison.reader.cursor));
    columns_check(&comparison);
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && group_compare(&entries[begin], &entries[end]) == 0)
            end++;
        group_check(&comparison, entries + begin, end - begin);
    }
    assert_false(reader_next(&comparison.reader));

    free(comparison.filled.items);
    free(comparison.gap.items);
    free(comparison.sorted);
    free(comparison.members);
    free(entries);
    free(keys);
    free(points);
}

void assert_aggregates_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, const char *by,
                             int64_t width)
{
    char every[32];

    (void)snprintf(every, sizeof every, "%lldns", (long long)width);
    assert_grouping_matches(
        db, oracle, selection,
        (tsdb_grouping){.aggregates = "count,sum,min,max,mean", .by = by, .every = width ? every : NULL});
}
