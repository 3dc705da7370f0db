/* Infers a table's schema from its first rows: one is proposed, checked against those rows, and completed. */
#ifndef TOOLS_IMPORT_INFER_SCHEMA_H
#define TOOLS_IMPORT_INFER_SCHEMA_H

#include "tools/import/formats/reader.h"
#include "tools/import/infer/columns/request.h"

/* Fails as `open` in struct inference does. The schema must be freed even then. */
import_status schema_infer(struct schema *schema, const struct schema_request *request, struct problem *problem);

/* Copies what the pipeline needs to know of a schema into its reader. `found` is the status of schema_infer, and
 * `is_whole` says that the sample was all of the input. Returns the status that `open` should give. */
import_status schema_publish(const struct schema *schema, bool is_whole, import_status found, struct reader *reader,
                             struct problem *problem);

#endif
