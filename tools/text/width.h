/* The columns that text takes in a terminal. */
#ifndef TOOLS_TEXT_WIDTH_H
#define TOOLS_TEXT_WIDTH_H

#include "tools/text/buffer.h"

/* For text without control characters, such as that of escape_terminal. */
size_t text_width(struct slice text);

/* Adds a name as escape_terminal does, in at most `columns`, and returns its width. One that is too long loses its
 * middle to an ellipsis, since names tend to differ at their ends. */
size_t text_add_fitted(struct buffer *out, const char *name, size_t columns);

#endif
