/* Stable sorting on the CPU. */
#ifndef CODEC_CPU_SORT_H
#define CODEC_CPU_SORT_H

#include "codec_gpu/cpu/row_groups.h"

/* Reorders `order`, a list of `count` indexes into `keys`, so that their keys ascend. Equal keys keep their order. */
codec_status cpu_sort_indexes(const uint64_t *keys, bool keys_signed, uint32_t *order, size_t count, unsigned threads);

/* Makes a copy of the rows that is sorted by series and time, with only the last of each set of duplicates. */
codec_status cpu_sort_rows(const struct columns *rows, unsigned threads, struct columns *sorted);

/* As cpu_sort_rows, but into `sorted`, which must have room for all times and values. It allocates the groups and any
 * remainders. Dropped duplicates leave gaps between the groups. */
codec_status cpu_group_rows(const struct columns *rows, unsigned threads, struct grouped_rows *sorted);

#endif
