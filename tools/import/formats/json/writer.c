/* Numbers lines, and spells JSON. */
#include "tools/import/formats/json/writer.h"

import_status line_write(struct line_writer *writer, const struct node *container, enum input_format format,
                         enum time_unit unit)
{
    static const char line_ends[] = "\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n\n";
    import_status status = IMPORT_OK;

    if (writer->count > 0 && (format != writer->format || unit != writer->unit))
        return WRITER_REFUSE(writer, container, "%s",
                             "the JSON mixes a database's series with other records, or with an error; keep one kind");
    writer->format = format;
    writer->unit = unit;
    while (status == IMPORT_OK && writer->write && writer->count + 1 < container->line) {
        size_t lacking = container->line - writer->count - 1;
        struct slice empty = {line_ends, lacking < strlen(line_ends) ? lacking : strlen(line_ends)};
        status = writer->write(writer->context, empty, writer->problem);
        writer->count += empty.length;
    }
    writer->is_renumbered |= ++writer->count != container->line;
    buffer_add_byte(&writer->line, '\n');
    if (writer->line.failed)
        return PROBLEM_NO_MEMORY(writer->problem);
    if (status == IMPORT_OK && writer->write)
        status =
            writer->write(writer->context, (struct slice){writer->line.bytes, writer->line.length}, writer->problem);
    writer->line.length = 0;
    return status;
}

void line_add_escaped(struct buffer *out, struct slice text, const char *escaped)
{
    for (size_t i = 0; i < text.length; i++) {
        buffer_add(out, "\\", text.bytes[i] != '\0' && strchr(escaped, text.bytes[i]));
        buffer_add_byte(out, text.bytes[i]);
    }
}

void json_add_string(struct buffer *out, struct slice text)
{
    size_t copied = 0;

    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.bytes[i] < ' ' || text.bytes[i] == '"' || text.bytes[i] == '\\') {
            buffer_add(out, text.bytes + copied, i - copied);
            buffer_add_format(out, "\\u%04x", text.bytes[i]);
            copied = i + 1;
        }
    buffer_add(out, text.bytes + copied, text.length - copied);
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree bounds the depth */
void json_add_value(struct buffer *out, const struct tree *tree, struct node *node)
{
    if (node_is_scalar(node)) {
        buffer_add(out, "\"", node->type == NODE_STRING);
        json_add_string(out, node->type == NODE_NULL ? slice_of("null") : node_text(tree, node));
        buffer_add(out, "\"", node->type == NODE_STRING);
        return;
    }
    buffer_add_byte(out, node->type == NODE_OBJECT ? '{' : '[');
    FOR_CHILDREN (child, node) {
        buffer_add(out, ",", child > node + 1);
        if (node->type == NODE_OBJECT) {
            buffer_add_byte(out, '"');
            json_add_string(out, node_key(tree, child));
            buffer_add_text(out, "\":");
        }
        json_add_value(out, tree, child);
    }
    buffer_add_byte(out, node->type == NODE_OBJECT ? '}' : ']');
}
