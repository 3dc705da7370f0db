/* The files of tools/server/page/ and the chart library, which the build compiles in. */
#ifndef TOOLS_SERVER_ROUTES_PAGE_FILES_H
#define TOOLS_SERVER_ROUTES_PAGE_FILES_H

#include <stddef.h>

struct page_file {
    const char *name, *type, *bytes;
    size_t length;
};

/* The last one has no name. */
extern const struct page_file page_files[];

#endif
