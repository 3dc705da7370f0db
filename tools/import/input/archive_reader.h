/* Reads the members of a zip or tar archive in turn, through libarchive. */
#ifndef TOOLS_IMPORT_INPUT_ARCHIVE_READER_H
#define TOOLS_IMPORT_INPUT_ARCHIVE_READER_H

#include "tools/import/input/source.h"

/* Callers read the last four fields, which describe the current member, and write none. */
struct archive_reader {
    struct archive *archive;
    struct problem *problem;
    import_status failure; /* of reading the archive's own bytes */
    struct buffer bytes;

    struct source *source; /* a tar archive is read from here, */
    struct slice start;    /* after these bytes */
    struct extent extent;  /* a zip archive is read from here */
    uint64_t position, directory_bytes;

    size_t count; /* the members so far */
    struct buffer name;
    enum { MEMBER_FILE, MEMBER_FOLDER, MEMBER_OTHER } kind;
    const char *refusal; /* why it cannot be read, or NULL */
};

/* The extent must have a length. The reader must not move, and is to be closed even if this fails. All calls describe
 * their failures in `problem`. */
import_status archive_reader_open_zip(struct archive_reader *reader, struct extent extent, struct problem *problem);

/* Likewise. `start` is what has already been read from the source. */
import_status archive_reader_open_tar(struct archive_reader *reader, struct source *source, struct slice start,
                                      struct problem *problem);

/* Goes to the next member, or gives IMPORT_END. */
import_status archive_reader_next(struct archive_reader *reader);

/* Replaces the buffer's contents with the member's next bytes, or gives IMPORT_END. Only the last are few. */
import_status archive_reader_read(struct archive_reader *reader, struct buffer *out);

void archive_reader_close(struct archive_reader *reader);

#endif
