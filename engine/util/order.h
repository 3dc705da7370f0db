/* Comparisons for qsort and bsearch. */
#ifndef ENGINE_UTIL_ORDER_H
#define ENGINE_UTIL_ORDER_H

#include <stdint.h>

/* For 64-bit words, and for structs that start with one. */
static inline int words_compare(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static inline int id_order(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

#endif
