/* What a file's name says about it. */
#ifndef TOOLS_IMPORT_INPUT_FILE_NAME_H
#define TOOLS_IMPORT_INPUT_FILE_NAME_H

#include "tools/text/slice.h"

/* The last part of a path, without the endings of its compression, rotation and format: "a" for logs/a.log.2.gz. */
struct slice file_name_stem(const char *path);

/* The path up to its last part. */
struct slice file_name_folder(const char *path);

/* Whether a part of the path starts with a dot, or is one that macOS or Office leaves beside the user's files. */
bool file_name_is_hidden(const char *path);

/* Whether it has the ending of a format of text. */
bool file_name_suggests_text(const char *path);

/* Whether it has that or the ending of an archive or a workbook, and is not a document such as README.txt. */
bool file_name_suggests_data(const char *path);

/* Whether it has the ending of a compression. */
bool file_name_suggests_compression(const char *path);

/* Whether its ending is one that documents have too. */
bool file_name_allows_prose(const char *path);

#endif
