/* Chunks that are altered and then sealed again, so that only the checks of their contents can refuse them. */
#ifndef TESTS_SUPPORT_MUTANTS_H
#define TESTS_SUPPORT_MUTANTS_H

#include "codec_gpu/codec.h"

/* Adds a sealed copy of any bytes, with the summary that an index would hold of it. Returns whether its directory
 * parses; if not, the summary holds little but the size. */
bool mutants_add_copy(struct chunk_list *mutants, const uint8_t *bytes, size_t size);

/* Likewise adds a random mutant of a valid chunk, which may take bytes from the donor. */
bool mutants_add(struct chunk_list *mutants, const struct chunk *parent, const struct chunk *donor);

/* Leaves the list empty and usable. */
void mutants_free(struct chunk_list *mutants);

#endif
