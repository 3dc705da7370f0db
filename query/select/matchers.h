/* A selection's matchers, compiled from its structs and from its text. */
#ifndef QUERY_SELECT_MATCHERS_H
#define QUERY_SELECT_MATCHERS_H

#include "engine/core/manifest.h"
#include "engine/index/scanner.h"
#include "query/select/literal_prefixes.h"

/* A matcher holds where its pattern fits the label's value or, if it is negated, where the pattern does not. */
struct matcher {
    const char *label; /* NULL for the metric's name */
    bool negated;
    bool fits_empty;
    struct literal_prefixes literals;
    tsdb_regex *regex; /* NULL if the literal prefixes are certain */
};

typedef LIST(struct matcher) matcher_list;

struct matchers {
    matcher_list lists[KINDS]; /* those on tags, and those on metrics */
    uint64_t hash;             /* the same for the same matchers, in any order and in either form */
    char *texts;
};

/* The matchers point into the selection, and need freeing after a failure too. */
tsdb_status matchers_compile(const tsdb_selection *wanted, struct matchers *matchers);
void matchers_free(struct matchers *matchers);

tsdb_status matcher_operator_read(struct scanner *scanner, tsdb_match_op *op);

/* Tells whether the pattern fits a value, ignoring any negation. */
tsdb_status matcher_fits(const struct matcher *matcher, const char *value, bool *fits);

#endif
