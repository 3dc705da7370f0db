/* Grows and frees columns on the heap. */
#include "codec_gpu/runtime/columns.h"

#include "codec_gpu/runtime/memory.h"

codec_status columns_reserve(struct columns *columns, size_t *capacity, size_t needed)
{
    size_t for_series = *capacity, for_times = *capacity, for_remainders = *capacity;
    codec_status status = array_grow(&columns->series, &for_series, needed, sizeof *columns->series);

    if (status == CODEC_OK)
        status = array_grow(&columns->times, &for_times, needed, sizeof *columns->times);
    if (status == CODEC_OK && columns->remainders)
        status = array_grow(&columns->remainders, &for_remainders, needed, sizeof *columns->remainders);
    if (status == CODEC_OK)
        status = array_grow(&columns->values, capacity, needed, sizeof *columns->values);
    return status;
}

codec_status columns_add_remainders(struct columns *columns, size_t capacity)
{
    if (!columns->remainders)
        columns->remainders = calloc(capacity + 1, sizeof *columns->remainders);
    return columns->remainders ? CODEC_OK : FAIL_NO_MEMORY();
}

void columns_free(struct columns *columns)
{
    free(columns->series);
    free(columns->times);
    free(columns->values);
    free(columns->remainders);
    *columns = (struct columns){0};
}
