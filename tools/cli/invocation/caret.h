/* Shows where in an expression an error lies. */
#ifndef TOOLS_CLI_INVOCATION_CARET_H
#define TOOLS_CLI_INVOCATION_CARET_H

/* If the error starts with a line and a column, as in "1:15: ", prints that line of the text to stderr, with a caret
 * under the column. */
void caret_print(const char *text, const char *error);

#endif
