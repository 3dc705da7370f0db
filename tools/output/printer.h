/* Prints a result, cell by cell, as a table, CSV or JSON. */
#ifndef TOOLS_OUTPUT_PRINTER_H
#define TOOLS_OUTPUT_PRINTER_H

#include "tools/output/channel.h"
#include "tools/text/buffer.h"
#include "tools/text/number.h"
#include "tools/text/timestamp.h"

enum format { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON };

/* As --format spells them. */
extern const char *const format_names[];

struct style {
    enum format format;
    enum time_unit epoch; /* UNIT_NONE for RFC 3339 */
    const struct zone *zone;
    const struct channel *channel;
    bool is_wide_export; /* see result_print */
};

/* These write into room that the caller has made, and give the place after. */
static inline char *put_quote_if(char *at, bool quoted)
{
    *at = '"';
    return at + quoted;
}

static inline char *put_time(char *at, struct style style, int64_t time)
{
    return at +
           (style.epoch != UNIT_NONE ? time_format(time, style.epoch, at) : time_format_in_zone(time, style.zone, at));
}

struct printer_column {
    struct buffer key; /* what goes before each cell in JSON */
    size_t width;      /* of the widest cell so far, in a table */
    bool numeric;      /* aligned to the right */
};

/* A name of printer_lasting_name, as the format writes it. */
struct spelling {
    const char *name;
    struct buffer escaped;
};

struct printer {
    struct style style;
    struct printer_column *columns;
    struct spelling *spellings; /* by a hash of the name's address */
    size_t column_count;
    size_t column;       /* of the next cell */
    struct buffer cells; /* of a table, each with a NUL, until a page of them shows how wide the columns are */
    struct buffer text;  /* not yet written */
    tool_status status;  /* after a failure, which is reported, cells are dropped */
};

/* Name each column with printer_heading, and then give the cells, row by row. */
void printer_begin(struct printer *printer, struct style style, size_t column_count);
void printer_heading(struct printer *printer, const char *name);

void printer_name(struct printer *printer, const char *name);

/* Quicker for a name that repeats. It must stay as it is until printer_end. */
void printer_lasting_name(struct printer *printer, const char *name);

/* Text that needs no escapes, in a table or CSV. */
void printer_text(struct printer *printer, struct slice text);

void printer_time(struct printer *printer, int64_t time);
void printer_integer(struct printer *printer, int64_t integer);
void printer_number(struct printer *printer, struct number number);
void printer_undefined(struct printer *printer);

static inline void printer_value(struct printer *printer, double value)
{
    printer_number(printer, (struct number){.nearest = value});
}

/* Frees the printer. It writes the rest only if `status`, the outcome of the work so far, is TOOL_OK. */
tool_status printer_end(struct printer *printer, tool_status status);

#endif
