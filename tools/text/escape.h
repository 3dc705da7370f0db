/* Writes names so that a spreadsheet, a JSON or XML parser or a terminal takes them as text and nothing more. */
#ifndef TOOLS_TEXT_ESCAPE_H
#define TOOLS_TEXT_ESCAPE_H

#include "tools/text/buffer.h"

/* Adds one CSV field, quoted where needed. A name that a spreadsheet would run as a formula gets a ' in front. So does
 * such a name that already has some, which lets csv_unguard undo this for every name. */
void escape_csv(struct buffer *out, struct slice name);

/* Takes off the ' that escape_csv added. Other names that begin with ' stay as they are. */
struct slice csv_unguard(struct slice field);

/* Adds a JSON string, with its quotes. A byte that is not UTF-8 becomes U+FFFD. */
void escape_json(struct buffer *out, struct slice name);

/* Adds the text with control characters, and bytes that are not UTF-8, spelled out as \n, \x1b or \u202e. */
void escape_terminal(struct buffer *out, struct slice text);

/* As escape_terminal, and with entities for markup: the result suits an XML element or attribute. */
void escape_xml(struct buffer *out, struct slice text);

#endif
