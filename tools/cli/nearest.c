/* Ranks names by edit distance, ignoring letter case. */
#include "tools/cli/nearest.h"

#include <ctype.h>
#include <string.h>

/* The cost is the product of two lengths, and nobody types longer names. */
#define COMPARED_BYTES 128

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t a_length = strnlen(a, COMPARED_BYTES), b_length = strnlen(b, COMPARED_BYTES);
    size_t costs[COMPARED_BYTES + 1];

    for (size_t j = 0; j <= b_length; j++)
        costs[j] = j;
    for (size_t i = 0; i < a_length; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < b_length; j++) {
            size_t replace = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = costs[j + 1];
            costs[j + 1] = least(replace, least(costs[j], costs[j + 1]) + 1);
        }
    }
    return costs[b_length];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    size_t distance = edit_distance(nearest->wanted, name);

    /* Leaving off the rest of a name is one slip, however long the rest is. */
    if (strcasestr(name, nearest->wanted))
        distance = least(distance, 1);

    size_t place = nearest->count;
    for (; place > 0 && nearest->distances[place - 1] > distance; place--)
        if (place < NEAREST_MAX) {
            nearest->names[place] = nearest->names[place - 1];
            nearest->distances[place] = nearest->distances[place - 1];
        }
    if (place < NEAREST_MAX) {
        nearest->names[place] = name;
        nearest->distances[place] = distance;
    }
    nearest->count = least(nearest->count + 1, NEAREST_MAX);
}
