/* The files that the operands of import stand for. */
#ifndef TOOLS_IMPORT_LISTING_INPUTS_H
#define TOOLS_IMPORT_LISTING_INPUTS_H

#include "tools/import/listing/input_list.h"

/* Finds them all, so that a missing one fails before anything is stored. A directory stands for the data files at any
 * depth below it, in the order of their names. None is a file of the database, or the file for rejected rows, which may
 * be NULL. Archives and workbooks are unpacked, with `decimal` as for unpack_last. Free the inputs even if this fails.
 */
import_status inputs_find(struct inputs *inputs, const char *const *paths, size_t count, const char *database,
                          const char *rejects, char decimal, struct problem *problem);

#endif
