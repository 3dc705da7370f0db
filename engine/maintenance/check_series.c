/* Verifies that a series index says the same as its segment's chunks. */
#include "engine/maintenance/check.h"
#include "engine/segment/series_index.h"

struct comparison {
    const struct box *next, *end;
    bool differs;
};

static tsdb_status box_compare(void *context, const struct box *box)
{
    struct comparison *comparison = context;

    comparison->differs |= comparison->next == comparison->end || memcmp(comparison->next++, box, sizeof *box) != 0;
    return TSDB_OK;
}

uint64_t check_series_index(struct check *check, const struct segment *segment)
{
    struct series_index index;
    struct series_list list = {0};
    tsdb_status status = series_index_open(&check->transaction, segment, &index);

    for (uint32_t i = 0; status == TSDB_OK && index.blocks > 0 && i < segment->count; i++)
        status = series_list_add(&list, &check->transaction, &segment->entries[i], &(int64_t){0});
    if (status == TSDB_OK && index.blocks > 0) {
        series_list_sort(&list);
        struct comparison comparison = {list.boxes.items, list.boxes.items + list.boxes.count, false};
        status = series_index_visit(&index, NULL, box_compare, &comparison);
        if (status == TSDB_OK && (comparison.differs || comparison.next != comparison.end ||
                                  index.series_digest != series_list_digest(&list)))
            status = FAIL_DAMAGED("the series index of segment %llu differs from its chunks",
                                  (unsigned long long)segment->last_sequence);
    }
    series_list_free(&list);
    check_step(check, status, SERIES_INDEX_AFFECTS);
    return index.blocks + (index.blocks > 0);
}
