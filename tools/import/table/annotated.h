/* The CSV of InfluxDB, whose names and annotation rows say what each column is. */
#ifndef TOOLS_IMPORT_TABLE_ANNOTATED_H
#define TOOLS_IMPORT_TABLE_ANNOTATED_H

#include "tools/import/table/meaning.h"

/* If the table is of this kind, gives its columns the uses that make the series of the same data in line protocol. */
import_status annotations_apply(struct meaning *meaning, const struct meaning_request *request,
                                struct problem *problem);

#endif
