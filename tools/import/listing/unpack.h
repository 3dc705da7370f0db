/* Replaces an archive or a workbook in the list of inputs with the files or the sheets that it holds. */
#ifndef TOOLS_IMPORT_LISTING_UNPACK_H
#define TOOLS_IMPORT_LISTING_UNPACK_H

#include "tools/import/listing/input_list.h"

/* Does so for the last input. One that cannot be unpacked stays, with a refusal, and so this fails only if memory runs
 * out. If that input is a pipe, this waits for its first bytes. `decimal` is the mark of --decimal, or 0. */
import_status unpack_last(struct inputs *inputs, char decimal, struct problem *problem);

#endif
