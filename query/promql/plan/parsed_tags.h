/* The labels of some stored series' tags, under symbols of their own, so that they can outlast a query. */
#ifndef QUERY_PROMQL_PLAN_PARSED_TAGS_H
#define QUERY_PROMQL_PLAN_PARSED_TAGS_H

#include "engine/index/name_view.h"
#include "query/promql/plan/label_sets.h"

/* A tag's own label __name__ would hide the metric. This is the name that remote read shows for it. */
#define RENAMED_METRIC_LABEL TSDB_METRIC_LABEL "_2"

/* They never change, so queries share them. */
struct parsed_tags {
    struct label_sets labels; /* of which only the symbols are used */
    LIST(struct label_pair) pairs;
    LIST(uint32_t) ends; /* of each distinct tag's pairs */
    bool any_looks_plain;
};

/* Whether a tag is a set such as {tag="a"}, which has the labels of the plain tag a. */
bool tag_looks_plain(struct bytes tag);

/* Reads the distinct tags of some ascending series. It gives NULL after a failure. */
tsdb_status parsed_tags_read(struct name_view *view, const uint64_t *series, uint32_t count, struct progress *progress,
                             struct parsed_tags **read);

/* Both take NULL too. */
uint64_t parsed_tags_bytes(const struct parsed_tags *tags);
void parsed_tags_free(struct parsed_tags *tags);

#endif
