/* Turns collectd's identifiers into tags and metrics, so that no two identifiers give the same series. */
#ifndef TOOLS_COLLECTD_NAMES_H
#define TOOLS_COLLECTD_NAMES_H

#include <collectd/core/daemon/plugin.h>
#include <tsdb.h>

/* A name has three parts, whose bytes grow at most threefold, and the labels' names and punctuation. */
#define NAME_BYTES (3 * 3 * DATA_MAX_NAME_LEN + 64)

/* {host="a",plugin_instance="0",type_instance="idle"}, without the labels that are empty. */
tsdb_status name_tag(const value_list_t *list, char tag[NAME_BYTES]);

/* plugin.type.source, without a type that repeats the plugin, and without a source called "value". */
void name_metric(const value_list_t *list, const data_source_t *source, char metric[NAME_BYTES]);

#endif
