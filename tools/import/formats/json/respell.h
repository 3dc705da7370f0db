/* Respells what YAJL would refuse or misread. */
#ifndef TOOLS_IMPORT_FORMATS_JSON_RESPELL_H
#define TOOLS_IMPORT_FORMATS_JSON_RESPELL_H

#include "tools/text/buffer.h"

/* Python, JavaScript and VictoriaMetrics write NaN and infinities bare, which JSON forbids. This replaces the buffer's
 * contents with the text, with those in quotes, and returns whether it has any. `in_string` carries over to the next
 * call, whose text must not start inside a word or an escape. */
bool specials_quote(struct slice text, bool *in_string, struct buffer *out);

/* YAJL turns a lone first half of a surrogate pair into another character, and a lone second half into bytes that are
 * not UTF-8. Each of the former is made one of the latter, so that a name with either is refused. Returns the text
 * itself or the copy. */
struct slice surrogates_mark(struct slice line, struct buffer *copy);

#endif
