/* Writes the result of a query to a file. It formats points, and compresses any result, on every core. */
#ifndef TOOLS_OUTPUT_EXPORT_EXPORTER_H
#define TOOLS_OUTPUT_EXPORT_EXPORTER_H

#include "tools/output/export/compression.h"
#include "tools/output/export/formats.h"
#include "tools/output/result.h"

struct export_plan {
    const struct export_format *format;
    const struct export_compression *compression; /* NULL for none */
    tsdb_snappy *snappy;
    struct style style; /* its channel takes the bytes of the file */
    bool is_table;      /* the result is not a list of points */
};

/* Gives the number of points or rows that it wrote. The file's bytes do not depend on the number of cores. */
tool_status exporter_run(struct export_plan plan, struct result *result, uint64_t *rows);

#endif
