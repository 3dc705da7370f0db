/* Tells by its first bytes that a file is an archive, or of another kind that holds no text. */
#ifndef TOOLS_IMPORT_INPUT_SIGNATURE_H
#define TOOLS_IMPORT_INPUT_SIGNATURE_H

#include "tools/import/status.h"

/* A tar archive's first header, which has its signature near the middle. */
#define ARCHIVE_SIGNATURE_BYTES 512

bool signature_is_zip(struct slice start);
bool signature_is_tar(struct slice start);

/* Refuses a file that is known to be no text, with the way to import its data. */
import_status signature_check_text(struct slice start, struct problem *problem);

#endif
