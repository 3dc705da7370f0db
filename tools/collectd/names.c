/* Spells tags as label sets, and metrics as dotted paths. */
#include "tools/collectd/names.h"

#include "tools/text/utf8.h"

/* The source of a type that has only one. */
#define USUAL_SOURCE "value"
#define PART_BYTES (3 * DATA_MAX_NAME_LEN + 1)

/* Whether text that is not escaped would read as one of the escapes that part_put writes. */
static bool looks_escaped(struct slice text)
{
    return text.length >= strlen("%25") && text.bytes[0] == '%' &&
           (slice_starts_with(text, "%25") || slice_starts_with(text, "%2E") ||
            (strchr("89ABCDEF", text.bytes[1]) && strchr("0123456789ABCDEF", text.bytes[2])));
}

/* Writes a terminated part of an identifier, and returns its end. */
static char *part_put(char *out, const char part[DATA_MAX_NAME_LEN], bool escapes_dots)
{
    for (struct slice rest = {part, strnlen(part, DATA_MAX_NAME_LEN)}; rest.length > 0;) {
        size_t length = utf8_decode(rest, &(uint32_t){0});

        if (length == 0 || looks_escaped(rest) || (escapes_dots && *rest.bytes == '.'))
            out += sprintf(out, "%%%02X", (unsigned char)*rest.bytes);
        else
            out = mempcpy(out, rest.bytes, length);
        rest = slice_from(rest, length > 0 ? length : 1);
    }
    *out = '\0';
    return out;
}

tsdb_status name_tag(const value_list_t *list, char tag[NAME_BYTES])
{
    char host[PART_BYTES], plugin[PART_BYTES], type[PART_BYTES];
    const tsdb_label labels[] = {{"host", host}, {"plugin_instance", plugin}, {"type_instance", type}};

    part_put(host, list->host, false);
    part_put(plugin, list->plugin_instance, false);
    part_put(type, list->type_instance, false);
    return tsdb_tag_build(labels, sizeof labels / sizeof *labels, tag, NAME_BYTES);
}

/* Whether plugin.type is already the metric of a source of the type that is named after the plugin. */
static bool type_reads_as_source(const value_list_t *list)
{
    const data_set_t *namesake = plugin_get_ds(list->plugin);

    for (size_t i = 0; namesake != NULL && i < namesake->ds_num; i++)
        if (strcmp(namesake->ds[i].name, list->type) == 0)
            return true;
    return false;
}

void name_metric(const value_list_t *list, const data_source_t *source, char metric[NAME_BYTES])
{
    bool has_type = strcmp(list->type, list->plugin) != 0;
    char *end = part_put(metric, list->plugin, true);

    if (has_type)
        end = part_put(stpcpy(end, "."), list->type, true);
    if (strcmp(source->name, USUAL_SOURCE) != 0 || (has_type && type_reads_as_source(list)))
        part_put(stpcpy(end, "."), source->name, true);
}
