/* An outlet that holds all the points of a small file, until it is known to be good and its turn has come. */
#ifndef TOOLS_IMPORT_PIPELINE_PARCEL_H
#define TOOLS_IMPORT_PIPELINE_PARCEL_H

#include "tools/import/outlet.h"

struct parcel {
    struct outlet outlet; /* it gives IMPORT_AGAIN for points or names beyond the limits */
    size_t point_limit;
    struct harvest points;
    struct buffer scratch;
};

struct parcel parcel_empty(size_t point_limit);

/* Counts the points that a later one replaces. False if memory runs out. */
bool parcel_count_replaced(struct parcel *parcel, uint64_t *count);

/* Leaves it empty and usable. */
void parcel_free(struct parcel *parcel);

#endif
