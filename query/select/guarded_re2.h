/* All that tsdb sees of RE2, behind calls that let no exception escape. */
#ifndef QUERY_SELECT_GUARDED_RE2_H
#define QUERY_SELECT_GUARDED_RE2_H

#include <tsdb.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These record no message. With TSDB_INVALID, `reason` has RE2's. */
tsdb_status guarded_re2_compile(const char *pattern, size_t bytes, tsdb_regex **regex, char *reason, size_t room);

/* With `span` NULL, the whole text must match. Else it gets the offset and the length of the first group of the first
 * match, or of that match if the pattern has no group. */
tsdb_status guarded_re2_match(const tsdb_regex *regex, const char *text, size_t bytes, bool *matches, size_t span[2]);

/* Gives the offset and the length of a group, by its number or its name, in a text that matches whole. A group that
 * does not exist or takes no part is empty. */
tsdb_status guarded_re2_group(const tsdb_regex *regex, const char *text, size_t bytes, const char *name,
                              size_t name_bytes, size_t span[2]);
void guarded_re2_free(tsdb_regex *regex);

#ifdef __cplusplus
}
#endif

#endif
