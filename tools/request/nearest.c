/* Ranks names by edit distance, ignoring letter case, and finds the stored names that are worth ranking. */
#include "tools/request/nearest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* The cost is the product of two lengths, and nobody types longer names. */
#define COMPARED_BYTES 128
/* Reading and ranking so many names takes about as long as starting the program. */
#define FEW_NAMES 4096
/* How many stored names with the same prefix are ranked. */
#define COMPLETIONS 64
/* A typing error is usually at the first byte where no stored name agrees, but may by chance lie a little before. */
#define SLIP_PLACES 3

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

    for (size_t i = 0; i < nearest->count; i++)
        if (strcmp(nearest->names[i], name) == 0)
            return;

    /* Leaving off the rest of a name counts as one edit, however long the rest is. */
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

struct search {
    struct nearest *nearest;
    tsdb_db *db;
    tsdb_kind kind;
    char text[TSDB_NAME_MAX + 1];
};

static void id_offer(struct search *search, uint32_t id)
{
    const char *name = NULL;

    if (tsdb_name(search->db, search->kind, id, &name) == TSDB_OK)
        nearest_offer(search->nearest, name);
}

/* Offers up to `most` names that have the first so many bytes of the wanted one, and returns whether there are any. */
static bool completions_offer(struct search *search, size_t length, size_t most)
{
    uint32_t ids[COMPLETIONS];
    size_t count = 0;

    (void)snprintf(search->text, sizeof search->text, "%.*s", (int)length, search->nearest->wanted);
    if (tsdb_complete(search->db, search->kind, search->text, ids, most, &count) != TSDB_OK)
        return false;
    for (size_t i = 0; i < count; i++)
        id_offer(search, ids[i]);
    return count > 0;
}

/* Offers the name, if it is stored, that has `put` in place of so many bytes of the wanted one. */
static void edit_offer(struct search *search, size_t place, size_t removed, const char *put)
{
    const char *wanted = search->nearest->wanted;
    uint32_t id = 0;

    if (strnlen(wanted + place, removed) < removed)
        return;
    (void)snprintf(search->text, sizeof search->text, "%.*s%s%s", (int)place, wanted, put, wanted + place + removed);
    if (tsdb_lookup(search->db, search->kind, search->text, &id) == TSDB_OK)
        id_offer(search, id);
}

/* Tries a byte too many, two bytes exchanged, a wrong byte and a missing one. */
static void slips_undo(struct search *search, size_t place)
{
    const char *at = search->nearest->wanted + place;

    edit_offer(search, place, 1, "");
    if (*at)
        edit_offer(search, place, 2, (char[]){at[1], at[0], '\0'});
    for (int byte = ' '; byte <= '~'; byte++) {
        edit_offer(search, place, 1, (char[]){(char)byte, '\0'});
        edit_offer(search, place, 0, (char[]){(char)byte, '\0'});
    }
}

void nearest_offer_stored(struct nearest *nearest, tsdb_db *db, tsdb_kind kind)
{
    struct search search = {.nearest = nearest, .db = db, .kind = kind};
    size_t shared = 0; /* with some stored name */
    tsdb_stats stats = {.size = sizeof stats};
    uint32_t ids[FEW_NAMES];
    size_t count = 0;

    if (tsdb_get_sizes(db, &stats) != TSDB_OK || (kind == TSDB_TAG ? stats.tags : stats.metrics) <= FEW_NAMES) {
        tsdb_complete(db, kind, "", ids, FEW_NAMES, &count);
        for (size_t i = 0; i < count; i++)
            id_offer(&search, ids[i]);
        return;
    }
    for (size_t most = strnlen(nearest->wanted, TSDB_NAME_MAX); shared < most;) {
        size_t middle = most - (most - shared) / 2;
        if (completions_offer(&search, middle, 1))
            shared = middle;
        else
            most = middle - 1;
    }
    for (size_t back = 0; back < SLIP_PLACES && back <= shared && (back == 0 || nearest->distances[0] != 1); back++)
        slips_undo(&search, shared - back);
    completions_offer(&search, shared, COMPLETIONS);
}
