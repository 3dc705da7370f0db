/* Spans of retention, in nanoseconds, to and from text. */
#ifndef TOOLS_TEXT_RETENTION_H
#define TOOLS_TEXT_RETENTION_H

#include <stdint.h>

/* Fits 19 digits, a space, "nanoseconds" and a terminator. */
#define RETENTION_TEXT_BYTES 32

enum retention_reading { RETENTION_OK, RETENTION_MALFORMED, RETENTION_ZERO, RETENTION_TOO_LONG };

/* Reads a whole number and s, m, h, d, w, mo or y. A month is 31 days and a year 366, so that no span is shorter than
 * on the calendar. */
enum retention_reading retention_parse(const char *text, int64_t *nanoseconds);

/* Both write a positive span in the longest unit, up to days, that divides it: as "36h", and as "36 hours". */
void retention_format(int64_t nanoseconds, char text[RETENTION_TEXT_BYTES]);
void retention_spell(int64_t nanoseconds, char text[RETENTION_TEXT_BYTES]);

#endif
