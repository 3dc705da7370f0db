/* A temporary file with no name, for what is unpacked or converted before it is read. Text in it is compressed, so it
 * takes about as much room as the archives that it came from. */
#ifndef TOOLS_IMPORT_INPUT_SPOOL_H
#define TOOLS_IMPORT_INPUT_SPOOL_H

#include "tools/import/input/extent.h"
#include "tools/import/status.h"
#include "tools/text/buffer.h"

/* Zero it at first. */
struct spool {
    bool is_open;
    struct extent extent; /* the one that is being written, or else the last */
    struct ZSTD_CCtx_s *compressor;
    struct buffer compressed;

    /* These concern the file that is being unpacked, with all that is nested in it. */
    struct expansion {
        uint64_t packed;         /* its size as far as that is known, which the caller sets */
        uint64_t unpacked;       /* all that has come out of it */
        uint64_t added, written; /* what came into the spool, and what that was compressed to */
        bool is_excessive;       /* it has passed a limit, so none of it is to be read */
    } expansion;
};

/* Begins an extent. An unfinished one is abandoned. */
import_status spool_begin(struct spool *spool, bool compresses, struct problem *problem);

/* Fails with IMPORT_BAD_FILE once the expansion is excessive, as does the next. */
import_status spool_add(struct spool *spool, struct slice bytes, struct problem *problem);

/* Counts bytes that were unpacked but are not kept. */
import_status spool_count(struct spool *spool, size_t bytes, struct problem *problem);

/* Completes spool.extent, which can be read until the spool is freed. */
import_status spool_end(struct spool *spool, struct problem *problem);

void spool_free(struct spool *spool);

#endif
