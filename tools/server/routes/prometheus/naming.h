/* The labels that Prometheus sees for a stored tag and metric.
 *
 * Prometheus 2 fails a whole query over one name with a character outside [a-zA-Z0-9_], so such names are respelled
 * with underscores. Series that then look alike are told apart by ORIGIN_LABEL. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_NAMING_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_NAMING_H

#include "tools/text/label_set.h"

#include <tsdb.h>

/* A respelled series' stored metric and tag, with a space between. */
#define ORIGIN_LABEL "tsdb_series"

/* Set the first field and zero the rest. */
struct naming {
    bool verbatim; /* the client takes any UTF-8 as a name */
    bool respelled;
    struct buffer labels; /* a struct label for each, sorted; valid until the next call */
    struct buffer stored, texts, spellings, origin;
};

static inline bool is_metric_label(struct slice name)
{
    return name.length == strlen(TSDB_METRIC_LABEL) && slice_starts_with(name, TSDB_METRIC_LABEL);
}

/* NULL, or what a tag or a metric has that keeps it from being stored. The importer's words give remedies for files. */
const char *naming_fault(struct slice name);

/* Whether the client takes the name, which is not empty, as it is. */
bool naming_suits(const struct naming *naming, struct slice name, bool is_metric);

/* Whether a series might show this label though its tag has none of that name. */
static inline bool naming_may_invent(struct slice name)
{
    return memchr(name.bytes, '_', name.length) != NULL;
}

/* Adds a glob that matches every stored metric that might be shown by this name, which is not empty. */
void naming_add_metric_glob(const struct naming *naming, struct slice shown, struct buffer *out);

/* These two return false if memory runs out. The first gives only TSDB_METRIC_LABEL. */
bool naming_show_metric(struct naming *naming, const char *metric);
bool naming_show(struct naming *naming, const char *tag, const char *metric, bool with_origin);

static inline const struct label *naming_labels(const struct naming *naming, size_t *count)
{
    *count = naming->labels.length / sizeof(struct label);
    return (const struct label *)naming->labels.bytes;
}

/* Adds each label's name and value with a NUL, so that the bytewise order of such keys is Prometheus's order. */
void naming_add_key(const struct naming *naming, struct buffer *out);

/* Empty if there is no such label. */
struct slice naming_value(const struct naming *naming, struct slice name);

void naming_free(struct naming *naming);

#endif
