/* Lays out and frees results. */
#include "query/scan/result.h"

#include "codec_gpu/runtime/memory.h"

tsdb_status result_allocate(struct result *result, const struct scan_spec *spec, size_t count)
{
    result->keys = array_new(result_words(spec, count), sizeof(uint64_t));
    result->count = result->keys ? count : 0;
    return result->keys ? TSDB_OK : FAIL_NO_MEMORY();
}

void result_free(struct result *result)
{
    (result->release ? result->release : free)(result->keys);
    for (size_t i = 0; i < sizeof result->apart / sizeof *result->apart; i++)
        free(result->apart[i]);
    *result = (struct result){0};
}
