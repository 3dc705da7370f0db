/* Encodes lines as headers' values, within bounds, and decodes them. */
#include "tools/cli/remote/remarks.h"

#include "tools/cli/output/report.h"

#include <ctype.h>
#include <stdlib.h>

/* A reverse proxy may allow 4 KiB for all of an answer's headers. Two lists of this size, with their names, fit. */
#define LIST_BYTES 1400
#define VALUE_BYTES 600

static bool continues_character(unsigned char byte)
{
    return (byte & 0xc0) == 0x80;
}

static void encode(struct buffer *values, const char *line)
{
    const unsigned char *byte = (const unsigned char *)line;

    for (size_t start = values->length; *byte && (values->length - start < VALUE_BYTES || continues_character(*byte));
         byte++)
        if (*byte < ' ' || *byte > '~' || *byte == '%')
            buffer_add_format(values, "%%%02X", *byte);
        else
            buffer_add_byte(values, (char)*byte);
    buffer_add_text(values, *byte ? "..." : "");
    buffer_add_byte(values, '\0');
}

void remarks_add(struct remarks *remarks, const char *line)
{
    size_t start = remarks->values.length;

    if (remarks->left_out == 0)
        encode(&remarks->values, line);
    if (remarks->left_out > 0 || remarks->values.length > LIST_BYTES) {
        remarks->values.length = start;
        remarks->left_out++;
    }
}

void remarks_end(struct remarks *remarks)
{
    if (remarks->left_out > 0)
        buffer_add_format(&remarks->values, PROGRAM_PREFIX "%zu more hint%s left out%c", remarks->left_out,
                          plural(remarks->left_out), '\0');
}

void remark_decode(struct buffer *line, struct slice value)
{
    for (size_t i = 0; i < value.length; i++) {
        char byte = value.bytes[i];
        if (byte == '%' && i + 2 < value.length && isxdigit((unsigned char)value.bytes[i + 1]) &&
            isxdigit((unsigned char)value.bytes[i + 2])) {
            const char digits[] = {value.bytes[i + 1], value.bytes[i + 2], '\0'};
            byte = (char)strtol(digits, NULL, 16);
            i += 2;
        }
        buffer_add_byte(line, byte);
    }
}
