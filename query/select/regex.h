/* Regular expressions as Prometheus applies them: over UTF-8, to the whole value, with a dot that matches a newline. */
#ifndef QUERY_SELECT_REGEX_H
#define QUERY_SELECT_REGEX_H

#include "engine/status.h"

/* For one thread at a time. */
struct regex;

/* What is made needs freeing after a failure too. */
tsdb_status regex_compile(const char *pattern, struct regex **made);
void regex_free(struct regex *regex);

/* Fails with TSDB_INVALID if the expression needs too many steps or too much memory for this value. */
tsdb_status regex_matches(struct regex *regex, const char *value, bool *matches);

#endif
