/* Reads the parts of a time that have columns of their own, such as the hour. */
#ifndef TOOLS_IMPORT_FORMATS_TIME_PARTS_H
#define TOOLS_IMPORT_FORMATS_TIME_PARTS_H

#include "tools/import/formats/time/stamp.h"
#include "tools/import/status.h"

/* Adds a cell to the stamp. It checks the part's own range. */
enum time_reading part_apply(enum part part, struct slice cell, struct stamp *stamp);

/* The precision that a time has with the part, or PRECISION_NONE if that adds no field. */
enum precision part_precision(enum part part);

/* Reads the list of --time-parts, which must have `count` parts that make a time in the order given. */
import_status parts_parse(const char *list, uint8_t *chosen, size_t count, struct problem *problem);

#endif
