/* The bytes of a file or a pipe, decompressed if they are gzip. */
#ifndef TOOLS_IMPORT_SOURCE_H
#define TOOLS_IMPORT_SOURCE_H

#include "tools/import/status.h"

#include <stdint.h>

struct source;

/* The descriptor stays the caller's. NULL if memory runs out. */
struct source *source_create(int descriptor);

/* Gives up to `capacity` bytes, which must be above 0, or IMPORT_END. It may succeed with none: it never waits for
 * long, so that the caller can attend to clocks and signals while a pipe is idle. */
import_status source_read(struct source *source, char *bytes, size_t capacity, size_t *length, struct problem *problem);

bool source_is_gzip(const struct source *source);

/* The bytes taken from the descriptor so far. */
uint64_t source_position(const struct source *source);

/* NULL is allowed. */
void source_free(struct source *source);

#endif
