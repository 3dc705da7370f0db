/* What import and export agree on in InfluxDB's line protocol. */
#ifndef TOOLS_TEXT_LINE_PROTOCOL_H
#define TOOLS_TEXT_LINE_PROTOCOL_H

/* A backslash escapes these bytes, and before any other stands for itself. */
#define MEASUREMENT_ESCAPED ", "
#define KEY_ESCAPED ", =" /* in a field's name, and in a label's name and value */

/* Export puts here the metrics that it cannot split. Splitting at the first underscore never yields this name. */
#define WHOLE_NAMES_MEASUREMENT "tsdb_metric"

/* An export's first line is these, with a unit between them. It lets import undo the above. */
#define EXPORT_COMMENT_START "# tsdb: times are in "
#define EXPORT_COMMENT_END ", and each field of " WHOLE_NAMES_MEASUREMENT " is a metric's whole name"

#endif
