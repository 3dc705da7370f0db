/* The format of zone files, TZif, as in RFC 9636. */
#ifndef QUERY_CALENDAR_TZIF_H
#define QUERY_CALENDAR_TZIF_H

#include "query/calendar/zone.h"

/* Fills a zeroed zone, whose table the caller frees even on failure. A message says what is wrong with "it". */
tsdb_status tzif_parse(const uint8_t *bytes, size_t size, tsdb_zone *zone);

#endif
