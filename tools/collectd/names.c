/* Spells tags as canonical label sets, and metrics as dotted paths. */
#include "tools/collectd/names.h"

#include "tools/text/utf8.h"

static void put_bytes(struct name *name, const char *bytes, size_t count)
{
    memcpy(name->text + name->length, bytes, count);
    name->length += count;
    name->text[name->length] = '\0';
}

static void put(struct name *name, const char *text)
{
    put_bytes(name, text, strlen(text));
}

static void put_part(struct name *name, const char part[DATA_MAX_NAME_LEN], bool quoted)
{
    static const char digits[] = "0123456789ABCDEF";
    const char *end = part + strnlen(part, DATA_MAX_NAME_LEN);

    while (part < end) {
        uint32_t character = 0;
        size_t length = utf8_decode((struct slice){part, (size_t)(end - part)}, &character);
        unsigned char byte = (unsigned char)*part;

        if (length == 0)
            put_bytes(name, (char[]){'%', digits[byte / 16], digits[byte % 16]}, 3);
        else if (quoted && byte == '\n')
            put(name, "\\n");
        else if (quoted && (byte == '"' || byte == '\\'))
            put_bytes(name, (char[]){'\\', *part}, 2);
        else
            put_bytes(name, part, length);
        part += length > 0 ? length : 1;
    }
}

static void put_label(struct name *tag, const char *label, const char value[DATA_MAX_NAME_LEN])
{
    if (value[0] == '\0')
        return;
    if (tag->text[tag->length - 1] != '{')
        put(tag, ",");
    put(tag, label);
    put(tag, "=\"");
    put_part(tag, value, true);
    put(tag, "\"");
}

void name_tag(const value_list_t *list, struct name *tag)
{
    tag->length = 0;
    put(tag, "{");
    put_label(tag, "host", list->host);
    put_label(tag, "plugin_instance", list->plugin_instance);
    put_label(tag, "type_instance", list->type_instance);
    put(tag, "}");
}

void name_metric(const value_list_t *list, const data_source_t *source, struct name *metric)
{
    metric->length = 0;
    metric->text[0] = '\0';
    put_part(metric, list->plugin, false);
    if (strcmp(list->type, list->plugin) != 0) {
        put(metric, ".");
        put_part(metric, list->type, false);
    }
    if (strcmp(source->name, "value") != 0) {
        put(metric, ".");
        put_part(metric, source->name, false);
    }
}
