/* What import and export agree on in InfluxDB's line protocol. */
#ifndef TOOLS_TEXT_LINE_PROTOCOL_H
#define TOOLS_TEXT_LINE_PROTOCOL_H

#include "tools/text/buffer.h"
#include "tools/text/number.h"

/* A backslash escapes these bytes, and before any other stands for itself. InfluxDB 1 reads a measurement as it does a
 * field's name, but InfluxDB 2 undoes only the first set there. */
#define MEASUREMENT_ESCAPED ", "
#define LABEL_ESCAPED ", ="   /* in a label's name and value */
#define FIELD_ESCAPED ", =\"" /* in a field's name */

/* The labels that keep apart what InfluxDB keeps apart. Those that few series need begin with an underscore, which
 * InfluxDB reserves, so that they seldom meet a line's own. */
#define DATABASE_LABEL "db"
#define POLICY_LABEL "_rp"
#define ORG_LABEL "_org"
#define MEASUREMENT_LABEL "_measurement"

/* The retention policy that a database has unless another is named. It gives no label. */
#define DEFAULT_POLICY "autogen"

/* As in Prometheus, this goes before a line's own label that has one of those names. */
#define EXPORTED_PREFIX "exported_"

/* Whether a line's own label takes EXPORTED_PREFIX. One that has it already takes it again, so no two become alike. */
static inline bool label_is_reserved(struct slice name)
{
    while (slice_starts_with(name, EXPORTED_PREFIX))
        name = slice_from(name, strlen(EXPORTED_PREFIX));
    return slices_are_equal(name, slice_of(DATABASE_LABEL)) || slices_are_equal(name, slice_of(POLICY_LABEL)) ||
           slices_are_equal(name, slice_of(ORG_LABEL)) || slices_are_equal(name, slice_of(MEASUREMENT_LABEL));
}

/* Gives the name that a line's own label is stored by. A new one goes into room that is reserved in `texts`. */
static inline struct slice label_stored_name(struct slice name, struct buffer *texts)
{
    size_t start = texts->length;

    if (!label_is_reserved(name))
        return name;
    buffer_add_text(texts, EXPORTED_PREFIX);
    buffer_add(texts, name.bytes, name.length);
    return (struct slice){texts->bytes + start, texts->length - start};
}

/* The metric measurement_field is taken to split at its first underscore after the first byte. A measurement that
 * reaches beyond that is named in MEASUREMENT_LABEL. */
static inline bool measurement_needs_label(struct slice measurement)
{
    return measurement.length > 1 && memchr(measurement.bytes + 1, '_', measurement.length - 1);
}

/* A bare number is a double, so a large integer needs a suffix. InfluxDB 1 takes only the signed one. */
static inline const char *integer_suffix(tsdb_integer large)
{
    return integer_is_zero(large) ? "" : large.high == 0 && large.low > INT64_MAX ? "u" : "i";
}

/* Export puts here the metrics that it cannot split. Splitting at the first underscore never yields this name. */
#define WHOLE_NAMES_MEASUREMENT "tsdb_metric"

/* An export's first line is these, with a unit between them. It tells a reader to undo the above, and to take
 * each label by its own name. */
#define EXPORT_COMMENT_START "# tsdb: times are in "
#define EXPORT_COMMENT_END ", and each field of " WHOLE_NAMES_MEASUREMENT " is a metric's whole name"

#endif
