/* The kinds of compression that an input may have. */
#ifndef TOOLS_IMPORT_INPUT_COMPRESSION_H
#define TOOLS_IMPORT_INPUT_COMPRESSION_H

#include "tools/import/status.h"

#include <tsdb.h>

/* The length of the longest signature. No row is shorter, so waiting for this many bytes delays no row. */
#define SIGNATURE_BYTES 5

/* The input and output of `decompress`, which advances both past what it has consumed and produced. */
struct flow {
    struct slice in;
    char *out;
    size_t room;
    bool in_ends;     /* nothing follows `in` */
    bool at_boundary; /* all so far has been given out, and the input may end here */
};

static inline void flow_advance(struct flow *flow, size_t taken, size_t given)
{
    flow->in = slice_from(flow->in, taken);
    flow->out += given;
    flow->room -= given;
}

struct compression {
    const char *name;
    const char *ending; /* the ending of such a file's name */
    bool (*matches)(struct slice start);
    void *(*create)(tsdb_snappy *snappy, bool is_file); /* NULL if memory runs out */
    import_status (*decompress)(void *state, struct flow *flow, struct problem *problem);
    void (*free)(void *state);
};

/* The array ends with an entry that has no name. */
extern const struct compression compressions[];

/* Returns the compression of a file that starts so, or NULL if it is plain. */
const struct compression *compression_detect(struct slice start);

/* Refuses data that unpacks to far more than any readings would. */
import_status expansion_check(uint64_t packed, uint64_t unpacked, struct problem *problem);

#endif
