/* Only this file sees the longer table of functions, so that the extension still loads in an earlier DuckDB. */
#undef DUCKDB_EXTENSION_API_VERSION_MINOR
#undef DUCKDB_EXTENSION_API_VERSION_PATCH
#define DUCKDB_EXTENSION_API_VERSION_MINOR 5
#define DUCKDB_EXTENSION_API_VERSION_PATCH 6

#include "tools/duckdb/constants.h"

#include <string.h>

constant_setter constant_setter_find(const char *version, duckdb_extension_info info,
                                     struct duckdb_extension_access *access)
{
#ifdef duckdb_vector_reference_value
#undef duckdb_vector_reference_value
    /* Asking a DuckDB for a version that it lacks would fail the load. A build before a release has a dash. */
    if (!strchr(version, '-') && strverscmp(version, DUCKDB_EXTENSION_API_VERSION_STRING) >= 0) {
        const duckdb_ext_api_v1 *api = access->get_api(info, DUCKDB_EXTENSION_API_VERSION_STRING);
        return api ? api->duckdb_vector_reference_value : NULL;
    }
#endif
    (void)version, (void)info, (void)access;
    return NULL;
}
