/* Turns collectd's identifiers into tags and metrics. Bytes that are not UTF-8 are spelled as in a URL: %E9. */
#ifndef TOOLS_COLLECTD_NAMES_H
#define TOOLS_COLLECTD_NAMES_H

#include <collectd/core/daemon/plugin.h>

/* A name has three parts, whose bytes grow at most threefold, and the labels' names and punctuation. */
#define NAME_ROOM (3 * 3 * DATA_MAX_NAME_LEN + 64)

struct name {
    size_t length;
    char text[NAME_ROOM];
};

/* {host="a",plugin_instance="0",type_instance="idle"}, without the labels that are empty. */
void name_tag(const value_list_t *list, struct name *tag);

/* plugin.type.source, without a type that repeats the plugin, and without a source called "value". */
void name_metric(const value_list_t *list, const data_source_t *source, struct name *metric);

#endif
