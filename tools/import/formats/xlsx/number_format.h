/* A workbook stores times as numbers of days, and only a cell's number format shows that it holds one. */
#ifndef TOOLS_IMPORT_FORMATS_XLSX_NUMBER_FORMAT_H
#define TOOLS_IMPORT_FORMATS_XLSX_NUMBER_FORMAT_H

#include "tools/text/buffer.h"

#include <stdint.h>

enum format_kind { FORMAT_NUMBER, FORMAT_DATE /* with or without a time of day */, FORMAT_CLOCK, FORMAT_ELAPSED };

enum format_kind format_kind_of_id(unsigned long id);

/* Takes a code such as "dd/mm/yyyy hh:mm". */
enum format_kind format_kind_of_code(const char *code);

struct cell_time {
    bool has_date;
    int64_t milliseconds; /* since 1970 if it has a date, and otherwise since 00:00 */
};

/* Rounds to the millisecond. False if the number is no time in this format. */
bool cell_time_of_days(double days, enum format_kind kind, bool counts_from_1904, struct cell_time *time);

/* Likewise, for ISO 8601 with no zone. */
bool cell_time_of_text(struct slice text, struct cell_time *time);

bool cell_time_is_midnight(struct cell_time time);

/* Adds 2024-03-15 10:00:00.250, 10:00:00 or 25:00:00. A date at midnight stands alone unless `with_midnight` is set. */
void cell_time_write(struct buffer *out, struct cell_time time, bool with_midnight);

#endif
