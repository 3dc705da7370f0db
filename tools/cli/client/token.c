/* Reads a file of tokens. */
#include "tools/cli/client/token.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define BLANKS " \t\r"
#define SPACE BLANKS "\n"

tool_status tokens_read(const char *path, char tokens[TOKEN_BYTES])
{
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(tokens, 1, TOKEN_BYTES, file) : 0;
    int error = !file || ferror(file) ? errno : 0;

    if (file)
        (void)fclose(file);
    if (error != 0)
        return FAIL(TOOL_FAILED, "cannot read the token in '%s': %s", path, strerror(error));
    tokens[size < TOKEN_BYTES ? size : 0] = '\0';

    size_t at = strspn(tokens, SPACE), kept = 0;
    for (bool begins_line = true; begins_line && tokens[at] > ' ' && tokens[at] <= '~';) {
        if (kept > 0)
            tokens[kept++] = '\n';
        while (tokens[at] > ' ' && tokens[at] <= '~')
            tokens[kept++] = tokens[at++];
        begins_line = tokens[at + strspn(tokens + at, BLANKS)] == '\n';
        at += strspn(tokens + at, SPACE);
    }
    if (kept == 0 || at != size)
        return FAIL(TOOL_FAILED,
                    "'%s' must hold one word of printable ASCII on each line, as from openssl rand -hex 32, and under "
                    "%d bytes",
                    path, TOKEN_BYTES);
    tokens[kept] = '\0';
    return TOOL_OK;
}
